"""What a rule is for, or what a criterion of the score is and which rules decide it."""

from skillgauge.lint.rules import all_rules, find_rule
from skillgauge.records.criteria import CRITERIA, named


def explanation(name: str) -> str:
    if criterion := CRITERIA.get(name.upper()):
        rules = [rule.id for rule in all_rules().values() if rule.criterion == name.upper()]
        source = f"Its rules: {', '.join(rules)}" if criterion.kind == "static" else "`skillgauge evaluate` measures it"
        return f"{name.upper()} ({criterion.kind} criterion, weight {criterion.weight})\n\n{criterion.title}. {source}."
    rule = find_rule(name)
    traits = [
        rule.severity,
        *([f"scored under {named(rule.criterion)}"] if rule.criterion else []),
        *(["only with --portable"] if rule.portable else []),
        *(["only with another host"] if rule.for_other_hosts else []),
        *(["--fix repairs it"] if rule.fixable else []),
    ]
    return f"{rule.id} ({', '.join(traits)})\n\n{rule.summary}\n\n{rule.explanation}"
