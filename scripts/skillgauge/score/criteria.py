"""The arithmetic of the score. Pure."""

from collections.abc import Mapping

from skillgauge.records.criteria import CRITERIA

# What a skill scores at most while it has a floor: a failure that no other merit makes up for.
FLOORED_SCORE = 89.0


def raw_score(values: Mapping[str, float]) -> float:
    """Return the weighted mean of the available criteria, from 0 to 100."""
    # Rounded only so that float error cannot turn an exact 90 into 89.99999999999999.
    return round(100 * sum(CRITERIA[name].weight * value for name, value in values.items()) / _weight(values), 9)


def points_lost(values: Mapping[str, float]) -> dict[str, float]:
    """Return what each imperfect criterion takes off the raw score."""
    total = _weight(values)
    return {name: 100 * CRITERIA[name].weight * (1 - value) / total for name, value in values.items() if value < 1}


def _weight(values: Mapping[str, float]) -> int:
    return sum(CRITERIA[name].weight for name in values) or 1
