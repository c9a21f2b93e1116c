"""Running experiments: each case is a task for the scheduler, which ends with the case's rows."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from skillgauge.catalog.skill import Skill
from skillgauge.experiment.estimates import estimate_case, total_usd
from skillgauge.experiment.experiment import AnyExperiment, Attempt, Case, Experiment, Grade, Row, Source
from skillgauge.experiment.scheduler import Steps
from skillgauge.experiment.trials import run_trials
from skillgauge.records.outcome import SpoiltOpening


class OpeningsGivenUp(Exception):
    """An opening exchange was spoilt. A run has trials of one kind only, so it has to be planned again."""

    def __init__(self, why: SpoiltOpening) -> None:
        self.why = why


class Results:
    """The rows of the cases that were measured, which for a shard are only some."""

    def __init__(self) -> None:
        self._rows: dict[Case[Any], dict[tuple[int, str], Row[Any]]] = {}

    def of(self, experiment: Experiment[Source, Grade]) -> dict[Case[Source], list[Row[Grade]]]:
        return {case: self.rows(case) for case in experiment.cases if case in self._rows}

    def rows(self, case: Case[Any]) -> list[Row[Any]]:
        """Return a case's rows by their ordinal. A trial that was graded again has only its later row."""
        return sorted(self._rows.get(case, {}).values(), key=lambda row: row.ordinal)

    def add(self, case: Case[Any], rows: Sequence[Row[Any]]) -> None:
        self._rows.setdefault(case, {}).update({(row.ordinal, row.arm): row for row in rows})

    def capped_skills(self, experiment: AnyExperiment) -> set[Skill]:
        """Return the skills that need a case which the cap cut short."""
        cut = (
            case
            for case, rows in self.of(experiment).items()
            if any(row.missing and row.missing.cause == "cap" for row in rows)
        )
        return set().union(*{case.concerns for case in cut})


def measure(experiments: Sequence[AnyExperiment]) -> Results:
    """Run experiments that share a scheduler. Each case is finished, repeats and grading included, before later ones.

    With --fit, the most needed skill comes first in every experiment and on every model, then the next.
    """
    results = Results()
    if not experiments:
        return results
    scheduler = experiments[0].run.scheduler
    scheduler.made.clear()  # from here on, an earlier answer counts as reused
    tasks = []
    for experiment, priorities in zip(experiments, _priorities(experiments), strict=True):
        measurement = _Measurement(experiment, priorities, results)
        tasks += [(priority, measurement, case) for case, priority in priorities.items()]
    for _, measurement, case in sorted(tasks, key=lambda task: task[0]):
        measurement.start(case)
    scheduler.finish("Model calls")
    if isinstance(scheduler.halted, SpoiltOpening):
        raise OpeningsGivenUp(scheduler.halted)
    return results


def first_case_usd(experiments: Sequence[AnyExperiment]) -> float:
    """Return the estimate for the first case that `measure` would pay for, or 0 if there is none."""
    tasks = [
        (priority, experiment, case)
        for experiment, priorities in zip(experiments, _priorities(experiments), strict=True)
        for case, priority in priorities.items()
    ]
    costs_usd = (_case_usd(experiment, case) for _, experiment, case in sorted(tasks, key=lambda task: task[0]))
    return next(filter(None, costs_usd), 0.0)


def _priorities(experiments: Sequence[AnyExperiment]) -> Iterator[dict[Case[Any], tuple[int, int, int]]]:
    """Yield each experiment's cases with their priorities. The lowest goes first."""
    fit = experiments[0].run.scheduler.options.fit if experiments else None
    places = {skill: place for place, skill in enumerate(fit.order if fit else ())}

    @cache
    def need(skills: Collection[Skill]) -> int:
        return min((places.get(skill, len(places)) for skill in skills), default=0)

    for number, experiment in enumerate(experiments):
        yield {case: (need(case.concerns), number, place) for place, case in enumerate(experiment.cases)}


def _case_usd(experiment: AnyExperiment, case: Case[Any]) -> float:
    return total_usd(estimate_case(experiment, case, set()))


class _Measurement:
    def __init__(
        self, experiment: AnyExperiment, priorities: dict[Case[Any], tuple[int, int, int]], results: Results
    ) -> None:
        self.experiment, self.priorities, self.results = experiment, priorities, results
        self._finished: set[Case[Any]] = set()

    def start(self, case: Case[Any]) -> None:
        run = self.experiment.run
        may_cost = case not in self._finished and run.logged_in and not self.experiment.replayed
        estimate_usd = _case_usd(self.experiment, case) if may_cost else 0.0
        need, number, place = self.priorities[case]
        place += len(self.priorities) if case in self._finished else 0  # a first trial tells more than a repeat
        self._finished.discard(case)
        run.scheduler.start(self._steps(case), (need, number, place), estimate_usd)

    def _steps(self, case: Case[Any]) -> Steps[None]:
        rule = self.experiment.rule
        while ordinals := rule.next_ordinals(case, self.results.rows(case)):
            self.results.add(case, (yield from graded(self.experiment, case, ordinals)))
            for other in rule.reopened_by(case, self.results.rows(case)):
                if other in self._finished:
                    self.start(other)
        self._finished.add(case)


def graded(
    experiment: Experiment[Source, Grade], case: Case[Source], ordinals: Sequence[int]
) -> Steps[Sequence[Row[Grade]]]:
    """Run some of a case's trials, and return their rows."""
    if experiment.replayed:
        return [experiment.replayed(case, ordinal) for ordinal in ordinals]
    trials = case.trials(ordinals)
    outcomes = yield from run_trials(experiment.run, [spec for _, spec in trials])
    attempts = [Attempt(arm, spec, outcome) for (arm, spec), outcome in zip(trials, outcomes, strict=True)]
    rows = yield from experiment.grader.grade(case, attempts)
    return [replace(row, ordinal=row.ordinal - case.first_ordinal) for row in rows] if case.first_ordinal else rows
