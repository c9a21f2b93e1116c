"""A line of .skillgauge/evidence.jsonl, and the record of `evidence export`."""

from typing import Literal, NotRequired, TypedDict

from skillgauge.records.common import LeftOut, Record, TargetRecord
from skillgauge.records.score import JudgeEvidence
from skillgauge.records.trigger import CaseFailure, TriggerEvidence


class LineHead(Record):
    """`skill` is the skill's folder. Paths are relative to the folder that holds .skillgauge, and never leave it.

    `own_model` says that whoever measured it had not named a model, so it was the one that they work with.
    """

    skill: str
    model: str
    own_model: bool
    measured_at: str
    cli_version: str
    name: str
    plugin: str
    text_key: str
    description_key: str
    content_key: str


class SharedFailure(CaseFailure):
    """A failed case, named by the hash of its prompt and by its place."""

    prompt_key: str


class TriggerLine(LineHead):
    """The `failures` in `data` quote prompts, so only 0.2.0 wrote any. `failed_cases` has taken their place."""

    kind: Literal["trigger"]
    data: TriggerEvidence
    failed_cases: NotRequired[list[SharedFailure]]


class JudgeLine(LineHead):
    """The files in `data` are relative to the skill's folder."""

    kind: Literal["judge"]
    data: JudgeEvidence


class ExportSummary(TypedDict):
    """Counts of lines: all in the file, and those that this export `added` to it and `removed` from it."""

    lines: int
    added: int
    removed: int


class ExportRecord(TargetRecord):
    """`file` is null when there was nothing to write. `failing` and `unmeasured` name skills, by their triggers."""

    command: Literal["evidence export"]
    file: str | None
    summary: ExportSummary
    failing: list[str]
    unmeasured: list[str]
    left_out: list[LeftOut]
    warnings: list[str]
