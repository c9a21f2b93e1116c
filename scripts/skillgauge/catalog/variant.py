"""A skill with another text. It exists only in memory and in mounted copies."""

from collections.abc import Mapping
from dataclasses import replace

from skillgauge.catalog.edit import set_field
from skillgauge.catalog.frontmatter import parse_frontmatter
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Target


def redescribed(skill: Skill, **fields: str) -> Skill:
    """Return a copy of a skill with other frontmatter values."""
    data = skill.text.encode()
    for key, value in fields.items():
        data = set_field(data, key, value)
    return rewritten(skill, data.decode())


def rewritten(skill: Skill, text: str, others: Mapping[str, str] | None = None) -> Skill:
    """Return a copy of a skill with another SKILL.md, and perhaps other texts for `others` of its files."""
    return replace(skill, front=parse_frontmatter(text), edited=others or {})


def swapped(target: Target, variants: Mapping[Skill, Skill]) -> Target:
    """Return a target with each variant in its skill's place."""

    def among(skills: tuple[Skill, ...]) -> tuple[Skill, ...]:
        return tuple(variants.get(skill, skill) for skill in skills)

    groups = tuple(replace(group, skills=among(group.skills)) for group in target.groups)
    return replace(target, skills=among(target.skills), groups=groups)
