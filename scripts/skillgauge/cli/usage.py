from typing import Any

import click

from skillgauge.cli.choosing import chosen_target, skill_option
from skillgauge.cli.html import html_option, write_html
from skillgauge.cli.printing import format_option, show
from skillgauge.cli.values import FILE, options

transcript_options = options(
    click.option("--transcripts", type=FILE, metavar="DIR", help="Read every .jsonl under DIR, in place of your own."),
    click.option("--days", type=click.IntRange(1, 36_500), metavar="N", help="Only the last N days."),
)


@click.command("usage")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=FILE)
@skill_option
@transcript_options
@html_option
@format_option()
def command(**flags: Any) -> None:
    """Show which skills your conversations used, and what to act on. Calls no model, and saves only counts.

    Without PATH it covers all skills that are installed or were used. Exits 3 when there is no conversation to count.

    \b
    Examples:
      skillgauge usage
      skillgauge usage my-plugin --days 30
    """
    from skillgauge.report.usage_text import usage_page
    from skillgauge.usage.command import usage
    from skillgauge.usage.files import TranscriptSource

    if flags["skills"] and not flags["paths"]:
        raise click.UsageError("--skill narrows a PATH. For one installed skill, give its name as PATH.")
    target = chosen_target(flags, components=True) if flags["paths"] else None
    record = usage(target, TranscriptSource(given=flags["transcripts"], days=flags["days"]))
    write_html(flags, record)
    show(record, flags["format"], usage_page)
