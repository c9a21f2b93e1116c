"""The notifications of `codex app-server`, as events. Pure.

Its items say what each tool did, but leave out a call that the sandbox denies and a skill that the prompt names.
So the raw items, which are what the model gets, are read too.
"""

import json
import re
import shlex
from collections import defaultdict
from contextlib import suppress

from skillgauge.hosts.codex.reads import SkillReads
from skillgauge.hosts.failures import classified
from skillgauge.hosts.rpc.reader import Reader, Tokens, text_of
from skillgauge.records.outcome import Unmeasured
from skillgauge.records.transcript import Answered, Called, Refused, Said, SkillLoaded
from skillgauge.settings.schemas import Json

LOGIN_ADVICE = (
    "Run `codex login`, or set CODEX_API_KEY. A ChatGPT login that has expired is renewed when you start Codex"
)
# "Permission denied" is left out, since a skill's own script with no run bit gives that.
_DENIED = re.compile(
    r"Read-only file system|Operation not permitted|patch rejected|Network is unreachable|"
    r"Could not resolve host|failure in name resolution"
)
_STATUSES = {"unauthorized": 401, "modelNotFound": 404, "rateLimitExceeded": 429, "serverOverloaded": 529}
_NO_USE = re.compile("contextWindowExceeded|badRequest|.*Policy(Violation)?")
_RAW_TOOLS = {"exec_command": "Bash", "shell_command": "Bash", "apply_patch": "Edit", "view_image": "Read"}


class CodexReader(Reader):
    def __init__(self, model: str, thread: str, reads: SkillReads) -> None:
        super().__init__(model)
        self._reads, self._agents = reads, dict[str, str | None]({thread: None})
        self._open: dict[str, Json] = {}  # the raw calls that have no output yet
        self._calling: set[str | None] = set()  # the agents whose answer under way has a call
        self._shown_calls = defaultdict[str | None, list[str]](list)  # the items since each agent's last raw output
        self._before_prompt: list[str] = []

    @property
    def is_between_steps(self) -> bool:
        return not (self._open or self._calling)

    def note(self, message: Json) -> None:
        about = message.get("params") or {}
        agent = self._agents.get(thread := about.get("threadId", ""), thread)
        match message.get("method"), about:
            case "rawResponseItem/completed", {"item": item}:
                self._note_raw(item, agent)
            case "item/completed", {"item": item}:
                self._note_item(item, agent)
            case "rawResponse/completed", _:
                usage = about.get("usage") or {}
                self.requests.append(Tokens.from_totals(usage, "cachedInputTokens", "cacheWriteInputTokens"))
                if agent in self._calling:
                    self._calling.remove(agent)
                    self.note_tool_turn(agent)
            case "turn/started", _:
                self.working.add(agent)
            case "turn/completed", {"turn": turn}:
                self.working.discard(agent)
                if turn.get("status") == "failed" or (agent is None and turn.get("status") != "completed"):
                    self.failure = _failure(turn.get("error") or {"message": f"the turn was {turn.get('status')}"})
            case "error", {"error": error}:
                self.is_rate_limited = _failure(error).cause == "rate"
            case "model/rerouted", {"toModel": other}:
                self.failure = Unmeasured(
                    cause="model", detail=f"{other} answered in place of {self.model}", cost_usd=None
                )

    def _note_item(self, item: Json, agent: str | None) -> None:
        match item:
            case {"type": "userMessage"} if not self.instructions:
                self.instructions = "\n".join(self._before_prompt) or " "
            case {"type": "agentMessage", "text": str(text)}:
                self.events.append(Said(text=text, model=self.model, subagent=agent))
                self.reply = self.reply if agent else text
            case {"type": "commandExecution", "id": call_id, "command": command}:
                output, failed = item.get("aggregatedOutput") or "", item.get("exitCode") != 0
                self._add_call(call_id, "Bash", {"command": _without_shell(command)}, agent, output, failed=failed)
            case {"type": "fileChange", "id": call_id, "changes": changes}:
                for number, change in enumerate(changes):
                    tool, key = ("Write", "content") if change["kind"]["type"] == "add" else ("Edit", "new_string")
                    arguments = {"file_path": change["path"], key: change.get("diff", "")}
                    self._add_call(f"{call_id}-{number}", tool, arguments, agent, failed=item["status"] != "completed")
            case {"type": "imageView", "id": call_id, "path": path}:
                self._add_call(call_id, "Read", {"file_path": path}, agent)
            case {"type": "webSearch", "id": call_id}:
                self._add_call(call_id, "WebSearch", {"query": item.get("query")}, agent)
            case {"type": "subAgentActivity", "kind": "started", "id": call_id, "agentThreadId": thread}:
                self._agents.setdefault(thread, call_id)
                self._add_call(call_id, "Agent", {"description": item.get("agentPath")}, agent)

    def _note_raw(self, item: Json, agent: str | None) -> None:
        text = text_of(item.get("content") or item.get("output"))
        if not self.instructions:
            self.request_bytes += len(json.dumps(item))
            self._before_prompt += [text] if item.get("role") == "developer" else []
        match item:
            case {"type": "function_call" | "custom_tool_call", "call_id": call_id}:
                self._open[call_id] = item
                self._calling.add(agent)
            case {"type": "function_call_output" | "custom_tool_call_output", "call_id": call_id}:
                tool, arguments = _as_call(self._open.pop(call_id, {}))
                shown, read = self._shown_calls.pop(agent, []), self._reads.note(text)
                if not shown and (read or (tool in _RAW_TOOLS.values() and _DENIED.search(text))):
                    self._add_call(call_id, tool, arguments, agent, text, failed=not read)
                    shown = self._shown_calls.pop(agent)
                self.events += (SkillLoaded(id=shown[-1], name=name, subagent=agent) for name in read)
            case {"role": "user", "id": call_id} if text.startswith("<skill>"):
                for name in self._reads.note(text):
                    self._add_call(f"{call_id}-{name}", "Skill", {"skill": name}, agent)
                    self.events.append(SkillLoaded(id=self._shown_calls[agent].pop(), name=name, subagent=agent))

    def _add_call(
        self, call_id: str, tool: str, arguments: Json, agent: str | None, result: str = "", *, failed: bool = False
    ) -> None:
        self.events.append(Called(id=call_id, tool=tool, input=arguments, model=self.model, subagent=agent))
        self.events.append(Answered(id=call_id, text=result, failed=failed, subagent=agent))
        self._shown_calls[agent].append(call_id)
        if failed and _DENIED.search(result):
            self.events.append(Refused(id=call_id, subagent=agent))


def _as_call(raw: Json) -> tuple[str, Json]:
    """Name a raw call by the tool that it uses. Newer models call each tool from JavaScript, through `exec`."""
    source = str(raw.get("arguments") or raw.get("input") or "")
    inner = re.search(r"\btools\.(\w+)\(", source) if raw.get("name") == "exec" else None
    name = inner[1] if inner else str(raw.get("name"))
    command = re.search(r'\bcmd"?: *("(?:[^"\\]|\\.)*")', source)
    with suppress(ValueError):
        source = json.loads(command[1]) if command else source
    return _RAW_TOOLS.get(name, name), {"command": source}


def _without_shell(command: str) -> str:
    with suppress(ValueError):
        if len(words := shlex.split(command)) == 3 and words[1] in ("-c", "-lc"):
            return words[2]
    return command


def _failure(error: Json) -> Unmeasured:
    kind, text = error.get("codexErrorInfo"), str(error.get("message"))
    if isinstance(kind, str) and _NO_USE.fullmatch(kind):
        return Unmeasured(cause="unusable", detail=text)
    if isinstance(kind, str) and re.search("(usage|Spend)LimitExceeded", kind):
        return classified(402, text, LOGIN_ADVICE)
    named = re.search(r'(?:status:? |"httpStatusCode": )([45]\d\d)', f"{text} {json.dumps(kind)}")
    status = int(named[1]) if named else _STATUSES.get(str(kind))
    return classified(status, text, LOGIN_ADVICE, None if "stream disconnected" in text else 0.0)  # it may be billed
