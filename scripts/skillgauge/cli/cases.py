from typing import Any

import click

from skillgauge.cli import audit, draft, mine
from skillgauge.cli.choosing import chosen_target, target_options
from skillgauge.cli.measuring import cases_option, strict_cases_option
from skillgauge.cli.printing import finish, format_option, show
from skillgauge.cli.values import FILE


@click.group("cases")
def command() -> None:
    """List, convert, draft, mine and audit the cases."""


command.add_command(audit.command)
command.add_command(draft.command)
command.add_command(mine.command)


@command.command("list")
@target_options
@cases_option
@strict_cases_option
@format_option()
def list_cases(**flags: Any) -> None:
    """List every case that was found, with its file and line. Calls no model.

    \b
    Examples:
      skillgauge cases list my-plugin
      skillgauge cases list skills/pdf --cases from-spreadsheet.csv
    """
    from skillgauge.cases.load import load_all
    from skillgauge.cases.written import cases_record
    from skillgauge.report.cases_text import cases_page

    target = chosen_target(flags, components=True)
    suite = load_all(target, flags["case_files"])
    show(cases_record(target, suite), flags["format"], cases_page)
    suite.require_whole(strict=flags["strict"])


@command.command("convert")
@target_options
@cases_option
@click.option("--to", type=click.Choice(["skill-creator", "plugin-eval"]), required=True, help="The format to write.")
@click.option("--output", type=FILE, metavar="DIR", required=True, help="The folder to write in, such as evals.")
@strict_cases_option
@format_option()
def convert_cases(**flags: Any) -> None:
    """Write the cases for skill-creator or for `claude plugin eval`. Overwrites nothing, and calls no model.

    \b
    Examples:
      skillgauge cases convert my-plugin --to plugin-eval --output my-plugin/evals
      skillgauge cases convert skills/pdf --to skill-creator --output for-skill-creator
    """
    from skillgauge.cases.convert import convert
    from skillgauge.cases.load import load_all
    from skillgauge.report.cases_text import conversion_page

    target = chosen_target(flags, components=True)
    suite = load_all(target, flags["case_files"])
    suite.require_whole(strict=flags["strict"])
    record = convert(target, suite, flags["to"], flags["output"])
    finish(record, flags["format"], conversion_page)
