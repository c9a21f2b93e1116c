"""Narrowing a target to the skills that have changed, and the siblings that those changes affect."""

from dataclasses import replace
from pathlib import Path

from skillgauge.cases.load import load_suite
from skillgauge.catalog.changes import Changes
from skillgauge.catalog.frontmatter import parse_frontmatter
from skillgauge.catalog.skill import SKILL_FILE, Group, Skill, Target
from skillgauge.lint.overlap import find_overlaps

_LISTED_FIELDS = ("name", "description", "when_to_use", "disable-model-invocation", "paths")


def changed_since(target: Target, revision: str, *, for_triggers: bool) -> Target:
    """Keep the skills with a changed file, and those whose result another change can alter.

    A changed description alters the form of the siblings that it overlaps, and the triggers of all of them.
    """
    changes = Changes(target.root, revision)
    if target.config.file in changes.files:
        return target
    touched = {folder for file in changes.files for folder in file.parents}
    affected = {skill for skill in target.skills if skill.folder in touched}
    for group in target.groups:
        if _shared_files_changed(group, changes):
            affected.update(group.skills)
        elif relisted := _relisted_folders(group, changes):
            affected.update(group.skills if for_triggers else _rivals(group, relisted))
    for case in load_suite(target).triggers if for_triggers else ():
        if case.file in changes.files:
            affected.update([case.skill] if case.skill else case.scope)
    return replace(target, skills=tuple(skill for skill in target.skills if skill in affected))


def _shared_files_changed(group: Group, changes: Changes) -> bool:
    """Manifests, commands and the like, which lie outside every skill and which skills may point to."""
    if group.plugin is None:
        return not changes.files.isdisjoint(group.component_files("commands"))
    shared = [group.root / name for name in (".claude-plugin", "commands", "agents", "hooks")]
    gone = [file for file in changes.files if file.is_relative_to(group.root) and not file.exists()]
    outside = [file.name for file in gone if not any(file.is_relative_to(skill.folder) for skill in group.skills)]
    return (
        group.plugin.marketplace in changes.files
        or any(folder in file.parents for file in changes.files for folder in shared)
        or any(name in skill.front.body for name in set(outside) - {SKILL_FILE} for skill in group.skills)
    )


def _relisted_folders(group: Group, changes: Changes) -> set[Path]:
    """Return the folders of skills that were added, removed or changed in what the model chooses on."""
    present = {skill.folder: skill.front for skill in group.skills}
    relisted = set()
    for file in (file for file in changes.files if file.name == SKILL_FILE):
        if file.parent in present:
            before = parse_frontmatter(changes.earlier_text(file))
            if any(before.text(key) != present[file.parent].text(key) for key in _LISTED_FIELDS):
                relisted.add(file.parent)
        elif not file.exists() and (group.plugin.loads(file.parent) if group.plugin else file.parents[1] == group.root):
            relisted.add(file.parent)
    return relisted


def _rivals(group: Group, folders: set[Path]) -> set[Skill]:
    names = {skill.name for skill in group.skills if skill.folder in folders}
    overlaps = (one for one in find_overlaps(group.skills) if not folders.isdisjoint((one.a.folder, one.b.folder)))
    return {skill for one in overlaps for skill in (one.a, one.b)} | {one for one in group.skills if one.name in names}
