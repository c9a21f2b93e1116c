from pathlib import Path
from typing import Any

import click

from skillgauge.cli.shared import FILE, RUN, Flags, format_option, show
from skillgauge.report.page import Page, counted, plain
from skillgauge.settings.files import shown
from skillgauge.settings.schemas import Json

_OUTPUT = click.Path(path_type=Path, dir_okay=False, readable=False, writable=True)


def _in_a_folder(context: click.Context, option: click.Parameter, file: Path | None) -> Path | None:
    """Refuse before anything is measured or paid for."""
    if file and not file.parent.is_dir():
        raise click.BadParameter(f"there is no folder {file.parent}.")
    if file and file.exists() and file.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter(f"{file} exists and is not an .html file, so it is not replaced.")
    return file


html_option = click.option(
    "--html", type=_OUTPUT, metavar="FILE", callback=_in_a_folder, help="Also write the result as an HTML report."
)


def write_html(flags: Flags, *records: Json) -> None:
    """Write the report that --html asks for, from the runs that these records were saved as."""
    if not flags["html"]:
        return
    from skillgauge.report.html.document import write_report
    from skillgauge.report.html.selection import has_view

    if run_ids := [record["run"] for record in records if has_view(record)]:
        write_report(flags["html"], None, run_ids)
    else:
        click.echo(f"{plain(shown(flags['html']))} was not written: there is no whole result to show.", err=True)


@click.command("report")
@click.argument("path", type=FILE, required=False)
@click.option("--run", "runs", type=RUN, metavar="ID", multiple=True, help="This run, as it was saved. Repeatable.")
@click.option(
    "--output",
    "-o",
    type=_OUTPUT,
    metavar="FILE",
    default="skillgauge-report.html",
    show_default=True,
    callback=_in_a_folder,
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

    from skillgauge.report.html.document import write_report

    record = write_report(flags["output"], flags["path"], flags["runs"])
    show(record, flags["format"], _page)
    if flags["open"] and not webbrowser.open(Path(record["file"]).as_uri()):
        click.echo("No browser could be started.", err=True)


def _page(record: Json) -> Page:
    page = Page()
    held = f"{counted(record['skills'], 'skill')} and {counted(len(record['runs']), 'run')}"
    page.say(f"Wrote {shown(record['file'])}: {held}", bold=True)
    page.next_step("open it in a browser." if record["runs"] else "`skillgauge evaluate` adds measurements to it.")
    return page
