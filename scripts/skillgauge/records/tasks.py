"""Graded task runs, and the record of `benchmark`."""

from typing import Literal, NotRequired, TypedDict

from skillgauge.records.common import ModelRun, RunLog, ShardRow, SkillRef
from skillgauge.records.omitted import Omitted
from skillgauge.records.transcript import EarlierCall, Line
from skillgauge.stats.rates import Status
from skillgauge.stats.uplift import Uplift


class GradeRow(TypedDict):
    """`passed` is null when the check could not be made, and `evidence` then says why.

    `one_sided` marks a grade that does not count, because the other arm has none for this check.
    """

    text: str
    weight: float
    scored: bool
    passed: bool | None
    evidence: str
    one_sided: NotRequired[bool]


def counts(grade: GradeRow) -> bool:
    """Tell whether a grade is part of its run's pass rate."""
    return grade["scored"] and grade["passed"] is not None and not grade.get("one_sided")


class RefusalRow(TypedDict):
    tool: str
    input: str


HindranceKind = Literal["refused", "absent", "asked", "turn-limit"]


class Hindrance(TypedDict):
    """Something that a run needed and our set-up withheld. `remedy` names the flag or key that would remove it."""

    kind: HindranceKind
    what: str
    remedy: str | None


class TaskFacts(TypedDict):
    """What is known of a task run before it is graded. `files` are those that it wrote in `folder`.

    `history` comes before the prompt, and `conversation` follows it, where the user said more. `ran_unconfined` means
    that its commands had no sandbox. `skill_model` ran the skill, where the skill chose another than the run's.
    """

    seconds: float | None
    tokens: float | None
    cost_usd: float | None
    model: str | None
    loaded: bool | None
    sandboxed: bool | None
    reused: bool
    hit_turn_limit: bool
    refused: list[RefusalRow]
    hindrances: NotRequired[list[Hindrance]]
    history: NotRequired[list[Line]]
    history_calls: NotRequired[list[EarlierCall]]
    conversation: NotRequired[list[Line]]
    ran_unconfined: NotRequired[bool]
    skill_model: NotRequired[str]
    reply: str | None
    folder: str | None
    files: list[str]
    transcript: str | None


class TaskRunRow(TaskFacts):
    """`pass_rate` is the weighted share of the scored checks that could be made. `reason` says why there is none."""

    grades: list[GradeRow]
    passed: int
    checked: int
    pass_rate: float | None
    reason: str | None


class Spread(TypedDict):
    n: int
    mean: float | None
    stddev: float | None
    min: float | None
    max: float | None


class ArmSummary(TypedDict):
    pass_rate: Spread
    seconds: Spread
    tokens: Spread
    cost_usd: Spread
    passed: int
    checked: int
    runs: int
    unmeasured: int


class NoteRow(TypedDict):
    kind: str
    text: str
    case: str | None


class TaskCaseRef(TypedDict):
    name: str
    prompt: str
    source: str


class SkippedTaskRow(TaskCaseRef):
    reason: str


class SkippedBenchmarkRow(SkippedTaskRow):
    skill: str
    loads: bool


class RunsByArm(TypedDict):
    """A case's runs. The arms are `with_skill` and `without_skill`, or in a comparison `old` and `new`."""

    name: str
    prompt: str
    runs: dict[str, list[TaskRunRow]]


class BenchmarkCaseRow(RunsByArm):
    """`handed_off` is always false: every case runs here."""

    source: str
    handed_off: bool
    difference: float | None


class GradedSkill(SkillRef):
    text_key: str
    cases: list[BenchmarkCaseRow]


class BenchmarkSkillRow(GradedSkill):
    """`handicapped` means a loss that mostly goes away without the cases in which the skill was hindered.

    With --models, the row is that of the `model` that did worst.
    """

    model: NotRequired[str]
    status: Status
    uplift: Uplift
    handicapped: bool
    arms: dict[str, ArmSummary]
    notes: list[NoteRow]


class TaskResult(TypedDict):
    """Whether a task `passed` with the skill, or null if no run could tell. `file_key` is that of its case file."""

    name: str
    file: str
    line: int
    file_key: str
    passed: bool | None


class TaskEvidence(TypedDict):
    tasks: list[TaskResult]


class RemovedParts(TypedDict):
    """The headings and files that --without names, and about how many `tokens` they hold."""

    parts: list[str]
    tokens: int


class BenchmarkResults(TypedDict):
    """With `without`, the `without_skill` arm has the skill less those parts, and the uplift is what they add."""

    without: NotRequired[RemovedParts]
    verdict: Status
    min_uplift: float | None
    skills: list[BenchmarkSkillRow]
    skipped: list[SkippedBenchmarkRow]
    warnings: list[str]


class BenchmarkModelRow(ModelRun, BenchmarkResults):
    command: Literal["benchmark"]
    omitted: NotRequired[list[Omitted]]
    judge_model: NotRequired[str | None]


class TaskOnModel(TypedDict):
    """`pass_rates` are those of the measured runs, by arm."""

    model: str
    pass_rates: dict[str, list[float]]
    difference: float | None


class TaskDifference(TaskCaseRef):
    """A case in which, in one arm at least, every run on one model beat every run on another."""

    skill: str
    models: list[TaskOnModel]


class BenchmarkRecord(RunLog, BenchmarkResults):
    """With --models, a skill passes only if it does on every model, and `model` lists them with commas."""

    command: Literal["benchmark"]
    omitted: NotRequired[list[Omitted]]
    judge_model: NotRequired[str | None]
    models: NotRequired[list[BenchmarkModelRow]]
    differences: NotRequired[list[TaskDifference]]


class BenchmarkShardRecord(BenchmarkRecord):
    shard: ShardRow
