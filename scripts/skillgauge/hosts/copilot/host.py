"""Copilot as a host. Each tool call comes to us first. Its own shell has no sandbox, so we run each command in ours."""

import html
import json
import re
import uuid
from pathlib import Path
from urllib.parse import urlsplit

from skillgauge.catalog.other_hosts import COPILOT
from skillgauge.hosts.base import Connection, Identity
from skillgauge.hosts.cache import AnswerCache
from skillgauge.hosts.copilot.reader import LOGIN_ADVICE, CopilotReader, as_calls
from skillgauge.hosts.copilot.settings import read_user_copilot, trial_environment
from skillgauge.hosts.policy import policy_of
from skillgauge.hosts.process import JsonProcess
from skillgauge.hosts.rpc.chat import NO_PROXY, Chat, Offered, Start
from skillgauge.hosts.rpc.connection import RpcConnection, RpcHost
from skillgauge.hosts.spec import Arm
from skillgauge.records.outcome import CallFailed
from skillgauge.records.transcript import ASK
from skillgauge.scene.sandbox import sandbox_program
from skillgauge.settings.errors import CannotMeasure
from skillgauge.settings.schemas import Json

_FLAGS = ("--headless", "--stdio", "--no-auto-update", "--disable-builtin-mcps")
_LIST = re.compile(r"<available_skills>.*?</available_skills>(\s*Additional skills available.*?\n)?", re.DOTALL)
_ENTRY = re.compile(r"<name>(.*?)</name>\s*<description>(.*?)</description>", re.DOTALL)
_NAMES_ONLY = re.compile(r"Additional skills available \(invoke by name\): (.*)")
_MOST_OUTPUT_BYTES = 30_000
_SHELL = {
    "name": "bash",
    "description": "Runs a Bash command in the working directory, and returns its output when it has ended.",
    "parameters": {
        "type": "object",
        "properties": {"command": {"type": "string"}, "description": {"type": "string"}},
        "required": ["command"],
    },
    "overridesBuiltInTool": True,
    "skipPermission": True,
}
# These go with Copilot's own shell, or would run commands without it.
_EXCLUDED_TOOLS = ("read_bash", "write_bash", "stop_bash", "list_bash", "powershell")


class Copilot(RpcHost):
    title, program, package, login_advice = "Copilot", "copilot", "@github/copilot", LOGIN_ADVICE

    def connect(
        self, model: str | None, scratch: Path, answers: AnswerCache, timeout_s: float | None = None
    ) -> Connection:
        return CopilotConnection(self, scratch, model)


class CopilotConnection(RpcConnection):
    def __init__(self, host: Copilot, scratch: Path, model: str | None) -> None:
        super().__init__(host, scratch)
        self.binary, self.user = host.find_binary(), read_user_copilot()
        self.model, provider = model or self.user.model, self.user.provider
        if provider and not self.model:
            raise CannotMeasure(
                "Copilot needs a model's name with your own provider; set COPILOT_MODEL, or pass --model"
            )
        try:
            with self.idle_chat(Arm()) as chat:
                version, login = chat.call("status.get")["version"], chat.call("auth.getStatus")
        except CallFailed as failure:
            raise CannotMeasure(failure.outcome.reason) from failure
        address = provider["baseUrl"] if provider else login.get("host") or "https://github.com"
        self.identity = Identity(
            binary=self.binary,
            version=version,
            model=chat.reader.model,
            logged_in=bool(provider or login.get("isAuthenticated")),
            effort=self.user.effort or "",
            endpoint=f"{address} {provider.get('wireModel', '') if provider else ''}",
            endpoint_name=urlsplit(address).hostname or "",
            payer="your Copilot provider's key" if provider else "your GitHub Copilot plan",
        )

    def chat(self, start: Start) -> Chat:
        environment = trial_environment(start.private)
        for name in ("COPILOT_HOME", "TMPDIR"):
            Path(environment[name]).mkdir()
        model = {"model": self.model, "reasoningEffort": self.user.effort, "provider": self.user.provider}
        if start.dead_end:
            environment |= {"COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_BASE_URL": start.dead_end, **NO_PROXY}
            model = {"model": self.identity.model, "provider": {"baseUrl": start.dead_end}}
        else:
            Path(environment["COPILOT_HOME"], "config.json").write_text(json.dumps(self.user.login), encoding="utf-8")
        environment |= {"COPILOT_MODEL": str(model["model"])} if model["model"] else {}
        process = JsonProcess("Copilot", [str(self.binary), *_FLAGS], start.private, environment, with_lengths=True)
        return CopilotChat(start, process, {key: value for key, value in model.items() if value})


class CopilotChat(Chat):
    def __init__(self, start: Start, process: JsonProcess, model: Json) -> None:
        super().__init__(start, process)
        self._model, self._session = model, str(uuid.uuid4())
        temporary = start.private / "tmp"
        self._policy = policy_of(start.spec, start.shell.workspace, lambda place: place.is_relative_to(temporary))
        self._user_said = ""
        self.is_sandboxed = bool(sandbox_program()) if start.spec.has_shell else None

    def open(self) -> None:
        start, arm = self.start, self.start.spec.arm
        # Discovery is off, as it would find the user's skills and start a project's servers. So the scene's are named.
        in_scene = filter(Path.is_dir, (start.shell.workspace / folder for folder in COPILOT.folders))
        self._ask(
            "session.create",
            **self._model,
            workingDirectory=str(start.shell.workspace),
            skillDirectories=[*arm.skills_folders, *map(str, in_scene)],
            agentDirectories=[str(plugin / "agents") for plugin in arm.plugins],
            systemMessage={"mode": "append", "content": start.instructions},
            tools=[_SHELL],
            excludedTools=_EXCLUDED_TOOLS,
            **dict.fromkeys(("hooks", "requestUserInput", "skipEmbeddingRetrieval"), True),
            **dict.fromkeys(("enableConfigDiscovery", "enableFileHooks", "enableHostGitOperations"), False),
        )
        self._loaded = {found["name"]: found for found in self._ask("session.skills.list")["skills"]}
        files = {file: skill.listed_name for skill, file in arm.copied_files.items()}
        names = {name: files.get(Path(found.get("path", "")), name) for name, found in self._loaded.items()}
        self.reader = CopilotReader(self._ask("session.model.getCurrent").get("modelId") or "auto", names, files)

    def say(self, text: str) -> None:
        self._ask("session.send", prompt=text)

    def offered(self) -> Offered:
        text = found[0] if (found := _LIST.search(self.reader.instructions)) else ""
        shown = {html.unescape(name): html.unescape(description) for name, description in _ENTRY.findall(text)}
        shown |= {name.strip(" ."): "" for names in _NAMES_ONLY.findall(text) for name in names.split(",")}
        if not shown:  # Copilot has skills of its own
            raise CallFailed("setup", "this version words it in a way that is new to skillgauge")
        known = (name for name in shown if name in self._loaded)
        return Offered(text=text, entries={Path(self._loaded[name]["path"]): (name, shown[name]) for name in known})

    def answer(self, method: str, parameters: Json) -> Json | None:
        if method == "userInput.request":
            return {"answer": self._user_said, "wasFreeform": True}
        if method != "hooks.invoke":
            return None
        if parameters.get("hookType") != "preToolUse":
            return {}
        why = self._refusal(parameters["input"]["toolName"], parameters["input"].get("toolArgs"))
        return {"output": {"permissionDecision": "deny" if why else "allow", "permissionDecisionReason": why or ""}}

    def note(self, message: Json) -> None:
        super().note(message)
        match message:
            case {"params": {"event": {"type": "external_tool.requested", "data": call}}}:
                self._run_command(call["requestId"], str(call["arguments"].get("command")))

    def _refusal(self, tool: str, arguments: object) -> str | None:
        calls = as_calls(tool, arguments)
        if calls[0][0] == ASK and (said := self.user_says(in_call=True)) is not None:
            self._user_said = said
            return None
        return next(filter(None, (self._policy(*call) for call in calls)), None)

    def _run_command(self, request_id: str, command: str) -> None:
        if why := self._policy("Bash", {"command": command}):
            result = {"textResultForLlm": why, "resultType": "denied"}
        else:
            done = self.start.shell.run("bash", "-c", command, kept_bytes=_MOST_OUTPUT_BYTES, deadline=self.deadline)
            ending = "did not end in time" if done.exit is None else f"exited with exit code {done.exit}"
            result = {"textResultForLlm": f"{done.output}\n<{ending}>", "resultType": "success"}
        self._ask("session.tools.handlePendingToolCall", requestId=request_id, result=result)

    def _ask(self, method: str, **parameters: object) -> Json:
        return self.call(method, sessionId=self._session, **parameters)
