"""Measuring one description after another on a copy of a skill, in the same warm processes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from skillgauge.cases.case import TriggerCase
from skillgauge.catalog.skill import SKILL_FILE, Skill, Target
from skillgauge.experiment.measure import measure
from skillgauge.experiment.run import Run
from skillgauge.hosts.spec import Arm
from skillgauge.improve.variant import redescribed, with_variant
from skillgauge.records.trigger import Reach
from skillgauge.trigger.options import TriggerOptions
from skillgauge.trigger.plan import TriggerPlan, in_arm, plan_triggers
from skillgauge.trigger.verdict import CaseResult


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """A description ready to be measured. `skill` is the copy that has it."""

    skill: Skill
    plan: TriggerPlan

    @property
    def reach(self) -> Reach | None:
        return next((listing.reach(self.skill) for listing in self.plan.listings.values()), None)


class CandidateMeasurer:
    def __init__(self, run: Run, target: Target, skill: Skill, options: TriggerOptions) -> None:
        self.run, self.target, self.skill, self.options = run, target, skill, options
        self.worth_usd = 0.0  # what the trials so far cost, whether now or in the run that they are reused from
        self._first: Arm | None = None

    def prepare(self, description: str, cases: Sequence[TriggerCase], *, once: bool = False) -> Candidate:
        """With `once`, each case gets a single trial, unless the user has fixed the number."""
        options = replace(self.options, runs=self.options.runs or 1) if once else self.options
        variant = (
            self.skill if description == self.skill.description else redescribed(self.skill, description=description)
        )
        return Candidate(
            skill=variant,
            plan=plan_triggers(self.run, *with_variant(self.target, self.skill, variant, cases), options),
        )

    def measure(self, candidate: Candidate) -> dict[str, CaseResult]:
        """Return each situation's result. The text goes into the first copy, which the warm processes then reload."""
        plan = candidate.plan
        for listing in plan.listings.values():
            assert self.run.connection is not None
            first = self._first = self._first or listing.arm
            (first.folder_of(self.skill) / SKILL_FILE).write_bytes(candidate.skill.text.encode())
            self.run.connection.note_edit(self.skill.listed_name, candidate.skill.description)
            plan = in_arm(plan, replace(listing.arm, project=first.project, plugins=first.plugins))
        results = plan.results(measure([plan.experiment]))
        self.worth_usd += sum(trial.cost_usd for result in results for trial in result.trials)
        return {result.case.situation: result for result in results}
