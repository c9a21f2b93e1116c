"""Ends our CLI processes and removes our scratch folders when we are killed outright.

No handler runs on `kill -9`, so a small second process holds the list. It runs leftovers.py, and it acts
when its standard input closes, which the system sees to however we end.
"""

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from skillgauge.scene import leftovers
from skillgauge.scene.leftovers import GRACE_S

__all__ = ["GRACE_S", "guarded", "scratch_folder"]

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
        name = f"x{os.fsencode(item).hex()}" if isinstance(item, str) else item
        pipe.write(f"{'+' if wanted else '-'}{name}\n".encode())


@cache
def _reaper() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-I", "-S", leftovers.__file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        start_new_session=True,
    )
