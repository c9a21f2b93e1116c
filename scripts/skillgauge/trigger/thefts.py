"""The siblings' cases that each skill was last seen to take.

A run of only some skills repeats these. Without them, measuring a greedy skill alone would clear its failure.
"""

from collections import defaultdict
from pathlib import Path

from skillgauge.cases.case import TriggerCase
from skillgauge.catalog.skill import Skill, Target
from skillgauge.runner.run import Run
from skillgauge.trigger.evidence import history_of


def known_thefts(run: Run, target: Target) -> dict[Skill, list[TriggerCase]]:
    """Return them by taker: from its own latest evidence, and from any of a sibling's that is newer.

    Evidence from the run's own model comes before any other's.
    """
    by_identity = {skill.identity: skill for skill in target.group_of}
    by_name = {(group, skill.name): skill for skill, group in target.group_of.items()}
    latest = {
        skill: max(history, key=lambda one: one.model == run.measured_with["model"])
        for skill in target.group_of
        if (history := history_of(run.store, skill))
    }
    thefts: dict[Skill, list[TriggerCase]] = defaultdict(list)
    for skill, evidence in latest.items():
        for failure in evidence.data["failures"]:
            owner, takers = by_identity.get(failure["taken_from"] or ""), [skill]
            if failure["missed"]:
                fired = filter(None, (by_name.get((target.group_of[skill], name)) for name in failure["fired"]))
                owner = skill
                takers = [one for one in fired if one not in latest or latest[one].run_id < evidence.run_id]
            for taker in takers if owner else ():
                file, line = Path(failure["file"]), failure["line"]
                thefts[taker].append(
                    TriggerCase(prompt=failure["prompt"], skill=owner, should_trigger=True, file=file, line=line)
                )
    return thefts
