import click

from skillgauge.cli.printing import finish, format_option


@click.command("doctor")
@format_option()
def command(format: str) -> None:
    """Check Python, Claude Code, the login and the state folder. Calls no model.

    It also checks Codex and Copilot where they are installed. A fault in one of those is only a warning.

    \b
    Example:
      skillgauge doctor
    """
    from skillgauge.doctor.checks import doctor
    from skillgauge.report.doctor_text import doctor_page

    finish(doctor(), format, doctor_page)
