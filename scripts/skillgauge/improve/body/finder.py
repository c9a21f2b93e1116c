"""What the two ways to a finalist have in common: editing a skill, and trimming it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from skillgauge.cases.case import TaskCase
from skillgauge.catalog.skill import Skill
from skillgauge.experiment.estimates import estimate_usd, total_usd
from skillgauge.experiment.measure import measure
from skillgauge.explain.instructions import Instruction
from skillgauge.improve.body.measure import CANDIDATE, ORIGINAL, Graded, TaskExperiment, VersionRunner, why_lost
from skillgauge.improve.body.pool import CasePool
from skillgauge.improve.proof import SpentCases, first_sealed_ordinal
from skillgauge.improve.search import Candidate, Stop
from skillgauge.records.common import Estimate
from skillgauge.records.improve import CandidateRow, ComparedCase, CutRow, SearchResult
from skillgauge.text.phrases import dollars

_SEALED_RUNS = 2


class Finder(ABC):
    """Looks for a finalist on the seen cases. `runners` has one for each model, and `ending` says why it stopped."""

    quantile = 0.975

    def __init__(self, runners: Sequence[VersionRunner], pool: CasePool, spent: SpentCases) -> None:
        self.runners, self.pool, self.spent = runners, pool, spent
        self.original, self.judge = runners[0].original, runners[0].judge
        self.ending, self.cut = "", list[Instruction]()

    @abstractmethod
    def planned(self, runner: VersionRunner) -> list[TaskExperiment]:
        """Return the fewest experiments that could lead to a finalist."""

    @abstractmethod
    def writing_estimate(self) -> Estimate: ...

    @abstractmethod
    def find(self, instructions: Sequence[Instruction]) -> Candidate | None: ...

    @abstractmethod
    def result_of(self, gains: Sequence[float], cuts: Sequence[CutRow]) -> SearchResult:
        """Judge the finalist by its gain on each sealed case, and by the instructions that it `cut`."""

    @abstractmethod
    def candidate_rows(self) -> list[CandidateRow]: ...

    def seen_rows(self) -> list[ComparedCase]:
        """Compare the finalist with the original on the seen cases, if it was run on them."""
        return []

    def split(self) -> dict[str, int]:
        return {"training": len(self.pool.seen), "choosing": 0}

    def test(self, runner: VersionRunner, finalist: Skill, cases: Sequence[TaskCase]) -> TaskExperiment:
        first = first_sealed_ordinal(self.original.texts)
        versions = {ORIGINAL: self.original.skill, CANDIDATE: finalist}
        return runner.experiment(cases, versions, also_judged=self.cut, runs=_SEALED_RUNS, first_ordinal=first)

    def planned_test(self, runner: VersionRunner) -> TaskExperiment:
        return self.test(runner, self.original.any_version, self.pool.planned_sealed(self.spent))

    def needed_usd(self, *before: TaskExperiment) -> float:
        """Estimate some experiments, a proposal and the sealed test, at the prices that this run has met."""
        calls = (self.writing_estimate(), self.pool.drafting_estimate(self.spent))
        experiments = (*before, *map(self.planned_test, self.runners))
        usual_usd = sum(map(estimate_usd, experiments)) + total_usd(calls)
        return usual_usd * self.judge.run.budget.mean_overrun

    def require_room(self, *before: TaskExperiment) -> None:
        budget, needed_usd = self.judge.run.budget, self.needed_usd(*before)
        if round(needed_usd - budget.room_usd, 6) > 0:
            raise Stop(
                f"a proposal and its final test need about {dollars(needed_usd)} more, which the cap has no room for; "
                f"raise --max-cost to {needed_usd * 1.5:.2f}"
            )


def measured(*experiments: TaskExperiment) -> list[dict[TaskCase, Graded]]:
    """Run experiments of the search. A missing run there is a tie, unless most are missing."""
    results = measure(experiments)
    by_case = [{case.source: rows for case, rows in results.of(experiment).items()} for experiment in experiments]
    for experiment, cases in zip(experiments, by_case, strict=True):
        rows = [row for its_rows in cases.values() for row in its_rows]
        if (why := why_lost(rows)) and (
            experiment.run.halted or 2 * sum(bool(row.missing) for row in rows) > len(rows)
        ):
            raise Stop(why)
    return list(map(dict, by_case))
