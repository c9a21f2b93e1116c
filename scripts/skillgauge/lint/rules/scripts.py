"""Rules for the bundled scripts that a skill runs."""

from collections.abc import Iterator
from itertools import islice

from skillgauge.catalog.references import names_file
from skillgauge.lint.linted_skill import MAX_CHECKED_CHARS, LintedSkill
from skillgauge.lint.rules.registry import Problem, rule
from skillgauge.text.patterns import regex

_ENDINGS = (".py", ".sh", ".bash", ".js", ".mjs", ".cjs")
_MOST_TRIED = 50
_TO_BE_FILLED_IN = regex(r"(?i)templat|(?:^|/)(?:assets|examples?|references?)/")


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
