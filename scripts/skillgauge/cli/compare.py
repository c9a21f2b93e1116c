import os
from pathlib import Path
from typing import Any

import click

from skillgauge.cli.choosing import place_of, skill_option
from skillgauge.cli.help import Command
from skillgauge.cli.hosts import host_options
from skillgauge.cli.html import html_option
from skillgauge.cli.measuring import (
    cases_option,
    chosen_run,
    judge_options,
    scene_options,
    scheduler_options,
    strict_option,
)
from skillgauge.cli.printing import finish_run, format_option
from skillgauge.cli.tasks import chosen_tasks, export_option, task_options
from skillgauge.cli.values import FILE

_WORST_FIRST = ("never", "old", "leans-old", "inconclusive", "leans-new")


@click.command("compare", cls=Command)
@click.argument("old", type=click.Path(readable=False))
@click.argument("new", type=click.Path(readable=False))
@click.argument("path", type=FILE, required=False)
@skill_option
@cases_option
@click.option(
    "--prompt",
    "prompts",
    metavar="TEXT",
    multiple=True,
    help="Compare on this task, in place of the cases. Repeatable.",
)
@click.option(
    "--fail-on",
    type=click.Choice(_WORST_FIRST),
    default="leans-old",
    show_default=True,
    help="Exit 1 on this verdict or a worse one. leans-old means that the old version looks better, without proof.",
)
@click.option("--seed", type=int, help="Decides which side is shown first.  [default: random]")
@task_options
@scene_options
@export_option
@judge_options
@host_options
@scheduler_options
@html_option
@strict_option
@format_option()
def command(**flags: Any) -> None:
    """Run two versions of a skill on the same prompts, and ask a judge that does not know which is new.

    OLD and NEW are folders, git revisions, or folders of saved outputs. For two revisions, PATH names the skill.

    \b
    Examples:
      skillgauge compare HEAD~1 skills/research
      skillgauge compare v1.0 main skills/research --force-skill
      skillgauge compare before/ after/ --prompt "Summarise the report"
    """
    from skillgauge.compare.command import Comparison, compare
    from skillgauge.settings.config import load_config

    asked = Comparison(
        old=flags["old"],
        new=flags["new"] if flags["path"] else _folder_if_a_name(flags["new"]),
        path=flags["path"] and place_of(flags["path"]),
        skills=flags["skills"],
        prompts=flags["prompts"],
        seed=flags["seed"],
        fail_on=_WORST_FIRST[1 : _WORST_FIRST.index(flags["fail_on"]) + 1],
    )
    config = load_config(Path(os.path.abspath(asked.path or (asked.new if os.path.isdir(asked.new) else "."))))
    record = compare(asked, chosen_tasks(flags), chosen_run(flags, config))
    finish_run(record, flags)


def _folder_if_a_name(side: str) -> str:
    """A folder or a revision comes before a skill of the same name."""
    from skillgauge.compare.versions import is_revision

    if os.path.exists(side) or is_revision(side):
        return side
    folder = place_of(Path(side))
    return side if folder == Path(side) else str(folder)
