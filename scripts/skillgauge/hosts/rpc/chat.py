"""One conversation in a process of its own, and the driver that takes it to its end under the cap."""

import math
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Literal

from skillgauge.hosts.base import CallContext
from skillgauge.hosts.prices import TOKEN_KINDS, Prices
from skillgauge.hosts.process import JsonProcess
from skillgauge.hosts.rpc.reader import Reader
from skillgauge.hosts.spec import TrialSpec
from skillgauge.records.outcome import CallFailed, Measured
from skillgauge.records.transcript import Replied, SkillLoaded, Transcript, Usage
from skillgauge.scene.shell import TrustedShell
from skillgauge.scene.stand_ins import StandIns
from skillgauge.settings.schemas import Json

NO_PROXY = dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1")  # so that a request reaches a `dead_end`
_CALL_TIMEOUT_S = 60
_RATE_LIMIT_PAUSE_S = 1

Ending = Literal["completed", "turn-limit", "decided"]


@dataclass(frozen=True, kw_only=True)
class Start:
    """What a chat starts from. `private` is an empty folder for the host's own files.

    `shell` says where the model's commands may read and write, and `instructions` follow the host's own. With a
    `dead_end`, requests go to that address, which never answers, and the user's login is not used.
    """

    spec: TrialSpec
    private: Path
    shell: TrustedShell
    stand_ins: StandIns | None = None
    instructions: str = ""
    context: CallContext | None = None
    dead_end: str = ""


@dataclass(frozen=True, kw_only=True)
class Offered:
    """The skill list as the model gets it. `entries` has each SKILL.md with its name and the description shown."""

    text: str
    entries: Mapping[Path, tuple[str, str]]
    skipped: Mapping[Path, str] = field(default_factory=dict)


class Chat(ABC):
    """`open` sets `reader`. `is_sandboxed` is None unless the model has a shell.

    A host that `runs_ahead` may have sent its next request by the time that we see a skill was used.
    """

    reader: Reader
    runs_ahead = False
    deadline = math.inf  # of the turn under way
    is_sandboxed: bool | None = None

    def __init__(self, start: Start, process: JsonProcess) -> None:
        self.start, self.process = start, process
        self._ids, self._put_off = count(1), deque[Json]()

    @abstractmethod
    def open(self) -> None:
        """Log in, mount the skills and begin the conversation. May raise `CallFailed`."""

    @abstractmethod
    def say(self, text: str) -> None: ...

    @abstractmethod
    def offered(self) -> Offered:
        """Read the skill list, once the reader has the `instructions`."""

    def note(self, message: Json) -> None:
        self.reader.note(message)

    def answer(self, method: str, parameters: Json) -> Json | None:
        """Answer a request from the host, or return None to refuse it."""
        return None

    def call(self, method: str, **parameters: object) -> Json:
        """Make a request, and return its result. Messages that come before that are kept for `take`."""
        deadline, number = time.monotonic() + _CALL_TIMEOUT_S, next(self._ids)
        self.process.send({"jsonrpc": "2.0", "id": number, "method": method, "params": parameters})
        while "method" in (message := self.process.receive(deadline, _CALL_TIMEOUT_S)) or message.get("id") != number:
            self._put_off.append(message)
        if error := message.get("error"):
            raise CallFailed("setup", f"{self.process.title} refused {method}: {error.get('message')}")
        return message.get("result") or {}

    def take(self, deadline: float, timeout_s: float) -> None:
        """Read the next message, and answer it if it is a request."""
        if time.monotonic() > deadline:  # an answer that never stops streaming
            raise self.process.timed_out(timeout_s)
        message = self._put_off.popleft() if self._put_off else self.process.receive(deadline, timeout_s)
        self.deadline = deadline
        self.note(message)
        if failure := self.reader.failure:
            raise CallFailed(failure.cause, failure.detail, failure.cost_usd)
        if "id" in message and "method" in message:
            result = self.answer(message["method"], message.get("params") or {})
            refusal = {"error": {"code": -32601, "message": "Nobody is here to answer this."}}
            self.process.send(
                {"jsonrpc": "2.0", "id": message["id"], **(refusal if result is None else {"result": result})}
            )

    def user_says(self, *, in_call: bool) -> str | None:
        simulator = self.start.context and self.start.context.simulator
        answer = simulator.user(self.reader.events, in_call) if simulator else None
        self.reader.events += [] if answer is None else [Replied(text=answer, in_call=in_call)]
        return answer


class Driver:
    """Neither host asks before a request, so the process is paused after a tool call until the cap has room."""

    def __init__(self, chat: Chat, prices: Prices, context: CallContext) -> None:
        self._chat, self._reader, self._spec = chat, chat.reader, chat.start.spec
        self._prices, self._context, self._account = prices, context, context.account
        self._cost_usd, self._requests_paid, self._turns_allowed = 0.0, 0, 0

    def run(self) -> Measured[Transcript]:
        """Raises `CallFailed` when the trial says nothing about the skill."""
        reader, began_at = self._reader, time.monotonic()
        prompt: str | None = self._spec.prompt
        while prompt is not None:
            self._account.wait_for_room()
            ending = self._turn(prompt)
            prompt = self._chat.user_says(in_call=False) if ending == "completed" else None
        self._chat.process.close()
        if ending != "completed" and self._chat.runs_ahead and reader.requests:
            self._pay(self._prices.estimate(new=0, cached=sum(reader.requests[-1]), output=0), is_request=False)
        usage = Usage(
            tokens=sum(map(sum, reader.requests)), cost_usd=self._cost_usd, seconds=time.monotonic() - began_at
        )
        transcript = Transcript(
            events=tuple(reader.events),
            reply=reader.reply if ending == "completed" else "",
            model=reader.model,
            usage=usage,
            ending=ending,
            sandboxed=self._chat.is_sandboxed,
        )
        return Measured(data=transcript, model=reader.model, cost_usd=self._cost_usd)

    def _turn(self, prompt: str) -> Ending:
        chat, reader, setup = self._chat, self._reader, self._spec.setup
        deadline, last_turn = time.monotonic() + setup.timeout_s, reader.tool_turns.get(None, 0) + setup.max_turns
        reader.working.add(None)
        reader.reply, is_decided = "", False
        chat.say(prompt)
        while reader.working:
            known = len(reader.events)
            try:
                chat.take(deadline, setup.timeout_s)
            finally:
                self._pay_for_requests()
            is_decided = is_decided or any(map(self._decides, reader.events[known:]))
            if chat.start.stand_ins and len(reader.events) > known:
                reader.events += chat.start.stand_ins.new_calls()
            if reader.is_between_steps and (is_decided or reader.tool_turns.get(None, 0) >= last_turn):
                return "decided" if is_decided else "turn-limit"
            if reader.is_rate_limited:
                reader.is_rate_limited = False
                self._context.back_off(_RATE_LIMIT_PAUSE_S)
            deadline += self._wait_for_room()
        self._account.note_requests(0)
        return "completed"

    def _decides(self, event: object) -> bool:
        return isinstance(event, SkillLoaded) and not event.by_reading and event.name in self._spec.setup.stop_at

    def _pay_for_requests(self) -> None:
        unpaid: Sequence[Sequence[int]] = self._reader.requests[self._requests_paid :]
        for tokens in unpaid:
            self._account.answer_begins()
            self._pay(self._prices.of(dict(zip(TOKEN_KINDS, tokens, strict=True))), is_request=True)
            self._account.note_requests(max(0, len(self._reader.working) - 1))
        self._requests_paid += len(unpaid)

    def _pay(self, cost_usd: float, *, is_request: bool) -> None:
        self._cost_usd += cost_usd
        self._account.note_cost(cost_usd, cost_usd if is_request else 0.0)

    def _wait_for_room(self) -> float:
        """Reserve room for the request that follows a tool call. Return how long that took."""
        turns, began_at = sum(self._reader.tool_turns.values()), time.monotonic()
        if turns == self._turns_allowed:
            return 0.0
        self._turns_allowed = turns
        if not self._account.may_request(len(self._reader.working)):
            with self._chat.process.paused():
                self._account.note_requests(0)
                self._account.wait_for_room()
        return time.monotonic() - began_at
