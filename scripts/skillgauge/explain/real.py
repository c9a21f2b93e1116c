"""A skill's uses in real conversations, masked, as runs to judge."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from skillgauge.catalog.file_use import FileUse
from skillgauge.catalog.references import folder_mentions, names_file
from skillgauge.catalog.skill import SKILL_FILE, Skill
from skillgauge.catalog.target import Target
from skillgauge.explain.events import Event, shortened, visible_events
from skillgauge.explain.instructions import Instruction
from skillgauge.explain.runs import SkillRun
from skillgauge.hosts import host_named
from skillgauge.hosts.sessions import Aside, Conversation, Load
from skillgauge.records.transcript import AnyEvent, Called, Replied, Said, Transcript
from skillgauge.text.masking import anonymised
from skillgauge.usage.files import TranscriptSource, conversation_files
from skillgauge.usage.owners import SkillOwners

# The judge says where the task ends. These only bound what is sent.
_MOST_LATER_PROMPTS, _MOST_EARLIER_EVENTS = 10, 12
# The host fills these in as it loads a skill.
_FILLED_IN = re.compile(r"\$ARGUMENTS(?:\[\d+\])?|\$\{?\w+\}?|!`[^`]*`|^```!.*", re.DOTALL)
_LINE_NUMBER = re.compile(r"^ *\d+[\t→]", re.MULTILINE)


@dataclass(frozen=True, kw_only=True, eq=False)
class RealUse:
    """A load with what came `before` it, and what came `after` it until the next load of the same skill."""

    load: Load
    file: str
    before: Sequence[AnyEvent | Aside]
    after: Sequence[AnyEvent | Aside]

    def files_read(self, files: Sequence[str]) -> dict[str, str]:
        """Return each of the skill's files that was read or run, with the results that showed it."""
        use, read = FileUse(self.load.folder, files, self.load.working_folder), defaultdict[str, str](str)
        for call in Transcript(events=tuple(event for event in self.after if not isinstance(event, Aside))).calls:
            for name in use.touch(call).files:
                read[name] += call["result"]
        return read

    def as_run(self, files: Sequence[str]) -> SkillRun:
        folder, loads, read = self.load.folder, [self.load.id], self.files_read(files)
        earlier = list(visible_events(self.before, loads, FileUse(folder, files)))
        request = next((event for event in reversed(earlier) if event.kind == "user"), None)
        kept = earlier[-_MOST_EARLIER_EVENTS:]
        later = _until_prompt(self.after, _MOST_LATER_PROMPTS)
        events = [
            *([request] if request and request not in kept else []),
            *([Event(kind="note", text="[cut: earlier events]")] if len(kept) < len(earlier) else []),
            *kept,
            Event(kind="note", text="The instructions were given here."),
            *visible_events(later, loads, FileUse(folder, files, self.load.working_folder), is_loaded=True),
        ]
        return SkillRun(
            case=self,
            name=f"{self.load.at:%Y-%m-%d %H:%M}" if self.load.at else "undated",
            timeline=shortened(events, lambda text: anonymised(text.replace(f"{folder}/", ""))),
            loaded=True,
            read=set(read),
            transcript=self.file,
            had=_Version(self.load.text, read).has,
        )


@dataclass(frozen=True)
class _Version:
    """The skill as one conversation had it: the text that was `injected`, and the files that were `read`."""

    injected: str
    read: Mapping[str, str]

    def has(self, instruction: Instruction) -> bool:
        """Tell whether this version had an instruction.

        We cannot see the text of a file that was not read. We assume it is unchanged if the known text mentions it.
        """
        file = instruction.sentences[0].file
        if file != SKILL_FILE and file not in self.read:
            known = "\n".join((self.injected, *self.read.values()))
            return names_file(known, file) or ("/" in file and any(folder_mentions(known, file.rpartition("/")[0])))
        parts = (part for part in (*instruction.sentences, *instruction.context) if part.file == file)
        pieces = (piece for part in parts for piece in _FILLED_IN.split(part.text))
        return all("".join(piece.split()) in self._without_spaces[file] for piece in pieces)

    @cached_property
    def _without_spaces(self) -> dict[str, str]:
        texts = {name: _LINE_NUMBER.sub("", text) for name, text in self.read.items()} | {SKILL_FILE: self.injected}
        return {name: "".join(text.split()) for name, text in texts.items()}


def real_uses(target: Target, source: TranscriptSource) -> dict[Skill, list[RealUse]]:
    """Return each skill's uses, latest first. If forking a conversation copied a use, only the longest copy counts."""
    owners, host = SkillOwners((*target.skills, *target.group_of)), host_named()
    found: dict[Skill, dict[str, RealUse]] = {skill: {} for skill in target.skills}
    # An installed copy may lie in a folder named for the skill or its plugin, whatever the author's folder is called.
    names = {name for skill in found for name in (skill.folder.name, skill.name, (skill.plugin or skill).name)}
    for file in conversation_files(source, []):
        for conversation in host.conversations_in(file, sorted(names)):
            owned = [(load, owners.of(load.name, load.folder, load.working_folder)) for load in conversation.loads]
            for skill, uses in found.items():
                for use in _uses_in(conversation, [load for load, owner in owned if owner is skill]):
                    if source.covers(use.load.at):
                        uses[use.load.id] = max(uses.get(use.load.id, use), use, key=lambda copy: len(copy.after))
    return {skill: sorted(uses.values(), key=_age) for skill, uses in found.items()}


def _age(use: RealUse) -> float:
    return -use.load.at.timestamp() if use.load.at else 0.0


def _uses_in(conversation: Conversation, loads: Sequence[Load]) -> Iterator[RealUse]:
    events = conversation.events
    prompts = [place for place, event in enumerate(events) if isinstance(event, Replied)]
    for load, following in zip(loads, [*loads[1:], None], strict=False):
        start = ([0, 0] + [place for place in prompts if place < load.place])[-2]
        end = following.place if following else len(events)
        end = max((place for place in prompts if load.place < place < end and following), default=end)
        after = events[load.place : end]
        if any(isinstance(event, Called | Said) for event in after):
            yield RealUse(load=load, file=conversation.file, before=events[start : load.place], after=after)


def _until_prompt(events: Sequence[AnyEvent | Aside], most: int) -> Sequence[AnyEvent | Aside]:
    prompts = [place for place, event in enumerate(events) if isinstance(event, Replied)]
    return events[: prompts[most]] if len(prompts) > most else events
