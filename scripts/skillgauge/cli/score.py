from pathlib import Path
from typing import Any

import click

from skillgauge.cli.choosing import chosen_target, shared_option, since_option, target_options
from skillgauge.cli.gating import baseline_options, chosen_gate, gate_option
from skillgauge.cli.help import Command
from skillgauge.cli.html import html_option
from skillgauge.cli.printing import CI_FORMATS, finish, format_option, write_view
from skillgauge.cli.values import OutputPath


@click.command("score", cls=Command)
@target_options
@since_option
@shared_option
@gate_option
@click.option(
    "--model", metavar="MODEL", help="Count the trigger results of this model.  [default: your own, else the latest]"
)
@baseline_options
@click.option(
    "--badge",
    type=OutputPath(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Also write the lowest score as an SVG badge.",
)
@html_option
@format_option(*CI_FORMATS)
def command(**flags: Any) -> None:
    """Score each skill from 0 to 100, from its files and from saved results that are up to date. Calls no model.

    \b
    Examples:
      skillgauge score my-plugin
      skillgauge score --installed --gate 0
      skillgauge score my-plugin --model haiku
      skillgauge score --baseline .skillgauge-baseline.json --update-baseline
    """
    from skillgauge.report.score_text import score_page
    from skillgauge.score.offline import score

    target = chosen_target(flags, components=True)  # a plugin with no skill may still run hooks
    record = score(target, chosen_gate(flags, target))
    if flags["badge"]:
        from skillgauge.report.badge import badge

        write_view(flags["badge"], badge, record)
    if flags["html"]:
        from skillgauge.history.overview import gather
        from skillgauge.report.html.document import write_report

        write_report(flags["html"], gather(target.root, scored=(target, record)))
    finish(record, flags["format"], score_page)
