"""The siblings' cases that a skill may take. Only a run of those cases shows it.

A run of only some skills repeats the ones that they were last seen to take. Without that, measuring a greedy skill
alone would clear its failure. The rest stay unseen, and make a pass provisional.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from skillgauge.cases.case import TriggerCase
from skillgauge.cases.load import load_suite
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Target
from skillgauge.experiment.run import Run
from skillgauge.records.trigger import FailedCase, TriggerEvidence, situation_of
from skillgauge.settings.errors import BadInput
from skillgauge.store.evidence import Evidence
from skillgauge.trigger.evidence import history_of
from skillgauge.trigger.shared import shared_with
from skillgauge.trigger.verdict import CaseResult, SkillResult

# Stands for the prompts of a sibling whose case file cannot be read.
_UNKNOWN_PROMPT = ""


def known_misrouted(run: Run, target: Target) -> dict[Skill, list[TriggerCase]]:
    """Return them by taker: from its own latest evidence, and from any of a sibling's that is newer."""
    by_identity = {skill.identity: skill for skill in target.group_of}
    by_name = {(group, skill.name): skill for skill, group in target.group_of.items()}
    latest = {skill: found for skill in target.group_of if (found := _latest(run, target, skill))}
    positives = cache(lambda: _positives(target, list(target.group_of), ()))

    def as_it_is_now(owner: Skill, failure: FailedCase) -> TriggerCase | None:
        """Evidence holds no scene, so a case that had one is known only while its file still has the prompt."""
        cases, scene = positives()[owner], failure.get("scene")
        alike = (case for case in cases.values() if case and scene and case.prompt == failure["prompt"])
        return cases.get(situation_of(failure["prompt"], scene)) or next(alike, None)

    def renamed_owner(taker: Skill, failure: FailedCase) -> Skill | None:
        return next((sibling for sibling in target.group_of[taker].skills if as_it_is_now(sibling, failure)), None)

    misrouted: dict[Skill, list[TriggerCase]] = defaultdict(list)
    for skill, evidence in ((skill, saved) for skill, found in latest.items() for saved in found):
        for failure in evidence.data["failures"]:
            owner, takers = None, [skill]
            if failure["missed"]:
                fired = filter(None, (by_name.get((target.group_of[skill], name)) for name in failure["fired"]))
                owner = skill
                takers = [
                    taken_by for taken_by in fired if taken_by not in latest or evidence.is_after(latest[taken_by][-1])
                ]
            elif failure["taken_from"]:
                owner = by_identity.get(failure["taken_from"]) or renamed_owner(skill, failure)
            case = owner and takers and as_it_is_now(owner, failure)
            if owner and not case and not failure.get("scene") and "prompt_key" not in failure:
                file, line = Path(failure["file"]), failure["line"]
                case = TriggerCase(prompt=failure["prompt"], skill=owner, should_trigger=True, file=file, line=line)
            for taker in takers:
                misrouted[taker] += [case] if case else []
    return misrouted


def _latest(run: Run, target: Target, skill: Skill) -> list[Evidence[TriggerEvidence]]:
    """Return a skill's latest shared evidence and its latest local evidence, so that neither hides the other."""
    history = history_of(run.store, skill, shared_with(target), run.options.scope)
    local = _latest_of(run, [saved for saved in history if not saved.is_shared])
    return [*(saved for saved in _latest_of(run, history) if saved.is_shared), *local]


def _latest_of(run: Run, history: Sequence[Evidence[TriggerEvidence]]) -> list[Evidence[TriggerEvidence]]:
    """Return the latest evidence and, if that was on other `--cases`, the latest on the skill's own as well.

    Evidence from the run's own model comes before any other's.
    """
    history = sorted(history, key=lambda saved: saved.model != run.measured_with["model"])
    on_own_cases = [saved for saved in history if not saved.data["case_files"]]
    return [*(saved for saved in history[:1] if saved.data["case_files"]), *on_own_cases[:1]]


def with_unmeasured_siblings(
    run: Run, target: Target, files: Sequence[Path], results: Sequence[CaseResult], skills: Sequence[SkillResult]
) -> list[SkillResult]:
    """Tell each passing skill's result which of its siblings' cases were not run, or not to the end."""
    chosen = set(target.skills)
    groups = dict.fromkeys(target.group_of[skill] for skill in target.skills)
    others = [
        sibling for group in groups for sibling in group.skills if sibling not in chosen and sibling.model_invocable
    ]
    found = _positives(target, [sibling for sibling in others if not sibling.load_problem], files)
    unseen = defaultdict(set, {skill: set(cases) for skill, cases in found.items()})
    for result in results:
        if (owner := result.case.skill) and result.case.should_trigger:
            (unseen[owner].add if result.is_open else unseen[owner].discard)(result.case.situation)
    if not any(unseen.values()):
        return list(skills)
    misrouted = known_misrouted(run, target)
    return [
        _with_siblings(verdict, target, unseen, misrouted.get(verdict.skill, ()))
        if verdict.status == "pass"
        else verdict
        for verdict in skills
    ]


def _with_siblings(
    result: SkillResult, target: Target, unseen: Mapping[Skill, set[str]], misrouted: Sequence[TriggerCase]
) -> SkillResult:
    """Add the siblings that have cases which were not run. A prompt that is also the skill's own was run."""
    own = {own_result.case.situation for own_result in result.results if own_result.case.skill}
    siblings = tuple(sibling for sibling in target.group_of[result.skill].skills if not unseen[sibling] <= own)
    suspected = {
        (case.skill, case.situation) for case in misrouted if case.skill and case.situation in unseen[case.skill] - own
    }
    return replace(result, unmeasured_siblings=siblings, suspected_misrouted=len(suspected))


def _positives(
    target: Target, skills: Sequence[Skill], files: Sequence[Path]
) -> defaultdict[Skill, dict[str, TriggerCase | None]]:
    """Return the cases that should fire some skills by their situation, from their own files and the given ones."""
    cases = defaultdict[Skill, dict[str, TriggerCase | None]](dict)
    for skill, case in _read_positives(replace(target, skills=tuple(skills)), files) if skills else ():
        cases[skill][case.situation if case else _UNKNOWN_PROMPT] = case
    return cases


def _read_positives(target: Target, files: Sequence[Path]) -> Iterator[tuple[Skill, TriggerCase | None]]:
    """Yield each skill's positive cases, or None if its file is faulty, which must not stop another skill."""
    wanted = set(target.skills)
    try:
        cases = load_suite(target).triggers
    except BadInput:
        yield from ((skill, None) for skill in target.skills)
        return
    with suppress(BadInput):
        cases += load_suite(replace(target, skills=tuple(target.group_of)), files).triggers if files else ()
    yield from ((case.skill, case) for case in cases if case.skill and case.skill in wanted and case.should_trigger)
