"""The rules. Importing a module registers its rules."""

from collections.abc import Mapping

from skillgauge.lint.rules import (  # noqa: F401
    body,
    delivery,
    description,
    fields,
    leading,
    loading,
    named,
    naming,
    other_hosts,
    pointers,
    portable,
    raised,
    references,
    safety,
    scripts,
    shared,
)
from skillgauge.lint.rules.registry import RULES, Rule
from skillgauge.settings.errors import BadInput, did_you_mean

__all__ = ["Rule", "all_rules", "find_rule"]


def all_rules() -> Mapping[str, Rule]:
    """Return every rule by its id, in alphabetical order."""
    return dict(sorted(RULES.items()))


def find_rule(name: str, where: str = "") -> Rule:
    """Return a rule, or raise `BadInput` with a suggestion. `where` starts the message."""
    if name not in RULES:
        raise BadInput(f'{where}unknown rule "{name}"{did_you_mean(name, RULES)}')
    return RULES[name]
