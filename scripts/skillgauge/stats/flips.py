"""Whether a change broke a case, from trials after it and on the base. `now` and `before` say which were right.

A suite has cases that go either way, and some of those flip in any pair of runs. So a case counts as broken only if it
is wrong in every one of several trials now, and right in as many before.
benchmarks/change_rates.py has the error rates.
"""

from collections.abc import Sequence
from typing import Literal

Flip = Literal["broke", "varies", "wrong-before", "unsure"]


def trials_needed(comparisons: int) -> int:
    """Return the trials on each side. More cases or checks give chance more tries, so they need more."""
    return 4 if comparisons <= 60 else 5 if comparisons <= 300 else 6


def trials_alone(needed: int) -> int:
    """Return the wrong trials that give about the same error rate with none on the base: 8, 12 or 16."""
    return 4 * needed - 8


def flip_of(now: Sequence[bool], before: Sequence[bool], needed: int, *, was_right: bool = False) -> Flip:
    """Judge a case whose first trial now was wrong. It is "unsure" while it lacks trials.

    That it `was_right` in saved evidence says less than the trials on the base would, so it needs more trials now.
    """
    if before and not before[0]:
        return "wrong-before"
    if any(now) or not all(before):
        return "varies"
    return "unsure" if any(trials_lacking(len(now), len(before), needed, was_right=was_right)) else "broke"


def trials_lacking(now: int, before: int, needed: int, *, was_right: bool = False) -> tuple[int, int]:
    """Return how many trials to make next on each side. One on the base comes first, since it often settles it."""
    if was_right:
        return max(0, min(now + 1, trials_alone(needed) - now)), 0
    return (max(0, needed - now), max(0, needed - before)) if before else (0, 1)
