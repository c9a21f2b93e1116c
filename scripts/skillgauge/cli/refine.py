import os
from pathlib import Path
from typing import Any

import click

from skillgauge.cli.choosing import place_of
from skillgauge.cli.help import Command
from skillgauge.cli.html import html_option
from skillgauge.cli.measuring import chosen_run, judge_options, run_options
from skillgauge.cli.printing import finish_run, format_option
from skillgauge.cli.tasks import allow_tools_option, chosen_tasks
from skillgauge.cli.values import FILE, apply_option
from skillgauge.improve.options import Refinement


@click.command("refine", cls=Command)
@click.argument("file", type=FILE)
@click.option("--rubric", default="", metavar="TEXT|FILE", help="What the critic looks for.  [default: fits the text]")
@click.option("--feedback", type=FILE, metavar="FILE", help="Your comments, as the HTML report exports them.")
@click.option(
    "--target",
    type=click.IntRange(1, 10),
    metavar="SCORE",
    default=Refinement.target,
    show_default=True,
    help="Stop at this score.",
)
@click.option(
    "--rounds",
    type=click.IntRange(1, 20),
    metavar="N",
    default=Refinement.rounds,
    show_default=True,
    help="Revisions to try.",
)
@apply_option
@allow_tools_option
@judge_options
@run_options
@html_option
@format_option()
def command(**flags: Any) -> None:
    """Revise a skill, an agent prompt or any text in rounds with a critic. Frontmatter is left alone.

    \b
    Examples:
      skillgauge refine skills/pdf --feedback feedback.json
      skillgauge refine announcement.md --rubric "Under 150 words, with no jargon" --apply
    """
    from skillgauge.improve.refine import refine
    from skillgauge.settings.config import load_config
    from skillgauge.settings.files import read_text

    path, rubric = Path(os.path.abspath(place_of(flags["file"]))), flags["rubric"]
    # One word with a suffix is a file name, so that a mistyped one is an error and not a rubric.
    is_file = os.path.isfile(rubric) or (len(rubric.split()) == 1 and rubric.endswith((".md", ".txt")))
    asked = Refinement(
        path=path,
        rubric=read_text(rubric) if is_file else rubric,
        **{name: flags[name] for name in ("feedback", "target", "rounds", "apply")},
    )
    record = refine(asked, chosen_tasks(flags), chosen_run(flags, load_config(path if path.is_dir() else path.parent)))
    finish_run(record, flags)
