"""The arms of a benchmark or a comparison: what they are called, and their figures."""

from collections.abc import Mapping
from typing import Literal, TypedDict

from skillgauge.records.conclusions import NOT_MEASURED
from skillgauge.records.saved import removed_parts
from skillgauge.records.tasks import ArmSummary, BenchmarkResults
from skillgauge.report.table import Cell, Row, Table
from skillgauge.text.phrases import counted, dollars, quoted

VERSION_LABELS = {"old": "old", "new": "new"}


class ArmWording(TypedDict):
    """`tested` is what only the first arm has. `meaning` ends the headline, and is empty for a whole skill."""

    labels: dict[str, str]
    tested: str
    meaning: str


def arm_wording(results: BenchmarkResults) -> ArmWording:
    """Return how every view names a benchmark's arms and its uplift."""
    tested, without, meaning = "the skill", "without", ""
    if removed := removed_parts(results):
        names = removed["parts"]
        tested = f"{quoted(names)} ({counted(removed['tokens'], 'token')})"
        without = f"without {tested}"
        meaning = f". The uplift is what {tested} {'add' if names[1:] else 'adds'} to the skill"
    return {"labels": {"with_skill": "with the skill", "without_skill": without}, "tested": tested, "meaning": meaning}


def subject_of(results: BenchmarkResults, skill: str) -> str:
    """Return what a verdict is about: the skill, or with --without its parts."""
    return f"{quoted(removed['parts'])} in {skill}" if (removed := removed_parts(results)) else skill


def arms_table(arms: Mapping[str, ArmSummary], labels: Mapping[str, str]) -> Table:
    rows = [_arm_row(name, label, arms[name]) for name, label in labels.items()]
    return Table(("Per run", "Pass rate", "Checks", "Seconds", "Tokens", "Cost", "n"), rows)


def _arm_row(name: str, label: str, arm: ArmSummary) -> Row:
    def figure(key: Literal["pass_rate", "seconds", "tokens", "cost_usd"], form: str = "") -> Cell:
        mean, stddev, trials = arm[key]["mean"], arm[key]["stddev"], ("trials", name, key)
        if mean is None:
            return Cell(note=NOT_MEASURED)
        if key == "cost_usd":
            return Cell(dollars(mean), note="" if stddev is None else f"±{dollars(stddev)}", ref=trials)
        return Cell(f"{mean:{form}}", aside="" if stddev is None else f"±{stddev:{form}}", ref=trials)

    checks = f"{arm['passed']}/{arm['checked']}" if arm["checked"] else Cell(note=NOT_MEASURED)
    unmeasured = f"and {arm['unmeasured']} unmeasured" if arm["unmeasured"] else ""
    runs = Cell(str(arm["runs"] - arm["unmeasured"]), note=unmeasured, ref=("trials", name, "pass_rate"))
    per_run = (figure("seconds", ".1f"), figure("tokens", ",.0f"), figure("cost_usd"))
    return label, figure("pass_rate", ".0%"), checks, *per_run, runs
