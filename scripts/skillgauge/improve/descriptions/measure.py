"""Measuring one set of descriptions after another on a copy of their group, in the same warm processes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from skillgauge.cases.case import TriggerCase
from skillgauge.catalog.skill import SKILL_FILE, Skill
from skillgauge.catalog.target import Target
from skillgauge.catalog.variant import redescribed
from skillgauge.experiment.measure import measure
from skillgauge.experiment.run import Run
from skillgauge.hosts.spec import Arm
from skillgauge.improve.search import Stop
from skillgauge.improve.variant import with_variants
from skillgauge.records.improve import TuningTally
from skillgauge.records.trigger import Reach
from skillgauge.stats.rates import Status
from skillgauge.trigger.options import TriggerOptions
from skillgauge.trigger.plan import TriggerPlan, in_arm, plan_triggers
from skillgauge.trigger.record import case_row
from skillgauge.trigger.verdict import CaseResult, has_too_few, tally_of


@dataclass(frozen=True)
class TunedResult:
    """A case as it counts for the tuned skills. A sibling's case fails only if one of them took it.

    `blamed` names those whose description is at fault.
    """

    result: CaseResult
    status: Status
    blamed: frozenset[str]


Results = dict[TriggerCase, TunedResult]


@dataclass(frozen=True, kw_only=True)
class PlannedTrials:
    """Descriptions that are ready to be measured. `variants` has the copy of each tuned skill."""

    variants: Mapping[Skill, Skill]
    cases: Mapping[TriggerCase, TriggerCase]
    plan: TriggerPlan

    @property
    def reaches(self) -> set[Reach | None]:
        return {listing.reach(variant) for listing in self.plan.listings.values() for variant in self.variants.values()}


class DescriptionMeasurer:
    """Descriptions go by their skill's `listed_name`."""

    def __init__(self, run: Run, target: Target, options: TriggerOptions) -> None:
        self.run, self.target, self.skills, self.options = run, target, target.skills, options
        self.original = {skill.listed_name: skill.description for skill in self.skills}
        self._first: Arm | None = None

    def prepare(
        self,
        descriptions: Mapping[str, str],
        cases: Sequence[TriggerCase],
        *,
        once: bool = False,
        first_ordinal: int = 0,
    ) -> PlannedTrials:
        """With `once`, each case gets a single trial, unless the user has fixed the number."""
        options = replace(self.options, runs=self.options.runs or (1 if once else None), first_ordinal=first_ordinal)
        variants = {
            skill: skill if text == skill.description else redescribed(skill, description=text)
            for skill in self.skills
            for text in [descriptions[skill.listed_name]]
        }
        target, suite = with_variants(self.target, variants, cases)
        return PlannedTrials(
            variants=variants,
            cases=dict(zip(suite.triggers, cases, strict=True)),
            plan=plan_triggers(self.run, target, suite, options),
        )

    def measure(self, planned: PlannedTrials) -> Results:
        """The texts go into the first copy, which the warm processes then reload."""
        plan = planned.plan
        for listing in plan.listings.values():
            assert self.run.connection is not None
            first = self._first = self._first or listing.arm
            for skill, variant in planned.variants.items():
                (first.folder_of(skill) / SKILL_FILE).write_bytes(variant.text.encode())
                self.run.connection.note_edit(skill.listed_name, variant.description)
            plan = in_arm(plan, replace(listing.arm, project=first.project, plugins=first.plugins))
        tuned, results = set(planned.variants.values()), plan.results(measure([plan.experiment]))
        if has_too_few(tally_of(result.status for result in results)) and results:
            raise Stop(next((result.cut_short for result in results if result.cut_short), "no case could be run"))
        return {planned.cases[result.case]: _as_tuned(result, tuned) for result in results}

    def results(self, descriptions: Mapping[str, str], cases: Sequence[TriggerCase], *, once: bool = False) -> Results:
        return self.measure(self.prepare(descriptions, cases, once=once)) if cases else {}


def _as_tuned(result: CaseResult, tuned: set[Skill]) -> TunedResult:
    blamed = tuned.intersection([result.case.skill, *result.takers]) if result.status == "fail" else set()
    status = "pass" if result.status == "fail" and not blamed else result.status
    return TunedResult(result, status, frozenset(skill.listed_name for skill in blamed))


def gain_on(case: TriggerCase, before: Results, after: Results) -> float:
    statuses = tuple(results[case].status if case in results else None for results in (before, after))
    return 1.0 if statuses == ("fail", "pass") else -1.0 if statuses == ("pass", "fail") else 0.0


def tally_on(cases: Sequence[TriggerCase], results: Results) -> TuningTally | None:
    """Return None where none of the cases was run."""
    rows = [case_row(results[case].result) | {"status": results[case].status} for case in cases if case in results]
    return {**tally_of(row["status"] for row in rows), "cases": rows} if rows else None
