"""The files that a skill works with: its own and the shared ones that it points to, with no cases or answers."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from skillgauge.catalog.skill import NEVER_SEARCHED, SKILL_FILE, Skill
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import shown

_MOST_BYTES = 200 * 1024 * 1024

_OUTWARD_PATH = re.compile(r"(\$\{?CLAUDE_PLUGIN_ROOT\}?/|(?:\.\./)+)([\w.-][\w./-]*)")
# Cases, results and secrets, matched against a path within the skill or its home.
_LEFT_OUT = re.compile(
    r"^(eval|evaluations|(skills/)?[^/]*-workspace)/|(^|/)(evals|iteration-\d+|\.claude(-plugin)?|\.env(\.[^/]*)?)/",
    re.IGNORECASE,
)
# At the root of a plugin or of .claude, Claude Code would start programs from these.
_STARTS_PROGRAMS = re.compile(r"hooks|monitors|agents|\.(mcp|lsp)\.json|settings(\.local)?\.json", re.IGNORECASE)


def mounted_folder(skill: Skill) -> Path:
    """Return a skill's folder in the copy of its plugin, or of its .claude folder."""
    return skill.folder.relative_to(skill.plugin.root) if skill.plugin else Path("skills", skill.folder.name)


def working_files(skill: Skill, withheld: Collection[Path]) -> dict[Path, Path]:
    """Return each file but SKILL.md by its place in the copy. A link counts if its file lies in the skill's home."""
    homes = (Path(skill.identity), Path(os.path.realpath(_home(skill))))
    hidden = {os.path.realpath(file) for file in withheld}
    files, size = {}, 0
    for file in dict.fromkeys(_files(skill, homes)):
        place = Path(os.path.normpath(mounted_folder(skill) / os.path.relpath(file, skill.folder)))
        if os.path.realpath(file) in hidden or _STARTS_PROGRAMS.fullmatch(place.parts[0]) or file == skill.file:
            continue
        if (size := size + file.stat().st_size) > _MOST_BYTES:
            raise BadInput(f"{shown(skill.folder)}: its files are over the limit of 200 MB for a task run")
        files[place] = file
    return files


def _home(skill: Skill) -> Path:
    """Return the folder beyond which a skill's pointers are not followed."""
    if skill.plugin:
        return skill.plugin.root
    return skill.folder.parent.parent if skill.folder.parent.name == "skills" else skill.folder


def _files(skill: Skill, homes: Collection[Path]) -> Iterator[Path]:
    home = _home(skill)
    own = list(_below(skill.folder, homes))
    yield from own
    for file in (file for file in own if file.suffix == ".md"):
        for start, rest in set(_OUTWARD_PATH.findall(file.read_text(encoding="utf-8", errors="replace"))):
            path = Path(os.path.normpath((home if start[0] == "$" else file.parent / start) / rest.rstrip(".")))
            if path == home or not path.is_relative_to(home) or _is_left_out(path, home):
                continue
            # A script needs the modules beside it; a page needs only itself.
            with_neighbours = path.is_file() and path.suffix != ".md" and path.parent != home
            yield from (
                one
                for one in _below(path.parent if with_neighbours else path, homes)
                if one.name != SKILL_FILE or one == path
            )


def _below(path: Path, homes: Collection[Path], above: tuple[Path, ...] = ()) -> Iterator[Path]:
    real = Path(os.path.realpath(path))
    home = next((home for home in homes if real.is_relative_to(home)), None)
    if home is None or real in above or _is_left_out(real, home):
        return
    if real.is_file():
        yield path
    elif real.is_dir() and os.access(real, os.R_OK):
        for name in sorted(set(os.listdir(real)) - NEVER_SEARCHED):
            yield from _below(path / name, homes, (*above, real))


def _is_left_out(path: Path, home: Path) -> bool:
    return bool(_LEFT_OUT.search(f"{path.relative_to(home).as_posix()}/"))
