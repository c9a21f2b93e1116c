"""The records of `doctor` and `schedule`."""

from typing import Literal, NotRequired, TypedDict

from skillgauge.records.common import Record
from skillgauge.stats.rates import Status


class HealthCheck(TypedDict):
    """A check that names a `host` matters only to runs with that --host, and so fails nothing."""

    name: str
    ok: bool
    detail: str
    host: NotRequired[str]


class DoctorRecord(Record):
    command: Literal["doctor"]
    verdict: Status
    checks: list[HealthCheck]
    live: NotRequired[bool]


class ScheduleRow(TypedDict):
    """`variables` are names only."""

    name: str
    targets: list[str]
    flags: list[str]
    day: str
    at: str
    scheduler: str
    next_run: str
    last_ran: str | None
    last_exit_code: int | None
    log: str
    variables: list[str]


class ScheduleInstallRecord(Record):
    command: Literal["schedule install"]
    verdict: Status
    installed: bool
    replaced: bool
    schedule: ScheduleRow
    kept_variables: list[str]
    entry: str
    checks: list[HealthCheck]
    warnings: list[str]


class InstalledScheduleRow(ScheduleRow):
    """`in_scheduler` is null when the scheduler could not be asked."""

    overdue: bool
    in_scheduler: bool | None


class ScheduleListRecord(Record):
    command: Literal["schedule list"]
    schedules: list[InstalledScheduleRow]
    warnings: list[str]


class ScheduleRemoveRecord(Record):
    command: Literal["schedule remove"]
    removed: list[str]
    warnings: list[str]
