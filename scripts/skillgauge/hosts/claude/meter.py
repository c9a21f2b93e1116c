"""What a turn costs while it is still running, and which of its requests are under way."""

import time
from collections.abc import Mapping
from contextlib import suppress

from skillgauge.hosts.base import Account
from skillgauge.hosts.claude.session import Session
from skillgauge.hosts.claude.stream import StreamReader
from skillgauge.records.outcome import CallFailed
from skillgauge.settings.schemas import Json

# A call asks for permission as its block ends, which is a moment before its message does.
_COUNTING_S = 0.2
_POLL_S = 0.02
# A shorter answer is left to finish, even at the cap.
_LONG_ANSWER_USD = 0.02


# By a call's id, the agent that made it: the id of the call that started a subagent, or None for the main conversation.
Callers = Mapping[str, str | None]


class Meter:
    """Tells an account what a turn has cost.

    The stream leaves out much of a subagent's work, so Claude Code is also asked for its own total.
    """

    def __init__(self, session: Session, reader: StreamReader, account: Account) -> None:
        self._session, self._reader, self._account = session, reader, account
        self._before_usd = session.cost_usd
        self._counted_usd = self._told_usd = 0.0
        self._messages: set[str] = set()
        self._told_messages = 0
        self._awaits_answer = False

    def note(self, line: Json) -> None:
        """Follow the requests in a line of the stream. Noting a line twice does no harm."""
        match line:
            case {"type": "assistant", "message": {"id": str(message_id)}}:
                self._messages.add(message_id)
            case {"subtype": "init"} | {"type": "user", "parent_tool_use_id": None}:
                self._awaits_answer = True
            case {"event": {"type": "message_delta", "delta": dict(delta)}}:
                self._awaits_answer = delta.get("stop_reason") == "max_tokens"

    def follow_stream(self) -> None:
        """Pass on the cost of an answer that is still being written, and stop a long one at the cap."""
        self._account.note_streaming(so_far_usd := self._reader.streaming_usd)
        if so_far_usd > _LONG_ANSWER_USD:
            self._account.check_cap()

    def read(self, *, wait: bool = False, in_subagent: bool = False) -> None:
        """Ask for the cost of the finished requests. With `wait`, give the latest a moment to be counted."""
        is_new = wait and len(self._messages) != self._told_messages
        deadline, earlier_usd = time.monotonic() + (_COUNTING_S if is_new else 0), self._counted_usd
        with suppress(CallFailed):
            while (total_usd := self._session.ask_cost()) is not None:
                self._counted_usd = max(earlier_usd, round(total_usd - self._before_usd, 4))
                if self._counted_usd > earlier_usd or time.monotonic() >= deadline:
                    break
                time.sleep(_POLL_S)
        for line in self._session.unread:  # the total covers these too
            self.note(line)
        self.settle(max(self._counted_usd, self._reader.cost_so_far_usd), in_subagent=in_subagent)

    def settle(self, total_usd: float, *, in_subagent: bool = False) -> None:
        """Take a new total, and share what it adds among the requests since the last one."""
        added_usd = max(0.0, total_usd - self._told_usd)
        requests = max(1, len(self._messages) - self._told_messages)
        self._account.note_cost(added_usd, added_usd / requests, in_subagent=in_subagent)
        if added_usd:
            self._told_usd, self._told_messages = total_usd, len(self._messages)

    def close(self, running: Callers, held: Callers) -> None:
        """Count what a lost turn has cost, and the requests that it leaves unfinished."""
        self.read()
        self._account.note_requests(self.requests_under_way(running, held) if running or self._awaits_answer else 0)

    def requests_under_way(self, running: Callers, held: Callers) -> int:
        """Count the agents that have a request under way, or will start one when their tool has run.

        `running` are calls that may have an agent of their own. `held` are those that we have not answered.
        """
        waiting = {*running.values(), *held.values()}
        return len({None, *running} - waiting)
