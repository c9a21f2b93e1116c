"""From graded runs to each arm's figures, the uplift, and what the author should notice. Pure."""

import statistics
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from skillgauge.records.tasks import (
    ArmSummary,
    BenchmarkCaseRow,
    BenchmarkResults,
    BenchmarkSkillRow,
    GradedSkill,
    NoteRow,
    RunsByArm,
    SkippedBenchmarkRow,
    Spread,
    TaskRunRow,
)
from skillgauge.runner.policy import GRANTABLE_TOOLS
from skillgauge.runner.status import gate_status, too_few
from skillgauge.stats.rates import worst
from skillgauge.stats.uplift import uplift

WITH, WITHOUT = "with_skill", "without_skill"
_FLAKY_SPREAD = 0.3
_MANY_MORE_TOKENS = 1.5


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


def difference(runs: Mapping[str, Sequence[TaskRunRow]]) -> float | None:
    """Return a case's mean pass rate with the skill less that without, or None unless both arms were measured."""
    with_skill, without = (spread(run["pass_rate"] for run in runs[arm])["mean"] for arm in (WITH, WITHOUT))
    return None if with_skill is None or without is None else with_skill - without


def benchmark_results(
    skills: Sequence[GradedSkill], skipped: list[SkippedBenchmarkRow], min_uplift: float | None, warnings: list[str]
) -> BenchmarkResults:
    rows = [skill_row(skill, min_uplift) for skill in skills]
    verdict = worst(row["status"] for row in rows) if rows else "unmeasured" if skipped else "pass"
    if not all(case["loads"] for case in skipped):
        verdict = "fail"
    return {"verdict": verdict, "min_uplift": min_uplift, "skills": rows, "skipped": skipped, "warnings": warnings}


def skill_row(skill: GradedSkill, min_uplift: float | None) -> BenchmarkSkillRow:
    """A loss that mostly goes away without the cases in which a tool was refused is the set-up's, not the skill's."""
    cases = skill["cases"]
    measured = [case for case in cases if case["difference"] is not None]
    unhindered = [case for case in measured if not any(run["refused"] for run in case["runs"][WITH])]
    result, fair = (uplift([case["difference"] or 0.0 for case in some]) for some in (measured, unhindered))

    def is_low(mean: float | None) -> bool:
        return min_uplift is not None and mean is not None and mean < min_uplift - 1e-9

    hurts = result["verdict"] == "hurts"
    fails = hurts or is_low(result["mean"])
    still_hurts = hurts and fair["mean"] is not None and fair["mean"] <= (result["mean"] or 0) / 2
    is_handicapped = fails and not (still_hurts or is_low(fair["mean"]))
    # With too few measured, a low mean may be the outage's choice of cases. An interval below zero still stands.
    status = gate_status(is_short=too_few(len(measured), len(cases)), fails=fails, fails_anyway=hurts)
    arms = {arm: arm_summary([run for case in cases for run in case["runs"][arm]]) for arm in (WITH, WITHOUT)}
    return {
        **skill,
        "status": "unmeasured" if is_handicapped else status,
        "uplift": {**result, "verdict": "inconclusive"} if is_handicapped and hurts else result,
        "handicapped": is_handicapped,
        "arms": arms,
        "notes": [
            *run_notes(cases, {WITH: "with the skill", WITHOUT: "without it"}),
            *_notes(measured, arms, result["mean"]),
        ],
    }


def run_notes(cases: Sequence[RunsByArm], labels: Mapping[str, str]) -> Iterator[NoteRow]:
    """Yield what may have kept the runs of each arm from showing what the skill can do."""
    for arm, label in labels.items():
        runs = [run for case in cases for run in case["runs"][arm]]
        if tools := Counter(call["tool"] for run in runs for call in run["refused"]):
            grantable = [tool for tool in tools if tool in GRANTABLE_TOOLS]
            advice = f"; --allow-tools {','.join(grantable)} allows that" if grantable else ""
            calls = ", ".join(f"{tool} x{count}" for tool, count in tools.items())
            hindered = sum(bool(run["refused"]) for run in runs)
            yield _note("refused", f"{hindered} of {len(runs)} runs {label} had a call refused ({calls}){advice}")
        if unloaded := sum(run["loaded"] is False for run in runs):
            yield _note(
                "not-loaded", f"In {unloaded} of {len(runs)} runs {label}, it never loaded; --force-skill loads it"
            )
        if cut := sum(run["hit_turn_limit"] for run in runs):
            yield _note("turn-limit", f"{cut} of {len(runs)} runs {label} were cut off by --max-turns")
        if unknown := sum(grade["passed"] is None for run in runs if not run["reason"] for grade in run["grades"]):
            yield _note("unchecked", f"{unknown} checks {label} could not be made, and count neither way")
    if any(run["sandboxed"] is False for case in cases for runs in case["runs"].values() for run in runs):
        yield _note(
            "no-sandbox", "Claude Code has no sandbox here, so shell commands could reach the skill and its cases"
        )


def _notes(cases: Sequence[BenchmarkCaseRow], arms: Mapping[str, ArmSummary], mean: float | None) -> Iterator[NoteRow]:
    for case in cases:
        graded = [run for runs in case["runs"].values() for run in runs if run["pass_rate"] is not None]
        for same in zip(*(run["grades"] for run in graded), strict=True):
            if same[0]["scored"] and all(grade["passed"] for grade in same):
                yield _note("passes-in-both", same[0]["text"], case["name"])
        for arm, label in ((WITH, "with"), (WITHOUT, "without")):
            rates = [run["pass_rate"] for run in case["runs"][arm] if run["pass_rate"] is not None]
            if max(rates) - min(rates) >= _FLAKY_SPREAD:
                yield _note("flaky", f"from {min(rates):.0%} to {max(rates):.0%} {label} the skill", case["name"])
    with_skill, without = (arms[arm]["tokens"]["mean"] for arm in (WITH, WITHOUT))
    if mean and mean > 0 and with_skill and without and with_skill >= _MANY_MORE_TOKENS * without:
        yield _note("costly", f"The gain takes {with_skill / without:.1f} times as many tokens")


def _note(kind: str, text: str, case: str | None = None) -> NoteRow:
    return {"kind": kind, "text": text, "case": case}
