"""`explain`: which instructions of a skill work, which are ignored, and which are wrong."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from skillgauge.cases.load import load_tasks
from skillgauge.catalog.target import Target
from skillgauge.experiment.execute import execute
from skillgauge.experiment.experiment import AnyExperiment, Experiment, Variation
from skillgauge.experiment.options import RunOptions
from skillgauge.experiment.plan import Plan, Summary
from skillgauge.experiment.run import Run
from skillgauge.explain.from_tasks import FromTasks
from skillgauge.explain.from_use import FromUse
from skillgauge.explain.real import real_uses
from skillgauge.grading.options import TaskOptions
from skillgauge.records.common import DryRunRecord
from skillgauge.records.explain import ExplainRecord
from skillgauge.records.grouping import grouped
from skillgauge.stats.rates import worst
from skillgauge.usage.files import TranscriptSource


def explain(target: Target, options: TaskOptions, run_options: RunOptions) -> ExplainRecord | DryRunRecord:
    suite = load_tasks(target, options.case_files)
    cheaper: dict[str, Variation] = {"--runs 1": partial(Experiment.with_runs, runs=1)}
    settings = ([case.prompt for case in suite.tasks], options.runs, options.allow_tools, options.force_skill)
    target = replace(target, omitted=(*target.omitted, *suite.omitted))

    def plan_for(run: Run) -> Plan[ExplainRecord]:
        return FromTasks(run, target, suite, options).plan(cheaper, settings)

    return execute("explain", target.root, run_options, plan_for)


def explain_use(
    target: Target, source: TranscriptSource, most: int, run_options: RunOptions
) -> ExplainRecord | DryRunRecord:
    """Judge the latest `most` uses of each skill in real conversations."""
    uses = real_uses(target, source)
    cheaper: dict[str, Variation] = {f"--limit {fewer}": partial(_latest, most=fewer) for fewer in (10, 5)}

    def plan_for(run: Run) -> Plan[ExplainRecord]:
        return FromUse(run, target, source, uses, most).plan(cheaper, most, source.days)

    return execute("explain", target.root, run_options, plan_for)


def _latest(experiment: AnyExperiment, most: int) -> AnyExperiment:
    by_skill = grouped(experiment.cases, lambda case: case.skill).values()
    return replace(experiment, cases=[case for cases in by_skill for case in cases[:most]])


def merged_explanation(shards: Sequence[ExplainRecord]) -> Summary[ExplainRecord]:
    skills = [skill for shard in shards for skill in shard["skills"]]
    warnings = list(dict.fromkeys(warning for shard in shards for warning in shard["warnings"]))
    log: ExplainRecord = {**shards[0], "skills": skills, "warnings": warnings}
    return Summary(log=log, status=worst(["pass", *(skill["status"] for skill in skills)]))
