"""The sessions of one run, shared by its threads."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from skillgauge.hosts.claude.session import Launch, Session
from skillgauge.records.outcome import CallFailed

# Starting a process costs about as much CPU time as this, so a shorter wait is cheaper than another process.
_PATIENCE_S = 0.35
# Where trials take longer than this, a new process is ready before a busy one is free.
_LONG_TRIAL_S = 1.5


class SessionPool:
    """Lends sessions that behave as new. It grows only while its members are waiting for the API.

    A new session may have to pay for an opening, so it is added only once enough trials have come to make up for that.
    """

    def __init__(self) -> None:
        self.jobs = 1
        self._idle: list[Session] = []
        self._busy: list[Session] = []
        self._changed = threading.Condition()
        self._closed = False
        self._spare_trials = 0  # those that have come, less those that make up for the openings so far
        self._descriptions: dict[str, str] = {}

    @contextmanager
    def borrow(self, launch: Launch, *, warm: bool, trials_per_opening: int = 0) -> Iterator[Session]:
        """Yield a session, then end it, unless it is to stay `warm`, the block did not raise, and it can be rewound."""
        session, reusable = self._take(launch, trials_per_opening if warm else 0), False
        try:
            yield session
            reusable = warm and session.rewind()
        finally:
            if not reusable:
                session.close()
            with self._changed:
                self._busy.remove(session)
                if reusable:
                    self._idle.append(session)
                self._changed.notify_all()

    def reload(self, name: str, description: str) -> None:
        """Have the idle sessions read an edited skill again. One that does not then show the description is ended."""
        with self._changed:
            if self._descriptions.get(name) == description:
                return
            self._descriptions[name] = description
            for session in [session for session in self._idle if not session.reload(name, description)]:
                self._idle.remove(session)
                session.close()

    def close(self) -> None:
        """End every session. Their borrowers get `CallFailed`."""
        with self._changed:
            self._closed = True
            sessions = [*self._idle, *self._busy]
            self._changed.notify_all()
        for session in sessions:
            session.terminate()
        for session in sessions:
            session.close()

    def _take(self, launch: Launch, trials_per_opening: int) -> Session:
        with self._changed:
            self._spare_trials += 1 if trials_per_opening else 0
            while not (session := self._available(launch, trials_per_opening)):
                self._changed.wait(_PATIENCE_S / 7)
            self._busy.append(session)
            return session

    def _available(self, launch: Launch, trials_per_opening: int) -> Session | None:
        if self._closed:
            raise CallFailed("stopped", "the run was stopped", 0.0)
        if warm := next((session for session in self._idle if session.launch == launch), None):
            self._idle.remove(warm)
            return warm
        waits = [time.monotonic() - session.waiting_since for session in self._busy if session.waiting_since]
        is_slow = waits and (min(waits) > _PATIENCE_S or max(waits) > _LONG_TRIAL_S)
        is_paid_for = not trials_per_opening or self._spare_trials >= trials_per_opening
        if any(session.launch == launch for session in self._busy) and not (is_slow and is_paid_for):
            return None
        self._spare_trials -= trials_per_opening
        most = self.jobs + (self.jobs + 1) // 2  # the two arms of a task take turns, so some of each wait idle
        if self._idle and len(self._idle) + len(self._busy) >= most:
            self._idle.pop(0).close()
        return Session(launch)
