"""Finding the Claude Code binary, and its subcommands that call no model."""

import importlib.util
import json
import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from skillgauge.settings.errors import BadInput, CannotMeasure
from skillgauge.settings.schemas import Json

_SUBCOMMAND_TIMEOUT_S = 60


def find_binary() -> Path:
    """Return SKILLGAUGE_CLAUDE, else the Claude Code that is running us, else `claude` on PATH, else the SDK's."""
    if chosen := os.environ.get("SKILLGAUGE_CLAUDE"):
        if found := shutil.which(os.path.expanduser(chosen)):
            return Path(found).absolute()
        raise BadInput(f"SKILLGAUGE_CLAUDE is {chosen}, which is not an executable file")
    for candidate in (os.environ.get("CLAUDE_CODE_EXECPATH"), "claude", bundled_binary()):
        if candidate and (found := shutil.which(candidate)):
            return Path(found).absolute()
    raise CannotMeasure("Claude Code was not found; install it, or set SKILLGAUGE_CLAUDE to its path")


def bundled_binary() -> str | None:
    """Return where claude-agent-sdk keeps its CLI, without the seconds that importing the SDK takes."""
    spec = importlib.util.find_spec("claude_agent_sdk")
    return str(Path(spec.origin).parent / "_bundled" / "claude") if spec and spec.origin else None


def validate(path: Path) -> Json:
    """Return the report of `claude plugin validate` on a plugin, a marketplace or a skills folder."""
    report: Json = _json_of(dict, "plugin", "validate", str(path.absolute()), "--json")
    return report


def installed_plugins() -> list[Json]:
    """Return the user's plugins as `claude plugin list` gives them."""
    plugins: list[Json] = _json_of(list, "plugin", "list", "--json")
    return plugins


def version() -> str:
    """Return the CLI's version, such as "2.1.358"."""
    return _run("--version").stdout.strip().partition(" ")[0]


def _json_of(shape: type, *arguments: str) -> Any:
    done = _run(*arguments)
    with suppress(ValueError):
        if isinstance(value := json.loads(done.stdout), shape):
            return value
    said = (done.stderr or done.stdout).strip()[:300] or "no output"
    raise CannotMeasure(f"`claude {' '.join(arguments[:2])}` gave no report: {said}")


def _run(*arguments: str) -> subprocess.CompletedProcess[str]:
    """Run a subcommand in an empty folder, so that no project's settings apply. Its exit code is not an error."""
    try:
        with tempfile.TemporaryDirectory(prefix="sg-") as folder:
            return subprocess.run(
                [find_binary(), *arguments],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_SUBCOMMAND_TIMEOUT_S,
                check=False,
            )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise CannotMeasure(f"`claude {' '.join(arguments[:2])}` did not run: {error}") from error
