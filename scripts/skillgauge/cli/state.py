"""`skillgauge` with no command."""

from dataclasses import replace
from pathlib import Path

import click

from skillgauge.catalog.discover import join
from skillgauge.catalog.nearby import targets_around
from skillgauge.cli.printing import show
from skillgauge.report.score_text import state_page
from skillgauge.score.offline import score
from skillgauge.score.record import Gate
from skillgauge.settings.errors import Exit


def show_state(context: click.Context) -> None:
    """Print the state of the current folder's skills, or the help if it has none. This is no gate, so it exits 0."""
    if not (targets := list(targets_around(Path.cwd()))):
        click.echo(context.get_help(), err=True)
        context.exit(Exit.BAD_INPUT)
    target = targets[0] if len(targets) == 1 else replace(join(targets), root=Path.cwd())
    show(score(target, Gate(score=target.config.gate)), "text", state_page)
