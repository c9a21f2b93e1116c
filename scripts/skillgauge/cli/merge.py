from typing import Any

import click

from skillgauge.cli.html import html_option
from skillgauge.cli.measuring import strict_cases_option
from skillgauge.cli.printing import finish_run, format_option
from skillgauge.cli.values import FILE


@click.command("merge")
@click.argument("files", metavar="FILE...", type=FILE, nargs=-1, required=True)
@click.option("--target", type=FILE, metavar="PATH", help="The skills' folder, if the shards ran at another path.")
@strict_cases_option
@html_option
@format_option()
def command(**flags: Any) -> None:
    """Join the JSON of every shard of a run, and give its verdict. Calls no model.

    \b
    Example:
      skillgauge trigger . --shard 1/2 --format json > 1.json
      skillgauge trigger . --shard 2/2 --format json > 2.json
      skillgauge merge 1.json 2.json
    """
    from skillgauge.history.merge import merge

    finish_run(merge(flags["files"], flags["target"], strict=flags["strict"]), flags)
