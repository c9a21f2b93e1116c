"""The descriptions for which Claude Code's skill list has no room, as far as that is known without starting it."""

from collections.abc import Iterator, Mapping

from skillgauge.catalog.skill import Skill, is_skills_folder
from skillgauge.catalog.target import Group, Target
from skillgauge.lint.findings import Inspection
from skillgauge.records.score import DroppedDescriptions

# The list's budget on a model with a context of 1M tokens, which is the most that any gets, and the built-ins' share.
_BUDGET_CHARS = 30_000
_BUILT_IN_CHARS = 6_450


def dropped_descriptions(
    target: Target, inspection: Inspection, seen: Mapping[Skill, bool]
) -> Iterator[DroppedDescriptions]:
    """Yield a row for each group that loses descriptions. `seen` says what a real listing dropped or kept."""
    for group in target.groups:
        skills = [skill for skill in group.skills if skill in inspection.forms and skill.listed_text]
        is_seen = all(skill in seen for skill in skills)
        expected = set() if is_seen else predicted_drops(group)
        if names := [skill.name for skill in skills if seen.get(skill, skill in expected)]:
            is_measured = all(skill in seen for skill in skills if skill in expected)
            yield {"group": group.name, "skills": names, "of": len(skills), "measured": is_measured}


def predicted_drops(group: Group) -> set[Skill]:
    """Return the skills and commands whose descriptions will not fit in the listing.

    Every name is listed, and each description in turn is kept if it still fits. Nothing is predicted for a plain
    folder, which Claude Code never lists as a whole.
    """
    if not (group.plugin or is_skills_folder(group.root)):
        return set()
    skills = sorted((skill for skill in group.skills if skill.listed_text), key=lambda skill: skill.folder.name.lower())
    commands = [command for command in group.components if command.kind == "commands" and command.listed_text]
    listed = [*commands, *skills] if group.plugin else [*skills, *commands]
    room = _BUDGET_CHARS - _BUILT_IN_CHARS - sum(len(f"- {entry.listed_name}\n") for entry in listed)
    dropped = set()
    for entry in listed:
        if (chars := len(": ") + len(entry.listed_text or "")) <= room:
            room -= chars
        else:
            dropped.add(entry)
    return dropped
