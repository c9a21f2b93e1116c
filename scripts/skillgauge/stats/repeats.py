"""How often to repeat a trigger case."""

from collections.abc import Sequence

MOST_TRIALS = 5
USUAL_TRIALS = 2


def is_settled(outcomes: Sequence[bool]) -> bool:
    """Tell whether to stop repeating: one outcome leads by two, or the case has had five trials."""
    return abs(2 * sum(outcomes) - len(outcomes)) >= 2 or len(outcomes) >= MOST_TRIALS
