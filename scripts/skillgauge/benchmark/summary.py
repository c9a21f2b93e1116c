"""From graded runs to each arm's figures, the uplift, and what the author should notice. Pure."""

from collections.abc import Iterator, Mapping, Sequence
from typing import cast

from skillgauge.checks.kinds import AS_EXPECTED
from skillgauge.experiment.status import gate_status, too_few
from skillgauge.grading.contrast import Contrast, arm_summary, is_held_back, note, run_notes
from skillgauge.grading.tasks import WITH, WITHOUT
from skillgauge.records.tasks import (
    ArmSummary,
    BenchmarkCaseRow,
    BenchmarkResults,
    BenchmarkSkillRow,
    GradedSkill,
    NoteRow,
    SkippedBenchmarkRow,
)
from skillgauge.stats.rates import worst
from skillgauge.stats.uplift import Uplift, uplift
from skillgauge.text.phrases import counted

_FLAKY_SPREAD = 0.3
_MANY_MORE_TOKENS = 1.5


def benchmark_results(
    skills: Sequence[GradedSkill],
    skipped: list[SkippedBenchmarkRow],
    min_uplift: float | None,
    warnings: list[str],
    *,
    of_part: bool = False,
) -> BenchmarkResults:
    rows = [skill_row(skill, min_uplift, of_part=of_part) for skill in skills]
    verdict = worst(row["status"] for row in rows) if rows else "unmeasured" if skipped else "pass"
    if not all(case["loads"] for case in skipped):
        verdict = "fail"
    return {"verdict": verdict, "min_uplift": min_uplift, "skills": rows, "skipped": skipped, "warnings": warnings}


def skill_row(skill: GradedSkill, min_uplift: float | None, *, of_part: bool = False) -> BenchmarkSkillRow:
    """Sum up one skill, or a part. A loss that mostly goes away without its hindered cases is blamed on the set-up."""
    cases = skill["cases"]
    measured = [case for case in cases if case["difference"] is not None]
    gains = [case["difference"] or 0.0 for case in measured]
    contrast = Contrast(gains, [is_held_back(case["runs"][WITH]) for case in measured])
    result = contrast.uplift
    hurts = result["verdict"] == "hurts"
    is_low = _is_low(result, min_uplift)
    fails, still_hurts = hurts or is_low, hurts and contrast.is_really_below(0)
    is_setups_fault = fails and not (still_hurts or (is_low and contrast.is_really_below(min_uplift or 0)))
    # With too few measured, a low mean may be the outage's choice of cases. An interval below zero still stands.
    status = gate_status(
        is_short=too_few(len(measured), len(cases)),
        fails=fails,
        fails_anyway=still_hurts,
        could_fail=_could_fail(gains, len(cases) - len(measured), min_uplift),
    )
    status = "unmeasured" if is_setups_fault else status
    arms = {arm: arm_summary([run for case in cases for run in case["runs"][arm]]) for arm in (WITH, WITHOUT)}
    labels = {WITH: "with the skill", WITHOUT: "without the part" if of_part else "without the skill"}
    row = {
        **skill,
        "status": status,
        "uplift": {**result, "verdict": "inconclusive"} if status == "unmeasured" or hurts != still_hurts else result,
        "handicapped": is_setups_fault,
        "arms": arms,
        "notes": [*run_notes(cases, labels), *_notes(measured, arms, result["mean"], labels)],
    }
    return cast(BenchmarkSkillRow, row)


def _is_low(result: Uplift, min_uplift: float | None) -> bool:
    return min_uplift is not None and result["mean"] is not None and result["mean"] < min_uplift - 1e-9


def _could_fail(gains: Sequence[float], lost: int, min_uplift: float | None) -> bool:
    """Tell whether the unmeasured cases could have failed the skill, by trying each size of loss.

    The interval's upper end is lowest when the lost cases are alike, but not always at -1, which widens it.
    """
    wholes = (uplift([*gains, *[-points / 100] * lost]) for points in range(101))
    return lost > 0 and any(whole["verdict"] == "hurts" or _is_low(whole, min_uplift) for whole in wholes)


def _notes(
    cases: Sequence[BenchmarkCaseRow], arms: Mapping[str, ArmSummary], mean: float | None, labels: Mapping[str, str]
) -> Iterator[NoteRow]:
    for case in cases:
        graded = [run for runs in case["runs"].values() for run in runs if run["pass_rate"] is not None]
        for same in zip(*(run["grades"] for run in graded), strict=True):
            if same[0]["scored"] and all(grade["passed"] for grade in same):
                yield note("passes-in-both", same[0]["text"], case["name"])
        for arm, label in labels.items():
            rates = [run["pass_rate"] for run in case["runs"][arm] if run["pass_rate"] is not None]
            if rates and max(rates) - min(rates) >= _FLAKY_SPREAD:
                yield note("flaky", f"from {min(rates):.0%} to {max(rates):.0%} {label}", case["name"])
    texts = ({grade["text"] for run in case["runs"][WITH] for grade in run["grades"]} for case in cases)
    if loose := sum(any(text.startswith(AS_EXPECTED) for text in of_case) for of_case in texts):
        yield note(
            "expected-output", f"With no assertions, {counted(loose, 'case')} had to be graded against expected_output"
        )
    if mean and mean > 0 and (held := sum(is_held_back(case["runs"][WITHOUT]) for case in cases)):
        yield note(
            "hindered-baseline",
            f"The gain may be too high: without the skill, the test set-up got in the way in {counted(held, 'case')}",
        )
    with_skill, without = (arms[arm]["tokens"]["mean"] for arm in (WITH, WITHOUT))
    if mean and mean > 0 and with_skill and without and with_skill >= _MANY_MORE_TOKENS * without:
        yield note("costly", f"The gain takes {with_skill / without:.1f} times as many tokens")
