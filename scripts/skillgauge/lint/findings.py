"""What lint reports."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from skillgauge.catalog.skill import Skill
from skillgauge.settings.severity import Severity


@dataclass(frozen=True, kw_only=True, slots=True)
class Finding:
    """One fault at one place. `criterion` is the part of the score that it costs points in, if any.

    A finding on other `hosts` says in `outcome` what they would do. It is the `same_as` one of those rules of Claude
    Code's, if that has a finding too.
    """

    rule: str
    severity: Severity
    message: str
    fix: str
    file: Path
    line: int | None = None
    criterion: str | None = None
    hosts: tuple[str, ...] = ()
    outcome: str = ""
    same_as: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True, slots=True)
class Overlap:
    """Two siblings that claim the same requests. `claim` is the wording that they share."""

    a: Skill
    b: Skill
    similarity: float
    level: Literal["warning", "floor"]
    claim: str


@dataclass(frozen=True, kw_only=True, slots=True)
class FormResult:
    """One skill's findings, and its value from 0 to 1 in each static criterion that applies to it.

    What is found `elsewhere`, on other hosts, is kept apart so that it cannot reach a score.
    """

    findings: tuple[Finding, ...]
    values: Mapping[str, float]
    elsewhere: tuple[Finding, ...] = ()


@dataclass(frozen=True, kw_only=True, slots=True)
class Inspection:
    """What lint found in a target. `shared` are the findings in manifests, hooks, commands and agents."""

    forms: Mapping[Skill, FormResult]
    overlaps: tuple[Overlap, ...]
    shared: tuple[Finding, ...] = ()

    @property
    def every_finding(self) -> list[Finding]:
        return [*(each for form in self.forms.values() for each in (*form.findings, *form.elsewhere)), *self.shared]
