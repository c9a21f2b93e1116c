from typing import Any

import click

from skillgauge.cli.choosing import chosen_target, target_options
from skillgauge.cli.printing import finish, format_option
from skillgauge.cli.values import FILE


@click.command("package")
@target_options
@click.option("--output", type=FILE, metavar="PATH", help="A .skill file, or the folder for it.  [default: here]")
@format_option()
def command(**flags: Any) -> None:
    """Build a .skill archive, if the skill passes `lint --portable`. Calls no model.

    \b
    Example:
      skillgauge package skills/pdf --output dist
    """
    from skillgauge.improve.archive import package
    from skillgauge.report.authoring_text import package_page

    finish(package(chosen_target(flags), flags["output"]), flags["format"], package_page)
