"""Whether one of two things wins more often than chance allows. Ties say nothing and are left out."""

from collections import Counter
from collections.abc import Sequence
from math import comb
from typing import Literal

Lean = Literal["old", "new", "leans-old", "leans-new", "inconclusive"]
# A one-sided test reaches 0.05 with no fewer wins, so tuning needs this many cases of each label.
FEWEST_WINS = 5
_STEPS = 55_440  # divisible by 1 to 12, so that usual pass rates are whole numbers of steps


def sign_test(wins: int, losses: int) -> float:
    """Return the exact two-sided p-value."""
    return min(1.0, 2 * _at_most(min(wins, losses), wins + losses))


def sign_flip_test(differences: Sequence[float]) -> float:
    """Return the exact one-sided p-value: the share of all ways to flip the signs that add up to at least as much."""
    steps = [round(difference * _STEPS) for difference in differences]
    ways = Counter({0: 1})  # by the sum of the differences that are flipped
    for step in steps:
        ways += Counter({flipped + step: count for flipped, count in ways.items()})
    rounding = len(steps) / 2
    return sum(count for flipped, count in ways.items() if flipped <= rounding) / (1 << len(steps))


def chance_better(wins: int, losses: int) -> float:
    """Return the posterior probability, from a flat prior, that the true share of wins is over a half."""
    return _at_most(wins, wins + losses + 1)


def lean(new_wins: int, old_wins: int) -> Lean:
    """A win needs p ≤ 0.05, so 6-0 at least. A lean needs a 90% posterior: enough for a second look, and no claim."""
    if sign_test(new_wins, old_wins) <= 0.05:
        return "new" if new_wins > old_wins else "old"
    if chance_better(max(new_wins, old_wins), min(new_wins, old_wins)) >= 0.9:
        return "leans-new" if new_wins > old_wins else "leans-old"
    return "inconclusive"


def _at_most(heads: int, flips: int) -> float:
    return sum(comb(flips, k) for k in range(heads + 1)) / (1 << flips)
