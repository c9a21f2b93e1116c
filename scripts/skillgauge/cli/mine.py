import re
import shlex
from functools import partial
from pathlib import Path
from typing import Any

import click

from skillgauge.cli.choosing import chosen_target, place_of, skill_option
from skillgauge.cli.printing import format_option, show
from skillgauge.cli.usage import transcript_options

_LIMIT = 25
_ID = re.compile(r"[0-9a-f]{8},?")


@click.command("mine")
@click.argument("words", metavar="[PATH]", nargs=-1, type=click.Path(readable=False))
@skill_option
@transcript_options
@click.option(
    "--limit",
    type=click.IntRange(1, 10**5),
    metavar="N",
    default=_LIMIT,
    show_default=True,
    help="The most cases of each kind to propose for a skill.",
)
@click.option("--accept", metavar="ID...", multiple=True, help="Add these ids, or `all`, to evals/mined-cases.json.")
@format_option()
def command(**flags: Any) -> None:
    """Propose trigger cases from your real conversations. Calls no model, and writes nothing without --accept.

    \b
    Examples:
      skillgauge cases mine my-plugin
      skillgauge cases mine my-plugin --skill pdf --accept all
    """
    from skillgauge.improve.mine import mine
    from skillgauge.report.usage_text import mine_page
    from skillgauge.usage.files import TranscriptSource

    # An option takes one value, so the ids after the first arrive among the arguments.
    ids = [word for word in flags["words"] if flags["accept"] and _ID.fullmatch(word) and not Path(word).exists()]
    paths = [place_of(Path(word)) for word in flags["words"] if word not in ids]
    if len(paths) > 1:
        raise click.UsageError(f"{paths[1]} is not an id to --accept, and only one PATH may be given.")
    accept = " ".join((*flags["accept"], *ids)).replace(",", " ").lower().split() if flags["accept"] else None
    source = TranscriptSource(given=flags["transcripts"], days=flags["days"])
    record = mine(chosen_target(flags | {"paths": paths}), source, flags["limit"], accept)
    again = [f"--skill={name}" for name in flags["skills"]]
    again += [f"--{name}={flags[name]}" for name in ("transcripts", "days") if flags[name]]
    again += [f"--limit={flags['limit']}"] if flags["limit"] != _LIMIT else []
    show(record, flags["format"], partial(mine_page, flags=shlex.join(again)))
