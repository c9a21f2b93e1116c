"""Cases and checks as plain data again, for a record or for a case file."""

import math
from dataclasses import replace

from skillgauge.cases.case import Suite, TaskCase, TriggerCase
from skillgauge.cases.graders import TARGETS, is_skill_call
from skillgauge.catalog.skill import Target
from skillgauge.checks.kinds import (
    Asked,
    CallPattern,
    Check,
    Command,
    FileExists,
    Focus,
    JsonSchema,
    MinLength,
    Prose,
    Regex,
    Sha256,
    ToolOrder,
    ToolUsed,
)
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
        CheckRow(type=str(check_keys(check)["type"]), text=check.text, weight=check.weight, scored=check.scored)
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


def check_keys(check: Check) -> dict[str, object]:
    """Return the keys from which `typed_check` builds a check, less its text and the path of a reference."""
    arm = "with-only" if not check.scored else "both" if is_skill_call(check) else None
    return given(**_own_keys(check), weight=None if check.weight == 1 else check.weight, arm=arm)


def run_settings(case: TaskCase) -> dict[str, object]:
    return given(
        max_turns=case.max_turns,
        timeout_seconds=case.timeout_s and math.ceil(case.timeout_s),
        allowed_tools=list(case.tools),
        append_system_prompt=case.scene.instructions,
    )


def given(**keys: object) -> dict[str, object]:
    return {key: value for key, value in keys.items() if value not in (None, "", [], {})}


def _own_keys(check: Check) -> dict[str, object]:
    match check:
        case Regex():
            named = {(1, None): "contains", (0, 0): "not_contains"}.get((check.min, check.max))
            match = named or (f"count:{check.min}" if check.min == check.max else None)
            how = {"match": match} if match else {"min": check.min, "max": check.max}
            return {
                "type": "regex",
                "pattern": check.pattern,
                "flags": check.flags,
                "target": _target(check.focus),
                **how,
            }
        case FileExists():
            return {"type": "file_exists", "path": check.path, "exists": check.exists}
        case MinLength():
            return {"type": "min_length", "min": check.min, "unit": check.unit, "target": _target(check.focus)}
        case JsonSchema():
            return {
                "type": "json_schema",
                "schema": check.schema or {"$comment": "any"},
                "target": _target(check.focus),
            }
        case Sha256():
            return {"type": "sha256", "path": check.path}
        case ToolUsed():
            return {"type": "tool_used", **_call(check.call), "min": check.min, "max": check.max}
        case ToolOrder():
            return {"type": "tool_order", "before": _call(check.before), "after": _call(check.after)}
        case Asked():
            return {"type": "asked", "before": check.before and _call(check.before)}
        case Command():
            return {"type": "command", "run": check.run}
    assert isinstance(check, Prose)
    if check.reference:
        return {"type": "baseline", "criteria": check.text}
    return {"type": "llm", "criteria": check.text, "focus": _target(check.focus)}


def _target(focus: Focus) -> str | dict[str, object]:
    """No grader sees everything. The transcript comes nearest: it holds the reply and what was written."""
    if focus.kind == "file":
        return {"source": "file", "path": focus.path}
    return next((name for name, known in TARGETS.items() if known == focus), "trace")


def _call(call: CallPattern) -> dict[str, object]:
    return given(tool=call.tool, input_match=call.input_match)
