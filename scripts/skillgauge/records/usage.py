"""The records of `usage` and `cases mine`."""

from typing import Literal, NotRequired, TypedDict

from skillgauge.records.common import RunLog, TargetRecord
from skillgauge.records.replies import HistoryTurn

FailureCause = Literal["unknown", "user-only", "built-in", "not-approved", "refused", "shell", "bad-input", "other"]
Concern = Literal["unused", "by-hand", "failing", "unmeasured"]
ProposalKind = Literal["miss", "false-fire", "kept", "near"]
RETENTION = "Claude Code deletes transcripts after 30 days, unless its cleanupPeriodDays setting says otherwise"


class TranscriptsRead(TypedDict):
    """What lay in `folder`. The `damaged_files` could not be opened, or hold no line that could be read."""

    folder: str
    days: int | None
    files: int
    damaged_files: list[str]
    damaged_lines: int
    unknown_events: int


class UsageSummary(TypedDict):
    """Over all skills, each thing once. `skill_calls` has the failed ones too, even the `nameless_calls`."""

    skill_calls: int
    nameless_calls: int
    slash_commands: int
    prompts: int
    conversations: int
    first: str | None
    last: str | None


class FailedCalls(TypedDict):
    cause: FailureCause
    calls: int


class FileRow(TypedDict):
    """A file of a skill, by its relative path. Of the `runs` that loaded the skill, so many `read` or ran the file.

    `tokens` is null for a file that is not text.
    """

    path: str
    tokens: int | None
    runs: int
    read: int


class UsageRow(TypedDict):
    """A call that `failed` is no use. `path` is null for a skill that is known only from the transcripts.

    `tokens` is an estimate of its entry in the skill list, and `offered` counts the conversations whose list had it.
    `preloaded` counts the agents that started with it, which `preloaded_by` names, and `read` the times that the model
    opened its SKILL.md as a file. A skill that was used and has more files than that one lists its `files`.
    """

    name: str
    listed_name: str
    path: str | None
    installed: bool | None
    by_model: int
    by_user: int
    preloaded: int
    preloaded_by: list[str]
    read: int
    failed: int
    failures: list[FailedCalls]
    last_used: str | None
    tokens: int | None
    offered: int | None
    concerns: list[Concern]
    files: NotRequired[list[FileRow]]


def uses_in(row: UsageRow) -> int:
    return row["by_model"] + row["by_user"] + row["preloaded"] + row["read"]


class MissingSkill(TypedDict):
    """A name that was called and that nothing has. `similar` is the skill that may have been meant."""

    name: str
    calls: int
    similar: str | None


class UsageRecord(RunLog):
    command: Literal["usage"]
    transcripts: TranscriptsRead
    summary: UsageSummary
    skills: list[UsageRow]
    missing: list[MissingSkill]
    warnings: list[str]


class Proposal(TypedDict):
    """A trigger case that a conversation suggests. It was `seen` so many times, and on `date` in this form."""

    id: str
    kind: ProposalKind
    skill: str
    prompt: str
    should_trigger: bool
    history: list[HistoryTurn]
    reason: str
    date: str | None
    seen: int


class NotProposed(TypedDict):
    """`contradictory` prompts were seen with both labels, and `unusable` ones cannot be replayed as text."""

    duplicates: int
    existing: int
    contradictory: int
    unusable: int
    over_limit: int


class MineRecord(TargetRecord):
    """`accepted` are the ids that this run added to `file`. With --accept, `proposals` are only the chosen ones."""

    command: Literal["cases mine"]
    transcripts: TranscriptsRead
    prompts: int
    proposals: list[Proposal]
    dropped: NotProposed
    file: str
    accepted: list[str] | None
    warnings: list[str]
