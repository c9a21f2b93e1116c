"""A run: model calls made in parallel, within a budget, retried, saved as they end and reused while fresh."""

import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Self, TypeVar, cast

from skillgauge.claude.capture import Traits, traits_of
from skillgauge.claude.failures import not_logged_in
from skillgauge.claude.identity import Identity, TooOld, identify
from skillgauge.claude.memo import Memo
from skillgauge.claude.pool import SessionPool
from skillgauge.claude.prices import Prices
from skillgauge.claude.reaper import scratch_folder
from skillgauge.claude.session import SessionLost
from skillgauge.records.common import IN_OVERAGE, MeasuredWith, Routing, RunRecord
from skillgauge.records.outcome import STOPPED, Measured, Outcome, Unmeasured
from skillgauge.runner.budget import Budget
from skillgauge.runner.options import RunOptions
from skillgauge.runner.priming import Priming
from skillgauge.runner.progress import progress
from skillgauge.settings.errors import CannotMeasure
from skillgauge.settings.phrases import dollars
from skillgauge.store.database import Store
from skillgauge.store.runs import begin_run
from skillgauge.store.trials import Address, Guess, save_answer, saved_answer

Item = TypeVar("Item")
Result = TypeVar("Result")

_RETRIES = {"rate": 3, "outage": 1, "timeout": 1, "crash": 1, "model": 1}
_STOPS_THE_RUN = ("login", "limit", "setup", "cap")
_FAILURES_IN_A_ROW = 5
_RATE_LIMIT_PAUSE_S = 1.0
_OUT_OF_TIME = Unmeasured(cause="limit", detail="the time limit was reached; the next run goes on from here")


class Run:
    """One command's model calls. Once `halted` is set, saved trials are still served and no call is started."""

    def __init__(self, command: str, target: Path, options: RunOptions) -> None:
        self.command, self.target, self.options = command, target, options
        self.budget = Budget(options.max_cost_usd)
        self.sessions = SessionPool(options.jobs)
        self.priming = Priming()
        self.memo = Memo(reads=not options.fresh, writes=not options.dry_run)
        self.halted: Unmeasured | None = None
        self.stopping = threading.Event()
        self.cautions: dict[str, None] = {}
        self.is_too_old = self.hides_progress = False
        self.cost_ratios: dict[str, float] = {}
        self._is_in_overage = False
        self._identities: dict[str, Identity] = {}
        self._made: dict[object, object] = {}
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

    def on_each_model(self) -> list["Run"]:
        """Return a run for each distinct one of --models. They share this run's cap, and it makes no call itself."""
        runs: dict[str, Run] = {}
        for name in self.options.models:
            run = Run(self.command, self.target, replace(self.options, model=name, models=()))
            run.store, run.scratch, run.sessions = self.store, self.scratch, self.sessions
            run._identities = self._identities
            if run.claude:
                self._identities[name] = run.claude
            if (same := runs.setdefault(run.model_name, run)) is not run:
                self.cautions[f"{same.options.model} and {name} are both {run.model_name}, so it runs once"] = None
        budgets = [self.budget, *(run.budget for run in runs.values())]
        for budget in budgets:
            budget.others = [one for one in budgets if one is not budget]
        first = next(iter(runs.values()))
        self.claude = first.claude
        # With no model of its own, the joined run is not taken for a use of one.
        self.measured_with = MeasuredWith(model=None, cli_version=first.measured_with["cli_version"])
        if len({run.routing.get("effort") for run in runs.values()}) > 1:
            self.routing = {**first.routing, "effort": None}
        return list(runs.values())

    @property
    def model_name(self) -> str:
        return self.claude.model if self.claude else str(self.options.model)

    @cached_property
    def claude(self) -> Identity | None:
        """The CLI, model and login in use, or None when the CLI does not work. `halted` then says why."""
        try:
            return identify(self.options.model, self.options.timeout_s, self.memo)
        except CannotMeasure as error:
            self.halted = Unmeasured(cause="setup", detail=str(error))
            self.is_too_old = isinstance(error, TooOld)
            return None

    def identity_of(self, model: str | None) -> Identity | None:
        """Return the run's Claude Code on another model, such as the judge's."""
        if model and self.claude and model not in self._identities:
            self._identities[model] = identify(model, None, self.memo)
        return self._identities.get(model or "", self.claude)

    @property
    def logged_in(self) -> bool:
        return bool(self.claude and self.claude.logged_in)

    @property
    def obstacle(self) -> Unmeasured | None:
        """Why no call can be made with the user's login now."""
        return self.halted if self.logged_in else self.halted or not_logged_in()

    @cached_property
    def traits(self) -> Traits:
        return traits_of(self.claude.binary, self.claude.model, self.claude.memo) if self.claude else Traits()

    @property
    def prices(self) -> Prices:
        return self.traits.prices

    @property
    def sends_verbatim(self) -> bool:
        """Whether a trial's prompt goes as it stands, with no slash command or @file expanded."""
        return self.claude is None or (self.claude.knows_verbatim_prompts and self.traits.lists_verbatim)

    @cached_property
    def routing(self) -> Routing:
        """The effort, endpoint and payer of the run's calls. `merge` sets this to the shards'."""
        claude = self.claude
        if claude is None:
            return {}
        routing = Routing(effort=claude.effort or None, endpoint=claude.endpoint_name, payer=claude.payer or None)
        return {**routing, "mid_session": True} if self.options.mid_session else routing

    @cached_property
    def measured_with(self) -> MeasuredWith:
        """`merge` sets this to what the shards were measured with."""
        claude = self.claude
        return MeasuredWith(model=claude.model if claude else None, cli_version=claude.version if claude else None)

    @cached_property
    def id(self) -> int:
        """The run's id in the store, where it is saved on first use."""
        return begin_run(self.store, self.command, str(self.target), self.measured_with, self.options.model)

    def head(self) -> RunRecord:
        """Return the keys that every run's record has, as they are now."""
        setup = self.measured_with
        head: RunRecord = {
            "schema_version": 1,
            "target": str(self.target),
            "model": setup["model"],
            "cli_version": setup["cli_version"],
            "overage": self._is_in_overage,
            "run": self.id,
            "cost_usd": self.budget.spent_usd,
            "stopped": self.halted.reason if self.halted else None,
        }
        return cast(RunRecord, {**head, **self.routing})

    @property
    def is_capped(self) -> bool:
        return self.halted is not None and self.halted.cause == "cap"

    def share(self, cases: Sequence[Item]) -> Sequence[Item]:
        """Return the cases that are this run's to measure: all of them, or its shard."""
        return self.options.shard.of(cases) if self.options.shard else cases

    def saved(self, address: Address[Result], since_run: int = 0) -> Measured[Result] | None:
        if made := self._made.get(address):
            return cast(Measured[Result], made)
        return None if self.options.fresh else saved_answer(self.store, address, since_run)

    def make(
        self,
        address: Address[Result],
        estimate_usd: float,
        call: Callable[[], Outcome[Result]],
        guess: Guess | None = None,
    ) -> Outcome[Result]:
        """Make a model call, again if it fails in a way that may pass, and save its answer."""
        outcome, retries = self._pay_for(call, estimate_usd), 0
        while isinstance(outcome, Unmeasured) and retries < _RETRIES.get(outcome.cause, 0) and not self.halted:
            if outcome.cause == "rate":
                self.back_off(_RATE_LIMIT_PAUSE_S * 2**retries)
            outcome, retries = self._pay_for(call, estimate_usd), retries + 1
        if isinstance(outcome, Measured):
            self.keep(address, outcome, guess)
        self._take_stock(outcome)
        return outcome

    def beside_trial(self, call: Callable[[], Outcome[Result]]) -> Outcome[Result]:
        """Make a call that this thread's trial waits for. To reserve for it could mean waiting for that trial."""
        self.wait_out_limit()
        if not self.budget.has_room:
            return Unmeasured(cause="cap", detail="the cost cap was reached; raise --max-cost to go on")
        with ThreadPoolExecutor(1) as thread:  # the budget tells running calls apart by their thread
            return thread.submit(self._settled, call, None, 0.0).result()

    def may_spend(self, so_far_usd: float) -> bool:
        return self.budget.may_spend(so_far_usd)

    def note_overage(self) -> None:
        if not self._is_in_overage:
            self._is_in_overage = True
            print(f"Warning: {IN_OVERAGE}. The cap still holds.", file=sys.stderr, flush=True)

    def back_off(self, seconds: float) -> None:
        """Start no call for a while, in any thread: a rate limit is the account's, and not one call's."""
        self._resume_at = max(self._resume_at, time.monotonic() + seconds)

    def wait_out_limit(self) -> None:
        while not self.halted and (pause_s := self._resume_at - time.monotonic()) > 0:
            self.stopping.wait(pause_s)

    def keep(self, address: Address[Result], answer: Measured[Result], guess: Guess | None = None) -> None:
        with self._lock:
            save_answer(self.store, self.id, address, answer, guess)
            if self.options.fit:  # it is asked for again when the batches are put together
                self._made[address] = answer

    def each(self, label: str, items: Sequence[Item], work: Callable[[Item], Result]) -> list[Result]:
        """Do the work on each item, `jobs` at a time, showing progress. Results come in the order of the items."""
        silent = self.options.unattended or not self.logged_in or self.hides_progress
        with ThreadPoolExecutor(self.options.jobs) as threads, progress(label, len(items), silent=silent) as advance:
            try:
                futures = [threads.submit(work, item) for item in items]
                for future in as_completed(futures):
                    future.result()
                    advance(f"{dollars(self.budget.used_usd)} spent")
            except BaseException:
                threads.shutdown(wait=False, cancel_futures=True)
                self._stop(STOPPED)
                raise
        return [future.result() for future in futures]

    def _stop(self, why: Unmeasured) -> None:
        """End the calls in flight too."""
        self.halted = self.halted or why
        self.stopping.set()
        self.sessions.close()

    def _pay_for(self, call: Callable[[], Outcome[Result]], estimate_usd: float) -> Outcome[Result]:
        self.wait_out_limit()
        if self.halted:
            return self.halted
        reserved_usd = self.budget.reserve(estimate_usd)
        if reserved_usd is None:
            detail = f"the cost cap of {dollars(self.budget.cap_usd)} was reached; run again to go on from here"
            return Unmeasured(cause="cap", detail=detail)
        return self._settled(call, reserved_usd, estimate_usd)

    def _settled(
        self, call: Callable[[], Outcome[Result]], reserved_usd: float | None, estimate_usd: float
    ) -> Outcome[Result]:
        outcome: Outcome[Result] = STOPPED
        try:
            outcome = call()
        except SessionLost as lost:
            outcome = lost.outcome
        finally:
            self.budget.settle(reserved_usd, estimate_usd, outcome.cost_usd)
        return self.halted if self.stopping.is_set() and self.halted and isinstance(outcome, Unmeasured) else outcome

    def _take_stock(self, outcome: Outcome[object]) -> None:
        with self._lock:
            if isinstance(outcome, Measured):
                self._failures_in_a_row = 0
            elif not self.halted:
                self._failures_in_a_row += outcome.cause in _RETRIES
                if outcome.cause in _STOPS_THE_RUN or self._failures_in_a_row >= _FAILURES_IN_A_ROW:
                    self.halted = outcome
