"""Which saved trigger evidence counts for a skill, and whether it still holds."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from skillgauge.catalog.skill import Group, Skill, Target
from skillgauge.records.trigger import TriggerEvidence
from skillgauge.settings.digest import digest
from skillgauge.settings.errors import BadInput
from skillgauge.store.database import Store
from skillgauge.store.evidence import CountedEvidence, Evidence, SkillMarks, has_evidence, trigger_history
from skillgauge.trigger.models import ModelChoice

if TYPE_CHECKING:  # an offline score with no evidence never loads the case readers
    from skillgauge.cases.case import Suite

History = Sequence[Evidence[TriggerEvidence]]
Holds = Callable[[Evidence[TriggerEvidence]], bool]


def marks_of(skill: Skill) -> SkillMarks:
    plugin = skill.plugin.name if skill.plugin else ""
    return SkillMarks(skill.identity, plugin, skill.name, skill.text_key, digest(skill.listing_text))


def content_keys(target: Target, suite: "Suite") -> dict[Skill, str]:
    """Return keys that change with each skill's own text, its own cases and the `none` cases."""
    cases: dict[Skill, set[tuple[str, bool]]] = defaultdict(set)
    for case in suite.triggers:
        for skill in [case.skill] if case.skill else case.scope:
            cases[skill].add(("\0".join((case.situation, *case.alternatives)), case.should_trigger))
    return {skill: digest(skill.text_key, sorted(cases[skill])) for skill in target.skills}


def siblings_key(group: Group) -> str:
    return digest(sorted((skill.listed_name, skill.listing_text) for skill in group.skills))


def history_of(store: Store, skill: Skill) -> History:
    """Return a skill's evidence, latest first, with the paths in it as they are from where the skill lies now."""
    return [_relocated(evidence, skill.identity) for evidence in trigger_history(store, marks_of(skill))]


def saved_triggers(store: Store, target: Target, models: ModelChoice) -> dict[Skill, CountedEvidence[TriggerEvidence]]:
    """Return the evidence of each skill that has any. Case files are read only then."""
    keys_for, group_key = cache(partial(_present_keys, target)), cache(siblings_key)

    def holds(evidence: Evidence[TriggerEvidence], skill: Skill) -> bool:
        is_same_text = evidence.data["text_key"] == skill.text_key
        return is_same_text and keys_for(tuple(evidence.data["case_files"])).get(skill) == evidence.content_key

    saved = {}
    for skill in target.skills if has_evidence(store, "trigger") else ():
        if history := history_of(store, skill):
            siblings = group_key(target.group_of[skill])
            if one := counting(history, partial(holds, skill=skill), models, skill.identity, siblings):
                saved[skill] = replace(one, siblings_changed=one.evidence.data["siblings_key"] != siblings)
    return saved


def counting(
    history: History, holds: Holds, models: ModelChoice, path: str, siblings: str
) -> CountedEvidence[TriggerEvidence] | None:
    """Return the evidence that counts for the skill at `path`: the named model's, or the user's own, or the latest.

    A pass on the user's own model that has gone stale says nothing, so it gives way to another model's result.
    """

    def on(name: str) -> History:
        return [one for one in history if models.means(name, one.model)]

    history = _without_outdone_copies(history, path, siblings)
    if models.named:
        return _deciding(on(models.named), holds, path)
    own = _deciding(next(filter(None, map(on, models.own_names())), ()), holds, path)
    if own and (own.is_fresh or not own.evidence.data["passed"]):
        return own
    by_model = (_deciding([one for one in history if one.model == model], holds, path) for model in _models(history))
    others = list(filter(None, by_model))
    return next((one for one in others if one.is_fresh or not one.evidence.data["passed"]), next(iter(others), None))


def _models(history: History) -> list[str]:
    return list(dict.fromkeys(one.model for one in history))


def _without_outdone_copies(history: History, path: str, siblings: str) -> History:
    """A result from elsewhere, among other siblings, gives way to one for the same content here or among these."""
    is_near = [one.skill.path == path or one.data["siblings_key"] == siblings for one in history]
    near = {(one.content_key, one.model) for one, flag in zip(history, is_near, strict=True) if flag}
    return [one for one, flag in zip(history, is_near, strict=True) if flag or (one.content_key, one.model) not in near]


def _deciding(history: History, holds: Holds, path: str) -> CountedEvidence[TriggerEvidence] | None:
    """Return the evidence that counts among one model's. No choice of `--cases`, and no edit, can hide a failure.

    A failure on the skill's own cases counts while it is fresh. Otherwise only the cases last run count, and an earlier
    result on them serves when an edit was undone.
    """
    on_own_cases = [one for one in history if not one.data["case_files"]]
    own = next(filter(holds, on_own_cases), None)
    if own and not own.data["passed"]:
        return CountedEvidence(evidence=own, is_fresh=True)
    alike = (one for one in history if one.data["case_files"] == history[0].data["case_files"])
    if fresh := next(filter(holds, alike), None):
        return CountedEvidence(evidence=fresh, is_fresh=True)
    here = [one for one in history if one.skill.path == path or one.skill.is_gone]
    failures = (one for one in (*history[:1], *here[:1], *on_own_cases[:1]) if not one.data["passed"])
    # A pass by a copy that is still in its own place does not make this skill "changed since it was measured".
    stale = next(failures, next(iter(here), None))
    return CountedEvidence(evidence=stale, is_fresh=False) if stale else None


def _relocated(evidence: Evidence[TriggerEvidence], path: str) -> Evidence[TriggerEvidence]:
    if evidence.skill.path == path:
        return evidence

    def moved(earlier: str) -> str:
        """What did not move along with the skill is still where it was."""
        now = os.path.normpath(os.path.join(path, os.path.relpath(earlier, evidence.skill.path)))
        return now if os.path.exists(now) else earlier

    data = evidence.data.copy()
    data["case_files"], data["read_files"] = list(map(moved, data["case_files"])), list(map(moved, data["read_files"]))
    data["lost_to"] = {moved(taker): count for taker, count in data["lost_to"].items()}
    data["failures"] = [
        {**one, "file": moved(one["file"]), "taken_from": one["taken_from"] and moved(one["taken_from"])}
        for one in data["failures"]
    ]
    return replace(evidence, data=data)


def _present_keys(target: Target, files: tuple[str, ...]) -> dict[Skill, str]:
    """Case files that are gone or broken match no evidence. The commands that run cases report the fault."""
    from skillgauge.cases.load import load_suite

    try:
        return content_keys(target, load_suite(target, [Path(file) for file in files]))
    except BadInput:
        return {}
