from pathlib import Path
from typing import Any

import click

from skillgauge.cli.choosing import place_of
from skillgauge.cli.html import HTML_FILE, check_html_file
from skillgauge.cli.printing import format_option, show
from skillgauge.cli.values import FILE, RUN


@click.command("report")
@click.argument("path", type=FILE, required=False)
@click.option(
    "--run", "runs", type=RUN, metavar="ID", multiple=True, help="Show this run, as it was saved. Repeatable."
)
@click.option(
    "--output",
    "-o",
    "--html",
    type=HTML_FILE,
    metavar="FILE",
    default="skillgauge-report.html",
    show_default=True,
    callback=check_html_file,
    help="The file to write.",
)
@click.option("--open", is_flag=True, help="Open it in your browser.")
@format_option()
def command(**flags: Any) -> None:
    """Write saved runs as one HTML file that works offline. Calls no model.

    It holds today's scores, and the latest run of each kind for each skill at or under PATH, which defaults to the
    current folder.

    \b
    Examples:
      skillgauge report my-plugin --open
      skillgauge report --run 12 --run 15 --output review.html
    """
    import webbrowser

    from skillgauge.history.overview import gather
    from skillgauge.report.history_text import report_page
    from skillgauge.report.html.document import write_report

    record = write_report(flags["output"], gather(flags["path"] and place_of(flags["path"]), flags["runs"]))
    show(record, flags["format"], report_page)
    if flags["open"] and not webbrowser.open(Path(record["file"]).as_uri()):
        click.echo("No browser could be started.", err=True)
