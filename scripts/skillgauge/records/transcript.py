"""What happened in one trial. All that is concluded from a trial is read from this, and from the files that it left."""

import json
import re
from collections.abc import Sequence
from typing import Literal, TypedDict

from msgspec import Struct

_CALL_CHARS = 1500
_ABSENT = re.compile(r"(<tool_use_error>)?(Error: No such tool available|Unknown skill|Agent type '.*' not found)")


class Event(Struct, frozen=True, kw_only=True, omit_defaults=True, tag=str.lower):
    """`subagent` is the id of the call that started the subagent, and None in the main conversation."""

    subagent: str | None = None


class Said(Event, frozen=True, kw_only=True):
    text: str
    model: str


class Called(Event, frozen=True, kw_only=True):
    id: str
    tool: str
    input: dict[str, object]
    model: str


class Answered(Event, frozen=True, kw_only=True):
    """A tool's result for the call with this id."""

    id: str
    text: str
    failed: bool = False


class Refused(Event, frozen=True, kw_only=True):
    """The call with this id was kept from running, by us or by the sandbox."""

    id: str


class Usage(Struct, frozen=True, kw_only=True):
    tokens: int = 0
    cost_usd: float = 0.0
    seconds: float = 0.0


class ToolCall(TypedDict):
    """A call together with its result, as checks, graders and transcript.json have it."""

    name: str
    input: dict[str, object]
    result: str
    refused: bool
    failed: bool
    said_before: str


class TranscriptFile(TypedDict):
    reply: str
    calls: list[ToolCall]


class Transcript(Struct, frozen=True, kw_only=True):
    """`model` answered last in the main conversation. `ending` is "decided" when we had seen enough and ended it."""

    events: tuple[Said | Called | Answered | Refused, ...] = ()
    reply: str = ""
    model: str = ""
    usage: Usage = Usage()
    ending: Literal["completed", "turn-limit", "decided"] = "completed"
    sandboxed: bool | None = None

    @property
    def fired(self) -> list[str]:
        """The skills that the main conversation called, in order and each once."""
        calls = (event for event in self.events if isinstance(event, Called) and not event.subagent)
        return list(dict.fromkeys(filter(None, map(skill_named_in, calls))))

    @property
    def calls(self) -> list[ToolCall]:
        """Every tool call in order, those of subagents too."""
        answers = {event.id: event for event in self.events if isinstance(event, Answered)}
        refused = {event.id for event in self.events if isinstance(event, Refused)}
        calls, said = list[ToolCall](), ""
        for event in self.events:
            if isinstance(event, Said):
                said += event.text
            elif isinstance(event, Called):
                answer = answers.get(event.id) or Answered(id=event.id, text="")
                calls.append(
                    ToolCall(
                        name=event.tool,
                        input=event.input,
                        result=answer.text,
                        refused=event.id in refused,
                        failed=answer.failed,
                        said_before=said,
                    )
                )
                said = ""
        return calls


class SavedOutput(Struct, frozen=True, kw_only=True):
    """The folder `name` in the state folder holds the workspace, in which the trial created and changed these files."""

    name: str
    created: tuple[str, ...]
    changed: tuple[str, ...]


class Trial(Struct, frozen=True, kw_only=True):
    """A finished trial, as the store keeps it. Only one that had a workspace has an `output`."""

    transcript: Transcript
    output: SavedOutput | None = None


def skill_named_in(call: Called) -> str:
    """Return the skill that a call asks for, or "" for a call of another tool."""
    return str(call.input.get("skill", "")).strip().removeprefix("/") if call.tool == "Skill" else ""


def is_absent(call: ToolCall) -> bool:
    """Tell whether a call was for a tool, skill or agent that the trial did not have."""
    return call["failed"] and bool(_ABSENT.match(call["result"]))


def calls_as_text(calls: Sequence[ToolCall]) -> str:
    """Return tool calls for a reader. A long input or result loses its middle, and says so."""
    steps = (
        f"{call['said_before']}\n{number}. {call['name']}{' (refused)' if call['refused'] else ''}: "
        f"{_abridged(json.dumps(call['input'], ensure_ascii=False))}\nResult: {_abridged(call['result'])}".strip()
        for number, call in enumerate(calls, start=1)
    )
    return "\n\n".join(steps) or "No tool was called."


def _abridged(text: str) -> str:
    if len(text) <= 2 * _CALL_CHARS:
        return text
    return f"{text[:_CALL_CHARS]}\n[{len(text) - 2 * _CALL_CHARS:,} characters are not shown]\n{text[-_CALL_CHARS:]}"
