"""Running a plan's trials, repeating each case as far as it needs."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import count

from skillgauge.catalog.skill import Skill
from skillgauge.hosts.claude.listing import Listing
from skillgauge.records.outcome import Measured, Unmeasured
from skillgauge.stats.repeats import first_trials_suffice, is_settled
from skillgauge.trigger.plan import Fired, GroupCase, TriggerPlan
from skillgauge.trigger.verdict import CaseResult, TriggerTrial, by_skill, count_of

Outcomes = dict[int, Fired]


def measure(plan: TriggerPlan) -> list[CaseResult]:
    """Return a result for each of the plan's cases, in order."""
    return results_of(plan, outcomes_of(plan))


def results_of(plan: TriggerPlan, outcomes: dict[GroupCase, Outcomes]) -> list[CaseResult]:
    return [_result(plan, one, seen) for one, seen in outcomes.items()]


def outcomes_of(plan: TriggerPlan) -> dict[GroupCase, Outcomes]:
    """Return each case's trials by their ordinal."""
    outcomes: dict[GroupCase, Outcomes] = {one: {} for one in plan.cases}
    _run_cases(plan, "Trigger trials", plan.cases, outcomes)
    while True:
        results = {one: _result(plan, one, seen) for one, seen in outcomes.items()}
        trials = (trial for result in results.values() for trial in result.trials if trial.is_late)
        late = {skill for trial in trials for skill in trial.fired if isinstance(skill, Skill)} - plan.late
        plan = replace(plan, late=plan.late | late)
        if negatives := [one for one in plan.cases if not one.case.should_trigger and not late.isdisjoint(one.watched)]:
            outcomes |= {one: {} for one in negatives}
            _run_cases(plan, "Follow-up trials", negatives, outcomes)
        elif not plan.options.runs and (unsettled := _needing_repeats(plan, results)):
            plan.run.each("Repeated cases", unsettled, partial(_repeat, plan, outcomes))
        else:
            return outcomes


def _run_cases(plan: TriggerPlan, label: str, cases: Sequence[GroupCase], outcomes: dict[GroupCase, Outcomes]) -> None:
    """Finish the cases one by one, repeats included, so that a run which is cut short has verdicts to show."""
    order = {group: index for index, group in enumerate(plan.target.groups)}
    certain = {one: plan.certain_trials(one) for one in cases}
    wanted = [(one, ordinal) for one in cases for ordinal in range(certain[one])]
    wanted.sort(key=lambda item: (order[item[0].group], item[0].case.scene.has_workspace))
    lock = threading.Lock()

    def run_trial(item: tuple[GroupCase, int]) -> None:
        one, ordinal = item
        outcome = plan.trial(one, ordinal)
        with lock:
            outcomes[one][ordinal] = outcome
            is_last = len(outcomes[one]) == certain[one]
        if is_last and not plan.options.runs:
            result = _result(plan, one, outcomes[one])
            if result.trials and not is_settled(result.outcomes) and (certain[one] > 1 or not all(result.outcomes)):
                _repeat(plan, outcomes, one)

    plan.run.each(label, wanted, run_trial)


def _needing_repeats(plan: TriggerPlan, results: dict[GroupCase, CaseResult]) -> list[GroupCase]:
    threshold = plan.options.threshold
    firsts = [result.first_trial() for result in results.values() if result.trials]
    doubtful = {
        one.skill
        for one in by_skill(plan.target.skills, firsts, threshold)
        if count_of(one.positives)
        and not first_trials_suffice([result.status_for(one.skill) == "pass" for result in one.results], threshold)
    }
    return [
        one
        for one, result in results.items()
        if result.trials and not (result.lost or is_settled(result.outcomes) or doubtful.isdisjoint(one.watched))
    ]


def _repeat(plan: TriggerPlan, outcomes: dict[GroupCase, Outcomes], one: GroupCase) -> None:
    seen = outcomes[one]
    for ordinal in count():
        if not isinstance(seen.get(ordinal), Measured):
            seen[ordinal] = plan.trial(one, ordinal)
            if isinstance(seen[ordinal], Unmeasured) or is_settled(_result(plan, one, seen).outcomes):
                return


def _result(plan: TriggerPlan, one: GroupCase, outcomes: Outcomes) -> CaseResult:
    in_order = [outcome for _, outcome in sorted(outcomes.items())]
    trials = (
        TriggerTrial(
            fired=_resolved(plan.listings[one.group], one, outcome.data["fired"]),
            instead=outcome.data.get("instead"),
            is_late=outcome.data.get("late", False),
            model=outcome.model,
            group=one.group.name,
            cost_usd=outcome.cost_usd,
            saved_at=outcome.saved_at,
        )
        for outcome in in_order
        if isinstance(outcome, Measured)
    )
    lost = [outcome.reason for outcome in in_order if isinstance(outcome, Unmeasured)]
    cut_short = next(iter(lost), None)
    is_capped = any(isinstance(outcome, Unmeasured) and outcome.cause == "cap" for outcome in in_order)
    return CaseResult(
        is_capped=is_capped,
        case=one.case,
        watched=one.watched,
        trials=tuple(trials),
        cut_short=cut_short,
        lost=len(lost),
    )


def _resolved(listing: Listing, one: GroupCase, names: list[str]) -> tuple[Skill | str, ...]:
    """Turn called names into the group's skills. A listed name wins over another skill's `name` field."""
    skills = (*one.watched, *one.group.skills, *one.group.components)
    called = (
        next((skill for skill in skills if skill.listed_name == name), None)
        or next((skill for skill in skills if name in listing.names_of(skill)), None)
        or (f"{name} (outside the target)" if any(skill.name == name for skill in skills) else name)
        for name in names
    )
    return tuple(dict.fromkeys(called))
