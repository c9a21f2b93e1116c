"""What an HTML report shows: saved runs, and the skills as they are today."""

from dataclasses import dataclass
from pathlib import Path

from skillgauge.records.history import TrendPoint
from skillgauge.records.saved import SavedRecord
from skillgauge.records.score import ListingRecord, ScoreRecord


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
    run: int
    command: str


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
    scores: list[ScoreRecord]
    listings: list[ListingRecord | str]
    criteria: dict[str, str]
