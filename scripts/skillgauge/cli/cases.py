from typing import Any

import click

from skillgauge.cases.load import load_suite
from skillgauge.cli.measuring import cases_option
from skillgauge.cli.shared import chosen_target, finish, format_option, target_options
from skillgauge.report.plain_text import cases_page
from skillgauge.settings.schemas import new_record


@click.group("cases")
def command() -> None:
    """Inspect the cases."""


@command.command("list")
@target_options
@cases_option
@format_option()
def list_cases(**flags: Any) -> None:
    """List every case that was found, with its file and line. Calls no model.

    \b
    Examples:
      skillgauge cases list my-plugin
      skillgauge cases list skills/pdf --cases from-spreadsheet.csv
    """
    target = chosen_target(flags)
    suite = load_suite(target, flags["case_files"])
    rows = [
        {
            "kind": "trigger",
            "prompt": case.prompt,
            "skill": case.skill and case.skill.name,
            "path": case.skill and str(case.skill.folder),
            "should_trigger": case.should_trigger,
            "source": f"{case.file}:{case.line}",
        }
        for case in suite.triggers
    ]
    record = new_record("cases list", target.root) | {"cases": rows, "warnings": list(suite.warnings)}
    finish(record, flags["format"], cases_page)
