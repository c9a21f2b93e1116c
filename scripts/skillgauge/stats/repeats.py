"""How often to repeat a trigger case."""

from collections.abc import Sequence

from skillgauge.stats.rates import reaches

MOST_TRIALS = 5
USUAL_TRIALS = 2


def is_settled(outcomes: Sequence[bool]) -> bool:
    """Tell whether to stop repeating: one outcome leads by two, or the case has had five trials."""
    return abs(2 * sum(outcomes) - len(outcomes)) >= 2 or len(outcomes) >= MOST_TRIALS


def first_trials_suffice(first_outcomes: Sequence[bool], threshold: float) -> bool:
    """Tell whether a skill needs no repeats: every first trial is right, and the gate could spare one case.

    Where the gate can spare none, a single lucky trial would carry a bad suite over it.
    """
    return all(first_outcomes) and reaches(len(first_outcomes) - 1, len(first_outcomes), threshold)
