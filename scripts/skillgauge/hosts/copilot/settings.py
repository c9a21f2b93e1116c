"""What is kept of the user's Copilot: the login, the model and the provider."""

import os
import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from skillgauge.hosts.rpc.connection import read_settings
from skillgauge.settings.schemas import Json
from skillgauge.text.json_text import load_json

# These name the account whose token is in the system's keychain, or hold the token where there is none.
_LOGIN_KEYS = ("lastLoggedInUser", "loggedInUsers", "authTokens")
_KEPT_VARIABLES = re.compile(r"COPILOT_(GITHUB_TOKEN|GH_HOST|OFFLINE|PROVIDER_BASE_URL|CACHE_HOME)")
_PROVIDER_KEYS = (
    "type",
    "baseUrl",
    "apiKey",
    "apiKeyCommand",
    "bearerToken",
    "wireApi",
    "transport",
    "modelId",
    "wireModel",
)


@dataclass(frozen=True, kw_only=True)
class UserCopilot:
    """`provider` is None where GitHub serves the model."""

    login: Json
    model: str | None
    effort: str | None
    provider: Json | None


def read_user_copilot() -> UserCopilot:
    home = Path(os.environ.get("COPILOT_HOME") or Path.home() / ".copilot")
    parse = partial(load_json, object_hook=_without_refresh)
    saved = read_settings(home / "config.json", parse) | read_settings(home / "settings.json", parse)
    return UserCopilot(
        login={key: saved[key] for key in _LOGIN_KEYS if key in saved},
        model=os.environ.get("COPILOT_MODEL") or saved.get("model"),
        effort=saved.get("effortLevel"),
        provider=_provider() if os.environ.get("COPILOT_PROVIDER_BASE_URL") else None,
    )


def trial_environment(private: Path) -> dict[str, str]:
    """HOME stays, for the keychain and for Copilot's unpacked program. Skills are not looked for there."""
    is_its_own = re.compile("COPILOT_|SKILL_CHAR_BUDGET$").match
    kept = {
        name: value for name, value in os.environ.items() if _KEPT_VARIABLES.fullmatch(name) or not is_its_own(name)
    }
    return kept | {"COPILOT_HOME": str(private / "copilot"), "TMPDIR": str(private / "tmp")}


def _without_refresh(table: Json) -> Json:
    """A refresh token is left out, since a copy that used it would log the user out."""
    return {key: value for key, value in table.items() if "refresh" not in key.lower()}


def _provider() -> Json:
    """The server takes with each session what the command line takes from COPILOT_PROVIDER_ variables."""

    def given(key: str) -> str:
        return os.environ.get("COPILOT_PROVIDER_" + re.sub("(?=[A-Z])", "_", key).upper(), "")

    provider: Json = {key: given(key) for key in _PROVIDER_KEYS if given(key)}
    provider |= {key: int(given(key)) for key in ("maxPromptTokens", "maxOutputTokens") if given(key).isdigit()}
    headers = (line.partition(":") for line in given("headers").replace("\\n", "\n").splitlines())
    provider["headers"] = {name.strip(): value.strip() for name, _, value in headers if name.strip()}
    return provider | ({"azure": {"apiVersion": given("azureApiVersion")}} if given("azureApiVersion") else {})
