"""Trigger verdicts as saved evidence, and whether saved evidence still holds."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from skillgauge.catalog.skill import Group, Skill, Target
from skillgauge.settings.digest import digest
from skillgauge.settings.errors import BadInput
from skillgauge.store.database import Store
from skillgauge.store.evidence import Evidence, Saved, evidence_about, has_evidence

if TYPE_CHECKING:  # an offline score with no evidence never loads the case readers
    from skillgauge.cases.case import Suite


def content_keys(target: Target, suite: "Suite") -> dict[Skill, str]:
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
        if evidence.data["text_key"] != skill.text_key:
            return False
        files = tuple(evidence.data["case_files"])
        if files not in keys_by_files:
            keys_by_files[files] = _present_keys(target, files)
        return keys_by_files[files].get(skill) == evidence.content_key

    saved = {}
    for skill in target.skills:
        if history := evidence_about(store, "trigger", skill.identity):
            group = target.group_of[skill]
            group_keys[group] = group_keys.get(group) or siblings_key(group)
            evidence, is_fresh = _deciding(history, partial(holds, skill=skill))
            changed = evidence.data["siblings_key"] != group_keys[group]
            saved[skill] = Saved(evidence=evidence, is_fresh=is_fresh, siblings_changed=changed)
    return saved


def _deciding(history: Sequence[Evidence], holds: Callable[[Evidence], bool]) -> tuple[Evidence, bool]:
    """Return the evidence that counts, and whether it is fresh. No choice of `--cases` can hide a failure.

    A failure on the skill's own cases counts while it is fresh. Otherwise only the cases last run count, and an earlier
    result on them serves when an edit was undone.
    """
    own = next((one for one in history if not one.data["case_files"] and holds(one)), None)
    if own and not own.data["passed"]:
        return own, True
    alike = (one for one in history if one.data["case_files"] == history[0].data["case_files"])
    fresh = next(filter(holds, alike), None)
    return fresh or history[0], fresh is not None


def _present_keys(target: Target, files: tuple[str, ...]) -> dict[Skill, str]:
    """Case files that are gone or broken match no evidence. The commands that run cases report the fault."""
    from skillgauge.cases.load import load_suite

    try:
        return content_keys(target, load_suite(target, [Path(file) for file in files]))
    except BadInput:
        return {}
