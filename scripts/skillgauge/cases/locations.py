"""Where a case file lies: which skills it covers, which one it is about, and what its names refer to."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Literal

from skillgauge.cases import words
from skillgauge.catalog.discover import NoSkills, discover
from skillgauge.catalog.skill import SKILL_FILE, Component, Skill, entries
from skillgauge.catalog.target import Group, Target
from skillgauge.settings.links import is_shared
from skillgauge.text.phrases import AGENT

# The kind of folder that a file lies in: the skills' own evals, or one that may hold other things as well.
Place = Literal["evals", "tests"] | None


class SkillsByName:
    """Looks up the skills, commands and agents of some groups by any name that they go by."""

    def __init__(self, groups: Iterable[Group]) -> None:
        self.groups = tuple(groups)
        self.skills = {skill.identity: skill for group in self.groups for skill in group.skills}

    @cached_property
    def by_name(self) -> dict[str, list[Skill]]:
        found = defaultdict(list)
        for skill in self.skills.values():
            for name in {_folded(name) for name in (skill.name, skill.folder.name, *skill.call_names)}:
                found[name].append(skill)
        return dict(found)

    def find(self, name: str) -> list[Skill]:
        """Return the skills that a name, `plugin:name`, `/name` or the path of a skill fits."""
        path = name.strip().replace("\\", "/").removesuffix(SKILL_FILE).strip("/").removeprefix("./")
        fits = self.by_name.get(_folded(path.rpartition("/")[2]), []) if " " not in path or "/" not in path else []
        if len(fits) < 2:
            return fits
        return [skill for skill in fits if "/" in path and skill.folder.as_posix().endswith(f"/{path}")] or fits

    def has(self, name: str) -> bool:
        return bool(self.find(name))

    @cached_property
    def components(self) -> list[Component]:
        return [component for group in self.groups for component in group.components]

    def find_component(self, name: str) -> list[Skill]:
        """Return the commands or agents that a name fits. A bare name is a command's before it is an agent's."""
        wanted = _folded(name.strip().removeprefix("/"))
        for option in (wanted, AGENT + wanted):
            if fits := [other for other in self.components if option in map(_folded, (other.name, other.listed_name))]:
                return list(fits)
        return []

    def has_target(self, label: str) -> bool:
        """Tell whether a label names a skill, a command or an agent, or several with `|` between."""
        return any(self.find(name) or self.find_component(name) for name in label.split("|", 2)[:2])


class SkillIndex:
    """The target and the repositories around it, which are searched for skills only when a case file needs it."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.skill_at = {skill.folder: skill for skill in target.group_of}
        self.top_of = {group: _top(group) for group in target.groups}
        self._names = cache(SkillsByName)
        self._below = cache(self._read_below)
        self.scope = cache(self._read_scope)

    def covered(self, file: Path, home: Skill | None) -> SkillsByName:
        """Return the groups that a file applies to: the one that it lies in, else those below its nearest folder."""
        if home:
            return self._names((self.target.group_of[home],))
        for folder in file.parents:
            if groups := _at(folder, self.target.groups):
                return self._names(groups)
            if any(group.root.is_relative_to(folder) for group in self.target.groups):
                around = self.reachable(file).groups
                below = tuple(group for group in around if group.root.is_relative_to(folder))
                return self._names(_at(folder, around) or below or around)
        return self._names(self.target.groups)

    def reachable(self, file: Path) -> SkillsByName:
        """Return the groups of the repository that a file lies in, or the target's for a file from elsewhere."""
        tops = [top for top in (self.target.root, *self.top_of.values()) if file.is_relative_to(top)]
        return self._below(min(tops, key=lambda top: len(top.parts))) if tops else self._names(self.target.groups)

    def _read_scope(self, covered: SkillsByName) -> frozenset[Skill]:
        """Return the covered skills as the target holds them. Links can make one skill appear in several groups."""
        skills = (*self.target.skills, *self.target.group_of)
        components = {component.identity for component in covered.components}
        own = (component for component in self.target.components if component.identity in components)
        return frozenset((*(skill for skill in skills if skill.identity in covered.skills), *own))

    def _read_below(self, top: Path) -> SkillsByName:
        groups = [group for group in self.target.groups if group.root.is_relative_to(top) or group.root == top.parent]
        if not top.is_relative_to(self.target.root):
            known = {skill.identity for group in groups for skill in group.skills}
            try:
                found = discover(top).groups
            except NoSkills:
                found = ()
            groups += [group for group in found if any(skill.identity not in known for skill in group.skills)]
        return SkillsByName(groups)


@dataclass(frozen=True, kw_only=True)
class FileLocation:
    """A case file, and the skills around it.

    `link` is a link on its path that leads out of the repository, in which case the file is not read.
    `named_by` is another tool's file that lists this one.
    """

    file: Path
    index: SkillIndex
    link: Path | None = None
    place: Place = None
    named_by: Path | None = None
    is_git_ignored: bool = False

    @cached_property
    def covered(self) -> SkillsByName:
        return self.index.covered(self.file, self.home)

    @cached_property
    def home(self) -> Skill | None:
        """The skill whose folder holds the file."""
        return next(filter(None, map(self.index.skill_at.get, self.file.parents)), None)

    def find(self, name: str) -> list[Skill]:
        """Return the skills that a name fits. The file's own skill wins, then its own plugin."""
        fits = self.covered.find(name) or self.index.reachable(self.file).find(name)
        fits = fits or self.covered.find_component(name)
        return [self.home] if self.home in fits and self.home else fits

    def is_plugin(self, name: str) -> bool:
        return any(group.plugin and group.plugin.name == name for group in self.covered.groups)

    @cached_property
    def named_after(self) -> list[Skill]:
        """The skills that the file is named after, or else one of its folders is, or else the skill that holds it."""
        for name in self._specific_names:
            if fits := self._named(name):
                return [self.home] if self.home in fits and self.home else fits
        return [self.home] if self.home else self.covered.find(self.file.name.partition(".")[0])

    @cached_property
    def own_name(self) -> str | None:
        """The nearest name of the file or its folders that is not generic. It may be that of a missing skill."""
        return next(iter(self._specific_names), None)

    @cached_property
    def filed_by_skill(self) -> bool:
        """Whether `own_name` must be a skill's: the file is triggers/NAME.json, or its neighbours name skills."""
        for path, name in self._steps:
            if not words.is_generic(name):
                beside = (entry.name.partition(".")[0] for entry in entries(path.parent))
                return path.parent.name in ("triggers", "skills", "per-skill") or any(map(self._named, beside))
        return False

    @cached_property
    def _steps(self) -> list[tuple[Path, str]]:
        """The file, then each folder above it until one that holds a skill, each with its name."""
        steps = [(self.file, self.file.name.lstrip(".").partition(".")[0])]
        for folder in self.file.parents:
            if folder in self.index.skill_at or any(group.root.is_relative_to(folder) for group in self.covered.groups):
                break
            steps.append((folder, folder.name))
        return steps

    @cached_property
    def _specific_names(self) -> list[str]:
        return [name for _, name in self._steps if not words.is_generic(name)]

    def _named(self, name: str) -> list[Skill]:
        return next((fits for core in _name_candidates(name) if (fits := self.covered.find(core))), [])


def _at(folder: Path, groups: tuple[Group, ...]) -> tuple[Group, ...]:
    """Return the groups whose root is a folder, with the skills in its skills/ that no plugin there lists."""
    own = tuple(group for group in groups if group.root == folder)
    return own and own + tuple(group for group in groups if group.root == folder / "skills")


def _name_candidates(name: str) -> Iterator[str]:
    """Yield a file's name, then what is left without generic words at its ends: `pdf` of `pdf-trigger-eval`."""
    if words.is_generic(name):
        return
    yield name
    parts = words.name_words(name)
    specific = [index for index, part in enumerate(parts) if not words.is_generic(part)]
    for start in range(specific[0] + 1):
        for end in range(len(parts), specific[-1], -1):
            yield "-".join(parts[start:end])


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def _top(group: Group) -> Path:
    """Return the outermost folder whose cases may be a group's: its git, marketplace, project or plugin root."""
    start = group.root
    if not group.plugin and len(group.skills) == 1:
        only = group.skills[0].folder
        if is_shared(start) or os.path.lexists(only / ".git"):
            return only
    top = start.parent if start.name == "skills" and not group.plugin and not is_shared(start.parent) else start
    for folder in (start, *start.parents):
        if is_shared(folder):
            break
        if os.path.lexists(folder / ".git"):
            return folder
        is_above = len(folder.parts) < len(top.parts)
        if is_above and (os.path.isdir(folder / ".claude-plugin") or os.path.isdir(folder / ".claude")):
            top = folder
    return top
