"""Printing a record in the chosen format, and its exit code."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NoReturn, TypeVar

import click

from skillgauge.cli.values import Function
from skillgauge.settings.escapes import escaped, escaped_json

if TYPE_CHECKING:
    from skillgauge.records.common import DryRunRecord
    from skillgauge.report.page import Page

Shown = TypeVar("Shown", bound=Mapping[str, object])
CI_FORMATS = ("sarif", "github", "junit", "markdown")


def format_option(*more: str) -> Callable[[Function], Function]:
    return click.option(
        "--format", type=click.Choice(["text", "json", *more]), default="text", help="How to print the result."
    )


def finish(record: Shown | DryRunRecord, format: str, page: Callable[[Shown], Page]) -> NoReturn:
    """Print a record in a format, and exit by its verdict."""
    from skillgauge.runner.status import exit_code

    show(record, format, page)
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
    else:
        from skillgauge.report import ci

        click.echo((escaped_json if format == "sarif" else escaped)(getattr(ci, format)(record)))


def print_json(record: Mapping[str, object]) -> None:
    print(escaped_json(json.dumps(record, ensure_ascii=False, check_circular=False)), flush=True)


def print_patch(patch: bytes) -> None:
    """A pipe gets the very bytes, so that the patch applies."""
    click.echo(escaped(patch.decode(errors="backslashreplace")) if sys.stdout.isatty() else patch, nl=False)
