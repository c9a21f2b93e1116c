"""Which saved trigger evidence counts for a skill, and whether it still holds."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from skillgauge.catalog.skill import Group, Skill, Target
from skillgauge.records.trigger import TriggerEvidence, measured, trial_flags
from skillgauge.settings.digest import digest
from skillgauge.settings.errors import BadInput
from skillgauge.stats.rates import LEAST_RECALL, reaches
from skillgauge.store.database import Store
from skillgauge.store.evidence import CountedEvidence, Evidence, has_evidence, trigger_history
from skillgauge.store.runs import ModelUse
from skillgauge.trigger.models import ModelChoice
from skillgauge.trigger.options import TriggerOptions
from skillgauge.trigger.shared import SharedEvidence, joined, shared_with
from skillgauge.trigger.shared import marks_of as marks_of

if TYPE_CHECKING:  # an offline score with no evidence never loads the case readers
    from skillgauge.cases.case import Suite

History = Sequence[Evidence[TriggerEvidence]]
Holds = Callable[[Evidence[TriggerEvidence]], bool]


def content_keys(target: Target, suite: "Suite") -> dict[Skill, str]:
    """Return keys that change with each skill's own text, its own cases and the `none` cases."""
    cases: dict[Skill, set[tuple[str, bool]]] = defaultdict(set)
    for case in suite.triggers:
        for skill in [case.skill] if case.skill else case.scope:
            cases[skill].add(("\0".join((case.situation, *case.alternatives)), case.should_trigger))
    return {skill: digest(skill.text_key, sorted(cases[skill])) for skill in target.skills}


def siblings_key(group: Group) -> str:
    return digest(sorted((skill.listed_name, skill.listing_text) for skill in group.skills))


def passes(triggers: TriggerEvidence, threshold: float) -> bool:
    """Hold saved counts against today's threshold, which may not be the one that they were measured under."""
    shares = ((triggers["cases"], threshold), (triggers["positives"], LEAST_RECALL))
    return all(reaches(tally["passed"], measured(tally), share) for tally, share in shares)


def history_of(store: Store, skill: Skill, shared: SharedEvidence | None = None) -> History:
    """Return a skill's evidence, latest first, with the paths in it as they are from where the skill lies now.

    Shared paths stay as they are: they were checked where they point, and moving them could lead out of the target.
    """
    local = [_relocated(evidence, skill.identity) for evidence in trigger_history(store, marks_of(skill))]
    return joined(local, shared.triggers(skill)) if shared else local


class SkillTests(NamedTuple):
    """`Freshness.holds` and `Freshness.covers` for one skill."""

    holds: Holds
    covers: Holds


class Freshness:
    """Holds evidence against a target as it is now. Case files are read only when they decide it."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._keys_for, self._group_key = cache(partial(_present_keys, target)), cache(siblings_key)

    def holds(self, evidence: Evidence[TriggerEvidence], skill: Skill) -> bool:
        is_same_text = evidence.data["text_key"] == skill.text_key
        return is_same_text and self._keys_for(tuple(evidence.data["case_files"])).get(skill) == evidence.content_key

    def covers(self, evidence: Evidence[TriggerEvidence], skill: Skill) -> bool:
        """Tell whether evidence is from the skill's own cases, by whatever path, or the skill has none."""
        return self._keys_for(()).get(skill) in (evidence.content_key, digest(skill.text_key, []))

    def tests_for(self, skill: Skill) -> "SkillTests":
        return SkillTests(holds=partial(self.holds, skill=skill), covers=partial(self.covers, skill=skill))

    def siblings(self, skill: Skill) -> str:
        return self._group_key(self._target.group_of[skill])


def saved_triggers(
    store: Store, target: Target, models: ModelChoice, threshold: float | None = None
) -> dict[Skill, CountedEvidence[TriggerEvidence]]:
    """Return the evidence of each skill that has any, local or shared. `threshold` defaults to the configured one."""
    freshness, shared = Freshness(target), shared_with(target)
    least = target.config.threshold / 100 if threshold is None else threshold

    def fails(one: CountedEvidence[TriggerEvidence]) -> bool:
        return not (one.evidence.data["passed"] and passes(one.evidence.data, least))

    def counted(skill: Skill, history: History) -> CountedEvidence[TriggerEvidence] | None:
        """What is shared is a claim. It never overrides a local failure, nor a local pass that it agrees with."""
        tests, siblings = freshness.tests_for(skill), freshness.siblings(skill)
        local = [one for one in history if not one.is_shared]
        mine = counting(local, tests, models, skill.identity, siblings)
        if len(local) == len(history) or (mine and fails(mine)):
            return mine
        theirs = (ModelUse(model=one.model, named=None, cli_version="") for one in history if one.on_own_model)
        best = counting(history, tests, replace(models, uses=[*models.uses, *theirs]), skill.identity, siblings)
        if mine and mine.is_fresh and best and best.evidence.model == mine.evidence.model and not fails(best):
            return mine
        return best or mine

    saved = {}
    for skill in target.skills if shared.files or has_evidence(store, "trigger") else ():
        if (history := history_of(store, skill, shared)) and (one := counted(skill, history)):
            others = [result for result in history if result.model != one.evidence.model]
            on_others = deciding_by_model(others, skill, freshness).items()
            saved[skill] = replace(
                one,
                siblings_changed=one.evidence.data["siblings_key"] != freshness.siblings(skill),
                failed_on=tuple(model for model, result in on_others if result.is_fresh and fails(result)),
            )
    return saved


def deciding_by_model(
    history: History, skill: Skill, freshness: Freshness
) -> dict[str, CountedEvidence[TriggerEvidence]]:
    """Return the evidence that would count on each model."""
    history = _without_outdone_copies(history, skill.identity, freshness.siblings(skill))
    return _by_model(history, freshness.tests_for(skill), skill.identity)


def counting(
    history: History, tests: SkillTests, models: ModelChoice, path: str, siblings: str
) -> CountedEvidence[TriggerEvidence] | None:
    """Return the evidence that counts for the skill at `path`: the named model's, or the user's own, or the latest.

    A pass on the user's own model that has gone stale says nothing, so it gives way to another model's result.
    """

    def on(name: str) -> History:
        return [one for one in history if models.means(name, one.model)]

    history = _without_outdone_copies(history, path, siblings)
    if models.named:
        return _deciding(on(models.named), tests, path)
    own = _deciding(next(filter(None, map(on, models.own_names())), ()), tests, path)
    if own and (own.is_fresh or not own.evidence.data["passed"]):
        return own
    others = list(_by_model(history, tests, path).values())
    return next((one for one in others if one.is_fresh or not one.evidence.data["passed"]), next(iter(others), None))


def _by_model(history: History, tests: SkillTests, path: str) -> dict[str, CountedEvidence[TriggerEvidence]]:
    models = dict.fromkeys(one.model for one in history)
    each = {model: _deciding([one for one in history if one.model == model], tests, path) for model in models}
    return {model: one for model, one in each.items() if one}


def _without_outdone_copies(history: History, path: str, siblings: str) -> History:
    """A result from elsewhere, among other siblings, gives way to one for the same content here or among these."""
    is_near = [one.skill.path == path or one.data["siblings_key"] == siblings for one in history]
    near = {(one.content_key, one.model) for one, flag in zip(history, is_near, strict=True) if flag}
    return [one for one, flag in zip(history, is_near, strict=True) if flag or (one.content_key, one.model) not in near]


def _deciding(history: History, tests: SkillTests, path: str) -> CountedEvidence[TriggerEvidence] | None:
    """Return the evidence that counts among one model's. No other flag, no other `--cases` and no edit hides a failure.

    A failure stands until the same kind of run passes on the same cases, or the skill is edited and measured again.
    With no failure, the cases that were last run count, and an earlier result on them serves when an edit was undone.
    """
    fresh = list(filter(tests.holds, history))
    latest = {(result.content_key, trial_flags(result.data)): result for result in reversed(fresh)}
    if failures := [result for result in fresh if _has_failed(result) and any(result is it for it in latest.values())]:
        return CountedEvidence(evidence=failures[0], is_fresh=True)
    on_own_cases = [result for result in history if not result.data["case_files"]]
    if on_own_cases and not on_own_cases[0].data["passed"] and fresh and not any(map(tests.covers, fresh)):
        return CountedEvidence(evidence=on_own_cases[0], is_fresh=False)
    if alike := [result for result in fresh if result.data["case_files"] == history[0].data["case_files"]]:
        return CountedEvidence(evidence=alike[0], is_fresh=True)
    here = [one for one in history if one.skill.path == path or one.skill.is_gone]
    earlier_failures = (one for one in (*history[:1], *here[:1], *on_own_cases[:1]) if not one.data["passed"])
    # A pass by a copy that is still in its own place does not make this skill "changed since it was measured".
    stale = next(earlier_failures, next(iter(here), None))
    return CountedEvidence(evidence=stale, is_fresh=False) if stale else None


def _has_failed(evidence: Evidence[TriggerEvidence]) -> bool:
    """A pass under a low --threshold is not given up for a better result either."""
    return not (evidence.data["passed"] and passes(evidence.data, TriggerOptions.threshold))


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
