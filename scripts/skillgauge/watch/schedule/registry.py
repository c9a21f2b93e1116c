"""The installed schedules, one folder each in the state folder, and which of them have stopped running.

The start-up hook asks this module, so it starts no process and imports little.
"""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime, time, timedelta
from pathlib import Path

from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import read_bytes, replace_file
from skillgauge.settings.paths import state_folder
from skillgauge.watch.schedule.options import DAILY, SCHEDULER_NAMES, WEEKDAYS

FORMAT = 1
# launchd starts a missed job when the machine wakes.
GRACE = timedelta(days=1)

_RECORD = "schedule.json"
_LAST_RUN = "last-run.json"


class NewerFormat(BadInput):
    """A schedule from a newer release, which this one leaves as it is."""


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """`day` is a weekday or DAILY, `at` is local time, and `flags` are watch's own."""

    name: str
    targets: tuple[str, ...]
    flags: tuple[str, ...]
    day: str
    at: time
    scheduler: str
    installed_at: datetime

    @property
    def weekday(self) -> int | None:
        """The day as cron and launchd count it, from 0 for Sunday. None is every day."""
        return None if self.day == DAILY else (WEEKDAYS.index(self.day) + 1) % 7

    def next_after(self, moment: datetime) -> datetime:
        today = moment.astimezone().date()
        days = (today + timedelta(days=ahead) for ahead in range(8))
        starts = (datetime.combine(day, self.at) for day in days if self.weekday in (None, day.isoweekday() % 7))
        return next(start.astimezone() for start in starts if start.astimezone() > moment.astimezone())


@dataclass(frozen=True, kw_only=True)
class LastRun:
    """`exit_code` is None while the job runs, and after it was killed."""

    started: datetime
    exit_code: int | None


@dataclass(frozen=True, kw_only=True)
class Overdue:
    """`due` is the first run that was missed."""

    name: str
    targets: tuple[str, ...]
    last_ran: datetime | None
    due: datetime


def overdue(now: datetime) -> list[Overdue]:
    """Return the schedules that missed a run by more than the grace period."""
    return [owed for owed in _awaited() if owed.due + GRACE <= now.astimezone()]


def next_deadline(now: datetime) -> datetime | None:
    """Return when `overdue` next changes its answer by time alone."""
    return min((owed.due + GRACE for owed in _awaited() if owed.due + GRACE > now.astimezone()), default=None)


def watched_files() -> list[Path]:
    """Return the paths, present or not, whose change can change the answer of `overdue`."""
    return [root(), *(folder(name) / file for name in names() for file in (_RECORD, _LAST_RUN))]


def root() -> Path:
    return Path(state_folder(), "schedules")


def folder(name: str) -> Path:
    return root() / name


def names() -> list[str]:
    try:
        return sorted(entry.name for entry in os.scandir(root()) if entry.is_dir())
    except OSError:
        return []


def read(name: str) -> Schedule:
    file = folder(name) / _RECORD
    try:
        saved = json.loads(read_bytes(file))
        if saved["format"] > FORMAT:
            raise NewerFormat(f'the schedule "{name}" is from a newer skillgauge; update this one')
        if saved["day"] not in (*WEEKDAYS, DAILY) or saved["scheduler"] not in SCHEDULER_NAMES:
            raise ValueError
        return Schedule(
            name=name,
            targets=tuple(saved["targets"]),
            flags=tuple(saved["flags"]),
            day=saved["day"],
            at=time.fromisoformat(saved["at"]),
            scheduler=saved["scheduler"],
            installed_at=datetime.fromisoformat(saved["installed_at"]).astimezone(),
        )
    except (ValueError, KeyError, TypeError) as error:
        raise BadInput(f'{file} is damaged; install the schedule "{name}" again, or remove it') from error


def readable() -> list[Schedule]:
    """Return the schedules, less those that `read` refuses."""
    schedules = []
    for name in names():
        with suppress(BadInput):
            schedules.append(read(name))
    return schedules


def save(schedule: Schedule) -> None:
    record = {"format": FORMAT} | asdict(schedule)
    replace_file(folder(schedule.name) / _RECORD, json.dumps(record, default=str, indent=1).encode())


def last_run(name: str) -> LastRun | None:
    try:
        saved = json.loads(read_bytes(folder(name) / _LAST_RUN))
        return LastRun(started=datetime.fromisoformat(saved["started"]).astimezone(), exit_code=saved["exit_code"])
    except (BadInput, ValueError, KeyError, TypeError):
        return None


def record_run(name: str, run: LastRun) -> None:
    """Note a run. A full disk, or a schedule removed meanwhile, neither stops the job nor hides its exit code."""
    with suppress(BadInput):
        replace_file(folder(name) / _LAST_RUN, json.dumps(asdict(run), default=str).encode())


def _awaited() -> list[Overdue]:
    """Return each schedule with the first run that it owes, which may lie ahead."""
    awaited = []
    for schedule in readable():
        run = last_run(schedule.name)
        last_ran = run.started if run else None
        due = schedule.next_after(max(last_ran or schedule.installed_at, schedule.installed_at))
        awaited.append(Overdue(name=schedule.name, targets=schedule.targets, last_ran=last_ran, due=due))
    return awaited
