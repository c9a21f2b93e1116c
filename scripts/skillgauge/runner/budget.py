"""What a run may spend, at list prices."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from skillgauge.settings.phrases import counted, listed
from skillgauge.settings.schemas import Json

# A call may take several turns, or miss the prompt cache. Near the cap, this leaves fewer calls in flight.
_HEADROOM = 4


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """The calls of one kind that a run expects to make, after leaving out the `reused` ones that are saved."""

    what: str
    calls: int
    cost_usd: float
    reused: int = 0


def total(estimates: Sequence[Estimate]) -> Estimate:
    """Add up estimates of one kind of call."""
    calls, reused = (sum(getattr(one, name) for one in estimates) for name in ("calls", "reused"))
    return Estimate(what=estimates[0].what, calls=calls, reused=reused, cost_usd=sum(one.cost_usd for one in estimates))


def estimate_record(estimates: Iterable[Estimate], cap_usd: float) -> Json:
    parts = [vars(estimate) for estimate in estimates if estimate.calls or estimate.reused]
    return {
        "calls": sum(part["calls"] for part in parts),
        "cost_usd": sum(part["cost_usd"] for part in parts),
        "max_cost_usd": cap_usd,
        "parts": parts,
    }


def describe_estimate(estimate: Json) -> str:
    """Return an estimate's record as one line."""
    reused = sum(part["reused"] for part in estimate["parts"])
    saved = f" {reused} saved {'result is' if reused == 1 else 'results are'} reused." if reused else ""
    if not estimate["calls"]:
        return f"No model call is needed.{saved}"
    parts = [counted(part["calls"], part["what"].removesuffix("s")) for part in estimate["parts"] if part["calls"]]
    calls = listed(parts, len(parts))
    return (
        f"Estimated cost: {dollars(estimate['cost_usd'])} at list prices for about {calls} "
        f"(cap {dollars(estimate['max_cost_usd'])}).{saved}"
    )


def dollars(amount: float) -> str:
    return f"${amount:.2f}" if amount == 0 or amount >= 0.01 else f"${amount:.4f}"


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
