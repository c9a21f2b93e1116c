"""What experiments are expected to cost, at list prices, after leaving out what is saved."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

from skillgauge.catalog.skill import Skill
from skillgauge.experiment.costs import (
    CostRange,
    cold_cache_cost,
    estimate_from,
    opening_cost,
    trial_cost,
    trials_per_opening,
)
from skillgauge.experiment.experiment import AnyExperiment, Case
from skillgauge.experiment.pace import MOST_JOBS
from skillgauge.experiment.run import Run
from skillgauge.experiment.trials import answer_key, saved_trial
from skillgauge.hosts.spec import TrialSpec
from skillgauge.records.common import Estimate
from skillgauge.records.grouping import grouped


def estimate(experiments: Iterable[AnyExperiment]) -> list[Estimate]:
    """Return one estimate for each kind of call."""
    counted: set[Hashable] = set()
    return by_kind(
        part
        for experiment in experiments
        for case in experiment.cases
        for part in estimate_case(experiment, case, counted)
    )


def total_usd(parts: Iterable[Estimate]) -> float:
    return sum(part["cost_usd"] for part in parts)


def estimate_usd(experiment: AnyExperiment) -> float:
    return total_usd(estimate([experiment]))


def estimate_case(experiment: AnyExperiment, case: Case[Any], counted: set[Hashable]) -> Iterator[Estimate]:
    """Estimate a case's calls. `counted` collects shared trials and cache writes, so that each is counted once."""
    run, repeats = experiment.run, case.repeats
    trials = {spec: saved_trial(run, spec) for _, spec in case.trials(range(repeats.usual)) if not spec.scene.problem}
    certain = case.first_ordinal + repeats.certain
    if all(saved for spec, saved in trials.items() if spec.ordinal < certain):
        trials = {spec: saved for spec, saved in trials.items() if saved}
    own = [spec for spec in trials if answer_key(spec) not in counted]
    counted.update(map(answer_key, own))
    due, cost = [spec for spec in own if not trials[spec]], CostRange()
    for spec in due:
        each = trial_cost(run, spec)
        beyond_usual = repeats.most - repeats.usual if spec is due[0] else 0
        cost += CostRange(
            each.low_usd if spec.ordinal < certain else 0.0, each.usual_usd, (1 + beyond_usual) * each.high_usd
        )
        if spec.setup.tools == "refused" and spec.arm not in counted:
            counted.add(spec.arm)
            cost += cold_cache_cost(run, spec)
        if spec.setup.opening and not spec.scene.has_workspace and _adds_a_process(run, spec, counted):
            cost += opening_cost(run, spec)
    yield estimate_from(experiment.what, len(due), cost, reused=len(own) - len(due))
    yield from experiment.grader.estimate(case, trials)


def _adds_a_process(run: Run, spec: TrialSpec, counted: set[Hashable]) -> bool:
    """Count a trial of an arm, and tell whether one more process, with its opening, would be started for it."""
    each, most = trials_per_opening(run, spec), run.options.jobs or MOST_JOBS
    number = next((number for number in range(1, each * most + 1) if (spec.arm, number) not in counted), None)
    counted.add((spec.arm, number))
    return number is not None and (number == 1 or (number > each and number % each == 0))


def by_kind(parts: Iterable[Estimate]) -> list[Estimate]:
    """Add up the estimates that have the same `what`."""
    return [total(what, same) for what, same in grouped(parts, lambda part: part["what"]).items()]


def total(what: str, parts: Sequence[Estimate]) -> Estimate:
    cost = sum((CostRange(part["low_usd"], part["cost_usd"], part["high_usd"]) for part in parts), CostRange())
    return estimate_from(what, sum(part["calls"] for part in parts), cost, sum(part["reused"] for part in parts))


def whole_skills_within(room_usd: float, experiment: AnyExperiment, skills: Iterable[Skill]) -> list[Skill]:
    """Take skills in order, passing over each whose cases would not fit in what is left of an amount."""
    chosen = []
    for skill in skills:
        if (alone_usd := estimate_usd(experiment.only([skill]))) <= room_usd:
            chosen.append(skill)
            room_usd -= alone_usd
    return chosen
