"""Printing a record in the chosen format, and its exit code."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn, TypeVar, cast

import click

from skillgauge.cli.values import Function, OutputPath, options
from skillgauge.settings.escapes import escaped, escaped_json

if TYPE_CHECKING:
    from skillgauge.records.common import DryRunRecord
    from skillgauge.report.omissions import CheckedRecord
    from skillgauge.report.page import Page

Shown = TypeVar("Shown", bound=Mapping[str, object])
CI_FORMATS = ("sarif", "github", "junit", "markdown")


def format_option(*more: str) -> Callable[[Function], Function]:
    """A command that CI runs can save its JSON too, so that one run, paid for once, gives two formats."""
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
        help="Print everything, and not one screen.",
    )
    return options(chooser, unfolder, *([saver] if "github" in more else []))


def finish(record: Shown | DryRunRecord, format: str, page: Callable[[Shown], Page]) -> NoReturn:
    """Print a record in a format, and exit by its verdict."""
    from skillgauge.runner.status import exit_code

    show(record, format, page)
    if file := click.get_current_context().meta.get("save_json"):
        write_output(file, json.dumps(record))
    sys.exit(exit_code(record))


def show(record: Shown | DryRunRecord, format: str, page: Callable[[Shown], Page]) -> None:
    from skillgauge.records.common import is_dry_run

    if format == "json":
        print_json(record)
    elif is_dry_run(record):
        from skillgauge.report.run_text import estimate_page

        click.echo(estimate_page(record))
    elif isinstance(shard := record.get("shard"), dict):
        click.echo(f"Shard {shard['index']}/{shard['count']} is saved. It has no verdict by itself.")
        click.echo(
            "Next: run this again with --format json, which reuses it, and give every shard to `skillgauge merge`."
        )
    elif format == "text":
        click.echo(page(record))
    elif format == "markdown":
        from skillgauge.report.markdown import markdown

        click.echo(markdown(cast("CheckedRecord", record)))
    else:
        from skillgauge.report import ci

        click.echo((escaped_json if format == "sarif" else escaped)(getattr(ci, format)(record)))


def write_output(file: Path, text: str) -> None:
    """Write a file that a flag names, and the folders on the way to it."""
    from skillgauge.settings.files import create_files, replace_file

    if os.path.lexists(file):
        replace_file(file, text.encode())
    else:
        create_files({file: text.encode()})


def print_json(record: Mapping[str, object]) -> None:
    print(escaped_json(json.dumps(record, ensure_ascii=False, check_circular=False)), flush=True)


def print_patch(patch: bytes) -> None:
    """A pipe gets the very bytes, so that the patch applies."""
    click.echo(escaped(patch.decode(errors="backslashreplace")) if sys.stdout.isatty() else patch, nl=False)
