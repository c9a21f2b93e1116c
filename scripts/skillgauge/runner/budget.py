"""What a run may spend, at list prices."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass

from skillgauge.settings.schemas import Json


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """The calls of one kind that a run expects to make, after leaving out the `reused` ones that are saved."""

    what: str
    calls: int
    cost_usd: float
    reused: int = 0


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
    calls = " and ".join(f"{part['calls']} {part['what']}" for part in estimate["parts"] if part["calls"])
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
        self._changed = threading.Condition()

    def reserve(self, estimate_usd: float) -> float | None:
        """Return the amount reserved, or None when the call does not fit even once the others have ended."""
        with self._changed:
            while True:
                overrun = max(1.0, self.spent_usd / self._estimated_usd) if self._estimated_usd else 1.0
                amount = estimate_usd * overrun
                if self.spent_usd + sum(self._reserved) + amount <= self.cap_usd:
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

    def charge(self, cost_usd: float) -> None:
        """Count a cost that became known after its call was settled."""
        with self._changed:
            self.spent_usd += cost_usd
