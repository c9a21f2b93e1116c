from typing import Any

import click

from skillgauge.cli.choosing import chosen_target, target_options
from skillgauge.cli.help import Command
from skillgauge.cli.html import html_option
from skillgauge.cli.measuring import (
    cases_option,
    chosen_run,
    judge_options,
    models_option,
    run_options,
    scene_options,
    strict_cases_option,
)
from skillgauge.cli.printing import finish_run, format_option
from skillgauge.cli.tasks import chosen_tasks, task_options
from skillgauge.cli.values import FILE, chosen_writing, writing_options
from skillgauge.improve.options import FEWEST_SEALED, Improvement


@click.command("improve", cls=Command)
@target_options
@click.option("--trim", is_flag=True, help="Make the skill shorter, and test that it works as well.")
@writing_options
@click.option("--feedback", type=FILE, metavar="FILE", help="Your comments, as the HTML report exports them.")
@click.option("--rounds", type=click.IntRange(1, 20), metavar="N", help="Proposals to try.  [default: 5]")
@click.option(
    "--sealed", type=click.IntRange(FEWEST_SEALED, 40), metavar="N", help="Cases in the final test.  [default: 8 to 10]"
)
@cases_option
@task_options
@scene_options
@judge_options
@models_option
@run_options
@html_option
@strict_cases_option
@format_option()
def command(**flags: Any) -> None:
    """Edit a skill's instructions from its failing runs, and test the result on cases that the search never saw.

    It exits 0 whatever the result is, or 3 when too little was measured.

    \b
    Examples:
      skillgauge improve skills/pdf --dry-run
      skillgauge improve skills/pdf --max-cost 15
      skillgauge improve skills/pdf --apply
      skillgauge improve skills/pdf --trim --models sonnet,opus --max-cost 25
    """
    from skillgauge.improve.body.command import improve

    if flags["models"] and not flags["trim"]:
        raise click.UsageError("--models goes with --trim. Choose one model with --model.")
    if flags["trim"] and (unused := next((name for name in ("feedback", "rounds") if flags[name]), None)):
        raise click.UsageError(f"--{unused} does not go with --trim, which makes one proposal from the runs alone.")
    writing, target = chosen_writing(flags), chosen_target(flags, for_tasks=True)
    asked = Improvement(
        rounds=flags["rounds"] or Improvement.rounds, **{name: flags[name] for name in ("sealed", "trim", "feedback")}
    )
    record = improve(target, asked, chosen_tasks(flags), chosen_run(flags, target.config), writing)
    finish_run(record, flags)
