"""Texts beyond what a process should hold, kept in a temporary file. A skill stays as it was when it was read."""

import os
import sys
import tempfile
import threading
from contextlib import suppress
from functools import lru_cache
from typing import IO, NamedTuple

_MOST_HELD_BYTES = 8 * 1024**2  # about 300 skills


class Spilled(NamedTuple):
    descriptor: int
    offset: int
    size: int


class _Spill:
    def __init__(self) -> None:
        self._held_bytes, self._lock = 0, threading.Lock()
        self._file: IO[bytes] | None = None

    def keep(self, text: str) -> str | Spilled:
        """Return a text as it is while there is room, and else its place in the file."""
        with self._lock:
            self._held_bytes += sys.getsizeof(text)
            if self._held_bytes < _MOST_HELD_BYTES or not hasattr(os, "pread"):
                return text
            with suppress(OSError):  # a full or read-only disk only costs memory
                self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - it lasts as long as we do
                if self._file.write(data := text.encode()) == len(data):
                    return Spilled(self._file.fileno(), self._file.tell() - len(data), len(data))
            return text


keep = _Spill().keep


@lru_cache(maxsize=4)
def read_back(place: Spilled) -> str:
    """Forked processes share the file, so this must not move its position."""
    return os.pread(place.descriptor, place.size, place.offset).decode()
