"""The record that `cases list` prints."""

from dataclasses import replace

from skillgauge.cases.case import Suite, TaskCase, TriggerCase
from skillgauge.catalog.target import Target
from skillgauge.records.cases import CaseRow, CasesRecord, CheckRow


def cases_record(target: Target, suite: Suite) -> CasesRecord:
    cases: list[TriggerCase | TaskCase] = [*suite.triggers, *suite.tasks]
    return {
        "schema_version": 1,
        "command": "cases list",
        "target": str(target.root),
        "cases": [_row(case, target) for case in cases],
        "warnings": list(suite.warnings),
        "omitted": list(suite.omitted),
    }


def _row(case: TriggerCase | TaskCase, target: Target) -> CaseRow:
    task = case if isinstance(case, TaskCase) else None
    checks = [
        CheckRow(type=check.TYPE, text=check.text, weight=check.weight, scored=check.scored)
        for check in (task.graded_checks if task else ())
    ]
    row: CaseRow = {
        "kind": "task" if task else "trigger",
        "prompt": case.prompt,
        "skill": case.skill.name if case.skill else None,
        "path": str(case.skill.folder) if case.skill else None,
        "should_trigger": case.should_trigger if isinstance(case, TriggerCase) else None,
        "source": f"{case.file}:{case.line}",
        "name": task.name if task else None,
        "checks": checks,
        "inputs": list(case.scene.files),
        "needs": (case.scene if task else replace(case.scene, commands={})).parts(),
        "flags": case.flags,
        "alternatives": list(case.alternatives if isinstance(case, TriggerCase) else ()),
        "problem": case.scene.problem or None,
    }
    if case.skill and (label := target.labels.get(case.skill, case.skill.name)) != case.skill.name:
        row["label"] = label
    return row
