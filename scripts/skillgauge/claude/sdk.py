"""Whole conversations through claude-agent-sdk, on the user's login. The SDK is imported late: it is slow."""

import asyncio
import json
import os
import signal
import threading
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skillgauge.claude.identity import Identity
from skillgauge.claude.outcome import STOPPED, Measured, Outcome, Unmeasured, result_failure
from skillgauge.claude.reaper import guarded, scratch_folder
from skillgauge.settings.schemas import Json

if TYPE_CHECKING:
    from claude_agent_sdk import ClaudeAgentOptions, Message

Content = str | list[Json]

_LARGEST_EVENT_BYTES = 64 * 1024 * 1024
_STRUCTURED_TURNS = 3


@dataclass(frozen=True, kw_only=True)
class Conversation:
    """A turn that reached its `result` event. `model` answered last. `about` is how the CLI described itself."""

    messages: "list[Message]"
    result: Json
    model: str
    about: Json

    @property
    def cost_usd(self) -> float:
        return float(self.result.get("total_cost_usd") or 0.0)


@dataclass(kw_only=True)
class _Exchange:
    """What has happened so far in a conversation, which may be cut off at any moment."""

    objection: "Callable[[Message], Unmeasured | None]"
    messages: "list[Message]" = field(default_factory=list)
    about: Json = field(default_factory=dict)
    objected: Unmeasured | None = None
    running_pid: int | None = None

    async def hold(self, options: "ClaudeAgentOptions", content: Content) -> None:
        from claude_agent_sdk import ClaudeSDKClient

        async def prompt() -> AsyncIterator[Json]:
            yield {"type": "user", "message": {"role": "user", "content": content}, "parent_tool_use_id": None}

        with ExitStack() as guard:
            async with ClaudeSDKClient(options) as client:
                self.about = await client.get_server_info() or {}
                if pid := self.about.get("pid"):
                    guard.enter_context(guarded(pid))
                    self.running_pid = pid
                await client.query(prompt())
                async for message in client.receive_response():
                    self.messages.append(message)
                    self.objected = self.objected or self.objection(message)
                self.running_pid = None


def ask_for_json(
    claude: Identity, system: str, content: Content, schema: Json, *, timeout_s: float, stopping: threading.Event
) -> Outcome:
    """Put one question, with no tools, in an empty folder. The data is `{"reply": an object, or else text}`."""
    with scratch_folder() as folder:
        talk = converse(
            claude,
            content,
            folder=folder,
            timeout_s=timeout_s,
            stopping=stopping,
            system_prompt=system,
            tools=[],
            max_turns=_STRUCTURED_TURNS,
            output_format={"type": "json_schema", "schema": schema},
        )
    if isinstance(talk, Unmeasured):
        return talk
    gave_up = talk.result["subtype"] == "error_max_structured_output_retries"
    if not gave_up and (failure := result_failure(talk.result, talk.cost_usd)):
        return failure
    reply = talk.result.get("structured_output") or talk.result.get("result") or ""
    return Measured(data={"reply": reply}, model=talk.model, cost_usd=talk.cost_usd)


def converse(
    claude: Identity,
    content: Content,
    *,
    folder: Path,
    timeout_s: float,
    stopping: threading.Event,
    objection: "Callable[[Message], Unmeasured | None]" = lambda message: None,
    settings: Json | None = None,
    variables: Mapping[str, str] | None = None,
    **options: Any,
) -> Conversation | Unmeasured:
    """Send a prompt verbatim, apart from the user's set-up. `options` are further `ClaudeAgentOptions`.

    `objection` sees each message, and ends the conversation by returning why.
    """
    from claude_agent_sdk import AssistantMessage, ClaudeAgentOptions, ResultMessage

    stderr: list[str] = []
    # The SDK adds to our own environment, so a withheld variable has to be emptied.
    withheld = dict.fromkeys(os.environ.keys() - claude.setup.environment.keys() - {"CLAUDE_CODE_ENTRYPOINT"}, "")
    with scratch_folder() as private:
        settings_file = private / "settings.json"
        settings_file.write_text(json.dumps(claude.setup.settings | (settings or {})), encoding="utf-8")
        shared: Json = {
            "cli_path": claude.binary,
            "model": claude.model,
            "cwd": folder,
            "env": {**withheld, **claude.setup.environment, **(variables or {})},
            "settings": str(settings_file),
            "setting_sources": [],
            "strict_mcp_config": True,
            "verbatim_prompts": True,
            "extra_args": {"no-session-persistence": None},
            "max_buffer_size": _LARGEST_EVENT_BYTES,
            "stderr": stderr.append,
        }
        exchange, deadline = _Exchange(objection=objection), time.monotonic() + timeout_s
        error = asyncio.run(_supervise(exchange, ClaudeAgentOptions(**shared | options), content, deadline, stopping))
    messages = exchange.messages
    if messages and isinstance(messages[-1], ResultMessage):
        models = [one.model for one in messages if isinstance(one, AssistantMessage) and not one.parent_tool_use_id]
        model = (models or [claude.model])[-1]
        return Conversation(messages=messages, result=asdict(messages[-1]), model=model, about=exchange.about)
    if exchange.objected or stopping.is_set():
        return exchange.objected or STOPPED
    if time.monotonic() >= deadline:
        return Unmeasured(cause="timeout", detail=f"Claude Code did not finish within {timeout_s:g} s", cost_usd=None)
    detail = f"Claude Code ended without an answer: {' '.join(stderr[-3:]) or error}"
    return Unmeasured(cause="crash", detail=detail, cost_usd=None)


async def _supervise(
    exchange: _Exchange, options: "ClaudeAgentOptions", content: Content, deadline: float, stopping: threading.Event
) -> BaseException | None:
    task = asyncio.create_task(exchange.hold(options, content))
    while not (task.done() or exchange.objected or stopping.is_set() or time.monotonic() >= deadline):
        await asyncio.wait([task], timeout=0.1)
    if not task.done():
        if exchange.running_pid:  # the SDK would first give the process five seconds to finish its turn
            with suppress(ProcessLookupError):
                os.kill(exchange.running_pid, signal.SIGTERM)
        task.cancel()
    (ending,) = await asyncio.gather(task, return_exceptions=True)
    return ending
