"""Trigger verdicts as saved evidence, and whether saved evidence still holds."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from skillgauge.cases.case import Suite, TriggerCase
from skillgauge.catalog.skill import Group, Skill, Target
from skillgauge.settings.digest import digest
from skillgauge.settings.errors import BadInput
from skillgauge.store.database import Store
from skillgauge.store.evidence import Evidence, Saved, evidence_about, has_evidence


def content_keys(target: Target, suite: Suite) -> dict[Skill, str]:
    """Return keys that change with each skill's own text, its own cases and the `none` cases."""
    cases: dict[Skill, set[tuple[str, bool]]] = defaultdict(set)
    for case in suite.triggers:
        for skill in [case.skill] if case.skill else case.scope:
            cases[skill].add((case.prompt, case.should_trigger))
    return {skill: digest(skill.text_key, sorted(cases[skill])) for skill in target.skills}


def siblings_key(group: Group) -> str:
    return digest(sorted((skill.listed_name, skill.listing_text) for skill in group.skills))


def saved_triggers(store: Store, target: Target) -> dict[Skill, Saved]:
    """Return the evidence of each skill that has any. Case files are read only then."""
    if not has_evidence(store, "trigger"):
        return {}
    keys_by_files: dict[tuple[str, ...], dict[Skill, str]] = {}
    group_keys: dict[Group, str] = {}

    def holds(evidence: Evidence, skill: Skill) -> bool:
        files = tuple(evidence.data["case_files"])
        if files not in keys_by_files:
            keys_by_files[files] = _present_keys(target, files)
        return keys_by_files[files].get(skill) == evidence.content_key

    saved = {}
    for skill in target.skills:
        if history := evidence_about(store, "trigger", skill.identity):
            group = target.group_of[skill]
            group_keys[group] = group_keys.get(group) or siblings_key(group)
            fresh = next((one for one in history if one.data["text_key"] == skill.text_key and holds(one, skill)), None)
            evidence = fresh or history[0]
            changed = evidence.data["siblings_key"] != group_keys[group]
            saved[skill] = Saved(evidence=evidence, is_fresh=fresh is not None, siblings_changed=changed)
    return saved


def _present_keys(target: Target, files: tuple[str, ...]) -> dict[Skill, str]:
    """Case files that are gone or broken match no evidence. The commands that run cases report the fault."""
    from skillgauge.cases.load import load_suite

    try:
        return content_keys(target, load_suite(target, [Path(file) for file in files]))
    except BadInput:
        return {}


def cases_taken_before(store: Store, target: Target) -> Iterator[TriggerCase]:
    """Yield the cases that a chosen skill last took from a sibling which is not chosen.

    Without them, measuring a greedy skill alone would clear its failure.
    """
    chosen, seen = set(target.skills), set()
    others = {skill.identity: skill for skill in target.group_of if skill not in chosen}
    for skill in target.skills if others else ():
        for evidence in evidence_about(store, "trigger", skill.identity)[:1]:
            for failure in evidence.data["failures"]:
                owner, prompt = others.get(failure["taken_from"]), failure["prompt"]
                if owner and (owner, prompt) not in seen:
                    seen.add((owner, prompt))
                    file = Path(failure["file"])
                    yield TriggerCase(prompt=prompt, skill=owner, should_trigger=True, file=file, line=failure["line"])
