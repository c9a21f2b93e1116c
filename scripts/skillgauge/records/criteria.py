"""The criteria of the score, with their weights and names."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Criterion:
    """`title` says what a good skill does. `subject` names the criterion where a skill has lost points on it."""

    weight: int
    kind: Literal["static", "measured", "judged"]
    title: str
    subject: str


CRITERIA = {
    "K1": Criterion(3, "measured", "Triggers correctly", "triggering"),
    "K10": Criterion(3, "static", "No overlap with a sibling", "overlap with a sibling"),
    "K3": Criterion(2, "static", "Body within 500 lines", "length of the body"),
    "K4": Criterion(2, "judged", "No duplication between SKILL.md and references", "duplication with references"),
    "K9": Criterion(2, "judged", "No facts that go out of date", "facts that go out of date"),
    "K2": Criterion(1, "static", "Says when to use it, and what it does", "wording of the description"),
    "K5": Criterion(1, "static", "Progressive disclosure", "use of reference files"),
    "K6": Criterion(1, "static", "Pointers to references resolve", "pointers to references"),
    "K7": Criterion(1, "judged", "Instructions are imperative", "wording of the instructions"),
    "K8": Criterion(1, "judged", "References cite their sources", "sources in references"),
    "RC": Criterion(1, "static", "A stated count of references is true", "stated count of references"),
    "N1": Criterion(1, "static", "Valid name", "form of the name"),
    "N2": Criterion(1, "static", "Description within limits", "limits on the description"),
    "N3": Criterion(1, "static", "References one level deep", "nesting of references"),
    "N4": Criterion(1, "static", "Long references have contents", "tables of contents"),
    "N5": Criterion(1, "static", "Forward slashes", "slashes in paths"),
}


def named(criterion: str, *, with_code: bool = False) -> str:
    """Return a criterion by its subject. A rule's id is its name."""
    if criterion not in CRITERIA:
        return criterion
    return CRITERIA[criterion].subject + (f" ({criterion})" if with_code else "")
