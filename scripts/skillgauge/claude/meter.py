"""What a turn has cost while it is still running."""

import time
from contextlib import suppress

from skillgauge.claude.session import Session, SessionLost
from skillgauge.claude.stream import StreamReader

# A call asks for permission as its block ends, which is a moment before its message does.
_COUNTING_S = 0.2
_POLL_S = 0.02


class Meter:
    """The stream leaves out output tokens and much of a subagent's work, so Claude Code is asked for its own total."""

    def __init__(self, session: Session, reader: StreamReader) -> None:
        self._session, self._reader = session, reader
        self._before_usd, self._counted_usd, self._counted_messages = session.cost_usd, 0.0, 0

    def read(self, *, wait: bool = False) -> float:
        """Return the cost so far. With `wait`, give the latest message a moment to be counted."""
        is_new = wait and self._reader.messages != self._counted_messages
        deadline, earlier_usd = time.monotonic() + (_COUNTING_S if is_new else 0), self._counted_usd
        with suppress(SessionLost):
            while (total_usd := self._session.ask_cost()) is not None:
                self._counted_usd = max(earlier_usd, round(total_usd - self._before_usd, 3))
                if self._counted_usd > earlier_usd or time.monotonic() >= deadline:
                    break
                time.sleep(_POLL_S)
        self._counted_messages = self._reader.messages
        return max(self._counted_usd, self._reader.cost_so_far_usd)
