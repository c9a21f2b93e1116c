"""The siblings' cases that each skill was last seen to take.

A run of only some skills repeats these. Without them, measuring a greedy skill alone would clear its failure.
"""

from collections import defaultdict
from pathlib import Path

from skillgauge.cases.case import TriggerCase
from skillgauge.catalog.skill import Skill, Target
from skillgauge.store.database import Store
from skillgauge.store.evidence import evidence_about


def known_thefts(store: Store, target: Target) -> dict[Skill, list[TriggerCase]]:
    """Return them by taker: from its own latest evidence, and from any of a sibling's that is newer."""
    by_identity = {skill.identity: skill for skill in target.group_of}
    by_name = {(group, skill.name): skill for skill, group in target.group_of.items()}
    latest = {skill: one for skill in target.group_of for one in evidence_about(store, "trigger", skill.identity)[:1]}
    thefts: dict[Skill, list[TriggerCase]] = defaultdict(list)
    for skill, evidence in latest.items():
        for failure in evidence.data["failures"]:
            owner, takers = by_identity.get(failure["taken_from"]), [skill]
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
