import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from skillgauge.cli.choosing import chosen_target, since_option, target_options
from skillgauge.cli.gating import baseline_options, chosen_gate, fail_on_option, validate_option
from skillgauge.cli.help import Command
from skillgauge.cli.printing import CI_FORMATS, finish, format_option, print_patch
from skillgauge.cli.values import Flags
from skillgauge.settings.errors import Exit
from skillgauge.text.phrases import counted

if TYPE_CHECKING:
    from skillgauge.catalog.target import Target


def _host_names(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...] | None:
    from skillgauge.catalog.other_hosts import OTHER_HOSTS

    known = click.Choice(["claude", *OTHER_HOSTS], case_sensitive=False)
    return tuple(known.convert(name.strip(), option, context) for value in values for name in value.split(",")) or None


def _target(flags: Flags) -> "Target":
    target = chosen_target(flags, components=True)
    return replace(target, config=replace(target.config, hosts=flags["host"])) if flags["host"] else target


@click.command("lint", cls=Command)
@target_options
@since_option
@click.option(
    "--host",
    metavar="NAMES",
    multiple=True,
    callback=_host_names,
    help="Also check for these hosts: codex, copilot, gemini, opencode. None needs to be installed.",
)
@click.option("--portable", is_flag=True, help="Also report what claude.ai and the agentskills.io spec refuse.")
@click.option("--fix", is_flag=True, help="Repair what is safe to repair, then lint.")
@click.option("--diff", is_flag=True, help="Show the repairs and write nothing. Exits 1 if there are any.")
@click.option("--explain", metavar="RULE", help="Explain a rule, or a criterion code from `score --all`.")
@fail_on_option
@validate_option
@baseline_options
@format_option(*CI_FORMATS)
def command(**flags: Any) -> None:
    """Find faults in skills, including those that `claude plugin validate` reports. Calls no model.

    \b
    Examples:
      skillgauge lint my-plugin
      skillgauge lint --diff
      skillgauge lint --host codex,copilot
      skillgauge lint --format sarif > skillgauge.sarif
    """
    from skillgauge.lint.fix import plan_fixes
    from skillgauge.report.lint_text import lint_page
    from skillgauge.score.explain import explanation
    from skillgauge.score.offline import lint
    from skillgauge.settings.files import replace_file, unified_diff

    if flags["explain"]:
        click.echo(explanation(flags["explain"]))
        return
    target = _target(flags)
    gate = chosen_gate(flags, target)
    edits = plan_fixes(target) if flags["fix"] or flags["diff"] else []
    if flags["diff"]:
        print_patch(b"".join(unified_diff(edit.file, edit.before, edit.after) for edit in edits))
        click.echo(f"--fix would change {counted(len(edits), 'file')}." if edits else "Nothing to fix.", err=True)
        sys.exit(Exit.FAILED if edits else Exit.PASSED)
    for edit in edits:
        replace_file(edit.file.resolve(), edit.after)
    record = lint(
        _target(flags) if edits else target, gate, validate=not flags["no_validate"], portable=flags["portable"]
    )
    record["fixed"] = [{"file": str(edit.file), "rules": list(edit.rules)} for edit in edits]
    finish(record, flags["format"], lint_page)
