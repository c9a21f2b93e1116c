"""From graded runs to each arm's figures, the uplift, and what the author should notice. Pure."""

import statistics
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import cast

from skillgauge.checks.kinds import AS_EXPECTED
from skillgauge.experiment.status import gate_status, too_few
from skillgauge.grading.grader import made_checks
from skillgauge.grading.hindrances import is_hindered, most_remains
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
from skillgauge.stats.rates import worst
from skillgauge.stats.uplift import Uplift, uplift
from skillgauge.text.phrases import UNCONFINED, counted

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
    """Return a case's pass rate with the skill less that without, check by check. None unless one was made in both."""

    def share(arm: str, index: int) -> float:
        return statistics.fmean(
            bool(run["grades"][index]["passed"]) for run in runs[arm] if index in made_checks([run])
        )

    if not (common := sorted(made_checks(runs[WITH]) & made_checks(runs[WITHOUT]))):
        return None
    grades = next(run["grades"] for run in runs[WITH] if not run["reason"])
    gains = [share(WITH, index) - share(WITHOUT, index) for index in common]
    return statistics.fmean(gains, [grades[index]["weight"] for index in common])


def benchmark_results(
    skills: Sequence[GradedSkill], skipped: list[SkippedBenchmarkRow], min_uplift: float | None, warnings: list[str]
) -> BenchmarkResults:
    rows = [skill_row(skill, min_uplift) for skill in skills]
    verdict = worst(row["status"] for row in rows) if rows else "unmeasured" if skipped else "pass"
    if not all(case["loads"] for case in skipped):
        verdict = "fail"
    return {"verdict": verdict, "min_uplift": min_uplift, "skills": rows, "skipped": skipped, "warnings": warnings}


def skill_row(skill: GradedSkill, min_uplift: float | None) -> BenchmarkSkillRow:
    """A loss that mostly goes away without the cases in which the skill was hindered is the set-up's."""
    cases = skill["cases"]
    measured = [case for case in cases if case["difference"] is not None]
    gains = [case["difference"] or 0.0 for case in measured]
    fair = [gain for gain, case in zip(gains, measured, strict=True) if not _is_held_back(case["runs"][WITH])]
    result = uplift(gains)

    def falls_short_of(line: float) -> bool:
        return most_remains([line - gain for gain in gains], [line - gain for gain in fair])

    hurts = result["verdict"] == "hurts"
    is_low = _is_low(result, min_uplift)
    fails, still_hurts = hurts or is_low, hurts and falls_short_of(0)
    is_setups_fault = fails and not (still_hurts or (is_low and falls_short_of(min_uplift or 0)))
    # With too few measured, a low mean may be the outage's choice of cases. An interval below zero still stands.
    status = gate_status(
        is_short=too_few(len(measured), len(cases)),
        fails=fails,
        fails_anyway=still_hurts,
        could_fail=_could_fail(gains, len(cases) - len(measured), min_uplift),
    )
    status = "unmeasured" if is_setups_fault else status
    arms = {arm: arm_summary([run for case in cases for run in case["runs"][arm]]) for arm in (WITH, WITHOUT)}
    row = {
        **skill,
        "status": status,
        "uplift": {**result, "verdict": "inconclusive"} if status == "unmeasured" or hurts != still_hurts else result,
        "handicapped": is_setups_fault,
        "arms": arms,
        "notes": [
            *run_notes(cases, {WITH: "with the skill", WITHOUT: "without it"}),
            *_notes(measured, arms, result["mean"]),
        ],
    }
    return cast(BenchmarkSkillRow, row)


def _is_low(result: Uplift, min_uplift: float | None) -> bool:
    return min_uplift is not None and result["mean"] is not None and result["mean"] < min_uplift - 1e-9


def _could_fail(gains: Sequence[float], lost: int, min_uplift: float | None) -> bool:
    """The interval's upper end is lowest when the lost cases are alike, but not always at -1, which widens it."""
    wholes = (uplift([*gains, *[-points / 100] * lost]) for points in range(101))
    return lost > 0 and any(one["verdict"] == "hurts" or _is_low(one, min_uplift) for one in wholes)


def _is_held_back(runs: Sequence[TaskRunRow]) -> bool:
    return any(is_hindered(run) and run["pass_rate"] is not None and run["pass_rate"] < 1 for run in runs)


def run_notes(cases: Sequence[RunsByArm], labels: Mapping[str, str]) -> Iterator[NoteRow]:
    """Yield what may have kept the runs of each arm from showing what the skill can do."""
    for arm, label in labels.items():
        runs = [run for case in cases for run in case["runs"][arm]]
        hindrances = [one for run in runs for one in run.get("hindrances", ())]
        for what, count in Counter(one["what"] for one in hindrances).items():
            one = next(one for one in hindrances if one["what"] == what)
            advice = f". To remove that, use {one['remedy']}" if one["remedy"] else ""
            yield _note(one["kind"], f"In {count} of {len(runs)} runs {label}, {what}{advice}")
        for model, count in Counter(run["skill_model"] for run in runs if "skill_model" in run).items():
            cause = "which the skill chooses whatever --model says"
            yield _note("skill-model", f"In {count} of {len(runs)} runs {label}, it ran on {model}, {cause}")
        if unloaded := sum(run["loaded"] is False for run in runs):
            yield _note(
                "not-loaded", f"In {unloaded} of {len(runs)} runs {label}, it never loaded; --force-skill loads it"
            )
        if unknown := sum(grade["passed"] is None for run in runs if not run["reason"] for grade in run["grades"]):
            yield _note("unchecked", f"{counted(unknown, 'check')} {label} could not be made, which counts neither way")
    if any(run.get("ran_unconfined") for case in cases for runs in case["runs"].values() for run in runs):
        yield _note("no-sandbox", UNCONFINED)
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
            if rates and max(rates) - min(rates) >= _FLAKY_SPREAD:
                yield _note("flaky", f"from {min(rates):.0%} to {max(rates):.0%} {label} the skill", case["name"])
    texts = ({grade["text"] for run in case["runs"][WITH] for grade in run["grades"]} for case in cases)
    if loose := sum(any(text.startswith(AS_EXPECTED) for text in some) for some in texts):
        yield _note(
            "expected-output", f"With no assertions, {counted(loose, 'case')} had to be graded against expected_output"
        )
    if mean and mean > 0 and (held := sum(_is_held_back(case["runs"][WITHOUT]) for case in cases)):
        yield _note("hindered-baseline", f"The gain is over a baseline that was hindered in {counted(held, 'case')}")
    with_skill, without = (arms[arm]["tokens"]["mean"] for arm in (WITH, WITHOUT))
    if mean and mean > 0 and with_skill and without and with_skill >= _MANY_MORE_TOKENS * without:
        yield _note("costly", f"The gain takes {with_skill / without:.1f} times as many tokens")


def _note(kind: str, text: str, case: str | None = None) -> NoteRow:
    return {"kind": kind, "text": text, "case": case}
