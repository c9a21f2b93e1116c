"""The options that decide what fails `lint`, `score` and `evaluate`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from skillgauge.cli.values import FILE, Flags, Percentage, options
from skillgauge.settings.severity import SEVERITIES

if TYPE_CHECKING:
    from skillgauge.catalog.target import Target
    from skillgauge.score.record import Gate

gate_option = click.option("--gate", type=Percentage(), help="The lowest passing score.  [default: 90]")
validate_option = click.option("--no-validate", is_flag=True, help="Skip `claude plugin validate`.")
fail_on_option = click.option(
    "--fail-on",
    type=click.Choice(SEVERITIES),
    help="Fail on a finding of this level or worse.  [default: error; with a baseline, warning]",
)
baseline_options = options(
    click.option("--baseline", type=FILE, metavar="FILE", help="Fail only on what is new or worse than in this file."),
    click.option("--update-baseline", is_flag=True, help="Write today's findings and scores to the --baseline file."),
)


def chosen_gate(flags: Flags, target: Target) -> Gate:
    """A command without --gate gates no score, and one without --fail-on no finding, unless it has a baseline."""
    from skillgauge.score.baseline import Baseline
    from skillgauge.score.record import Gate

    file = flags.get("baseline")
    if flags.get("update_baseline") and not file:
        raise click.UsageError("--update-baseline needs --baseline FILE.")
    score = flags.get("gate", 0)
    return Gate(
        score=target.config.gate if score is None else score,
        fail_on=flags.get("fail_on") or ("warning" if file else "error" if "fail_on" in flags else None),
        model=flags.get("model"),
        baseline=Baseline(file, update=flags["update_baseline"]) if file else None,
    )
