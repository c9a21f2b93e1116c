from typing import Any

import click

from skillgauge.cli.choosing import chosen_target, target_options
from skillgauge.cli.help import Command
from skillgauge.cli.hosts import host_options
from skillgauge.cli.html import html_option
from skillgauge.cli.measuring import (
    cases_option,
    chosen_fit,
    judge_options,
    scene_options,
    scheduler_options,
    strict_option,
)
from skillgauge.cli.printing import finish_run, format_option
from skillgauge.cli.tasks import chosen_tasks, task_options, task_runs_option
from skillgauge.cli.usage import transcript_options
from skillgauge.explain.options import USUAL_USES

_FOR_TASKS = (
    "case_files",
    "runs",
    "allow_tools",
    "force_skill",
    "max_turns",
    "project",
    "user",
    "trust",
    "models",
    "hosts",
    "show_descriptions",
    "failed",
    "case_patterns",
)


@click.command("explain", cls=Command)
@target_options
@cases_option
@task_runs_option(usual=1)
@click.option("--real", is_flag=True, help="Judge your own conversations that used the skill, and run no task.")
@transcript_options
@click.option(
    "--limit", type=click.IntRange(1, 1000), metavar="N", help=f"Only the latest N uses.  [default: {USUAL_USES}]"
)
@task_options
@scene_options
@strict_option
@judge_options
@host_options
@scheduler_options
@html_option
@format_option()
@click.pass_context
def command(context: click.Context, /, **flags: Any) -> None:
    """Show which instructions of a skill work, which are ignored and which are wrong, and which files are read.

    It exits 0 whatever it finds, or 3 when too little was measured.

    \b
    Examples:
      skillgauge explain skills/pdf --dry-run
      skillgauge explain skills/pdf --allow-tools Bash --html pdf.html
      skillgauge explain skills/pdf --real --days 14
    """
    from skillgauge.explain.command import explain, explain_use
    from skillgauge.usage.files import TranscriptSource

    is_real = flags["real"] or flags["transcripts"] is not None
    for option in context.command.params:
        if flags.get(str(option.name)) and option.name in (_FOR_TASKS if is_real else ("days", "limit")):
            raise click.UsageError(
                f"{option.opts[0]} is for {'task runs, and not for' if is_real else 'use with'} --real."
            )
    target = chosen_target(flags, for_tasks=True)
    run = chosen_fit(flags, target, for_tasks=True)
    if is_real:
        source = TranscriptSource(given=flags["transcripts"], days=flags["days"])
        record = explain_use(target, source, flags["limit"] or USUAL_USES, run)
    else:
        record = explain(target, chosen_tasks(flags), run)
    finish_run(record, flags)
