"""Whether a skill does worse than it did: an exact one-sided test, stratified by case."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from math import comb
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True, kw_only=True)
class Stratum:
    """One case's right trials and all its trials, in the baseline and now."""

    right_before: int
    before: int
    right_now: int
    now: int


def p_worse(strata: Sequence[Stratum]) -> float:
    """Return the chance of this few right trials or fewer, had nothing changed.

    Given a case's total, the new run's share of it is hypergeometric. The cases' distributions are convolved.
    """
    chances = [1.0]
    for case in strata:
        right, trials = case.right_before + case.right_now, case.before + case.now
        shares = [
            comb(right, k) * comb(trials - right, case.now - k) / comb(trials, case.now) for k in range(case.now + 1)
        ]
        summed = [0.0] * (len(chances) + case.now)
        for k, share in enumerate(shares):
            for total, chance in enumerate(chances if share else ()):
                summed[total + k] += chance * share
        chances = summed
    return min(1.0, sum(chances[: sum(case.right_now for case in strata) + 1]))


def holm(p_values: Mapping[Key, float], alpha: float) -> set[Key]:
    """Return the tests that Holm's step-down procedure rejects."""
    rejected = set()
    for rank, key in enumerate(sorted(p_values, key=p_values.__getitem__)):
        if p_values[key] > alpha / (len(p_values) - rank):
            break
        rejected.add(key)
    return rejected
