"""The second half of action.yml. Nothing that goes wrong here changes the verdict, which the first half gave."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from skillgauge.cli.values import FILE
from skillgauge.settings.errors import BadInput
from skillgauge.text.masking import masked

if TYPE_CHECKING:
    from skillgauge.report.omissions import CheckedRecord


@click.command("publish")
@click.argument("file", type=FILE)
@click.option(
    "--since", metavar="REF", help="Compare the scores with this git revision.  [default: the pull request's base]"
)
@click.option("--comment", metavar="KEY", help="Also keep one comment on the pull request for each KEY.")
@click.option("--log", type=FILE, metavar="FILE", help="The command's standard error, shown if it left no record.")
def command(file: Path, since: str | None, comment: str | None, log: Path | None) -> None:
    """Show the JSON of `lint`, `score`, `trigger` or `evaluate` in a GitHub job's summary. Calls no model.

    Outside a job, the Markdown is printed. A comment needs GITHUB_TOKEN; one that is refused is a warning.

    \b
    Example:
      skillgauge score --format github --save-json score.json
      skillgauge publish score.json --since origin/main
    """
    from skillgauge.publish.github import NotPosted, keep_comment, pull_request_of
    from skillgauge.publish.saved import read_record
    from skillgauge.report.ci import workflow_command
    from skillgauge.report.markdown import unfinished_markdown
    from skillgauge.settings.digest import digest

    pull = pull_request_of(os.environ)
    if log and not file.exists():
        text = unfinished_markdown(masked(log.read_text("utf-8", "replace")))
    else:
        text = _markdown(read_record(file), since or (pull.base if pull else None))
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(summary, "a", encoding="utf-8", errors="replace") as stream:
            stream.write(f"{text}\n")
    else:
        click.echo(text)
    try:
        if comment is not None and pull:
            keep_comment(pull, digest(comment), text)
        elif comment is not None:
            click.echo(workflow_command("notice", "No comment was written: this job is not for a pull request."))
    except NotPosted as error:
        click.echo(workflow_command("warning", f"No comment was written: {error}. The job's summary has the result."))


def _markdown(record: CheckedRecord, since: str | None) -> str:
    from skillgauge.publish.before import scores_before
    from skillgauge.report.markdown import markdown

    before, note = None, ""
    if since and record["command"] != "lint":
        try:
            before = scores_before(record, since)
        except BadInput as error:
            note = f"There are no scores from before: {error}."
    return markdown(masked(record), masked(before), masked(note))
