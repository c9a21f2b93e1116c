from dataclasses import replace
from typing import Any

import click

from skillgauge.cli.choosing import chosen_target, shared_option, since_option, target_options
from skillgauge.cli.help import Command
from skillgauge.cli.hosts import host_options
from skillgauge.cli.html import html_option
from skillgauge.cli.measuring import chosen_fit, chosen_trigger, scheduler_options, strict_option, trigger_options
from skillgauge.cli.printing import CI_FORMATS, finish_run, format_option
from skillgauge.cli.values import Flags
from skillgauge.hosts import host_named
from skillgauge.trigger.options import Trying


@click.command("trigger", cls=Command)
@target_options
@since_option
@shared_option
@click.option("--prompt", metavar="TEXT", help="Try this one prompt, in place of the cases.")
@click.option("--expect", metavar="SKILL", help="The skill that --prompt should fire, or `none`.")
@click.option("--save", is_flag=True, help="Keep --prompt as a case.")
@click.option("--description", metavar="TEXT", help="Try this description for one skill, and edit nothing.")
@trigger_options()
@strict_option
@host_options
@scheduler_options
@html_option
@format_option(*CI_FORMATS)
def command(**flags: Any) -> None:
    """Measure which skill fires for each prompt, through Claude Code or another host.

    Each line of evals/cases.tsv is a prompt, a tab, and the skill that should fire or `none`. Existing should_trigger
    sets are found too. No tool, hook or MCP server of the target runs.

    \b
    Examples:
      skillgauge trigger my-plugin
      skillgauge trigger skills/pdf --cases near-misses.json --runs 3
      skillgauge trigger my-plugin --prompt "Join these scans" --expect pdf --save
      skillgauge trigger my-plugin --models haiku,sonnet
      skillgauge trigger my-plugin --host claude,codex
    """
    from skillgauge.trigger.command import trigger

    trying = _chosen_try(flags)
    target = chosen_target(flags, for_triggers=True, components=True)
    record = trigger(target, replace(chosen_trigger(flags, target), trying=trying), chosen_fit(flags, target))
    finish_run(record, flags)


def _chosen_try(flags: Flags) -> Trying | None:
    texts = {name: flags[name].strip() for name in ("prompt", "expect", "description") if flags[name] is not None}
    for name, text in texts.items():
        if not text or text.encode(errors="replace").decode() != text:
            raise click.UsageError(f"--{name} is {'not UTF-8 text' if text else 'empty'}.")
    if ("prompt" in texts) != ("expect" in texts) or (flags["save"] and "prompt" not in texts):
        raise click.UsageError("To try or save a prompt, give both --prompt TEXT and --expect SKILL, or --expect none.")
    if texts and flags["shard"]:
        raise click.UsageError("--prompt and --description do not go with --shard.")
    if "prompt" in texts and any(flags[name] for name in ("case_files", "case_patterns", "failed", "since")):
        raise click.UsageError(
            "--prompt is the only case, so it does not go with --cases, --case, --failed or --since."
        )
    if "description" in texts and not flags["show_descriptions"]:
        for host in (host for host in map(host_named, flags["hosts"]) if host.names_only):
            raise click.UsageError(f"{host.title} lists only names, so --description needs --show-descriptions.")
    if flags["save"] and flags["installed"]:
        raise click.UsageError("--save does not go with --installed. Give the folder to save in as PATH.")
    return Trying(**texts, save=flags["save"] and not flags["dry_run"]) if texts else None
