"""Why a proposed version is refused before it is run."""

import re
from collections.abc import Iterator, Mapping, Sequence

from skillgauge.cases.case import TaskCase
from skillgauge.catalog.inline_shell import inline_commands
from skillgauge.checks.kinds import Prose
from skillgauge.checks.on_text import Regex
from skillgauge.explain.instructions import Instruction
from skillgauge.explain.sentences import sentences_in
from skillgauge.improve.body.original import Original
from skillgauge.improve.copying import copies_wording, units_of
from skillgauge.improve.variant import new_faults
from skillgauge.records.improve import EditRow

_FIGURE = re.compile(r"(?a)(?<![\w.,-])(?=[\w.,-]*\d)\w[\w.,-]+\w")
_STANDARD = re.compile(r"\b(?:ISO|RFC|HTTP|UTF|SHA|TLS|PEP|IEEE|WCAG)[ -]?\d[\d.]*", re.IGNORECASE)
_FULL_NAME = re.compile(r"(?<=\w )[A-Z][a-z]+(?: [A-Z][a-z]+)+")
_NOT_LITERAL = re.compile(r"\\[A-Za-z]|\[[^\]]*\]|\{[\d,]*\}|\(\?[a-z]*[:)]")


def objection_to(original: Original, texts: Mapping[str, str]) -> str | None:
    """Say what is wrong with a version's form."""
    skill, version = original.skill, original.version(texts)
    if version.front.fields != skill.front.fields:
        return "it changes the frontmatter"
    if {command.text for command in inline_commands(version)} - {command.text for command in inline_commands(skill)}:
        return "it adds a command that would run whenever the skill is loaded"
    return new_faults(original.target, skill, version)


def quotes_a_case(new: str, old: str, seen: Sequence[TaskCase], others: Sequence[TaskCase] = ()) -> bool:
    """Tell whether a text has gained a prompt's wording, or something that only one `seen` case gives or expects.

    What another case expects too, such as a heading, is a convention that the skill may well have to state.
    """
    expected = {case: [case.expected, *(check.text for check in case.checks)] for case in (*seen, *others)}
    for case in seen:
        rest = [other for other in expected if other is not case]
        allowed = "\n".join([old, *(text for other in rest for text in expected[other])])
        known_figures = _figures("\n".join([allowed, *(other.prompt for other in rest)]))
        known_words, new_words = _words(_NOT_LITERAL.sub(" ", allowed)), _words(new)
        if (
            copies_wording(new, allowed, expected[case])
            or _figures("\n".join([case.prompt, *expected[case]])) & _figures(new) - known_figures
            or any(literal in new_words and literal not in known_words for literal in _literals(case))
        ):
            return True
    return copies_wording(new, old, (case.prompt for case in expected))


def _figures(text: str) -> set[str]:
    """Return the numbers and ids of three characters or more."""
    plain = _STANDARD.sub(" ", text.replace("\\.", "."))
    return {figure.replace(",", "").casefold() for figure in _FIGURE.findall(plain)}


def _literals(case: TaskCase) -> Iterator[str]:
    """Yield the words that a case wants in the output."""
    patterns = (check.pattern for check in case.checks if isinstance(check, Regex) and check.min)
    names = (name for check in case.checks if isinstance(check, Prose) for name in _FULL_NAME.findall(check.text))
    parts = (part for pattern in patterns for part in _NOT_LITERAL.sub(" ", pattern).split("|"))
    texts = (_STANDARD.sub(" ", text) for text in (case.expected, *names, *parts))
    return (words for words in map(_words, texts) if len(words.strip()) > 2)


def _words(text: str) -> str:
    return f" {' '.join(units_of(text))} "


def drops_an_instruction(
    edits: Sequence[EditRow], texts: Mapping[str, str], instructions: Sequence[Instruction]
) -> bool:
    """Tell whether an edit takes out one of some instructions, and neither rewords nor moves it."""
    kept = {sentence.key for sentence in sentences_in(texts)}
    cuts = [edit["old"] for edit in edits if set(_words(edit["new"]).split()) <= set(_words(edit["old"]).split())]
    gone = (instruction.sentences[0] for instruction in instructions if instruction.sentences[0].key not in kept)
    return any(_words(sentence.text) in _words(cut) for sentence in gone for cut in cuts)
