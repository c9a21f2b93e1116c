"""How many calls run at once."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

FIRST_JOBS, MOST_JOBS = 8, 24
# A process of Claude Code takes about 150 MB, and what a task starts may take as much again.
_BYTES_PER_JOB = 300 * 1024**2
# The calls that are under way meet the same limit, and say nothing new about it.
_ONE_LIMIT_S = 2.0
# The API refuses a request at once, so calls that have run for this long were accepted.
_ACCEPTED_AFTER_S = 0.5


class Pace:
    """The user's --jobs, or else a number that grows while the API answers and halves on a rate limit.

    Until the first rate limit it grows fast. After one, it grows by one job for each round of answers.
    """

    def __init__(self, jobs: int | None) -> None:
        self._is_fixed = jobs is not None
        self._jobs = float(jobs or FIRST_JOBS)
        self._limited_at: float | None = None
        self._grown_at: float | None = None
        self._attempts, self._attempt_ended = 0, threading.Condition()

    @property
    def jobs(self) -> int:
        return int(self._jobs)

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Wait for a free job. Calls that began before a rate limit would otherwise all try again at the old pace."""
        with self._attempt_ended:
            self._attempt_ended.wait_for(lambda: self._attempts < self.jobs)
            self._attempts += 1
        try:
            yield
        finally:
            with self._attempt_ended:
                self._attempts -= 1
                self._attempt_ended.notify_all()

    def note_answer(self) -> None:
        if self._is_fixed or self._jobs >= MOST_JOBS:
            return
        step = FIRST_JOBS if self._limited_at is None else 1 / self._jobs
        self._jobs = min(self._jobs + min(step, spare_bytes() // _BYTES_PER_JOB), MOST_JOBS)
        self._grown_at = time.monotonic()

    def note_waiting(self) -> None:
        """Hear that calls are under way. While none is refused, that is as good a sign as an answer."""
        self._grown_at = self._grown_at or time.monotonic()
        if self._limited_at is None and time.monotonic() > self._grown_at + _ACCEPTED_AFTER_S:
            self.note_answer()

    def note_rate_limit(self) -> None:
        now = time.monotonic()
        if not self._is_fixed and (self._limited_at is None or now > self._limited_at + _ONE_LIMIT_S):
            self._jobs, self._limited_at = max(1.0, self._jobs / 2), now


def spare_bytes() -> int:
    """Return the memory that more jobs may take, beyond what the first ones need."""
    available = 0
    with suppress(OSError, ValueError, AttributeError):  # where only the total is known, as on macOS, take half
        available = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
    with suppress(OSError, ValueError, IndexError):
        available = int(Path("/proc/meminfo").read_text().partition("MemAvailable:")[2].split()[0]) * 1024
    with suppress(OSError, ValueError):  # a container's limit
        limit, used = (int(Path("/sys/fs/cgroup", name).read_text()) for name in ("memory.max", "memory.current"))
        available = min(available, limit - used)
    return max(0, available - FIRST_JOBS * _BYTES_PER_JOB)
