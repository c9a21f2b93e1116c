"""The events of a Copilot session, with its tools under the names that case files use. Pure."""

import re
from collections.abc import Mapping
from pathlib import Path

from skillgauge.hosts.failures import classified
from skillgauge.hosts.rpc.reader import Reader, Tokens
from skillgauge.records.outcome import Unmeasured
from skillgauge.records.transcript import ASK, Answered, Called, Refused, Said, SkillLoaded
from skillgauge.settings.schemas import Json

LOGIN_ADVICE = "Run `copilot login`; for an unattended job, set COPILOT_GITHUB_TOKEN"
_TOOLS = {
    "view": "Read",
    "create": "Write",
    "edit": "Edit",
    "grep": "Grep",
    "rg": "Grep",
    "glob": "Glob",
    "bash": "Bash",
    "skill": "Skill",
    "task": "Agent",
    "ask_user": ASK,
    "web_fetch": "WebFetch",
    "web_search": "WebSearch",
    **dict.fromkeys(("sql", "update_todo", "report_intent"), "TodoWrite"),
    **dict.fromkeys(("read_agent", "list_agents", "write_agent"), "TaskGet"),
}
_KEYS = {"file_text": "content", "old_str": "old_string", "new_str": "new_string", "agent_type": "subagent_type"}
_PATCHED = re.compile(r"^\s*\*\*\* (Add File|Update File|Delete File|Move to): *(.*\S)", re.MULTILINE)
_STATUSES = {"authentication": 401, "authorization": 403, "quota": 402, "rate_limit": 429, "context_limit": 400}
_BYTES_PER_TOKEN = 4


def as_calls(tool: str, arguments: object) -> list[tuple[str, Json]]:
    """Return a call as Claude Code would make it, which may take a call for each file."""
    if tool == "apply_patch":
        patch = "\n".join(map(str, arguments.values())) if isinstance(arguments, dict) else str(arguments)
        calls = [
            ("Write" if how == "Add File" else "Edit", {"file_path": path, "patch": patch})
            for how, path in _PATCHED.findall(patch)
        ]
        return calls or [(tool, {"patch": patch})]
    name = _TOOLS.get(tool, tool)
    given: Json = dict(arguments) if isinstance(arguments, dict) else {"input": arguments}
    if tool == "sql" and re.search(r"\b(attach|vacuum)\b", str(given), re.IGNORECASE):  # these open other files
        return [(tool, given)]
    if name == ASK:
        options = [{"label": choice, "description": ""} for choice in given.get("choices") or ()]
        return [(name, {"questions": [{"question": given.get("question"), "options": options}]})]
    keys = _KEYS | ({"path": "file_path"} if name in ("Read", "Write", "Edit") else {})
    paths = given.pop("paths", None) or []
    # Copilot ignores a key of Claude Code's, so the policy must not go by one.
    given = {keys.get(key, key): value for key, value in given.items() if not key.endswith("_path")}
    searches = [(name, {**given, "path": path}) for path in (paths if isinstance(paths, list) else [paths])]
    return searches + ([(name, given)] if "path" in given or not searches else [])


class CopilotReader(Reader):
    """`skills` has our name for each name that the model can call, and `files` our name for each SKILL.md."""

    def __init__(self, model: str, skills: Mapping[str, str], files: Mapping[Path, str]) -> None:
        super().__init__(model)
        self._skills, self._files, self._system = skills, files, ""
        self._agents: dict[str, str] = {}
        self._open: dict[str, list[str]] = {}  # the ids of our calls for each of Copilot's that has no result yet

    def note(self, message: Json) -> None:
        event = (message.get("params") or {}).get("event") or {}
        data, agent = event.get("data") or {}, self._agents.get(event.get("agentId", ""), event.get("agentId"))
        match event.get("type"):
            case "system.message" if not agent:
                self._system = data["content"]
            case "session.usage_info" if not self.instructions:
                self.instructions, self.request_bytes = self._system, data.get("currentTokens", 0) * _BYTES_PER_TOKEN
            case "assistant.usage":
                self.requests.append(Tokens.from_totals(data, "cacheReadTokens", "cacheWriteTokens"))
                if data.get("contentFilterTriggered"):
                    self.failure = Unmeasured(cause="unusable", detail="the model refused the prompt")
            case "assistant.message":
                self._note_answer(data, agent)
            case "tool.execution_complete":
                error = data.get("error") or {}
                text = str(error.get("message") or (data.get("result") or {}).get("content") or "")
                for call_id in self._open.pop(data["toolCallId"], ()):
                    self.events.append(Answered(id=call_id, text=text, failed=not data.get("success"), subagent=agent))
                    self.events += [Refused(id=call_id, subagent=agent)] if error.get("code") == "denied" else []
            case "subagent.started":
                self._agents[event.get("agentId", "")] = data["toolCallId"]
            case "model.call_failure":
                self.is_rate_limited = data.get("statusCode") == 429
            case "session.error" | "subagent.failed":
                text = str(data.get("message") or data.get("error"))
                named = re.search(r"\b[45]\d\d\b", text)
                status = data.get("statusCode") or _STATUSES.get(data.get("errorType", "")) or (named and int(named[0]))
                self.failure = classified(
                    402 if data.get("errorType") == "quota" else status or None,
                    text,
                    LOGIN_ADVICE,
                    0.0 if status else None,
                )
            case "session.idle" if not agent:
                self.working.clear()

    def _note_answer(self, answer: Json, agent: str | None) -> None:
        model = answer.get("model") or self.model
        if text := answer.get("content"):
            self.events.append(Said(text=text, model=model, subagent=agent))
        if not agent:
            self.model, self.reply = model, text or self.reply
        if requests := answer.get("toolRequests"):
            self.note_tool_turn(agent)
        for request in requests or ():
            for number, (tool, arguments) in enumerate(as_calls(request["name"], request.get("arguments"))):
                call_id = f"{request['toolCallId']}-{number}" if number else request["toolCallId"]
                self._open.setdefault(request["toolCallId"], []).append(call_id)
                message = answer.get("messageId", "")
                self.events.append(
                    Called(id=call_id, tool=tool, input=arguments, model=model, message=message, subagent=agent)
                )
                chosen = self._skills.get(str(arguments.get("skill"))) if tool == "Skill" else None
                opened = self._files.get(Path(str(arguments.get("file_path")))) if tool == "Read" else None
                if name := chosen or opened:
                    self.events.append(SkillLoaded(id=call_id, name=name, by_reading=not chosen, subagent=agent))
