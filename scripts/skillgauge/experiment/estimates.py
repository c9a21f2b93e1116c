"""What calls are expected to cost, at list prices."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from skillgauge.records.common import Estimate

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
