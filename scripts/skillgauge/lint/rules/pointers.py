"""Rules for the links and paths in a skill's text."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from skillgauge.lint.linted_skill import LintedSkill
from skillgauge.lint.paths import PathMention, backslash_paths, dead_links, missing_files, with_slashes
from skillgauge.lint.rules.registry import Problem, rule
from skillgauge.settings.phrases import listed

_SCRIPT_ENDINGS = (".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".ps1")
_MOST_FILES_COMPARED = 200

_missing_files = lru_cache(maxsize=1)(missing_files)  # two rules share one search


def _not_there(linted: LintedSkill, mentions: Iterable[PathMention], lead: str) -> Iterator[Problem]:
    """Yield one problem for all the paths that lead nowhere, at the first of them."""
    distinct: dict[str, PathMention] = {}
    for mention in mentions:
        distinct.setdefault(mention.path, mention)
    if not distinct:
        return
    first, *others = distinct.values()
    places = [
        f"{one.written} ({'line ' if one.page is first.page else f'{one.page.path}:'}{one.line})" if at < 3 else ""
        for at, one in enumerate(others)
    ]
    likely = _likely_file(linted, first.path)
    yield Problem(
        message=f"{lead} {first.written}, which does not exist"
        + (f"; nor {'do' if others[1:] else 'does'} {listed(places, 2)}" if others else ""),
        fix=f"Point to the skill's {likely}, if that is the file meant"
        if likely
        else "Add the file, or correct or remove the path",
        file=first.page.path,
        line=first.line,
    )


def _likely_file(linted: LintedSkill, path: str) -> str | None:
    """Return the bundled file that a wrong path probably means: one of the same name, or a slip away."""
    import difflib

    files, name = linted.skill.files, path.rpartition("/")[2].lower()
    moved = [file for file in files if file.rpartition("/")[2].lower() == name]
    close = moved or (files and difflib.get_close_matches(path, files[:_MOST_FILES_COMPARED], n=1, cutoff=0.9))
    return close[0] if close else None


@rule("dead-link", criterion="K6")
def dead_link(linted: LintedSkill) -> Iterator[Problem]:
    """A link in SKILL.md leads to no file.

    Claude follows it, fails, and goes on without what the file should have told it. Links in code, in examples and
    with placeholders are not checked. `${CLAUDE_SKILL_DIR}` and `${CLAUDE_PLUGIN_ROOT}` are filled in.

    Bad: `[API](references/apis.md)` beside `references/api.md`. Good: `[API](references/api.md)`.
    """
    return _not_there(linted, dead_links(linted, linted.body), "the link leads to")


@rule("dead-link-in-reference")
def dead_link_in_reference(linted: LintedSkill) -> Iterator[Problem]:
    """A link in a reference file leads to no file.

    A link may be relative to the file or to the skill. Links in code and in examples are not checked.

    Bad: `[errors](error.md)` beside `errors.md`. Good: `[errors](errors.md)`.
    """
    links = (link for page in linted.references for link in dead_links(linted, page))
    return _not_there(linted, links, "the link leads to")


@rule("missing-file", criterion="K6")
def missing_file(linted: LintedSkill) -> Iterator[Problem]:
    """SKILL.md names a bundled file that is not there.

    This covers paths under `references/`, `assets/`, `${CLAUDE_SKILL_DIR}` and `${CLAUDE_PLUGIN_ROOT}`. Examples, files
    that the skill is told to create, and files found from the plugin or the repository are left alone.

    Bad: `Read references/style.md`, with no such file. Good: the file is in the skill's folder.
    """
    missing = (one for one in _missing_files(linted) if not one.path.endswith(_SCRIPT_ENDINGS))
    return _not_there(linted, (one for one in missing if not one.written.startswith("scripts/")), "SKILL.md names")


@rule("missing-script")
def missing_script(linted: LintedSkill) -> Iterator[Problem]:
    """SKILL.md names a script that is not there.

    Claude runs it, gets an error and improvises. Shell blocks are checked too, when the path has to be the skill's
    own. It costs no points, since `scripts/` may also mean a folder of the user's project.

    Bad: `Run scripts/check.py`, with no such file. Good: the script is in the skill's `scripts/` folder.
    """
    missing = (one for one in _missing_files(linted) if one.path.endswith(_SCRIPT_ENDINGS))
    return _not_there(linted, missing, "SKILL.md names the script")


@rule("backslash-path", criterion="N5", fixable=True)
def backslash_path(linted: LintedSkill) -> Iterator[Problem]:
    r"""A path to a bundled file has a backslash.

    A backslash does not separate folders on macOS or Linux, while `/` works everywhere. Paths that belong to
    Windows, such as `%APPDATA%\app\config.json`, are fine.

    Bad: `references\api.md`. Good: `references/api.md`.
    """
    if found := [path for page in (linted.body, *linted.references) for path in backslash_paths(linted, page)]:
        first, others = found[0], len(found) - 1
        also = f", as {'do' if others > 1 else 'does'} {others} more" if others else ""
        yield Problem(
            message=f"{first.written} has a backslash{also}",
            fix=f"Write {with_slashes(first.written)}",
            file=first.page.path,
            line=first.line,
        )
