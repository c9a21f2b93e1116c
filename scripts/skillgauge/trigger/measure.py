"""Running a plan's trials, repeating each case as far as it needs."""

from itertools import count

from skillgauge.catalog.skill import Skill
from skillgauge.claude.outcome import Measured, Outcome, Unmeasured
from skillgauge.runner.stage import Stage
from skillgauge.stats.repeats import first_trials_suffice, is_settled
from skillgauge.trigger.plan import Plan, Probe
from skillgauge.trigger.verdict import CaseResult, Trial, by_skill

Outcomes = dict[int, Outcome]


def measure(plan: Plan) -> list[CaseResult]:
    """Return a result for each of the plan's probes, in order."""
    return results_of(plan, outcomes_of(plan))


def results_of(plan: Plan, outcomes: dict[Probe, Outcomes]) -> list[CaseResult]:
    return [_result(plan, one, seen) for one, seen in outcomes.items()]


def outcomes_of(plan: Plan) -> dict[Probe, Outcomes]:
    """Return each probe's trials by their ordinal."""
    run, order = plan.run, {group: index for index, group in enumerate(plan.target.groups)}
    certain = [(one, ordinal) for one in plan.probes for ordinal in range(plan.certain_trials(one))]
    # Every case's first trial before any second, so that a run which is cut short has seen as many cases as it could.
    certain.sort(key=lambda item: (order[item[0].group], item[1]))
    outcomes: dict[Probe, Outcomes] = {one: {} for one in plan.probes}
    answers = run.each("Trigger trials", certain, lambda item: plan.trial(*item))
    for (one, ordinal), outcome in zip(certain, answers, strict=True):
        outcomes[one][ordinal] = outcome
    if not plan.options.runs:
        unsettled = _needing_repeats(plan, {one: _result(plan, one, seen) for one, seen in outcomes.items()})
        run.each("Repeated cases", unsettled, lambda one: _repeat(plan, one, outcomes[one]))
    return outcomes


def _needing_repeats(plan: Plan, results: dict[Probe, CaseResult]) -> list[Probe]:
    threshold = plan.options.threshold
    firsts = [result.first_trial() for result in results.values() if result.trials]
    doubtful = {
        one.skill
        for one in by_skill(plan.target.skills, firsts, threshold)
        if one.positives.total
        and not first_trials_suffice([result.status_for(one.skill) == "pass" for result in one.results], threshold)
    }
    return [
        one
        for one, result in results.items()
        if result.trials
        and not is_settled(result.outcomes)
        and (plan.certain_trials(one) > 1 or not all(result.outcomes) or not doubtful.isdisjoint(one.watched))
    ]


def _repeat(plan: Plan, one: Probe, outcomes: Outcomes) -> None:
    for ordinal in count():
        if not isinstance(outcomes.get(ordinal), Measured):
            outcomes[ordinal] = plan.trial(one, ordinal)
            if isinstance(outcomes[ordinal], Unmeasured) or is_settled(_result(plan, one, outcomes).outcomes):
                return


def _result(plan: Plan, one: Probe, outcomes: Outcomes) -> CaseResult:
    in_order = [outcome for _, outcome in sorted(outcomes.items())]
    trials = (
        Trial(
            fired=_resolved(plan.stages[one.group], one, outcome.data["fired"]),
            model=outcome.model,
            group=one.group.name,
            cost_usd=outcome.cost_usd,
            saved_at=outcome.saved_at,
        )
        for outcome in in_order
        if isinstance(outcome, Measured)
    )
    cut_short = next((outcome.reason for outcome in in_order if isinstance(outcome, Unmeasured)), None)
    return CaseResult(case=one.case, watched=one.watched, trials=tuple(trials), cut_short=cut_short)


def _resolved(stage: Stage, one: Probe, names: list[str]) -> tuple[Skill | str, ...]:
    """Turn called names into the group's skills. A listed name wins over another skill's `name` field."""
    skills = one.group.skills
    called = (
        next((skill for skill in skills if skill.listed_name == name), None)
        or next((skill for skill in (*one.watched, *skills) if name in stage.names_of(skill)), None)
        or (f"{name} (outside the target)" if any(skill.name == name for skill in skills) else name)
        for name in names
    )
    return tuple(dict.fromkeys(called))
