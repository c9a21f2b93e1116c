"""Codex as a host. It has no skill tool, so its model always has a shell, in Codex's own sandbox."""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from skillgauge.catalog.frontmatter import parse_frontmatter
from skillgauge.hosts.base import Connection, Identity
from skillgauge.hosts.cache import AnswerCache
from skillgauge.hosts.codex.reader import LOGIN_ADVICE, CodexReader
from skillgauge.hosts.codex.reads import SkillReads
from skillgauge.hosts.codex.settings import added_instructions, read_user_codex, trial_config
from skillgauge.hosts.process import JsonProcess
from skillgauge.hosts.rpc.chat import NO_PROXY, Chat, Offered, Start
from skillgauge.hosts.rpc.connection import RpcConnection, RpcHost
from skillgauge.hosts.spec import Arm
from skillgauge.records.outcome import CallFailed
from skillgauge.settings.errors import CannotMeasure
from skillgauge.settings.schemas import Json

_LIST = re.compile(r"<skills_instructions>\n(.*?)</skills_instructions>", re.DOTALL)
_ROOT = re.compile(r"^- `(\w+)` = `(.+)`$", re.MULTILINE)
_ENTRY = re.compile(r"^- (.+?): (?:(.*) )?\(file: ([^/\n]*)/(.+)\)$", re.MULTILINE)


class Codex(RpcHost):
    title, program, package, login_advice = "Codex", "codex", "@openai/codex", LOGIN_ADVICE
    names_only, always_granted = True, ("Bash",)

    def connect(
        self, model: str | None, scratch: Path, answers: AnswerCache, timeout_s: float | None = None
    ) -> Connection:
        return CodexConnection(self, scratch, model)


class CodexConnection(RpcConnection):
    def __init__(self, host: Codex, scratch: Path, model: str | None) -> None:
        super().__init__(host, scratch)
        self.binary, self.user, self.model = host.find_binary(), read_user_codex(), model
        try:
            with self.idle_chat(Arm()) as chat:
                assert isinstance(chat, CodexChat)
                account = chat.call("account/read")
        except CallFailed as failure:
            advice = f". {LOGIN_ADVICE}" if "account/" in failure.outcome.detail else ""
            raise CannotMeasure(failure.outcome.reason + advice) from failure
        provider, self.model = self.user.provider, chat.reader.model
        address = provider.get("base_url") or self.user.settings.get("openai_base_url") or ""
        has_key = not provider.get("env_key") or bool(os.environ.get(provider["env_key"]))
        is_plan = (account.get("account") or {}).get("type") == "chatgpt"
        self.identity = Identity(
            binary=self.binary,
            version=chat.version,
            model=self.model,
            logged_in=has_key and bool(account.get("account") or not account.get("requiresOpenaiAuth")),
            effort=chat.thread.get("reasoningEffort") or "",
            endpoint=f"{chat.thread.get('modelProvider')} {address}",
            endpoint_name=urlsplit(address).hostname or str(chat.thread.get("modelProvider")),
            payer="your ChatGPT plan" if is_plan else "your Codex API key",
        )

    def chat(self, start: Start) -> Chat:
        home, temporary = start.private / "codex", start.private / "tmp"
        for folder in (home, temporary):
            folder.mkdir()
        config = trial_config(self.user, start, self.binary, show_descriptions=self.host.show_descriptions)
        (home / "config.toml").write_text(config, encoding="utf-8", errors="replace")
        # Codex starts no command if its home is in the temporary folder, which its sandbox usually lets a command
        # write. Here no command can write either of them. A new HOME hides the user's ~/.agents/skills.
        places = {"CODEX_HOME": str(home), "TMPDIR": str(temporary), "HOME": str(start.private)}
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("CODEX_") or name in (self.user.provider.get("env_key"), "CODEX_CA_CERTIFICATE")
        }
        environment |= places | (NO_PROXY if start.dead_end else {})
        process = JsonProcess("Codex", [str(self.binary), "app-server"], start.shell.workspace, environment)
        return CodexChat(start, process, self.model, None if start.dead_end else self.user.login)


class CodexChat(Chat):
    runs_ahead = True

    def __init__(self, start: Start, process: JsonProcess, model: str | None, login: Json | None) -> None:
        super().__init__(start, process)
        self._model, self._login = model, login

    def open(self) -> None:
        start, arm = self.start, self.start.spec.arm
        client = {"name": "skillgauge", "version": "1"}
        about = self.call("initialize", clientInfo=client, capabilities={"experimentalApi": True})
        self.version = str(about.get("userAgent")).partition("/")[2].partition(" ")[0]
        if self._login:
            self.call("account/login/start", **self._login)
        self.call("skills/extraRoots/set", extraRoots=arm.skills_folders)
        self._skills = self.call("skills/list", cwds=[str(start.shell.workspace)])["data"][0]
        self.is_sandboxed = self._sandbox_works() if start.context else None
        self.thread = self.call(
            "thread/start",
            cwd=str(start.shell.workspace),
            model=self._model,
            developerInstructions=added_instructions(start) or None,
            experimentalRawEvents=True,
            **({"sandbox": "danger-full-access"} if self.is_sandboxed is False else {}),
        )
        names = {file: skill.listed_name for skill, file in arm.copied_files.items()}
        files = {Path(found["path"]): found["name"] for found in self._skills["skills"]}
        built_in = {file: f"codex:{name}" if name in names.values() else name for file, name in files.items()}
        fronts = {
            name: parse_frontmatter(file.read_text(encoding="utf-8-sig", errors="replace"))
            for file, name in (built_in | names).items()
            if file.is_file()
        }
        reads = SkillReads({name: (front.source, front.body) for name, front in fronts.items()})
        self.reader = CodexReader(self.thread["model"], self.thread["thread"]["id"], reads)

    def say(self, text: str) -> None:
        self.call("turn/start", threadId=self.thread["thread"]["id"], input=[{"type": "text", "text": text}])

    def offered(self) -> Offered:
        found = _LIST.search(self.reader.instructions)
        if not found:
            raise CallFailed("setup", "this version words it in a way that is new to skillgauge")
        roots = dict(_ROOT.findall(found[1]))
        entries = list(_ENTRY.finditer(found[1]))
        return Offered(
            text="\n".join(entry[0] for entry in entries),
            entries={
                Path(f"{roots.get(entry[3], entry[3])}/{entry[4]}"): (entry[1], entry[2] or "") for entry in entries
            },
            skipped={Path(error["path"]): error["message"] for error in self._skills["errors"]},
        )

    def _sandbox_works(self) -> bool:
        """Read the skills' folders as the model would. If that fails, so does every command, and with no sign."""
        spec, workspace = self.start.spec, str(self.start.shell.workspace)
        folders = sorted({str(folder.parent) for folder in spec.arm.copies.values() if folder.is_dir()})
        try:
            done = self.call("command/exec", command=["ls", workspace, *folders], cwd=workspace)
        except CallFailed as failure:
            if failure.outcome.cause != "setup":
                raise
            done = {"stderr": failure.outcome.detail}
        if done.get("exitCode") == 0 or spec.setup.sandbox == "optional":
            return done.get("exitCode") == 0
        why = " ".join(str(done.get("stderr")).split())[-200:]
        advice = "`codex sandbox -- true` shows the same fault. On a throwaway machine, pass --no-sandbox"
        raise CallFailed("setup", f"Codex's sandbox runs no command, so no skill could be read ({why}). {advice}", 0.0)
