import click

from skillgauge.cli.shared import finish, format_option
from skillgauge.report.plain_text import doctor_page
from skillgauge.watch.doctor import doctor


@click.command("doctor")
@format_option()
def command(format: str) -> None:
    """Check Python, Claude Code, the login and the state folder. Calls no model.

    \b
    Example:
      skillgauge doctor
    """
    finish(doctor(), format, doctor_page)
