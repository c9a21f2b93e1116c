"""`lint` and `score`, which call no model."""

from skillgauge.catalog.target import Target
from skillgauge.lint.inspection import inspect_target
from skillgauge.lint.rules import all_rules
from skillgauge.records.score import LintRecord, ScoreRecord
from skillgauge.score.record import Gate, lint_record, scores_of
from skillgauge.store.database import Store


def lint(target: Target, gate: Gate, *, validate: bool, portable: bool) -> LintRecord:
    from skillgauge.lint.fix import plan_fixes

    inspection = inspect_target(target, validate=validate, portable=portable)
    if gate.baseline and gate.baseline.update:
        with Store(create=False) as store:
            scores_of(target, inspection, store, gate)
    record = lint_record(target, inspection, gate)
    fixable_rules = {name for name, rule in all_rules().items() if rule.fixable}
    is_fixable = any(finding.rule in fixable_rules for finding in inspection.every_finding)
    return {**record, "fixable": len(plan_fixes(target)) if is_fixable else 0}


def score(target: Target, gate: Gate, *, validate: bool = False) -> ScoreRecord:
    inspection = inspect_target(target, validate=validate)
    with Store(create=False) as store:
        scores = scores_of(target, inspection, store, gate)
    return {"schema_version": 1, "command": "score", "target": str(target.root), **scores}
