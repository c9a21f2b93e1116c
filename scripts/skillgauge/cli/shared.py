"""What every command does the same way: choosing skills, and printing a record with its exit code."""

import json
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import click

from skillgauge.catalog.discover import NoSkills, UnknownSkill, discover, discover_all, join, narrow
from skillgauge.catalog.skill import Target
from skillgauge.report.page import Page
from skillgauge.settings.errors import BadInput, CannotMeasure, Exit
from skillgauge.settings.schemas import Json

Flags = dict[str, Any]
Function = TypeVar("Function", bound=Callable[..., Any])

CI_FORMATS = ("sarif", "github", "junit", "markdown")
FILE = click.Path(path_type=Path, readable=False)
RUN = click.IntRange(1, 10**15)

_EXITS = {"pass": Exit.PASSED, "fail": Exit.FAILED, "unmeasured": Exit.UNMEASURED}


class Number(click.FloatRange):
    """A finite number in a range. People type a percentage or a price with its sign."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        bare: Any = str(value).strip().removesuffix("%").removeprefix("$")
        number: float = super().convert(bare, param, ctx)
        if not abs(number) < float("inf"):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


def options(*decorators: Callable[[Any], Any]) -> Callable[[Function], Function]:
    """Combine click decorators into one, keeping their order in --help."""

    def decorate(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


skill_option = click.option("--skill", "skills", metavar="NAME", multiple=True, help="Only this skill. Repeatable.")
target_options = options(
    click.argument("paths", metavar="[PATH]...", nargs=-1, type=FILE),
    skill_option,
    click.option("--installed", is_flag=True, help="Your own skills and those of your enabled plugins."),
)
apply_option = click.option("--apply", is_flag=True, help="Write the change. Without this, it is only shown.")
since_option = click.option(
    "--since", metavar="REF", help="Only skills changed since a git revision, and affected siblings."
)


def format_option(*more: str) -> Callable[[Function], Function]:
    return click.option(
        "--format", type=click.Choice(["text", "json", *more]), default="text", help="How to print the result."
    )


def chosen_target(flags: Flags, *, for_triggers: bool = False) -> Target:
    """Return the skills that PATH, --installed, --skill and --since choose."""
    paths: Sequence[Path] = flags["paths"]
    if len(paths) == 1 and not os.path.lexists(paths[0]) and len(paths[0].parts) == 1:
        target = _by_name(paths[0].name)
    elif flags.get("installed"):
        targets = [*([discover_all(paths)] if paths else []), *_installed()]
        if not targets:
            raise NoSkills("no installed skills found: no personal skills, and no enabled plugin with skills")
        target = join(targets)
    else:
        target = discover_all(paths or [Path()])
    target = narrow(target, flags["skills"])
    if flags.get("since"):
        from skillgauge.score.since import changed_since

        return changed_since(target, flags["since"], for_triggers=for_triggers)
    return target


def _installed() -> list[Target]:
    from skillgauge.catalog.installed import installed_targets

    return list(installed_targets())


def _by_name(name: str) -> Target:
    with suppress(NoSkills, UnknownSkill):
        return narrow(discover(Path()), [name])
    with suppress(UnknownSkill, CannotMeasure):
        if targets := _installed():
            return narrow(join(targets), [name])
    raise BadInput(f"{name}: no such file or folder, and no skill of that name here or installed")


def finish(record: Json, format: str, page: Callable[[Json], Page]) -> NoReturn:
    """Print a record in a format, and exit by its verdict."""
    show(record, format, page)
    sys.exit(exit_code(record))


def show(record: Json, format: str, page: Callable[[Json], Page]) -> None:
    if format == "json":
        print(json.dumps(record, ensure_ascii=False, check_circular=False), flush=True)
    elif record.get("dry_run"):
        from skillgauge.report.trigger_text import estimate_page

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
    return _EXITS[record.get("status") or record.get("verdict", "pass")]
