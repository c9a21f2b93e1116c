"""The records of `lint`, `score`, `evaluate` and `listing`, and what scoring saves."""

from typing import Literal, NotRequired, TypedDict

from skillgauge.records.change import ChangeResults
from skillgauge.records.common import AutomaticKind, Location, MeasuredWith, Record, RunLog, SkillRef, TargetRecord
from skillgauge.records.omitted import Omitted
from skillgauge.records.tasks import BenchmarkResults
from skillgauge.records.trigger import Reach, SkippedTriggerRow, Tally, TriggerCaseRow, TriggerResults
from skillgauge.records.watch import Alarm
from skillgauge.settings.severity import Severity
from skillgauge.stats.rates import Status


class FindingRow(Location):
    """A `known` finding is in the baseline. One that `fails` decides the exit code.

    `hosts` are the hosts other than Claude Code that it affects.
    """

    rule: str
    severity: Severity
    message: str
    fix: str
    criterion: str | None
    known: bool
    fails: bool
    skill: NotRequired[str | None]
    hosts: NotRequired[list[str]]


class FindingCounts(TypedDict):
    skills: int
    errors: int
    warnings: int
    notes: int
    known: int


class LintedSkillRow(SkillRef):
    findings: list[FindingRow]


class FixRow(TypedDict):
    file: str
    rules: list[str]


class DroppedDescriptions(TypedDict):
    """The `skills`, `of` a group's listed ones, that the model sees by name alone: `measured`, or predicted."""

    group: str
    skills: list[str]
    of: int
    measured: bool


class LintRecord(TargetRecord):
    command: Literal["lint"]
    verdict: Status
    summary: FindingCounts
    skills: list[LintedSkillRow]
    findings: list[FindingRow]
    left_out: list[str]
    omitted: NotRequired[list[Omitted]]
    dropped: NotRequired[list[DroppedDescriptions]]
    fixable: int
    fixed: list[FixRow]


class EvidenceState(TypedDict):
    """What is `shared` was not measured on this machine: it comes from .skillgauge/evidence.jsonl.

    Under --since, a trigger result `predates_change` if the change has altered the skill list.
    """

    state: Literal["fresh", "aged", "stale", "missing"]
    measured_at: str | None
    model: str | None
    shared: bool
    predates_change: NotRequired[bool]


class TriggerEvidenceState(EvidenceState):
    """A pass is provisional while the cases of `unmeasured_siblings` have not run, as the skill might fire on them.

    `run` is the id of the run that gave the result, and null where that was not on this machine. `failed_on` are other
    models, on which the skill fails.
    """

    cases: Tally | None
    positives: Tally | None
    unmeasured_siblings: list[str]
    failed_prompts: list[str]
    run: int | None
    mid_session: bool
    failed_on: list[str]


class TaskEvidenceState(EvidenceState):
    """The tasks that passed every check with the skill, in most of their runs. `cases` is null once that is stale."""

    cases: Tally | None
    run: int


class EvidenceStates(TypedDict):
    """`trigger` is null for a skill that the model cannot invoke. `tasks` come from a benchmark, and score nothing."""

    trigger: TriggerEvidenceState | None
    judge: EvidenceState
    tasks: NotRequired[TaskEvidenceState]


class CriterionRow(TypedDict):
    id: str
    weight: int
    value: float | None


class Shortcoming(Location):
    problem: str
    fix: str


class Improvement(Shortcoming):
    criterion: str
    points_lost: float
    floor: bool
    others: list[Shortcoming]


class PointsFrom(TypedDict):
    """What the trigger result adds to the form score, and what the judge then adds. Either may be negative."""

    triggers: float
    judge: float


class ScoreRow(LintedSkillRow):
    """`floors` are the failures that hold the score under 90. `excused` means no worse than in the baseline.

    `form_score` is the score with no evidence. `tokens` estimates the body, which is paid for whenever the skill loads.
    `lifted_by_fix` says that it is below the gate, and that `lint --fix` alone would lift it over.
    `published` is false when its marketplace has no entry that lists it.
    """

    lifted_by_fix: NotRequired[bool]
    text_key: str
    load_problem: str | None
    published: NotRequired[bool]
    score: float
    raw_score: float
    form_score: NotRequired[float]
    points_from: NotRequired[PointsFrom]
    tokens: NotRequired[int]
    floored: bool
    floors: list[str]
    judged: bool
    provisional: bool
    meets_target: bool
    meets_gate: bool
    excused: bool
    evidence: EvidenceStates
    criteria: list[CriterionRow]
    improvements: list[Improvement]


def first_fix(row: ScoreRow) -> Improvement:
    """Return what to mend first: a failure that holds the score down, or else what costs the most points."""
    return max(row["improvements"], key=lambda improvement: improvement["floor"])


class Taken(TypedDict):
    taken: int
    of: int


class OverlapRow(TypedDict):
    a: str
    b: str
    a_name: str
    b_name: str
    similarity: float
    level: Literal["warning", "floor"]
    claim: str
    a_took_from_b: Taken | None
    b_took_from_a: Taken | None


class ScoreSummary(FindingCounts):
    below_gate: int
    excused: int
    provisional: int


class AutomaticRow(Location):
    """Something that runs, or may be run, without asking. `name` is a hook's event, or a server's or a skill's name."""

    kind: AutomaticKind
    name: str
    text: str


class Scores(TypedDict):
    """`findings` are those that belong to no one skill. `evidence_warnings` name shared lines that were not used."""

    verdict: Status
    gate: float
    summary: ScoreSummary
    skills: list[ScoreRow]
    overlaps: list[OverlapRow]
    findings: list[FindingRow]
    left_out: list[str]
    omitted: NotRequired[list[Omitted]]
    dropped: list[DroppedDescriptions]
    evidence_warnings: list[str]
    automatic: NotRequired[list[AutomaticRow]]


def errors_outside(scores: Scores) -> list[FindingRow]:
    """Return the new errors in hooks, servers, commands and agents. They lower no skill's score."""
    return [row for row in scores["findings"] if row["severity"] == "error" and not row["known"]]


class ScoreRecord(TargetRecord, Scores):
    command: Literal["score"]


class ScoresBefore(TypedDict):
    """The skills as a commit had them, each at the path that it would have in this checkout."""

    commit: str
    skills: list[ScoreRow]


class Gap(TypedDict):
    what: str
    reason: str
    skills: list[str]


class FirstLook(TypedDict):
    """The cases that --quick drafted and ran once each. They decide nothing. `files` are those that --save wrote."""

    cases: list[TriggerCaseRow]
    skipped: list[SkippedTriggerRow]
    files: list[str]


class EvaluateRecord(RunLog, Scores):
    """Only `watch` has `deferred` skills, for which the cap left no room. Only --since gives a `change`."""

    command: Literal["evaluate", "watch"]
    trigger: TriggerResults | None
    benchmark: BenchmarkResults | None
    warnings: list[str]
    deferred: list[str]
    not_measured: list[Gap]
    first_look: NotRequired[FirstLook]
    change: NotRequired[ChangeResults]


class WatchRecord(EvaluateRecord):
    alarms: list[Alarm]


class ListedSkillRow(SkillRef):
    listed_name: str
    status: Reach
    chars: int
    received: str | None
    load_problem: str | None
    unscanned: NotRequired[str | None]
    published: NotRequired[bool]
    model_invocable: bool


class ListingRow(TypedDict):
    name: str
    text: str
    used_chars: int
    wanted_chars: int
    budget_chars: int | None
    shorten_to_chars: int | None
    other_entries: int
    plugin_errors: list[str]
    skills: list[ListedSkillRow]


class HostListing(TargetRecord, MeasuredWith):
    """Among several hosts, `stopped` says why one gave no list."""

    command: Literal["listing"]
    verdict: Status
    listings: list[ListingRow]
    omitted: NotRequired[list[Omitted]]
    stopped: NotRequired[str]


class ListingRecord(HostListing):
    """With several `hosts`, the other keys are those of the first that has the worst verdict."""

    hosts: NotRequired[list[HostListing]]


class Deduction(Location):
    criterion: str | None
    quote: str
    fix: str


class JudgedCriteria(TypedDict):
    """`filler` is set when the judge found no usable instructions."""

    values: dict[str, float]
    deductions: list[Deduction]
    filler: Deduction | None


class JudgeEvidence(JudgedCriteria):
    prompt_key: str
    run_model: str | None


class AcceptedScore(TypedDict):
    score: float
    floors: list[str]
    values: dict[str, float]


class AcceptedFinding(TypedDict):
    skill: str | None
    file: str
    rule: str
    message: str


class AcceptedCase(TypedDict):
    """`prompt_key` is the hash of its prompt. Releases up to 0.2.0 wrote the `prompt` itself."""

    expected: str
    prompt_key: NotRequired[str]
    prompt: NotRequired[str]
    scene: NotRequired[str]


class BaselineFile(Record):
    skills: dict[str, AcceptedScore]
    findings: list[AcceptedFinding]
    failed_cases: NotRequired[list[AcceptedCase]]
