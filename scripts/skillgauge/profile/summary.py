"""From marks to the scores of the axes and a verdict. Pure."""

import math
from collections.abc import Sequence
from statistics import fmean, variance

from skillgauge.experiment.status import too_few
from skillgauge.records.profile import (
    AXES,
    Axis,
    AxisFigures,
    AxisRow,
    AxisVerdictCause,
    Mark,
    Noise,
    ProfileCaseRow,
    ProfileSummary,
)
from skillgauge.stats.rates import Z_95, Status, worst


def summarise(cases: Sequence[ProfileCaseRow], min_score: float, *, undrafted: bool = False) -> ProfileSummary:
    """`undrafted` says that there are no cases because drafting failed, which loses every axis."""
    axes = [_axis(axis, [case for case in cases if case["axis"] == axis], min_score, undrafted) for axis in AXES]
    statuses = [axis["status"] for axis in axes if axis["status"]]
    return {"verdict": worst(statuses) if statuses else "unmeasured", "min_score": min_score, "axes": axes}


def _axis(name: Axis, cases: Sequence[ProfileCaseRow], min_score: float, undrafted: bool) -> AxisRow:
    kinds = [trial["kind"] for case in cases for trial in case["trials"]]
    marks = [scores for case in cases if (scores := _scores(case["trials"]))]
    repeated = any(len(scores) > 1 for scores in marks)
    row: AxisFigures = {
        "axis": name,
        "state": "measured" if marks else "lost" if undrafted or "lost" in kinds else "not-measurable",
        "score": fmean(map(fmean, marks)) if marks else None,
        "low": fmean(map(min, marks)) if repeated else None,
        "high": fmean(map(max, marks)) if repeated else None,
        "margin": _margin(marks) if repeated else None,
        "prompts": len(cases),
        "scored": sum(map(len, marks)),
        "left_out": kinds.count("ordered"),
        "lost": kinds.count("lost"),
        "leaks": kinds.count("leak"),
        "noise": _noise(cases),
    }
    status, why = _status(row, min_score, _at_worst(cases))
    return {**row, "status": status, "why": why}


def _at_worst(cases: Sequence[ProfileCaseRow]) -> float:
    """Return the axis's score, had every lost reply been given 0."""
    marks = ([*_scores(case["trials"]), *(0 for trial in case["trials"] if trial["kind"] == "lost")] for case in cases)
    return fmean([fmean(scores) for scores in marks if scores] or [0])


def _status(axis: AxisFigures, min_score: float, at_worst: float) -> tuple[Status | None, AxisVerdictCause | None]:
    if axis["state"] == "not-measurable":
        return None, "ordered" if axis["prompts"] else "no-prompts"
    if axis["leaks"]:
        return "fail", "leak"
    if axis["score"] is None or too_few(axis["scored"], axis["scored"] + axis["lost"]):
        return "unmeasured", "lost"
    if axis["score"] >= min_score - 1e-9:
        return ("pass", None) if at_worst >= min_score - 1e-9 else ("unmeasured", "lost")
    return ("fail", "low") if axis["score"] + (axis["margin"] or 0) < min_score else ("unmeasured", "noise")


def _margin(marks: Sequence[Sequence[float]]) -> float:
    """How far the mean of these same prompts may move on a rerun: a normal 95% margin from the pooled variance."""
    pooled = fmean(variance(scores) for scores in marks if len(scores) > 1)
    return Z_95 * math.sqrt(sum(pooled / len(scores) for scores in marks)) / len(marks)


def _noise(cases: Sequence[ProfileCaseRow]) -> Noise | None:
    """Split the variance between repeats into the judge's, seen on a fixed reply, and the rest, which is the subject's.

    The figures are standard deviations of one mark. A mark from a fast path carries none of the judge's noise.
    """
    totals, judges = [], []
    for case in cases:
        repeats, judged = _scores(case["trials"]), [trial for trial in case["trials"] if trial["kind"] == "judged"]
        fixed = _scores([*judged[:1], *case["rejudged"]])
        if len(repeats) > 1 and (len(fixed) > 1 or not judged):
            totals.append(variance(repeats))
            judges.append(variance(fixed) * len(judged) / len(repeats) if judged else 0.0)
    if not totals or not any(case["rejudged"] for case in cases):
        return None
    total, judge = fmean(totals), fmean(judges)
    return {"total": math.sqrt(total), "judge": math.sqrt(judge), "subject": math.sqrt(max(0.0, total - judge))}


def _scores(marks: Sequence[Mark]) -> list[float]:
    return [mark["score"] for mark in marks if mark["score"] is not None]
