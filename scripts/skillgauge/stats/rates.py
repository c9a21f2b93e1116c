"""Rates and their uncertainty."""

import math
from collections.abc import Iterable
from typing import Literal

Status = Literal["pass", "fail", "unmeasured"]

# Many easy negatives must not hide a skill that never fires.
LEAST_RECALL = 0.8
Z_95 = 1.959963984540054
FEWEST_FOR_AN_INTERVAL = 5


def wilson(hits: int, total: int) -> tuple[float, float] | None:
    """Return the 95% Wilson score interval, or None for a sample so small that it would span most of 0..1."""
    if total < FEWEST_FOR_AN_INTERVAL:
        return None
    z2 = Z_95**2
    centre = (hits + z2 / 2) / (total + z2)
    half = Z_95 * math.sqrt(hits * (total - hits) / total + z2 / 4) / (total + z2)
    return (0.0 if hits == 0 else centre - half, 1.0 if hits == total else centre + half)


def reaches(hits: int, total: int, share: float) -> bool:
    """Tell whether hits/total is at least a share, without the rounding error that fails 63 of 70 at 0.9."""
    return hits >= share * total - 1e-9


def worst(statuses: Iterable[Status]) -> Status:
    order: tuple[Status, ...] = ("pass", "unmeasured", "fail")
    return max(statuses, key=order.index)
