"""One whole task, run by Claude Code with its own system prompt, in a workspace that it may not leave."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from skillgauge.claude.identity import Identity
from skillgauge.claude.outcome import Measured, Outcome, Unmeasured, result_failure
from skillgauge.claude.prices import Prices
from skillgauge.claude.sdk import converse
from skillgauge.claude.user_setup import LOGIN_VARIABLES
from skillgauge.settings.paths import claude_config_folder
from skillgauge.settings.schemas import Json

if TYPE_CHECKING:
    from claude_agent_sdk import Message, PermissionResult

GRANTABLE_TOOLS = ("Bash", "WebFetch", "WebSearch")

_READING_TOOLS = ("Read", "Glob", "Grep")
_WRITING_TOOLS = ("Write", "Edit", "NotebookEdit")
# A subagent's own calls come to the same policy.
_HARMLESS_TOOLS = (
    "Skill",
    "Agent",
    "Task",
    "ToolSearch",
    "TodoWrite",
    "TaskCreate",
    "TaskGet",
    "TaskList",
    "TaskUpdate",
)
_TOKEN_KEYS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


@dataclass(frozen=True, kw_only=True)
class Task:
    """`mount` is a plugin, or a folder with .claude/skills. `hidden` is what a shell must not read, these two apart."""

    prompt: str
    workspace: Path
    mount: Path | None
    hidden: Sequence[Path]
    granted: Sequence[str]
    instructions: str
    max_turns: int
    timeout_s: float

    def refusal(self, tool: str, arguments: Json) -> str | None:
        """Return why a call is refused, or None. A skill's own `allowed-tools` grants nothing here."""
        if tool in self.granted or (tool in _HARMLESS_TOOLS and not arguments.get("isolation")):
            return None
        if tool in GRANTABLE_TOOLS:
            return f"{tool} is not allowed in this run. Do the task with the other tools."
        if tool not in (*_READING_TOOLS, *_WRITING_TOOLS):
            return f"{tool} is not available, and nobody is here to answer questions. Go on with your best judgement."
        place = self._place(tool, arguments)
        if tool in _WRITING_TOOLS:
            # Claude Code would load settings written there.
            is_inside = place.is_relative_to(self.workspace) and not is_settings(place.relative_to(self.workspace))
            return None if is_inside else "Files may be written only in the working directory."
        spilled = Path(claude_config_folder(), "projects").resolve()  # where a long tool result is put
        is_own_result = place.is_relative_to(spilled) and "tool-results" in place.parts and "-sg-" in str(place)
        if place.is_relative_to(self.workspace) or (self.mount and place.is_relative_to(self.mount)) or is_own_result:
            return None
        return "That path is outside the working directory."

    def _place(self, tool: str, arguments: Json) -> Path:
        path = arguments.get("file_path") or arguments.get("notebook_path") or arguments.get("path") or "."
        place = self.workspace / os.path.expanduser(str(path))
        if tool == "Glob":
            pattern = os.path.expanduser(str(arguments.get("pattern", "")))
            place = Path("/") if ".." in pattern.replace("{", "*").partition("*")[2] else place / pattern
        return Path(os.path.realpath(str(place).replace("\0", "")))


def is_settings(path: Path) -> bool:
    """Tell whether Claude Code takes a path in its working directory for configuration that can start a program."""
    parts = [part.lower() for part in path.parts]
    return ".git" in parts or (parts[:1] == [".claude"] and parts[-1].endswith(".json"))


def run_task(
    claude: Identity, task: Task, prices: Prices, stopping: threading.Event, may_spend: Callable[[float], bool]
) -> Outcome:
    """Run a task for as long as `may_spend` accepts its cost so far. The data is its reply, calls and usage."""
    from claude_agent_sdk import AssistantMessage, PermissionResultAllow, PermissionResultDeny, ToolPermissionContext

    refused: set[str | None] = set()
    costs_usd: dict[str | None, float] = {}

    async def permit(tool: str, arguments: Json, context: ToolPermissionContext) -> "PermissionResult":
        if reason := task.refusal(tool, arguments):
            refused.add(context.tool_use_id)
            return PermissionResultDeny(message=reason)
        return PermissionResultAllow()

    def within_cap(message: "Message") -> Unmeasured | None:
        if isinstance(message, AssistantMessage):
            costs_usd[message.message_id] = prices.of(message.usage or {})
            if not may_spend(sum(costs_usd.values())):
                return Unmeasured(
                    cause="cap", detail="the cost cap was reached mid-task", cost_usd=sum(costs_usd.values())
                )
        return None

    is_plugin = task.mount is not None and (task.mount / ".claude-plugin").is_dir()
    talk = converse(
        claude,
        task.prompt,
        folder=task.workspace,
        timeout_s=task.timeout_s,
        stopping=stopping,
        objection=within_cap,
        settings=_settings(task),
        variables={"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"},
        system_prompt={"type": "preset", "preset": "claude_code", "append": task.instructions},
        permission_mode="default",
        can_use_tool=permit,
        # Unless they are named, the CLI leaves searching to the shell. They still come to `permit`.
        extra_args={"no-session-persistence": None, "allowedTools": "Glob,Grep"},
        max_turns=task.max_turns,
        plugins=[{"type": "local", "path": str(task.mount)}] if is_plugin else [],
        add_dirs=[task.mount] if task.mount and not is_plugin else [],
        setting_sources=["project"] if task.mount and not is_plugin else [],
    )
    if isinstance(talk, Unmeasured):
        return talk
    result = talk.result
    if failure := result_failure(result, talk.cost_usd):
        return failure
    refused |= {denial.get("tool_use_id") for denial in result["permission_denials"] or ()}
    data = {
        "reply": result["result"] or "",
        "calls": list(_calls(talk.messages, refused)),
        "seconds": result["duration_ms"] / 1000,
        "tokens": sum(usage.get(key, 0) for usage in (result["model_usage"] or {}).values() for key in _TOKEN_KEYS),
        "hit_turn_limit": result["subtype"] == "error_max_turns",
        "sandboxed": bool(talk.about.get("sandbox_enabled")) if "Bash" in task.granted else None,
    }
    return Measured(data=data, model=talk.model, cost_usd=talk.cost_usd)


def _settings(task: Task) -> Json:
    own = [str(folder) for folder in (task.workspace, task.mount) if folder]
    sandbox = {
        "enabled": True,
        "allowUnsandboxedCommands": False,
        "filesystem": {"denyRead": [str(path) for path in task.hidden], "allowRead": own, "denyWrite": own[1:]},
        "credentials": {"envVars": [{"name": name, "mode": "deny"} for name in LOGIN_VARIABLES]},
    }
    return {"permissions": {"ask": ["*"]}, **({"sandbox": sandbox} if "Bash" in task.granted else {})}


def _calls(messages: "Sequence[Message]", refused: set[str | None]) -> Iterator[Json]:
    from claude_agent_sdk import AssistantMessage, TextBlock, ToolResultBlock, ToolUseBlock, UserMessage

    turns = [
        one for one in messages if isinstance(one, AssistantMessage | UserMessage) and isinstance(one.content, list)
    ]
    results = {block.tool_use_id: block for one in turns for block in one.content if isinstance(block, ToolResultBlock)}
    said = ""
    for block in (block for one in turns if isinstance(one, AssistantMessage) for block in one.content):
        if isinstance(block, TextBlock):
            said += block.text
        elif isinstance(block, ToolUseBlock):
            result = results.get(block.id)
            content = (result and result.content) or ""
            text = (
                content if isinstance(content, str) else "\n".join(part.get("text", "[not text]") for part in content)
            )
            yield {
                "name": block.name,
                "input": block.input,
                "result": text,
                "refused": block.id in refused or "<sandbox_violations>" in text,
                "failed": bool(result and result.is_error),
                "said_before": said,
            }
            said = ""
