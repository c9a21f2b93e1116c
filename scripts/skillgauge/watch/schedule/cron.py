"""A schedule as one line of the user's crontab. Every other line is kept byte for byte."""

import getpass
import os
import re
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from skillgauge.settings.errors import CannotMeasure
from skillgauge.watch.schedule import job
from skillgauge.watch.schedule.programs import call, refusal
from skillgauge.watch.schedule.registry import Schedule

# How `crontab -l` says that the user has none yet. The second is BusyBox's wording.
_NO_CRONTAB = re.compile(rb"no crontab for|can't open '[^']*': No such file or directory")


def entry(schedule: Schedule) -> str:
    day = "*" if schedule.weekday is None else schedule.weekday
    return f"{schedule.at.minute} {schedule.at.hour} * * {day} {_escaped(schedule.name)}\n"


def add(schedule: Schedule) -> None:
    """Put the line where the schedule's old one was, or else at the end."""
    old, line = _lines(), os.fsencode(entry(schedule))
    place = next((index for index, existing in enumerate(old) if _starts(schedule.name, existing)), len(old))
    before = b"".join(old[:place])
    after = b"".join(existing for existing in old[place:] if not _starts(schedule.name, existing))
    new = before + (b"\n" if before[-1:] not in (b"", b"\n") else b"") + line + after
    if new != b"".join(old):
        _write(new)


def remove(name: str) -> bool:
    old = _lines()
    kept = [line for line in old if not _starts(name, line)]
    if kept != old:
        _write(b"".join(kept))
    return kept != old


def holds(name: str) -> bool:
    return any(_starts(name, line) for line in _lines())


def start(name: str, timeout_s: float) -> None:
    """Run the job as cron would, since cron cannot be asked to."""
    bare = {"HOME": str(Path.home()), "LOGNAME": getpass.getuser(), "PATH": "/usr/bin:/bin", "SHELL": "/bin/sh"}
    with suppress(subprocess.TimeoutExpired):
        subprocess.run(
            ["/bin/sh", "-c", f"exec {_command(name)}"],
            env=bare,
            cwd=os.sep,
            stdin=subprocess.DEVNULL,
            timeout=timeout_s,
            check=False,
        )


def seems_stopped() -> bool:
    """Tell whether no cron daemon runs, as is common in containers and WSL. macOS starts its own on demand."""
    with suppress(CannotMeasure):
        return sys.platform != "darwin" and call("pgrep", "-x", "f?crond?").returncode == 1
    return False


def _command(name: str) -> str:
    # Some crons halve two backslashes in a row. A backslash can only be inside quotes, where '' adds nothing.
    return shlex.join(job.arguments(name)).replace("\\", "\\''")


def _escaped(name: str) -> str:
    """Return the command as a crontab holds it. cron ends a command at a bare %, inside quotes too."""
    return _command(name).replace("%", "\\%")


def _starts(name: str, line: bytes) -> bool:
    """Tell whether a line starts this schedule. Only its command counts, since the user may have changed its time."""
    return not line.lstrip().startswith(b"#") and os.fsencode(_escaped(name)) in line


def _lines() -> list[bytes]:
    done = call("crontab", "-l")
    if done.returncode and not _NO_CRONTAB.search(done.stderr):
        raise refusal(done, "Your crontab was not changed.")
    *whole, last = done.stdout.split(b"\n")
    return [line + b"\n" for line in whole] + ([last] if last else [])


def _write(crontab: bytes) -> None:
    if (done := call("crontab", "-", given=crontab)).returncode:
        raise refusal(done, "Your crontab was not changed.")
