"""Skills as a git revision has them, written out to a scratch folder. The work tree is never touched."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from skillgauge.catalog.discover import NoSkills, discover
from skillgauge.catalog.git import commit_of, export_tree, git, repository_root
from skillgauge.catalog.ignore import IGNORE_FILES
from skillgauge.catalog.target import Target
from skillgauge.settings.config import CONFIG_NAMES
from skillgauge.settings.errors import BadInput
from skillgauge.settings.paths import EVIDENCE_FOLDER
from skillgauge.text.phrases import shown

# What a score can depend on, in the folders above the target.
_ABOVE = (EVIDENCE_FOLDER, *CONFIG_NAMES, ".claude-plugin", "evals", *IGNORE_FILES)


def target_before(root: Path, commit: str, scratch: Path) -> Target | None:
    """Return a whole target as a commit has it, or None if it had no skill there."""
    if not git(root, "ls-tree", commit, "--", "."):
        return None
    try:
        return at_revision(commit, root, scratch, above=_ABOVE)
    except BadInput as error:
        if isinstance(error.__cause__, NoSkills):
            return None
        raise


def at_revision(side: str, place: Path, scratch: Path, above: Sequence[str] = ()) -> Target:
    """Write a place out as a revision has it, with the files and folders of these names from `above` it."""
    revision, colon, inside = side.partition(":")
    place = Path(os.path.abspath(place.parent if place.is_file() else place))
    start = next(folder for folder in (place, *place.parents) if folder.is_dir())
    try:
        commit = commit_of(start, revision)
    except BadInput as error:
        raise BadInput(f"{side} is not a folder, and not a revision either: {error}") from error
    top = repository_root(start)
    if colon:
        place = Path(os.path.abspath((Path() if inside.startswith(".") else top) / inside))
    real = Path(os.path.realpath(place))
    if not real.is_relative_to(top):
        raise BadInput(f"{side}: {shown(place)} is outside the repository")
    # A link is kept where it leads to a folder that is copied too, since it may make the skill part of a plugin.
    if not (place.is_relative_to(top) and real.is_relative_to(_home(place, top))):
        place = real
    copy = Path(tempfile.mkdtemp(dir=scratch), top.name)
    (copy / ".git").mkdir(parents=True)  # ends the search for manifests and ignore files, as in the original
    _export_with_links(top, commit, _home(place, top).relative_to(top), copy)
    for path in (folder / name for folder in _home(place, top).relative_to(top).parents for name in above):
        if not os.path.lexists(copy / path) and not any(os.path.islink(copy / parent) for parent in path.parents):
            export_tree(top, commit, path, copy)
    try:
        return discover(copy / place.relative_to(top))
    except BadInput as error:
        raise BadInput(f"{revision} has no skill at {shown(place)}") from error


def _export_with_links(top: Path, commit: str, folder: Path, copy: Path) -> None:
    """Write a folder out, and what its links lead to elsewhere in the repository."""
    export_tree(top, commit, folder, copy)
    inside = Path(os.path.realpath(copy))
    paths = [copy / folder] if os.path.islink(copy / folder) else list((copy / folder).rglob("*"))
    for link in filter(os.path.islink, paths):
        real = Path(os.path.realpath(link))
        # After a loop the rest of a path is left unresolved, and nothing may be written through a link in it.
        if real.is_relative_to(inside) and not os.path.lexists(real) and not any(map(os.path.islink, real.parents)):
            _export_with_links(top, commit, real.relative_to(inside), copy)


def _home(place: Path, top: Path) -> Path:
    """Return the folder to check out with a skill: its plugin's, since it may point anywhere in that."""
    above = [folder for folder in (place, *place.parents) if folder.is_relative_to(top)]
    return next((folder for folder in above if (folder / ".claude-plugin").is_dir()), above[:3][-1])
