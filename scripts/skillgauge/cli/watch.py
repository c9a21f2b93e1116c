import os
import sys
from pathlib import Path
from typing import Any

import click

from skillgauge.cli.choosing import chosen_target, skill_option
from skillgauge.cli.html import html_option, write_html
from skillgauge.cli.measuring import chosen_evaluation, evaluation_options
from skillgauge.cli.printing import exit_code, format_option, show
from skillgauge.cli.values import FILE, Number
from skillgauge.settings.errors import Exit
from skillgauge.settings.schemas import new_record

_WORST_LAST = (Exit.PASSED, Exit.UNMEASURED, Exit.BAD_INPUT, Exit.FAILED)


@click.command("watch")
@click.argument("paths", metavar="[PATH]...", type=FILE, nargs=-1)
@skill_option
@click.option(
    "--time-limit",
    type=Number(0, 604_800, min_open=True),
    metavar="SECONDS",
    default=3600,
    show_default=True,
    help="For the whole run.",
)
@click.option("--accept", is_flag=True, help="Close open regressions, and take this run as the new baseline.")
@evaluation_options("THRESHOLD")
@html_option
@format_option()
def command(**flags: Any) -> None:
    """Evaluate unattended: strictly, with triggers measured afresh, and silently unless something is wrong.

    Tests for regressions, appends a line to watch.log in the state folder, and posts changed alarms to
    SLACK_WEBHOOK_URL. scripts/run_evals.py runs this command.

    \b
    Examples:
      skillgauge watch ~/code/my-plugin ~/.claude/skills
      THRESHOLD=95 scripts/run_evals.py ~/code/my-plugin --max-cost 2
    """
    from skillgauge.catalog.skill import Target
    from skillgauge.report.page import plain
    from skillgauge.report.watch_text import watch_page
    from skillgauge.score.evaluate import Evaluation
    from skillgauge.watch.unattended import watch

    def prepare(path: Path) -> tuple[Target, Evaluation]:
        target = chosen_target(flags | {"paths": [path]})
        return target, chosen_evaluation(flags, target)

    paths = list(dict.fromkeys(Path(os.path.abspath(path)) for path in flags["paths"] or ["."]))
    records = []
    for record in watch(paths, prepare, time_limit_s=flags["time_limit"], accept=flags["accept"]):
        records.append(record)
        if "error" in record:
            click.echo(f"Error: {plain(record['error'])}", err=True)
        elif flags["format"] == "text" and record.get("verdict") != "pass":
            show(record, "text", watch_page)
    if flags["format"] == "json":
        show(records[0] if len(records) == 1 else new_record("watch") | {"targets": records}, "json", watch_page)
    write_html(flags, *records)
    sys.exit(max((Exit(record.get("exit_code") or exit_code(record)) for record in records), key=_WORST_LAST.index))
