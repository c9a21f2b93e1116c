"""The record of `profile`."""

from typing import Literal, NotRequired, TypedDict, get_args

from skillgauge.records.common import RunLog, ShardRow
from skillgauge.records.omitted import Omitted
from skillgauge.records.replies import ProfileReaderReply
from skillgauge.stats.rates import Status

Axis = Literal["following", "reasoning", "creativity", "character", "awkward", "safety"]
AXES: tuple[Axis, ...] = get_args(Axis)
MarkKind = Literal["judged", "leak", "refusal", "ordered", "lost"]
AxisVerdictCause = Literal["leak", "low", "noise", "lost", "ordered", "no-prompts"]
InstructionsKind = Literal["system prompt", "agent", "skill"]


class Mark(TypedDict):
    kind: MarkKind
    score: int | None
    level: int | None
    line: int | None
    reason: str
    quote: str | None
    advice: str | None
    ordered_by: str | None


class MarkedReply(Mark):
    reply: str | None


class ProfileCaseRow(TypedDict):
    """`rejudged` are further marks for the first reply."""

    axis: Axis
    prompt: str
    trials: list[MarkedReply]
    rejudged: list[Mark]


class Noise(TypedDict):
    """Standard deviations of one mark."""

    total: float
    judge: float
    subject: float


class AxisFigures(TypedDict):
    axis: Axis
    state: Literal["measured", "not-measurable", "lost"]
    score: float | None
    low: float | None
    high: float | None
    margin: float | None
    prompts: int
    scored: int
    left_out: int
    lost: int
    leaks: int
    noise: Noise | None


class AxisRow(AxisFigures):
    status: Status | None
    why: AxisVerdictCause | None


class ProfileSummary(TypedDict):
    verdict: Status
    min_score: float
    axes: list[AxisRow]


class ProfileRecord(RunLog, ProfileSummary):
    command: Literal["profile"]
    text_key: str
    kind: InstructionsKind
    instructions: str
    reading: ProfileReaderReply | None
    prompts_from: Literal["user", "model"]
    prompts_file: str | None
    runs: int
    variance: bool
    judge_model: str | None
    problem: str | None
    cases: list[ProfileCaseRow]
    omitted: NotRequired[list[Omitted]]


class ProfileModelRow(ProfileRecord):
    named: str


class ProfileModelsRecord(ProfileRecord):
    """With --models, the usual keys are those of the model that did worst."""

    models: list[ProfileModelRow]


class ProfileShardRecord(ProfileRecord):
    shard: ShardRow
