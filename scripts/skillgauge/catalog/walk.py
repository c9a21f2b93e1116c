"""Walking a folder tree, less what is ignored."""

import os
from collections.abc import Iterator
from pathlib import Path

from skillgauge.catalog.ignore import IGNORE_FILES, Ignores
from skillgauge.catalog.skill import NEVER_SEARCHED, SKILL_FILE, entries


def walk(root: Path, ignores: Ignores) -> Iterator[tuple[str, list[str], list[str]]]:
    """Yield (folder, subfolders, files) top-down, sorted, like `os.walk`. Clear or trim `subfolders` to prune.

    A link is entered only when it leads to a skill, a plugin or a skills folder, and never back to a folder on the
    way to it, so a loop or a link to `/` costs nothing.
    """
    pending = [(os.fspath(root), ignores)]
    while pending:
        folder, ignores = pending.pop()
        found = {entry.name: entry for entry in entries(folder)}
        if own := [name for name in IGNORE_FILES if name in found]:
            ignores = ignores.with_files_in(folder, own)
        subfolders, files = [], []
        for name, entry in sorted(found.items()):
            is_link = entry.is_symlink()
            is_folder = os.path.isdir(entry) if is_link else entry.is_dir()
            if name in NEVER_SEARCHED or (ignores.sets and ignores.match(entry.path, is_folder=is_folder)):
                continue
            if not is_folder:
                files.append(name)
            elif not is_link or _worth_following(entry, folder):
                subfolders.append(name)
        yield folder, subfolders, files
        pending += [(found[name].path, ignores) for name in reversed(subfolders)]


def _worth_following(link: os.DirEntry[str], folder: str) -> bool:
    real = os.path.realpath(link)
    if any(Path(os.path.realpath(above)).is_relative_to(real) for above in (Path(folder), *Path(folder).parents)):
        return False
    marks = (SKILL_FILE, ".claude-plugin")
    return link.name in ("skills", ".claude") or any(os.path.lexists(os.path.join(link, mark)) for mark in marks)
