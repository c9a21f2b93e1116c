"""A user's real sessions, as a host's reader gives them: each prompt with what followed it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from skillgauge.records.transcript import AnyEvent, ToolCall
from skillgauge.records.usage import FailureCause

PromptKind = Literal["typed", "queued", "plan", "slash", "built-in", "none"]


@dataclass(kw_only=True, slots=True)
class SkillUse:
    """A Skill call, a slash command, an `agent` that preloads a skill, or a read of its SKILL.md.

    `id` is the same in each copy, and `name` is empty if the call had none. `request` counts the model's requests
    since the prompt. `folder` is where the skill was loaded from.
    """

    id: str
    name: str
    by: Literal["model", "user", "preload", "read"]
    at: datetime | None
    request: int = 0
    in_subagent: bool = False
    is_answered: bool = False
    failure: FailureCause | None = None
    folder: str = ""
    agent: str = ""
    session: str = ""


class FileCall(NamedTuple):
    """A call that may have opened a skill's file. Its texts are cut short."""

    at: datetime | None
    call: ToolCall
    working_folder: str


@dataclass(kw_only=True, slots=True)
class RealTurn:
    """A person's prompt, and the `events` up to the next. What precedes a file's first prompt has the kind "none".

    `stopped_in` is the request in which the user first interrupted or refused. `listed` has the tokens of each entry
    in the skill list, and is None where the file does not tell. `uses` are calls and slash commands, and `loads`
    are preloads and reads, which bring in a skill's text without either.
    """

    id: str
    kind: PromptKind
    at: datetime | None
    text: str = ""
    working_folder: str = ""
    session: str = ""
    is_scripted: bool = False
    has_attachments: bool = False
    follows_summary: bool = False
    events: list[AnyEvent] = field(default_factory=list)
    uses: list[SkillUse] = field(default_factory=list)
    loads: list[SkillUse] = field(default_factory=list)
    file_calls: list[FileCall] = field(default_factory=list)
    requests: int = 0
    stopped_in: int | None = None
    listed: Mapping[str, int] | None = None

    @property
    def is_prompt(self) -> bool:
        return self.kind not in ("built-in", "none")


@dataclass(frozen=True, kw_only=True)
class Aside:
    """Something that happened to a conversation. It `is_gap` if events are missing here."""

    text: str
    is_gap: bool = False
    subagent: str | None = None


@dataclass(frozen=True, kw_only=True)
class Load:
    """A skill's `text` as the model got it from a `folder`. `place` counts the conversation's events before it."""

    id: str
    name: str
    folder: str
    working_folder: str
    at: datetime | None
    text: str
    place: int


@dataclass(frozen=True, kw_only=True)
class Conversation:
    """All that happened in one saved conversation. Each prompt is a `Replied` event."""

    file: str
    events: Sequence[AnyEvent | Aside]
    loads: Sequence[Load]
