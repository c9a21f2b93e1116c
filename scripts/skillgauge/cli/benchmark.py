from typing import Any

import click

from skillgauge.cli.choosing import chosen_target, since_option, target_options
from skillgauge.cli.help import Command
from skillgauge.cli.hosts import host_options
from skillgauge.cli.html import html_option
from skillgauge.cli.measuring import (
    cases_option,
    chosen_fit,
    judge_options,
    scene_options,
    scheduler_options,
    strict_option,
)
from skillgauge.cli.printing import finish_run, format_option
from skillgauge.cli.tasks import chosen_tasks, export_option, task_options, task_runs_option
from skillgauge.cli.values import Number


@click.command("benchmark", cls=Command)
@target_options
@since_option
@cases_option
@task_runs_option(usual=3)
@click.option(
    "--min-uplift",
    type=Number(-100, 100),
    metavar="POINTS",
    help="Fail if the pass rate gains fewer points than this. 10 and 0.1 both mean ten points.",
)
@click.option(
    "--without",
    "parts",
    metavar="PART",
    multiple=True,
    help="Test one part: run the skill with and without this heading or file. Repeatable.",
)
@task_options
@scene_options
@strict_option
@export_option
@judge_options
@host_options
@scheduler_options
@html_option
@format_option()
def command(**flags: Any) -> None:
    """Run each task case with and without its skill, and compare the pass rates. Exits 1 if a skill makes them worse.

    \b
    Examples:
      skillgauge benchmark skills/pdf --dry-run
      skillgauge benchmark skills/pdf --without Steps
      skillgauge benchmark skills/pdf --allow-tools Bash --min-uplift 10
    """
    from skillgauge.benchmark.command import benchmark

    target = chosen_target(flags, for_tasks=True)
    record = benchmark(target, chosen_tasks(flags), chosen_fit(flags, target, for_tasks=True), flags["parts"])
    finish_run(record, flags)
