"""Builds skillgauge's private environment on first use, and runs the command line in it.

bin/skillgauge, start.py and run_evals.py start here, on any Python from 3.8, with the standard library alone. The
environment holds only the dependencies: the code runs from this folder, so an update needs no rebuild.

Each build goes into a new folder, and a pointer file names it once it is whole. An interrupted build is thus never
used, and an installer that outlives its launcher writes where nobody looks.
"""

from __future__ import annotations

import glob
import hashlib
import os
import re
import sys
import time
from contextlib import suppress

from skillgauge.settings.crashes import one_line_errors
from skillgauge.settings.paths import WHEN_READ_ONLY, state_folder

SCRIPTS = os.path.dirname(os.path.realpath(__file__))
OLDEST_PYTHON = (3, 11)
# cron and launchd give a job almost no PATH.
USUAL_FOLDERS = ("~/.local/bin", "~/.cargo/bin", "/opt/homebrew/bin", "/usr/local/bin", "~/.pyenv/versions/*/bin")
RUN_CLI = """import sys; sys.path.insert(0, sys.argv.pop(1))
from skillgauge.settings.crashes import one_line_errors
with one_line_errors(): from skillgauge.cli import main
main()"""
UNUSED_FOR_S = 30 * 24 * 3600
CANNOT_START = 3


class SetupError(Exception):
    """The environment cannot be built. The message says what to do."""


def main(arguments: list[str]) -> None:
    with one_line_errors():
        python = ready_python("dependencies")
        # -I keeps the current folder, which may be a stranger's plugin, off the import path.
        command = [python, "-I", "-X", "utf8", "-c", RUN_CLI, SCRIPTS, *arguments]
        if os.name != "nt":
            os.execv(python, command)
        # On Windows, `execv` quotes no argument and does not wait.
        import signal
        import subprocess

        signal.signal(signal.SIGINT, lambda *_: None)  # the child gets Ctrl-C too, and ends in order
        sys.exit(subprocess.call(command))


def ready_python(*lists: str) -> str:
    """Return the Python of an environment that holds these lists of pyproject.toml, or exit with the reason."""
    requirements = [requirement for name in lists for requirement in _requirements(name)]
    home = os.path.join(state_folder(), "environments")
    pointer = os.path.join(home, hashlib.sha256("\n".join(requirements).encode()).hexdigest()[:16] + ".ready")
    try:
        python = _pointed_at(pointer) or _build_once(home, pointer, requirements)
        with suppress(OSError):  # a sandbox may leave the folder read-only
            os.utime(pointer)
            if lists == ("dependencies",) and _pointed_at(os.path.join(home, "current")) != python:
                _point(os.path.join(home, "current"), python)  # for the start-up hook
        return python
    except (SetupError, OSError) as error:
        advice = "" if isinstance(error, SetupError) else f". {WHEN_READ_ONLY}"
        _say(f"cannot set up: {error}{advice}")
        sys.exit(CANNOT_START)
    except KeyboardInterrupt:
        sys.exit(130)


def _requirements(name: str) -> list[str]:
    with open(os.path.join(SCRIPTS, "..", "pyproject.toml"), encoding="utf-8") as project:
        block = project.read().partition(f"\n{name} = [\n")[2].partition("\n]")[0]
    return re.findall(r'^ *"(.+)",?$', block, re.MULTILINE)


def _pointed_at(pointer: str) -> str | None:
    """Return the Python that a pointer names, unless it has gone, as it does when its base Python is removed."""
    if not os.path.exists(pointer):
        return None
    with open(pointer, "rb") as file:
        python = os.fsdecode(file.read().rstrip(b"\n"))
    return python if os.path.exists(python) else None


def _point(pointer: str, python: str) -> None:
    with open(f"{pointer}.{os.getpid()}", "wb") as draft:
        draft.write(os.fsencode(python) + b"\n")
    os.replace(draft.name, pointer)


def _build_once(home: str, pointer: str, requirements: list[str]) -> str:
    import sqlite3
    import tempfile

    os.makedirs(state_folder(), mode=0o700, exist_ok=True)
    os.makedirs(home, exist_ok=True)
    _say(f"first use: building a private Python environment in {home} (seconds with uv, about a minute with pip)")
    try:
        # An exclusive transaction is a lock that works on every system and ends with its process.
        lock = sqlite3.connect(os.path.join(home, "lock"), timeout=1800, isolation_level=None)
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        raise OSError(f"{home}: {error}") from error
    try:
        python = _pointed_at(pointer)
        if not python:
            _prune(home)
            python = _build(tempfile.mkdtemp(prefix="env-", dir=home), requirements)
            _point(pointer, python)
        return python
    finally:
        lock.close()


def _prune(home: str) -> None:
    """Remove interrupted builds, and environments that no version of the plugin has used for a month."""
    import shutil

    pointers = glob.glob(os.path.join(glob.escape(home), "*.ready"))
    used = [
        _pointed_at(pointer) or "" for pointer in pointers if time.time() - os.stat(pointer).st_mtime < UNUSED_FOR_S
    ]
    for folder in glob.glob(os.path.join(glob.escape(home), "env-*")):
        if not any(python.startswith(folder + os.sep) for python in used):
            shutil.rmtree(folder, ignore_errors=True)


def _build(folder: str, requirements: list[str]) -> str:
    """Install with uv where there is one, and with pip where there is none or it fails.

    Wheels come first, since the newest release of a package may have none here, as on an Intel Mac.
    """
    python = os.path.join(folder, *(("Scripts", "python.exe") if os.name == "nt" else ("bin", "python")))
    base, uv = _recent_python(), next(iter(_programs("uv")), None)
    ways = []
    if uv:
        create = [
            uv,
            "venv",
            "--allow-existing",
            "--no-project",
            "--python",
            base or ">={}.{}".format(*OLDEST_PYTHON),
            folder,
        ]
        ways.append((create, [uv, "pip", "install", "--python", python]))
    if base:
        ways.append(
            ([base, "-I", "-m", "venv", "--clear", folder], [python, "-I", "-m", "pip", "install", "--no-input"])
        )
    failure = (
        f"it needs Python 3.11 or newer, or uv, and found only Python {sys.version.split()[0]}. "
        "Install one of them (on macOS: `brew install uv`), and run this again"
    )
    attempts = [*((create, [*install, "--only-binary", ":all:"]) for create, install in ways), *ways[-1:]]
    if base:  # gepa runs on Python 3.15 but declares that it does not, which only pip heeds
        attempts.append((ways[-1][0], [*ways[-1][1], "--ignore-requires-python"]))
    for create, install in attempts:
        failure = _failure_of(create, folder) or _failure_of(install + requirements, folder)
        if not failure:
            return python
    raise SetupError(failure)


def _recent_python() -> str | None:
    if sys.version_info >= OLDEST_PYTHON:
        return sys.executable
    names = ["python3", *(f"python3.{minor}" for minor in range(OLDEST_PYTHON[1], 20))]
    check = ["-I", "-c", f"import sys; sys.exit(sys.version_info < {OLDEST_PYTHON})"]
    return next((found for name in names for found in _programs(name) if not _failure_of([found, *check])), None)


def _programs(name: str) -> list[str]:
    import shutil

    folders = os.get_exec_path() + [found for usual in USUAL_FOLDERS for found in glob.glob(os.path.expanduser(usual))]
    found = (shutil.which(name, path=folder) for folder in folders if os.path.isabs(folder))
    return [program for program in found if program]


def _failure_of(command: list[str], folder: str | None = None) -> str:
    """Run a command, and return what went wrong or nothing. It runs outside the target, whose files might steer it."""
    import subprocess

    done = subprocess.run(
        command,
        cwd=folder and os.path.dirname(folder),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    last_lines = "\n".join(done.stdout.decode(errors="replace").strip().splitlines()[-8:])
    return (
        f"`{' '.join(command[:5])} ...` failed. Run this again once that is mended:\n{last_lines}"
        if done.returncode
        else ""
    )


def _say(text: str) -> None:
    print(f"skillgauge: {text}", file=sys.stderr, flush=True)


if __name__ == "__main__":
    print(os.path.dirname(ready_python("dependencies", "dev")))  # scripts/check.sh puts this folder on its PATH
