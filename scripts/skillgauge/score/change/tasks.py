"""The task cases that a change can break: each runs once, and one that fails also runs with the old version."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import chain, zip_longest

from skillgauge.cases.case import TaskCase
from skillgauge.catalog.inline_shell import why_undelivered
from skillgauge.catalog.skill import Skill
from skillgauge.experiment.costs import CostRange, estimate_from, trial_cost
from skillgauge.experiment.experiment import Case, Experiment, Row, Skipped
from skillgauge.experiment.judge import Judge
from skillgauge.experiment.measure import Results
from skillgauge.experiment.run import Run
from skillgauge.experiment.status import too_few
from skillgauge.grading.hindrances import with_remedy
from skillgauge.grading.options import TaskOptions
from skillgauge.grading.tasks import WITH, TaskGrader, mounted, offered, task_case, why_not_run
from skillgauge.hosts.spec import Arm, TrialSpec
from skillgauge.records.change import ChangedCase, Coverage
from skillgauge.records.common import Estimate
from skillgauge.records.grouping import grouped, most_common
from skillgauge.records.outcome import Measured
from skillgauge.records.tasks import TaskRunRow, counts
from skillgauge.records.transcript import Trial
from skillgauge.score.change.diff import Diff
from skillgauge.score.change.following import FollowingUp, worst_flip
from skillgauge.stats.flips import trials_needed
from skillgauge.text.phrases import clipped, quoted

_TASK_RUNS = "task runs"
_FOLLOWED_SHARE = 0.2  # a guess, which keeps a tight cap from being spent on first runs alone


def _why_untelling(run: TaskRunRow) -> str | None:
    """Say why a run shows nothing about the skill's body."""
    if run["loaded"] is False:
        return "the skill was not loaded; --force-skill loads it"
    if run["pass_rate"] != 1 and (hindrance := next(iter(run.get("hindrances", ())), None)):
        return with_remedy(hindrance)
    return run["reason"]


class _TaskFollowing(FollowingUp[TaskCase, TaskRunRow]):
    def results_in(self, case: Case[TaskCase], row: Row[TaskRunRow]) -> Mapping[Hashable, bool]:
        grades = () if _why_untelling(row.grade) else row.grade["grades"]
        return {place: bool(grade["passed"]) for place, grade in enumerate(grades) if counts(grade)}

    def estimate(self, case: Case[TaskCase], trials: Mapping[TrialSpec, Measured[Trial] | None]) -> Iterator[Estimate]:
        yield from super().estimate(case, trials)
        for spec in (spec for spec, saved in trials.items() if not saved and case in self.on_base):
            whole_usd = (2 * self.needed - 1) * trial_cost(self.now.run, spec).usual_usd
            yield estimate_from(_TASK_RUNS, 0, CostRange(0.0, _FOLLOWED_SHARE * whole_usd, whole_usd), reused=0)


class ChangedTasks:
    """With no `options`, the tasks are counted and none runs."""

    def __init__(self, run: Run, diff: Diff, options: TaskOptions | None) -> None:
        self._run, self._diff, self._options = run, diff, options or TaskOptions()
        by_skill = grouped(diff.tasks.tasks, lambda case: case.skill)
        reworked = set(filter(diff.has_new_work, by_skill))
        due = [
            [case for case in cases if case in diff.new_cases or skill in reworked] for skill, cases in by_skill.items()
        ]
        in_turn = [replace(case, checks=case.graded_checks) for case in chain(*zip_longest(*due)) if case]
        self._skipped = {
            case: why for case in in_turn if (why := self._why_skipped(case) if options else "--no-tasks left it out")
        }
        arm_of = cache(self._mounted)
        cases = [self._planned(case, arm_of(case.skill)) for case in in_turn if case not in self._skipped]
        plain = Experiment(what=_TASK_RUNS, run=run, cases=cases, grader=TaskGrader(Judge(run)), is_optional=True)
        self.following = _TaskFollowing(plain, trials_needed(sum(len(case.source.checks) for case in cases)))
        for case in cases:
            if (earlier := diff.before.get(case.source.skill)) and not why_undelivered(earlier):
                self.following.on_base[case] = plain, self._planned(case.source, arm_of(earlier))
        skipped = [Skipped(case.skill, why) for case, why in self._skipped.items()]
        self.experiment = replace(plain, grader=self.following, skipped=skipped)

    def _why_skipped(self, case: TaskCase) -> str | None:
        is_graded = case.scene.problem or case.has_checks
        why = why_not_run(case, self._run, self._options) or (None if is_graded else "it has no assertions")
        return why or (self._run.why_blocked.reason if self._run.why_blocked else None)

    def _mounted(self, skill: Skill) -> Arm:
        diff, run = self._diff, self._run
        target, suite = (diff.target, diff.tasks) if skill in diff.target.group_of else (diff.base, diff.earlier_suite)
        assert target is not None
        return offered(run, mounted(run, skill, target.group_of[skill], suite.files, self._options))

    def _planned(self, case: TaskCase, arm: Arm) -> Case[TaskCase]:
        return task_case(self._run, case, {WITH: arm}, self._options)

    def cases(self) -> Iterator[ChangedCase]:
        for case in (case for case in self.experiment.cases if case in self.following.suspects):
            suspect, task = self.following.suspects[case], case.source
            flip = worst_flip(suspect)
            checks = [
                clipped(check.text, 120) for place, check in enumerate(task.checks) if suspect.flips.get(place) == flip
            ]
            yield {
                "kind": "task",
                "name": task.name,
                "skill": self._diff.target.labels[task.skill],
                "path": str(task.skill.folder),
                "source": f"{task.file}:{task.line}",
                "outcome": flip if case in self.following.on_base else "new",
                "detail": f"fails {quoted(checks)}",
                "fails": False,
            }

    def coverage(self, rows: Results) -> Coverage:
        untold = [why for case in self.experiment.cases if (why := _why_untelling(rows.rows(case)[0].grade))]
        return {
            "due": len(self.experiment.cases) + len(self._skipped),
            "measured": len(self.experiment.cases) - len(untold),
            "reason": most_common([*untold, *self._skipped.values()]),
        }

    def tested(self, rows: Results) -> set[Skill]:
        return {case.source.skill for case in self.experiment.cases if not _why_untelling(rows.rows(case)[0].grade)}

    def had_an_outage(self, rows: Results) -> bool:
        """Tell whether over a tenth of the first runs were lost, for another cause than the cap or the case itself."""
        causes = [why.cause if (why := rows.rows(case)[0].missing) else None for case in self.experiment.cases]
        tried = [cause for cause in causes if cause not in ("cap", "unusable")]
        return too_few(tried.count(None), len(tried))
