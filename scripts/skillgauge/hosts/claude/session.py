"""One `claude -p` process that takes prompt after prompt in stream-json."""

import json
import re
import tempfile
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from skillgauge.hosts.base import Content
from skillgauge.hosts.process import JsonProcess
from skillgauge.records.outcome import CallFailed
from skillgauge.records.scene import Turn
from skillgauge.scene.reaper import GRACE_S, scratch_folder
from skillgauge.settings.schemas import Json

_PROTOCOL = ("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
_ISOLATION = ("--strict-mcp-config", "--no-session-persistence")
# With `ask: ["*"]` every tool call comes to us for permission, whatever a skill's `allowed-tools` says.
_PERMISSIONS = ("--permission-mode", "default", "--permission-prompt-tool", "stdio")
_CONTROL_TIMEOUT_S = 10
_COST_TIMEOUT_S = 2
_POLL_S = 0.05
_LONGEST_HOLD_S = 1800
_ASK_THE_HOST = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "ask"}}


@dataclass(frozen=True, kw_only=True)
class Launch:
    """How to start a session in `folder`. `project` is a folder whose .claude/skills is loaded.

    `system_prompt` replaces Claude Code's own, and `appended_prompt` follows it. With `verbatim`, Claude Code is asked
    to expand no slash command or @file in a prompt. `servers` has the tools of each MCP server that we play.

    With `inline_shell`, a hook of ours sends the calls to us, since the rule that does so would stop a skill's shell.
    With `own_workspace`, the session works in a new folder below `folder`, which ends with it. Its settings,
    which may hold the login, are written below `scratch`. A session that holds an `opening` serves only the trials
    that have the same.
    """

    binary: Path
    folder: Path
    environment: Mapping[str, str]
    settings: Mapping[str, object]
    model: str | None
    plugins: tuple[Path, ...] = ()
    project: Path | None = None
    max_turns: int = 1
    system_prompt: str | None = None
    appended_prompt: str = ""
    flags: tuple[str, ...] = ()
    verbatim: bool = True
    user_settings: bool = False
    servers: Mapping[str, Sequence[Json]] = field(default_factory=dict)
    inline_shell: bool = False
    own_workspace: bool = False
    scratch: Path | None = None
    opening: str = ""

    def command(self, private: Path) -> list[str]:
        """Settings and prompts go into files in `private`: they may be secret or long, and arguments are public."""

        def in_file(flag: str, text: str) -> list[str]:
            (private / flag).write_text(text, encoding="utf-8", errors="replace")
            return [f"--{flag}", str(private / flag)]

        servers = {name: {"type": "sdk", "name": name} for name in self.servers}
        return [
            str(self.binary),
            *(in_file("mcp-config", json.dumps({"mcpServers": servers})) if servers else []),
            *(*_PROTOCOL, "--include-partial-messages", *_ISOLATION, *_PERMISSIONS, *self.flags),
            *(
                "--setting-sources",
                "user" if self.user_settings else "project" if self.project else "",
                "--max-turns",
                str(self.max_turns),
            ),
            *in_file(
                "settings", json.dumps({**self.settings, "permissions": {"ask": [] if self.inline_shell else ["*"]}})
            ),
            *([] if self.system_prompt is None else in_file("system-prompt-file", self.system_prompt)),
            *(in_file("append-system-prompt-file", self.appended_prompt) if self.appended_prompt else []),
            *([f"--model={self.model}"] if self.model else []),
            *([f"--add-dir={self.project}"] if self.project not in (None, self.folder) else []),
            *(word for plugin in self.plugins for word in ("--plugin-dir", str(plugin))),
        ]


class Session:
    """A running CLI that starts no hook or MCP server, nor a tool unasked. One thread uses it; any may close it."""

    def __init__(self, launch: Launch) -> None:
        self.launch, self.folder = launch, launch.folder
        self.is_opened = False
        self.prompts_sent = 0
        self.cost_usd = 0.0
        self._put_off: deque[Json] = deque()
        self.waiting_since: float | None = None
        self._message_ids: list[str] = []
        self._can_rewind = True
        with ExitStack() as stack:
            command = launch.command(stack.enter_context(scratch_folder(launch.scratch)))
            if launch.own_workspace:
                own = tempfile.TemporaryDirectory(dir=launch.folder, ignore_cleanup_errors=True)
                self.folder = Path(stack.enter_context(own), "workspace")
                self.folder.mkdir()
            self._process = JsonProcess("Claude Code", command, self.folder, launch.environment)
            self._resources = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def initialize(self, timeout_s: float) -> Json:
        hooks = {"hooks": {"PreToolUse": [{"hookCallbackIds": ["ask"]}]}} if self.launch.inline_shell else {}
        return self.control("initialize", timeout_s, **hooks)

    def seed(self, history: Sequence[Turn], timeout_s: float) -> None:
        """Put earlier turns in place, at no model call. Sent without waiting, they would arrive out of order."""
        deadline = time.monotonic() + timeout_s
        for turn in history:
            if turn.role == "assistant":
                self._can_rewind &= bool(self._message_ids)
                self._process.send({"type": "assistant", "message": {"role": "assistant", "content": turn.blocks}})
                continue
            self._say(turn.blocks, shouldQuery=False)
            while (kind := self._next(deadline, timeout_s).get("type")) != "result":
                if kind == "assistant":
                    raise CallFailed("unusable", "this Claude Code cannot be given a history; update it")

    def ask(
        self, prompt: Content, timeout_s: float, *, as_command: bool = False, is_held: Callable[[], bool] = bool
    ) -> Iterator[Json]:
        """Send a prompt, and yield events up to its result.

        While the caller holds back an answer, an empty event comes several times a second, and no time limit runs.
        """
        deadline, held_s = time.monotonic() + timeout_s, 0.0
        self.prompts_sent += 1
        self._put_off.clear()
        self._say(prompt, **({"client_composed": False} if as_command else {}))
        while True:
            if is_held() and held_s < _LONGEST_HOLD_S and not self._put_off and not self._process.has_unread:
                time.sleep(_POLL_S)
                held_s = min(held_s + _POLL_S, _LONGEST_HOLD_S)
                yield {}
                continue
            event = self._put_off.popleft() if self._put_off else self._next(deadline + held_s, timeout_s)
            if time.monotonic() > deadline + held_s:  # an answer that never stops streaming
                raise self._process.timed_out(timeout_s)
            if event.get("subtype") == "init":
                self.waiting_since = time.monotonic()
            yield event
            if event.get("type") == "result":
                self.waiting_since, self.cost_usd = None, event.get("total_cost_usd") or self.cost_usd
                return

    def permit(self, request: Json, refusal: str | None, *, interrupt: bool, added: Json | None = None) -> None:
        """Allow the call that a `control_request` asks about, or refuse it. `interrupt` then ends the turn too."""
        answer = (
            {"behavior": "allow", "updatedInput": request["request"].get("input", {}) | (added or {})}
            if refusal is None
            else {"behavior": "deny", "message": refusal, "interrupt": interrupt}
        )
        self._respond(request, answer)

    def serve(self, request: Json, result: Json) -> None:
        """Answer a message to one of the launch's servers."""
        message_id = request["request"]["message"].get("id", 0)
        self._respond(request, {"mcp_response": {"jsonrpc": "2.0", "id": message_id, "result": result}})

    def interrupt(self) -> None:
        """End the running turn. Its result still arrives."""
        self._process.send({"type": "control_request", "request_id": "interrupt", "request": {"subtype": "interrupt"}})

    def control(self, subtype: str, timeout_s: float, **fields: object) -> Json:
        """Make a control request, and return its answer, which is empty when it is refused."""
        request_id, deadline = str(uuid.uuid4()), time.monotonic() + timeout_s
        self._process.send(
            {"type": "control_request", "request_id": request_id, "request": {"subtype": subtype, **fields}}
        )
        while True:
            event = self._next(deadline, timeout_s)
            response = event.get("response")
            if isinstance(response, dict) and response.get("request_id") == request_id:
                return response.get("response") or {}
            self._put_off.append(event)

    def ask_cost(self) -> float | None:
        """Return the cost of all the process's finished requests. `get_usage` has a number, but also goes online."""
        amount = re.search(r"\$(\d+\.\d+)", str(self.control("get_session_cost", _COST_TIMEOUT_S).get("text")))
        return float(amount[1]) if amount else None

    @property
    def unread(self) -> tuple[Json, ...]:
        """The events that came during a control request, and that `ask` has yet to yield."""
        return tuple(self._put_off)

    def keep_opening(self) -> None:
        """Make what has been said so far the point that a rewind goes back to."""
        self.is_opened, self._message_ids = True, []

    def retire(self) -> None:
        """Let the process take no other conversation."""
        self._can_rewind = False

    def rewind(self) -> bool:
        """Forget the conversation. False means that the process cannot take another: rewinding is not a public API."""
        ids, self._message_ids = self._message_ids, []
        if not ids or not self._can_rewind:
            return self._can_rewind
        place = {"target_message_uuid": ids[0], "last_seen_user_message_uuid": ids[-1]}
        try:
            return bool(self.control("rewind_conversation", _CONTROL_TIMEOUT_S, **place).get("rewound"))
        except CallFailed:
            return False

    def reload(self, name: str, description: str) -> bool:
        """Read the skills again, and tell whether the one listed as `name` now has this description."""
        if self.is_opened:  # the old list is part of its opening
            return False
        try:
            answer = self.control("reload_plugins" if ":" in name else "reload_skills", _CONTROL_TIMEOUT_S)
        except CallFailed:
            return False
        # The CLI puts the source of a command, in brackets, before or after its description.
        shown = re.compile(rf"(?:\([^()]*\) )?{re.escape(description)}(?: \([^()]*\))?")
        listed = (
            entry for entry in (*answer.get("commands", ()), *answer.get("skills", ())) if entry.get("name") == name
        )
        return any(shown.fullmatch(entry.get("description", "")) for entry in listed)

    def terminate(self) -> None:
        """Ask the process to end, without waiting. After SIGKILL it would leave a socket and registry files."""
        self._process.terminate()

    def close(self) -> None:
        self._process.close(GRACE_S)
        self._resources.close()

    def _say(self, content: Content, **how: bool) -> None:
        self._message_ids.append(str(uuid.uuid4()))
        line = {"type": "user", "uuid": self._message_ids[-1], "client_composed": self.launch.verbatim, **how}
        self._process.send({**line, "message": {"role": "user", "content": content}})

    def _respond(self, request: Json, answer: Mapping[str, object]) -> None:
        response = {"subtype": "success", "request_id": request.get("request_id"), "response": answer}
        self._process.send({"type": "control_response", "response": response})

    def _next(self, deadline: float, timeout_s: float) -> Json:
        """Return the next event, after answering any that always get the same answer and may come at any time."""
        while True:
            match event := self._process.receive(deadline, timeout_s):
                case {"request": {"subtype": "hook_callback"}}:
                    self._respond(event, _ASK_THE_HOST)
                case {"request": {"server_name": name, "message": message}} if message.get("method") != "tools/call":
                    self.serve(event, self._introduction(name, message))
                case _:
                    return event

    def _introduction(self, server: str, message: Json) -> Json:
        if message.get("method") == "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": server, "version": "1"}}
            return {"protocolVersion": message["params"]["protocolVersion"], **about}
        return {"tools": self.launch.servers[server]} if message.get("method") == "tools/list" else {}
