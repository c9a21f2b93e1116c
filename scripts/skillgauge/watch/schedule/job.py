"""What a scheduler starts: a script in the state folder, with the variables that the job would otherwise lack."""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import skillgauge
from skillgauge.hosts import host_named
from skillgauge.settings.files import replace_file
from skillgauge.settings.paths import claude_config_folder, state_folder
from skillgauge.watch.schedule import entry
from skillgauge.watch.schedule.registry import folder

# While this file is in a schedule's folder, the job checks its set-up instead of watching.
CHECK_REQUEST = "check-request"

_CARRIED = re.compile(
    r"SLACK_WEBHOOK_URL|THRESHOLD|SKILLGAUGE_CLAUDE|CLAUDE_CONFIG_DIR|SLASH_COMMAND_TOOL_CHAR_BUDGET|API_TIMEOUT_MS"
    r"|ANTHROPIC_\w+|CLAUDE_CODE_(OAUTH_TOKEN|USE_\w+|SKIP_\w+_AUTH|CLIENT_(CERT|KEY)\w*|DISABLE_\w+)"
    r"|DISABLE_(TELEMETRY|ERROR_REPORTING|PROMPT_CACHING)"
    r"|(?i:(https?|all|no)_proxy)|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|REQUESTS_CA_BUNDLE"
    # The launcher may have to build its environment again.
    r"|(PIP|UV)_(\w*INDEX\w*|CERT|CONFIG_FILE|NATIVE_TLS)"
)
# A cloud account's keys are saved only when Claude Code is set to use that cloud, by CLAUDE_CODE_USE_<name>.
_CARRIED_WITH = {
    **dict.fromkeys(("BEDROCK", "MANTLE", "ANTHROPIC_AWS"), ("AWS_",)),
    **dict.fromkeys(("VERTEX", "ANTHROPIC_GOOGLE_CLOUD"), ("GOOGLE_", "GCLOUD_", "CLOUDSDK_", "CLOUD_ML_", "VERTEX_")),
    "FOUNDRY": ("AZURE_",),
}
# Where Claude Code's installers keep a `claude` that follows updates.
_USUAL_FOLDERS = ("~/.local/bin", "~/.claude/local", "/opt/homebrew/bin", "/usr/local/bin", "/usr/bin", "/bin")

_SCRIPT = """\
#!/bin/sh
# Written by `skillgauge schedule install`, which replaces any edit.
umask 077
exec >>{log} 2>&1 </dev/null
[ -e {request} ] && echo $$ >>{request}
export HOME={home} SKILLGAUGE_HOME={state} PATH={path}
cd "$SKILLGAUGE_HOME" || exit 3
echo "--- $(date)"
for python in {python} "$(command -v python3)"; do
  [ -x "$python" ] && exec "$python" -I -X utf8 {entry} {kind} {place}
done
echo "The job cannot start: python3 was not found."
exit 3
"""


def arguments(name: str) -> list[str]:
    """Return the job's command line. It names nothing that an update moves, and nothing secret."""
    return ["/bin/sh", str(folder(name) / "start.sh")]


def log_file(name: str) -> Path:
    return folder(name) / "job.log"


def origin() -> tuple[str, Path]:
    """Return how this skillgauge is installed, and the place that stays the same through its updates."""
    copy = Path(skillgauge.__file__).resolve().parents[2]
    if not (copy / entry.LAUNCHER).is_file():
        return "wheel", Path(sys.executable)
    is_cached = copy.parts[-4:-3] == ("cache",) and (copy.parents[3] / "installed_plugins.json").exists()
    return ("plugin", copy.parent) if is_cached else ("clone", copy)


def write(name: str, variables: Mapping[str, str]) -> None:
    """Write the job's files into its folder, which only the user can open."""
    kind, place = origin()
    words = {
        "log": log_file(name),
        "request": folder(name) / CHECK_REQUEST,
        "home": Path.home(),
        "state": state_folder(),
        "path": _lasting_path(),
        "python": os.path.realpath(sys.executable),  # the Python behind the environment, which a rebuild leaves alone
        "entry": folder(name) / "entry.py",
        "kind": kind,
        "place": place,
    }
    replace_file(folder(name) / entry.VARIABLES, json.dumps(dict(variables), indent=1).encode())
    (folder(name) / entry.VARIABLES).chmod(0o600)
    replace_file(folder(name) / "entry.py", Path(entry.__file__).read_bytes())
    script = _SCRIPT.format_map({key: shlex.quote(str(word)) for key, word in words.items()})
    replace_file(Path(arguments(name)[-1]), os.fsencode(script))


def saved_variables(name: str) -> dict[str, str]:
    with suppress(FileNotFoundError, NotADirectoryError, ValueError):
        return dict(json.loads((folder(name) / entry.VARIABLES).read_bytes()))
    return {}


def variables_for(name: str) -> dict[str, str]:
    """Return the variables saved earlier, updated from this shell. One that is set to nothing is dropped."""
    earlier = saved_variables(name)
    known = earlier | dict(os.environ)
    switches = {**earlier, **host_named().environment()}  # settings.json can hold them too
    used = (cloud for cloud in _CARRIED_WITH if switches.get(f"CLAUDE_CODE_USE_{cloud}", "") not in ("", "0", "false"))
    clouds = tuple(prefix for cloud in used for prefix in _CARRIED_WITH[cloud])
    variables = {
        key: value
        for key, value in sorted(known.items())
        if value and (key in earlier or _CARRIED.fullmatch(key) or key.startswith(clouds))
    }
    # The job starts in another folder. An absolute path stays as typed: a login is tied to its spelling.
    if not os.path.isabs(variables.get("CLAUDE_CONFIG_DIR", os.sep)):
        variables["CLAUDE_CONFIG_DIR"] = claude_config_folder()
    if os.sep in variables.get("SKILLGAUGE_CLAUDE", ""):
        variables["SKILLGAUGE_CLAUDE"] = os.path.abspath(os.path.expanduser(variables["SKILLGAUGE_CLAUDE"]))
    return variables


def forget_missing_binary() -> str | None:
    """Unset a SKILLGAUGE_CLAUDE that an update has removed, so that the usual search applies, and return it."""
    chosen = os.environ.get("SKILLGAUGE_CLAUDE")
    return os.environ.pop("SKILLGAUGE_CLAUDE") if chosen and not shutil.which(chosen) else None


def _lasting_path() -> str:
    """Return this shell's PATH without the folders of one plugin version or one environment."""
    passing = (os.path.join(claude_config_folder(), "plugins", ""), os.path.join(state_folder(), "environments", ""))
    folders = dict.fromkeys([*os.get_exec_path(), *map(os.path.expanduser, _USUAL_FOLDERS)])
    return os.pathsep.join(entry for entry in folders if os.path.isabs(entry) and not entry.startswith(passing))
