from typing import Any

import click

from skillgauge.cli.choosing import chosen_target, target_options
from skillgauge.cli.help import Command
from skillgauge.cli.measuring import chosen_run, judge_options, run_options
from skillgauge.cli.printing import finish, format_option


@click.command("draft", cls=Command)
@target_options
@click.option("--purpose", default="", metavar="TEXT", help="What the skill is for, in your words.")
@click.option(
    "--count",
    type=click.IntRange(2, 100),
    metavar="N",
    help="Trigger cases to write for each skill. Half should fire it.  [default: 20]",
)
@click.option(
    "--untested", is_flag=True, help="Write only task cases, for the instructions that `explain` found untested."
)
@judge_options
@run_options
@format_option()
def command(**flags: Any) -> None:
    """Write about twenty trigger cases and a few task cases for each skill that has none, into new files.

    \b
    Examples:
      skillgauge cases draft my-plugin
      skillgauge cases draft my-plugin --count 8 --dry-run
      skillgauge cases draft skills/pdf --purpose "Fills in government forms"
    """
    from skillgauge.improve.draft import draft
    from skillgauge.improve.untested import draft_untested
    from skillgauge.report.cases_text import draft_page

    if flags["untested"] and flags["purpose"]:
        raise click.UsageError("--untested drafts from the instructions, so it does not go with --purpose.")
    if flags["untested"] and flags["count"]:
        raise click.UsageError("--untested drafts no trigger case, so it does not go with --count.")
    target = chosen_target(flags)
    run = chosen_run(flags, target.config)
    if flags["untested"]:
        record = draft_untested(target, run)
    else:
        record = draft(target, flags["purpose"], run, named=bool(flags["skills"]), count=flags["count"])
    finish(record, flags["format"], draft_page)
