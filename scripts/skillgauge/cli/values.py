"""The types of value that options take, and how commands share options."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from skillgauge.improve.options import Writing

Flags = dict[str, Any]
Function = TypeVar("Function", bound=Callable[..., Any])

FILE = click.Path(path_type=Path, readable=False)
RUN = click.IntRange(1, 10**15)


class Number(click.FloatRange):
    """A finite number in a range. People type a percentage or a price with its sign."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        bare: Any = str(value).strip().removesuffix("%").removeprefix("$")
        number: float = super().convert(bare, param, ctx)
        if not abs(number) < float("inf"):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


class Percentage(Number):
    """A number from 0 to 100. A fraction such as 0.9 is refused."""

    def __init__(self) -> None:
        super().__init__(0, 100)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        from skillgauge.settings.config import mistaken_fraction

        percent = super().convert(value, param, ctx)
        if problem := mistaken_fraction(percent):
            self.fail(f"it {problem}", param, ctx)
        return percent


class OutputPath(click.Path):
    """A place to write. A link that leads out is refused before anything is measured or paid for."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        from skillgauge.settings.files import refuse_writing_out

        if not (ctx and ctx.resilient_parsing):
            refuse_writing_out(Path(value))
        return super().convert(value, param, ctx)


def options(*decorators: Callable[[Any], Any]) -> Callable[[Function], Function]:
    """Combine click decorators into one, keeping their order in --help."""

    def decorate(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


apply_option = click.option("--apply", is_flag=True, help="Write the change. Without this, it is only shown.")
writing_options = options(
    click.option("--apply", is_flag=True, help="Write the change if it is proven. Without this, it is only shown."),
    click.option(
        "--unproven", is_flag=True, help="With --apply, also write an unproven change that made no case worse."
    ),
)


def chosen_writing(flags: Flags) -> Writing:
    if flags["unproven"] and not flags["apply"]:
        raise click.UsageError("--unproven goes with --apply.")
    return Writing(apply=flags["apply"], unproven=flags["unproven"])


def names_in(values: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(" ".join(values).replace(",", " ").split()))
