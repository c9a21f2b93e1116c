"""The record of `trigger`, and the evidence that it saves."""

from collections.abc import Callable, Collection, Mapping
from typing import Literal, NotRequired, TypedDict

from skillgauge.records.common import MeasuredWith, ModelRun, RunLog, ShardRow, SkillRef
from skillgauge.records.omitted import Omitted
from skillgauge.records.transcript import EarlierCall, Line
from skillgauge.stats.rates import Status

# How much of a skill's description the model gets. "dropped" is for lack of room, and "name" by the host's design.
Reach = Literal["full", "cut", "dropped", "name", "unlisted"]


class Tally(TypedDict):
    passed: int
    failed: int
    unmeasured: int


class Rate(TypedDict):
    """`low` and `high` bound the 95% interval."""

    hits: int
    total: int
    rate: float | None
    low: float | None
    high: float | None


class OtherWork(TypedDict):
    """What the model did in a trial that no expected skill ended: calls refused, files read, and its last words."""

    refused: list[str]
    read: NotRequired[list[str]]
    ending: Literal["completed", "turn-limit"]
    reply: str


class Choice(TypedDict):
    """A `late` choice was made only in the follow-up trial, with more turns and tools."""

    fired: list[str]
    late: NotRequired[bool]
    instead: NotRequired[OtherWork]


class TriggerTrialRow(Choice):
    right: bool
    model: str
    group: str
    reused: bool


class TriggerCaseRef(TypedDict):
    """A case with a scene has its key as `scene`, and any earlier turns as `history`.

    `problem` names the key of its scene that could not be used, which left it unmeasured.
    """

    prompt: str
    scene: NotRequired[str]
    problem: NotRequired[str]
    history: NotRequired[list[Line]]
    history_calls: NotRequired[list[EarlierCall]]
    alternatives: NotRequired[list[str]]
    expected: str
    source: str


class SkippedTriggerRow(TriggerCaseRef):
    reason: str


class TriggerCaseRow(TriggerCaseRef):
    """`reason` says why the case did not get all its trials. It is `late` if a skill fired only in a follow-up trial.

    With --models, the row is that of the `model` that did worst, and `failed_on` names each that failed it.
    """

    late: NotRequired[bool]
    model: NotRequired[str]
    failed_on: NotRequired[list[str]]
    status: Status
    path: str | None
    should_trigger: bool
    fired: list[str]
    reason: str | None
    trials: list[TriggerTrialRow]


class CountedCases(TypedDict):
    """Places in a record's `cases`, from 0, by how each counts for one skill."""

    passed: list[int]
    failed: list[int]
    unmeasured: list[int]


class TriggerSkillRow(SkillRef):
    """`status` is null without a positive case. The rates count each case's first trial.

    A pass is `provisional` when the cases of `unmeasured_siblings` did not run, and the skill might fire on them. With
    --models, the row is that of the `model` that did worst. Runs of 0.1.0 have no `description`, and may have no
    `text_key`. `listing_key` changes only with what the model chooses on.
    """

    model: NotRequired[str]
    kind: Literal["skill", "command", "agent"]
    status: Status | None
    provisional: bool
    unmeasured_siblings: list[str]
    group: str
    load_problem: str | None
    listing: Reach | None
    cases: Tally
    positives: Tally
    accuracy: Rate
    recall: Rate
    precision: Rate
    counted_cases: CountedCases
    counted_first_trials: CountedCases
    description: NotRequired[str]
    text_key: NotRequired[str]
    listing_key: NotRequired[str]


class TriggerSummary(Tally):
    cases: int
    skipped: int
    trials: int
    reused: int


class MatrixCell(TypedDict):
    expected: str
    fired: str
    status: Status
    cases: int


class TriggerResults(TypedDict):
    verdict: Status
    threshold: float
    least_recall: float
    summary: TriggerSummary
    skills: list[TriggerSkillRow]
    cases: list[TriggerCaseRow]
    matrix: list[MatrixCell]
    skipped: list[SkippedTriggerRow]
    models_answered: list[str]
    warnings: list[str]


class ShardOptions(TypedDict):
    threshold: float
    runs: int | None
    max_turns: int
    with_installed: bool
    allow_tools: NotRequired[list[str]]
    trust: NotRequired[bool]
    project: NotRequired[str]


class ShardTrialRow(TypedDict, total=False):
    """Either `fired` and `model`, or the `reason` why it was not measured."""

    fired: list[str]
    late: bool
    instead: OtherWork
    model: str
    reason: str


class TriggerShardRow(ShardRow):
    """Paths are relative to the target."""

    options: ShardOptions
    case_files: list[str]
    skills: list[str]
    trials: dict[str, list[ShardTrialRow]]


class Tried(TypedDict, total=False):
    """A `prompt` that ran in place of the cases, or a `description` that the skill at `path` had for this run only."""

    prompt: str
    saved_in: str
    description: str
    path: str


class TriggerModelRow(ModelRun, TriggerResults):
    command: Literal["trigger"]
    tried: NotRequired[Tried]
    omitted: NotRequired[list[Omitted]]


class CaseOnModel(TypedDict):
    model: str
    status: Status
    fired: list[str]
    right: int
    trials: int


class TriggerDifference(TypedDict):
    """A case that one model passed and another failed."""

    prompt: str
    expected: str
    source: str
    models: list[CaseOnModel]


class TriggerRecord(RunLog, TriggerResults):
    """With --models, a case or skill passes only if it does on every model, and `model` lists them with commas."""

    command: Literal["trigger"]
    omitted: NotRequired[list[Omitted]]
    tried: NotRequired[Tried]
    models: NotRequired[list[TriggerModelRow]]
    differences: NotRequired[list[TriggerDifference]]


class TriggerShardRecord(TriggerRecord):
    shard: TriggerShardRow


class CaseFailure(TypedDict):
    """A case that a skill `missed`, or else fired on. `taken_from` is the folder of the sibling that it is for."""

    scene: NotRequired[str]
    missed: bool
    taken_from: str | None
    fired: list[str]
    file: str
    line: int


class FailedCase(CaseFailure):
    """Shared evidence has only a `prompt_key`. Until a case file here gives the prompt, `prompt` says where it was."""

    prompt: str
    prompt_key: NotRequired[str]


class TriggerEvidence(TypedDict):
    """`lost_to` counts a skill's positive cases by the real folder of the sibling that took them.

    `text_key` is of the whole SKILL.md, and `listing_key` of what the model chooses on. 0.2.0 did not save the latter.
    """

    passed: bool
    threshold: float
    cases: Tally
    positives: Tally
    lost_to: dict[str, int]
    failures: list[FailedCase]
    text_key: str
    listing_key: NotRequired[str]
    siblings_key: str
    case_files: list[str]
    read_files: list[str]
    listing: Reach | None
    unmeasured_siblings: NotRequired[list[str]]
    mid_session: NotRequired[bool]
    with_installed: NotRequired[bool]
    in_project: NotRequired[bool]


def trial_flags(evidence: Mapping[str, object]) -> str:
    """Return the flags that make one kind of trigger run differ from another."""
    flags = {"--mid-session": "mid_session", "--with-installed": "with_installed", "--project": "in_project"}
    return " ".join(flag for flag, key in flags.items() if evidence.get(key))


def with_paths(evidence: TriggerEvidence, folder: Callable[[str], str], file: Callable[[str], str]) -> TriggerEvidence:
    """Return a copy in which the folders of siblings, and the files of failed cases, are mapped to other paths."""
    failures: list[FailedCase] = [
        {**case, "file": file(case["file"]), "taken_from": case["taken_from"] and folder(case["taken_from"])}
        for case in evidence["failures"]
    ]
    lost_to = {folder(sibling): count for sibling, count in evidence["lost_to"].items()}
    return {**evidence, "lost_to": lost_to, "failures": failures}


def reach_as_shown(reach: Reach | None, setup: MeasuredWith) -> Reach | None:
    """Where a host lists only names, a missing description is no fault."""
    return "name" if reach == "dropped" and setup.get("names_only") else reach


def situation_of(prompt: str, scene: str | None) -> str:
    """Return one text for a prompt and the key of its scene.

    With no scene it is the prompt alone, so that the keys which are already saved still match.
    """
    return f"{prompt}\0{scene}" if scene else prompt


def measured(tally: Tally) -> int:
    return tally["passed"] + tally["failed"]


def share_of(tally: Tally) -> str:
    """Return the cases that passed of those that were measured, as in "7/9"."""
    return f"{tally['passed']}/{measured(tally)}"


def filed_under(case: TriggerCaseRow, skills: Collection[str]) -> str:
    """Return the one skill under which the matrix counts a case: the one that decided it, or else the first to fire.

    A `none` case is decided by any of `skills`, and not by a built-in one that fired before.
    """
    alternatives = case.get("alternatives", ())
    named = {case["expected"].removeprefix("not "), *alternatives, *(name.partition(":")[2] for name in alternatives)}
    deciding = (name for name in case["fired"] if name in (named if case["path"] else skills))
    return next(deciding, next(iter(case["fired"]), "none"))
