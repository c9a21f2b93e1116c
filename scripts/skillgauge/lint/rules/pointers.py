"""Rules for the links and paths in a skill's text."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from skillgauge.lint.linted_skill import SCRIPT_ENDINGS, LintedSkill
from skillgauge.lint.paths import PathMention, backslash_paths, dead_links, missing_paths, with_slashes
from skillgauge.lint.rules.registry import Problem, rule
from skillgauge.text.phrases import listed

_IF_OWN = "Add the file, or correct or remove the path"
_IF_UNSURE = "If the skill should bring the file, add it; if not, say whose it is"


def _not_there(mentions: Iterable[PathMention]) -> Iterator[Problem]:
    """Yield one problem for all the paths that lead nowhere, at the first of them."""
    distinct: dict[str, PathMention] = {}
    for mention in mentions:
        distinct.setdefault(mention.path, mention)
    if not distinct:
        return
    first, *others = distinct.values()
    # Only the first few are shown, and finding a line takes time, so the rest are merely counted.
    places = [_place(other, first) if number < 3 else "" for number, other in enumerate(others)]
    script = " the script" if first.is_sure and first.path.endswith(SCRIPT_ENDINGS) else ""
    lead = "the link leads to" if first.is_sure and first.is_link else f"SKILL.md names{script}"
    fix = _IF_OWN if first.is_sure else _IF_UNSURE
    fault = f"{lead} {first.written}, which does not exist"
    if first.likely and first.likely.lower() == first.path.lower():
        fault += f" in that letter case (the file is {first.likely})"
    yield Problem(
        message=fault + (f"; nor {'do' if others[1:] else 'does'} {listed(places, 2)}" if others else ""),
        fix=f"Point to the skill's {first.likely}, if that is the file meant" if first.likely else fix,
        file=first.page.path,
        line=first.line,
    )


def _place(mention: PathMention, first: PathMention) -> str:
    where = f"line {mention.line}" if mention.page is first.page else f"{mention.page.path}:{mention.line}"
    return f"{mention.written} ({where})"


def _named(linted: LintedSkill, *, scripts: bool) -> Iterator[PathMention]:
    """Yield the missing files that SKILL.md names outside links: the scripts and their folder's files, or the rest."""
    for mention in missing_paths(linted):
        is_a_script = mention.path.endswith(SCRIPT_ENDINGS) or mention.written.startswith("scripts/")
        if mention.is_sure and not mention.is_link and is_a_script == scripts:
            yield mention


@rule("dead-link", criterion="K6")
def dead_link(linted: LintedSkill) -> Iterator[Problem]:
    """A link in SKILL.md leads to no file.

    Claude follows it, fails, and goes on without what the file should have told it. Links in code, in examples and
    with placeholders are not checked. `${CLAUDE_SKILL_DIR}` and `${CLAUDE_PLUGIN_ROOT}` are filled in.

    Bad: `[API](references/apis.md)` beside `references/api.md`. Good: `[API](references/api.md)`.
    """
    return _not_there(link for link in missing_paths(linted) if link.is_sure and link.is_link)


@rule("dead-link-in-reference")
def dead_link_in_reference(linted: LintedSkill) -> Iterator[Problem]:
    """A link in a reference file leads to no file.

    A link may be relative to the file or to the skill. Links in code, examples and templates are not checked.

    Bad: `[errors](error.md)` beside `errors.md`. Good: `[errors](errors.md)`.
    """
    links = (link for page in linted.references for link in dead_links(linted, page))
    return _not_there(link for link in links if link.is_sure and not linted.is_sample(link.page))


@rule("missing-file", criterion="K6")
def missing_file(linted: LintedSkill) -> Iterator[Problem]:
    """SKILL.md names a bundled file that is not there.

    This covers paths under `references/`, `assets/`, `${CLAUDE_SKILL_DIR}` and `${CLAUDE_PLUGIN_ROOT}`, and a
    file named in the wrong letter case, which Linux does not find. Left alone are examples, files that the skill
    writes or copies, the user's files, and those found from the plugin, the repository or a sibling that is named.
    A data file, such as JSON or CSV, counts only where the text sends Claude to it or lists it among the skill's files.

    Bad: `Read references/style.md`, with no such file. Good: the file is in the skill's folder.
    """
    return _not_there(_named(linted, scripts=False))


@rule("missing-script")
def missing_script(linted: LintedSkill) -> Iterator[Problem]:
    """SKILL.md names a script, or another file of its `scripts/` folder, that is not there.

    Claude runs it, gets an error and improvises. Shell blocks are checked too, when the path has to be the skill's
    own. It costs no points, since `scripts/` may also mean a folder of the user's project. A script under
    one of Claude Code's variables cannot be the user's, so that is an error.

    Bad: `Run scripts/check.py`, with no such file. Good: the script is in the skill's `scripts/` folder.
    """
    named = _named(linted, scripts=True)
    missing = [path for path in named if "scripts" in linted.folders or path.path.endswith(SCRIPT_ENDINGS)]
    is_own = any(path.written[0] == "$" and path.path.endswith(SCRIPT_ENDINGS) for path in missing)
    return (replace(problem, severity="error") if is_own else problem for problem in _not_there(missing))


@rule("unresolved-path", "note")
def unresolved_path(linted: LintedSkill) -> Iterator[Problem]:
    """A path leads nowhere, and may or may not mean a file of the skill.

    It could be a file that the skill writes, one in the user's project, or one that is installed separately. Neither
    the files nor the wording tell which, so it costs no points.

    Bad: `[Style](docs/style.md)`, with no `docs/` folder. Good: `Read the project's docs/style.md`, or the file there.
    """
    return _not_there(mention for mention in missing_paths(linted) if not mention.is_sure)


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
