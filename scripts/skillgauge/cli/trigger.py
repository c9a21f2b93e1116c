from typing import Any

import click

from skillgauge.cli.choosing import chosen_target, shared_option, since_option, target_options
from skillgauge.cli.html import html_option, write_html
from skillgauge.cli.measuring import (
    chosen_fit,
    chosen_trigger,
    scheduler_options,
    strict_option,
    trigger_options,
)
from skillgauge.cli.printing import CI_FORMATS, finish, format_option


@click.command("trigger")
@target_options
@since_option
@shared_option
@trigger_options()
@strict_option
@scheduler_options
@html_option
@format_option(*CI_FORMATS)
def command(**flags: Any) -> None:
    """Measure which skill fires for each prompt, through Claude Code.

    Each line of evals/cases.tsv is a prompt, a tab, and the skill that should fire or `none`. Existing should_trigger
    sets are found too. No tool, hook or MCP server of the target runs.

    \b
    Examples:
      skillgauge trigger my-plugin
      skillgauge trigger skills/pdf --cases near-misses.json --runs 3
      skillgauge trigger my-plugin --models haiku,sonnet
    """
    from skillgauge.report.trigger_text import trigger_page
    from skillgauge.trigger.command import trigger

    target = chosen_target(flags, for_triggers=True, components=True)
    record = trigger(target, chosen_trigger(flags, target), chosen_fit(flags, target))
    write_html(flags, record)
    finish(record, flags["format"], trigger_page)
