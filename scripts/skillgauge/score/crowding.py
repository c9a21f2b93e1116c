"""The descriptions for which Claude Code's skill list has no room, as far as that is known without starting it."""

from collections.abc import Iterator, Mapping

from skillgauge.catalog.skill import Group, Skill, Target, is_skills_folder
from skillgauge.lint.findings import Inspection
from skillgauge.records.score import DroppedDescriptions

# The list's budget on a model with a context of 1M tokens, which is the most that any gets, and the built-ins' share.
_BUDGET_CHARS = 30_000
_BUILT_IN_CHARS = 6_450


def dropped_descriptions(
    target: Target, inspection: Inspection, seen: Mapping[Skill, bool]
) -> Iterator[DroppedDescriptions]:
    """Yield a row for each group that loses some. `seen` tells whether a real list dropped a skill's."""
    for group in target.groups:
        skills = [skill for skill in group.skills if skill in inspection.forms and skill.listed_text]
        is_seen = all(skill in seen for skill in skills)
        expected = set() if is_seen else predicted_drops(group)
        if names := [skill.name for skill in skills if seen.get(skill, skill in expected)]:
            is_measured = all(skill in seen for skill in skills if skill in expected)
            yield {"group": group.name, "skills": names, "of": len(skills), "measured": is_measured}


def predicted_drops(group: Group) -> set[Skill]:
    """Every name stays, and each description in turn is kept if it still fits. A plain folder is never listed whole."""
    if not (group.plugin or is_skills_folder(group.root)):
        return set()
    skills: list[Skill] = sorted(
        (one for one in group.skills if one.listed_text), key=lambda one: one.folder.name.lower()
    )
    commands = [one for one in group.components if one.kind == "commands" and one.listed_text]
    listed = [*commands, *skills] if group.plugin else [*skills, *commands]
    room = _BUDGET_CHARS - _BUILT_IN_CHARS - sum(len(f"- {one.listed_name}\n") for one in listed)
    dropped = set()
    for one in listed:
        if (chars := len(": ") + len(one.listed_text or "")) <= room:
            room -= chars
        else:
            dropped.add(one)
    return dropped
