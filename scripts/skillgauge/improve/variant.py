"""A skill with another text, among its real siblings. It exists only in memory and in mounted copies."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from skillgauge.cases.case import Suite, TriggerCase
from skillgauge.cases.load import load_suite
from skillgauge.catalog.edit import set_field
from skillgauge.catalog.frontmatter import parse_frontmatter
from skillgauge.catalog.skill import Skill, Target
from skillgauge.lint.inspection import inspect_target


def redescribed(skill: Skill, **fields: str) -> Skill:
    """Return a copy of a skill with other frontmatter values."""
    data = skill.text.encode()
    for key, value in fields.items():
        data = set_field(data, key, value)
    return rewritten(skill, data.decode())


def rewritten(skill: Skill, text: str) -> Skill:
    """Return a copy of a skill with another SKILL.md."""
    return replace(skill, text=text, front=parse_frontmatter(text))


def new_faults(target: Target, skill: Skill, variant: Skill) -> str | None:
    """Return what makes a variant's form worse than the skill's in any criterion or by any error, or None."""
    before, after = (
        inspect_target(replace(with_variant(target, skill, version, ())[0], skills=(version,)), validate=False).forms[
            version
        ]
        for version in (skill, variant)
    )
    known = {finding.rule for finding in before.findings}
    worse = {name for name, value in after.values.items() if value < before.values.get(name, 1)}
    faults = (
        finding
        for finding in after.findings
        if finding.criterion in worse or (finding.severity == "error" and finding.rule not in known)
    )
    return next((f"it lowers the score: {finding.message}" for finding in faults), None)


def with_variant(target: Target, skill: Skill, variant: Skill, cases: Sequence[TriggerCase]) -> tuple[Target, Suite]:
    """Return the skill's whole group as a target, with the variant in the skill's place there and in the cases."""
    group = target.group_of[skill]
    skills = tuple(variant if member is skill else member for member in group.skills)
    moved = (
        replace(
            case, skill=variant if case.skill is skill else case.skill, scope=frozenset(skills if case.scope else ())
        )
        for case in cases
    )
    return replace(target, skills=skills, groups=(replace(group, skills=skills),)), Suite(triggers=tuple(moved))


def cases_around(target: Target, skill: Skill, files: Sequence[Path]) -> tuple[list[TriggerCase], list[TriggerCase]]:
    """Return a skill's own and `none` cases, and its siblings' positive ones."""
    group = target.group_of[skill]
    cases = load_suite(replace(target, skills=group.skills), files).triggers
    own = [case for case in cases if case.skill is skill or skill in case.scope]
    return own, [case for case in cases if case.should_trigger and case.skill is not skill]
