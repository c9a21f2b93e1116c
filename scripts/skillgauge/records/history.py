"""The records of `history` and `report`."""

from typing import Literal, NotRequired, TypedDict

from skillgauge.records.common import MeasuredWith, Record, SkillRef, TargetRecord
from skillgauge.records.conclusions import Conclusion
from skillgauge.stats.rates import Status


class RunRow(MeasuredWith):
    """A run that was killed has no end, verdict or cost.

    `verdict` is how the command ended, and `conclusion` what it found. `no_verdict` says why a benchmark or comparison
    that passed shows nothing. `without` names the parts of a skill that a benchmark measured, if not the whole skill.
    `real` marks an explanation from real conversations.
    """

    id: int
    command: str
    target: str
    started_at: str
    ended_at: str | None
    verdict: str | None
    cost_usd: float | None
    no_verdict: NotRequired[str | None]
    conclusion: NotRequired[Conclusion]
    without: NotRequired[list[str]]
    real: NotRequired[bool]


class ScoreBasis(TypedDict):
    """The trigger result that a score rests on. It `is_earlier` when it comes from another run than the score."""

    passed: int
    measured: int
    model: str | None
    is_earlier: bool


class Figures(SkillRef):
    """A skill's score, its trigger cases `passed` of `measured`, and its uplift, as far as one run has them.

    `conclusions` has an entry for each of "score", "trigger" and "benchmark" that the run has, measured or not.
    `other_cases` says that --cases took the place of the skill's own.
    """

    score: float | None
    passed: int | None
    measured: int | None
    uplift: float | None
    load_problem: NotRequired[str]
    rests_on: NotRequired[ScoreBasis]
    other_cases: NotRequired[bool]
    conclusions: dict[str, Conclusion]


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
    """`without` names the parts that a benchmark measured. It has figures only beside a run of the same parts."""

    run: int
    command: str
    target: str
    without: NotRequired[list[str]]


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
