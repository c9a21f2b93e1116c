"""One `claude -p` process that takes prompt after prompt in stream-json."""

import json
import os
import queue
import re
import signal
import subprocess
import tempfile
import threading
import time
import uuid
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self

from skillgauge.claude.reaper import GRACE_S, guarded, scratch_folder
from skillgauge.records.outcome import Cause, Unmeasured
from skillgauge.settings.schemas import Json

_PROTOCOL = ("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
_ISOLATION = ("--strict-mcp-config", "--no-session-persistence")
# With `ask: ["*"]` every tool call comes to us for permission, whatever a skill's `allowed-tools` says.
_PERMISSIONS = ("--permission-mode", "default", "--permission-prompt-tool", "stdio")
Content = str | Sequence[Mapping[str, object]]
_REWIND_TIMEOUT_S = 10
_COST_TIMEOUT_S = 2


@dataclass(frozen=True, kw_only=True)
class Launch:
    """How to start a session in `folder`. `project` is a folder whose .claude/skills is loaded.

    `system_prompt` replaces Claude Code's own, and `appended_prompt` follows it. With `verbatim`, Claude Code is asked
    to expand no slash command or @file in a prompt.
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

    def command(self, private: Path) -> list[str]:
        """Settings and prompts go into files in `private`: they may be secret or long, and arguments are public."""

        def in_file(flag: str, text: str) -> list[str]:
            (private / flag).write_text(text, encoding="utf-8", errors="replace")
            return [f"--{flag}", str(private / flag)]

        return [
            str(self.binary),
            *(*_PROTOCOL, *_ISOLATION, *_PERMISSIONS, *self.flags),
            *(
                "--setting-sources",
                "user" if self.user_settings else "project" if self.project else "",
                "--max-turns",
                str(self.max_turns),
            ),
            *in_file("settings", json.dumps({**self.settings, "permissions": {"ask": ["*"]}})),
            *([] if self.system_prompt is None else in_file("system-prompt-file", self.system_prompt)),
            *(in_file("append-system-prompt-file", self.appended_prompt) if self.appended_prompt else []),
            *([f"--model={self.model}"] if self.model else []),
            *([f"--add-dir={self.project}"] if self.project not in (None, self.folder) else []),
            *(word for plugin in self.plugins for word in ("--plugin-dir", str(plugin))),
        ]


class SessionLost(Exception):
    """The process ended, hung or could not start, and is of no more use."""

    def __init__(self, cause: Cause, detail: str, cost_usd: float | None = None) -> None:
        super().__init__(detail)
        self.outcome = Unmeasured(cause=cause, detail=detail, cost_usd=cost_usd)


class Session:
    """A running CLI that starts no hook or MCP server, nor a tool unasked. One thread uses it; any may close it."""

    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.prompts_sent = 0
        self.cost_usd = 0.0
        self._put_off: deque[Json] = deque()
        self.waiting_since: float | None = None
        self._events: queue.SimpleQueue[Json | None] = queue.SimpleQueue()
        self._prompt_id: str | None = None
        self._closing = threading.Lock()
        with ExitStack() as stack:
            command = launch.command(stack.enter_context(scratch_folder()))
            self._stderr = stack.enter_context(tempfile.TemporaryFile())
            try:
                self._process = subprocess.Popen(
                    command,
                    cwd=launch.folder,
                    env={**launch.environment, "PWD": str(launch.folder)},
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=self._stderr,
                    start_new_session=True,
                )
            except OSError as error:
                raise SessionLost("setup", f"{launch.binary} did not start: {error.strerror}", 0.0) from error
            stack.enter_context(guarded(self._process.pid))
            self._resources = stack.pop_all()
        threading.Thread(target=self._read, args=(self._process.stdout,), daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def ask(self, prompt: Content, timeout_s: float) -> Iterator[Json]:
        """Send a prompt, and yield events up to its result."""
        deadline = time.monotonic() + timeout_s
        self._prompt_id = str(uuid.uuid4())
        self.prompts_sent += 1
        message = {"role": "user", "content": prompt}
        self._put_off.clear()
        self._send(
            {"type": "user", "uuid": self._prompt_id, "client_composed": self.launch.verbatim, "message": message}
        )
        while True:
            event = self._put_off.popleft() if self._put_off else self._next(deadline, timeout_s)
            if event.get("subtype") == "init":
                self.waiting_since = time.monotonic()
            yield event
            if event.get("type") == "result":
                self.waiting_since, self.cost_usd = None, event.get("total_cost_usd") or self.cost_usd
                return

    def permit(self, request: Json, refusal: str | None, *, interrupt: bool) -> None:
        """Allow the call that a `control_request` asks about, or refuse it. `interrupt` then ends the turn too."""
        answer = (
            {"behavior": "allow", "updatedInput": request["request"].get("input", {})}
            if refusal is None
            else {"behavior": "deny", "message": refusal, "interrupt": interrupt}
        )
        response = {"subtype": "success", "request_id": request.get("request_id"), "response": answer}
        self._send({"type": "control_response", "response": response})

    def interrupt(self) -> None:
        """End the running turn. Its result still arrives."""
        self._send({"type": "control_request", "request_id": "interrupt", "request": {"subtype": "interrupt"}})

    def control(self, subtype: str, timeout_s: float, **fields: object) -> Json:
        """Make a control request, and return its answer, which is empty when it is refused."""
        request_id, deadline = str(uuid.uuid4()), time.monotonic() + timeout_s
        self._send({"type": "control_request", "request_id": request_id, "request": {"subtype": subtype, **fields}})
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

    def rewind(self) -> bool:
        """Forget the last prompt. False means that the process cannot take another: rewinding is not a public API."""
        prompt_id, self._prompt_id = self._prompt_id, None
        try:
            return prompt_id is None or bool(
                self.control("rewind_conversation", _REWIND_TIMEOUT_S, target_message_uuid=prompt_id).get("rewound")
            )
        except SessionLost:
            return False

    def reload(self, name: str, description: str) -> bool:
        """Read the skills again, and tell whether the one listed as `name` now has this description."""
        try:
            answer = self.control("reload_plugins" if ":" in name else "reload_skills", _REWIND_TIMEOUT_S)
        except SessionLost:
            return False
        # The CLI puts the source of a command, in brackets, before or after its description.
        shown = re.compile(rf"(?:\([^()]*\) )?{re.escape(description)}(?: \([^()]*\))?")
        listed = (one for one in (*answer.get("commands", ()), *answer.get("skills", ())) if one.get("name") == name)
        return any(shown.fullmatch(one.get("description", "")) for one in listed)

    def terminate(self) -> None:
        """Ask the process to end, without waiting. After SIGKILL it would leave a socket and registry files."""
        self._signal(signal.SIGTERM)

    def close(self) -> None:
        with self._closing:
            self.terminate()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(GRACE_S)
            self._signal(getattr(signal, "SIGKILL", signal.SIGTERM))
            self._process.wait()
            with suppress(OSError):
                self._stdin.close()
            self._resources.close()
            self._events.put(None)

    @property
    def _stdin(self) -> IO[bytes]:
        assert self._process.stdin is not None
        return self._process.stdin

    def _signal(self, number: int) -> None:
        """Signal the whole process group where there is one, since the binary may be a wrapper script."""
        if self._process.poll() is None:
            with suppress(ProcessLookupError, PermissionError):
                getattr(os, "killpg", os.kill)(self._process.pid, number)

    def _send(self, event: Json) -> None:
        with suppress(OSError, ValueError):  # a dead process shows as the end of its output
            self._stdin.write(json.dumps(event).encode() + b"\n")
            self._stdin.flush()

    def _read(self, stdout: IO[bytes]) -> None:
        with stdout:
            for line in stdout:
                with suppress(ValueError):
                    if isinstance(event := json.loads(line), dict):
                        self._events.put(event)
        self._events.put(None)

    def _next(self, deadline: float, timeout_s: float) -> Json:
        try:
            event = self._events.get(timeout=max(0, deadline - time.monotonic()))
        except queue.Empty:
            raise SessionLost("timeout", f"Claude Code gave no answer within {timeout_s:g} s") from None
        if event is None:
            self._events.put(None)
            raise SessionLost("crash", f"Claude Code ended without an answer{self._last_words()}")
        return event

    def _last_words(self) -> str:
        with self._closing:
            if self._stderr.closed:
                return ""
            self._stderr.seek(0)
            words = self._stderr.read()[-300:].decode(errors="replace").strip()
        return f": {words}" if words else ""
