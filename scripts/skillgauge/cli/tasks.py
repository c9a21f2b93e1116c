"""The options of commands that run whole tasks."""

from collections.abc import Callable, Sequence
from pathlib import Path

import click

from skillgauge.cli.values import Flags, Function, OutputPath, names_in, options
from skillgauge.grading.options import TaskOptions


def _tools(context: click.Context, option: click.Parameter, values: Sequence[str]) -> tuple[str, ...]:
    from skillgauge.records.transcript import GRANTABLE_TOOLS

    known = {tool.lower(): tool for tool in GRANTABLE_TOOLS}
    words = names_in(values)
    if unknown := [word for word in words if word.lower() not in known]:
        raise click.BadParameter(f"{unknown[0]} is not one of {', '.join(GRANTABLE_TOOLS)}. Name whole tools only.")
    return tuple(dict.fromkeys(known[word.lower()] for word in words))


allow_tools_option = click.option(
    "--allow-tools",
    metavar="TOOLS",
    multiple=True,
    callback=_tools,
    help="Allow Bash, WebFetch or WebSearch in tasks and follow-up trials, with commas between.",
)
force_skill_option = click.option(
    "--force-skill", is_flag=True, help="Load the skill in every task run, whether or not it would fire."
)
task_options = options(
    allow_tools_option,
    force_skill_option,
    click.option("--max-turns", type=click.IntRange(1, 200), metavar="N", help="Turns a task may take.  [default: 40]"),
)
export_option = click.option(
    "--export",
    type=OutputPath(path_type=Path, file_okay=False),
    metavar="DIR",
    help="Also write a skill-creator workspace.",
)


def task_runs_option(usual: int) -> Callable[[Function], Function]:
    text = f"Runs per case with the skill, and as many without.  [default: {usual}]"
    return click.option("--runs", type=click.IntRange(1, 50), metavar="N", help=text)


def chosen_tasks(flags: Flags) -> TaskOptions:
    points = flags.get("min_uplift")
    return TaskOptions(
        runs=flags.get("runs"),
        max_turns=flags.get("max_turns"),
        allow_tools=flags["allow_tools"],
        force_skill=flags.get("force_skill", False),
        case_files=flags.get("case_files", ()),
        min_uplift=points if points is None or abs(points) < 1 else points / 100,
    )
