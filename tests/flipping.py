"""Simulated pull requests, judged by the code that `evaluate --since` runs."""

import random

from skillgauge.score.change.following import Suspect, worst_flip
from skillgauge.stats.flips import trials_needed


def breaks(now, before, needed, rng, *, has_evidence=False):
    """Tell whether a case that is right with these chances is called broken."""
    if rng.random() < now:
        return False
    lead = 0
    while has_evidence and abs(lead) < 2:  # a saved result is that of repeating until one outcome leads by two
        lead += 1 if rng.random() < before else -1
    if lead < 0:
        return False
    suspect = Suspect(now={0: [False]}, before={0: []}, needed=needed, was_right=has_evidence)
    while any(lacking := suspect.lacking):
        for results, chance, count in zip((suspect.now, suspect.before), (now, before), lacking, strict=True):
            results[0] += [rng.random() < chance for _ in range(count)]
    return worst_flip(suspect) == "broke"


def share_failing(cases, broken, changes, *, rates=(0.98, 0.03), has_evidence=False):
    """Suites have 5, 15 or 25% of borderline cases, and 1, 5 or 20% that were always wrong."""
    rng, needed, failed = random.Random(1), trials_needed(cases), 0
    for _ in range(changes):
        ((borderline, wrong),) = rng.choices(((0.05, 0.01), (0.15, 0.05), (0.25, 0.2)), (60, 25, 15))
        kinds = ((rng.uniform(0.2, 0.8), 0.03, 0.98) for _ in range(cases - broken))
        chances = [rng.choices(kind, (borderline, wrong, 1 - borderline - wrong))[0] for kind in kinds]
        pairs = [*[rates[::-1]] * broken, *zip(chances, chances, strict=True)]
        failed += any(breaks(now, before, needed, rng, has_evidence=has_evidence) for now, before in pairs)
    return failed / changes
