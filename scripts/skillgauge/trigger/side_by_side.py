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
    """Return the keys that set the models' records side by side. `records` are by model."""
    logs = list(records.values())
    by_case = aligned({model: log["cases"] for model, log in records.items()}, _case_key)
    by_skill = aligned({model: log["skills"] for model, log in records.items()}, lambda row: (row["path"], row["name"]))
    cases, skipped = list(map(_worst_case, by_case)), distinct(log["skipped"] for log in logs)
    return {
        "summary": {
            "cases": len(cases),
            **tally_of(case["status"] for case in cases),
            "skipped": len(skipped),
            "trials": sum(log["summary"]["trials"] for log in logs),
            "reused": sum(log["summary"]["reused"] for log in logs),
        },
        "skills": list(map(_worst_skill, by_skill)),
        "cases": cases,
        "matrix": matrix_of(cases, {row["name"] for log in logs for row in log["skills"]}),
        "skipped": skipped,
        "models_answered": sorted(distinct(log["models_answered"] for log in logs)),
        "warnings": distinct(log["warnings"] for log in logs),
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
