"""What one task run left behind."""

from dataclasses import dataclass
from pathlib import Path

from skillgauge.settings.schemas import Json


@dataclass(frozen=True, kw_only=True)
class ToolCall:
    name: str
    input: Json
    result: str = ""
    refused: bool = False
    failed: bool = False
    said_before: str = ""


@dataclass(frozen=True, kw_only=True)
class Output:
    """`folder` holds the whole workspace as the run left it: regular files only, no links.

    `created` and `changed` are relative paths in it with `/`; any other file there is an untouched input.
    """

    folder: Path
    reply: str
    calls: tuple[ToolCall, ...] = ()
    created: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Grade:
    """`passed` is None when the check itself could not be made, and `evidence` then says why."""

    passed: bool | None
    evidence: str
