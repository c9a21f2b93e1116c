"""The whole of a benchmark: each task case with and without its skill."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from skillgauge.benchmark.attempts import Attempts, Job, why_not_run
from skillgauge.benchmark.grading import grade, grading_estimate, run_row, submitted
from skillgauge.benchmark.handoff import HandedRun, hand_off, why_not_handed_off
from skillgauge.benchmark.options import USUAL_RUNS, TaskOptions
from skillgauge.benchmark.summary import WITH, WITHOUT, difference, skill_summary
from skillgauge.cases.case import Suite, TaskCase
from skillgauge.cases.load import load_tasks
from skillgauge.catalog.skill import Skill, Target
from skillgauge.claude.outcome import Unmeasured
from skillgauge.runner.budget import Estimate
from skillgauge.runner.bundle import take_bundle
from skillgauge.runner.judge import Judge
from skillgauge.runner.options import JudgeOptions, RunOptions
from skillgauge.runner.run import Run
from skillgauge.settings.digest import digest
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import shown
from skillgauge.settings.schemas import Json, new_record
from skillgauge.stats.rates import worst

HOW_TO_ADD_TASKS = "Run `skillgauge cases draft`, or put prompts and assertions in the skill's evals/evals.json"


@dataclass(frozen=True, kw_only=True)
class BenchmarkPlan:
    """`handed` are the cases for `claude plugin eval`."""

    attempts: Attempts
    judge: Judge
    suite: Suite
    jobs: tuple[Job, ...]
    handed: tuple[TaskCase, ...]
    skipped: tuple[tuple[TaskCase, str], ...]

    def estimates(self) -> list[Estimate]:
        handed_runs = sum(2 * _runs(case, self.attempts.options) for case in self.handed)
        cost_usd = handed_runs and handed_runs * self.attempts.cost_each_usd
        return [
            self.attempts.estimate(self.jobs),
            grading_estimate(self.judge, submitted(self.jobs, map(self.attempts.saved, self.jobs))),
            Estimate(what="`claude plugin eval` runs", calls=handed_runs, cost_usd=cost_usd),
        ]


def benchmark(target: Target, options: TaskOptions, judging: JudgeOptions, run_options: RunOptions) -> Json:
    suite = load_tasks(target, options.case_files)
    if target.skills and not suite.tasks:
        notes = "".join(f"\n{warning}" for warning in suite.warnings)
        raise BadInput(f"{shown(target.root)}: no task cases found. {HOW_TO_ADD_TASKS}, or pass --cases FILE{notes}")
    with Run("benchmark", target.root, run_options) as run:
        mine = replace(suite, tasks=tuple(options.shard.of(suite.tasks))) if options.shard else suite
        plan = plan_benchmark(Judge(run, judging), mine, options)
        if run_options.dry_run:
            return run.preview(plan.estimates())
        run.approve(plan.estimates() if run.logged_in else [])
        record = new_record("benchmark", target.root) | run_benchmark(plan)
        if options.shard:
            key = _shard_key(run, suite, options, judging)
            is_short = any(case["difference"] is None for skill in record["skills"] for case in skill["cases"])
            record |= {"shard": vars(options.shard) | {"key": key}, "verdict": "unmeasured" if is_short else "pass"}
        return run.finish(record)


def _shard_key(run: Run, suite: Suite, options: TaskOptions, judging: JudgeOptions) -> str:
    """Return a key that is the same wherever the same skills and cases are checked out."""
    texts = {skill: take_bundle(skill, run.scratch, suite.files).key for skill in {case.skill for case in suite.tasks}}
    cases = [(texts[case.skill], case.name, case.prompt, repr(case.checks)) for case in suite.tasks]
    settings = (options.runs, options.max_turns, options.allow_tools, options.force_skill, options.min_uplift)
    return digest(cases, settings, judging.model)


def plan_benchmark(judge: Judge, suite: Suite, options: TaskOptions) -> BenchmarkPlan:
    run, cases, handed, skipped = judge.run, list[TaskCase](), list[TaskCase](), list[tuple[TaskCase, str]]()
    for case in suite.tasks:
        reason = why_not_run(case)
        if not reason and not any(check.scored for check in case.checks):
            reason = "it has no assertions, so nothing could pass or fail; `skillgauge compare` needs none"
        if reason := reason or (why_not_handed_off(run, case, trust=options.trust) if case.needs else None):
            skipped.append((case, reason))
        else:
            (handed if case.needs else cases).append(case)
    bundles = {skill: take_bundle(skill, run.scratch, suite.files) for skill in {case.skill for case in cases}}
    jobs = [
        Job(case=case, bundle=bundle, ordinal=ordinal)
        for case in cases
        for ordinal in range(_runs(case, options))
        for bundle in (bundles[case.skill], None)
    ]
    jobs.sort(key=lambda job: job.ordinal)  # so that a run which is cut short has seen every case once
    attempts = Attempts(run, options)
    return BenchmarkPlan(
        attempts=attempts, judge=judge, suite=suite, jobs=tuple(jobs), handed=tuple(handed), skipped=tuple(skipped)
    )


def run_benchmark(plan: BenchmarkPlan) -> Json:
    """Run and grade a plan, and return the benchmark part of a record."""
    submissions = submitted(plan.jobs, plan.attempts.make(plan.jobs))
    runs: dict[TaskCase, Json] = defaultdict(lambda: {WITH: [], WITHOUT: []})
    for job, row in zip(plan.jobs, grade(plan.judge, submissions), strict=True):
        runs[job.case][WITH if job.bundle else WITHOUT].append(row)
    runs |= _handed_off(plan)
    cases: dict[Skill, list[Json]] = defaultdict(list)
    for case in (case for case in plan.suite.tasks if case in runs):
        row = about(case) | {"runs": runs[case], "handed_off": case in plan.handed}
        cases[case.skill].append(row | {"difference": difference(row)})
    skipped = [
        about(case) | {"skill": case.skill.name, "reason": reason, "loads": not case.skill.load_problem}
        for case, reason in plan.skipped
    ]
    skills = [
        {"name": skill.name, "path": str(skill.folder), "text_key": skill.text_key, "cases": rows}
        for skill, rows in cases.items()
    ]
    return benchmark_part(skills, skipped, plan.attempts.options.min_uplift) | {"warnings": list(plan.suite.warnings)}


def benchmark_part(skills: list[Json], skipped: list[Json], min_uplift: float | None) -> Json:
    """Summarise skills that have a `name`, a `path` and graded `cases`."""
    rows = [skill | skill_summary(skill["cases"], min_uplift) for skill in skills]
    verdict = worst(row["status"] for row in rows) if rows else "unmeasured" if skipped else "pass"
    unloadable = not all(case["loads"] for case in skipped)
    return {"verdict": "fail" if unloadable else verdict, "min_uplift": min_uplift, "skills": rows, "skipped": skipped}


def about(case: TaskCase) -> Json:
    return {"name": case.name, "prompt": case.prompt, "source": f"{case.file}:{case.line}"}


def _runs(case: TaskCase, options: TaskOptions) -> int:
    return options.runs or case.runs or USUAL_RUNS


def _handed_off(plan: BenchmarkPlan) -> Iterator[tuple[TaskCase, Json]]:
    run, options = plan.judge.run, plan.attempts.options

    def rows(case: TaskCase) -> Json:
        runs = _runs(case, options)
        estimate_usd = 2 * runs * plan.attempts.cost_each_usd
        arms = hand_off(run, case, runs=runs, allow_tools=options.allow_tools, estimate_usd=estimate_usd)
        return {arm: [_handed_row(case, one) for one in results] for arm, results in arms.items()}

    return zip(plan.handed, run.each("claude plugin eval", plan.handed, rows), strict=True)


def _handed_row(case: TaskCase, one: HandedRun | Unmeasured) -> Json:
    if isinstance(one, Unmeasured):
        return run_row((), (), {}, one.reason)
    facts = {name: getattr(one, name) for name in ("seconds", "cost_usd", "model", "reused")}
    return run_row(case.checks, one.grades, facts | {"refused": [{"tool": tool, "input": ""} for tool in one.refused]})
