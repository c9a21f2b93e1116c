"""The records of the `cases` commands."""

from typing import Literal, NotRequired, TypedDict

from skillgauge.records.common import RunLog, RunningCost, SkillRef, TargetRecord
from skillgauge.records.omitted import Omitted
from skillgauge.records.replies import DraftedTask, DraftedTrigger
from skillgauge.stats.rates import Status

BreakageKind = Literal["vague", "catch-all", "sibling"]
CaseFormat = Literal["skill-creator", "plugin-eval"]


class CheckRow(TypedDict):
    type: str
    text: str
    weight: float
    scored: bool


class CaseRow(TypedDict):
    """`skill` is null in a `none` case. `needs` has the parts of its scene beside `inputs`.

    Without its `flags`, the case is skipped, and with a `problem` it is unmeasured. Where two skills share a name,
    `label` adds the plugin or folder.
    """

    kind: Literal["trigger", "task"]
    prompt: str
    skill: str | None
    path: str | None
    label: NotRequired[str]
    should_trigger: bool | None
    source: str
    name: str | None
    checks: list[CheckRow]
    inputs: list[str]
    needs: list[str]
    flags: list[str]
    alternatives: list[str]
    problem: str | None


class CasesRecord(TargetRecord):
    command: Literal["cases list"]
    cases: list[CaseRow]
    warnings: list[str]
    omitted: NotRequired[list[Omitted]]


class NotCarried(TypedDict):
    source: str
    what: str


class ConvertRecord(TargetRecord):
    command: Literal["cases convert"]
    to: CaseFormat
    output: str
    cases: int
    files: list[str]
    not_carried: list[NotCarried]
    warnings: list[str]


class Weakness(TypedDict):
    kind: str
    skill: str | None
    source: str | None
    text: str


class Breakage(TypedDict):
    """`caught` is null when it was not measured, and `reason` then says why."""

    skill: str
    path: str
    kind: BreakageKind
    sibling: str | None
    caught: bool | None
    advice: str | None
    reason: str | None


class AuditResults(TargetRecord):
    verdict: Status
    weaknesses: list[Weakness]
    breakages: list[Breakage]
    warnings: NotRequired[list[str]]
    omitted: NotRequired[list[Omitted]]


class OfflineAuditRecord(AuditResults):
    """`not_run` says why no skill was broken."""

    command: Literal["cases audit"]
    not_run: str


class AuditRecord(RunLog, AuditResults):
    command: Literal["cases audit"]
    not_run: None


class DraftedSkillRow(SkillRef):
    """`left_out` says of each unusable draft why it was not written."""

    triggers: list[DraftedTrigger]
    tasks: list[DraftedTask]
    files: list[str]
    left_out: NotRequired[list[str]]
    reason: str | None


class DraftRecord(RunLog):
    command: Literal["cases draft"]
    verdict: Status
    skills: list[DraftedSkillRow]
    running_cost: NotRequired[RunningCost]
