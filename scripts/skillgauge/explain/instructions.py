"""A skill's checkable instructions: read by a model once for each version of its text, and kept across edits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby
from typing import TypedDict

from skillgauge.catalog.file_use import own_files
from skillgauge.catalog.skill import SKILL_FILE, Skill
from skillgauge.experiment.judge import Judge, Question
from skillgauge.experiment.prompts import enclosed, system_prompt
from skillgauge.experiment.scheduler import Steps
from skillgauge.explain.sentences import Sentence, sentences_in, texts_of
from skillgauge.records.grouping import grouped
from skillgauge.records.outcome import Measured, Unmeasured
from skillgauge.records.replies import AGENTS, FoundInstruction, InstructionKind, InstructionReaderReply
from skillgauge.settings.digest import digest
from skillgauge.text.phrases import clipped

# Longer texts are read in parts, since the reply to more would be too long for a model to write.
_PART_BYTES = 50_000
_LONGEST_SENTENCE_CHARS = 6000
_LONGEST_SHOWN_SOURCE_CHARS = 1500
# For estimates. Four in ten of a body's paragraphs and list items are checkable, and those have about two sentences.
_INSTRUCTIONS_PER_SENTENCE = 0.25
_MOST_IN_A_PART = 80  # as the prompt says
_TOKENS_PER_INSTRUCTION = 60


@dataclass(frozen=True, kw_only=True, eq=False)
class Instruction:
    """One checkable instruction. `rule` words it so that it can be understood without the skill.

    `sentences` state it, and `context` are others that give it its meaning, such as the heading "Never". For the kind
    "read", `reads` is the file of the skill to open.
    """

    rule: str
    kind: InstructionKind
    reads: str
    sentences: tuple[Sentence, ...]
    context: tuple[Sentence, ...]

    @cached_property
    def id(self) -> str:
        return digest(self.rule, self.kind, self.reads, [sentence.key for sentence in self.sentences])[:12]

    @property
    def wording(self) -> str:
        """The rule, followed by any template, command or table that it refers to."""
        blocks = [part.text for part in self.sentences if part.text.startswith(("```", "~~~", "|"))]
        return "\n".join([self.rule, clipped("\n".join(blocks), _LONGEST_SHOWN_SOURCE_CHARS)]).strip()


class _SavedSentence(TypedDict):
    key: str
    file: str
    line: int
    parents: list[str]


class _SavedInstruction(TypedDict):
    rule: str
    kind: InstructionKind
    reads: str
    sentences: list[_SavedSentence]
    context: list[_SavedSentence]


class _SavedReading(TypedDict):
    """The instructions of one version of the text. `sentences` has the key of every sentence in that version."""

    instructions: list[_SavedInstruction]
    sentences: list[str]


class InstructionReader:
    def __init__(self, judge: Judge, skill: Skill) -> None:
        self.judge, self.skill, self.texts = judge, skill, texts_of(skill)
        self.files = list(dict.fromkeys([*own_files(skill), *self.texts]))
        self._sentences = sentences_in(self.texts)
        self._by_key = grouped(self._sentences, lambda sentence: sentence.key)
        self.questions = [self._question(part) for part in self._parts()]
        prompt = system_prompt(AGENTS[InstructionReaderReply])
        self._this_version = judge.notes(_SavedReading, prompt, [question.text for question in self.questions])
        self._last_version = judge.notes(_SavedReading, prompt, skill.identity)

    @property
    def expected_count(self) -> int:
        return sum(map(_expected_count, self._parts()))

    def saved(self) -> list[Instruction] | None:
        if not self.questions:
            return []
        reading = self._this_version.load()
        return None if reading is None else list(filter(None, map(self._located, reading["instructions"])))

    def read(self) -> Steps[list[Instruction] | Unmeasured]:
        if (instructions := self.saved()) is None:
            outcomes = yield from self.judge.ask(self.questions)
            if failure := next((outcome for outcome in outcomes if isinstance(outcome, Unmeasured)), None):
                return failure
            rows = [
                row for outcome in outcomes if isinstance(outcome, Measured) for row in outcome.data["instructions"]
            ]
            instructions = self._with_unchanged([self._from_reply(row) for row in rows])
        reading = _SavedReading(instructions=list(map(_as_saved, instructions)), sentences=list(self._by_key))
        self._this_version.save(reading)
        self._last_version.save(reading)
        return instructions

    def _parts(self) -> Iterator[range]:
        start = size = 0
        for number, sentence in enumerate(self._sentences):
            size += len(sentence.raw[:_LONGEST_SENTENCE_CHARS].encode())
            if size > _PART_BYTES or number == len(self._sentences) - 1:
                yield range(start, number + 1)
                start, size = number + 1, 0

    def _question(self, part: range) -> Question[InstructionReaderReply]:
        """Sentences are numbered through all files, from 1. A later part gets the start of SKILL.md to go by."""
        parts = [("SKILL.md, only as background", clipped(self.skill.text, 20_000))] if part.start else []
        for file, numbers in groupby(part, lambda number: self._sentences[number].file):
            parts.append((file, "".join(_numbered(number + 1, self._sentences[number]) for number in numbers)))
        others = [name for name in self.files if name != SKILL_FILE][:200]
        return Question(
            reply=InstructionReaderReply,
            text=enclosed([("description", self.skill.description), *parts, ("files", "\n".join(others))]),
            check=partial(_fault_in, numbers=range(part.start + 1, part.stop + 1)),
            output_tokens=_expected_count(part) * _TOKENS_PER_INSTRUCTION,
        )

    def _from_reply(self, row: FoundInstruction) -> Instruction:
        def cited(numbers: Sequence[int]) -> tuple[Sentence, ...]:
            return tuple(self._sentences[number - 1] for number in sorted(set(numbers)))

        reads = row["file"].strip().removeprefix("./") if row["kind"] == "read" else ""
        is_elsewhere = row["kind"] == "read" and reads not in self.files  # then the judge can see it being read
        return Instruction(
            rule=row["rule"].strip(),
            kind="action" if is_elsewhere else row["kind"],
            reads="" if is_elsewhere else reads,
            sentences=cited(row["sentences"]),
            context=cited(row["context"]),
        )

    def _with_unchanged(self, found: Sequence[Instruction]) -> list[Instruction]:
        """Keep the last version's instructions where their sentences are unchanged.

        A model words an instruction differently each time, which would have every saved verdict judged again.
        """
        last = self._last_version.load() or _SavedReading(instructions=[], sentences=[])
        known = set(last["sentences"])
        parents = {part["key"]: part["parents"] for row in last["instructions"] for part in row["sentences"]}

        def is_changed(instruction: Instruction) -> bool:
            cited, first = {part.key for part in instruction.context}, instruction.sentences[0]
            new_parents = set(first.parents).difference(parents.get(first.key, first.parents))
            return bool({*cited, *(part.key for part in instruction.sentences)} - known or cited & new_parents)

        changed = {part for instruction in found if is_changed(instruction) for part in instruction.sentences}
        kept = [old for old in map(self._located, last["instructions"]) if old and changed.isdisjoint(old.sentences)]
        taken = {part for instruction in kept for part in instruction.sentences}
        added = [new for new in found if is_changed(new) or not taken.issuperset(new.sentences[:1])]
        places = {sentence: place for place, sentence in enumerate(self._sentences)}
        distinct = {instruction.id: instruction for instruction in (*added, *kept)}
        return sorted(distinct.values(), key=lambda instruction: places[instruction.sentences[0]])

    def _located(self, saved: _SavedInstruction) -> Instruction | None:
        """Find a saved instruction in this text, unless it was edited, reordered, or moved from under its context."""
        if any(part["key"] not in self._by_key for part in (*saved["sentences"], *saved["context"])):
            return None
        own, context = tuple(map(self._nearest, saved["sentences"])), tuple(map(self._nearest, saved["context"]))
        needed = {part.key for part in context}.intersection(saved["sentences"][0]["parents"])
        lines = [part.line for part in own if part.file == own[0].file]
        if not needed.issubset(own[0].parents) or lines != sorted(lines) or saved["reads"] not in ("", *self.files):
            return None
        return Instruction(rule=saved["rule"], kind=saved["kind"], reads=saved["reads"], sentences=own, context=context)

    def _nearest(self, saved: _SavedSentence) -> Sentence:
        def distance(part: Sentence) -> tuple[bool, bool, int]:
            return part.file != saved["file"], list(part.parents) != saved["parents"], abs(part.line - saved["line"])

        return min(self._by_key[saved["key"]], key=distance)


def _expected_count(part: range) -> int:
    return min(round(len(part) * _INSTRUCTIONS_PER_SENTENCE), _MOST_IN_A_PART)


def _numbered(number: int, sentence: Sentence) -> str:
    text = sentence.raw.lstrip(" \t")
    return f"{sentence.raw.removesuffix(text)}§{number} {clipped(text, _LONGEST_SENTENCE_CHARS)}"


def _fault_in(reply: InstructionReaderReply, numbers: range) -> str | None:
    for row in reply["instructions"]:
        if not (row["rule"].strip() and row["sentences"]):
            return "each instruction needs a rule and the number of at least one sentence"
        if wrong := [number for number in (*row["sentences"], *row["context"]) if number not in numbers]:
            return f"there is no sentence §{wrong[0]}"
    return None


def _as_saved(instruction: Instruction) -> _SavedInstruction:
    def saved(parts: Sequence[Sentence]) -> list[_SavedSentence]:
        return [{"key": part.key, "file": part.file, "line": part.line, "parents": [*part.parents]} for part in parts]

    return {
        "rule": instruction.rule,
        "kind": instruction.kind,
        "reads": instruction.reads,
        "sentences": saved(instruction.sentences),
        "context": saved(instruction.context),
    }
