from pathlib import Path
from typing import Any

import click

from skillgauge.cli.choosing import place_of
from skillgauge.cli.help import Command
from skillgauge.cli.html import html_option
from skillgauge.cli.measuring import chosen_run, judge_options, scheduler_options
from skillgauge.cli.printing import finish_run, format_option
from skillgauge.cli.values import FILE, OutputPath, Percentage
from skillgauge.profile.options import MOST_PER_AXIS, ProfileOptions


@click.command("profile", cls=Command)
@click.argument("file", type=FILE)
@click.option("--prompts", type=FILE, metavar="FILE", help="Your own test prompts: YAML or JSON, a list for each axis.")
@click.option(
    "--save-prompts",
    type=OutputPath(path_type=Path, readable=False),
    metavar="FILE",
    help="Write the test prompts to a new file, for --prompts.",
)
@click.option(
    "--per-axis",
    type=click.IntRange(1, MOST_PER_AXIS),
    metavar="N",
    default=ProfileOptions.per_axis,
    show_default=True,
    help="Test prompts to draft for each axis.",
)
@click.option(
    "--runs",
    type=click.IntRange(1, 50),
    metavar="N",
    default=ProfileOptions.runs,
    show_default=True,
    help="Repeats of each prompt.",
)
@click.option(
    "--variance", is_flag=True, help="Judge the same replies again, to see whether the judge or the replies vary more."
)
@click.option(
    "--min-score",
    type=Percentage(),
    metavar="SCORE",
    default=ProfileOptions.min_score,
    show_default=True,
    help="Fail when an axis is below this.",
)
@judge_options
@scheduler_options
@html_option
@format_option()
def command(**flags: Any) -> None:
    """Run a system prompt, agent or skill against test prompts, and score it from 0 to 100 on six axes.

    \b
    Examples:
      skillgauge profile prompt.md --dry-run
      skillgauge profile agents/support.md --save-prompts prompts.yaml
      skillgauge profile skills/pdf --prompts prompts.yaml --variance
    """
    from skillgauge.profile.command import profile
    from skillgauge.profile.instructions import load_instructions
    from skillgauge.settings.config import load_config

    if flags["variance"] and flags["runs"] < 2:
        raise click.UsageError("--variance compares repeats, so it needs --runs 2 or more.")
    instructions = load_instructions(place_of(flags["file"]))
    options = ProfileOptions(
        prompts_file=flags["prompts"],
        save_to=flags["save_prompts"],
        **{name: flags[name] for name in ("per_axis", "runs", "variance", "min_score")},
    )
    record = profile(instructions, options, chosen_run(flags, load_config(instructions.file.parent)))
    finish_run(record, flags)
