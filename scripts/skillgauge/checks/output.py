"""What one task run left behind."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from skillgauge.records.transcript import CommandResult, Exchange, Line, ToolCall


@dataclass(frozen=True, kw_only=True)
class Output:
    """`folder` holds the whole workspace as the run left it: regular files only, no links.

    `created` and `changed` are relative paths in it with `/`; any other file there is an untouched input.
    `history` came before the prompt and `conversation` after it. `mocked` names the tools that were mocks.
    """

    folder: Path
    reply: str
    calls: Sequence[ToolCall] = ()
    created: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    history: Sequence[Line] = ()
    conversation: Sequence[Line] = ()
    exchanges: Sequence[Exchange] = ()
    mocked: Collection[str] = ()
    checked: Mapping[str, CommandResult] = field(default_factory=dict)
    aborted: str = ""

    @property
    def is_dialogue(self) -> bool:
        return any(line["role"] == "user" for line in self.conversation)


@dataclass(frozen=True, kw_only=True)
class Grade:
    """`passed` is None when the check itself could not be made, and `evidence` then says why."""

    passed: bool | None
    evidence: str
