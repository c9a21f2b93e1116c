"""Which skill on disk a name in a transcript stands for."""

import os
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from skillgauge.catalog.skill import SKILL_FILE, Skill, read_skill
from skillgauge.settings.paths import claude_config_folder


class SkillOwners:
    """`of(name, folder, working_folder)` is the skill that a call reached, or None if it is none of these.

    `folder` is where the transcript says that the skill was loaded from, and may be empty.
    """

    def __init__(self, skills: Iterable[Skill]) -> None:
        self._by_folder: dict[str, Skill] = {}
        self._by_name: dict[str, list[Skill]] = defaultdict(list)
        for skill in skills:
            self._by_folder.setdefault(skill.identity, skill)
            for name in {*skill.call_names, skill.name, skill.folder.name}:
                self._by_name[name].append(skill)
        self.of = cache(self._find)

    def _find(self, name: str, folder: str, working_folder: str) -> Skill | None:
        if "\0" in folder:
            return None
        if folder and (loaded := self._by_folder.get(os.path.realpath(folder))):
            return loaded
        fits = [
            skill
            for skill in self._by_name.get(name, ())
            if (name in skill.call_names and not _is_namesake(skill, folder))
            or (skill.plugin and skill.plugin.name in Path(folder).parts)
        ]
        return min(fits, key=lambda skill: not is_in_reach(skill, working_folder), default=None)


def short_name(name: str) -> str:
    return name.rpartition(":")[2]


def home_of(skill: Skill) -> Path | None:
    """Return the configuration folder from which Claude Code loads a loose skill or command, if it lies in one."""
    holder = next((parent.parent for parent in skill.folder.parents if parent.name in ("skills", "commands")), None)
    return holder if holder and not skill.plugin and (holder.name == ".claude" or _is_personal(holder)) else None


def is_in_reach(skill: Skill, working_folder: str) -> bool:
    """Tell whether a conversation in a folder could load a skill. A project's own skills load only inside it."""
    home = home_of(skill)
    return not home or _is_personal(home) or Path(working_folder).is_relative_to(home.parent)


def _is_personal(folder: Path) -> bool:
    return str(folder) == claude_config_folder()


def _is_namesake(skill: Skill, folder: str) -> bool:
    """Tell whether a folder holds another skill of this name, as opposed to a copy or an earlier place of this one."""
    if skill.plugin or not folder or not os.path.isfile(os.path.join(folder, SKILL_FILE)):
        return False
    is_its_source = not home_of(skill) and _is_personal(Path(folder).parent.parent)
    return not is_its_source and read_skill(Path(folder), SKILL_FILE, None).description != skill.description
