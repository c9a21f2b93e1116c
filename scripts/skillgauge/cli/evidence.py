from typing import Any

import click

from skillgauge.cli.choosing import chosen_target, skill_option
from skillgauge.cli.printing import finish, format_option
from skillgauge.cli.values import FILE


@click.group("evidence")
def command() -> None:
    """Share what was measured with other machines and CI."""


@command.command("export")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=FILE)
@skill_option
@format_option()
def export(**flags: Any) -> None:
    """Write the skills' trigger and judged results to .skillgauge/evidence.jsonl, to be committed. Calls no model.

    `score`, `evaluate` and the start-up line then read it on any machine. Other people's lines are kept, unless you
    have a later result.

    \b
    Example:
      skillgauge evidence export my-plugin
    """
    from skillgauge.report.evidence_text import export_page
    from skillgauge.score.export import export_evidence

    finish(export_evidence(chosen_target(flags)), flags["format"], export_page)
