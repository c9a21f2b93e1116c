"""Why a proposed version is refused before it is run."""

import re
from collections.abc import Iterator, Mapping, Sequence

from skillgauge.cases.case import TaskCase
from skillgauge.catalog.inline_shell import inline_commands
from skillgauge.checks.on_text import Regex
from skillgauge.explain.instructions import Instruction
from skillgauge.explain.sentences import sentences_in
from skillgauge.improve.body.original import Original
from skillgauge.improve.copying import copies_wording
from skillgauge.improve.variant import new_faults
from skillgauge.records.improve import EditRow

_FIGURE = re.compile(r"(?a)(?<![\w.,-])(?=[\w.,-]*\d)\w[\w.,-]+\w")
_WORD = re.compile(r"\w+")
_NOT_LITERAL = re.compile(r"\\[A-Za-z]|\[[^\]]*\]|\{[\d,]*\}|\(\?[a-z]*[:)]")


def objection_to(original: Original, texts: Mapping[str, str]) -> str | None:
    """Say what is wrong with a version's form."""
    skill, version = original.skill, original.version(texts)
    if version.front.fields != skill.front.fields:
        return "it changes the frontmatter"
    if {command.text for command in inline_commands(version)} - {command.text for command in inline_commands(skill)}:
        return "it adds a command that would run whenever the skill is loaded"
    return new_faults(original.target, skill, version)


def quotes_a_case(new: str, old: str, cases: Sequence[TaskCase]) -> bool:
    """Tell whether a text has gained a prompt's wording, or something that only one case gives or expects.

    What several cases expect, such as a heading, is a convention that the skill may well have to state.
    """
    if copies_wording(new, old, (case.prompt for case in cases)):
        return True
    expected = [[case.expected, *(check.text for check in case.checks)] for case in cases]
    figures = [_figures("\n".join([case.prompt, *texts])) for case, texts in zip(cases, expected, strict=True)]
    added, new_words = _figures(new) - _figures(old), _words(new)
    if any(sum(figure in own for own in figures) == 1 for figure in added):
        return True
    for place, case in enumerate(cases):
        allowed = "\n".join([old, *(text for texts in (*expected[:place], *expected[place + 1 :]) for text in texts)])
        literals = (literal for literal in _literals(case) if literal in new_words)
        if any(literal not in _words(_NOT_LITERAL.sub(" ", allowed)) for literal in literals):
            return True
        if copies_wording(new, allowed, expected[place]):
            return True
    return False


def _figures(text: str) -> set[str]:
    """Return the numbers and ids of three characters or more."""
    return {figure.replace(",", "").casefold() for figure in _FIGURE.findall(text.replace("\\.", "."))}


def _literals(case: TaskCase) -> Iterator[str]:
    """Yield the words that a case wants in the output."""
    patterns = (check.pattern for check in case.checks if isinstance(check, Regex) and check.min)
    texts = (case.expected, *(part for pattern in patterns for part in _NOT_LITERAL.sub(" ", pattern).split("|")))
    return (words for words in map(_words, texts) if len(words.strip()) > 2)


def _words(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.casefold()))} "


def drops_an_instruction(
    edits: Sequence[EditRow], texts: Mapping[str, str], instructions: Sequence[Instruction]
) -> bool:
    """Tell whether an edit takes out one of some instructions, and neither rewords nor moves it."""
    kept = {sentence.key for sentence in sentences_in(texts)}
    cuts = [edit["old"] for edit in edits if set(_words(edit["new"]).split()) <= set(_words(edit["old"]).split())]
    gone = (instruction.sentences[0] for instruction in instructions if instruction.sentences[0].key not in kept)
    return any(_words(sentence.text) in _words(cut) for sentence in gone for cut in cuts)
