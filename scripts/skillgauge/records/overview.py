"""What an HTML report shows: saved runs, and the skills as they are today."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from skillgauge.records.history import RunRow, TrendPoint
from skillgauge.records.saved import SavedRecord
from skillgauge.records.score import FindingRow, ListingRecord, ScoreRecord, ScoreRow
from skillgauge.records.trigger import Tally
from skillgauge.records.watch import Alarm, alarm_details
from skillgauge.stats.rates import Status
from skillgauge.text.host_names import CLAUDE


@dataclass(frozen=True, kw_only=True)
class ShownResult:
    """One kind of result about one path, on one model. `name` is None where the path is not a skill.

    `run` is the id of that model's own run. `conditions` names what sets the run apart from the usual one of its kind.
    `text_key` identifies the text that was measured, and `listing_key` the part of it that a trigger result depends
    on. `is_basis` marks the trigger result that the skill's score rests on.
    """

    kind: str
    path: str
    name: str | None
    run: int
    status: Status = "pass"
    host: str = CLAUDE
    model: str | None = None
    conditions: tuple[str, ...] = ()
    text_key: str | None = None
    listing_key: str | None = None
    cases: Tally | None = None
    is_basis: bool = False


@dataclass(frozen=True, kw_only=True)
class ShownRun:
    """A saved run, with the results that it is shown for."""

    row: RunRow
    record: SavedRecord
    results: list[ShownResult]


@dataclass(frozen=True, kw_only=True)
class ShownScore:
    """A skill's score, from a saved `run` or else from its files today."""

    row: ScoreRow
    gate: float
    run: ShownRun | None


@dataclass(frozen=True, kw_only=True)
class ShownListing:
    """The list of skills that a host gives a model, or the reason why there is none."""

    host: str
    record: ListingRecord | str


class ShownAlarm(TypedDict):
    """An alarm as the report words it. `open_since` is the run that opened it, or None if it has closed."""

    kind: str
    path: str | None
    text: str
    details: list[str]
    open_since: int | None


def shown_alarm(alarm: Alarm, open_since: int | None = None) -> ShownAlarm:
    kind, path, text = alarm["kind"], alarm["path"], alarm["text"]
    return ShownAlarm(kind=kind, path=path, text=text, details=alarm_details(alarm), open_since=open_since)


class ReportTrendPoint(TrendPoint):
    """`is_edited` says that SKILL.md changed before the run.

    `redescribed` has the earlier and the new description, where the runs saved both and they differ.
    """

    command: str
    mid_session: bool | None
    alarms: list[ShownAlarm]
    is_edited: bool
    redescribed: tuple[str, str] | None


@dataclass(frozen=True, kw_only=True)
class Overview:
    """`runs` are latest first, and `trends` oldest first. With `as_saved`, a run's scores stand in place of today's.

    `scorings` are today's, and `scores` has each skill's by its path. `text_keys` and `listing_keys` are today's too,
    and None for a skill that is gone. `findings` belong to no one skill. `listings` has one for each group, host and
    model. `descriptions` are today's, by path. `uncounted` are the skills that no run of `usage` covers."""

    root: Path
    written_at: str
    as_saved: bool
    runs: list[ShownRun]
    trends: dict[str, list[ReportTrendPoint]]
    alarms: list[ShownAlarm]
    scorings: list[ScoreRecord]
    scores: dict[str, ShownScore]
    text_keys: dict[str, str | None]
    listing_keys: dict[str, str | None]
    findings: list[FindingRow]
    listings: list[ShownListing]
    descriptions: dict[str, str]
    uncounted: list[str]

    def change_of(self, path: str, text_key: str | None, listing_key: str | None = None) -> str | None:
        """Return "gone" or "stale" if a skill is no longer the text that has this key.

        A trigger result also gives its `listing_key`, and holds while that is the same.
        """
        if listing_key and listing_key == self.listing_keys.get(path):
            return None
        today = self.text_keys.get(path, text_key)
        if today is None and path in self.text_keys:
            return "gone"
        return "stale" if text_key and today != text_key else None
