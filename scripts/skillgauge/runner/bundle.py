"""A working copy of one skill: its own files and the shared ones that it points to, with no cases or answers."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from skillgauge.catalog.plugin import MANIFEST
from skillgauge.catalog.skill import NEVER_SEARCHED, SKILL_FILE, Skill
from skillgauge.runner.snapshot import manifest, mounted_folder
from skillgauge.settings.digest import digest, sha256_of
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import shown

MAX_BUNDLE_BYTES = 200 * 1024 * 1024

_OUTWARD_PATH = re.compile(r"(\$\{?CLAUDE_PLUGIN_ROOT\}?/|(?:\.\./)+)([\w.-][\w./-]*)")
# Cases, results and secrets, matched against a path within the skill or its home.
_LEFT_OUT = re.compile(
    r"^(eval|evaluations|(skills/)?[^/]*-workspace)/|(^|/)(evals|iteration-\d+|\.claude(-plugin)?|\.env(\.[^/]*)?)/",
    re.IGNORECASE,
)
# At the root of a plugin or of .claude, Claude Code would start programs from these.
_STARTS_PROGRAMS = re.compile(r"hooks|monitors|agents|\.(mcp|lsp)\.json|settings(\.local)?\.json", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True, eq=False)
class Bundle:
    """`mount` is what Claude Code is given, and `folder` the skill within it. `key` changes with any file."""

    skill: Skill
    mount: Path
    folder: Path
    key: str


def take_bundle(skill: Skill, scratch: Path, withheld: Collection[Path] = ()) -> Bundle:
    """Copy a skill, less the `withheld` files. A link is copied as its file, if that lies in the skill's home."""
    mount = Path(tempfile.mkdtemp(dir=scratch))
    base = mount if skill.plugin else mount / ".claude"
    folder = base / mounted_folder(skill)
    folder.mkdir(parents=True, exist_ok=True)
    homes = (Path(skill.identity), Path(os.path.realpath(_home(skill))))
    hidden = {os.path.realpath(file) for file in withheld}
    hashes, size = {}, 0
    for file in dict.fromkeys(_files(skill, homes)):
        copy = Path(os.path.normpath(folder / os.path.relpath(file, skill.folder)))
        place = copy.relative_to(base)
        if os.path.realpath(file) in hidden or _STARTS_PROGRAMS.fullmatch(place.parts[0]) or file == skill.file:
            continue
        if (size := size + file.stat().st_size) > MAX_BUNDLE_BYTES:
            raise BadInput(f"{shown(skill.folder)}: its files are over the limit of 200 MB for a task run")
        copy.parent.mkdir(parents=True, exist_ok=True)
        try:
            shutil.copy(file, copy)
        except OSError as error:
            raise BadInput(f"{shown(file)} cannot be copied: {error.strerror}") from error
        hashes[place.as_posix()] = sha256_of(copy)
    (folder / SKILL_FILE).write_bytes(skill.text.encode())
    if skill.plugin:
        (base / MANIFEST).parent.mkdir()
        (base / MANIFEST).write_text(json.dumps(manifest(skill.plugin, [skill])), encoding="utf-8")
    return Bundle(skill=skill, mount=mount, folder=folder, key=digest(skill.listed_name, skill.text, hashes))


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
