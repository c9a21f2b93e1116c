"""Rules for the bundled scripts that a skill runs."""

import os
from collections.abc import Iterator
from itertools import islice

from skillgauge.catalog.markdown import SHELLS, Markdown, occurrences
from skillgauge.catalog.references import names_file
from skillgauge.lint.linted_skill import MAX_CHECKED_CHARS, LintedSkill
from skillgauge.lint.rules.registry import Problem, rule
from skillgauge.text.patterns import regex
from skillgauge.text.phrases import listed

_ENDINGS = (".py", ".sh", ".bash", ".js", ".mjs", ".cjs")
_MOST_TRIED = 50
_TO_BE_FILLED_IN = regex(r"(?i)templat|(?:^|/)(?:assets|examples?|references?)/")
# A script's path at the start of a command, and so with no interpreter before it.
_STARTS_A_COMMAND = regex(
    r"""(?:^\s*(?:\$ )?|`|\$\(|(?:&&|\|\||[;|]) )(?:[A-Z_]+=\S* )*"?(?P<folder>(?:[\w${}<>.-]+"?/)*)$"""
)
_HAS_ARGUMENTS = regex(r'"? +[^\s`]')
_TOLD_TO_RUN = regex(r"(?i)(?:\b(?:run|execute|call|führe|kjør)|运行|执行|!) ?`[^`]*$")


def _named_scripts(linted: LintedSkill) -> Iterator[tuple[str, str]]:
    """Yield the path and the source of each bundled script that SKILL.md names, other than templates."""
    for path, source in linted.shipped_texts.items():
        is_script = path.endswith(_ENDINGS) or source.startswith("#!")
        if is_script and not _TO_BE_FILLED_IN.search(path) and names_file(linted.body.markdown.text, path):
            yield path, source


@rule("broken-script")
def broken_script(linted: LintedSkill) -> Iterator[Problem]:
    """A script that SKILL.md names does not parse.

    It fails on every call, and Claude improvises or rewrites it. Python is parsed by skillgauge's own interpreter, a
    shell script by `bash -n`, and JavaScript by `node --check` if Node is installed. None of it runs. Templates and
    examples are not checked.

    Bad: `def fill(:` in `scripts/fill.py`. Good: `def fill():`.
    """
    for path, source in islice(_named_scripts(linted), _MOST_TRIED):
        from skillgauge.lint.syntax import syntax_fault

        if len(source) < MAX_CHECKED_CHARS and (fault := syntax_fault(path, source)):
            line = min(fault.line, source.rstrip("\n").count("\n") + 1)
            yield Problem(message=f"{path} does not parse: {fault.cause}", fix="Correct it", file=path, line=line)


def _direct_call(page: Markdown, path: str, *, has_shebang: bool) -> int | None:
    """Return the offset at which a text runs a script by its path alone, with no interpreter before it."""
    for offset in islice(occurrences(page.text, path), _MOST_TRIED):
        before, after = page.around(offset)
        if not (start := _STARTS_A_COMMAND.search(before)) or after[len(path) : len(path) + 1] not in ' "`)':
            continue
        has_arguments = _HAS_ARGUMENTS.match(after, len(path))
        if block := page.block_at(offset):
            is_continued = page.text.endswith("\\\n", 0, offset - len(before))
            if not is_continued and (block.language in SHELLS or (not block.language and start["folder"])):
                return offset
        elif page.span_at(offset):
            is_told = _TOLD_TO_RUN.search(before) and (has_shebang or start["folder"])
            if has_arguments or is_told or start["folder"] == "./":
                return offset
    return None


@rule("script-not-executable")
def script_not_executable(linted: LintedSkill) -> Iterator[Problem]:
    """SKILL.md runs a script by its path, and the file lacks its run bit.

    The call ends in "Permission denied". A script that is given to `python` or `bash` needs no run bit.

    Bad: `./scripts/fill.sh form.pdf`, with mode 644. Good: mode 755, or `bash scripts/fill.sh form.pdf`.
    """
    page, calls = linted.body.markdown, {}
    for path, source in _named_scripts(linted) if os.name == "posix" else ():
        lacks_run_bit = not os.stat(linted.skill.folder / path).st_mode & 0o100 and "chmod " not in page.text
        if lacks_run_bit and (offset := _direct_call(page, path, has_shebang=source.startswith("#!"))) is not None:
            calls[path] = offset
    if calls:
        yield Problem(
            message=f"SKILL.md runs {listed([*calls])} directly, with no run bit set",
            fix="Set it with chmod +x and commit the mode, or name the interpreter in the command",
            line=page.line_at(min(calls.values())),
        )
