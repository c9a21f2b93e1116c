"""The paired difference in pass rate, with one difference for each prompt."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from typing import Literal, TypedDict

FEWEST_PROMPTS = 5
_MOST_PROMPTS_SUGGESTED = 400


class Uplift(TypedDict):
    """`low` and `high` bound the 95% interval. `cases_to_settle` is the size at which this mean would be a verdict."""

    mean: float | None
    low: float | None
    high: float | None
    verdict: Literal["helps", "hurts", "inconclusive"]
    cases: int
    cases_to_settle: int | None


def uplift(differences: Sequence[float], quantile: float = 0.975) -> Uplift:
    """Return mean ± t(n-1) × sqrt(max(variance, 0.25/n) / n), clipped to [-1, 1].

    The least variance keeps a few identical differences from giving an interval of no width. Each bound holds with
    the confidence of the `quantile`.
    """
    import statistics  # `score` loads this module for its type, and would start 3% slower

    n = len(differences)
    unsettled = Uplift(mean=None, low=None, high=None, verdict="inconclusive", cases=n, cases_to_settle=None)
    if not n:
        return unsettled
    mean, variance = statistics.fmean(differences), statistics.variance(differences) if n > 1 else 0.0

    def half_width(size: int) -> float:
        return t_quantile(quantile, size - 1) * math.sqrt(max(variance, 0.25 / size) / size)

    low, high = (max(-1, mean - half_width(n)), min(1, mean + half_width(n))) if n >= FEWEST_PROMPTS else (None, None)
    if low is not None and high is not None and (low > 0 or high < 0):
        return {**unsettled, "mean": mean, "low": low, "high": high, "verdict": "helps" if low > 0 else "hurts"}
    sizes = range(max(n + 1, FEWEST_PROMPTS), _MOST_PROMPTS_SUGGESTED)
    enough = bisect_left(sizes, True, key=lambda size: half_width(size) < abs(mean))
    to_settle = sizes[enough] if enough < len(sizes) else None
    return {**unsettled, "mean": mean, "low": low, "high": high, "cases_to_settle": to_settle}


@cache
def t_quantile(probability: float, degrees: int) -> float:
    """Return a quantile above the median of Student's t, by bisection on the angle of `_central_mass`."""
    low, high = 0.0, math.pi / 2
    for _ in range(55):
        middle = (low + high) / 2
        low, high = (middle, high) if _central_mass(middle, degrees) < 2 * probability - 1 else (low, middle)
    return math.sqrt(degrees) * math.tan(low)


def _central_mass(angle: float, degrees: int) -> float:
    """Return P(|T| < sqrt(degrees) × tan(angle)), by the finite series for whole degrees of freedom."""
    is_odd, cosine = degrees % 2, math.cos(angle)
    total, term = 0.0, cosine if is_odd else 1.0
    for k in range(1 + is_odd, degrees, 2):
        total += term
        term *= cosine**2 * k / (k + 1)
    return (angle + math.sin(angle) * total) * 2 / math.pi if is_odd else math.sin(angle) * total
