from typing import Any

import click

from skillgauge.cli.choosing import chosen_target, target_options
from skillgauge.cli.hosts import chosen_setups, host_options
from skillgauge.cli.measuring import model_option, with_installed_option
from skillgauge.cli.printing import finish, format_option


@click.command("listing")
@target_options
@host_options
@model_option
@with_installed_option
@click.option("--full", is_flag=True, help="Print the list itself, as the model gets it.")
@format_option()
def command(**flags: Any) -> None:
    """Show which descriptions a host cuts or drops, and what to shorten. Needs no login and calls no model.

    Exits 1 when a description is dropped or a skill does not load.

    \b
    Examples:
      skillgauge listing my-plugin --model claude-haiku-4-5
      skillgauge listing my-plugin --host claude,codex
      skillgauge listing --installed
    """
    from skillgauge.report.listing_text import full_listing_page, listing_page
    from skillgauge.score.listing import listing_record

    target = chosen_target(flags)
    setups = chosen_setups(flags, target.config.model)
    record = listing_record(target, setups, together=flags["installed"], with_installed=flags["with_installed"])
    finish(record, flags["format"], full_listing_page if flags["full"] else listing_page)
