"""The criteria and the arithmetic of the score. Pure."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

# What a skill scores at most while it has a floor: a failure that no other merit makes up for.
FLOORED_SCORE = 89.0


@dataclass(frozen=True)
class Criterion:
    weight: int
    kind: Literal["static", "measured", "judged"]
    title: str


CRITERIA = {
    "K1": Criterion(3, "measured", "Triggers correctly"),
    "K10": Criterion(3, "static", "No overlap with a sibling"),
    "K3": Criterion(2, "static", "Body within 500 lines"),
    "K4": Criterion(2, "judged", "No duplication between SKILL.md and references"),
    "K9": Criterion(2, "judged", "No facts that go out of date"),
    "K2": Criterion(1, "static", "Says when to use it, and what it does"),
    "K5": Criterion(1, "static", "Progressive disclosure"),
    "K6": Criterion(1, "static", "Pointers to references resolve"),
    "K7": Criterion(1, "judged", "Instructions are imperative"),
    "K8": Criterion(1, "judged", "References cite their sources"),
    "RC": Criterion(1, "static", "A stated count of references is true"),
    "N1": Criterion(1, "static", "Valid name"),
    "N2": Criterion(1, "static", "Description within limits"),
    "N3": Criterion(1, "static", "References one level deep"),
    "N4": Criterion(1, "static", "Long references have contents"),
    "N5": Criterion(1, "static", "Forward slashes"),
}


def named(criterion: str) -> str:
    """Return a criterion by its name, with its id after. A rule's id is its name."""
    title = CRITERIA[criterion].title if criterion in CRITERIA else ""
    return f"{title[0].lower()}{title[1:]} ({criterion})" if title else criterion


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
