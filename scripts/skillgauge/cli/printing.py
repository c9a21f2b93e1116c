"""Printing a record in the chosen format, and its exit code."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, NoReturn

import click

from skillgauge.cli.values import Function
from skillgauge.settings.errors import Exit
from skillgauge.settings.schemas import Json, result_of

if TYPE_CHECKING:
    from skillgauge.report.page import Page

CI_FORMATS = ("sarif", "github", "junit", "markdown")


_EXITS = {"pass": Exit.PASSED, "fail": Exit.FAILED, "unmeasured": Exit.UNMEASURED}


def format_option(*more: str) -> Callable[[Function], Function]:
    return click.option(
        "--format", type=click.Choice(["text", "json", *more]), default="text", help="How to print the result."
    )


def finish(record: Json, format: str, page: Callable[[Json], Page]) -> NoReturn:
    """Print a record in a format, and exit by its verdict."""
    show(record, format, page)
    sys.exit(exit_code(record))


def show(record: Json, format: str, page: Callable[[Json], Page]) -> None:
    if format == "json":
        print(json.dumps(record, ensure_ascii=False, check_circular=False), flush=True)
    elif record.get("dry_run"):
        from skillgauge.report.run_text import estimate_page

        click.echo(estimate_page(record))
    elif "shard" in record:
        click.echo(
            f"Shard {record['shard']['index']}/{record['shard']['count']} is saved. It has no verdict by itself."
        )
        click.echo(
            "Next: run this again with --format json, which reuses it, and give every shard to `skillgauge merge`."
        )
    elif format == "text":
        click.echo(page(record))
    else:
        from skillgauge.report import ci

        click.echo(getattr(ci, format)(record))


def exit_code(record: Json) -> Exit:
    return _EXITS[result_of(record)]
