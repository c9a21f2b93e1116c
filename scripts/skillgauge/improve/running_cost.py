"""What drafted cases will cost to run."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from skillgauge.benchmark.command import plan_benchmark
from skillgauge.cases.case import Suite, TriggerCase
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Target
from skillgauge.experiment.estimates import estimate_usd
from skillgauge.experiment.options import RunOptions
from skillgauge.experiment.run import Run
from skillgauge.grading.options import TaskOptions
from skillgauge.records.common import RunningCost
from skillgauge.trigger.options import TriggerOptions
from skillgauge.trigger.plan import plan_triggers


def as_cases(skill: Skill, prompts: Iterable[tuple[str, bool]]) -> Iterator[TriggerCase]:
    """Turn labelled prompts that are in no file into cases. They point to the description, which is what they test."""
    line = skill.front.line_of("description")
    for prompt, label in prompts:
        yield TriggerCase(prompt=prompt, skill=skill, should_trigger=label, file=skill.file, line=line)


def placeholders(skill: Skill, count: int) -> Iterator[TriggerCase]:
    """Yield stand-ins for cases that are not drafted yet, to estimate their cost. Every other one is positive."""
    return as_cases(skill, ((f"Draft {number} for {skill.folder}", number % 2 == 0) for number in range(count)))


def running_cost(run: Run, target: Target, suite: Suite) -> RunningCost:
    """Estimate the trigger run and the benchmark of some cases, with the flags at their defaults."""
    options = replace(run.options, mid_session=target.config.mid_session, fresh=False)
    later = Run(run.scheduler, run.command, run.target, options)
    triggers = TriggerOptions(threshold=target.config.threshold / 100)
    trials = plan_triggers(later, target, suite, triggers, recall_misrouted=False).experiment
    cost = RunningCost(triggers_usd=estimate_usd(trials), default_cap_usd=RunOptions.max_cost_usd)
    if suite.tasks:
        cost["tasks_usd"] = estimate_usd(plan_benchmark(later, target, suite, TaskOptions()).experiment)
    return cost
