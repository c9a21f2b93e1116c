"""Which of many plugins the validator has nothing to say about, from a few starts of Claude Code.

It takes one path a start. But it checks the manifest and hooks of each plugin in a marketplace, and each skill,
command and agent in a plugin, so copies are pooled in those two. Whatever is not plain, or draws a remark, is validated
alone.
"""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from skillgauge.catalog.plugin import MANIFEST, MARKETPLACE
from skillgauge.hosts.claude import binary
from skillgauge.scene.reaper import scratch_folder
from skillgauge.settings.errors import BadInput, CannotMeasure
from skillgauge.settings.files import entries, read_text
from skillgauge.settings.schemas import Json

_KINDS = ("skills", "commands", "agents")
# What only describes a plugin. Any other key, file or folder may be something that the validator follows.
_PLAIN_KEYS = {"$schema", "name", "version", "description", "author", "homepage", "repository", "license", "keywords"}
_PLAIN_ENTRY = re.compile(
    r"\.claude-plugin|skills|commands|agents|hooks|assets|docs|evals|examples|references|scripts|templates|tests"
    r"|\.gitignore|\.DS_Store|LICENSE.*|NOTICE.*|.*\.md"
)
_PLAIN_FOLDER = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_ENTRY_NUMBER = re.compile(r"plugins(?:\[|\.)(\d+)")
_FAULTY_PAGE = '---\ndescription: "a" b\n  c: [\n---\n'


def clean_among(paths: Sequence[Path], matters: Callable[[str, str], bool]) -> set[Path]:
    """Return the manifests and skills folders that would draw no remark that `matters`, given its level and message.

    The paths hold no links. A faulty plugin goes last into each pool, and unless it is found out, none is clean.
    """
    with scratch_folder() as scratch, suppress(CannotMeasure, OSError):
        decoy = _decoy(scratch / "decoy")
        plain = [*(path for path in paths if _is_plain(path)), decoy, decoy.parent.parent / "skills"]
        pools = _pooled(scratch, plain)
        with ThreadPoolExecutor(len(pools)) as threads:
            reports = list(threads.map(binary.validate, pools))
        faulty = set[int]()
        for report, expected in zip(reports, pools.values(), strict=True):
            found = list(_blamed(report, scratch, [n for n, one in enumerate(plain) if _is_manifest(one)], matters))
            if None in found or sum(number is not None and number >= len(plain) - 2 for number in found) < expected:
                return set()
            faulty.update(number for number in found if number is not None)
        return {path for number, path in enumerate(plain[:-2]) if number not in faulty}
    return set()


def _is_manifest(path: Path) -> bool:
    return path.name == MANIFEST.name


def _is_plain(path: Path) -> bool:
    if not _is_manifest(path):
        return path.name == "skills" and _has_plain_names(path) and not (path / MANIFEST.parent).exists()
    root = path.parent.parent
    with suppress(BadInput, ValueError, RecursionError):
        fields = json.loads(read_text(path))
        return (
            isinstance(fields, dict)
            and fields.keys() <= _PLAIN_KEYS
            and isinstance(fields.get("name"), str)
            and [entry.name for entry in entries(path.parent)] == [path.name]
            and all(_PLAIN_ENTRY.fullmatch(entry.name) for entry in entries(root))
            and all((root / kind).is_dir() or not (root / kind).exists() for kind in (*_KINDS, "hooks"))
            and _has_plain_names(root / "skills")
        )
    return False


def _has_plain_names(skills: Path) -> bool:
    """A copy gets another name, which would hide a remark on the real one."""
    return all(
        _PLAIN_FOLDER.fullmatch(entry.name) if entry.is_dir() else entry.name != "SKILL.md" for entry in entries(skills)
    )


def _decoy(root: Path) -> Path:
    for place in ("skills/zz/SKILL.md", "commands/zz.md", "agents/zz.md"):
        _write(root / place, _FAULTY_PAGE)
    _write(root / "hooks/hooks.json", json.dumps({"hooks": {"NoSuchEvent": []}}))
    return _write(root / MANIFEST, json.dumps({"name": "zz-decoy", "version": 0}))


def _pooled(scratch: Path, paths: Sequence[Path]) -> dict[Path, int]:
    """Copy the paths' files under their numbers. Return what to validate, with the decoy's faults that each holds."""
    listed = []
    for number, path in enumerate(paths):
        root, pool = (path.parent.parent, "plugin") if _is_manifest(path) else (path.parent, "bare")
        for kind in _KINDS if _is_manifest(path) else _KINDS[:1]:
            for file in _pages(root / kind):
                _copy(file, scratch / pool / kind / f"n{number:06}-{file.relative_to(root / kind)}")
        if _is_manifest(path):
            _copy(path, scratch / "market" / f"n{number:06}" / MANIFEST)
            if (root / "hooks").is_dir():
                shutil.copytree(
                    root / "hooks", scratch / "market" / f"n{number:06}" / "hooks", copy_function=shutil.copyfile
                )
            listed.append({"name": json.loads(read_text(path))["name"], "source": f"./n{number:06}"})
    market = {"name": "pool", "owner": {"name": "pool"}, "plugins": listed}
    _write(scratch / "market" / MARKETPLACE, json.dumps(market))
    pools = {
        scratch / "market": 2,  # given only its manifest, the validator leaves out the hooks
        _write(scratch / "plugin" / MANIFEST, json.dumps({"name": "pool"})): len(_KINDS),
    }
    return pools if all(map(_is_manifest, paths[:-1])) else pools | {scratch / "bare" / "skills": 1}


def _pages(folder: Path) -> Iterator[Path]:
    if folder.name == "skills":
        inside = (entry for skill in entries(folder) for entry in entries(skill.path))
        return (Path(entry.path) for entry in inside if entry.name.lower() == "skill.md")
    return (
        Path(holder, name) for holder, _, names in os.walk(folder) for name in names if name.lower().endswith(".md")
    )


def _blamed(
    report: Json, scratch: Path, listed: Sequence[int], matters: Callable[[str, str], bool]
) -> Iterator[int | None]:
    """Yield a path's number once for each of its files that drew a remark, and None for a remark on no path."""
    for part in filter(None, (report.get("manifest"), *report.get("contents", ()))):
        remarks = [
            one
            for level in ("errors", "warnings")
            for one in part.get(level, ())
            if matters(level, str(one.get("message")))
        ]
        if copy := re.search(rf"{re.escape(scratch.name)}/\w+/(?:\w+/)??n(\d+)[-/]", Path(part["file"]).as_posix()):
            yield from [int(copy[1])] if remarks else []
        else:
            numbers = (_ENTRY_NUMBER.match(str(one.get("path"))) for one in remarks)
            yield from {listed[int(number[1])] if number else None for number in numbers}


def _copy(file: Path, to: Path) -> None:
    to.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(file, to)


def _write(file: Path, text: str) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")
    return file
