"""Siblings whose descriptions claim the same requests."""

import itertools
from collections import defaultdict
from collections.abc import Sequence

from skillgauge.catalog.skill import Skill
from skillgauge.lint.findings import Overlap

FLOOR_THRESHOLD = 0.5


def find_overlaps(skills: Sequence[Skill]) -> list[Overlap]:
    """Return the overlaps among the skills of one group."""
    copies: dict[str, list[Skill]] = defaultdict(list)
    for skill in sorted(skills, key=lambda skill: str(skill.folder)):
        if skill.model_invocable and not skill.load_problem:
            copies[" ".join(skill.listing_text.casefold().split())].append(skill)
    return [
        Overlap(a=a, b=b, similarity=1.0, level="floor", claim=a.listing_text[:80])
        for same in copies.values()
        for a, b in itertools.pairwise(same)
    ]
