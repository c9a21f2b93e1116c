"""The cost cap. Room is reserved for each request before it is sent, and for one that could follow it unasked.

A request is expected to cost as much as the dearest so far of its kind. So one call goes ahead of the others with
each of its first requests, and with the first subagent, to show what those cost.
"""

import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from skillgauge.records.outcome import CallFailed
from skillgauge.text.phrases import dollars

# Claude Code sends a further request by itself after the output limit, or after a call of a tool that does not exist.
_REQUESTS_RESERVED = 2
_LONGEST_WAIT_FOR_ANSWER_S = 30
# A short answer has ended by then, and the cost of a longer one is followed as it is written.
_LONGEST_WAIT_FOR_COST_S = 2
_STEPS_TRIED_ALONE = (2, 3, "subagent")


class Budget:
    """What all the calls of a command have spent and reserved.

    `first_case_usd` is the estimate for the first case that is left, where it is known. `least_cap_usd` is set once the
    cap has stopped a call that it could not hold even alone.
    """

    def __init__(self, cap_usd: float, note_answer: Callable[[], None] = lambda: None) -> None:
        self.cap_usd, self.note_answer = cap_usd, note_answer
        self.spent_usd = self.first_case_usd = 0.0
        self.least_cap_usd: float | None = None
        self.changed = threading.Condition()
        self.claims: list[Claim] = []
        self.dearest_usd: dict[str, float] = defaultdict(float)
        self.first_by_prefix: dict[str, Claim] = {}
        self.steps_seen: set[tuple[str, int | str]] = set()
        self.kinds_going_on_unasked: set[str] = set()
        self._finished_usd: dict[str, float] = defaultdict(float)
        self._estimated_usd: dict[str, float] = defaultdict(float)

    def open(self, kind: str, estimate_usd: float) -> "Claim":
        """Return the claim of a call that is about to start. Calls of one `kind` make requests of about one size."""
        with self.changed:
            self.claims.append(claim := Claim(budget=self, kind=kind, estimate_usd=estimate_usd))
        return claim

    def close(self, claim: "Claim", cost_usd: float | None) -> float:
        """End a claim, and return what it cost. With no cost reported, an interrupted request counts as the dearest."""
        with self.changed:
            if cost_usd is None:
                each_usd = self.dearest_usd[claim.kind] or claim.estimate_usd
                cost_usd = claim.spent_usd + max(claim.requests * each_usd, claim.streaming_usd)
            claim.note_cost(max(0.0, cost_usd - claim.spent_usd))
            self._finished_usd[claim.kind] += claim.spent_usd
            self._estimated_usd[claim.kind] += claim.estimate_usd if claim.spent_usd else 0.0
            self.claims.remove(claim)
            claim.answer_began.set()
            claim.cost_known.set()
            self.changed.notify_all()
        return claim.spent_usd

    def charge(self, cost_usd: float) -> None:
        """Count a cost that has no claim, such as a batch's."""
        with self.changed:
            self.spent_usd += cost_usd

    @property
    def room_usd(self) -> float:
        with self.changed:
            return self.cap_usd - self.spent_usd - sum(claim.streaming_usd for claim in self.claims)

    def overrun(self, kind: str) -> float:
        """Return how many times their estimates the calls of a kind have cost so far, or 1 if they cost less."""
        estimated_usd = self._estimated_usd[kind]
        return max(1.0, self._finished_usd[kind] / estimated_usd) if estimated_usd else 1.0

    @property
    def worst_overrun(self) -> float:
        with self.changed:
            return max(map(self.overrun, list(self._estimated_usd)), default=1.0)

    @property
    def mean_overrun(self) -> float:
        with self.changed:
            estimated_usd = sum(self._estimated_usd.values())
            return max(1.0, sum(self._finished_usd.values()) / estimated_usd) if estimated_usd else 1.0

    def refuse(self, call_usd: float = 0.0) -> str:
        """Return why a call that needs so much in all is stopped. A rerun goes on only if the cap could hold it."""
        if call_usd > self.cap_usd and self.least_cap_usd is None:
            self.least_cap_usd = cap_for(max(call_usd, self.first_case_usd))
        if self.least_cap_usd:
            return (
                f"the cost cap of {dollars(self.cap_usd)} has no room for even the first case that is left; "
                f"raise --max-cost to {self.least_cap_usd:.2f} or more"
            )
        return f"the cost cap of {dollars(self.cap_usd)} was reached; run again to go on, or raise --max-cost"


def cap_for(cost_usd: float) -> float:
    """Return the lowest cap in whole cents that holds a cost."""
    return math.ceil(round(cost_usd * 100, 6)) / 100


@dataclass(kw_only=True, eq=False)
class Claim:
    """One call's `Account`. `requests` are under way, or will start without our leave."""

    budget: Budget
    kind: str
    estimate_usd: float
    spent_usd: float = 0.0
    streaming_usd: float = 0.0
    requests: int = 0
    is_queued: bool = False
    step: int | str = 0  # the number of its latest request, or "subagent"
    step_began_at: float = 0.0
    answer_began: threading.Event = field(default_factory=threading.Event)
    cost_known: threading.Event = field(default_factory=threading.Event)

    def follow_first(self, prefix_key: str) -> None:
        """Let the first call whose request starts like this one's write the API's cache, and show what it costs."""
        first = self.budget.first_by_prefix.setdefault(prefix_key, self)
        if first is not self and first.answer_began.wait(_LONGEST_WAIT_FOR_ANSWER_S):
            first.cost_known.wait(_LONGEST_WAIT_FOR_COST_S)

    def answer_begins(self) -> None:
        self.answer_began.set()

    def note_cost(self, added_usd: float, request_usd: float = 0.0, *, in_subagent: bool = False) -> None:
        budget = self.budget
        with budget.changed:
            self.spent_usd, self.streaming_usd = self.spent_usd + added_usd, 0.0
            budget.spent_usd += added_usd
            budget.dearest_usd[self.kind] = max(budget.dearest_usd[self.kind], request_usd)
            if request_usd and in_subagent == (self.step == "subagent"):
                budget.steps_seen.add((self.kind, self.step))
        if request_usd:
            budget.note_answer()
            self.cost_known.set()

    def note_streaming(self, so_far_usd: float) -> None:
        with self.budget.changed:
            self.streaming_usd = so_far_usd
            self.budget.dearest_usd[self.kind] = max(self._request_usd, so_far_usd)

    def note_requests(self, requests: int) -> None:
        with self.budget.changed:
            self.requests = requests
            self.budget.changed.notify_all()

    def may_request(self, requests: int, *, starts_subagent: bool = False) -> bool:
        budget = self.budget
        with budget.changed:
            if requests <= self.requests:
                return True
            step = "subagent" if starts_subagent or isinstance(self.step, str) else self.step + 1
            if self._waits_to_see(step):
                return False
            if self._fits(requests):
                self.requests, self.step, self.step_began_at = requests, step, time.monotonic()
                return True
            # What the others have reserved comes free as they end. Those that have begun go first.
            if any(claim.requests or (claim.has_begun and not self.has_begun) for claim in budget.claims):
                return False
            alone_usd = self.spent_usd + self._request_usd if self.has_begun else self.estimate_usd
            raise CallFailed("cap", budget.refuse(alone_usd), self.spent_usd)

    def wait_for_room(self) -> None:
        """Calls begin in the order in which they were opened."""
        with self.budget.changed:
            self.is_queued = not self.has_begun
            try:
                while self._has_to_queue() or not self.may_request(1):
                    self.budget.changed.wait(1)
            finally:
                self.is_queued = False
                self.budget.changed.notify_all()

    def check_cap(self, *, is_unasked: bool = False) -> None:
        budget = self.budget
        with budget.changed:
            if is_unasked:
                budget.kinds_going_on_unasked.add(self.kind)
            # It is too late to hold back an unasked request, but not to prevent the one after it.
            reserved_usd = sum(claim._reserve_usd(claim.requests) for claim in budget.claims)
            if budget.room_usd < (reserved_usd if is_unasked else 0.0):
                raise CallFailed("cap", budget.refuse(self.spent_usd + self.streaming_usd))

    @property
    def has_begun(self) -> bool:
        return bool(self.step)

    def _waits_to_see(self, step: int | str) -> bool:
        """Tell whether another call is the first to take a step, and has yet to show what it costs."""
        if step not in _STEPS_TRIED_ALONE or (self.kind, step) in self.budget.steps_seen:
            return False
        ahead = (
            claim for claim in self.budget.claims if (claim.kind, claim.step) == (self.kind, step) and claim.requests
        )
        return any(time.monotonic() < claim.step_began_at + _LONGEST_WAIT_FOR_ANSWER_S for claim in ahead)

    def _has_to_queue(self) -> bool:
        return self.is_queued and next(claim for claim in self.budget.claims if claim.is_queued) is not self

    def _fits(self, requests: int) -> bool:
        """Tell whether the cap has room. A new call must also leave the running ones enough to finish."""
        others = [claim for claim in self.budget.claims if claim is not self and claim.has_begun]
        is_alone = requests == 1 and not any(claim.requests for claim in others)
        if not is_alone:  # with one to spare, so that a single unasked request does not end its trial
            own_usd = self._reserve_usd(requests + 1)
        elif self.kind in self.budget.kinds_going_on_unasked:
            own_usd = self._reserve_usd(requests)
        else:  # the last request may use up the cap
            own_usd = self._request_usd
        if self.has_begun:
            needed_usd = own_usd + sum(claim._reserve_usd(claim.requests) for claim in others)
        else:
            needed_usd = max(own_usd, self._remaining_usd)
            needed_usd += sum(max(claim._reserve_usd(claim.requests), claim._remaining_usd) for claim in others)
        return needed_usd <= self.budget.room_usd

    def _reserve_usd(self, requests: int) -> float:
        return requests * _REQUESTS_RESERVED * self._request_usd

    @property
    def _request_usd(self) -> float:
        return self.budget.dearest_usd[self.kind]

    @property
    def _remaining_usd(self) -> float:
        return self.estimate_usd * self.budget.overrun(self.kind) - self.spent_usd
