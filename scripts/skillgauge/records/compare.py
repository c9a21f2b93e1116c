"""The record of `compare`."""

from typing import Literal, NotRequired, Required, TypedDict

from skillgauge.records.common import RunLog, ShardRow
from skillgauge.records.omitted import Omitted
from skillgauge.records.replies import Qualities, RubricGroup, Suggestion, VersionAnalysis
from skillgauge.records.tasks import ArmSummary, NoteRow, RunsByArm, SkippedTaskRow
from skillgauge.stats.signs import Lean

Side = Literal["old", "new"]
SIDES: tuple[Side, Side] = ("old", "new")
Winner = Literal["old", "new", "tie"]


class JudgedSide(Qualities):
    score: float
    criteria: dict[str, int]


class OrderRow(TypedDict):
    """One of the two judgements of a pair, with the side that was shown as `a` and as `b`."""

    a: Side
    b: Side
    winner: Winner
    reasoning: str
    old: JudgedSide
    new: JudgedSide


class PairScores(TypedDict):
    old: float | None
    new: float | None


class PairVerdict(TypedDict):
    """`winner` is null when the pair was not measured, and `reason` then says why."""

    winner: Winner | None
    scores: PairScores
    rubric: list[RubricGroup] | None
    orders: list[OrderRow]
    reason: str | None


class PairRow(RunsByArm, PairVerdict):
    pass


class Wins(TypedDict):
    old: int
    new: int
    tie: int
    unmeasured: int


class Analysis(TypedDict, total=False):
    """The analyzer's reply on the `prompts` that it had room for, or only the `reason` why there is none."""

    reason: Required[str | None]
    instruction: str
    explanation: str
    old: VersionAnalysis
    new: VersionAnalysis
    suggestions: list[Suggestion]
    prompts: list[str]


class CompareResults(TypedDict):
    verdict: Lean
    wins: Wins
    p_value: float | None
    seed: int
    arms: dict[str, ArmSummary]
    cases: list[PairRow]
    notes: list[NoteRow]
    skipped: list[SkippedTaskRow]
    analysis: Analysis | None
    text_key: NotRequired[str]
    handicapped: NotRequired[bool]


class CompareRecord(RunLog, CompareResults):
    command: Literal["compare"]
    old: str
    new: str
    skill: str | None
    fail_on: NotRequired[list[str]]
    omitted: NotRequired[list[Omitted]]


class CompareModelRow(CompareRecord):
    named: str


class CompareModelsRecord(CompareRecord):
    """With --models, the usual keys are those of the model that did worst."""

    models: list[CompareModelRow]


class CompareShardRecord(CompareRecord):
    shard: ShardRow
