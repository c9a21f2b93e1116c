"""The records of `improve`, `tune`, `refine`, `new` and `package`."""

from typing import Literal, NotRequired, TypedDict

from skillgauge.records.common import LeftOut, RunLog, SkillRef, TargetRecord
from skillgauge.records.compare import Wins
from skillgauge.records.replies import Criticism
from skillgauge.records.score import FindingRow
from skillgauge.records.tasks import TaskRunRow
from skillgauge.records.trigger import Tally, TriggerCaseRow
from skillgauge.stats.rates import Status

# "unproven" is better on the cases that the search saw, and not shown to be so on the sealed ones.
SearchResult = Literal["proven", "unproven", "no-better"]
ALL_PASS = "the original passes every case"
CasePart = Literal["training", "choosing", "sealed"]


class ProposedChange(TypedDict):
    file: str
    diff: str
    applied: bool


class SearchRecord(RunLog, ProposedChange):
    """`ending` says why the search ended."""

    ending: str
    improved: bool


class FeedbackFile(TypedDict):
    file: str
    notes: int


class EditRow(TypedDict):
    """Puts `new` in place of `old`, which starts `at` that offset once the edits before this one are made."""

    file: str
    reason: str
    at: int
    old: str
    new: str


class SearchMemo(TypedDict):
    """What later runs need to know of this one.

    The keys are those of the original text, of all that the search depends on, and of the finalist with the cases.
    `spent` has the keys of the sealed cases that decided. A run `was_preview` if it had no --apply.
    """

    text_key: str
    search_key: str
    test_key: str | None
    spent: list[str]
    was_fresh: bool
    was_preview: bool
    max_cost_usd: float


class TestedSearch(SearchRecord):
    """A search whose finalist met the original on sealed cases. It is `improved` only if the `result` is "proven".

    The `result` is null when too little was measured. `fixed` and `broken` name the cases, seen or sealed, on which
    the finalist did better or worse. `capped` says that the cap ended the search. Where `is_reused`, the run with this
    id had found all this already. `tune` had none of these keys in 0.2.0.
    """

    capped: bool
    result: NotRequired[SearchResult | None]
    edits: NotRequired[list[EditRow]]
    fixed: NotRequired[list[str]]
    broken: NotRequired[list[str]]
    warnings: NotRequired[list[str]]
    memo: NotRequired[SearchMemo]
    is_reused: NotRequired[bool]


class CandidateRow(TypedDict):
    """One round's proposal. Its `edits` are made to the candidate of the round `parent`, or with 0 to the original.

    `training` and `choosing` are its mean gain in pass rate over the original, where it was run on those cases.
    """

    parent: int
    edits: list[EditRow]
    rejected: str | None
    training: float | None
    choosing: float | None
    is_finalist: bool


class ComparedCase(TypedDict):
    """A case's pass rates with the original and with the finalist, on the checks that could be made with both.

    They are null where `reason` says why the case does not count.
    """

    name: str
    prompt: str
    part: CasePart
    drafted: bool
    before: float | None
    after: float | None
    reason: str | None
    runs: dict[str, list[TaskRunRow]]


class SealedTest(TypedDict):
    """The mean change in pass rate on the sealed `cases` that count, and the p-value of a gain.

    `low` and `high` bound its 95% interval. For a trim, each is a one-sided 90% bound.
    """

    cases: int
    drafted: int
    mean: float
    low: float
    high: float
    p: float


class CutRow(TypedDict):
    """How often an instruction that was cut was still followed in the sealed runs, and whether that is enough."""

    text: str
    applied: int
    followed: int
    holds: bool


class TokenChange(TypedDict):
    """The size of SKILL.md and of the other files that were edited. A new reference file does not count."""

    before: int
    after: int


class ImproveRecord(TestedSearch):
    """`measure` says what the pass rates count: the cases' checks, the original's instructions, or some of each."""

    command: Literal["improve"]
    name: str
    path: str
    trim: bool
    feedback: FeedbackFile | None
    measure: Literal["checks", "instructions", "both"]
    split: dict[str, int]
    candidates: list[CandidateRow]
    cases: list[ComparedCase]
    sealed: SealedTest | None
    cuts: list[CutRow]
    tokens: TokenChange


class ImproveModelRow(ImproveRecord):
    named: str


class ImproveModelsRecord(ImproveRecord):
    """With --models, the `result` holds for all of them. `sealed` is that of the model with the lowest bound."""

    models: list[ImproveModelRow]


class TuningTally(Tally):
    cases: list[TriggerCaseRow]


class TuneRound(TypedDict):
    """`description` is that of the first skill, and `descriptions` has that of each of the record's `skills`."""

    description: str
    descriptions: NotRequired[list[str]]
    is_finalist: NotRequired[bool]
    rejected: str | None
    failures: list[str]
    training: TuningTally | None
    choosing: TuningTally | None


class Confirmation(TypedDict):
    drafted: int
    original: TuningTally
    candidate: TuningTally
    gained: int
    lost: int
    p_value: float | None


class TuneRecord(TestedSearch):
    """Round 0 is the original. `split` counts the cases in each part.

    Where two `skills` are tuned, `name`, `original`, `best` and `candidate` are those of the first.
    """

    command: Literal["tune"]
    skills: NotRequired[list[SkillRef]]
    name: str
    original: str
    best: str
    candidate: str | None
    split: dict[str, int]
    rounds: list[TuneRound]
    confirmation: Confirmation | None


class RefineRound(TypedDict):
    text: str
    score: int | None
    feedback: list[Criticism]
    changes: str | None
    refused: str | None
    kept: bool
    wins: NotRequired[Wins]


class RefineRecord(SearchRecord):
    """Round 0 is the original. `compared` is null for a text that is not a skill.

    A skill `has_failed_runs` if a check or an instruction failed when it was last measured.
    """

    command: Literal["refine"]
    score: int | None
    goal: int
    compared: bool | None
    has_failed_runs: NotRequired[bool]
    feedback: FeedbackFile | None
    notes: list[str]
    rounds: list[RefineRound]


class NewRecord(TargetRecord):
    command: Literal["new"]
    name: str
    files: list[str]


class PackageRecord(TargetRecord):
    command: Literal["package"]
    verdict: Status
    name: str
    archive: str | None
    files: list[str]
    left_out: list[LeftOut]
    findings: list[FindingRow]
    warnings: list[FindingRow]
