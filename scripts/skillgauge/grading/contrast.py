"""Two arms paired by case: the difference between them, each arm's figures, and what was hindered. Pure."""

import statistics
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from skillgauge.grading.grader import made_checks
from skillgauge.grading.hindrances import is_hindered
from skillgauge.records.tasks import ArmSummary, NoteRow, RunsByArm, Spread, TaskRunRow
from skillgauge.stats.uplift import Uplift, uplift
from skillgauge.text.phrases import UNCONFINED, counted


@dataclass(frozen=True)
class Contrast:
    """How far one arm is ahead of another in each measured case, and whether our set-up `hindered` it there."""

    differences: Sequence[float]
    hindered: Sequence[bool]

    @property
    def uplift(self) -> Uplift:
        return uplift(self.differences)

    def is_really_below(self, line: float) -> bool:
        """Tell whether a shortfall is the arm's own.

        We may have caused it, by refusing a tool. So it is computed again without the hindered cases, and it stands
        only if at least half of it is left.
        """
        shortfalls = [line - difference for difference in self.differences]
        unhindered = [shortfall for shortfall, hindered in zip(shortfalls, self.hindered, strict=True) if not hindered]
        return bool(unhindered) and statistics.fmean(unhindered) >= statistics.fmean(shortfalls) / 2 - 1e-9


def difference(treated: Sequence[TaskRunRow], control: Sequence[TaskRunRow]) -> float | None:
    rates = paired_rates(treated, control)
    return rates[0] - rates[1] if rates else None


def paired_rates(*arms: Sequence[TaskRunRow]) -> list[float]:
    """Return a case's pass rate in each arm, check by check. There are none unless one was made in all arms."""

    def share(runs: Sequence[TaskRunRow], index: int) -> float:
        return statistics.fmean(bool(run["grades"][index]["passed"]) for run in runs if index in made_checks([run]))

    if not (common := sorted(set.intersection(*map(made_checks, arms)))):
        return []
    grades = next(run["grades"] for run in arms[0] if not run["reason"])
    weights = [grades[index]["weight"] for index in common]
    return [statistics.fmean([share(runs, index) for index in common], weights) for runs in arms]


def is_held_back(runs: Sequence[TaskRunRow]) -> bool:
    return any(is_hindered(run) and run["pass_rate"] is not None and run["pass_rate"] < 1 for run in runs)


def spread(values: Iterable[float | None]) -> Spread:
    """Summarise the known values. One value has no deviation."""
    known = [value for value in values if value is not None]
    return {
        "n": len(known),
        "mean": statistics.fmean(known) if known else None,
        "stddev": statistics.stdev(known) if len(known) > 1 else None,
        "min": min(known, default=None),
        "max": max(known, default=None),
    }


def arm_summary(runs: Sequence[TaskRunRow]) -> ArmSummary:
    return {
        "pass_rate": spread(run["pass_rate"] for run in runs),
        "seconds": spread(run["seconds"] for run in runs),
        "tokens": spread(run["tokens"] for run in runs),
        "cost_usd": spread(run["cost_usd"] for run in runs),
        "passed": sum(run["passed"] for run in runs),
        "checked": sum(run["checked"] for run in runs),
        "runs": len(runs),
        "unmeasured": sum(run["reason"] is not None for run in runs),
    }


def run_notes(cases: Sequence[RunsByArm], labels: Mapping[str, str]) -> Iterator[NoteRow]:
    """Yield what may have kept the runs of each arm from showing what the skill can do."""
    for arm, label in labels.items():
        runs = [run for case in cases for run in case["runs"][arm]]
        hindrances = [hindrance for run in runs for hindrance in run.get("hindrances", ())]
        for what, count in Counter(hindrance["what"] for hindrance in hindrances).items():
            one = next(hindrance for hindrance in hindrances if hindrance["what"] == what)
            advice = f". To remove that, use {one['remedy']}" if one["remedy"] else ""
            yield note(one["kind"], f"In {count} of {len(runs)} runs {label}, {what}{advice}")
        for model, count in Counter(run["skill_model"] for run in runs if "skill_model" in run).items():
            cause = "which the skill chooses whatever --model says"
            yield note("skill-model", f"In {count} of {len(runs)} runs {label}, it ran on {model}, {cause}")
        if unloaded := sum(run["loaded"] is False for run in runs):
            yield note(
                "not-loaded", f"In {unloaded} of {len(runs)} runs {label}, it never loaded; --force-skill loads it"
            )
        if unknown := sum(grade["passed"] is None for run in runs if not run["reason"] for grade in run["grades"]):
            yield note("unchecked", f"{counted(unknown, 'check')} {label} could not be made, which counts neither way")
    if any(run.get("ran_unconfined") for case in cases for runs in case["runs"].values() for run in runs):
        yield note("no-sandbox", UNCONFINED)
    if any(run["sandboxed"] is False for case in cases for runs in case["runs"].values() for run in runs):
        yield note("no-sandbox", "The host has no sandbox here, so shell commands could reach the skill and its cases")


def note(kind: str, text: str, case: str | None = None) -> NoteRow:
    return {"kind": kind, "text": text, "case": case}
