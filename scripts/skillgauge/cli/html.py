"""The options that name an HTML report to write."""

import os
from collections.abc import Mapping
from pathlib import Path

import click

from skillgauge.cli.values import Flags, OutputPath
from skillgauge.text.phrases import shown

HTML_FILE = OutputPath(path_type=Path, dir_okay=False, readable=False, writable=True)


def check_html_file(context: click.Context, option: click.Parameter, file: Path | None) -> Path | None:
    """Refuse a file that the report cannot be written to, before anything is measured or paid for."""
    if file and os.path.islink(file):
        raise click.BadParameter(
            f"{file} is a link, so nothing is written through it. Remove it, or name another file."
        )
    if file and not file.parent.is_dir():
        raise click.BadParameter(f"there is no folder {file.parent}.")
    if file and file.exists() and file.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter(f"{file} exists and is not an .html file, so it is not replaced.")
    return file


html_option = click.option(
    "--html", type=HTML_FILE, metavar="FILE", callback=check_html_file, help="Also write the result as an HTML report."
)


def write_html(flags: Flags, *records: Mapping[str, object]) -> None:
    """Write the report that --html asks for, from the runs that these records were saved as."""
    if not flags["html"]:
        return
    from skillgauge.history.overview import gather
    from skillgauge.history.selection import has_view
    from skillgauge.report.html.document import write_report
    from skillgauge.report.page import plain

    if run_ids := [run for record in records if has_view(record) and isinstance(run := record["run"], int)]:
        write_report(flags["html"], gather(None, run_ids))
    else:
        click.echo(f"{plain(shown(flags['html']))} was not written: there is no whole result to show.", err=True)
