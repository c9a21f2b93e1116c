"""What the timed benchmarks share. They use the tests' stand-in API and scrubbed environment."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(REPOSITORY / "scripts"), str(REPOSITORY / "tests")]

SKILLGAUGE = [sys.executable, "-m", "skillgauge"]


def environment(home, api_url=None):
    from skillgauge.hosts.claude.binary import bundled_binary
    from workshop import scrubbed_environment

    ours = {"PYTHONPATH": str(REPOSITORY / "scripts"), "SKILLGAUGE_CLAUDE": bundled_binary()}
    return scrubbed_environment(home, api_url) | ours


def timed(command, variables, *, codes=(0,), stdin=subprocess.DEVNULL, cwd=None):
    """Run a command, and return its wall time in seconds and the peak memory of its largest process in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(
        command, env=variables, cwd=cwd, stdin=stdin, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if os.waitstatus_to_exitcode(status) not in codes:
        sys.exit(f"{command} exited with {os.waitstatus_to_exitcode(status)}")
    return seconds, usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)


def medians(rows):
    return [statistics.median(column) for column in zip(*rows, strict=True)]
