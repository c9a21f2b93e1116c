"""What an HTML report shows: saved runs, and the skills as they are today."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from skillgauge.records.history import TrendPoint
from skillgauge.records.saved import SavedRecord
from skillgauge.records.score import FindingRow, ListingRecord, ScoreRecord, ScoreRow
from skillgauge.records.trigger import Tally
from skillgauge.records.watch import Alarm
from skillgauge.stats.rates import Status


@dataclass(frozen=True, kw_only=True)
class ShownResult:
    """One kind of result about one path, on one model. `name` is None where the path is not a skill.

    `run` is the id of that model's own run. `conditions` names what sets a trigger run apart from the usual one.
    `text_key` is that of the text that was measured. A trigger result `is_basis` if the skill's score rests on it.
    """

    kind: str
    path: str
    name: str | None
    run: int
    status: Status = "pass"
    model: str | None = None
    conditions: tuple[str, ...] = ()
    text_key: str | None = None
    cases: Tally | None = None
    is_basis: bool = False


@dataclass(frozen=True, kw_only=True)
class ShownRun:
    """A saved run, with the results that it is shown for."""

    record: SavedRecord
    started_at: str
    results: list[ShownResult]


@dataclass(frozen=True, kw_only=True)
class ShownScore:
    """A skill's score, from a saved `run` or else from its files today."""

    row: ScoreRow
    gate: float
    run: ShownRun | None


class TrendAlarm(TypedDict):
    """An alarm that was open after a run, and `is_open` still. `details` are those that this run was first to give."""

    kind: str
    text: str
    details: list[str]
    is_open: bool


class ReportTrendPoint(TrendPoint):
    """`is_edited` says that SKILL.md changed before the run.

    `redescribed` has the earlier and the new description, where the runs saved both and they differ.
    """

    run: int
    command: str
    mid_session: bool | None
    alarms: list[TrendAlarm]
    is_edited: bool
    redescribed: tuple[str, str] | None


@dataclass(frozen=True, kw_only=True)
class OpenAlarm:
    """`alarm` has its latest text, and the changes and flipped prompts of the run that opened it."""

    alarm: Alarm
    since_run: int


@dataclass(frozen=True, kw_only=True)
class Overview:
    """`runs` are latest first, and `trends` oldest first. With `as_saved`, a run's scores stand in place of today's.

    `scorings` are today's, and `scores` has each skill's by its path. `text_keys` are today's too, and None for a skill
    that is gone. `findings` belong to no one skill. `listings` has, for each group and model, its listing or the reason
    why there is none. `uncounted` are the skills that no run of `usage` covers. `criteria` are titles by id.
    """

    root: Path
    written_at: str
    as_saved: bool
    runs: list[ShownRun]
    trends: dict[str, list[ReportTrendPoint]]
    alarms: list[OpenAlarm]
    scorings: list[ScoreRecord]
    scores: dict[str, ShownScore]
    text_keys: dict[str, str | None]
    findings: list[FindingRow]
    listings: list[ListingRecord | str]
    uncounted: list[str]
    criteria: dict[str, str]

    def change_of(self, path: str, text_key: str | None) -> str | None:
        """Return "gone" or "stale" if a skill is no longer the text that has this key."""
        today = self.text_keys.get(path, text_key)
        if today is None and path in self.text_keys:
            return "gone"
        return "stale" if text_key and today != text_key else None
