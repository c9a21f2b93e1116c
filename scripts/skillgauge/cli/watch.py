import os
import sys
from pathlib import Path
from typing import Any

import click

from skillgauge.cli.choosing import chosen_target, skill_option
from skillgauge.cli.help import Command
from skillgauge.cli.html import html_option, write_html
from skillgauge.cli.measuring import chosen_evaluation, evaluation_options
from skillgauge.cli.printing import format_option, print_json, show
from skillgauge.cli.values import FILE, Number
from skillgauge.settings.errors import Exit

_WORST_LAST = (Exit.PASSED, Exit.UNMEASURED, Exit.BAD_INPUT, Exit.FAILED, Exit.INTERNAL_ERROR)


@click.command("watch", cls=Command)
@click.argument("paths", metavar="[PATH]...", type=FILE, nargs=-1)
@skill_option
@click.option(
    "--time-limit",
    type=Number(0, 604_800, min_open=True),
    metavar="SECONDS",
    default=3600,
    show_default=True,
    help="The time limit for the whole run.",
)
@click.option("--accept", is_flag=True, help="Accept that a skill got worse, and compare with this run from now on.")
@evaluation_options("THRESHOLD")
@html_option
@format_option()
def command(**flags: Any) -> None:
    """Run `evaluate --strict` unattended, with new trigger trials. It stays silent unless something is wrong.

    Tests for regressions, appends a line to watch.log in the state folder, and posts changed alarms to
    SLACK_WEBHOOK_URL. scripts/run_evals.py runs this command.

    \b
    Examples:
      skillgauge watch ~/code/my-plugin ~/.claude/skills
      THRESHOLD=95 scripts/run_evals.py ~/code/my-plugin --max-cost 2
    """
    from skillgauge.catalog.target import Target
    from skillgauge.experiment.status import exit_code
    from skillgauge.records.common import is_dry_run
    from skillgauge.records.watch import is_error
    from skillgauge.report.page import plain
    from skillgauge.report.watch_text import is_worth_showing, watch_page
    from skillgauge.score.evaluate import Evaluation
    from skillgauge.watch.unattended import watch

    def prepare(path: Path) -> tuple[Target, Evaluation]:
        target = chosen_target(flags | {"paths": [path]}, components=True)
        return target, chosen_evaluation(flags, target)

    paths = list(dict.fromkeys(Path(os.path.abspath(path)) for path in flags["paths"] or ["."]))
    records = []
    for record in watch(paths, prepare, time_limit_s=flags["time_limit"], accept=flags["accept"]):
        records.append(record)
        if is_error(record):
            click.echo(f"Error: {plain(record['error'])}", err=True)
        elif flags["format"] == "text" and (is_dry_run(record) or is_worth_showing(record)):
            show(record, "text", watch_page)
    if flags["format"] == "json":
        print_json(records[0] if len(records) == 1 else {"schema_version": 1, "command": "watch", "targets": records})
    write_html(flags, *records)
    codes = (Exit(record["exit_code"]) if is_error(record) else exit_code(record) for record in records)
    sys.exit(max(codes, key=_WORST_LAST.index))
