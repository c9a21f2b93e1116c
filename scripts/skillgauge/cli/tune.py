from typing import Any

import click

from skillgauge.cli.choosing import chosen_target, target_options
from skillgauge.cli.html import html_option, write_html
from skillgauge.cli.measuring import (
    chosen_run,
    chosen_trigger,
    judge_options,
    run_options,
    trigger_options,
)
from skillgauge.cli.printing import finish, format_option
from skillgauge.cli.values import apply_option


@click.command("tune")
@target_options
@click.option(
    "--rounds", type=click.IntRange(1, 20), metavar="N", default=5, show_default=True, help="Proposals to try."
)
@apply_option
@trigger_options()
@judge_options
@run_options
@html_option
@format_option()
def command(**flags: Any) -> None:
    """Search for a description that triggers better, and confirm it on unseen cases. Needs five cases of each label.

    \b
    Examples:
      skillgauge tune skills/pdf
      skillgauge tune skills/pdf --apply
    """
    from skillgauge.improve.tune import tune
    from skillgauge.report.rounds_text import tune_page

    target = chosen_target(flags)
    options = (chosen_trigger(flags, target), chosen_run(flags, target.config))
    record = tune(target, *options, rounds=flags["rounds"], apply=flags["apply"])
    write_html(flags, record)
    finish(record, flags["format"], tune_page)
