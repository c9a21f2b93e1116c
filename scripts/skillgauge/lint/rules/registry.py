"""What a rule is, and the decorators that declare one."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from skillgauge.catalog.target import Group
from skillgauge.lint.faults import Fault
from skillgauge.lint.findings import Finding
from skillgauge.lint.linted_skill import LintedSkill
from skillgauge.settings.severity import Severity
from skillgauge.text.masking import masked
from skillgauge.text.phrases import listed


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
Model = Callable[[LintedSkill | Group], Iterable[Fault]]
_AnySkillCheck = TypeVar("_AnySkillCheck", bound=SkillCheck)

_ONCE_A_FILE = ("unset-variable", "wrong-folder", "wrong-call", "mcp-prefix", "script-not-executable")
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


def model_rule(model: Model, name: str, severity: Severity, text: str, **flags: bool) -> None:
    """Declare a rule whose faults a model finds, in a skill and in the files that a group's skills share."""
    declare(name, severity, text, None, **flags)

    def check(checked: LintedSkill | Group) -> Iterable[Problem]:
        return _problems(model, checked).get(name, ())

    SKILL_CHECKS[name] = GROUP_CHECKS[name] = check


@lru_cache(maxsize=2)  # the rules of each model ask in turn
def _problems(model: Model, checked: LintedSkill | Group) -> dict[str, list[Problem]]:
    """Return a model's problems by rule. Like faults in one file make one problem."""
    alike: dict[object, list[Fault]] = {}
    for fault in model(checked):
        is_merged = fault.file.suffix == ".md" and fault.rule in _ONCE_A_FILE
        alike.setdefault((fault.rule, fault.file, fault.severity, is_merged or fault.message), []).append(fault)
    problems: dict[str, list[Problem]] = {}
    for first, *others in alike.values():
        message = masked(first.message) + also_on([fault.line for fault in (first, *others)])
        problem = Problem(message=message, fix=first.fix, file=first.file, line=first.line, severity=first.severity)
        problems.setdefault(first.rule, []).append(problem)
    return problems


def also_on(lines: list[int]) -> str:
    others = [str(line) for line in dict.fromkeys(lines)][1:]
    return f" (also on {'lines' if others[1:] else 'line'} {listed(others)})" if others else ""


def excerpt(text: str, most: int = 60) -> str:
    """Quote the start of a user's text, on one line and without its credentials."""
    text = masked(" ".join(text[: 10 * most].split()))
    return f'"{text}"' if len(text) <= most else f'"{text[: most - 1]}…"'
