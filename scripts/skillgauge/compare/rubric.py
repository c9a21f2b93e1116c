"""The rubric of a blind comparison, and its arithmetic. Pure."""

import statistics
from collections.abc import Sequence

from skillgauge.records.compare import Winner
from skillgauge.records.replies import ComparatorReply, RubricGroup, RubricWriterReply

STANDARD_RUBRIC: list[RubricGroup] = [
    {
        "name": "content",
        "criteria": [
            {"name": "correctness", "meaning": "It does what the task asked, without errors"},
            {"name": "completeness", "meaning": "Nothing that the task needs is missing"},
            {"name": "accuracy", "meaning": "Its facts, figures and sources hold"},
        ],
    },
    {
        "name": "structure",
        "criteria": [
            {"name": "organization", "meaning": "Its order suits the reader's purpose"},
            {"name": "formatting", "meaning": "Its form fits the content and is consistent"},
            {"name": "usability", "meaning": "It can be used as it stands"},
        ],
    },
]


def criteria_of(rubric: Sequence[RubricGroup]) -> list[str]:
    return [criterion["name"] for group in rubric for criterion in group["criteria"]]


def fault_in_rubric(reply: RubricWriterReply) -> str | None:
    names = criteria_of(reply["groups"])
    return "each criterion needs a name of its own" if len(set(names)) < len(names) else None


def fault_in_scores(reply: ComparatorReply, rubric: Sequence[RubricGroup]) -> str | None:
    if sorted(row["criterion"] for row in reply["scores"]) != sorted(criteria_of(rubric)):
        return f"it must score exactly these criteria, once each: {', '.join(criteria_of(rubric))}"
    return None


def out_of_ten(scores: dict[str, int], rubric: Sequence[RubricGroup]) -> float:
    """Return the sum of the two groups' means, or twice the mean of a single list."""
    means = [statistics.fmean(scores[criterion["name"]] for criterion in group["criteria"]) for group in rubric]
    return round(2 * statistics.fmean(means), 9)


def winner(old: Sequence[float | None], new: Sequence[float | None]) -> Winner:
    """Return the side that leads on the first figure which is known for both and differs, or "tie"."""
    for before, after in zip(old, new, strict=True):
        if before is not None and after is not None and before != after:
            return "old" if before > after else "new"
    return "tie"
