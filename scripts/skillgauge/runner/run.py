"""A run: model calls made in parallel, within a budget, retried, saved as they end and reused while fresh."""

import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self, TypeVar

import click

from skillgauge.claude.identity import Identity, identify
from skillgauge.claude.outcome import NOT_LOGGED_IN, STOPPED, Measured, Outcome, Unmeasured
from skillgauge.claude.pool import SessionPool
from skillgauge.claude.reaper import scratch_folder
from skillgauge.claude.session import SessionLost
from skillgauge.runner.budget import Budget, Estimate, describe_estimate, dollars, estimate_record
from skillgauge.runner.options import RunOptions
from skillgauge.runner.progress import progress
from skillgauge.settings.errors import CannotMeasure
from skillgauge.settings.schemas import Json, new_record
from skillgauge.store.database import Store
from skillgauge.store.runs import begin_run, end_run, save_trial, saved_trial

Item = TypeVar("Item")
Result = TypeVar("Result")

_RETRIED = ("rate", "outage", "timeout", "crash")
_STOPS_THE_RUN = ("login", "limit", "setup", "cap")
_FAILURES_IN_A_ROW = 5
_RATE_LIMIT_PAUSE_S = 2.0
_OUT_OF_TIME = Unmeasured(cause="limit", detail="the time limit was reached; the next run goes on from here")


@dataclass(frozen=True, kw_only=True)
class Call:
    """A model call. `key` covers all that its answer depends on, so calls with one key and ordinal are the same."""

    key: str
    ordinal: int = 0
    estimate_usd: float
    make: Callable[[], Outcome]


class Run:
    """One command's model calls. Once `halted` is set, saved trials are still served and no call is started."""

    def __init__(self, command: str, target: Path, options: RunOptions) -> None:
        self.command, self.target, self.options = command, target, options
        self.budget = Budget(options.max_cost_usd)
        self.sessions = SessionPool()
        self.halted: Unmeasured | None = None
        self.measured_with: Json | None = None  # another machine's set-up, when its trials are merged here
        self.stopping = threading.Event()
        self._failures_in_a_row = 0
        self._resume_at = 0.0
        self._lock = threading.Lock()
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.store = stack.enter_context(Store(create=not self.options.dry_run))
            self.scratch = stack.enter_context(scratch_folder())
            stack.callback(self.sessions.close)
            if self.options.time_limit_s is not None:
                timer = threading.Timer(self.options.time_limit_s, self._stop, [_OUT_OF_TIME])
                timer.daemon = True
                timer.start()
                stack.callback(timer.cancel)
            self._resources = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._resources.close()

    @cached_property
    def claude(self) -> Identity | None:
        """The CLI, model and login in use, or None when the CLI does not work. `halted` then says why."""
        try:
            return identify(self.options.model, self.options.timeout_s)
        except CannotMeasure as error:
            self.halted = Unmeasured(cause="setup", detail=str(error))
            return None

    @property
    def logged_in(self) -> bool:
        return bool(self.claude and self.claude.logged_in)

    @cached_property
    def id(self) -> int:
        """The run's id in the store, where it is saved on first use."""
        return begin_run(self.store, self.command, str(self.target), *self.setup.values())

    @property
    def setup(self) -> Json:
        """The `model` and `cli_version` keys of a record."""
        return self.measured_with or {
            "model": self.claude and self.claude.model,
            "cli_version": self.claude and self.claude.version,
        }

    def preview(self, estimates: Sequence[Estimate]) -> Json:
        """Return the record of a dry run."""
        estimate = estimate_record(estimates, self.budget.cap_usd)
        obstacle = self.halted or (None if self.logged_in or not estimate["calls"] else NOT_LOGGED_IN)
        about = {"dry_run": True, "estimate": estimate, "stopped": obstacle and obstacle.reason}
        return new_record(self.command, self.target) | self.setup | about

    def approve(self, estimates: Sequence[Estimate]) -> None:
        """Show the estimate. Above the cap, ask a terminal and refuse anything else, before anything is spent."""
        estimate = estimate_record(estimates, self.budget.cap_usd)
        if self.options.unattended or self.halted or not estimate["parts"]:
            return
        print(describe_estimate(estimate), file=sys.stderr, flush=True)
        if estimate["cost_usd"] <= self.budget.cap_usd:
            return
        wanted_usd = round(estimate["cost_usd"] * 1.5 + 0.005, 2)
        at_a_terminal = sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()
        with suppress(click.Abort):
            if at_a_terminal and click.confirm(f"Raise the cap to {dollars(wanted_usd)} and go on?", err=True):
                self.budget.cap_usd = wanted_usd
                return
        raise CannotMeasure(
            f"the estimate is above the cap, so nothing was spent. Allow it with --max-cost {wanted_usd:g}, "
            "or measure less. `lint` and `score` cost nothing"
        )

    def saved(self, key: str, ordinal: int, since_run: int = 0) -> Measured | None:
        return None if self.options.fresh else saved_trial(self.store, key, ordinal, since_run)

    def trial(self, call: Call, *, fresh: bool = False, since_run: int = 0) -> Outcome:
        """Return a call's saved answer, or else make it with the user's login."""
        if not fresh and (reused := self.saved(call.key, call.ordinal, since_run)):
            return reused
        return self.make(call) if self.logged_in else self.halted or NOT_LOGGED_IN

    def make(self, call: Call) -> Outcome:
        """Make a call, once more if it fails in a way that may pass, and save its answer."""
        outcome = self._attempt(call)
        if isinstance(outcome, Unmeasured) and outcome.cause in _RETRIED and not self.halted:
            outcome = self._attempt(call)
        if isinstance(outcome, Measured):
            self.keep(call.key, call.ordinal, outcome)
        self._take_stock(outcome)
        return outcome

    def back_off(self, seconds: float) -> None:
        """Start no call for a while, in any thread: a rate limit is the account's, and not one call's."""
        self._resume_at = max(self._resume_at, time.monotonic() + seconds)

    def wait_out_limit(self) -> None:
        while not self.halted and (pause_s := self._resume_at - time.monotonic()) > 0:
            self.stopping.wait(pause_s)

    def keep(self, key: str, ordinal: int, answer: Measured) -> None:
        with self._lock:
            save_trial(self.store, self.id, key, ordinal, answer)

    def each(self, label: str, items: Sequence[Item], work: Callable[[Item], Result]) -> list[Result]:
        """Do the work on each item, `jobs` at a time, showing progress. Results come in the order of the items."""
        silent = self.options.unattended or not self.logged_in
        with ThreadPoolExecutor(self.options.jobs) as threads, progress(label, len(items), silent=silent) as advance:
            try:
                futures = [threads.submit(work, item) for item in items]
                for future in as_completed(futures):
                    future.result()
                    advance(f"{dollars(self.budget.spent_usd)} spent")
            except BaseException:
                threads.shutdown(wait=False, cancel_futures=True)
                self._stop(STOPPED)
                raise
        return [future.result() for future in futures]

    def finish(self, record: Json) -> Json:
        """Complete a record with what every run reports, and save it."""
        stopped = self.halted and self.halted.reason
        record = record | self.setup | {"run": self.id, "cost_usd": self.budget.spent_usd, "stopped": stopped}
        end_run(self.store, self.id, record, self.budget.spent_usd)
        return record

    def _stop(self, why: Unmeasured) -> None:
        """End the calls in flight too."""
        self.halted = self.halted or why
        self.stopping.set()
        self.sessions.close()

    def _attempt(self, call: Call) -> Outcome:
        self.wait_out_limit()
        if self.halted:
            return self.halted
        reserved_usd = self.budget.reserve(call.estimate_usd)
        if reserved_usd is None:
            detail = f"the cost cap of {dollars(self.budget.cap_usd)} was reached; run again to go on from here"
            return Unmeasured(cause="cap", detail=detail)
        outcome: Outcome = STOPPED
        try:
            outcome = call.make()
        except SessionLost as lost:
            outcome = lost.outcome
        finally:
            self.budget.settle(reserved_usd, call.estimate_usd, outcome.cost_usd)
        if isinstance(outcome, Unmeasured) and outcome.cause == "rate":
            self.back_off(_RATE_LIMIT_PAUSE_S * (1 + self._failures_in_a_row))
        return self.halted if self.stopping.is_set() and self.halted and isinstance(outcome, Unmeasured) else outcome

    def _take_stock(self, outcome: Outcome) -> None:
        with self._lock:
            if isinstance(outcome, Measured):
                self._failures_in_a_row = 0
            elif not self.halted:
                self._failures_in_a_row += outcome.cause in _RETRIED
                if outcome.cause in _STOPS_THE_RUN or self._failures_in_a_row >= _FAILURES_IN_A_ROW:
                    self.halted = outcome
