"""Rules for the body of SKILL.md."""

from collections.abc import Iterator

from skillgauge.catalog.markdown import PROSE_LANGUAGES
from skillgauge.catalog.placeholders import is_placeholder_body, is_placeholder_description
from skillgauge.lint.linted_skill import MAX_CHECKED_CHARS, LintedSkill
from skillgauge.lint.rules.registry import Problem, excerpt, rule
from skillgauge.text.patterns import regex
from skillgauge.text.phrases import counted, listed

MAX_BODY_LINES = 500
# What Claude Code keeps of a skill through compaction: 5,000 tokens, which it counts as four UTF-16 units each.
KEPT_CHARS = 20_000
_MOST_BODY_CHARS = 21_000  # the loss of a few closing lines is not worth a finding
_FENCE = regex(r"\n([ \t>]*+)([-*+] +|\d+[.)] +)?+(```++(?!.*`)|~~~++)[ \t]*(\S*)")


@rule("empty-body", "error")
def empty_body(linted: LintedSkill) -> Iterator[Problem]:
    """There is nothing after the frontmatter.

    The body is what Claude receives when the skill fires, so an empty one changes nothing.

    Bad: frontmatter alone. Good: frontmatter, then the steps to follow.
    """
    if not linted.body.lines:
        line = linted.skill.front.source.count("\n") + 2
        yield Problem(message="the body is empty", fix="Write the instructions below the frontmatter", line=line)


@rule("placeholder-body", "error")
def placeholder_body(linted: LintedSkill) -> Iterator[Problem]:
    """The body is only a placeholder, such as the one that `skillgauge new` writes.

    Claude would follow the advice to the author as if it were the skill. A TODO among real steps is fine.

    Bad: a title and `TODO`. Good: the skill's own steps.
    """
    markdown = linted.body.markdown
    if is_placeholder_body(markdown.text):
        start = max(markdown.text.find("TODO"), len(markdown.text) - len(markdown.text.lstrip()))
        fix = "Replace the starting text with the skill's own steps"
        yield Problem(message="the body is still a placeholder", fix=fix, line=markdown.line_at(start))


@rule("placeholder-description", "error", criterion="K2")
def placeholder_description(linted: LintedSkill) -> Iterator[Problem]:
    """The description is only a placeholder.

    Claude chooses a skill by its description, so this one never fires.

    Bad: `description: TODO`. Good: what the skill does, and when to use it.
    """
    if is_placeholder_description(linted.skill.description):
        yield Problem(
            message=f"the description is still a placeholder: {excerpt(linted.skill.description)}",
            fix="Say what the skill does, and when to use it",
            line=linted.skill.front.line_of("description"),
        )


@rule("heavy-body")
def heavy_body(linted: LintedSkill) -> Iterator[Problem]:
    """The body is within 500 lines, yet has over 21,000 characters.

    All of it is paid for whenever the skill fires, and after compaction Claude Code keeps only the first 20,000. It
    counts characters in any language, and an emoji as two.

    Bad: 200 lines that are each a long paragraph. Good: the steps there, and the detail in `references/`.
    """
    body = linted.body
    units = body.markdown.text.strip().encode("utf-16-le") if 2 * len(body.markdown.text) > _MOST_BODY_CHARS else b""
    if (size := len(units) // 2) > _MOST_BODY_CHARS and body.lines <= MAX_BODY_LINES and not body.cut:
        yield Problem(
            message=f"the body has {size:,} characters, and only the first {KEPT_CHARS:,} survive compaction",
            fix="Move detail into references/, and keep what matters most at the top",
            line=body.markdown.line_at(len(units[: 2 * KEPT_CHARS].decode("utf-16-le", "ignore"))),
        )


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

    Every instruction after it reads as part of an example. Blocks inside a Markdown sample are fine as long as
    each has its end.

    Bad: a second block that starts before the first has ended. Good: three backticks after each.
    """
    markdown, text = linted.body.markdown, linted.body.markdown.text
    pieces = text.split("```")
    if all(piece[:1] in "\n" for piece in pieces[2::2]) and len(pieces) % 2 and not ("~~~" in text or "````" in text):
        return  # every second fence is bare, and so closes a block
    opening = outer = None  # the fence of the open block, and of the first sample that held one of its own
    depth = 0  # as Claude reads it, where a fence with a language always opens a block
    for fence in () if linted.body.cut else _FENCE.finditer(f"\n{text}"):
        indent, bullet, marks, language = fence.groups()
        depth += 1 if language or not depth else -1
        if not opening:
            opening = fence
        elif not bullet and marks.startswith(opening[3]) and len(indent) < opening.start(3) - opening.start(1) + 4:
            if not language:
                opening = None
            elif opening[4].lower() in PROSE_LANGUAGES:
                outer = outer or opening
            else:
                break
    if opening and not (outer and depth == 0):
        fix = "Close the fence where the code ends"
        if outer and outer is not opening:
            fix = f"The block on line {markdown.line_at(outer.start())} holds another fence: give it four backticks"
        message = "this code fence is never closed, so the text after it reads as code"
        yield Problem(message=message, fix=fix, line=markdown.line_at(opening.start()))
