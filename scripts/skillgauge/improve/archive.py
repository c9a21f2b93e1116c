"""A skill as a `.skill` archive: a ZIP with one folder in it."""

import io
import os
import re
import zipfile
from pathlib import Path

from skillgauge.catalog.ignore import ignores_above
from skillgauge.catalog.skill import SKILL_FILE, Skill, Target
from skillgauge.catalog.walk import walk
from skillgauge.improve.edits import only_skill
from skillgauge.lint.inspection import inspect_target
from skillgauge.lint.rules import all_rules
from skillgauge.score.record import Gate, lint_record
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import replace_file, shown
from skillgauge.settings.schemas import Json, new_record

_SECRET = re.compile(
    r"(?:.*/)?(?:.*\.env|\.env.*|.*\.(?:pem|key|p12|pfx)|id_(?:rsa|ecdsa|ed25519)|credentials(?:\.json)?)",
    re.IGNORECASE,
)
_CLUTTER = re.compile(r"(?:.*/)?\..*|.*\.(?:pyc|skill)")


def package(target: Target, output: Path | None) -> Json:
    """Write the archive, unless lint finds an error or something that other hosts of skills refuse."""
    skill = only_skill(target)
    findings = lint_record(target, inspect_target(target, validate=False, portable=True), Gate(fail_on="error"))[
        "skills"
    ][0]["findings"]
    blocking = [row for row in findings if row["fails"] or all_rules()[row["rule"]].portable]
    record = new_record("package", skill.folder) | {"name": skill.name, "findings": blocking}
    if blocking:
        return record | {"verdict": "fail", "archive": None, "files": [], "left_out": []}
    default = f"{skill.folder.name}.skill"
    archive = Path(
        os.path.abspath(output if output and output.suffix in (".skill", ".zip") else (output or Path()) / default)
    )
    if archive.exists() and not zipfile.is_zipfile(archive):
        raise BadInput(f"{shown(archive)} exists and is not an archive, so it was not replaced")
    kept = {
        Path(folder, name)
        for folder, _, names in walk(skill.folder, ignores_above(skill.folder, target.config))
        for name in names
    }
    reasons = {name: _why_left_out(skill, name, kept) for name in skill.files}
    files = [SKILL_FILE, *(name for name, reason in reasons.items() if not reason)]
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
    left_out = [{"name": name, "reason": reason} for name, reason in reasons.items() if reason]
    return record | {"verdict": "pass", "archive": str(archive), "files": files, "left_out": left_out}


def _why_left_out(skill: Skill, name: str, kept: set[Path]) -> str | None:
    real = Path(os.path.realpath(skill.folder / name))
    if not real.is_relative_to(skill.identity) or not real.is_file():
        return "a link that leads to no file of the skill"
    names = (name, real.relative_to(skill.identity).as_posix())
    if any(map(_SECRET.fullmatch, names)):
        return "it may hold a secret"
    if name.startswith("evals/"):
        return "test cases"
    return (
        "hidden, generated or ignored"
        if any(map(_CLUTTER.fullmatch, names)) or skill.folder / name not in kept
        else None
    )
