import sys
from typing import Any

import click

from skillgauge.cli.measuring import chosen_evaluation, evaluation_options
from skillgauge.cli.shared import FILE, chosen_target, finish, format_option, skill_option
from skillgauge.report.score_text import score_page
from skillgauge.settings.errors import Exit, SkillgaugeError
from skillgauge.watch.unattended import log, watch


@click.command("watch")
@click.argument("path", type=FILE, default=".")
@skill_option
@evaluation_options("THRESHOLD")
@format_option()
def command(**flags: Any) -> None:
    """Evaluate unattended: strictly, with triggers measured afresh, and silently unless something is wrong.

    Appends one line to watch.log in the state folder. scripts/run_evals.py runs this command.

    \b
    Examples:
      skillgauge watch ~/code/my-plugin
      THRESHOLD=95 scripts/run_evals.py ~/code/my-plugin --max-cost 2
    """
    try:
        target = chosen_target(flags | {"paths": [flags["path"].absolute()]})
        record = watch(target, chosen_evaluation(flags, target))
    except SkillgaugeError as error:
        log(flags["path"].absolute(), f"score=unmeasured result=error ({error})")
        raise
    if record.get("verdict") == "pass" and flags["format"] == "text":
        sys.exit(Exit.PASSED)
    finish(record, flags["format"], score_page)
