"""Which Claude Code, model and login a run would use. Asking costs nothing."""

import json
import re
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from skillgauge.hosts.base import Identity, TooOld
from skillgauge.hosts.cache import NO_CACHE, AnswerCache, stamp_of
from skillgauge.hosts.claude.binary import find_binary, version
from skillgauge.hosts.claude.session import Launch, Session
from skillgauge.hosts.claude.user_setup import QUIET_SETTINGS, UserSetup, read_user_setup
from skillgauge.records.outcome import CallFailed
from skillgauge.scene.reaper import scratch_folder
from skillgauge.settings.errors import CannotMeasure
from skillgauge.settings.schemas import Json

OLDEST_TESTED = "2.1.191"
_ADDRESS = re.compile(r"ANTHROPIC_(\w+_)?BASE_URL")
_START_TIMEOUT_S = 30
_LEAST_START_TIMEOUT_S = 10
_FIRST_WITH_VERBATIM_PROMPTS = "2.1.248"
_SAFEGUARDS = ("disableAllHooks", "disableSkillShellExecution")


@dataclass(frozen=True, kw_only=True)
class ClaudeIdentity(Identity):
    """`model` is a full id, which Claude Code never swaps silently.

    `answers` holds what this very Claude Code has said before, under the same managed settings.
    """

    setup: UserSetup
    provider: str = "firstParty"
    answers: AnswerCache = NO_CACHE

    @property
    def knows_verbatim_prompts(self) -> bool:
        """Older versions expand @file and slash commands in a prompt, whatever we ask."""
        return _numbers(self.version) >= _numbers(_FIRST_WITH_VERBATIM_PROMPTS)


def identify(model: str | None, timeout_s: float | None = None, answers: AnswerCache = NO_CACHE) -> ClaudeIdentity:
    """Start the CLI with the user's login and ask it. `model` is an id or alias, or None for the user's own.

    The answer is never kept, since a login and managed settings change unseen.
    """
    binary, setup = find_binary(), read_user_setup()
    timeout_s = min(max(timeout_s or _START_TIMEOUT_S, _LEAST_START_TIMEOUT_S), _START_TIMEOUT_S)
    with scratch_folder() as folder:
        launch = Launch(
            binary=binary, folder=folder, environment=setup.environment, settings=setup.settings, model=model
        )
        about, settings = _ask(launch, timeout_s)
        applied = settings["applied"]
        if "effortLevel" in setup.settings:
            # In the user's file this key is for older models only, while from us it would hold for all.
            (folder / "settings.json").write_text(json.dumps(setup.settings), encoding="utf-8")
            environment = {**setup.environment, "CLAUDE_CONFIG_DIR": str(folder)}
            as_user = replace(launch, environment=environment, settings=QUIET_SETTINGS, user_settings=True)
            applied["effort"] = _ask(replace(as_user, model=applied["model"]), timeout_s)[1]["applied"].get("effort")
            if applied["effort"] != setup.settings["effortLevel"]:
                del setup.settings["effortLevel"]
    account, effective = about.get("account") or {}, settings.get("effective") or {}
    variables = setup.environment | (effective.get("env") or {})
    addresses = [str(value) for name, value in sorted(variables.items()) if _ADDRESS.fullmatch(name) and value]
    provider = str(account.get("apiProvider", "firstParty"))
    host = urlsplit(addresses[0]).netloc.rpartition("@")[2] if addresses else None
    has_no_login = account.get("tokenSource") == "none" and account.get("apiKeySource", "none") == "none"
    cli_version = str(about.get("claude_code_version") or version())
    return ClaudeIdentity(
        binary=binary,
        version=cli_version,
        model=str(applied["model"]),
        provider=provider,
        effort=str(applied.get("effort") or ""),
        endpoint=" ".join([provider, *addresses]),
        endpoint_name=host or ("api.anthropic.com" if provider == "firstParty" else provider),
        payer=payer_of(account, host),
        unsafe=why_unsafe(effective),
        logged_in=not has_no_login or provider != "firstParty",
        commands=frozenset(
            name for command in about.get("commands", []) for name in (command["name"], *command.get("aliases", []))
        ),
        setup=setup,
        answers=answers.within(stamp_of(binary), cli_version, effective, about.get("commands"), about.get("agents")),
    )


def payer_of(account: Json, host: str | None) -> str:
    """Return who pays, as the end of the sentence "It is paid with ..."."""
    through = f", through the gateway at {host}" if host and host != "api.anthropic.com" else ""
    token = str(account.get("tokenSource", ""))
    if account.get("apiProvider", "firstParty") != "firstParty":
        return f"your {account['apiProvider']} account{through}"
    if account.get("apiKeySource", "none") != "none" or token in ("ANTHROPIC_AUTH_TOKEN", "apiKeyHelper"):
        return f"your API key{through}"
    return "" if token == "none" else f"your Claude subscription{through}"


def why_unsafe(effective: Json) -> str | None:
    """Managed settings outrank ours."""
    if effective.get("allowManagedPermissionRulesOnly") or "*" not in effective.get("permissions", {}).get("ask", ()):
        cause = "allowManagedPermissionRulesOnly, so a trial's tool calls would run unasked"
    elif off := [name for name in _SAFEGUARDS if not effective.get(name)]:
        cause = f"{off[0]}: false, so the commands in a skill could run"
    else:
        return None
    return f"managed settings have {cause}; measure on a machine without that setting, such as in CI"


def _ask(launch: Launch, timeout_s: float) -> tuple[Json, Json]:
    try:
        with Session(launch) as session:
            about, settings = session.control("initialize", timeout_s), session.control("get_settings", timeout_s)
        if (settings.get("applied") or {}).get("model"):
            return about, settings
        problem = "it does not say which model it would use"
    except CallFailed as lost:
        problem = lost.outcome.reason
    if _numbers(found := version()) and _numbers(found) < _numbers(OLDEST_TESTED):
        raise TooOld(
            f"{launch.binary}: Claude Code {found} is too old ({problem}); update it to {OLDEST_TESTED} or later"
        )
    raise CannotMeasure(f"{launch.binary}: {problem}")


def _numbers(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", text)[:3]))
