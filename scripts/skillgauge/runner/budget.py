"""What a run may spend, at list prices."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from skillgauge.records.common import Estimate

# A call may take several turns, or miss the prompt cache. Near the cap, this leaves fewer calls in flight.
_HEADROOM = 4
# The range of a cost for which there are no figures, as shares of the guess.
_GUESSED_RANGE = (0.5, 2.0)


@dataclass(frozen=True)
class CostRange:
    low_usd: float = 0.0
    usual_usd: float = 0.0
    high_usd: float = 0.0

    @classmethod
    def around(cls, usd: float) -> Self:
        return cls(_GUESSED_RANGE[0] * usd, usd, _GUESSED_RANGE[1] * usd)

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.low_usd + other.low_usd, self.usual_usd + other.usual_usd, self.high_usd + other.high_usd
        )

    def __mul__(self, factor: float) -> Self:
        return type(self)(self.low_usd * factor, self.usual_usd * factor, self.high_usd * factor)


def estimate_from(what: str, calls: int, cost: CostRange, reused: int) -> Estimate:
    return Estimate(
        what=what, calls=calls, cost_usd=cost.usual_usd, low_usd=cost.low_usd, high_usd=cost.high_usd, reused=reused
    )


def estimate_of(what: str, costs_usd: Sequence[float], reused: int = 0) -> Estimate:
    """Return the estimate for calls that are expected to cost these amounts."""
    return estimate_from(what, len(costs_usd), CostRange.around(sum(costs_usd)), reused)


def total(estimates: Sequence[Estimate]) -> Estimate:
    """Add up estimates of one kind of call."""
    return Estimate(
        what=estimates[0]["what"],
        calls=sum(one["calls"] for one in estimates),
        cost_usd=sum(one["cost_usd"] for one in estimates),
        low_usd=sum(one["low_usd"] for one in estimates),
        high_usd=sum(one["high_usd"] for one in estimates),
        reused=sum(one["reused"] for one in estimates),
    )


class Budget:
    """Reserves each call's likely cost before it starts, so that calls in flight cannot pass the cap together.

    The `others` have the same cap, and spend from it at other times.
    """

    def __init__(self, cap_usd: float) -> None:
        self.cap_usd = cap_usd
        self.spent_usd = 0.0
        self.others: Sequence[Budget] = ()
        self._reserved: list[float] = []
        self._estimated_usd = 0.0
        self._running_usd: dict[int, float] = {}
        self._changed = threading.Condition()

    def reserve(self, estimate_usd: float) -> float | None:
        """Return the amount reserved, or None when the call does not fit even once the others have ended."""
        with self._changed:
            while True:
                amount = estimate_usd * self.overrun
                if self.used_usd + max(_HEADROOM * sum(self._reserved), self._in_flight_usd) + amount <= self.cap_usd:
                    self._reserved.append(amount)
                    return amount
                if not self._reserved:
                    return None
                self._changed.wait()

    def settle(self, reserved_usd: float | None, estimate_usd: float, cost_usd: float | None) -> None:
        """Replace a reservation by the real cost. A call that reported none costs what was seen, or as reserved."""
        with self._changed:
            if reserved_usd is not None:
                self._reserved.remove(reserved_usd)
            seen_usd = self._running_usd.pop(threading.get_ident(), 0.0)
            cost_usd = max(reserved_usd or 0.0, seen_usd) if cost_usd is None else cost_usd or seen_usd
            self.spent_usd += cost_usd
            self._estimated_usd += estimate_usd if cost_usd else 0
            self._changed.notify_all()

    def may_spend(self, so_far_usd: float) -> bool:
        """Take the cost so far of the call that this thread is making, and tell whether the cap still holds."""
        with self._changed:
            self._running_usd[threading.get_ident()] = so_far_usd
            return self.has_room

    @property
    def used_usd(self) -> float:
        return self.spent_usd + sum(one.spent_usd for one in self.others)

    @property
    def overrun(self) -> float:
        """How many times their estimates the calls have cost so far, or 1 if they cost less."""
        return max(1.0, self.spent_usd / self._estimated_usd) if self._estimated_usd else 1.0

    @property
    def has_room(self) -> bool:
        with self._changed:
            return self.used_usd + self._in_flight_usd < self.cap_usd

    @property
    def _in_flight_usd(self) -> float:
        return sum(self._running_usd.values())

    def charge(self, cost_usd: float) -> None:
        """Count a cost that became known after its call was settled."""
        with self._changed:
            self.spent_usd += cost_usd
