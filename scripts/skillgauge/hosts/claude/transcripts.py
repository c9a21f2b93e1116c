"""The transcripts that Claude Code keeps, streamed as prompts with the events that followed each.

The format is no promised interface, so whatever is not understood is counted and skipped.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache, partial
from typing import BinaryIO

import msgspec

from skillgauge.hosts.claude.stream import LISTED_ENTRY, chosen_in, events_in, load_in
from skillgauge.hosts.sessions import FileCall, PromptKind, RealTurn, SkillUse
from skillgauge.records.model_names import tokens_in
from skillgauge.records.transcript import ASK, Answered, Called, ToolCall, is_main_message
from skillgauge.records.usage import FailureCause
from skillgauge.settings.files import Unreadable, read_text
from skillgauge.settings.schemas import Json

_LONGEST_LINE_BYTES = 32 * 1024**2  # the API takes no larger request
_LONGEST_NAME = 128
_KEPT_CHARS = 2000
_PLACE_KEYS = ("command", "file_path", "notebook_path", "path", "output_mode")
_BOOKKEEPING = frozenset(
    """agent-color agent-name agent-setting ai-title api-request api-request-blob api-request-route api-request-shape
    atis-latch bridge-session call-started cost-state custom-title file-history-snapshot last-prompt mode
    permission-mode pr-link queue-operation summary tag tools-used worktree-state""".split()  # noqa: SIM905
)
_ASKS = f'"{ASK}"'.encode()
INTERRUPT, REJECTION = "[Request interrupted by user", "The user doesn't want to"
_CAVEATS = ("<local-command-caveat>", "Caveat: The messages below")
_OUTPUT = ("<local-command-stdout>", "<local-command-stderr>")
NOT_TYPED = ("<task-notification>", "<bash-input>", "<bash-stdout>", "<bash-stderr>")
_ADDED = re.compile(r"<(system-reminder|ide_\w+)>.*?(?:</\1>|\Z)", re.DOTALL)
COMMAND_NAME = re.compile(r"<command-name>\s*/?([^<]*)</command-name>")
_COMMAND_ARGUMENTS = re.compile(r"<command-args>(.*)</command-args>", re.DOTALL)
BASE_FOLDER = re.compile(r"Base directory for this skill: (.+)")
_SKILL_FILE = re.compile(r"(.*)[/\\]SKILL\.md")
_PRINTED_SKILL_FILE = re.compile(r"""\b(?:cat|head|sed -n)\s(?:[^|;&>\n]*?[\s"'])?([^\s"'>]*)/SKILL\.md""")
_CAUSES: dict[str, FailureCause] = {
    "Unknown skill": "unknown",
    "disable-model-invocation": "user-only",
    "built-in CLI command": "built-in",
    "not a prompt-based": "built-in",
    "Execute skill": "not-approved",
    REJECTION: "refused",
    INTERRUPT: "refused",
    "permission check failed": "shell",
    "InputValidationError": "bad-input",
}
MISSHAPEN = (ValueError, TypeError, AttributeError, LookupError, RecursionError)


class _MessageHead(msgspec.Struct, gc=False):
    id: str | None = None
    model: str | None = None


class _LineHead(msgspec.Struct, gc=False, rename="camel"):
    """Enough to tell whether a line matters. The rest is checked as JSON and passed over, and builds no object."""

    type: str = ""
    is_sidechain: bool | None = None
    message: _MessageHead | str | None = None


_decode_head = msgspec.json.Decoder(_LineHead).decode
_entry_tokens = lru_cache(4096)(tokens_in)


class TranscriptReader:
    """Reads one file. A turn's events are its Skill calls, with no result's text, and `with_words` its last words."""

    def __init__(self, name: str, *, with_words: bool) -> None:
        self.sound_lines = self.damaged_lines = self.unknown_events = 0
        self._name, self._with_words = name, with_words
        self._turn: RealTurn | None = None
        self._ended: list[RealTurn] = []
        self._calls: dict[str, SkillUse] = {}
        self._file_calls: dict[str, ToolCall] = {}
        self._skill_folders = {b"/skills/"}  # a subagent's file does not say which skills its parent has loaded
        self._unanswered: set[str] = set()
        self._command: SkillUse | None = None
        self._entries: Mapping[str, str] | None = None
        self._listed: Mapping[str, int] | None = None
        self._model: str | None = None
        self._request: str | None = None
        self._last_words = b""
        self._follows_caveat = self._follows_summary = False

    def turns(self, stream: BinaryIO) -> Iterator[RealTurn]:
        """Yield each turn as it ends. A call's outcome may still be filled in after that."""
        pieces = iter(partial(stream.readline, _LONGEST_LINE_BYTES), b"")
        for raw in pieces:
            try:
                self._take(raw)
            except MISSHAPEN:
                self._take_mended(raw, pieces)
            if self._ended:
                yield self._ended.pop()
        self._end_turn()
        yield from self._ended

    def _take_mended(self, raw: bytes, pieces: Iterator[bytes]) -> None:
        """Try a laxer parser: JavaScript writes half an emoji where it cuts a text, and an editor may add a BOM."""
        if len(raw) == _LONGEST_LINE_BYTES:
            while not raw.endswith(b"\n"):
                raw = next(pieces, b"\n")
            self.damaged_lines += 1
        elif raw.strip():
            try:
                line = json.loads(raw.decode("utf-8-sig", "replace"))
                self._take(json.dumps(line, ensure_ascii=False).encode(errors="replace"))
            except MISSHAPEN:
                self.damaged_lines += 1

    def _take(self, raw: bytes) -> None:
        """Decode a line if it can matter. Quotes inside a JSON string are escaped, so no text passes for a key."""
        head = _decode_head(raw)
        if head.type == "assistant":
            self._assistant(head, raw)
        elif head.type == "user":
            is_wanted = self._unanswered or b'"tool_result"' not in raw
            if is_wanted or (self._with_words and b'"is_error"' in raw):
                self._user(msgspec.json.decode(raw))
        elif head.type == "attachment":
            if not head.is_sidechain and (b'"skill_listing"' in raw or b'"queued_command"' in raw):
                self._attachment(msgspec.json.decode(raw))
        elif head.type == "progress":
            if (self._unanswered or b'"Skill"' in raw) and b'"agent_progress"' in raw:
                line = msgspec.json.decode(raw)
                self._note_events(line | line["data"]["message"] | {"isSidechain": True})
        elif head.type == "system":
            if self._command and b'"local_command"' in raw:
                self._local_output(str(msgspec.json.decode(raw).get("content")))
        elif head.type not in _BOOKKEEPING:
            self.unknown_events += 1
        self.sound_lines += 1

    def _assistant(self, head: _LineHead, raw: bytes) -> None:
        turn, message = self._turn or self._open(msgspec.json.decode(raw), "none"), head.message
        if not isinstance(message, _MessageHead):
            raise ValueError("no message")
        if not head.is_sidechain and message.model != "<synthetic>":
            turn.requests += message.id is None or message.id != self._request
            self._request, self._command, self._model = message.id, None, message.model
            if self._with_words and (b'"text"' in raw or _ASKS in raw):
                self._last_words = raw
        if raw.find(b'"tool_use"') < 0:  # no call. On bytes, `find` is faster than `in`
            return
        if raw.find(b'"Skill"') >= 0 or raw.find(b"SKILL.md") >= 0:
            self._note_events(msgspec.json.decode(raw))
        for folder in self._skill_folders:  # a generator here would slow `usage` by a tenth
            if raw.find(folder) >= 0 and not self._with_words:
                self._note_file_calls(msgspec.json.decode(raw), turn)
                break

    def _note_file_calls(self, line: Json, turn: RealTurn) -> None:
        for call in (event for event in events_in(line) if isinstance(event, Called)):
            given: Json = {
                key: value[:_KEPT_CHARS]
                for key, value in call.input.items()
                if key in _PLACE_KEYS and isinstance(value, str)
            }
            kept = ToolCall(name=call.tool, input=given, result="", refused=False, failed=False, said_before="")
            turn.file_calls.append(FileCall(time_of(line), kept, str(line.get("cwd") or "")))
            self._file_calls[call.id] = kept
            self._unanswered.add(call.id)

    def _note_events(self, line: Json) -> None:
        turn, is_main = self._turn or self._open(line, "none"), is_main_message(line)
        for event in events_in(line if is_main else line | {"parent_tool_use_id": line.get("agentId") or "agent"}):
            if isinstance(event, Answered):
                self._answer(event, turn)
            elif isinstance(event, Called) and event.tool == "Skill":
                turn.events += filter(None, (event, load_in(event)))
                turn.uses.append(use := self._call(event, line, turn))
                self._calls[use.id] = use
                self._unanswered.add(use.id)
            elif isinstance(event, Called) and (folder := _skill_folder_read(event)):
                folder = os.path.normpath(os.path.join(line.get("cwd") or "", folder))
                name = re.split(r"[/\\]", folder)[-1]
                turn.loads.append(use := replace(self._call(event, line, turn), name=name, by="read", folder=folder))
                self._calls[use.id] = use
                self._unanswered.add(use.id)

    def _call(self, call: Called, line: Json, turn: RealTurn) -> SkillUse:
        return SkillUse(
            id=str(call.id or self._id_of(line)),
            name=_as_name(chosen_in(call)) if isinstance(call.input.get("skill"), str) else "",
            by="model",
            at=time_of(line),
            request=turn.requests,
            in_subagent=bool(call.subagent),
        )

    def _answer(self, answer: Answered, turn: RealTurn) -> None:
        if answer.failed and not answer.subagent and answer.text.startswith((REJECTION, INTERRUPT)):
            self._stop(turn)
        if call := self._file_calls.pop(answer.id, None):
            self._unanswered.discard(answer.id)
            call["failed"], call["refused"] = answer.failed, answer.text.startswith(REJECTION)
            call["result"] = answer.text[:_KEPT_CHARS] if answer.failed or call["name"] == "Grep" else ""
        if use := self._calls.get(answer.id):
            self._unanswered.discard(answer.id)
            use.is_answered, use.failure = True, _cause_of(answer.text) if answer.failed else None
            turn.events.append(Answered(id=answer.id, text="", failed=answer.failed, subagent=answer.subagent))

    def _user(self, line: Json) -> None:
        content = line["message"]["content"]
        if not isinstance(content, str) and any(block.get("type") == "tool_result" for block in content):
            return self._note_events(line)
        text = text_of(content)
        if line.get("isMeta") and line.get("isSidechain") and "<skill-format>" in text[:500]:
            self._preloaded(line, text)
        elif line.get("isMeta"):
            self._added_by_claude_code(line, text)
        elif line.get("isCompactSummary"):
            self._follows_summary = True
        elif is_main_message(line) and is_human(line) and not text.startswith(NOT_TYPED):
            self._from_user(line, text, content)
        if not self._turn:
            self._open(line, "none")
        return None

    def _preloaded(self, line: Json, text: str) -> None:
        """Note the skills that an agent gets at its start. The file beside this one names the agent."""
        name, base, agent = COMMAND_NAME.search(text), BASE_FOLDER.search(text), ""
        with suppress(Unreadable, *MISSHAPEN):
            agent = _as_name(json.loads(read_text(f"{os.path.splitext(self._name)[0]}.meta.json"))["agentType"])
        use = SkillUse(
            id=self._id_of(line),
            name=_as_name(name[1]) if name else "",
            by="preload",
            at=time_of(line),
            folder=base[1].strip() if base else "",
            agent=agent,
        )
        (self._turn or self._open(line, "none")).loads.append(use)

    def _added_by_claude_code(self, line: Json, text: str) -> None:
        use = self._calls.get(line.get("sourceToolUseID") or "")
        if text.startswith(_CAVEATS):
            self._follows_caveat, self._command = True, None
        elif self._command and self._turn and not use:
            self._turn.kind, self._turn.uses = "slash", [use := self._command]
            self._command = None
        if use and (base := BASE_FOLDER.match(text)):
            use.folder = base[1].strip()
            self._skill_folders |= set() if "/skills/" in use.folder else {use.folder.encode(errors="replace")}

    def _from_user(self, line: Json, text: str, content: str | list[Json]) -> None:
        follows_caveat, self._follows_caveat = self._follows_caveat, False
        if text.startswith(INTERRUPT):
            self._stop(self._turn or self._open(line, "none"))
        elif text.startswith(_OUTPUT):
            self._local_output(text)
        elif text.startswith(("<command-name>", "<command-message>")) and (name := COMMAND_NAME.search(text)):
            self._command = self._slash(line, typed_text(text), name[1], is_skill=text.startswith("<command-message>"))
        elif follows_caveat and text.startswith("/"):  # a skill with `context: fork` has no tags
            self._slash(line, text, text.split()[0][1:], is_skill=True)
        else:
            self._prompt(line, "plan" if line.get("planContent") else "typed", content)

    def _slash(self, line: Json, text: str, name: str, *, is_skill: bool) -> SkillUse:
        """Start a slash command's turn. The order of its tags gives its kind, which later lines may correct."""
        turn = self._open(line, "slash" if is_skill else "built-in", text)
        use = SkillUse(id=turn.id, name=_as_name(name), by="user", at=turn.at, is_answered=True)
        turn.uses = [use] if is_skill else []
        return use

    def _local_output(self, text: str) -> None:
        """Read a command's output. A skill that fails to load looks like a failed built-in, and counts as one."""
        if self._command and self._turn and text.startswith(_OUTPUT):
            self._command.failure = _cause_of(text)
            self._turn.kind, self._turn.uses = "built-in", [self._command] if text.startswith(_OUTPUT[1]) else []
            self._command = None

    def _attachment(self, line: Json) -> None:
        match line["attachment"]:
            case {"type": "queued_command", "commandMode": "prompt", "prompt": prompt} as queued:
                if is_human(queued) and not queued.get("isMeta") and not text_of(prompt).startswith(NOT_TYPED):
                    self._prompt(line, "queued", prompt)
            case {"type": "skill_listing"} as listing:
                entries = _entries(listing.get("content") or "", tuple(listing.get("names") or ()))
                is_whole = self._entries is None or listing.get("isInitial")
                self._entries, self._listed = entries if is_whole else {**(self._entries or {}), **entries}, None

    def _prompt(self, line: Json, kind: PromptKind, content: str | list[Json]) -> None:
        has_attachments = not isinstance(content, str) and any(block.get("type") != "text" for block in content)
        if (text := text_of(content)) or has_attachments:
            self._open(line, kind, text).has_attachments = has_attachments

    def _open(self, line: Json, kind: PromptKind, text: str = "") -> RealTurn:
        self._end_turn()
        self._command = None
        if kind != "queued":  # a call that was cut off would have every later result decoded
            self._unanswered.clear()
        self._turn = RealTurn(
            id=self._id_of(line),
            kind=kind,
            at=time_of(line),
            text=text if self._with_words else "",
            working_folder=str(line.get("cwd") or ""),
            session=str(line.get("sessionId") or self._name),
            is_scripted=line.get("entrypoint") == "sdk-cli",
            follows_summary=self._follows_summary,
        )
        return self._turn

    def _end_turn(self) -> None:
        """Finish a turn, giving it the skill list, which the file has only after the prompt."""
        if self._turn:
            with suppress(*MISSHAPEN):
                events = events_in(msgspec.json.decode(self._last_words)) if self._last_words else ()
                self._turn.events += [event for event in events if not isinstance(event, Called) or event.tool == ASK]
            if self._entries is not None and self._listed is None:
                self._listed = {name: _entry_tokens(entry, self._model) for name, entry in self._entries.items()}
            self._turn.listed, self._last_words = self._listed, b""
            self._ended.append(self._turn)

    def _id_of(self, line: Json) -> str:
        return str(line.get("uuid") or f"{self._name}:{self.sound_lines}")

    @staticmethod
    def _stop(turn: RealTurn) -> None:
        turn.stopped_in = turn.requests if turn.stopped_in is None else turn.stopped_in


def _skill_folder_read(call: Called) -> str | None:
    """Return the folder whose SKILL.md a call opens, with Read or by printing it in the shell."""
    if call.tool == "Read":
        found = _SKILL_FILE.fullmatch(str(call.input.get("file_path")))
    else:
        found = _PRINTED_SKILL_FILE.search(str(call.input.get("command"))[:1000]) if call.tool == "Bash" else None
    return found[1] if found else None


def typed_text(text: str) -> str:
    """Return a prompt as it was typed, which for a slash command is without its tags."""
    if not (text.startswith("<command-") and (name := COMMAND_NAME.search(text))):
        return text
    arguments = _COMMAND_ARGUMENTS.search(text)
    return f"/{name[1]} {arguments[1] if arguments else ''}".strip()


def is_human(line: Json) -> bool:
    origin = line.get("origin")
    return not isinstance(origin, dict) or origin.get("kind", "human") == "human"


def text_of(content: str | list[Json]) -> str:
    """Return a message's text without the reminders and the editor's selection that were put round it."""
    text = content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content)
    return _ADDED.sub("", text).strip()


def time_of(line: Json) -> datetime | None:
    try:
        time = datetime.fromisoformat(line["timestamp"])
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (KeyError, TypeError, ValueError, OverflowError):
        return None


def _as_name(text: str) -> str:
    """Return a skill's name, but not a whole request that the model put in its place."""
    return text.strip() if len(text) <= _LONGEST_NAME and len(text.split()) <= 3 else ""


def _cause_of(result: str) -> FailureCause:
    return next((cause for sign, cause in _CAUSES.items() if sign in result[:500]), "other")


@lru_cache(64)
def _entries(listing: str, names: tuple[str, ...]) -> dict[str, str]:
    entries = {entry[1]: entry[0] for entry in LISTED_ENTRY.finditer(listing)}
    return {name: entries.get(name, f"- {name}") for name in names} if names else entries
