"""Rules for the body of SKILL.md."""

import re
from collections.abc import Iterator
from itertools import islice

from skillgauge.catalog.markdown import PROSE_LANGUAGES, SHELLS, Markdown
from skillgauge.catalog.patterns import regex
from skillgauge.lint.linted_skill import MAX_CHECKED_CHARS, LintedSkill
from skillgauge.lint.rules.registry import Problem, rule
from skillgauge.settings.phrases import counted, listed

MAX_BODY_LINES = 500
PLACEHOLDER = "TODO: replace these steps."

# What Claude Code replaces. It leaves `\$1`, `${1}`, `$1x` and prices such as `$1.50` alone.
_ARGUMENT = regex(r"\$(?<!\\\$)\d(?!\w|[.,]\d)")
_AWK = regex(r"\b[gm]?awk\b[^|]*$")
_OWN_PARAMETERS = regex(r"^#!|\(\) ?\{|^ *function \w", re.MULTILINE)
_MOST_ARGUMENTS_TRIED = 200


@rule("empty-body", "error")
def empty_body(linted: LintedSkill) -> Iterator[Problem]:
    """There is nothing after the frontmatter.

    The body is what Claude receives when the skill fires, so an empty one changes nothing.

    Bad: frontmatter alone. Good: frontmatter, then the steps to follow.
    """
    if not linted.body.lines:
        front = linted.skill.front
        line = front.source.count("\n") + 2
        yield Problem(message="the body is empty", fix="Write the instructions below the frontmatter", line=line)


@rule("placeholder-body")
def placeholder_body(linted: LintedSkill) -> Iterator[Problem]:
    """The body still has the placeholder that `skillgauge new` wrote.

    Claude would follow the advice to the author as if it were the skill.

    Bad: the starting text, unchanged. Good: the skill's own steps.
    """
    markdown = linted.body.markdown
    if (offset := markdown.text.find(f"\n{PLACEHOLDER}", 0, 500) + 1) and markdown.in_prose(offset):
        fix = "Replace the starting text with the skill's own steps"
        yield Problem(message="the body is still the placeholder", fix=fix, line=markdown.line_at(offset))


@rule("long-body", criterion="K3")
def long_body(linted: LintedSkill) -> Iterator[Problem]:
    """The body has more than 500 lines.

    All of it enters the context whenever the skill fires, and only its start survives compaction.

    Bad: a whole API reference in SKILL.md. Good: the steps there, with a link to `references/api.md`.
    """
    excess = linted.body.lines - MAX_BODY_LINES
    if excess > 0:
        yield Problem(
            message=f"the body has {linted.body.lines:,} lines, over the limit of {MAX_BODY_LINES}",
            fix=f"Move at least {counted(excess, 'line')} of detail into references/, and link to it",
            line=linted.body.markdown.first_line + MAX_BODY_LINES,
            value=max(0.0, 1 - excess / MAX_BODY_LINES),
        )


@rule("huge-file")
def huge_file(linted: LintedSkill) -> Iterator[Problem]:
    """The body or a reference file has more than 262,144 characters.

    That is tens of thousands of tokens for one read. The other rules check only that much of it.

    Bad: one `references/api.md` of 1 MB. Good: a file for each part of the API.
    """
    if huge := [page.path for page in (linted.body, *linted.references) if page.cut]:
        message = f"over {MAX_CHECKED_CHARS:,} characters, of which only the start is checked: {listed(huge)}"
        yield Problem(message=message, fix="Split it into files that can be read one at a time", file=huge[0])


@rule("unclosed-fence")
def unclosed_fence(linted: LintedSkill) -> Iterator[Problem]:
    """A code fence is never closed.

    Every instruction after it reads as part of an example. A common cause is a fenced block inside another whose
    fence is no longer: the inner one's end closes the outer.

    Bad: three backticks around an example that holds three. Good: four around it.
    """
    markdown = linted.body.markdown
    if not linted.body.cut and (block := markdown.unclosed_fence()):
        outer = next(filter(markdown.holds_a_fence, markdown.code_blocks), block)
        fix = "Close the fence where the code ends"
        if outer is not block:
            fix = f"The block on line {markdown.line_at(outer.start)} holds another fence: give it four backticks"
        message = "this code fence is never closed, so the text after it reads as code"
        yield Problem(message=message, fix=fix, line=markdown.line_at(block.start))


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
