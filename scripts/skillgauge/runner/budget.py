"""What a run may spend, at list prices."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from skillgauge.records.common import Estimate

# A call may take several turns, or miss the prompt cache. Near the cap, this leaves fewer calls in flight.
_HEADROOM = 4


def estimate_of(what: str, costs_usd: Sequence[float], reused: int = 0) -> Estimate:
    """Return the estimate for calls that are expected to cost these amounts."""
    return Estimate(what=what, calls=len(costs_usd), cost_usd=sum(costs_usd), reused=reused)


def total(estimates: Sequence[Estimate]) -> Estimate:
    """Add up estimates of one kind of call."""
    return Estimate(
        what=estimates[0]["what"],
        calls=sum(one["calls"] for one in estimates),
        cost_usd=sum(one["cost_usd"] for one in estimates),
        reused=sum(one["reused"] for one in estimates),
    )


class Budget:
    """Reserves each call's likely cost before it starts, so that calls in flight cannot pass the cap together."""

    def __init__(self, cap_usd: float) -> None:
        self.cap_usd = cap_usd
        self.spent_usd = 0.0
        self._reserved: list[float] = []
        self._estimated_usd = 0.0
        self._running_usd: dict[object, float] = {}
        self._changed = threading.Condition()

    def reserve(self, estimate_usd: float) -> float | None:
        """Return the amount reserved, or None when the call does not fit even once the others have ended."""
        with self._changed:
            while True:
                overrun = max(1.0, self.spent_usd / self._estimated_usd) if self._estimated_usd else 1.0
                amount = estimate_usd * overrun
                if self.spent_usd + _HEADROOM * sum(self._reserved) + amount <= self.cap_usd:
                    self._reserved.append(amount)
                    return amount
                if not self._reserved:
                    return None
                self._changed.wait()

    def settle(self, reserved_usd: float, estimate_usd: float, cost_usd: float | None) -> None:
        """Replace a reservation by the real cost. A call that reported none keeps its reservation as its cost."""
        with self._changed:
            self._reserved.remove(reserved_usd)
            self.spent_usd += reserved_usd if cost_usd is None else cost_usd
            self._estimated_usd += estimate_usd if cost_usd != 0 else 0
            self._changed.notify_all()

    @contextmanager
    def meter(self) -> Iterator[Callable[[float], bool]]:
        """For a long call: yield a function that takes its cost so far, and tells whether the cap still holds."""
        call = object()

        def may_spend(so_far_usd: float) -> bool:
            with self._changed:
                self._running_usd[call] = so_far_usd
                return self.spent_usd + sum(self._running_usd.values()) <= self.cap_usd

        try:
            yield may_spend
        finally:
            with self._changed:
                self._running_usd.pop(call, None)

    def charge(self, cost_usd: float) -> None:
        """Count a cost that became known after its call was settled."""
        with self._changed:
            self.spent_usd += cost_usd
