"""Where state and Claude Code's configuration live.

The launcher and the start-up hook import this module on any Python from 3.8, where `pathlib` alone would cost a
quarter of the hook's time. Hence strings and `os.path`.
"""

import os

# A file in the state folder, touched whenever evidence is saved.
EVIDENCE_STAMP = "evidence.stamp"
# Where evidence travels with the skills.
EVIDENCE_FOLDER = ".skillgauge"
EVIDENCE_FILE = f"{EVIDENCE_FOLDER}/evidence.jsonl"

WHEN_READ_ONLY = (
    "If Claude Code's Bash sandbox is on, it makes the state folder read-only: add `skillgauge *` to "
    "sandbox.excludedCommands in settings.json. Otherwise set SKILLGAUGE_HOME to a writable folder"
)


def state_folder() -> str:
    """Return the folder of the store, the log and the launcher's environment. It may not exist yet."""
    base = os.environ.get("XDG_STATE_HOME") or "~/.local/state"
    return os.path.abspath(os.path.expanduser(os.environ.get("SKILLGAUGE_HOME") or os.path.join(base, "skillgauge")))


def claude_config_folder() -> str:
    """Return the user's Claude Code configuration folder."""
    return os.path.abspath(os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"))
