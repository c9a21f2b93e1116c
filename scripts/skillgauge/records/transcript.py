"""What happened in one trial. All that is concluded from a trial is read from this, and from the files that it left."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal, NotRequired, TypedDict

from msgspec import Struct

from skillgauge.text.phrases import clipped

# Case files and flags name tools as Claude Code does, so every host reports its tools under these names.
ASK = "AskUserQuestion"
CALL_CHARS = 4000  # how much of a tool's input or result is kept for people to read
READING_TOOLS = ("Read", "Glob", "Grep")
GRANTABLE_TOOLS = ("Bash", "WebFetch", "WebSearch")
ARM_LABEL = "<skill>"  # stands in a saved transcript for the folder that held the copy of the plugin or project
NO_STAND_IN = "No stand-in answers this call"
_CALL_CHARS = 1500
_ABSENT = re.compile(r"(<tool_use_error>)?(Error: No such tool available|Unknown skill|Agent type '.*' not found)")


class Event(Struct, frozen=True, kw_only=True, omit_defaults=True, tag=str.lower):
    """`subagent` is the id of the call that started the subagent, and None in the main conversation."""

    subagent: str | None = None


class Said(Event, frozen=True, kw_only=True):
    text: str
    model: str


class Called(Event, frozen=True, kw_only=True):
    """Calls that have the same `message` were made at once, with none of their results known."""

    id: str
    tool: str
    input: dict[str, object]
    model: str
    message: str = ""


class Answered(Event, frozen=True, kw_only=True):
    """A tool's result for the call with this id."""

    id: str
    text: str
    failed: bool = False


class Refused(Event, frozen=True, kw_only=True):
    """The call with this id was kept from running, by us or by the sandbox."""

    id: str


class SkillLoaded(Event, frozen=True, kw_only=True):
    """The call with this id asks for a skill, a command or `agent:NAME`. Its answer tells whether it got it.

    `by_reading` marks a call that opens a skill's file, on a host whose model chooses a skill in another way.
    """

    id: str
    name: str
    by_reading: bool = False


class Replied(Event, frozen=True, kw_only=True):
    """The user's answer to a finished turn or, `in_call`, to AskUserQuestion."""

    text: str
    in_call: bool = False


AnyEvent = Said | Called | Answered | Refused | SkillLoaded | Replied


class Usage(Struct, frozen=True, kw_only=True):
    """`cached_tokens` are those of the `tokens` that were read from the prompt cache."""

    tokens: int = 0
    cached_tokens: int = 0
    cost_usd: float = 0.0
    seconds: float = 0.0


class SubagentWords(TypedDict):
    subagent: str
    text: str


class ToolCall(TypedDict):
    """A call together with its result, as checks, graders and transcript.json have it.

    `subagent` names the one that made the call and `said_before` it. `said_after` has the last words of any
    subagent that made no call after this one.
    """

    name: str
    input: dict[str, object]
    result: str
    refused: bool
    failed: bool
    said_before: str
    subagent: NotRequired[str]
    said_after: NotRequired[list[SubagentWords]]


class Line(TypedDict):
    """One side's words in a conversation."""

    role: Literal["user", "assistant"]
    text: str


class EarlierCall(TypedDict):
    """A tool call in a case's history, made `after` so many of its lines."""

    after: int
    name: str
    input: str
    result: str


def input_as_text(given: object) -> str:
    """Return a tool's input as JSON, with its long texts cut. As text, a secret is still masked by its key's name."""
    if isinstance(given, dict):
        given = {name: clipped(value, CALL_CHARS) if isinstance(value, str) else value for name, value in given.items()}
    return clipped(json.dumps(given, ensure_ascii=False, indent=1), 4 * CALL_CHARS)


class Exchange(TypedDict):
    """A turn that ended `after` so many calls, with what was last `said` in it and the user's `answer`."""

    after: int
    said: str
    answer: str


class TranscriptFile(TypedDict):
    reply: str
    calls: list[ToolCall]
    exchanges: NotRequired[list[Exchange]]


class Transcript(Struct, frozen=True, kw_only=True):
    """`model` answered last in the main conversation. `ending` is "decided" when we had seen enough and ended it.

    `reply` is that of the last turn. `aborted` says why a mock ended the run.
    """

    events: tuple[AnyEvent, ...] = ()
    reply: str = ""
    model: str = ""
    usage: Usage = Usage()
    ending: Literal["completed", "turn-limit", "decided"] = "completed"
    sandboxed: bool | None = None
    aborted: str = ""

    @property
    def fired(self) -> list[str]:
        """The skills, commands and agents that were called, by subagents too, in order and each once."""
        return list(dict.fromkeys(load.name for load in self.loads if not load.by_reading))

    @property
    def loads(self) -> list[SkillLoaded]:
        return [event for event in self.events if isinstance(event, SkillLoaded)]

    @property
    def choices(self) -> list[str | None]:
        """For each of the `calls`, the skill, command or agent that it chooses, if any."""
        names = {load.id: load.name for load in self.loads if not load.by_reading}
        return [names.get(event.id) for event in self.events if isinstance(event, Called)]

    @property
    def calls(self) -> list[ToolCall]:
        """Every tool call in order, those of subagents too."""
        answers = {event.id: event for event in self.events if isinstance(event, Answered)}
        refused = {event.id for event in self.events if isinstance(event, Refused)}
        started = {event.id: event for event in self.events if isinstance(event, Called)}
        calls, said, last_call = list[ToolCall](), defaultdict[str | None, str](str), dict[str, ToolCall]()
        for event in self.events:
            if isinstance(event, Said):
                said[event.subagent] += event.text
            elif isinstance(event, Replied) and not event.in_call:
                said.pop(None, "")
            elif isinstance(event, Called):
                answer = answers.get(event.id) or Answered(id=event.id, text="")
                call = ToolCall(
                    name=event.tool,
                    input=event.input,
                    result=answer.text,
                    refused=event.id in refused,
                    failed=answer.failed,
                    said_before=said.pop(event.subagent, ""),
                )
                if event.subagent:
                    call["subagent"] = _subagent_name(started.get(event.subagent))
                    last_call[event.subagent] = call
                last_call[event.id] = call
                calls.append(call)
        for subagent, text in said.items():
            if subagent in last_call:
                words = SubagentWords(subagent=_subagent_name(started.get(subagent)), text=text)
                last_call[subagent].setdefault("said_after", []).append(words)
        return calls

    @property
    def exchanges(self) -> list[Exchange]:
        exchanges, calls, said = list[Exchange](), 0, ""
        for event in self.events:
            if isinstance(event, Said) and not event.subagent:
                said += event.text
            elif isinstance(event, Called):
                calls, said = calls + 1, said if event.subagent else ""
            elif isinstance(event, Replied) and not event.in_call:
                exchanges.append(Exchange(after=calls, said=said, answer=event.text))
                said = ""
        return exchanges


class SavedOutput(Struct, frozen=True, kw_only=True):
    """The folder `name` in the state folder holds the workspace, in which the trial created and changed these files."""

    name: str
    created: tuple[str, ...]
    changed: tuple[str, ...]


class CommandResult(Struct, frozen=True, kw_only=True):
    """`exit` is None when the command did not end in time."""

    exit: int | None
    output: str


class Trial(Struct, frozen=True, kw_only=True):
    """A finished trial, as the store keeps it. Only a task's has an `output`.

    `checked` has the result of each `command` check. `ran_unconfined` says that the case's commands had no sandbox.
    """

    transcript: Transcript
    output: SavedOutput | None = None
    checked: dict[str, CommandResult] = {}
    ran_unconfined: bool = False


def _subagent_name(start: Called | None) -> str:
    """Return a subagent's type and task, or the skill that runs in it, from the call that started it."""
    parts = (start.input.get(key) for key in ("subagent_type", "skill", "description")) if start else ()
    return ": ".join(str(part) for part in parts if part) or "unnamed"


def conversation(events: Sequence[AnyEvent]) -> list[Line]:
    """Return what the user saw and said after the prompt: no tool's input or result, and nothing of a subagent."""
    lines: list[Line] = []
    for event in (event for event in events if not event.subagent):
        if isinstance(event, Replied):
            lines.append(Line(role="user", text=event.text))
        elif text := event.text if isinstance(event, Said) else _questions_in(event):
            earlier = f"{lines.pop()['text']}\n\n" if lines and lines[-1]["role"] == "assistant" else ""
            lines.append(Line(role="assistant", text=earlier + text))
    return lines


def _questions_in(event: AnyEvent) -> str:
    asked = event.input.get("questions") if isinstance(event, Called) and event.tool == ASK else None
    lines = []
    for question in asked if isinstance(asked, list) else ():
        if isinstance(question, dict):
            options = question["options"] if isinstance(question.get("options"), list) else []
            labels = (
                f"- {option.get('label')}: {option.get('description')}"
                for option in options
                if isinstance(option, dict)
            )
            lines += [str(question.get("question")), *labels]
    return "\n".join(lines)


def lines_as_text(lines: Sequence[Line]) -> str:
    """Return one JSON object a line, so that no text can pass for the other side's."""
    return "\n".join(json.dumps(line, ensure_ascii=False) for line in lines)


def is_main_message(line: Mapping[str, object]) -> bool:
    """Tell whether a line of a saved transcript is in the main conversation. Other types only repeat messages."""
    is_aside = any(line.get(key) for key in ("isSidechain", "parent_tool_use_id", "isApiErrorMessage"))
    return not is_aside and line.get("type") in ("user", "assistant", None)


def is_absent(call: ToolCall) -> bool:
    """Tell whether a call was for a tool, skill or agent that the trial did not have."""
    return call["failed"] and bool(_ABSENT.match(call["result"]))


def is_unmatched(call: ToolCall) -> bool:
    """Tell whether a call was for a stand-in command that had no answer to it."""
    return call["failed"] and call["result"] == NO_STAND_IN


def calls_as_text(calls: Sequence[ToolCall], exchanges: Sequence[Exchange] = ()) -> str:
    """Return tool calls, and the user's turns among them. A long input or result loses its middle, and says so."""
    steps = [
        f"{_speaker(call)}{call['said_before']}\n{number}. {call['name']}{' (refused)' if call['refused'] else ''}: "
        f"{_abridged(json.dumps(call['input'], ensure_ascii=False))}\nResult: {_abridged(call['result'])}".strip()
        for number, call in enumerate(calls, start=1)
    ]
    for exchange in reversed(exchanges):
        steps.insert(exchange["after"], f"{exchange['said']}\nThe user answered: {exchange['answer']}".strip())
    return "\n\n".join([*steps, *([] if calls else ["No tool was called."])])


def _speaker(call: ToolCall) -> str:
    return f"[In the subagent {call['subagent']}] " if "subagent" in call else ""


def _abridged(text: str) -> str:
    if len(text) <= 2 * _CALL_CHARS:
        return text
    return f"{text[:_CALL_CHARS]}\n[{len(text) - 2 * _CALL_CHARS:,} characters are not shown]\n{text[-_CALL_CHARS:]}"
