"""A skill as a `.skill` archive: a ZIP with one folder in it."""

import io
import os
import posixpath
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from skillgauge.catalog.ignore import ignores_above
from skillgauge.catalog.markdown import Markdown
from skillgauge.catalog.skill import SKILL_FILE, Skill
from skillgauge.catalog.target import Target
from skillgauge.catalog.walk import walk
from skillgauge.improve.edits import only_skill
from skillgauge.lint.inspection import inspect_target
from skillgauge.lint.rules import all_rules
from skillgauge.records.common import LeftOut
from skillgauge.records.improve import PackageRecord
from skillgauge.records.score import FindingRow
from skillgauge.score.record import Gate, finding_row, lint_record
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import refuse_writing_out, replace_file
from skillgauge.text.credentials import names_a_secret
from skillgauge.text.phrases import shown

_CLUTTER = re.compile(r"(?:.*/)?\..*|.*\.(?:pyc|skill)")
_OF_ONE_FILE = ("credential", "possible-credential", "hidden-text")
_UNFINISHED = ("placeholder-body", "placeholder-description")  # such a skill can still be uploaded, to try the upload
_MOST_BYTES = 200 * 1024**2
_LINK = "a link that leads to a folder, or to no file of the skill"


def package(target: Target, output: Path | None) -> PackageRecord:
    """Write the archive, unless it has a lint error, something that other hosts refuse, or a file missing."""
    skill = only_skill(target)
    archive = _archive_path(skill, output)
    reasons = _reasons_to_leave_out(target, skill, archive)
    linted = lint_record(target, inspect_target(target, validate=False, portable=True), Gate(fail_on="error"))
    left_behind = {str(skill.folder / name) for name in reasons}
    rows = [
        row
        for row in linted["skills"][0]["findings"]
        if row["file"] not in left_behind or row["rule"] not in _OF_ONE_FILE
    ]
    failing = (row for row in rows if row["fails"] or all_rules()[row["rule"]].portable)
    blocking = [*(row for row in failing if row["rule"] not in _UNFINISHED), *_needed_but_left_out(skill, reasons)]
    warnings = [row for row in rows if row["severity"] != "note" and row not in blocking]
    record: PackageRecord = {
        "schema_version": 1,
        "command": "package",
        "target": str(skill.folder),
        "verdict": "fail",
        "name": skill.name,
        "findings": blocking,
        "warnings": warnings,
        "archive": None,
        "files": [],
        "left_out": [],
    }
    if blocking:
        return record
    files = [SKILL_FILE, *(name for name in skill.files if name not in reasons)]
    _check_files(skill, files)
    _write(archive, skill, files)
    left_out = [LeftOut(name=name, reason=reason) for name, reason in reasons.items()]
    return {**record, "verdict": "pass", "archive": str(archive), "files": files, "left_out": left_out}


def _archive_path(skill: Skill, output: Path | None) -> Path:
    """Return where the archive goes. A file there may be replaced only if it is an archive of the same skill."""
    is_file = output and output.suffix in (".skill", ".zip")
    archive = Path(os.path.abspath(output if output and is_file else (output or Path()) / f"{skill.folder.name}.skill"))
    refuse_writing_out(archive)
    if not os.path.lexists(archive):
        return archive
    if archive.is_file():
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(archive) as earlier:
            if f"{skill.folder.name}/{SKILL_FILE}" in earlier.namelist():
                return archive
    raise BadInput(f"{shown(archive)} exists and is not an archive of this skill, so it was not replaced")


def _reasons_to_leave_out(target: Target, skill: Skill, archive: Path) -> dict[str, str]:
    walked = walk(skill.folder, ignores_above(skill.folder, target.config))
    kept = {Path(folder, name) for folder, _, names in walked for name in names} - {archive}
    return {name: reason for name in skill.files if (reason := _why_left_out(skill, name, kept))}


def _why_left_out(skill: Skill, name: str, kept: set[Path]) -> str | None:
    real = Path(os.path.realpath(skill.folder / name))
    if not real.is_relative_to(skill.identity) or not real.is_file():
        return _LINK
    names = (name, real.relative_to(skill.identity).as_posix())
    if any(map(names_a_secret, names)):
        return "it may hold a secret"
    if name.startswith("evals/"):
        return "test cases"
    is_clutter = any(map(_CLUTTER.fullmatch, names)) or skill.folder / name not in kept
    return "hidden, generated or ignored" if is_clutter else None


def _needed_but_left_out(skill: Skill, reasons: Mapping[str, str]) -> Iterator[FindingRow]:
    """Yield a finding for each file that SKILL.md needs and that the archive would lack.

    A file is needed only if a Markdown link leads to it, since a skill may well name a .env or an output that users
    make. A symbolic link is the author's own, so any mention of one counts.
    """
    body = Markdown(skill.front.body, skill.front.body_line)
    links = {
        posixpath.normpath(written.partition("#")[0]): offset
        for offset, written in body.link_targets()
        if body.in_prose(offset)
    }
    for name, reason in reasons.items():
        offset = body.text.find(name) if reason == _LINK else links.get(name, -1)
        if offset >= 0:
            finding = all_rules()["dead-link"].finding(
                message=f"{name} would be left out of the archive ({reason})",
                fix="Put a plain copy in the skill's folder, or remove the pointer",
                file=skill.file,
                line=body.line_at(offset),
            )
            yield {**finding_row(finding), "fails": True}


def _check_files(skill: Skill, files: Sequence[str]) -> None:
    if skill.unreadable:  # its rule may be turned off
        raise BadInput(f"{shown(skill.file)} {skill.unreadable}")
    sizes = {skill.folder / name: (skill.folder / name).stat().st_size for name in files}
    if sum(sizes.values()) > _MOST_BYTES:
        largest = max(sizes, key=sizes.__getitem__)
        raise BadInput(
            f"{shown(largest)} is {sizes[largest] / 1024**2:,.0f} MB, which takes the skill over the limit of 200 MB "
            "for an archive; remove it, or list it in .skillgaugeignore"
        )
    if odd := next((name for name in files if re.search("[\ud800-\udfff]", skill.folder.name + name)), None):
        raise BadInput(f"{shown(skill.folder / odd)!a} has a name that is not UTF-8, as an archive needs; rename it")


def _write(archive: Path, skill: Skill, files: Sequence[str]) -> None:
    buffer = io.BytesIO()
    try:
        with zipfile.ZipFile(buffer, "w") as zipped:
            for name in files:
                entry = zipfile.ZipInfo(f"{skill.folder.name}/{name}")  # its fixed date makes the archive reproducible
                entry.external_attr = (0o100755 if (skill.folder / name).stat().st_mode & 0o100 else 0o100644) << 16
                zipped.writestr(entry, (skill.folder / name).read_bytes(), zipfile.ZIP_DEFLATED)
        archive.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"{error.filename}: {error.strerror}") from error
    replace_file(archive, buffer.getvalue())
