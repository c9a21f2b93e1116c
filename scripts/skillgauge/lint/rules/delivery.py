"""Rules for what Claude Code does to a body on its way to the model."""

import re
from collections.abc import Iterator
from itertools import islice

from skillgauge.catalog.markdown import PROSE_LANGUAGES, SHELLS, Markdown
from skillgauge.catalog.patterns import regex
from skillgauge.lint.linted_skill import LintedSkill
from skillgauge.lint.rules.registry import Problem, rule
from skillgauge.settings.phrases import listed

# What Claude Code replaces. It leaves `\$1`, `${1}`, `$1x` and prices such as `$1.50` alone.
_ARGUMENT = regex(r"\$(?<!\\\$)\d(?!\w|[.,]\d)")
_AWK = regex(r"\b[gm]?awk\b[^|]*$")
_OWN_PARAMETERS = regex(r"^#!|\(\) ?\{|^ *function \w", re.MULTILINE)
_MOST_ARGUMENTS_TRIED = 200


@rule("argument-in-snippet")
def argument_in_snippet(linted: LintedSkill) -> Iterator[Problem]:
    r"""Code uses `$1` for its own purpose, and Claude Code will replace it.

    When a skill is invoked with arguments, `$0`, `$1` and so on in SKILL.md become those words, inside code too.
    In a skill that declares arguments, only awk programs, shell functions and scripts are reported.

    Bad: `awk '{print $1}'`. Good: `awk '{print \$1}'`, `${1}` in a shell function, or a file in `scripts/`.
    """
    markdown, fields = linted.body.markdown, linted.skill.front.fields
    found = list(islice(_ARGUMENT.finditer(markdown.text), _MOST_ARGUMENTS_TRIED)) if "$" in markdown.text else []
    if not found:
        return
    takes_arguments = "argument-hint" in fields or "arguments" in fields or "$ARGUMENTS" in markdown.text
    if hits := [hit for hit in found if _belongs_to_the_code(markdown, hit.start(), takes_arguments)]:
        first = hits[0][0]
        lines = list(dict.fromkeys(str(markdown.line_at(hit.start())) for hit in hits))
        also = f" (also on {'lines' if len(lines) > 2 else 'line'} {listed(lines[1:])})" if lines[1:] else ""
        yield Problem(
            message=f"Claude Code replaces {first} in this snippet when the skill is given arguments{also}",
            fix=f"Write \\{first}, or move the snippet to a file of its own",
            line=int(lines[0]),
        )


def _belongs_to_the_code(markdown: Markdown, offset: int, takes_arguments: bool) -> bool:
    if _AWK.search(markdown.around(offset)[0]):
        return True
    block = markdown.block_at(offset)
    if block is None:
        return False
    if block.language in SHELLS or not block.language:
        code_before = markdown.text[max(block.start, offset - 2000) : offset]
        if _OWN_PARAMETERS.search(code_before):
            return True
    return not takes_arguments and block.language not in PROSE_LANGUAGES
