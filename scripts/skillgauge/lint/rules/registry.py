"""What a rule is, and the decorators that declare one."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from skillgauge.catalog.target import Group
from skillgauge.lint.findings import Finding
from skillgauge.lint.linted_skill import LintedSkill
from skillgauge.settings.severity import Severity
from skillgauge.text.masking import masked


@dataclass(frozen=True, kw_only=True)
class Problem:
    """A fault as a rule's function yields it. The rule's id, level and criterion make it a `Finding`.

    `file` is absolute or relative to the skill, and SKILL.md if absent. `value` is what is left of the rule's
    criterion, from 0 to 1. `severity` overrides the rule's usual level.
    """

    message: str
    fix: str
    line: int | None = None
    file: Path | str | None = None
    value: float = 0.0
    severity: Severity | None = None


@dataclass(frozen=True, kw_only=True)
class Rule:
    """A kind of fault. `explanation` is Markdown: the reason, then a bad and a good example.

    A `portable` rule runs only on request, and one `for_other_hosts` only when such a host is in play. `lint --fix`
    can repair what a `fixable` one finds.
    """

    id: str
    severity: Severity
    summary: str
    explanation: str
    criterion: str | None = None
    portable: bool = False
    fixable: bool = False
    for_other_hosts: bool = False

    def finding(self, *, message: str, fix: str, file: Path, line: int | None = None) -> Finding:
        return Finding(
            rule=self.id,
            severity=self.severity,
            criterion=self.criterion,
            message=message,
            fix=fix,
            file=file,
            line=line,
        )


SkillCheck = Callable[[LintedSkill], Iterable[Problem]]
GroupCheck = Callable[[Group], Iterable[Problem]]
_AnySkillCheck = TypeVar("_AnySkillCheck", bound=SkillCheck)

RULES: dict[str, Rule] = {}
SKILL_CHECKS: dict[str, SkillCheck] = {}
GROUP_CHECKS: dict[str, GroupCheck] = {}


def declare(name: str, severity: Severity, text: str | None, criterion: str | None = None, **flags: bool) -> Rule:
    """Register a rule. The first paragraph of `text` is its summary, and the rest its explanation."""
    summary, _, explanation = inspect.cleandoc(text or "").partition("\n\n")
    RULES[name] = Rule(
        id=name, severity=severity, summary=summary, explanation=explanation, criterion=criterion, **flags
    )
    return RULES[name]


def rule(
    name: str, severity: Severity = "warning", *, criterion: str | None = None, **flags: bool
) -> Callable[[_AnySkillCheck], _AnySkillCheck]:
    """Declare a rule that checks one skill. Its docstring becomes its reference page."""

    def register(check: _AnySkillCheck) -> _AnySkillCheck:
        declare(name, severity, check.__doc__, criterion, **flags)
        SKILL_CHECKS[name] = check
        return check

    return register


def group_rule(name: str, severity: Severity = "warning") -> Callable[[GroupCheck], GroupCheck]:
    """Declare a rule that checks the files which a group's skills share."""

    def register(check: GroupCheck) -> GroupCheck:
        declare(name, severity, check.__doc__)
        GROUP_CHECKS[name] = check
        return check

    return register


def excerpt(text: str, most: int = 60) -> str:
    """Quote the start of a user's text, on one line and without its credentials."""
    text = masked(" ".join(text[: 10 * most].split()))
    return f'"{text}"' if len(text) <= most else f'"{text[: most - 1]}…"'
