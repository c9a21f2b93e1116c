"""The command line. Each command is a module of its name, imported only when it is used.

A command imports its work in its own body, so that `--help` and shell completion load nothing but the options.
"""

import atexit
import gc
import importlib
import io
import os
import signal
import sys
from typing import Any, NoReturn

import click

from skillgauge import __version__
from skillgauge.settings.crashes import as_failure, one_line_errors
from skillgauge.settings.errors import BadInput, did_you_mean
from skillgauge.text.escapes import escaped

__all__ = ["main"]

_PIPE_CLOSED = 141  # as a shell reports SIGPIPE

_SECTIONS = {
    "Start here": {
        "evaluate": "Check a skill's files and whether it fires, and score it from 0 to 100.",
        "new": "Start a skill with its cases.",
        "report": "Write scores and saved runs as one HTML file.",
    },
    "Is it well made, and will each host load it? (free)": {
        "lint": "Find faults in skills, and fix the safe ones.",
        "score": "Score each skill from its files and from saved results.",
        "listing": "Show the skill list as the model receives it.",
    },
    "Does the agent pick it when it should, and only then?": {
        "trigger": "Measure which skill fires for each prompt.",
        "cases": "List, convert, draft, mine and audit the test cases.",
        "usage": "Show which skills your real conversations used.",
    },
    "Does it beat no skill, or its last version?": {
        "benchmark": "Run tasks with and without the skill.",
        "compare": "Judge two versions of a skill, without telling the judge which is new.",
    },
    "Which of its lines do the work?": {
        "explain": "Show which instructions work, are ignored or are wrong.",
        "profile": "Score how a system prompt, agent or skill behaves, on six axes.",
    },
    "What change would make it better, and is that proven?": {
        "improve": "Mend or shorten a skill, and prove the change on unseen cases.",
        "tune": "Search for a description that triggers better.",
        "refine": "Revise a text in rounds with a critic.",
    },
    "Schedules, CI and set-up": {
        "watch": "Evaluate unattended, and raise an alarm when a skill gets worse.",
        "schedule": "Install, list and remove weekly or daily runs of watch.",
        "history": "List, show and compare past runs.",
        "evidence": "Share what was measured with other machines and CI.",
        "merge": "Join the parts of a run that was split with --shard.",
        "publish": "Show a result in a GitHub job's summary and pull request.",
        "package": "Build a .skill archive.",
        "schema": "Print the JSON Schema of a command's output.",
        "completion": "Print the completion script for a shell.",
        "doctor": "Check Python, Claude Code, the login and the state folder.",
    },
}
COMMANDS = [name for commands in _SECTIONS.values() for name in commands]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            if not ctx.resilient_parsing and (guess := did_you_mean(cmd_name, COMMANDS)):
                ctx.fail(f'no such command "{cmd_name}"{guess}')
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for heading, commands in _SECTIONS.items():
            formatter.write_paragraph()
            formatter.write_text(heading)
            with formatter.indentation():
                formatter.write_dl([(name.ljust(width), text) for name, text in commands.items()])

    def invoke(self, ctx: click.Context) -> Any:
        """Leave click only its own exceptions: it would turn an interrupt, an EOF or a closed pipe into exit 1."""
        try:
            _check_current_folder()
            return super().invoke(ctx)
        except click.UsageError as error:
            if (safe := escaped(error.format_message())) != error.format_message():
                raise click.UsageError(safe, error.ctx) from error
            raise
        except (KeyboardInterrupt, click.Abort):
            _stop(signal.SIGINT)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(_PIPE_CLOSED)
        except EOFError as error:
            raise as_failure(error) from error


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="skillgauge %(version)s")
@click.pass_context
def skillgauge(context: click.Context) -> None:
    """Tell whether Claude Code skills are well made, fire when they should, and really help.

    With no command, in a folder that has skills, it prints their scores and the next step.

    \b
    Examples:
      skillgauge evaluate my-plugin
      skillgauge lint --fix
      skillgauge score --installed

    \b
    Exit codes: 0 passed, 1 failed, 2 bad input, 3 too little was measured, 70 internal error.
    """
    if context.invoked_subcommand is None:
        from skillgauge.cli.state import show_state

        show_state(context)


def main() -> None:
    """Run the command line on `sys.argv`, and exit with its code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    signal.signal(signal.SIGTERM, _stop)
    # Reading thousands of skills makes many objects and no garbage. Collecting less often saves a tenth of the time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    with one_line_errors():
        skillgauge(prog_name="skillgauge", color=False if os.environ.get("NO_COLOR") else None)


def _check_current_folder() -> None:
    try:
        os.getcwd()
    except FileNotFoundError as error:
        raise BadInput("the current folder has been deleted; change to another") from error


def _stop(number: int, *_: object) -> NoReturn:
    """Unwind, so that our processes end and scratch folders go, and exit as a shell expects after a signal."""
    click.echo("\nStopped. Finished trials are saved, and the next run reuses them.", err=True)
    sys.exit(128 + number)
