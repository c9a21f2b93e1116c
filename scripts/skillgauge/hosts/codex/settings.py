"""What is kept of the user's Codex, and the configuration that a trial gets."""

import json
import os
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from skillgauge.hosts.rpc.chat import Start
from skillgauge.hosts.rpc.connection import read_settings
from skillgauge.scene.sandbox import Rule, installations
from skillgauge.settings.schemas import Json

_KEPT_SETTINGS = (
    *("model", "model_provider", "model_providers", "model_catalog_json", "model_context_window", "model_verbosity"),
    *("model_reasoning_effort", "model_reasoning_summary", "service_tier", "openai_base_url", "chatgpt_base_url"),
)
# They bring the user's own tools or run commands outside the sandbox. The last would turn an outage into a timeout.
_SWITCHED_OFF = (
    "apps",
    "plugins",
    "remote_plugin",
    "hooks",
    "shell_snapshot",
    "skill_mcp_dependency_install",
    "unbounded_connection_retries",
)
_SYSTEM = ("/usr", "/etc", "/opt")


@dataclass(frozen=True, kw_only=True)
class UserCodex:
    """`login` is given to each process, which keeps it in memory. It never holds the refresh token: that works only
    once, so a copy that used it would log the user out.
    """

    settings: Json
    login: Json | None

    @property
    def provider(self) -> Json:
        return self.settings.get("model_providers", {}).get(self.settings.get("model_provider")) or {}


def read_user_codex() -> UserCodex:
    home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    config, saved = read_settings(home / "config.toml", tomllib.loads), read_settings(home / "auth.json", json.loads)
    key, tokens = os.environ.get("CODEX_API_KEY"), saved.get("tokens") or {}
    login: Json | None = None
    if tokens.get("access_token") and not key and saved.get("auth_mode") != "apikey":
        account = {"accessToken": tokens["access_token"], "chatgptAccountId": tokens.get("account_id") or ""}
        login = {"type": "chatgptAuthTokens", **account}
    elif key := key or saved.get("OPENAI_API_KEY"):
        login = {"type": "apiKey", "apiKey": key}
    user = UserCodex(settings={name: config[name] for name in _KEPT_SETTINGS if name in config}, login=login)
    return replace(user, login=None) if user.provider and not user.provider.get("requires_openai_auth") else user


def trial_config(user: UserCodex, start: Start, binary: Path, *, show_descriptions: bool) -> str:
    """Return the config.toml of a trial. Its commands may read what our own sandbox lets them, and have no network."""
    shell, home = start.shell, start.private / "codex"
    own: list[Rule] = [("read", place) for place in (*_installation(binary), home / "tmp", home / "skills")]
    own += [("write", shell.home), ("write" if start.spec.setup.tools == "workspace" else "read", shell.workspace)]
    variables = shell.environment(without=("PATH", "PWD"))  # Codex adds its own helpers to PATH
    features = dict.fromkeys(_SWITCHED_OFF, False) | ({"omit_skill_descriptions": False} if show_descriptions else {})
    trust = "trusted" if _may_be_trusted(shell.workspace) else "untrusted"
    config = {
        **user.settings,
        "approval_policy": "never",
        "allow_login_shell": False,
        "analytics": {"enabled": False},
        "check_for_update_on_startup": False,
        "cli_auth_credentials_store": "ephemeral",
        "default_permissions": "trial",
        "features": features,
        "permissions": {"trial": {"filesystem": _access([*shell.rules, *own])}},
        "project_root_markers": [],
        "projects": {str(shell.workspace): {"trust_level": trust}},
        "shell_environment_policy": {"include_only": ["PATH", *variables], "set": variables},
        **({} if "WebSearch" in start.spec.setup.granted else {"web_search": "disabled"}),
    }
    if start.dead_end:
        provider = {"name": "none", "base_url": start.dead_end, "wire_api": "responses"}
        config |= {"model_provider": "dead_end", "model_providers": {"dead_end": provider}}
    return "".join(f"{key} = {_toml(value)}\n" for key, value in config.items())


def _may_be_trusted(workspace: Path) -> bool:
    """A trusted project's .codex folder could start a server outside the sandbox."""
    return not os.path.lexists(workspace / ".codex")


def added_instructions(start: Start) -> str:
    """Return the trial's instructions, after the project's AGENTS.md where Codex would not read that by itself."""
    workspace = start.shell.workspace
    files = () if _may_be_trusted(workspace) else (workspace / "AGENTS.override.md", workspace / "AGENTS.md")
    inside = [file for file in files if file.is_file() and file.resolve().is_relative_to(workspace)]
    texts = [file.read_text(encoding="utf-8-sig", errors="replace") for file in inside[:1]]
    return "\n\n".join(filter(None, (*texts, start.instructions)))


def _access(rules: Sequence[Rule]) -> dict[str, str]:
    """Codex cannot open a folder inside one that it denies, so its commands start from the system's folders alone."""
    hidden = [place for how, place in rules if how == "hide"]
    programs = [folder for folder in (*map(Path, _SYSTEM), *installations(hidden)) if folder.is_dir()]
    allowed = dict.fromkeys(programs, "read") | {place: how for how, place in rules if how != "hide"}
    denied = (place for place in hidden if not allowed.keys().isdisjoint(place.parents))
    return {":minimal": "read"} | {str(place): how for place, how in (allowed | dict.fromkeys(denied, "deny")).items()}


def _installation(binary: Path) -> Iterator[Path]:
    """Yield the program and its package, from which the sandbox starts its own helpers."""
    yield (real := binary.resolve())
    yield from (
        folder for folder in real.parents if folder.name == "@openai" or (folder / "codex-package.json").exists()
    )


def _toml(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
