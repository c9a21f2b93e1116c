"""A skill with another text, among its real siblings. It exists only in memory and in mounted copies."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from skillgauge.cases.case import Suite, TriggerCase
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Target
from skillgauge.lint.inspection import inspect_target


def new_faults(target: Target, skill: Skill, variant: Skill) -> str | None:
    """Return what makes a variant's form worse than the skill's in any criterion or by any error, or None."""
    before, after = (
        inspect_target(replace(with_variants(target, {skill: each})[0], skills=(each,)), validate=False).forms[each]
        for each in (skill, variant)
    )
    known = {finding.rule for finding in before.findings}
    worse = {name for name, value in after.values.items() if value < before.values.get(name, 1)}
    faults = (
        finding
        for finding in after.findings
        if finding.criterion in worse or (finding.severity == "error" and finding.rule not in known)
    )
    return next((f"it lowers the score: {finding.message}" for finding in faults), None)


def with_variants(
    target: Target, variants: Mapping[Skill, Skill], cases: Sequence[TriggerCase] = ()
) -> tuple[Target, Suite]:
    """Return some skills' whole group as a target, with each variant in its skill's place there and in the cases."""
    group = target.group_of[next(iter(variants))]
    skills = tuple(variants.get(member, member) for member in group.skills)
    moved = (
        replace(
            case,
            skill=case.skill and variants.get(case.skill, case.skill),
            scope=frozenset(skills if case.scope else ()),
        )
        for case in cases
    )
    return replace(target, skills=skills, groups=(replace(group, skills=skills),)), Suite(triggers=tuple(moved))
