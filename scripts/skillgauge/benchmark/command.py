"""The whole of a benchmark: each task case with and without its skill."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import cast

from skillgauge.benchmark.evidence import TaskRecorder
from skillgauge.benchmark.side_by_side import compare_benchmarks
from skillgauge.benchmark.summary import benchmark_results
from skillgauge.benchmark.without import Reduced, reduced
from skillgauge.cases.case import Suite, TaskCase
from skillgauge.cases.load import load_tasks
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Target
from skillgauge.checks.kinds import Prose
from skillgauge.experiment.execute import execute
from skillgauge.experiment.experiment import Experiment, Skipped, Variation, one_skill_only
from skillgauge.experiment.judge import Judge
from skillgauge.experiment.measure import Results
from skillgauge.experiment.options import RunOptions
from skillgauge.experiment.plan import Plan, Summary
from skillgauge.experiment.run import Run
from skillgauge.grading.contrast import difference
from skillgauge.grading.grader import on_common_checks
from skillgauge.grading.options import USUAL_RUNS, TaskOptions
from skillgauge.grading.tasks import (
    WITH,
    WITHOUT,
    TaskGrader,
    about,
    mounted,
    task_case,
    tasks_key,
    why_not_run,
    with_and_without,
)
from skillgauge.hosts.spec import Arm
from skillgauge.records.common import DryRunRecord, label_of, labelled
from skillgauge.records.tasks import (
    BenchmarkCaseRow,
    BenchmarkRecord,
    BenchmarkResults,
    GradedSkill,
    SkippedBenchmarkRow,
    TaskRunRow,
)
from skillgauge.settings.errors import BadInput
from skillgauge.stats.rates import Status, worst
from skillgauge.text.phrases import HOW_TO_ADD_TASKS, shown

_NO_ASSERTIONS = "it has no assertions, so nothing could pass or fail; `skillgauge compare` needs none"


@dataclass(frozen=True, kw_only=True)
class BenchmarkPlan:
    target: Target
    suite: Suite
    options: TaskOptions
    skipped: list[SkippedBenchmarkRow]
    experiment: Experiment[TaskCase, TaskRunRow]
    without: Reduced | None
    recorder: TaskRecorder

    def read(self, rows: Results) -> Summary[BenchmarkRecord]:
        run, results = self.experiment.run, self._results(rows)
        if self.without:
            results["without"] = self.without.row(run.model_name)
        if not run.left_out:  # picked cases are no result of the skill
            self.recorder.save(results)
        by_path = {row["path"]: row for row in results["skills"]}
        capped = rows.capped_skills(self.experiment) if run.options.fit else set()
        left = {skill: row for skill in capped if (row := by_path[str(skill.folder)])["status"] == "unmeasured"}
        status: Status = results["verdict"]
        if left and status != "fail":
            status = worst(["pass", *(row["status"] for row in results["skills"] if row not in left.values())])
        least = max(self.options.min_uplift or 0.0, 0.0)
        checks = (check for case in self.experiment.cases for check in case.source.checks)
        has_judge = run.is_on_claude or any(isinstance(check, Prose) for check in checks)  # or Claude Code never starts
        judge_model = Judge(run).model if has_judge else None
        more = {"omitted": [*self.target.omitted, *self.suite.omitted], "judge_model": judge_model or None}
        return Summary(
            log=cast(BenchmarkRecord, {**results, **run.head(), "command": "benchmark", **more}),
            status=status,
            left=left,
            failing=[
                skill for skill, row in left.items() if (mean := row["uplift"]["mean"]) is not None and mean < least
            ],
            has_verdict=any(row["status"] != "unmeasured" for row in results["skills"]),
        )

    def _results(self, rows: Results) -> BenchmarkResults:
        cases: dict[Skill, list[BenchmarkCaseRow]] = defaultdict(list)
        for case, its_rows in rows.of(self.experiment).items():
            arms = on_common_checks({arm: [row.grade for row in its_rows if row.arm == arm] for arm in case.arms})
            gain = difference(arms[WITH], arms[WITHOUT])
            cases[case.source.skill].append(
                {**about(case.source), "runs": arms, "handed_off": False, "difference": gain}
            )
        skills = [
            labelled(
                GradedSkill(name=skill.name, path=str(skill.folder), text_key=skill.text_key, cases=its_cases),
                self.target.labels[skill],
            )
            for skill, its_cases in cases.items()
        ]
        skipped = self.experiment.run.options.share_of(self.skipped)
        return benchmark_results(
            skills, skipped, self.options.min_uplift, list(self.suite.warnings), of_part=bool(self.without)
        )


def benchmark(
    target: Target, options: TaskOptions, run_options: RunOptions, parts: Sequence[str] = ()
) -> BenchmarkRecord | DryRunRecord:
    suite = load_tasks(target, options.case_files)
    if target.skills and not suite.tasks:
        notes = "".join(f"\n{warning}" for warning in suite.warnings)
        raise BadInput(f"{shown(target.root)}: no task cases found. {HOW_TO_ADD_TASKS}, or pass --cases FILE{notes}")

    tested = list(dict.fromkeys(case.skill for case in suite.tasks))
    if parts and len(tested) > 1:
        raise BadInput("--without names a part of one skill; choose it with --skill")
    without = reduced(tested[0], parts) if parts and tested else None

    def plan_for(run: Run) -> Plan[BenchmarkRecord]:
        plan = plan_benchmark(run, target, suite, options, without)
        fewer: dict[str, Variation] = {
            f"--runs {runs}": partial(Experiment.with_runs, runs=runs) for runs in range(USUAL_RUNS - 1, 0, -1)
        }
        return Plan(
            experiments=[plan.experiment],
            summarise=plan.read,
            cheaper={**fewer, **one_skill_only(plan.experiment)},
            shard_key=lambda: tasks_key(plan.experiment, options.min_uplift),
        )

    return execute("benchmark", target.root, run_options, plan_for, compare_benchmarks)


def plan_benchmark(
    run: Run, target: Target, suite: Suite, options: TaskOptions, without: Reduced | None = None
) -> BenchmarkPlan:
    cases, reasons = [], {}
    for case in (replace(case, checks=case.graded_checks) for case in suite.tasks):
        is_graded = case.scene.problem or case.has_checks
        if reason := why_not_run(case, run, options) or (None if is_graded else _NO_ASSERTIONS):
            reasons[case] = reason
        else:
            cases.append(case)
    run_here = {case.skill for case in run.options.share_of(cases)}

    @cache
    def arms_for(skill: Skill) -> dict[str, Arm]:
        arms = with_and_without(run, target, skill, suite.files, options, is_run=skill in run_here)
        if without:
            group, withheld = target.group_of[skill], [*suite.files, *without.files]
            less = mounted(run, without.skill, group, withheld, options)
            arms[WITHOUT] = replace(less, withheld=without.files, load_error=arms[WITH].load_error)
        return arms

    experiment = Experiment(
        what="task runs",
        run=run,
        cases=[
            task_case(run, case, arms_for(case.skill), options, options.runs or case.runs or USUAL_RUNS)
            for case in cases
        ],
        grader=TaskGrader(Judge(run)),
        skipped=[Skipped(case.skill, reason) for case, reason in reasons.items()],
    )
    skipped = [
        SkippedBenchmarkRow(
            **about(case), skill=case.skill.name, reason=reason, loads=not run.why_undelivered(case.skill)
        )
        for case, reason in reasons.items()
    ]
    return BenchmarkPlan(
        target=target,
        suite=suite,
        options=options,
        skipped=skipped,
        experiment=experiment,
        without=without,
        recorder=TaskRecorder(run, [] if run.options.shard else cases),
    )


def results_in(summary: Summary[BenchmarkRecord]) -> BenchmarkResults:
    """Return a benchmark without the keys of a run, for another command's log."""
    results = {key: value for key, value in summary.log.items() if key in BenchmarkResults.__annotations__}
    return cast(BenchmarkResults, {**results, "verdict": summary.status})


def merged_benchmark(shards: Sequence[BenchmarkRecord]) -> Summary[BenchmarkRecord]:
    skills: dict[str, GradedSkill] = {}
    for shard in shards:
        for skill in shard["skills"]:
            empty = labelled(
                GradedSkill(name=skill["name"], path=skill["path"], text_key=skill["text_key"], cases=[]),
                label_of(skill),
            )
            skills.setdefault(os.path.relpath(skill["path"], shard["target"]), empty)["cases"] += skill["cases"]
    first, skipped = shards[0], [row for shard in shards for row in shard["skipped"]]
    results = benchmark_results(
        list(skills.values()), skipped, first["min_uplift"], first["warnings"], of_part="without" in first
    )
    return Summary(log=cast(BenchmarkRecord, {**first, **results}), status=results["verdict"])
