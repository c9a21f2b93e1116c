"""Which Claude Code, model and login a run would use. Asking costs nothing."""

import re
from dataclasses import dataclass
from pathlib import Path

from skillgauge.claude.binary import find_binary, version
from skillgauge.claude.reaper import scratch_folder
from skillgauge.claude.session import Launch, Session, SessionLost
from skillgauge.claude.user_setup import UserSetup, read_user_setup
from skillgauge.settings.errors import CannotMeasure

_ADDRESS = re.compile(r"ANTHROPIC_(\w+_)?BASE_URL")
_START_TIMEOUT_S = 30
_LEAST_START_TIMEOUT_S = 10
# Older versions expand @file and slash commands in a prompt, whatever we ask.
_FIRST_WITH_VERBATIM_PROMPTS = (2, 1, 248)


@dataclass(frozen=True, kw_only=True)
class Identity:
    """`model` is a full id, which the CLI never swaps silently. `logged_in` does not say that the login works.

    `endpoint` tells one provider or gateway from another, and may hold a secret.
    """

    binary: Path
    version: str
    model: str
    effort: str
    endpoint: str
    logged_in: bool
    commands: frozenset[str]
    setup: UserSetup

    @property
    def sends_prompts_verbatim(self) -> bool:
        numbers = tuple(map(int, re.findall(r"\d+", self.version)[:3]))
        return numbers >= _FIRST_WITH_VERBATIM_PROMPTS


def identify(model: str | None, timeout_s: float | None = None) -> Identity:
    """Start the CLI with the user's login and ask it. `model` is an id or alias, or None for the user's own."""
    binary, setup = find_binary(), read_user_setup()
    timeout_s = min(max(timeout_s or _START_TIMEOUT_S, _LEAST_START_TIMEOUT_S), _START_TIMEOUT_S)
    try:
        with scratch_folder() as folder:
            launch = Launch(
                binary=binary, folder=folder, environment=setup.environment, settings=setup.settings, model=model
            )
            with Session(launch) as session:
                about = session.control("initialize", timeout_s)
                applied = session.control("get_settings", timeout_s).get("applied") or {}
    except SessionLost as lost:
        raise CannotMeasure(f"{binary}: {lost.outcome.reason}") from lost
    account = about.get("account") or {}
    addresses = [value for name, value in sorted(setup.environment.items()) if _ADDRESS.fullmatch(name)]
    has_no_login = account.get("tokenSource") == "none" and account.get("apiKeySource", "none") == "none"
    return Identity(
        binary=binary,
        version=str(about.get("claude_code_version") or version()),
        model=str(applied.get("model") or model or "default"),
        effort=str(applied.get("effort") or ""),
        endpoint=" ".join([str(account.get("apiProvider", "")), *addresses]),
        logged_in=not has_no_login or account.get("apiProvider", "firstParty") != "firstParty",
        commands=frozenset(
            name for command in about.get("commands", []) for name in (command["name"], *command.get("aliases", []))
        ),
        setup=setup,
    )
