"""Walking a folder tree, less what is ignored."""

import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from skillgauge.catalog.ignore import IGNORE_FILES, Ignores
from skillgauge.catalog.plugin import marketplace_plugins
from skillgauge.catalog.skill import NEVER_SEARCHED, SKILL_FILE, entries
from skillgauge.settings.files import upwards

_SKILLS_FOLDERS = ("skills", ".claude")


class _Visit(NamedTuple):
    """A folder that waits to be visited. `real` is its real path, and `link` that of the last link on the way."""

    folder: str
    real: str
    link: str
    ignores: Ignores


def walk(
    root: Path, ignores: Ignores, hidden: dict[str, str] | None = None
) -> Iterator[tuple[str, list[str], list[str]]]:
    """Yield (folder, subfolders, files) top-down, like `os.walk`. Clear or trim `subfolders` to prune.

    Links come last. One is entered only when it leads to a skill, a plugin or a skills folder, and never back to a
    folder on the way to it, so a loop or a link to `/` costs nothing. Each real folder is visited once, unless a link
    lists it in a second place. `hidden` gets each ignored path, with the file that ignores it.
    """
    pending = [_Visit(os.fspath(root), os.path.realpath(root), "", ignores)]
    links: deque[_Visit] = deque()
    visited: set[str] = set()
    followed: set[tuple[str, str]] = set()
    while pending or links:
        visit = pending.pop() if pending else links.popleft()
        folder, real, link, ignores = visit
        if real in visited and os.path.islink(folder) and not _lists_again(folder):
            continue
        visited.add(real)
        found = {entry.name: entry for entry in entries(folder)}
        if own := [name for name in IGNORE_FILES if name in found]:
            ignores = ignores.with_files_in(folder, own)
        subfolders, files = list[str](), list[str]()
        for name, entry in sorted(found.items()):
            is_link = entry.is_symlink()
            is_folder = os.path.isdir(entry) if is_link else entry.is_dir()
            if name in NEVER_SEARCHED or (is_folder and is_link and not _worth_following(entry, folder)):
                continue
            if not (source := ignores.sets and ignores.match(entry.path, is_folder=is_folder)):
                (subfolders if is_folder else files).append(name)
            elif hidden is not None:
                hidden[entry.path] = source
        yield folder, subfolders, files
        below = []
        for entry in (found[name] for name in subfolders):
            place = os.path.join(real, entry.name)
            if not entry.is_symlink():
                below.append(_Visit(entry.path, place, link, ignores))
            elif (link, place) not in followed:  # so the routes through a chain of links do not multiply
                followed.add((link, place))
                links.append(_Visit(entry.path, os.path.realpath(entry), place, ignores))
        pending += reversed(below)


def _worth_following(link: os.DirEntry[str], folder: str) -> bool:
    real = os.path.realpath(link)
    if any(Path(os.path.realpath(above)).is_relative_to(real) for above in (Path(folder), *Path(folder).parents)):
        return False
    marks = (SKILL_FILE, ".claude-plugin")
    return link.name in _SKILLS_FOLDERS or any(os.path.lexists(os.path.join(link, mark)) for mark in marks)


def _lists_again(link: str) -> bool:
    """Tell whether a link to a visited folder still counts: it lists skills elsewhere, or is a marketplace's plugin."""
    path = Path(link)
    if path.name in _SKILLS_FOLDERS or os.path.lexists(path / SKILL_FILE):
        return True
    return any(plugin.root == path for above in upwards(path.parent) for plugin in marketplace_plugins(above))
