"""Which saved trigger evidence counts for a skill, and whether it still holds."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Group, Target
from skillgauge.records.grouping import grouped
from skillgauge.records.trigger import TriggerEvidence, measured, trial_flags, with_paths
from skillgauge.settings.digest import digest
from skillgauge.settings.errors import BadInput
from skillgauge.stats.rates import LEAST_RECALL, reaches
from skillgauge.store.database import Store
from skillgauge.store.evidence import Evidence, has_evidence, trigger_history
from skillgauge.store.runs import ModelUse
from skillgauge.trigger.models import ModelChoice
from skillgauge.trigger.options import TriggerOptions
from skillgauge.trigger.shared import SharedEvidence, joined, shared_with
from skillgauge.trigger.shared import marks_of as marks_of

if TYPE_CHECKING:  # an offline score with no evidence never loads the case readers
    from skillgauge.cases.case import Suite

History = Sequence[Evidence[TriggerEvidence]]
# Each skill's cases, sorted, as their situation and whether the skill should fire.
CasesBySkill = dict[Skill, list[tuple[str, bool]]]


def content_keys(target: Target, suite: "Suite") -> dict[Skill, str]:
    """Return keys that change with each skill's own text, its own cases and the `none` cases."""
    return {skill: digest(skill.text_key, cases) for skill, cases in _cases_by_skill(target, suite).items()}


def _cases_by_skill(target: Target, suite: "Suite") -> CasesBySkill:
    cases: dict[Skill, set[tuple[str, bool]]] = defaultdict(set)
    for case in suite.triggers:
        for skill in [case.skill] if case.skill else case.scope:
            cases[skill].add(("\0".join((case.situation, *case.alternatives)), case.should_trigger))
    return {skill: sorted(cases[skill]) for skill in target.skills}


def is_listed_alike(evidence: Evidence[TriggerEvidence], skill: Skill) -> bool:
    """Tell whether the model would choose on the same text today. It never sees the body until it has chosen."""
    data, then = evidence.data, evidence.skill
    if data["text_key"] == skill.text_key:
        return True
    if "listing_key" in data:
        return data["listing_key"] == skill.listing_key
    # 0.2.0 saved the name and a key of the description. Those cannot show an edit to `paths`, or to a listed body.
    may_differ = not skill.description or skill.front.text("paths") or data["listing"] == "unlisted"
    return not may_differ and (then.name, then.description_key) == (skill.name, digest(skill.listing_text))


def siblings_key(group: Group) -> str:
    return digest(sorted((skill.listed_name, skill.listing_text) for skill in group.skills))


def passes(triggers: TriggerEvidence, threshold: float) -> bool:
    """Hold saved counts against today's threshold, which may not be the one that they were measured under."""
    shares = ((triggers["cases"], threshold), (triggers["positives"], LEAST_RECALL))
    return all(reaches(tally["passed"], measured(tally), share) for tally, share in shares)


def history_of(store: Store, skill: Skill, shared: SharedEvidence | None = None, scope: str = "") -> History:
    """Return a skill's evidence, latest first. If the skill has moved, the paths in local evidence move with it.

    Shared paths stay as they are: they were checked where they point, and moving them could lead out of the target.
    All that is shared is Claude Code's, so it has no place in another host's `scope`.
    """
    local = [_relocated(evidence, skill.identity) for evidence in trigger_history(store, marks_of(skill), scope)]
    return joined(local, shared.triggers(skill)) if shared and not scope else local


class Freshness:
    """Compares evidence with a target as it is now. Case files are read only when the answer depends on them."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._cases_in, self._group_key = cache(partial(_present_cases, target)), cache(siblings_key)

    def holds(self, evidence: Evidence[TriggerEvidence], skill: Skill) -> bool:
        """Tell whether what the model chooses on, and the cases that the evidence is from, are unchanged."""
        return is_listed_alike(evidence, skill) and self._is_from(evidence, skill, *evidence.data["case_files"])

    def covers(self, evidence: Evidence[TriggerEvidence], skill: Skill) -> bool:
        """Tell whether evidence is from the skill's own cases, by whatever path, or the skill has none."""
        return self._is_from(evidence, skill) or self._cases_in(()).get(skill) == []

    def content_of(self, evidence: Evidence[TriggerEvidence], skill: Skill) -> str:
        """Return a key of what was measured. Results that hold today share one, whichever body each had."""
        if not self.holds(evidence, skill):
            return evidence.content_key
        return digest(skill.text_key, self._cases_in(tuple(evidence.data["case_files"]))[skill])

    def _is_from(self, evidence: Evidence[TriggerEvidence], skill: Skill, *files: str) -> bool:
        """Tell whether some files have the evidence's cases. Its key is of those and of the text that it was run on."""
        return digest(evidence.data["text_key"], self._cases_in(files).get(skill)) == evidence.content_key

    def siblings(self, skill: Skill) -> str:
        return self._group_key(self._target.group_of[skill])


def saved_triggers(
    store: Store, target: Target, models: ModelChoice, threshold: float | None = None, *, scope: str = ""
) -> dict[Skill, Evidence[TriggerEvidence]]:
    """Return the evidence of each skill that has any, local or shared. `threshold` defaults to the configured one."""
    freshness, shared = Freshness(target), shared_with(target)
    least = target.config.threshold / 100 if threshold is None else threshold

    def counted(skill: Skill, history: History) -> Evidence[TriggerEvidence] | None:
        """Shared evidence is only a claim. It never overrides a local failure, nor a local pass that it agrees with."""
        local = [evidence for evidence in history if not evidence.is_shared]
        mine = _on_chosen_model(local, skill, freshness, models)
        if len(local) == len(history) or (mine and _fails(mine, least)):
            return mine
        theirs = [ModelUse(model=result.model, named=None, cli_version="") for result in history if result.on_own_model]
        best = _on_chosen_model(history, skill, freshness, replace(models, uses=[*models.uses, *theirs]))
        if mine and mine.is_fresh and best and best.model == mine.model and not _fails(best, least):
            return mine
        return best or mine

    saved = {}
    for skill in target.skills if shared.files or has_evidence(store, "trigger", scope) else ():
        if (history := history_of(store, skill, shared, scope)) and (evidence := counted(skill, history)):
            others = [result for result in history if result.model != evidence.model]
            on_others = deciding_by_model(others, skill, freshness).values()
            saved[skill] = replace(
                evidence,
                siblings_changed=evidence.data["siblings_key"] != freshness.siblings(skill),
                failed_on=tuple(result.model for result in on_others if result.is_fresh and _fails(result, least)),
            )
    return saved


def deciding_by_model(history: History, skill: Skill, freshness: Freshness) -> dict[str, Evidence[TriggerEvidence]]:
    """Return the evidence that would count on each model."""
    by_model = grouped(_without_outdone_copies(history, skill, freshness), lambda result: result.model)
    deciding = (_deciding(results, skill, freshness) for results in by_model.values())
    return {evidence.model: evidence for evidence in deciding if evidence}


def _on_chosen_model(
    history: History, skill: Skill, freshness: Freshness, models: ModelChoice
) -> Evidence[TriggerEvidence] | None:
    """Return the evidence that counts for a skill: the named model's, or the user's own model's, or the latest.

    A pass on the user's own model that has gone stale says nothing, so it gives way to another model's result.
    """

    def on(name: str) -> History:
        return [result for result in history if models.means(name, result.model)]

    def says_something(evidence: Evidence[TriggerEvidence]) -> bool:
        return evidence.is_fresh or not evidence.data["passed"]

    history = _without_outdone_copies(history, skill, freshness)
    if models.named:
        return _deciding(on(models.named), skill, freshness)
    own = _deciding(next(filter(None, map(on, models.own_names())), ()), skill, freshness)
    if own and says_something(own):
        return own
    return max(deciding_by_model(history, skill, freshness).values(), key=says_something, default=None)


def _without_outdone_copies(history: History, skill: Skill, freshness: Freshness) -> History:
    """Drop the results of copies among other siblings, where the same content was also measured here or among these."""

    def is_near(result: Evidence[TriggerEvidence]) -> bool:
        return result.skill.path == skill.identity or result.data["siblings_key"] == freshness.siblings(skill)

    def content(result: Evidence[TriggerEvidence]) -> tuple[str, str]:
        return freshness.content_of(result, skill), result.model

    if all(map(is_near, history)):
        return history
    near = {content(result) for result in history if is_near(result)}
    return [result for result in history if is_near(result) or content(result) not in near]


def _deciding(history: History, skill: Skill, freshness: Freshness) -> Evidence[TriggerEvidence] | None:
    """Return the evidence that counts among one model's. No other flag, no other `--cases` and no edit hides a failure.

    A failure stands until the same kind of run passes on the same cases, or the skill is edited and measured again.
    With no failure, the cases that were last run count, and an earlier result on them serves when an edit was undone.
    """
    fresh = [result for result in history if freshness.holds(result, skill)]
    kinds = grouped(fresh, lambda result: (freshness.content_of(result, skill), trial_flags(result.data)))
    for latest, *_ in kinds.values():
        if _fails(latest, TriggerOptions.threshold):  # a pass under a low --threshold is kept as a failure would be
            return replace(latest, is_fresh=True)
    on_own_cases = [result for result in history if not result.data["case_files"]]
    has_failed_own = on_own_cases and not on_own_cases[0].data["passed"]
    if has_failed_own and fresh and not any(freshness.covers(result, skill) for result in fresh):
        return on_own_cases[0]
    if alike := [result for result in fresh if result.data["case_files"] == history[0].data["case_files"]]:
        return replace(alike[0], is_fresh=True)
    here = [result for result in history if result.skill.path == skill.identity or result.skill.is_gone]
    failures = (result for result in (*history[:1], *here[:1], *on_own_cases[:1]) if not result.data["passed"])
    # A pass by a copy that is still in its own place does not make this skill "changed since it was measured".
    return next(failures, next(iter(here), None))


def _fails(evidence: Evidence[TriggerEvidence], threshold: float) -> bool:
    return not (evidence.data["passed"] and passes(evidence.data, threshold))


def _relocated(evidence: Evidence[TriggerEvidence], path: str) -> Evidence[TriggerEvidence]:
    if evidence.skill.path == path:
        return evidence

    def moved(earlier: str) -> str:
        """Return where a path lies now. A file that did not move along with the skill is still where it was."""
        now = os.path.normpath(os.path.join(path, os.path.relpath(earlier, evidence.skill.path)))
        return now if os.path.exists(now) else earlier

    data = with_paths(evidence.data, folder=moved, file=moved)
    data["case_files"], data["read_files"] = list(map(moved, data["case_files"])), list(map(moved, data["read_files"]))
    return replace(evidence, data=data)


def _present_cases(target: Target, files: tuple[str, ...]) -> CasesBySkill:
    """Return the cases that some files hold today, or none if the files are gone or broken.

    The commands that run cases report such a fault.
    """
    from skillgauge.cases.load import load_suite

    try:
        return _cases_by_skill(target, load_suite(target, [Path(file) for file in files]))
    except BadInput:
        return {}
