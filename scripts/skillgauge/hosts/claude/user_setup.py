"""What a started CLI keeps of the user's set-up: the login and the model, and nothing that changes what it sees."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import read_text
from skillgauge.settings.paths import claude_config_folder

# `--setting-sources` drops the user's settings.json, and these keys with it.
_LOGIN_KEYS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "forceLoginMethod")
_MODEL_KEYS = ("model", "modelOverrides", "modelSettings", "effortLevel", "alwaysThinkingEnabled")
_LISTING_KEYS = ("skillListingBudgetFraction", "skillListingMaxDescChars", "skillOverrides", "disableBundledSkills")
LISTING_VARIABLE = "SLASH_COMMAND_TOOL_CHAR_BUDGET"
# Set by a Claude Code that is running us, or able to add or remove skills, or a secret that the agent has no use for.
_WITHHELD_VARIABLES = (
    "CLAUDECODE",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_PLUGIN_DIRS",
    "CLAUDE_CODE_SAFE_MODE",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_SIMPLE",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_PROJECT_DIR",
    "SANDBOX_RUNTIME",
    "SLACK_WEBHOOK_URL",
    LISTING_VARIABLE,
)
QUIET_SETTINGS = {
    "disableAllHooks": True,
    "disableSkillShellExecution": True,
    "autoMemoryEnabled": False,  # keeps the system prompt the same in every folder, and writes no memory folder
    "syncClaudeAiSkills": False,
    "switchModelsOnFlag": False,  # or one refused prompt would move the process to another model for good
}
QUIET_VARIABLES = {
    "CLAUDE_CODE_MAX_RETRIES": "2",  # the default of 10 takes three minutes to report a refused login
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_FORWARD_SUBAGENT_TEXT": "1",  # shows which model gave a subagent's last answer
    "DISABLE_AUTOUPDATER": "1",
}


@dataclass(frozen=True, kw_only=True)
class UserSetup:
    """`environment` and `settings` carry the login. The `listing_` pair is how the user has tuned the skill list."""

    environment: dict[str, str]
    settings: dict[str, object]
    listing_environment: dict[str, str]
    listing_settings: dict[str, object]

    @property
    def model(self) -> str | None:
        """The id or alias that the user has chosen, if any."""
        return self.environment.get("ANTHROPIC_MODEL") or str(self.settings.get("model") or "") or None


def read_user_setup() -> UserSetup:
    """Read the environment and the user's settings.json. CLAUDE_CONFIG_DIR stays as it is: the login is tied to it."""
    file = Path(claude_config_folder(), "settings.json")
    try:
        saved = json.loads(read_text(file).strip() or "{}") if file.exists() else {}
        variables = os.environ | {name: str(value) for name, value in saved.get("env", {}).items()}
    except (ValueError, AttributeError) as error:
        raise BadInput(f"{file}: Claude Code's settings cannot be read: {error}") from error
    return UserSetup(
        environment={name: value for name, value in variables.items() if name not in _WITHHELD_VARIABLES}
        | QUIET_VARIABLES,
        settings={key: saved[key] for key in (*_LOGIN_KEYS, *_MODEL_KEYS) if key in saved} | QUIET_SETTINGS,
        listing_environment={name: value for name, value in variables.items() if name == LISTING_VARIABLE},
        listing_settings={key: saved[key] for key in _LISTING_KEYS if key in saved},
    )
