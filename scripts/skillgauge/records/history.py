"""The records of `history` and `report`."""

from typing import Literal, NotRequired, TypedDict

from skillgauge.records.common import MeasuredWith, Record, SkillRef, TargetRecord
from skillgauge.stats.rates import Status


class RunRow(MeasuredWith):
    """A run that was killed has no end, verdict or cost.

    `verdict` is how the command ended. `no_verdict` says why a benchmark or comparison that passed shows nothing.
    """

    id: int
    command: str
    target: str
    started_at: str
    ended_at: str | None
    verdict: str | None
    cost_usd: float | None
    no_verdict: NotRequired[str | None]


class Figures(SkillRef):
    """A skill's score, its trigger cases `passed` of `measured`, and its uplift, as far as one run has them."""

    score: float | None
    passed: int | None
    measured: int | None
    uplift: float | None
    load_problem: NotRequired[str]


class TrendPoint(Figures, MeasuredWith):
    id: int
    started_at: str


class Trend(SkillRef):
    """`points` are oldest first."""

    points: list[TrendPoint]


class HistoryRecord(Record):
    command: Literal["history"]
    target: NotRequired[str]
    runs: list[RunRow]
    skills: list[Trend]


class ComparedRun(MeasuredWith):
    run: int
    command: str
    target: str


class ComparedSkill(TypedDict):
    name: str
    before: Figures | None
    after: Figures | None


class FlippedCase(TypedDict):
    prompt: str
    expected: str
    status: Status
    fired: list[str]


class HistoryCompareRecord(Record):
    command: Literal["history compare"]
    runs: list[ComparedRun]
    skills: list[ComparedSkill]
    flipped: list[FlippedCase]


class PruneRecord(Record):
    command: Literal["history prune"]
    outputs: int
    bytes: int
    deleted: bool


class ReportRecord(TargetRecord):
    command: Literal["report"]
    file: str
    skills: int
    runs: list[int]
