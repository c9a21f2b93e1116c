"""Ends our CLI processes and removes our scratch folders when we are killed outright.

No handler runs on `kill -9`, so a small second process holds the list. It is this file run as a script, and it acts
when its standard input closes, which the system sees to however we end.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

# Between SIGTERM and SIGKILL. Claude Code may be refreshing the login, and an unsaved token logs the user out.
GRACE_S = 35
_lock = threading.Lock()


@contextmanager
def guarded(item: int | str) -> Iterator[None]:
    """While inside, have a process (by id) ended or a folder (by path) removed if we die."""
    _tell(item, wanted=True)
    try:
        yield
    finally:
        _tell(item, wanted=False)


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Yield a private folder that outlives neither the block nor this process."""
    folder = tempfile.TemporaryDirectory(prefix="sg-", dir=parent, ignore_cleanup_errors=True)
    with guarded(folder.name), folder:
        yield Path(folder.name).resolve()


def _tell(item: int | str, *, wanted: bool) -> None:
    with _lock, suppress(BrokenPipeError):
        pipe = _reaper().stdin
        assert pipe is not None
        pipe.write(json.dumps([item, wanted]).encode() + b"\n")


@cache
def _reaper() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-I", "-S", __file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        start_new_session=True,
    )


def _signal(pids: list[int], number: int) -> list[int]:
    """Signal processes and return those that still exist."""
    alive = []
    for pid in pids:
        with suppress(OSError):
            os.kill(pid, number)
            alive.append(pid)
    return alive


def _reap() -> None:
    left: set[int | str] = set()
    for item, wanted in map(json.loads, sys.stdin.buffer):
        (left.add if wanted else left.discard)(item)
    # SIGTERM first: after SIGKILL the CLI leaves a socket and registry files behind.
    pids = _signal([item for item in left if isinstance(item, int)], signal.SIGTERM)
    pids = _wait_for(pids, 1)
    for item in left:
        if isinstance(item, str):
            shutil.rmtree(item, ignore_errors=True)
    _signal(_wait_for(pids, GRACE_S), getattr(signal, "SIGKILL", signal.SIGTERM))


def _wait_for(pids: list[int], seconds: float) -> list[int]:
    deadline = time.monotonic() + seconds
    while (pids := _signal(pids, 0)) and time.monotonic() < deadline:
        time.sleep(0.05)
    return pids


if __name__ == "__main__":
    _reap()
