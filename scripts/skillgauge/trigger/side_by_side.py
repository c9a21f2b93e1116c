"""The trigger records of several models as one. Each usual key has the worst that any model did. Pure."""

from collections.abc import Iterator, Mapping, Sequence

from skillgauge.experiment.models import aligned, distinct
from skillgauge.records.trigger import (
    CaseOnModel,
    TriggerCaseRow,
    TriggerDifference,
    TriggerRecord,
    TriggerSkillRow,
)
from skillgauge.trigger.record import matrix_of
from skillgauge.trigger.verdict import tally_of

_BEST_FIRST = (None, "pass", "unmeasured", "fail")


def compare_triggers(records: Mapping[str, TriggerRecord]) -> dict[str, object]:
    """`records` are by model."""
    each = list(records.values())
    by_case = aligned({model: one["cases"] for model, one in records.items()}, _case_key)
    by_skill = aligned({model: one["skills"] for model, one in records.items()}, lambda row: (row["path"], row["name"]))
    cases, skipped = list(map(_worst_case, by_case)), distinct(one["skipped"] for one in each)
    return {
        "summary": {
            "cases": len(cases),
            **tally_of(case["status"] for case in cases),
            "skipped": len(skipped),
            "trials": sum(one["summary"]["trials"] for one in each),
            "reused": sum(one["summary"]["reused"] for one in each),
        },
        "skills": list(map(_worst_skill, by_skill)),
        "cases": cases,
        "matrix": matrix_of(cases, {row["name"] for one in each for row in one["skills"]}),
        "skipped": skipped,
        "models_answered": sorted(distinct(one["models_answered"] for one in each)),
        "warnings": distinct(one["warnings"] for one in each),
        "differences": list(_differences(by_case)),
    }


def _case_key(case: TriggerCaseRow) -> object:
    return case["source"], case["prompt"], case["expected"], case["path"], case.get("scene")


def _worst_case(rows: Mapping[str, TriggerCaseRow]) -> TriggerCaseRow:
    model = max(rows, key=lambda model: _BEST_FIRST.index(rows[model]["status"]))
    return {**rows[model], "model": model, "failed_on": [name for name, row in rows.items() if row["status"] == "fail"]}


def _worst_skill(rows: Mapping[str, TriggerSkillRow]) -> TriggerSkillRow:
    def badness(model: str) -> tuple[int, ...]:
        row = rows[model]
        is_unseen = row["listing"] != "full"
        return _BEST_FIRST.index(row["status"]), row["cases"]["failed"], row.get("provisional", False), is_unseen

    model = max(rows, key=badness)
    return {**rows[model], "model": model}


def _differences(by_case: Sequence[Mapping[str, TriggerCaseRow]]) -> Iterator[TriggerDifference]:
    for rows in (rows for rows in by_case if {"pass", "fail"} <= {row["status"] for row in rows.values()}):
        case = next(iter(rows.values()))
        models = [
            CaseOnModel(
                model=model,
                status=row["status"],
                fired=row["fired"],
                right=sum(trial["right"] for trial in row["trials"]),
                trials=len(row["trials"]),
            )
            for model, row in rows.items()
        ]
        yield {"prompt": case["prompt"], "expected": case["expected"], "source": case["source"], "models": models}
