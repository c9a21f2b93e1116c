"""Running experiments: each case is a task for the scheduler, which ends with the case's rows."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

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


class _Due(NamedTuple):
    """A case to be measured. The lowest `priority` goes first."""

    priority: tuple[int, int, int]
    experiment: AnyExperiment
    case: Case[Any]


def measure(experiments: Sequence[AnyExperiment]) -> Results:
    """Run experiments that share a scheduler. Each case is finished, repeats and grading included, before later ones.

    With --fit, the most needed skill comes first in every experiment and on every model, then the next.
    """
    if not experiments:
        return Results()
    scheduler, measurement = experiments[0].run.scheduler, _Measurement()
    scheduler.made.clear()  # from here on, an earlier answer counts as reused
    for due in _in_order(experiments):
        measurement.start(due)
    scheduler.finish("Model calls")
    if isinstance(scheduler.halted, SpoiltOpening):
        raise OpeningsGivenUp(scheduler.halted)
    return measurement.results


def first_case_usd(experiments: Sequence[AnyExperiment]) -> float:
    """Return the estimate for the first case that `measure` would pay for, or 0 if there is none."""
    costs_usd = (_case_usd(due.experiment, due.case) for due in _in_order(experiments))
    return next(filter(None, costs_usd), 0.0)


def _in_order(experiments: Sequence[AnyExperiment]) -> list[_Due]:
    fit = experiments[0].run.scheduler.options.fit if experiments else None
    places = {skill: place for place, skill in enumerate(fit.order if fit else ())}

    @cache
    def need(skills: Collection[Skill]) -> int:
        return min((places.get(skill, len(places)) for skill in skills), default=0)

    return sorted(
        _Due((need(case.concerns), number, place), experiment, case)
        for number, experiment in enumerate(experiments)
        for place, case in enumerate(experiment.cases)
    )


def _case_usd(experiment: AnyExperiment, case: Case[Any]) -> float:
    return total_usd(estimate_case(experiment, case, set()))


class _Measurement:
    def __init__(self) -> None:
        self.results = Results()
        self._finished: dict[Case[Any], _Due] = {}

    def start(self, due: _Due) -> None:
        (need, number, place), experiment, case = due
        is_repeat = self._finished.pop(case, None) is not None
        may_cost = not is_repeat and experiment.run.logged_in and not experiment.replayed
        estimate_usd = _case_usd(experiment, case) if may_cost else 0.0
        place += len(experiment.cases) if is_repeat else 0  # a first trial tells more than a repeat
        experiment.run.scheduler.start(self._steps(due), (need, number, place), estimate_usd)

    def _steps(self, due: _Due) -> Steps[None]:
        rule, case = due.experiment.rule, due.case
        while ordinals := rule.next_ordinals(case, self.results.rows(case)):
            self.results.add(case, (yield from graded(due.experiment, case, ordinals)))
            for other in rule.reopened_by(case, self.results.rows(case)):
                if other in self._finished:
                    self.start(self._finished[other])
        self._finished[case] = due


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
