"""A saved conversation in full, with its subagents' steps in place. `transcripts.py` reads only what counting needs."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from skillgauge.hosts.claude.stream import chosen_in, events_in
from skillgauge.hosts.claude.transcripts import (
    BASE_FOLDER,
    COMMAND_NAME,
    INTERRUPT,
    MISSHAPEN,
    NOT_TYPED,
    REJECTION,
    is_human,
    text_of,
    time_of,
    typed_text,
)
from skillgauge.hosts.sessions import Aside, Conversation, Load
from skillgauge.records.transcript import Answered, AnyEvent, Called, Refused, Replied
from skillgauge.settings.schemas import Json

_SUBAGENT_TOOLS = ("Agent", "Task")
_COMPACTED = Aside(
    text="The conversation was compacted here, so the assistant may have lost details of what came before."
)
_INTERRUPTED = Aside(text="The user interrupted the assistant here.")
_NO_STEPS = Aside(text="[cut: the steps of that subagent were not saved]", is_gap=True)


def conversations_in(file: str, folder_names: Sequence[str]) -> Iterator[Conversation]:
    """Yield the file's conversation if it loaded a skill from a folder of one of these names.

    A subagent's file is a conversation of its own, which is how a forked or preloaded skill is found.
    """
    spellings = {*folder_names, *(json.dumps(name)[1:-1] for name in folder_names)}
    names = b"|".join(re.escape(name.encode(errors="replace")) for name in spellings)
    loaded = re.compile(rb"Base directory for this skill: [^\n\"]{0,1000}?(?:%b)" % names)
    with suppress(OSError), open(file, "rb") as stream:
        if any(map(loaded.search, stream)):
            yield _Reader(Path(file)).conversation()


class _Reader:
    """Reads one file. To nest a subagent's steps, pass the id of the call that started it as `subagent`."""

    def __init__(self, file: Path, subagent: str | None = None) -> None:
        self._file, self._subagent, self._is_agent = file, subagent, file.parent.name == "subagents"
        self._events: list[AnyEvent | Aside] = []
        self._loads: list[Load] = []
        self._calls: dict[str, Called] = {}
        self._progress: dict[str, list[AnyEvent]] = {}
        self._command = ""

    def conversation(self) -> Conversation:
        seen = set[object]()
        for line in _lines(self._file):
            with suppress(*MISSHAPEN):
                if not line.get("uuid") or line["uuid"] not in seen:
                    seen.add(line.get("uuid"))
                    self._take(line)
        return Conversation(file=str(self._file), events=self._events, loads=self._loads)

    def _take(self, line: Json) -> None:
        match line:
            case {"type": "progress", "data": {"type": "agent_progress", "message": dict(inner)}}:
                call = str(line.get("parentToolUseID"))
                self._progress.setdefault(call, []).extend(events_in(inner | {"parent_tool_use_id": call}))
            case {"type": "attachment", "attachment": {"type": "queued_command", "commandMode": "prompt"} as queued}:
                self._from_user(queued, text_of(queued["prompt"]))
            case {"type": "system", "subtype": "local_command", "content": str(text)}:
                self._from_user(line, text)
            case {"type": "user", "isCompactSummary": True}:
                self._events.append(_COMPACTED)
            case {"type": "user", "isMeta": True}:
                self._injected(line, text_of(line["message"]["content"]))
            case {"type": "user" | "assistant"}:
                inline = "agent" if line.get("isSidechain") and not self._is_agent else None
                events = list(events_in(line | {"parent_tool_use_id": self._subagent or inline}))
                for event in events:
                    self._add(event, line)
                if line["type"] == "user" and not (events or inline):
                    self._from_user(line, text_of(line["message"]["content"]))

    def _add(self, event: AnyEvent, line: Json) -> None:
        if isinstance(event, Called):
            self._calls[event.id] = event
        elif isinstance(event, Answered) and (call := self._calls.get(event.id)):
            result = line.get("toolUseResult")
            agent = result.get("agentId") if isinstance(result, dict) else None
            if agent or (call.tool in _SUBAGENT_TOOLS and not event.failed):
                self._events += self._steps_of(call, agent) or self._progress.get(call.id) or [_NO_STEPS]
            if event.failed and event.text.startswith(REJECTION):
                self._events.append(Refused(id=event.id, subagent=event.subagent))
        self._events.append(event)

    def _steps_of(self, call: Called, agent: object) -> Sequence[AnyEvent | Aside]:
        folder = self._file.parent if self._is_agent else self._file.with_suffix("") / "subagents"
        file = folder / f"agent-{agent}.jsonl"
        if not re.fullmatch(r"[\w-]+", str(agent)) or file == self._file or not file.is_file():
            return ()
        return _Reader(file, call.id).conversation().events

    def _from_user(self, line: Json, text: str) -> None:
        if not text or self._subagent or not is_human(line) or text.startswith(NOT_TYPED):
            return
        if text.startswith(INTERRUPT):
            self._events.append(_INTERRUPTED)
        elif text.startswith("<local-command"):
            is_loaded = self._loads and self._loads[-1].place == len(self._events)
            if self._command and isinstance(self._events[-1], Replied) and not is_loaded:
                self._events.pop()  # a built-in command, such as /model, asks nothing of the assistant
            self._command = ""
        else:
            self._command = name[1].strip() if (name := COMMAND_NAME.search(text)) else ""
            self._events.append(Replied(text=typed_text(text)))

    def _injected(self, line: Json, text: str) -> None:
        """Note a load, if the text that Claude Code added is a skill's."""
        if self._subagent or not (base := BASE_FOLDER.search(text[:2000])):
            return
        call, folder = self._calls.get(line.get("sourceToolUseID") or ""), base[1].strip()
        if self._is_agent and not self._events:
            self._events += self._request_before(line)
        preloaded = COMMAND_NAME.search(text[:500])
        load = Load(
            id=call.id if call else str(line.get("uuid") or f"{self._file}:{len(self._events)}"),
            name=chosen_in(call) if call else preloaded[1] if preloaded else self._command or Path(folder).name,
            folder=folder,
            working_folder=str(line.get("cwd") or ""),
            at=time_of(line),
            text=text,
            place=len(self._events),
        )
        self._loads.append(load)

    def _request_before(self, first: Json) -> list[Replied]:
        """Return the user's last words before a fork began. They are only in the main conversation's file."""
        main = _Reader(self._file.parent.parent.with_suffix(".jsonl"))
        for line in _lines(main._file):
            if line.get("type") == "user" and str(line.get("timestamp")) <= str(first.get("timestamp")):
                with suppress(*MISSHAPEN):
                    main._take(line)
        return [event for event in main._events if isinstance(event, Replied)][-1:]


def _lines(file: Path) -> Iterator[Json]:
    """Yield each line that is a JSON object. Replace half an emoji, which JavaScript writes where it cuts a text."""
    with suppress(OSError), file.open(encoding="utf-8-sig", errors="replace", newline="\n") as stream:
        for raw in stream:
            with suppress(*MISSHAPEN):
                line = json.loads(raw)
                if "\\ud" in raw:
                    line = json.loads(json.dumps(line, ensure_ascii=False).encode(errors="replace"))
                if isinstance(line, dict):
                    yield line
