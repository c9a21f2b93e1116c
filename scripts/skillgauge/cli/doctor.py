import sys

import click

from skillgauge.cli.printing import finish, format_option


@click.command("doctor")
@click.option("--live", is_flag=True, help="Also make a few real calls, for under 50 cents. It asks first.")
@click.option("--yes", "-y", is_flag=True, help="With --live, do not ask.")
@click.option("--model", metavar="MODEL", help="The model for --live.  [default: your own, or one that costs less]")
@format_option()
def command(live: bool, yes: bool, model: str | None, format: str) -> None:
    """Check Python, Claude Code, the login and the state folder.

    It also checks Codex and Copilot where they are installed. A fault in one of those is only a warning.

    --live runs two trigger trials, a task and a judge call on a built-in skill, and names each assumption that fails.
    Its output is safe to paste into a bug report.

    \b
    Examples:
      skillgauge doctor
      skillgauge doctor --live
    """
    from skillgauge.doctor.checks import doctor, live_doctor
    from skillgauge.report.doctor_text import doctor_page

    def agrees(cost: str) -> bool:
        click.echo(cost, err=True)
        return yes or (sys.stdin.isatty() and click.confirm("Go on?", err=True))

    if (yes or model) and not live:
        raise click.UsageError("--yes and --model go only with --live.")
    finish(live_doctor(model, agrees) if live else doctor(), format, doctor_page)
