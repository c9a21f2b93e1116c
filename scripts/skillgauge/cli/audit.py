from typing import Any

import click

from skillgauge.cli.choosing import chosen_target, target_options
from skillgauge.cli.help import Command
from skillgauge.cli.measuring import chosen_run, chosen_trigger, run_options, strict_cases_option, trigger_options
from skillgauge.cli.printing import finish, format_option


@click.command("audit", cls=Command)
@target_options
@click.option("--offline", is_flag=True, help="Only read the cases, and call no model.")
@trigger_options()
@run_options
@strict_cases_option
@format_option()
def command(**flags: Any) -> None:
    """Find out whether the trigger cases can fail at all, by breaking copies of each skill on purpose.

    Exits 1 when a breakage goes unnoticed, or when a skill has no case that should fire it.

    \b
    Examples:
      skillgauge cases audit my-plugin --offline
      skillgauge cases audit my-plugin --skill pdf
    """
    from skillgauge.improve.audit import audit
    from skillgauge.report.audit_text import audit_page

    target = chosen_target(flags)
    record = audit(target, chosen_trigger(flags, target), chosen_run(flags, target.config), offline=flags["offline"])
    finish(record, flags["format"], audit_page)
