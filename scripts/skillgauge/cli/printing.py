"""Printing or saving a record in the chosen format, and its exit code.

Every format is masked here, so no view has to mask anything. That holds for the terminal's text too, since CI keeps it
in a log.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, cast

import click

from skillgauge.cli.html import write_html
from skillgauge.cli.values import Flags, Function, OutputPath, options
from skillgauge.text.escapes import escaped, escaped_json
from skillgauge.text.masking import masked

if TYPE_CHECKING:
    from skillgauge.records.common import DryRunRecord
    from skillgauge.records.saved import SavedRecord
    from skillgauge.report.omissions import CheckedRecord
    from skillgauge.report.page import Page

Shown = TypeVar("Shown", bound=Mapping[str, object])
CI_FORMATS = ("sarif", "github", "junit", "markdown")


def format_option(*more: str) -> Callable[[Function], Function]:
    """Return --format, --all and --save-json, with which one run gives two formats."""
    chooser = click.option(
        "--format", type=click.Choice(["text", "json", *more]), default="text", help="How to print the result."
    )
    saver = click.option(
        "--save-json",
        type=OutputPath(dir_okay=False, path_type=Path),
        metavar="FILE",
        expose_value=False,
        callback=lambda context, _, file: context.meta.update(save_json=file),
        help="Also write the result as JSON.",
    )
    unfolder = click.option(
        "--all",
        is_flag=True,
        expose_value=False,
        callback=lambda context, _, given: context.meta.update(all=given or context.meta.get("all")),
        help="Print everything, even if it takes more than one screen.",
    )
    return options(chooser, unfolder, saver)


def finish_run(record: SavedRecord | DryRunRecord, flags: Flags) -> NoReturn:
    """Write what --html and --export ask for, and `finish` with the page that `history --show` prints too."""
    from skillgauge.records.common import is_dry_run
    from skillgauge.report.pages import page_of
    from skillgauge.report.workspace import export

    write_html(flags, record)
    if flags.get("export") and not is_dry_run(record):
        assert record["command"] == "benchmark" or record["command"] == "compare"
        record["exported"] = str(export(record, flags["export"]))
    finish(record, flags["format"], page_of)


def finish(record: Shown | DryRunRecord, format: str, page: Callable[[Shown], Page]) -> NoReturn:
    """Print a record in a format, and exit by its verdict."""
    from skillgauge.experiment.status import exit_code

    show(record, format, page)
    sys.exit(exit_code(record))


def show(
    record: Shown | DryRunRecord, format: str, page: Callable[[Shown], Page], for_json: Callable[[Any], Any] = dict
) -> None:
    if format == "json":
        print_json(for_json(record))
    # One screen of text is far quicker to search for secrets than a record of thousands of skills.
    elif format == "text" and masked(text := _rendered(record, format, page)) == text:
        click.echo(text)
    else:
        click.echo(_rendered(masked(record), format, page))
    if file := click.get_current_context().meta.get("save_json"):
        write_view(file, json.dumps, for_json(record))


def _rendered(record: Shown | DryRunRecord, format: str, page: Callable[[Shown], Page]) -> str:
    from skillgauge.records.common import is_dry_run

    if is_dry_run(record):
        from skillgauge.report.run_text import estimate_page

        return str(estimate_page(record))
    if isinstance(shard := record.get("shard"), dict):
        return (
            f"Shard {shard['index']}/{shard['count']} is saved. It has no verdict by itself.\n"
            "Next: run this again with --format json, which reuses it, and give every shard to `skillgauge merge`."
        )
    if format == "text":
        return str(page(record))
    if format == "markdown":
        from skillgauge.report.markdown import markdown

        return markdown(cast("CheckedRecord", record))
    from skillgauge.report import ci

    return (escaped_json if format == "sarif" else escaped)(getattr(ci, format)(record))


def write_view(file: Path, view: Callable[[Shown], str], record: Shown) -> None:
    """Write a view of a record to the file that a flag names, and the folders on the way to it."""
    from skillgauge.settings.files import create_files, replace_file

    data = view(masked(record)).encode()
    if os.path.lexists(file):
        replace_file(file, data)
    else:
        create_files({file: data})


def print_json(record: Mapping[str, object]) -> None:
    print(escaped_json(json.dumps(masked(record), ensure_ascii=False, check_circular=False)), flush=True)


def print_patch(patch: bytes) -> None:
    """Print a patch. A terminal gets it escaped, and a pipe gets the exact bytes, so that it still applies."""
    click.echo(escaped(patch.decode(errors="backslashreplace")) if sys.stdout.isatty() else patch, nl=False)
