"""The skills of the project that a person is in, found without searching a folder that may be huge."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from skillgauge.catalog.discover import NoSkills, discover
from skillgauge.catalog.skill import SKILL_FILE
from skillgauge.catalog.target import Target
from skillgauge.settings.files import entries, upwards


def project_folders(project: Path) -> list[Path]:
    """Return the project and, in a repository, the folders above it, since Claude Code loads their skills too."""
    folders = list(upwards(project))
    return folders if os.path.lexists(folders[-1] / ".git") else [project]


def project_roots(project: Path) -> list[Path]:
    """Return the places that hold a project's skills. Only a plugin or a skill is searched whole."""
    roots = []
    for folder in project_folders(project):
        is_whole = (folder / ".claude-plugin").is_dir() or (folder / SKILL_FILE).is_file()
        roots += [folder / ".claude/skills", folder if is_whole else folder / "skills"]
    return [root for root in dict.fromkeys(roots) if root.is_dir()]


def targets_around(folder: Path) -> Iterator[Target]:
    """Yield the skills in and just below a folder or, where it has none, those of its project."""
    marks = (SKILL_FILE, ".claude-plugin")
    below = (Path(entry.path) for entry in entries(folder) if not entry.name.startswith("."))
    is_whole = any(os.path.exists(place / mark) for place in (folder, *below) for mark in marks)
    others = [path for path in (folder / ".agents/skills", folder / ".github/skills") if path.is_dir()]
    for root in [folder] if is_whole and folder != Path.home() else project_roots(folder) or others:
        with suppress(NoSkills):
            yield discover(root)
