from pathlib import Path

import click

from skillgauge.cli.printing import finish, format_option
from skillgauge.cli.values import FILE


@click.command("new")
@click.argument("name")
@click.option(
    "--dir",
    "parent",
    type=FILE,
    metavar="DIR",
    help="The folder to start it in.  [default: skills, else .claude/skills]",
)
@click.option("--description", metavar="TEXT", help="What it does, and when to use it.")
@format_option()
def command(name: str, parent: Path | None, description: str | None, format: str) -> None:
    """Start a skill with its cases. Calls no model.

    \b
    Example:
      skillgauge new release-notes
    """
    from skillgauge.improve.starter import start_skill
    from skillgauge.report.authoring_text import new_page

    finish(start_skill(name, parent, description), format, new_page)
