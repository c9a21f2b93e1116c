"""The records of `tune`, `refine`, `new` and `package`."""

from typing import Literal, NotRequired, TypedDict

from skillgauge.records.common import LeftOut, RunLog, TargetRecord
from skillgauge.records.compare import Wins
from skillgauge.records.replies import Criticism
from skillgauge.records.score import FindingRow
from skillgauge.records.trigger import Tally, TriggerCaseRow
from skillgauge.stats.rates import Status


class ProposedChange(TypedDict):
    file: str
    diff: str
    applied: bool


class SearchRecord(RunLog, ProposedChange):
    """`ending` says why the search ended."""

    ending: str
    improved: bool


class TuningTally(Tally):
    cases: list[TriggerCaseRow]


class TuneRound(TypedDict):
    description: str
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


class TuneRecord(SearchRecord):
    """Round 0 is the original. `split` counts the cases in each part."""

    command: Literal["tune"]
    name: str
    original: str
    best: str
    candidate: str | None
    split: dict[str, int]
    rounds: list[TuneRound]
    capped: bool
    confirmation: Confirmation | None


class RefineRound(TypedDict):
    text: str
    score: int | None
    feedback: list[Criticism]
    changes: str | None
    refused: str | None
    kept: bool
    wins: NotRequired[Wins]


class FeedbackFile(TypedDict):
    file: str
    notes: int


class RefineRecord(SearchRecord):
    """Round 0 is the original. `compared` is null for a text that is not a skill."""

    command: Literal["refine"]
    score: int | None
    goal: int
    compared: bool | None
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
