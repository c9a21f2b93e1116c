"""`lint` and `score`, which call no model."""

from skillgauge.catalog.skill import Target
from skillgauge.lint.inspection import inspect_target
from skillgauge.lint.rules import all_rules
from skillgauge.score.record import Gate, lint_record, score_record
from skillgauge.settings.schemas import Json, new_record
from skillgauge.store.database import Store


def lint(target: Target, gate: Gate, *, validate: bool, portable: bool) -> Json:
    from skillgauge.lint.fix import plan_fixes

    inspection = inspect_target(target, validate=validate, portable=portable)
    if gate.baseline and gate.baseline.update:
        with Store(create=False) as store:
            score_record(target, inspection, store, gate)
    record = lint_record(target, inspection, gate)
    fixable_rules = {name for name, rule in all_rules().items() if rule.fixable}
    is_fixable = any(finding["rule"] in fixable_rules for finding in record["findings"])
    return new_record("lint", target.root) | record | {"fixable": len(plan_fixes(target)) if is_fixable else 0}


def score(target: Target, gate: Gate) -> Json:
    inspection = inspect_target(target, validate=False)
    with Store(create=False) as store:
        return new_record("score", target.root) | score_record(target, inspection, store, gate)
