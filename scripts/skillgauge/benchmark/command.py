"""The whole of a benchmark: each task case with and without its skill."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

from skillgauge.benchmark.options import USUAL_RUNS, TaskOptions
from skillgauge.benchmark.side_by_side import joined_benchmarks
from skillgauge.benchmark.summary import WITH, WITHOUT, benchmark_results, difference
from skillgauge.benchmark.task_runs import TaskTrials, run_tasks, saved_tasks, task_specs, why_not_run
from skillgauge.cases.case import Suite, TaskCase
from skillgauge.cases.load import load_tasks
from skillgauge.catalog.inline_shell import why_undelivered
from skillgauge.catalog.skill import Skill, Target
from skillgauge.experiment.arm import baseline_arm, task_arm
from skillgauge.experiment.execute import Part, Plan, Sharding, conduct
from skillgauge.experiment.fitting import in_order, left_rows, measure_in_turn, status_of_leaving
from skillgauge.experiment.judge import Judge
from skillgauge.experiment.options import JudgeOptions, RunOptions
from skillgauge.experiment.run import Run
from skillgauge.experiment.status import status_of_unread
from skillgauge.experiment.trials import estimate_trials
from skillgauge.grading.grader import grade, grading_estimate, on_common_checks
from skillgauge.hosts.claude.listing import offered
from skillgauge.hosts.spec import TrialSpec
from skillgauge.records.common import DryRunRecord, Estimate, labelled
from skillgauge.records.tasks import (
    BenchmarkCaseRow,
    BenchmarkRecord,
    BenchmarkResults,
    BenchmarkShardRecord,
    GradedSkill,
    SkippedBenchmarkRow,
    TaskCaseRef,
    TaskRunRow,
)
from skillgauge.settings.digest import digest
from skillgauge.settings.errors import BadInput
from skillgauge.settings.keys import key_of
from skillgauge.stats.rates import worst
from skillgauge.text.phrases import HOW_TO_ADD_TASKS, shown


@dataclass(frozen=True, kw_only=True)
class BenchmarkPlan:
    judge: Judge
    suite: Suite
    options: TaskOptions
    trials: TaskTrials
    skipped: list[SkippedBenchmarkRow]
    target: Target

    def estimates(self) -> list[Estimate]:
        run = self.judge.run
        return [
            estimate_trials(run, "task runs", self.trials),
            grading_estimate(self.judge, saved_tasks(run, self.trials)),
        ]

    def only(self, keeps: Callable[[TrialSpec, TaskCase], bool]) -> "BenchmarkPlan":
        return replace(self, trials={spec: case for spec, case in self.trials.items() if keeps(spec, case)})

    def part(self, skills: Collection[Skill]) -> Part:
        plan = self.only(lambda _, case: case.skill in skills)
        return Part(estimates=plan.estimates, call=plan._results)

    def cheaper(self) -> Iterator[tuple[str, list[Estimate]]]:
        for runs in sorted({spec.ordinal for spec in self.trials if 0 < spec.ordinal < USUAL_RUNS}, reverse=True):
            yield f"--runs {runs}", self._first_runs(runs).estimates()
        if first := next(iter(self.trials.values()), None):
            yield f"--skill {first.skill.name}", self.only(lambda _, case: case.skill is first.skill).estimates()

    def _first_runs(self, runs: int) -> "BenchmarkPlan":
        return self.only(lambda spec, _: spec.ordinal < runs)

    def measure(self) -> tuple[BenchmarkResults, list[Skill]]:
        """With --fit, also return the skills that the cap left unmeasured. The results' verdict ignores them."""
        run = self.judge.run

        def part(cases: Sequence[TaskCase]) -> BenchmarkPlan:
            return self.only(lambda _, case: case in cases)

        cases = in_order(run, dict.fromkeys(self.trials.values()), lambda case: case.skill)
        unfinished = measure_in_turn(
            run, cases, lambda some: part(some).estimates(), lambda some: part(some)._results()
        )
        results = self._results()
        unmeasured = {row["path"] for row in results["skills"] if row["status"] == "unmeasured"}
        left = {str(case.skill.folder): case.skill for case in unfinished if str(case.skill.folder) in unmeasured}
        if left and results["verdict"] != "fail":
            results["verdict"] = "unmeasured" if unmeasured - left.keys() else "pass"
        return results, list(left.values())

    def _results(self) -> BenchmarkResults:
        run = self.judge.run
        runs: dict[TaskCase, dict[str, list[TaskRunRow]]] = defaultdict(lambda: {WITH: [], WITHOUT: []})
        for (spec, case), row in zip(self.trials.items(), grade(self.judge, run_tasks(run, self.trials)), strict=True):
            runs[case][WITH if spec.arm.skill else WITHOUT].append(row)
        cases: dict[Skill, list[BenchmarkCaseRow]] = defaultdict(list)
        for case in (case for case in self.suite.tasks if case in runs):
            arms = on_common_checks(runs[case])
            cases[case.skill].append({**about(case), "runs": arms, "handed_off": False, "difference": difference(arms)})
        skills = [
            labelled(
                GradedSkill(name=skill.name, path=str(skill.folder), text_key=skill.text_key, cases=rows),
                self.target.labels[skill],
            )
            for skill, rows in cases.items()
        ]
        return benchmark_results(skills, self.skipped, self.options.min_uplift, list(self.suite.warnings))


def benchmark(
    target: Target, options: TaskOptions, judging: JudgeOptions, run_options: RunOptions
) -> BenchmarkRecord | DryRunRecord:
    suite = load_tasks(target, options.case_files)
    if target.skills and not suite.tasks:
        notes = "".join(f"\n{warning}" for warning in suite.warnings)
        raise BadInput(f"{shown(target.root)}: no task cases found. {HOW_TO_ADD_TASKS}, or pass --cases FILE{notes}")
    if run_options.models:  # models that each judged themselves could not be compared
        judging = replace(judging, model=judging.model or run_options.models[0])

    def plan(run: Run) -> Plan[BenchmarkRecord]:
        mine = plan_benchmark(Judge(run, judging), target, replace(suite, tasks=tuple(run.share(suite.tasks))), options)

        def record() -> BenchmarkRecord:
            results, capped = mine.measure()
            left, left_out, strict = (
                left_rows(run, capped, _failing_so_far(results)),
                [*target.omitted, *suite.omitted],
                run.options.strict,
            )
            verdicts = (
                results["verdict"],
                status_of_leaving(left, (row["status"] for row in results["skills"]), strict=strict),
                status_of_unread(left_out, strict=strict),
            )
            whole = {
                **results,
                **run.head(),
                "command": "benchmark",
                "omitted": left_out,
                "judge_model": judge.model if (judge := mine.judge.claude) else None,
                "verdict": worst(verdicts),
            }
            return cast(BenchmarkRecord, {**whole, "left": left} if run.options.fit else whole)

        return Plan(
            estimates=mine.estimates,
            measure=record,
            cheaper=mine.cheaper,
            can_fit=True,
            part=mine.part,
            sharding=Sharding(
                key=lambda: _shard_key(run, target, suite, options, judging),
                measure=lambda shard: BenchmarkShardRecord(**record(), shard=shard),
                measured=lambda record: [
                    case["difference"] is not None for skill in record["skills"] for case in skill["cases"]
                ],
            ),
        )

    return conduct("benchmark", target.root, run_options, plan, joined_benchmarks)


def plan_benchmark(judge: Judge, target: Target, suite: Suite, options: TaskOptions) -> BenchmarkPlan:
    run, cases, skipped = judge.run, list[TaskCase](), list[SkippedBenchmarkRow]()
    suite = replace(suite, tasks=tuple(replace(case, checks=case.graded_checks) for case in suite.tasks))
    for case in suite.tasks:
        reason = why_not_run(case, run, options)
        if not reason and not case.scene.problem and not any(check.scored for check in case.checks):
            reason = "it has no assertions, so nothing could pass or fail; `skillgauge compare` needs none"
        if reason:
            loads = not why_undelivered(case.skill)
            skipped.append({**about(case), "skill": case.skill.name, "reason": reason, "loads": loads})
        else:
            cases.append(case)
    arms = {}
    for skill in {case.skill for case in cases}:
        copied = (run.scratch, skill, target.group_of[skill], suite.files)
        arm = offered(run.claude, task_arm(*copied, force=options.force_skill, trust=run.options.trust))
        arms[skill] = [arm, replace(baseline_arm(*copied), load_error=arm.load_error)]
    trials = [
        (spec, case)
        for case in cases
        for spec in task_specs(judge, case, arms[case.skill], options, _runs(case, options))
    ]
    # A run that is cut short has seen every case once. Among the repeats, the longer runs start first.
    trials.sort(key=lambda one: (one[0].ordinal, one[0].ordinal > 0 and one[0].arm.skill is None))
    return BenchmarkPlan(judge=judge, suite=suite, options=options, trials=dict(trials), skipped=skipped, target=target)


def _failing_so_far(results: BenchmarkResults) -> list[str]:
    least = max(results["min_uplift"] or 0.0, 0.0)
    return [row["path"] for row in results["skills"] if (mean := row["uplift"]["mean"]) is not None and mean < least]


def about(case: TaskCase) -> TaskCaseRef:
    return {"name": case.name, "prompt": case.prompt, "source": f"{case.file}:{case.line}"}


def _runs(case: TaskCase, options: TaskOptions) -> int:
    return options.runs or case.runs or USUAL_RUNS


def _shard_key(run: Run, target: Target, suite: Suite, options: TaskOptions, judging: JudgeOptions) -> str:
    skills = {case.skill for case in suite.tasks}
    arms = {skill: task_arm(run.scratch, skill, target.group_of[skill], suite.files).skills_key for skill in skills}
    cases = [
        (arms[case.skill], case.name, case.prompt, case.scene.key, repr(case.graded_checks)) for case in suite.tasks
    ]
    settings = (options.runs, options.max_turns, options.allow_tools, options.force_skill, options.min_uplift)
    staging = (run.options.trust, run.options.user, run.options.project and key_of(run.options.project))
    return digest(cases, settings, staging, judging.model)
