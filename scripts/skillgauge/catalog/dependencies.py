"""The siblings, commands and agents that a skill names, and those that they name in turn."""

import re
from collections.abc import Collection
from pathlib import Path

from skillgauge.catalog.skill import Component, Skill
from skillgauge.catalog.skill_files import WorkingFiles, working_files
from skillgauge.catalog.target import Group

_LARGEST_PAGE_BYTES = 1024 * 1024


def dependencies(skill: Skill, group: Group, withheld: Collection[Path]) -> dict[Skill, WorkingFiles]:
    """Return each with its files. A name that is also an everyday word counts too: the skill's users have them all."""
    left = [
        member
        for member in (*group.skills, *group.components)
        if member.folder != skill.folder and not member.load_problem
    ]
    left = [member for member in left if member.listed_name != skill.listed_name]
    found: dict[Skill, WorkingFiles] = {}
    pending = [(skill, working_files(skill, withheld))] if left else []
    while pending:
        naming, files = pending.pop()
        words, copied = _words(naming, files), set(files.files.values())
        for named in [member for member in left if member.file in copied or not words.isdisjoint(_names(member))]:
            left.remove(named)
            is_component = isinstance(named, Component)
            found[named] = (
                working_files(skill, withheld, [named.file]) if is_component else working_files(named, withheld)
            )
            pending.append((named, found[named]))
    return found


def _words(skill: Skill, files: WorkingFiles) -> set[str]:
    """A description names a sibling to send requests there, not to use it."""
    pages = (
        file for file in files.files.values() if file.suffix == ".md" and file.stat().st_size < _LARGEST_PAGE_BYTES
    )
    fields = (str(skill.front.fields.get(key, "")) for key in ("agent", "skills", "allowed-tools"))
    text = " ".join(
        (skill.front.body, *fields, *(page.read_text(encoding="utf-8", errors="replace") for page in pages))
    )
    return {word for flags in (re.ASCII, 0) for word in re.findall(r"\w+(?:-\w+)*", text.lower(), flags)}


def _names(skill: Skill) -> set[str]:
    names = (skill.short_name, skill.place.stem) if isinstance(skill, Component) else (skill.name, skill.folder.name)
    return {name.lower() for name in names}
