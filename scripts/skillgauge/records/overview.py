"""What an HTML report shows: saved runs, and the skills as they are today."""

from dataclasses import dataclass
from pathlib import Path

from skillgauge.records.history import TrendPoint
from skillgauge.records.saved import SavedRecord
from skillgauge.records.score import ListingRecord, ScoreRecord
from skillgauge.records.watch import Alarm, AlarmKind


@dataclass(frozen=True, kw_only=True)
class ShownResult:
    """One kind of result about one path. `name` is None where the path is not a skill."""

    kind: str
    path: str
    name: str | None
    is_measured: bool = True


@dataclass(frozen=True, kw_only=True)
class ShownRun:
    """A saved run, with the results that it is shown for."""

    record: SavedRecord
    started_at: str
    results: list[ShownResult]


class ReportTrendPoint(TrendPoint):
    """`alarms` are the kinds that were open after the run. `is_edited` says that SKILL.md changed before it.

    `redescribed` has the earlier and the new description, where the runs saved both and they differ.
    """

    run: int
    command: str
    mid_session: bool | None
    alarms: list[AlarmKind]
    is_edited: bool
    redescribed: tuple[str, str] | None


@dataclass(frozen=True, kw_only=True)
class OpenAlarm:
    alarm: Alarm
    since_run: int


@dataclass(frozen=True, kw_only=True)
class Overview:
    """`runs` are latest first, and `trends` oldest first. With `as_saved`, a run's scores stand in place of today's.

    `listings` has, for each group, its listing or the reason why there is none. `criteria` are titles by id.
    """

    root: Path
    written_at: str
    as_saved: bool
    runs: list[ShownRun]
    trends: dict[str, list[ReportTrendPoint]]
    alarms: list[OpenAlarm]
    scores: list[ScoreRecord]
    listings: list[ListingRecord | str]
    criteria: dict[str, str]
