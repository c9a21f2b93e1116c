"""The criteria of the score, with their weights and names."""

from dataclasses import dataclass
from typing import Literal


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
