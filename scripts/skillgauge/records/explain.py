"""The record of `explain`."""

from typing import Literal, NotRequired, TypedDict

from skillgauge.records.common import RunLog, ShardRow, SkillRef
from skillgauge.records.omitted import Omitted
from skillgauge.records.replies import DraftedTask, InstructionKind, Proof
from skillgauge.records.tasks import Hindrance
from skillgauge.records.usage import FileRow
from skillgauge.stats.adherence import State
from skillgauge.stats.rates import Status

ArmName = Literal["with_skill", "without_skill"]
RunOutcome = Literal["followed", "not-followed", "stale", "overridden", "did-not-apply", "unknown"]
# Why an instruction is untested. Only for the first would another case help.
UntestedCause = Literal["no occasion", "hindered", "overridden", "unknown", "other version", "no run"]


class EventRow(TypedDict):
    """One event as the judge got it. `title` names a call's tool or a file, and `result` is a call's, if it has one."""

    kind: Literal["user", "assistant", "call", "file", "note"]
    title: str
    text: str
    result: str | None


class JudgedRunRow(TypedDict):
    """A task run or a real use. Its events count from 1, and those that no proof cites are cut short.

    `reason` says why it was not judged. `transcript` is the file that has all of it.
    """

    case: str
    arm: ArmName
    loaded: bool | None
    hindrances: list[Hindrance]
    reason: str | None
    transcript: str | None
    events: list[EventRow]


class EvidenceRow(TypedDict):
    """A verdict on one of the skill's `runs`, counted from 0. One that is not `counted` is in no figure."""

    run: int
    case: str
    arm: ArmName
    outcome: RunOutcome
    counted: bool
    note: str
    proof: list[Proof]


class Adherence(TypedDict):
    """The runs in which an instruction `applied`. In some of them it was `followed`, and in some it proved `stale`."""

    applied: int
    followed: int
    stale: int


class LineRange(TypedDict):
    file: str
    line: int
    last_line: int


class InstructionRow(LineRange):
    """`text` is the instruction in a form that stands alone. `places` are all the lines that state it.

    The `id` stays the same for as long as those lines do.
    """

    id: str
    text: str
    kind: InstructionKind
    places: list[LineRange]
    tokens: int
    state: State
    untested_because: UntestedCause | None
    with_skill: Adherence
    without_skill: Adherence
    evidence: list[EvidenceRow]


class FileText(TypedDict):
    path: str
    text: str


class ExplainedSkill(SkillRef):
    """`texts` are the files that the instructions come from. `drafted` are the cases that a model wrote for this run.

    `reason` says why too little was measured.
    """

    text_key: str
    status: Status
    reason: str | None
    instructions: list[InstructionRow]
    files: list[FileRow]
    runs: list[JudgedRunRow]
    texts: list[FileText]
    drafted: list[DraftedTask]


class ExplainRecord(RunLog):
    """Where it is from `real` conversations, there is no `without_skill` arm."""

    command: Literal["explain"]
    real: bool
    judge_model: str | None
    skills: list[ExplainedSkill]
    omitted: NotRequired[list[Omitted]]
    warnings: list[str]


class ExplainModelRow(ExplainRecord):
    named: str


class ExplainModelsRecord(ExplainRecord):
    """With --models, the usual keys are those of the first model, or of one on which too little was measured."""

    models: list[ExplainModelRow]


class ExplainShardRecord(ExplainRecord):
    shard: ShardRow
