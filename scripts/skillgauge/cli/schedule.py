import os
import sys
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from skillgauge.cli.choosing import chosen_target
from skillgauge.cli.printing import finish, format_option
from skillgauge.settings.crashes import as_failure
from skillgauge.watch.schedule.options import DAILY, SCHEDULER_NAMES, USUAL_SCHEDULER, WEEKDAYS


@click.group("schedule")
def command() -> None:
    """Run `watch` every week or every day, from launchd on macOS and from cron elsewhere."""


@command.command("install", context_settings={"ignore_unknown_options": True})
@click.argument("words", metavar="[PATH]... [WATCH OPTIONS]", nargs=-1, type=click.UNPROCESSED)
@click.option(
    "--day",
    type=click.Choice([*WEEKDAYS, DAILY], case_sensitive=False),
    metavar="DAY",
    default="monday",
    show_default=True,
    help="A day of the week, or daily.",
)
@click.option(
    "--at", type=click.DateTime(["%H:%M"]), metavar="HH:MM", default="06:00", show_default=True, help="Local time."
)
@click.option("--name", metavar="NAME", help="Installing a name again replaces it.  [default: from the first PATH]")
@click.option(
    "--scheduler",
    type=click.Choice(SCHEDULER_NAMES),
    default=USUAL_SCHEDULER,
    help="[default: launchd on macOS, cron elsewhere]",
)
@click.option("--print", "--dry-run", "only_print", is_flag=True, help="Show the entry, and change nothing.")
@format_option()
def install(**flags: Any) -> None:
    """Schedule `watch`, and check that the job can read each PATH, find Claude Code and log in.

    Any other option is passed to `watch`. Variables such as SLACK_WEBHOOK_URL and CLAUDE_CODE_OAUTH_TOKEN are saved
    from this shell into a private file. A failed check exits 3 and leaves the schedule installed. Calls no model.

    \b
    Examples:
      skillgauge schedule install ~/code/my-plugin
      skillgauge schedule install ~/code/my-plugin --day daily --at 12:30 --max-cost 2
    """
    from skillgauge.report.schedule_text import install_page, preview_page
    from skillgauge.watch.schedule import manage
    from skillgauge.watch.schedule.registry import Schedule

    watching = _watch_context(flags["words"])
    targets = _checked_targets(watching)
    schedule = Schedule(
        name=flags["name"] or manage.name_for(targets),
        targets=targets,
        flags=tuple(_given_flags(watching)),
        day=flags["day"],
        at=flags["at"].time(),
        scheduler=flags["scheduler"],
        installed_at=datetime.now().astimezone(),
    )
    record = manage.preview(schedule) if flags["only_print"] else manage.install(schedule)
    if flags["only_print"] and flags["format"] == "text":
        click.echo(record["entry"], nl=False)
        click.echo(preview_page(record), err=True)
    else:
        finish(record, flags["format"], install_page)


@command.command("list")
@format_option()
def list_schedules(format: str) -> None:
    """Show each schedule, when it last ran, and whether the scheduler still has it.

    \b
    Example:
      skillgauge schedule list
    """
    from skillgauge.report.schedule_text import list_page
    from skillgauge.watch.schedule import manage

    finish(manage.listing(datetime.now().astimezone()), format, list_page)


@command.command("remove")
@click.argument("wanted", metavar="[NAME|PATH]", required=False)
@format_option()
def remove(wanted: str | None, format: str) -> None:
    """Remove a schedule with its saved variables and its log. The results of its runs stay.

    \b
    Example:
      skillgauge schedule remove my-plugin
    """
    from skillgauge.report.schedule_text import remove_page
    from skillgauge.watch.schedule import manage

    finish(manage.remove(wanted), format, remove_page)


@command.command("run", hidden=True)
@click.argument("name")
def run(name: str) -> None:
    """Run a schedule's job. Installed schedules call this command, so its name and argument never change."""
    from skillgauge.hosts.base import SCHEDULED
    from skillgauge.watch.schedule import check, job, registry
    from skillgauge.watch.schedule.registry import LastRun

    schedule = registry.read(name)
    watching = _watch_context([*schedule.flags, *schedule.targets])
    if gone := job.forget_missing_binary():
        click.echo(f"SKILLGAUGE_CLAUDE was {gone}, which is gone. Looking for Claude Code as usual.", err=True)
    if check.is_asked(name):
        check.answer(schedule, watching.params["case_files"])
        click.echo("Checked the set-up for `schedule install`.")
        return
    os.environ[SCHEDULED] = name
    started, exit_code = datetime.now().astimezone(), None
    registry.record_run(name, LastRun(started=started, exit_code=None))
    try:
        with watching:
            watching.command.invoke(watching)
        sys.exit(0)
    except SystemExit as ended:
        exit_code = int(ended.code or 0)
        raise
    except click.ClickException as error:
        exit_code = error.exit_code
        raise
    except Exception as error:
        failure = as_failure(error)
        exit_code = int(failure.exit_code)
        raise failure from None
    finally:
        registry.record_run(name, LastRun(started=started, exit_code=exit_code))


def _watch_context(words: Sequence[str]) -> click.Context:
    """Parse with watch's own parser, so that a schedule takes exactly what `watch` takes."""
    from skillgauge.cli.watch import command as watch

    return watch.make_context("watch", list(words), parent=click.get_current_context().find_root())


def _checked_targets(watching: click.Context) -> tuple[str, ...]:
    """Return the absolute PATHs, and refuse now what `watch` would refuse on the day."""
    from skillgauge.cli.measuring import chosen_evaluation
    from skillgauge.settings.files import read_bytes

    flags = watching.params
    if flags["dry_run"]:
        raise click.UsageError("A job with --dry-run would never measure anything. --print shows the entry.")
    if flags["accept"]:
        raise click.UsageError("A job with --accept would accept every regression. Run `watch --accept` once, by hand.")
    targets = tuple(dict.fromkeys(map(os.path.abspath, flags["paths"] or ["."])))
    for target in targets:
        chosen_evaluation(flags, chosen_target(flags | {"paths": [Path(target)]}, components=True))
    for file in flags["case_files"]:
        read_bytes(file)
    return targets


def _given_flags(watching: click.Context) -> Iterator[str]:
    """Yield the options that were typed, with absolute paths, since the job starts in another folder."""
    for option in watching.command.params:
        name = str(option.name)
        if isinstance(option, click.Option) and watching.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            for value in watching.params[name] if option.multiple else [watching.params[name]]:
                if option.is_flag:
                    yield (option.opts if value else option.secondary_opts)[0]
                else:
                    yield f"{option.opts[0]}={os.path.abspath(value) if isinstance(value, Path) else value}"
