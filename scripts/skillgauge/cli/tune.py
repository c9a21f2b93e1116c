from typing import Any

import click

from skillgauge.cli.choosing import chosen_target, place_of, target_options
from skillgauge.cli.help import Command
from skillgauge.cli.html import html_option
from skillgauge.cli.measuring import (
    chosen_run,
    chosen_trigger,
    judge_options,
    run_options,
    strict_cases_option,
    trigger_options,
)
from skillgauge.cli.printing import finish_run, format_option
from skillgauge.cli.values import chosen_writing, writing_options


@click.command("tune", cls=Command)
@target_options
@click.option(
    "--rounds", type=click.IntRange(1, 20), metavar="N", default=5, show_default=True, help="Proposals to try."
)
@writing_options
@trigger_options()
@judge_options
@run_options
@html_option
@strict_cases_option
@format_option()
def command(**flags: Any) -> None:
    """Search for a description that triggers better, and test it on cases that the search never saw.

    It needs five cases that should fire the skill, and five that should not.
    Name two skills that take each other's prompts to revise both.

    \b
    Examples:
      skillgauge tune skills/pdf
      skillgauge tune skills/pdf --apply
      skillgauge tune pdf sheets
    """
    from skillgauge.improve.descriptions.command import tune

    paths = [place_of(path) for path in flags["paths"]] if flags["paths"][1:] else flags["paths"]
    writing, target = chosen_writing(flags), chosen_target({**flags, "paths": paths})
    options = (chosen_trigger(flags, target), chosen_run(flags, target.config))
    record = tune(target, *options, writing, rounds=flags["rounds"])
    finish_run(record, flags)
