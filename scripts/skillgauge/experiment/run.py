"""A run: a command's calls on one host and model, retried where that may help, saved and reused while fresh."""

import sys
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar, cast

from skillgauge.catalog.inline_shell import why_undelivered
from skillgauge.catalog.skill import Skill
from skillgauge.experiment.budget import Budget, Claim
from skillgauge.experiment.options import RunOptions
from skillgauge.experiment.scheduler import Scheduler
from skillgauge.hosts.base import CallContext, Connection, Host, TooOld
from skillgauge.hosts.prices import ASSUMED_PRICES, Prices
from skillgauge.hosts.spec import ModelSetup
from skillgauge.records.common import IN_OVERAGE, MeasuredWith, Routing, RunLog
from skillgauge.records.model_names import are_different_models, claude_id
from skillgauge.records.outcome import STOPPED, CallFailed, Measured, Outcome, SpoiltOpening, Unmeasured
from skillgauge.records.verdicts import CaseRef
from skillgauge.settings.errors import CannotMeasure
from skillgauge.store.runs import begin_run
from skillgauge.store.trials import AnswerKey, Guess, save_answer, saved_answer
from skillgauge.text.host_names import CLAUDE
from skillgauge.text.phrases import dollars

Answer = TypeVar("Answer")
ModelCall = Callable[[CallContext], Outcome[Answer]]

NEEDS_CLAUDE = "the judge, the simulated user and drafting run on Claude Code"
_RETRIES = {"rate": 3, "outage": 1, "timeout": 1, "crash": 1, "model": 1}
_STOPS_THE_RUN = ("login", "limit", "setup", "cap")
_FAILURES_IN_A_ROW = 5
_OPENINGS_TRIED = 3
_RATE_LIMIT_PAUSE_S = 1.0
_OVERLOAD_PATIENCE_S = 120.0
_LONGEST_OVERLOAD_PAUSE_S = 10.0


class Run:
    """Once a run has `halted`, saved answers are still served and no call is made.

    `connection` is None when the host does not work, and `halted` then says why. `left_out` are the cases that were
    not picked, each with the flag that left it out.
    """

    def __init__(self, scheduler: Scheduler, command: str, target: Path, options: RunOptions) -> None:
        self.scheduler, self.command, self.target, self.options = scheduler, command, target, options
        self.store, self.scratch, self.budget = scheduler.store, scheduler.scratch, scheduler.budget
        self.halted: Unmeasured | None = None
        self.warnings: dict[str, None] = {}
        self.left_out: dict[CaseRef, str] = {}
        self.no_judge: Unmeasured | None = None  # why Claude Code did not start, for a run on another host
        self.is_too_old = self.is_in_overage = self.assumes_prices = False
        self.spent_usd = 0.0
        self.answered_by: set[str] = set()
        self.cost_ratios: dict[str, float] = {}
        self.spoilt_openings: dict[SpoiltOpening, AnswerKey[str]] = {}  # each with the key to remember it under
        self._answering: dict[str, str] = {}
        self._failures_in_a_row, self._answered_at, self._told_of_overload = 0, 0.0, False
        self._lock = threading.Lock()

    @property
    def host(self) -> Host:
        return self.scheduler.host(self.options.host)

    @property
    def is_on_claude(self) -> bool:
        return self.options.host == CLAUDE

    @cached_property
    def connection(self) -> Connection | None:
        try:
            connection = self.scheduler.connect(self.options.host, self.options.model)
        except CannotMeasure as error:
            self.halted = Unmeasured(cause="setup", detail=str(error))
            self.is_too_old = isinstance(error, TooOld)
            return None
        if self.options.mid_session and not connection.can_open:
            self.options = self.options.at_first_prompt(f"{self.host.title} takes no opening exchange")
        return connection

    def connection_to(self, model: str | None) -> Connection | None:
        """Return Claude Code on the judge's model, whichever host the trials run on."""
        if self.connection is None or self.no_judge:
            return None
        if self.is_on_claude:
            return self.scheduler.connect(CLAUDE, model) if model else self.connection
        try:
            return self.scheduler.connect(CLAUDE, model)
        except CannotMeasure as error:
            self.no_judge = Unmeasured(cause="setup", detail=f"{NEEDS_CLAUDE}: {error}")
            return None

    @property
    def model_name(self) -> str:
        return self.connection.identity.model if self.connection else self.options.model or self.host.title

    @property
    def label(self) -> str:
        """What tells the run from the others of its command."""
        if len(self.scheduler.options.hosts) == 1 or not (self.connection or self.options.model):
            return self.model_name
        return f"{self.host.title} ({self.model_name})"

    def why_undelivered(self, skill: Skill) -> str | None:
        """Claude Code's rules of loading say nothing of another host, whose own list decides."""
        return why_undelivered(skill) if self.is_on_claude else None

    @property
    def logged_in(self) -> bool:
        return bool(self.connection and self.connection.identity.logged_in)

    @property
    def why_blocked(self) -> Unmeasured | None:
        """Why no call can be made with the user's login now."""
        return self.halted if self.logged_in else self.halted or self.host.not_logged_in()

    def prices_of(self, connection: Connection | None) -> Prices:
        if connection and (prices := connection.prices).is_assumed:
            self.assumes_prices = True
            per_input, per_output = (dollars(price * 1e6) for price in prices.per_token[:2])
            assumed = f"{per_input} for a million input tokens and {per_output} for a million output tokens"
            self.warnings[f"the price of {connection.identity.model} is not known, so costs assume {assumed}"] = None
        return connection.prices if connection else ASSUMED_PRICES

    @cached_property
    def routing(self) -> Routing:
        """The effort, endpoint and payer of the run's calls. `merge` sets this to the shards'."""
        if self.connection is None:
            return {}
        identity = self.connection.identity
        routing = Routing(effort=identity.effort or None, endpoint=identity.endpoint_name, payer=identity.payer or None)
        if because := self.options.first_prompt_because:
            return {**routing, "mid_session": False, "first_prompt_because": because}
        return {**routing, "mid_session": True} if self.options.mid_session else routing

    def give_up_openings(self, why: SpoiltOpening) -> None:
        """Have the run's next plan measure at the first prompt, and let its calls go on."""
        if key := self.spoilt_openings.get(why):
            self.keep(key, Measured(data=why.reason, model=self.model_name, cost_usd=0.0))
        self.options = self.options.at_first_prompt(why.reason)
        self.routing = {**self.routing, "mid_session": False, "first_prompt_because": why.reason}
        self.halted = None if isinstance(self.halted, SpoiltOpening) else self.halted

    @cached_property
    def measured_with(self) -> MeasuredWith:
        """`merge` sets this to what the shards were measured with."""
        setup = model_setup(self.connection)
        return self.options.measured_with(setup.model or None, setup.cli_version or None)

    @cached_property
    def id(self) -> int:
        """The run's id in the store, where it is saved on first use."""
        return begin_run(self.store, self.command, str(self.target), self.measured_with, self.options.model)

    def begin(self) -> int:
        """Save the start of the run, so that it shows even if it is killed."""
        return self.id

    def head(self) -> RunLog:
        """Return the keys that every run's log has. `execute` sets the status, and says what is missing."""
        head: dict[str, object] = {
            "schema_version": 1,
            "target": str(self.target),
            **self.measured_with,
            "overage": self.is_in_overage,
            "run": self.id,
            "cost_usd": self.spent_usd,
            "stopped": self.halted.reason if self.halted else None,
            "status": "unmeasured",
            "gaps": [],
        }
        if self.assumes_prices:
            head["assumed_prices"] = True
        if self.budget.least_cap_usd:
            head["least_cap_usd"] = self.budget.least_cap_usd
        named = self.measured_with["model"] or ""
        if others := [
            model for model in self.answered_by if (claude_id(model) or model) != (claude_id(named) or named)
        ]:
            head["answered_by"] = sorted(others)
        return cast(RunLog, {**head, **self.routing})

    def saved(self, key: AnswerKey[Answer], model: str, since_run: int = 0) -> Measured[Answer] | None:
        """Return a saved answer, unless another model gave it than the one that it is filed under."""
        if key in self.scheduler.made and (made := saved_answer(self.store, key, self.scheduler.made[key])):
            return replace(made, saved_at=None)
        saved = None if self.options.fresh else saved_answer(self.store, key, since_run)
        return None if saved and are_different_models(model, saved.model) else saved

    def make(
        self,
        key: AnswerKey[Answer],
        model: str,
        estimate_usd: float,
        call: ModelCall[Answer],
        guess: Guess | None = None,
    ) -> Outcome[Answer]:
        """Make a call to a model, again if it fails in a way that may pass, and save its answer."""
        kind, began_at, attempts = guess.kind if guess else f"{key.kind.__name__} {model}", time.monotonic(), 0
        while True:
            with self.scheduler.pace.attempt():
                outcome = self._wait_out_limit() or self._paid_for(call, self.budget.open(kind, estimate_usd))
            outcome, attempts = self._from_one_model(model, outcome), attempts + 1
            if isinstance(outcome, Measured) or self.halted or not self._pause_to_retry(outcome, attempts, began_at):
                break
        if isinstance(outcome, Measured):
            self.keep(key, outcome, guess)
        self._take_stock(outcome, began_at)
        return outcome

    def make_within_trial(self, call: ModelCall[Answer]) -> Outcome[Answer]:
        """Make a call that a trial waits for. It spends from what that trial has reserved, and so never waits."""
        if self.budget.room_usd <= 0:
            return Unmeasured(cause="cap", detail=self.budget.refuse())
        own = Budget(self.budget.room_usd)
        outcome = self._paid_for(call, own.open("", 0.0))
        self.budget.charge(own.spent_usd)
        return outcome

    def charge(self, cost_usd: float) -> None:
        """Count a cost that no call of this run reported, such as a batch's or a shard's."""
        self.budget.charge(cost_usd)
        with self._lock:
            self.spent_usd += cost_usd

    def keep(self, key: AnswerKey[Answer], answer: Measured[Answer], guess: Guess | None = None) -> None:
        with self._lock:
            save_answer(self.store, self.id, key, answer, guess)
            self.scheduler.made[key] = self.id

    def halt(self, why: Unmeasured) -> None:
        """Stop this run's calls. The cap stops every model's run, and any other cause only this one."""
        self.halted = self.halted or why
        if why.cause == "cap":
            self.scheduler.halted = self.scheduler.halted or why

    def _wait_out_limit(self) -> Unmeasured | None:
        """Return why no call may be made, if none may."""
        if not self.halted:
            self.scheduler.wait_out_limit()
        self.halted = self.halted or self.scheduler.halted
        return self.halted

    def _note_overage(self) -> None:
        if not self.is_in_overage:
            self.is_in_overage = True
            print(f"Warning: {IN_OVERAGE}. The cap still holds.", file=sys.stderr, flush=True)

    def _paid_for(self, call: ModelCall[Answer], claim: Claim) -> Outcome[Answer]:
        def wait_turn(prefix_key: str) -> Unmeasured | None:
            claim.follow_first(prefix_key)
            halted = self._wait_out_limit()
            return halted and replace(halted, cost_usd=0.0)  # the call that halted the run has been charged

        context = CallContext(
            account=claim,
            stopping=self.scheduler.stopping,
            wait_turn=wait_turn,
            back_off=self.scheduler.back_off,
            note_overage=self._note_overage,
        )
        outcome: Outcome[Answer] = STOPPED
        try:
            outcome = call(context)
        except CallFailed as failure:
            outcome = failure.outcome
        finally:
            if isinstance(outcome, Unmeasured) and outcome.cause in _STOPS_THE_RUN:
                self.halt(outcome)  # before the calls that wait for this one go on
            cost_usd = claim.budget.close(claim, outcome.cost_usd)
            with self._lock:
                self.spent_usd += cost_usd
        was_stopped = context.stopping.is_set() and isinstance(outcome, Unmeasured)
        return (self._wait_out_limit() if was_stopped else None) or outcome

    def _from_one_model(self, asked: str, outcome: Outcome[Answer]) -> Outcome[Answer]:
        """Make an answer unmeasured if it is from another model. An alias must mean one model for a whole run."""
        if isinstance(outcome, Unmeasured) or claude_id(asked):
            return outcome
        first = self._answering.setdefault(asked, outcome.model) if claude_id(outcome.model) else outcome.model
        if not are_different_models(first, outcome.model):
            return outcome
        detail = f"{outcome.model} answered for {asked}, which had been {first} until then"
        return Unmeasured(cause="model", detail=detail, cost_usd=outcome.cost_usd)

    def _pause_to_retry(self, failure: Unmeasured, attempts: int, began_at: float) -> bool:
        """Tell whether a failed call is made again, and have every job pause first if the API asks for that."""
        if isinstance(failure, SpoiltOpening):  # once money is spent, one stray call is no reason to start again
            if self._answered_at and attempts < _OPENINGS_TRIED:
                return True
            self.scheduler.halted = self.scheduler.halted or failure
            return False
        if failure.cause == "overload":
            patience_s = min(_OVERLOAD_PATIENCE_S, self.options.timeout_s or _OVERLOAD_PATIENCE_S)
            pause_s = min(2.0 ** (attempts - 1), _LONGEST_OVERLOAD_PAUSE_S)
            if time.monotonic() + pause_s > began_at + patience_s:
                return False
            if not (self._told_of_overload or self.options.unattended):
                self._told_of_overload = True
                print(f"The API is overloaded. Trying again for up to {patience_s:g} s.", file=sys.stderr, flush=True)
            self.scheduler.back_off(pause_s)
            return True
        if attempts > _RETRIES.get(failure.cause, 0):
            return False
        if failure.cause == "rate":
            self.scheduler.back_off(_RATE_LIMIT_PAUSE_S * 2 ** (attempts - 1))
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


def model_setup(connection: Connection | None, scope: str = "") -> ModelSetup:
    if connection is None:
        return ModelSetup()
    identity = connection.identity
    return ModelSetup(
        model=identity.model,
        effort=identity.effort,
        endpoint=identity.endpoint,
        cli_version=identity.version,
        scope=scope,
    )
