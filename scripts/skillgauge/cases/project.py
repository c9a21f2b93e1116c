"""The copy of a real project that --project puts in the workspace."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from skillgauge.cases.find import Certainty, find_files
from skillgauge.cases.locations import SkillIndex
from skillgauge.cases.plugin_eval import CASE_FILE, PROMPT_FILE
from skillgauge.cases.read import read_file
from skillgauge.catalog.discover import NoSkills, discover
from skillgauge.catalog.git import git
from skillgauge.catalog.ignore import Ignores
from skillgauge.catalog.walk import walk
from skillgauge.records.scene import Project, is_settings
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import upwards
from skillgauge.settings.paths import EVIDENCE_FOLDER
from skillgauge.text.credentials import credentials_in, names_a_secret
from skillgauge.text.escapes import escaped
from skillgauge.text.masking import masked
from skillgauge.text.phrases import listed, shown

_MOST_BYTES = 50 * 1024**2
_MOST_FILES = 10_000
_MOST_FILES_NAMED = 50
# Beside the usual files of keys: these often hold one, and a trial can do without them.
_PRIVATE = re.compile(r"(?i).*\.tfvars|\.mcp\.json|\.?(credentials|secrets?|service[-_]?account.*)")
_PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY-----\s+[\w+/]{20}|sk-ant-[\w-]{30}")


def read_project(folder: Path, case_files: Sequence[Path]) -> Project:
    """Return the tracked files as they are now, less settings, keys and cases, and with other secrets masked.

    Links that stay inside are copied. The files that held a secret are named on stderr.
    """
    root = Path(os.path.realpath(folder))
    cases = {Path(os.path.realpath(path)) for path in (*case_files, *_case_places(root))}
    names = sorted(name for name in set(_tracked(root)) if not _is_withheld(root, name, cases))
    real = {name: Path(os.path.realpath(root / name)) for name in names}
    allowed = {root / name for name in names}
    sizes = {name: file.stat().st_size for name, file in real.items() if file in allowed and file.is_file()}
    if len(sizes) > _MOST_FILES or sum(sizes.values()) > _MOST_BYTES:
        raise BadInput(
            f"{shown(folder)}: {len(sizes):,} files of {sum(sizes.values()) / 1024**2:.0f} MB are over the limit of "
            f"{_MOST_FILES:,} files and 50 MB for --project; name a folder inside it"
        )
    try:
        originals = {name: real[name].read_bytes() for name in sizes}
    except OSError as error:
        raise BadInput(f"{shown(error.filename)} cannot be read: {error.strerror}") from error
    files = {name: masked(data) for name, data in originals.items() if not _holds_a_key(data)}
    _warn("leaves out what holds a key", [name for name in originals if name not in files])
    _warn("masks what looks like a secret", [name for name in files if files[name] != originals[name]])
    if not files:
        raise BadInput(f"{shown(folder)} has no tracked file to copy for --project")
    return Project(files=files, executable=tuple(name for name in files if real[name].stat().st_mode & 0o100))


def _warn(what: str, names: Sequence[str]) -> None:
    if names:
        print(escaped(f"Warning: --project {what}: {listed(names, _MOST_FILES_NAMED)}."), file=sys.stderr, flush=True)


def _holds_a_key(data: bytes) -> bool:
    """Tell whether a file holds a key. One that may be a sample counts too, since leaving it out costs nothing."""
    return bool(_PRIVATE_KEY.search(data)) or any(found.is_sure for found in credentials_in(data.decode("latin-1")))


def _tracked(root: Path) -> Iterator[str]:
    """Yield the files that git tracks. Outside a repository, yield every file that is not ignored."""
    *_, top = upwards(root)
    if os.path.lexists(top / ".git"):
        yield from filter(None, os.fsdecode(git(root, "ls-files", "-z")).split("\0"))
        return
    for folder, _, files in walk(root, Ignores()):
        yield from (Path(folder, name).relative_to(root).as_posix() for name in files)


def _case_places(root: Path) -> Iterator[Path]:
    """Yield the case files of the project's own skills, wherever they are kept."""
    with suppress(NoSkills):
        for location, certainty in find_files(SkillIndex(discover(root, components=True)), tasks=True):
            parsed = None if certainty >= Certainty.LIKELY else read_file(location, certainty)
            if not parsed or parsed.rows or parsed.tasks:
                yield location.file.parent if location.file.name in (CASE_FILE, PROMPT_FILE) else location.file


def _is_withheld(root: Path, name: str, cases: set[Path]) -> bool:
    parts = name.split("/")
    is_case = "evals" in parts[:-1] or any(root / path in cases for path in (Path(name), *Path(name).parents[:-1]))
    is_secret = any(names_a_secret(part) or _PRIVATE.fullmatch(part) for part in parts)
    return is_case or is_secret or EVIDENCE_FOLDER in parts or is_settings(name)
