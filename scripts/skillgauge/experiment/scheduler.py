"""The one scheduler. It makes all of a command's model calls: most needed first, at its own pace, under the cap.

Work is written as `Steps`: a generator that yields the calls it needs next, and is sent their outcomes. Only the calls
run in other threads, so steps need no locks.
"""

import heapq
import threading
import time
from collections.abc import Callable, Generator, Hashable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Generic, Self, TypeVar

from skillgauge.experiment.budget import Budget
from skillgauge.experiment.options import RunOptions
from skillgauge.experiment.pace import MOST_JOBS, Pace
from skillgauge.experiment.progress import progress
from skillgauge.hosts import host_named
from skillgauge.hosts.base import Connection, Host
from skillgauge.hosts.cache import AnswerCache
from skillgauge.records.outcome import STOPPED, Outcome, Unmeasured
from skillgauge.scene.reaper import scratch_folder
from skillgauge.store.database import Store
from skillgauge.text.phrases import dollars

Data = TypeVar("Data")
Result = TypeVar("Result")

_OUT_OF_TIME = Unmeasured(cause="limit", detail="the time limit was reached; the next run goes on from here")
_TICK_S = 0.05


@dataclass(frozen=True, kw_only=True, eq=False)
class Call(Generic[Data]):
    """A model call to make. Calls with one `key` are made once.

    A call that has `make_in_batch` waits until nothing else can run, and is then made with all that have the same.
    """

    key: Hashable
    make: Callable[[], Outcome[Data]]
    make_in_batch: Callable[[Sequence[Any]], Sequence[Outcome[Any]]] | None = None
    batch_item: object = None


Steps = Generator[Sequence[Call[Any] | Outcome[Any]], list[Any], Result]


def outcomes_of(calls: Sequence[Call[Data] | Outcome[Data]]) -> Steps[list[Outcome[Data]]]:
    """Wait for some calls. An outcome that is already known, such as a saved answer, is passed through."""
    return (yield calls)


def together(all_steps: Iterable[Steps[Result]]) -> Steps[list[Result]]:
    """Do several pieces of work side by side, and return their results."""
    pending, results = dict(enumerate(all_steps)), dict[int, Result]()
    answers: dict[int, list[Any]] = {}
    while True:
        wanted = {}
        for number, steps in pending.items():
            try:
                wanted[number] = steps.send(answers[number]) if answers else next(steps)
            except StopIteration as end:
                results[number] = end.value
        if not (pending := {number: pending[number] for number in wanted}):
            return [results[number] for number in sorted(results)]
        outcomes = iter((yield [call for calls in wanted.values() for call in calls]))
        answers = {number: [next(outcomes) for _ in calls] for number, calls in wanted.items()}


@dataclass(kw_only=True, eq=False)
class _Task:
    """`left_usd` is what its remaining calls are expected to cost."""

    steps: Steps[object]
    priority: tuple[int, ...]
    left_usd: float
    awaited: list[Call[Any] | Outcome[Any]] = field(default_factory=list)


class Scheduler:
    """Holds what a command's runs share. Once it has `halted`, saved answers are still served and no call is made."""

    def __init__(self, options: RunOptions) -> None:
        self.options = options
        self.pace = Pace(options.jobs)
        self.budget = Budget(options.max_cost_usd, self.pace.note_answer)
        self.answers = AnswerCache(reads=not options.fresh, writes=not options.dry_run)
        self.halted: Unmeasured | None = None
        self.stopping = threading.Event()
        self.made: dict[Hashable, int] = {}  # the answers that were paid for just now, each with the id of its run
        self.connections: dict[tuple[str, str | None], Connection] = {}  # by host and model
        self._hosts: dict[str, Host] = {}
        self._resume_at = 0.0
        self._queue: list[tuple[tuple[int, ...], int, _Task, Call[Any]]] = []
        self._running: dict[Future[Outcome[Any]], Call[Any]] = {}
        self._batched: list[Call[Any]] = []
        self._waiting: dict[Hashable, list[_Task]] = {}
        self._begun: set[_Task] = set()
        self._arrival = count()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.store = stack.enter_context(Store(create=not self.options.dry_run))
            self.scratch = stack.enter_context(scratch_folder())
            stack.callback(self._close_hosts)
            if self.options.time_limit_s is not None:
                timer = threading.Timer(self.options.time_limit_s, self._stop, [_OUT_OF_TIME])
                timer.daemon = True
                timer.start()
                stack.callback(timer.cancel)
            self._resources = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._resources.close()

    def host(self, name: str) -> Host:
        if name not in self._hosts:
            self._hosts[name] = host_named(name)
            self._hosts[name].show_descriptions = self.options.show_descriptions
        return self._hosts[name]

    def connect(self, host: str, model: str | None) -> Connection:
        if (key := (host, model)) not in self.connections:
            self.connections[key] = self.host(host).connect(model, self.scratch, self.answers, self.options.timeout_s)
        return self.connections[key]

    def back_off(self, seconds: float) -> None:
        """Slow down, and start no call for a while: a rate limit is the account's, and not one call's."""
        self.pace.note_rate_limit()
        self._resume_at = max(self._resume_at, time.monotonic() + seconds)

    def wait_out_limit(self) -> None:
        while not self.halted and (pause_s := self._resume_at - time.monotonic()) > 0:
            self.stopping.wait(pause_s)

    def start(self, steps: Steps[object], priority: tuple[int, ...] = (), estimate_usd: float = 0.0) -> None:
        """Add work, also from within other steps. The lowest `priority` goes first."""
        self._advance(_Task(steps=steps, priority=priority, left_usd=estimate_usd), None)

    def complete(self, label: str, steps: Steps[Result]) -> Result:
        """Do one piece of work, and return its result."""
        results = []

        def keep_result() -> Steps[None]:
            results.append((yield from steps))

        self.start(keep_result())
        self.finish(label)
        return results[0]

    def finish(self, label: str) -> None:
        """Make calls until all work is done, showing progress."""
        running, is_silent = self._running, self.options.unattended or not self._queue
        with (
            ThreadPoolExecutor(self.options.jobs or MOST_JOBS) as threads,
            progress(label, silent=is_silent) as advance,
        ):
            try:
                while self._queue or running or self._batched:
                    self.pace.note_waiting()
                    for host in list(self._hosts.values()):
                        host.limit_processes(self.pace.jobs)
                    while self._queue and len(running) < self.pace.jobs and self._may_begin(self._queue[0][2]):
                        *_, task, call = heapq.heappop(self._queue)
                        self._begun.add(task)
                        running[threads.submit(call.make)] = call
                    if not running:
                        self._make_batch()
                    for future in wait(running, _TICK_S, FIRST_COMPLETED).done:
                        self._deliver(running.pop(future), future.result())
                        advance(len(self._queue) + len(running), f"{dollars(self.budget.spent_usd)} spent")
            except BaseException:
                self._stop(STOPPED)
                raise

    def _may_begin(self, task: _Task) -> bool:
        """Begin new work only while the cap should also cover what is begun, so that this gets finished."""
        is_idle = not (self._running or self._batched)
        if task in self._begun or is_idle or self.halted:
            return True
        if self.options.fit and not self.budget.spent_usd:  # the first call shows how good the estimates are
            return False
        expected_usd = task.left_usd + sum(max(0.0, other.left_usd) for other in self._begun)
        return expected_usd * self.budget.worst_overrun <= self.budget.room_usd

    def _make_batch(self) -> None:
        make = self._batched[0].make_in_batch
        assert make is not None
        calls = [call for call in self._batched if call.make_in_batch == make]
        self._batched = [call for call in self._batched if call.make_in_batch != make]
        for call, outcome in zip(calls, make([call.batch_item for call in calls]), strict=True):
            self._deliver(call, outcome)

    def _deliver(self, call: Call[Any], outcome: Outcome[Any]) -> None:
        for task in self._waiting.pop(call.key):
            task.left_usd -= outcome.cost_usd or 0.0
            task.awaited = [
                outcome if isinstance(item, Call) and item.key == call.key else item for item in task.awaited
            ]
            if not any(isinstance(item, Call) for item in task.awaited):
                self._advance(task, task.awaited)

    def _advance(self, task: _Task, outcomes: list[Any] | None) -> None:
        """Run a task's steps up to its next calls, and queue those."""
        calls: dict[Hashable, Call[Any]] = {}
        while not calls:
            try:
                task.awaited = outcomes = list(next(task.steps) if outcomes is None else task.steps.send(outcomes))
            except StopIteration:
                self._begun.discard(task)
                return
            calls = {item.key: item for item in task.awaited if isinstance(item, Call)}
        for key, call in calls.items():
            waiting = self._waiting.setdefault(key, [])
            if not waiting and call.make_in_batch:
                self._batched.append(call)
            elif not waiting:
                heapq.heappush(self._queue, (task.priority, next(self._arrival), task, call))
            waiting.append(task)

    def _stop(self, why: Unmeasured) -> None:
        """End the calls that are under way too."""
        self.halted = self.halted or why
        self.stopping.set()
        self._close_hosts()

    def _close_hosts(self) -> None:
        with ExitStack() as stack:
            for host in list(self._hosts.values()):
                stack.callback(host.close)
