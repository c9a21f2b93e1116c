"""The install-time check: the real job starts, looks at what it would need, and answers through a file.

A file carries the request too, because launchd cannot start a job with other arguments than its own.
"""

import json
import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from skillgauge.catalog.discover import discover
from skillgauge.records.machine import HealthCheck
from skillgauge.settings.errors import SkillgaugeError
from skillgauge.settings.files import read_bytes, replace_file
from skillgauge.watch.schedule import job
from skillgauge.watch.schedule.registry import Schedule, folder

_ANSWER = "check-answer"
# Enough to build the launcher's environment, or to answer a dialog of macOS.
_TIMEOUT_S = 300
_PROTECTED = (
    "~/Documents",
    "~/Desktop",
    "~/Downloads",
    "~/Library/Mobile Documents",
    "~/Library/CloudStorage",
    "/Volumes",
)


def ask(name: str, start: Callable[[str, float], None]) -> list[HealthCheck]:
    """Start the job in check mode and return its checks, or one that says why it gave none."""
    request, answer, log = folder(name) / job.CHECK_REQUEST, folder(name) / _ANSWER, job.log_file(name)
    log.touch(mode=0o600)
    logged, deadline = log.stat().st_size, time.monotonic() + _TIMEOUT_S
    try:
        answer.unlink(missing_ok=True)
        request.write_text(f"{time.time()}\n", "ascii")
        start(name, _TIMEOUT_S)
        while not answer.exists() and not _has_ended(request) and time.monotonic() < deadline:
            time.sleep(0.1)
        if answer.exists():
            return list(json.loads(answer.read_bytes()))
        how = "ended without an answer" if time.monotonic() < deadline else f"gave no answer in {_TIMEOUT_S} s"
        said = " ".join(log.read_bytes()[logged:].decode(errors="replace").splitlines()[1:])[-600:]
        return [_row("Job", False, f"{how}: {said or 'its log is empty'}")]
    except SkillgaugeError as error:
        return [_row("Job", False, str(error))]
    finally:
        request.unlink(missing_ok=True)
        answer.unlink(missing_ok=True)


def is_asked(name: str) -> bool:
    """Tell whether the job should only check its set-up.

    A request left by a killed installer expires, so that it cannot replace a scheduled run.
    """
    try:
        return time.time() - float((folder(name) / job.CHECK_REQUEST).read_text("ascii").split()[0]) < _TIMEOUT_S
    except (OSError, ValueError, IndexError):
        return False


def answer(schedule: Schedule, case_files: Sequence[Path]) -> None:
    """Check, from inside the job, its targets, Claude Code and the login. No model is called."""
    from skillgauge.doctor.checks import SANDBOX, doctor

    needs_sandbox = (
        any(flag.startswith(("--trust", "--allow-tools")) for flag in schedule.flags)
        and "--no-sandbox" not in schedule.flags
    )
    checks = [
        *(_readable("Target", Path(target), _read_skills) for target in schedule.targets),
        *(_readable("Cases", file, read_bytes) for file in case_files),
        *(check for check in doctor()["checks"] if check["name"] != SANDBOX or needs_sandbox),
    ]
    replace_file(folder(schedule.name) / _ANSWER, json.dumps(checks).encode())


def protected_folder(path: Path) -> str | None:
    """Return the folder around a path that macOS closes to scheduled jobs. Its disks ignore case."""
    real = Path(os.path.realpath(path).casefold())
    inside = (
        place for place in _PROTECTED if real.is_relative_to(os.path.realpath(os.path.expanduser(place)).casefold())
    )
    return next(inside, None)


def _has_ended(request: Path) -> bool:
    """Tell whether the job has ended. Its script adds its process id to the request, and keeps that id to the end."""
    started = request.read_text("ascii").split()[1:]
    try:
        if started:
            os.kill(int(started[-1]), 0)
    except OSError:
        return True
    return False


def _read_skills(target: Path) -> None:
    # Discovery passes over a folder that it may not open, and would only report that it found no skills.
    os.listdir(target if target.is_dir() else target.parent)
    for skill in discover(target, components=True).skills:
        read_bytes(skill.file)


def _readable(name: str, path: Path, read: Callable[[Path], object]) -> HealthCheck:
    try:
        read(path)
    except OSError as error:
        return _row(name, False, f"{path} cannot be read: {error.strerror}")
    except SkillgaugeError as error:
        return _row(name, False, str(error))
    return _row(name, True, str(path))


def _row(name: str, ok: bool, detail: str) -> HealthCheck:
    return {"name": name, "ok": ok, "detail": detail}
