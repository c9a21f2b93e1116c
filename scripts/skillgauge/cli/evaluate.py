from dataclasses import replace
from typing import Any

import click

from skillgauge.cli.choosing import chosen_reliance, chosen_target, shared_option, since_option, target_options
from skillgauge.cli.gating import baseline_options
from skillgauge.cli.help import Command
from skillgauge.cli.html import html_option
from skillgauge.cli.measuring import chosen_evaluation, evaluation_options, fit_option, picking_options
from skillgauge.cli.printing import CI_FORMATS, finish_run, format_option
from skillgauge.cli.tasks import force_skill_option
from skillgauge.cli.values import Flags
from skillgauge.grading.options import TaskOptions


@click.command("evaluate", cls=Command)
@target_options
@since_option
@shared_option
@picking_options
@fit_option
@click.option("--strict", is_flag=True, help="Exit 3 unless everything was measured.")
@click.option(
    "--deep", is_flag=True, help="Also run the tasks with and without the skill. This does not change the score."
)
@click.option("--no-tasks", is_flag=True, help="With --since, do not run the tasks of a skill whose body changed.")
@click.option("--quick", is_flag=True, help="Take a first look: draft three cases for each skill, and run each once.")
@click.option("--save", is_flag=True, help="With --quick, keep the drafts in each skill's evals folder.")
@force_skill_option
@evaluation_options()
@baseline_options
@html_option
@format_option(*CI_FORMATS)
def command(**flags: Any) -> None:
    """Check each skill's files, measure whether it fires, have a model review it, and score it from 0 to 100.

    PATH is a SKILL.md, a skill, a folder of skills, a plugin, a marketplace, a project or a skill's name. It defaults
    to the current folder. If you are not logged in, the score comes from the files alone.

    \b
    Examples:
      skillgauge evaluate my-plugin --dry-run
      skillgauge evaluate my-plugin --quick
      skillgauge evaluate my-plugin --skill pdf --model sonnet
      skillgauge evaluate --since origin/main --fit --format github
    """
    from skillgauge.score.change.check import Since
    from skillgauge.score.evaluate import evaluate

    if flags["no_tasks"] and flags["deep"]:
        raise click.UsageError("--no-tasks does not go with --deep, which runs them all.")
    if flags["since"] and (flags["failed"] or flags["case_patterns"]):
        raise click.UsageError("--failed and --case do not go with --since, which picks the cases itself.")
    _check_quick(flags)
    target = chosen_target(flags, for_triggers=True, for_tasks=bool(flags["deep"] or flags["since"]), components=True)
    tasks = TaskOptions(allow_tools=flags["allow_tools"], force_skill=flags["force_skill"])
    options = replace(chosen_evaluation(flags, target), deep=tasks if flags["deep"] else None)
    if flags["since"]:
        reliance = chosen_reliance(flags, for_triggers=True, for_tasks=True)
        since = Since(revision=flags["since"], reliance=reliance, tasks=None if flags["no_tasks"] else tasks)
        options = replace(options, since=since)
    if flags["quick"]:
        from skillgauge.improve.first_look import first_look, usual_cap_usd

        if click.get_current_context().get_parameter_source("max_cost") is click.core.ParameterSource.DEFAULT:
            options = replace(options, run=replace(options.run, max_cost_usd=usual_cap_usd(target)))
        record = first_look(target, options, save=flags["save"])
    else:
        record = evaluate(target, options)
    finish_run(record, flags)


def _check_quick(flags: Flags) -> None:
    if flags["save"] and not flags["quick"]:
        raise click.UsageError("--save keeps the cases that --quick drafts, so it needs that flag.")
    others = {"--since": "since", "--deep": "deep", "--strict": "strict", "--cases": "case_files", "--runs": "runs"}
    others |= {"--failed": "failed", "--case": "case_patterns"}
    if flags["quick"] and (given := [flag for flag, name in others.items() if flags[name]]):
        raise click.UsageError(
            f"--quick runs its own drafts once and gives no verdict on them, so leave out {given[0]}."
        )
