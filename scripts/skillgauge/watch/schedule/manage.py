"""Installing, listing and removing schedules."""

import itertools
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Protocol

from skillgauge.hosts import host_named
from skillgauge.records.machine import (
    InstalledScheduleRow,
    ScheduleInstallRecord,
    ScheduleListRecord,
    ScheduleRemoveRecord,
    ScheduleRow,
)
from skillgauge.settings.errors import BadInput, CannotMeasure, SkillgaugeError, did_you_mean
from skillgauge.stats.rates import Status
from skillgauge.watch.schedule import check, cron, job, launchd, registry
from skillgauge.watch.schedule.registry import NewerFormat, Schedule


class Scheduler(Protocol):
    def entry(self, schedule: Schedule) -> str: ...
    def add(self, schedule: Schedule) -> None: ...
    def remove(self, name: str) -> bool: ...
    def holds(self, name: str) -> bool: ...
    def start(self, name: str, timeout_s: float) -> None: ...


SCHEDULERS: dict[str, Scheduler] = {"cron": cron, "launchd": launchd}

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
_NOT_TEXT = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")


def name_for(targets: Sequence[str]) -> str:
    """Name a schedule after its first target, with a number when other targets already have that name."""
    first = Path(targets[0])
    words = re.findall(r"[a-z0-9]+", (first.parent if first.is_file() else first).name.lower())
    stem = "-".join(words)[:40] or "skills"
    same = [schedule.name for schedule in registry.readable() if set(schedule.targets) == set(targets)]
    if same:
        return stem if stem in same else same[0]
    taken = {schedule.name for schedule in registry.readable()}
    numbered = (f"{stem}-{number}" for number in itertools.count(2))
    return next(name for name in itertools.chain([stem], numbered) if name not in taken)


def preview(schedule: Schedule) -> ScheduleInstallRecord:
    """Return what `install` would do, and change nothing."""
    if not _NAME.fullmatch(schedule.name):
        raise BadInput(f'"{schedule.name}" cannot name a schedule: use up to 64 lower-case letters, digits, - and _')
    for word in (str(registry.root()), *schedule.targets, *schedule.flags):
        if _NOT_TEXT.search(word):
            raise BadInput(f"{word!r} cannot be scheduled: it holds a newline or another character that is not text")
    if os.environ.get("SKILLGAUGE_CLAUDE"):
        # This refuses a mistyped path, which the job would take for one that an update has removed.
        host_named().find_binary()
    try:
        variables = job.variables_for(schedule.name)
    except OSError as error:
        raise BadInput(f"{error.filename} cannot be read: {error.strerror}") from error
    return {
        "schema_version": 1,
        "command": "schedule install",
        "verdict": "pass",
        "installed": False,
        "replaced": _earlier(schedule.name) is not None,
        "schedule": _described(schedule, schedule.installed_at, variables),
        "kept_variables": [name for name in variables if name not in os.environ],
        "entry": SCHEDULERS[schedule.scheduler].entry(schedule),
        "checks": [],
        "warnings": list(_protection_warnings(schedule)),
    }


def install(schedule: Schedule) -> ScheduleInstallRecord:
    """Install or replace a schedule, and check it. It stays installed when the check fails."""
    record, scheduler = preview(schedule), SCHEDULERS[schedule.scheduler]
    with _changing():
        earlier, folder = _earlier(schedule.name), registry.folder(schedule.name)
        scheduler.add(schedule)
        folder.mkdir(exist_ok=True)
        folder.chmod(0o700)
        job.write(schedule.name, job.variables_for(schedule.name))
        if earlier and earlier.scheduler != schedule.scheduler:
            SCHEDULERS[earlier.scheduler].remove(schedule.name)
        registry.save(schedule)
        checks = check.ask(schedule.name, scheduler.start)
    if schedule.scheduler == "cron" and cron.seems_stopped():
        record["warnings"].append("No cron daemon seems to be running, and without one the job never starts.")
    verdict: Status = "pass" if all(check["ok"] for check in checks) else "unmeasured"
    return {**record, "verdict": verdict, "installed": True, "checks": checks}


def listing(now: datetime) -> ScheduleListRecord:
    rows, warnings = list[InstalledScheduleRow](), []
    late = {schedule.name for schedule in registry.overdue(now)}
    for name in registry.names():
        try:
            schedule = registry.read(name)
            row = _described(schedule, now, job.saved_variables(name))
            rows.append({**row, "overdue": name in late, "in_scheduler": None})
            rows[-1]["in_scheduler"] = SCHEDULERS[schedule.scheduler].holds(name)
        except (SkillgaugeError, OSError) as error:
            warnings.append(str(error))
    warnings = list(dict.fromkeys(warnings))
    return {"schema_version": 1, "command": "schedule list", "schedules": rows, "warnings": warnings}


def remove(wanted: str | None) -> ScheduleRemoveRecord:
    """Remove the schedule of a name, those that watch a path, or else the only one there is."""
    with _changing():
        removed = [name for name in _meant_by(wanted) if _remove(name)]
    missing = f'No schedule matches "{wanted}"{did_you_mean(wanted, registry.names()) or "."}' if wanted else None
    warnings = [missing] if missing and not removed else []
    return {"schema_version": 1, "command": "schedule remove", "removed": removed, "warnings": warnings}


def _meant_by(wanted: str | None) -> list[str]:
    names = registry.names()
    if wanted is None:
        if len(names) > 1:
            raise BadInput(f"say which schedule to remove: {', '.join(names)}")
        return names
    if wanted in names:
        return [wanted]
    watching = [schedule for schedule in registry.readable() if os.path.abspath(wanted) in schedule.targets]
    if shared := next((schedule for schedule in watching if len(schedule.targets) > 1), None):
        raise BadInput(f'the schedule "{shared.name}" watches other paths too; remove it by that name')
    # A name that the registry has lost may still have its entry in the scheduler.
    return [schedule.name for schedule in watching] or ([wanted] if _NAME.fullmatch(wanted) else [])


def _remove(name: str) -> bool:
    schedule, folder, had_entry = _earlier(name), registry.folder(name), False
    if schedule:
        had_entry = SCHEDULERS[schedule.scheduler].remove(name)
    else:
        for scheduler, program in ((cron, "crontab"), (launchd, "launchctl")):
            had_entry |= bool(shutil.which(program)) and scheduler.remove(name)
    if not folder.exists():
        return had_entry
    shutil.rmtree(folder)
    return True


def _earlier(name: str) -> Schedule | None:
    """Return the installed schedule of a name. A damaged one counts as none, but one from a newer release raises."""
    try:
        return registry.read(name)
    except NewerFormat:
        raise
    except BadInput:
        return None


@contextmanager
def _changing() -> Iterator[None]:
    """Let one command at a time change schedules: a crontab is read, edited and written back whole."""
    if sys.platform == "win32":
        raise CannotMeasure("schedules need cron or launchd; have Task Scheduler run scripts/run_evals.py instead")
    from filelock import FileLock

    try:
        registry.root().parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        registry.root().mkdir(exist_ok=True)
        with FileLock(registry.root() / "lock"):
            yield
    except OSError as error:
        raise CannotMeasure(f"{error.filename or registry.root()} cannot be changed: {error.strerror}") from error


def _described(schedule: Schedule, now: datetime, variables: Iterable[str]) -> ScheduleRow:
    run = registry.last_run(schedule.name)
    return {
        "name": schedule.name,
        "targets": list(schedule.targets),
        "flags": list(schedule.flags),
        "day": schedule.day,
        "at": schedule.at.isoformat("minutes"),
        "scheduler": schedule.scheduler,
        "next_run": schedule.next_after(now).isoformat(),
        "last_ran": run.started.isoformat(timespec="seconds") if run else None,
        "last_exit_code": run.exit_code if run else None,
        "variables": list(variables),
        "log": str(job.log_file(schedule.name)),
    }


def _protection_warnings(schedule: Schedule) -> Iterator[str]:
    if schedule.scheduler == "launchd" or sys.platform == "darwin":
        for path in (*map(Path, schedule.targets), registry.root(), job.origin()[1]):
            if around := check.protected_folder(path):
                yield (
                    f"{path} is in {around}, which macOS closes to scheduled jobs even though Terminal can read it. "
                    "Move it to a folder such as ~/code, and install the schedule again."
                )
