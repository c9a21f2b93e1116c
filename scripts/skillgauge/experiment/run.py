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
from weakref import WeakValueDictionary

from skillgauge.experiment.budget import Budget, Claim
from skillgauge.experiment.options import RunOptions
from skillgauge.experiment.progress import progress
from skillgauge.hosts.cache import AnswerCache
from skillgauge.hosts.claude.capture import Traits, traits_of
from skillgauge.hosts.claude.failures import for_provider, not_logged_in
from skillgauge.hosts.claude.identity import Identity, TooOld, identify
from skillgauge.hosts.claude.pool import SessionPool
from skillgauge.hosts.prices import Prices
from skillgauge.records.common import IN_OVERAGE, MeasuredWith, Routing, RunRecord
from skillgauge.records.model_names import are_different_models, claude_id
from skillgauge.records.outcome import STOPPED, CallFailed, Measured, Outcome, Unmeasured
from skillgauge.scene.reaper import scratch_folder
from skillgauge.settings.errors import CannotMeasure
from skillgauge.store.database import Store
from skillgauge.store.runs import begin_run
from skillgauge.store.trials import AnswerKey, Guess, save_answer, saved_answer
from skillgauge.text.phrases import dollars

Item = TypeVar("Item")
Result = TypeVar("Result")

_RETRIES = {"rate": 3, "outage": 1, "timeout": 1, "crash": 1, "model": 1}
_STOPS_THE_RUN = ("login", "limit", "setup", "cap")
_FAILURES_IN_A_ROW = 5
_RATE_LIMIT_PAUSE_S = 1.0
_OVERLOAD_PATIENCE_S = 120.0
_LONGEST_OVERLOAD_PAUSE_S = 10.0
_OUT_OF_TIME = Unmeasured(cause="limit", detail="the time limit was reached; the next run goes on from here")


class Run:
    """One command's model calls. Once `halted` is set, saved trials are still served and no call is started."""

    def __init__(self, command: str, target: Path, options: RunOptions) -> None:
        self.command, self.target, self.options = command, target, options
        self.budget = Budget(options.max_cost_usd)
        self.sessions = SessionPool(options.jobs)
        self.spent_usd = 0.0
        self.spoilt_openings: dict[str, list[Unmeasured]] = {}
        self.answers = AnswerCache(reads=not options.fresh, writes=not options.dry_run)
        self.halted: Unmeasured | None = None
        self.stopping = threading.Event()
        self.warnings: dict[str, None] = {}
        self.is_too_old = self.hides_progress = False
        self.cost_ratios: dict[str, float] = {}
        self._is_in_overage = False
        self._identities: dict[str, Identity] = {}
        self.made: set[object] = set()
        self._making: WeakValueDictionary[object, threading.Semaphore] = WeakValueDictionary()
        self._failures_in_a_row = 0
        self._answering: dict[str, str] = {}
        self.answered_by: set[str] = set()
        self._resume_at = self._answered_at = 0.0
        self._told_of_overload = False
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
            run.store, run.scratch, run.sessions, run.budget = self.store, self.scratch, self.sessions, self.budget
            run._identities = self._identities
            if run.claude:
                self._identities[name] = run.claude
            if (same := runs.setdefault(run.model_name, run)) is not run:
                self.warnings[f"{same.options.model} and {name} are both {run.model_name}, so it runs once"] = None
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
            return identify(self.options.model, self.options.timeout_s, self.answers)
        except CannotMeasure as error:
            self.halted = Unmeasured(cause="setup", detail=str(error))
            self.is_too_old = isinstance(error, TooOld)
            return None

    def identity_of(self, model: str | None) -> Identity | None:
        """Return the run's Claude Code on another model, such as the judge's."""
        if model and self.claude and model not in self._identities:
            self._identities[model] = identify(model, None, self.answers)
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
        return traits_of(self.claude.binary, self.claude.model, self.claude.answers) if self.claude else Traits()

    @property
    def prices(self) -> Prices:
        return self.prices_of(self.claude) if self.claude else self.traits.prices

    def prices_of(self, claude: Identity) -> Prices:
        prices = traits_of(claude.binary, claude.model, claude.answers).prices
        if prices.is_assumed:
            per_input, per_output = (dollars(price * 1e6) for price in prices.per_token[:2])
            assumed = f"{per_input} for a million input tokens and {per_output} for a million output tokens"
            self.warnings[f"the price of {claude.model} is not known, so costs assume {assumed}"] = None
        return prices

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
            "cost_usd": self.spent_usd,
            "stopped": self.halted.reason if self.halted else None,
        }
        if others := sorted(model for model in self.answered_by if not _is_same_name(model, setup["model"] or "")):
            head["answered_by"] = others
        return cast(RunRecord, {**head, **self.routing})

    @property
    def is_capped(self) -> bool:
        return self.halted is not None and self.halted.cause == "cap"

    def share(self, cases: Sequence[Item]) -> Sequence[Item]:
        """Return the cases that are this run's to measure: all of them, or its shard."""
        return self.options.shard.of(cases) if self.options.shard else cases

    def saved(self, address: AnswerKey[Result], model: str, since_run: int = 0) -> Measured[Result] | None:
        """Return a saved answer, unless another model gave it than the one that it is filed under."""
        if address in self.made and (made := saved_answer(self.store, address, self.id)):
            return replace(made, saved_at=None)
        saved = None if self.options.fresh else saved_answer(self.store, address, since_run)
        return None if saved and are_different_models(model, saved.model) else saved

    def make(
        self,
        address: AnswerKey[Result],
        model: str,
        estimate_usd: float,
        call: Callable[[Claim], Outcome[Result]],
        guess: Guess | None = None,
    ) -> Outcome[Result]:
        """Make a call to a model, again if it fails in a way that may pass, and save its answer."""
        kind, began_at, attempts = guess.kind if guess else f"{address.kind.__name__} {model}", time.monotonic(), 0
        while True:
            outcome = self._from_one_model(model, self._pay_for(call, kind, estimate_usd))
            attempts += 1
            if isinstance(outcome, Measured) or self.halted or not self._pause_to_retry(outcome, attempts, began_at):
                break
        if isinstance(outcome, Measured):
            self.keep(address, outcome, guess)
        self._take_stock(outcome, began_at)
        return outcome

    def beside_trial(self, call: Callable[[Claim], Outcome[Result]]) -> Outcome[Result]:
        """Make a call that a trial waits for. It spends from what that trial has reserved, and so never waits."""
        self.wait_out_limit()
        if self.budget.room_usd <= 0:
            return Unmeasured(cause="cap", detail=self.budget.reached)
        own = Budget(self.budget.room_usd)
        outcome = self._settled(call, own.open("", 0.0))
        self.budget.charge(own.spent_usd)
        return outcome

    def charge(self, cost_usd: float) -> None:
        """Count a cost that no call of this run reported, such as a batch's or a shard's."""
        self.budget.charge(cost_usd)
        with self._lock:
            self.spent_usd += cost_usd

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

    def keep(self, address: AnswerKey[Result], answer: Measured[Result], guess: Guess | None = None) -> None:
        with self._lock:
            save_answer(self.store, self.id, address, answer, guess)
            self.made.add(address)

    def only_one_at(self, address: AnswerKey[Result]) -> threading.Semaphore:
        """Return the lock by which cases that are alike share one trial."""
        with self._lock:
            return self._making.setdefault(address, threading.Semaphore())

    def each(self, label: str, items: Sequence[Item], work: Callable[[Item], Result]) -> list[Result]:
        """Do the work on each item, `jobs` at a time, showing progress. Results come in the order of the items."""
        silent = self.options.unattended or not self.logged_in or self.hides_progress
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

    def _stop(self, why: Unmeasured) -> None:
        """End the calls in flight too."""
        self.halted = self.halted or why
        self.stopping.set()
        self.sessions.close()

    def _pay_for(self, call: Callable[[Claim], Outcome[Result]], kind: str, estimate_usd: float) -> Outcome[Result]:
        self.wait_out_limit()
        return self.halted or self._settled(call, self.budget.open(kind, estimate_usd))

    def _settled(self, call: Callable[[Claim], Outcome[Result]], claim: Claim) -> Outcome[Result]:
        outcome: Outcome[Result] = STOPPED
        try:
            outcome = call(claim)
        except CallFailed as lost:
            outcome = lost.outcome
        finally:
            if isinstance(outcome, Unmeasured) and outcome.cause in _STOPS_THE_RUN and self.claude:
                outcome = for_provider(outcome, self.claude.provider)
                self.halted = self.halted or outcome  # before the calls that wait for this one go on
            cost_usd = claim.budget.close(claim, outcome.cost_usd)
            with self._lock:
                self.spent_usd += cost_usd
        return self.halted if self.stopping.is_set() and self.halted and isinstance(outcome, Unmeasured) else outcome

    def _from_one_model(self, asked: str, outcome: Outcome[Result]) -> Outcome[Result]:
        """An alias may stand for any model, but for only one in a run."""
        if isinstance(outcome, Unmeasured) or claude_id(asked):
            return outcome
        first = self._answering.setdefault(asked, outcome.model) if claude_id(outcome.model) else outcome.model
        if not are_different_models(first, outcome.model):
            return outcome
        detail = f"{outcome.model} answered for {asked}, which had been {first} until then"
        return Unmeasured(cause="model", detail=detail, cost_usd=outcome.cost_usd)

    def _pause_to_retry(self, failure: Unmeasured, attempts: int, began_at: float) -> bool:
        """Tell whether a failed call is made again, and have every job pause first if the API asks for that."""
        if failure.cause == "overload":
            patience_s = min(_OVERLOAD_PATIENCE_S, self.options.timeout_s or _OVERLOAD_PATIENCE_S)
            pause_s = min(2.0 ** (attempts - 1), _LONGEST_OVERLOAD_PAUSE_S)
            if time.monotonic() + pause_s > began_at + patience_s:
                return False
            if not (self._told_of_overload or self.options.unattended):
                self._told_of_overload = True
                print(f"The API is overloaded. Trying again for up to {patience_s:g} s.", file=sys.stderr, flush=True)
            self.back_off(pause_s)
            return True
        if attempts > _RETRIES.get(failure.cause, 0):
            return False
        if failure.cause == "rate":
            self.back_off(_RATE_LIMIT_PAUSE_S * 2 ** (attempts - 1))
        return True

    def _take_stock(self, outcome: Outcome[object], began_at: float) -> None:
        """Stop the run after several failures in a row, or after an overload during which nothing was answered."""
        with self._lock:
            if isinstance(outcome, Measured):
                self._failures_in_a_row, self._answered_at = 0, time.monotonic()
            elif not self.halted:
                self._failures_in_a_row += outcome.cause in (*_RETRIES, "overload")
                is_down = outcome.cause == "overload" and self._answered_at < began_at
                if is_down or self._failures_in_a_row >= _FAILURES_IN_A_ROW:
                    self.halted = outcome


def _is_same_name(first: str, second: str) -> bool:
    return (claude_id(first) or first) == (claude_id(second) or second)
