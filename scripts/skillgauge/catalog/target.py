"""The group that a skill is listed in, and the target that a command works on."""

import os
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from skillgauge.catalog.frontmatter import parse_frontmatter
from skillgauge.catalog.plugin import Plugin, markdown_files
from skillgauge.catalog.skill import Component, Skill, read_markdown
from skillgauge.records.omitted import Omitted
from skillgauge.settings.config import Config
from skillgauge.settings.files import Unreadable, refuse_link_out

_KINDS: tuple[Literal["commands", "agents"], ...] = ("commands", "agents")


@dataclass(frozen=True, kw_only=True, eq=False)
class Group:
    """Skills that are listed together: those of one plugin or of one skills folder. `root` is that folder."""

    root: Path
    skills: tuple[Skill, ...]
    plugin: Plugin | None = None

    @property
    def name(self) -> str:
        return self.plugin.name if self.plugin else self.root.name

    def component_files(self, kind: str) -> list[Path]:
        """Return the "commands" or "agents" files that Claude Code loads together with these skills."""
        if self.plugin:
            return self.plugin.component_files(kind)
        return markdown_files(self.home / kind, self.home) if self.home.name == ".claude" else []

    @cached_property
    def components(self) -> tuple[Component, ...]:
        return tuple(self._component(kind, file) for kind in _KINDS for file in self.component_files(kind))

    def _component(self, kind: Literal["commands", "agents"], file: Path) -> Component:
        homes = [*(self.plugin.declared(kind) if self.plugin else ()), self.home / kind]
        try:
            text, unreadable = self.read(file), None
        except Unreadable as error:
            text, unreadable = "", error.reason
        return Component(
            folder=file,
            front=parse_frontmatter(text),
            plugin=self.plugin,
            unreadable=unreadable,
            kind=kind,
            place=file.relative_to(next((home for home in homes if home in file.parents), file.parent)),
            group_root=self.root,
        )

    @property
    def home(self) -> Path:
        """The folder of the files that the skills share: the plugin's, or the one above the skills folder."""
        return self.root if self.plugin else self.root.parent

    def read(self, file: Path) -> str:
        """Return the text of a shared file, or raise `Unreadable`."""
        refuse_link_out(file, self.home)
        return read_markdown(file)


@dataclass(frozen=True, kw_only=True, eq=False)
class Target:
    """What a PATH holds. `skills` are the ones to report on; `groups` also hold their siblings.

    `left_out` are SKILL.md files that lie inside a plugin without being part of it, such as examples and fixtures,
    and templates for new skills.
    `omitted` counts the skills that the user's ignores and flags leave out. `named` is what --skill names.
    With --since, `edited` are the skills whose own files changed, and `redescribed` those whose listing did.
    """

    root: Path
    skills: tuple[Skill, ...]
    groups: tuple[Group, ...]
    config: Config = field(default_factory=Config)
    left_out: tuple[Path, ...] = ()
    omitted: tuple[Omitted, ...] = ()
    named: frozenset[str] = frozenset()
    edited: frozenset[Skill] = frozenset()
    redescribed: frozenset[Skill] = frozenset()

    @cached_property
    def group_of(self) -> dict[Skill, Group]:
        """The group of every skill, siblings included. It also answers for a command or an agent."""
        return _GroupOf(self.groups)

    @cached_property
    def labels(self) -> dict[Skill, str]:
        """What to call each skill, command and agent: its name, with its plugin or folder where two share one."""
        labels: dict[Skill, str] = {}
        names, listed = Counter[str](), Counter[str]()
        # Skills are labelled first, so that a command with a skill's name does not change the skill's label.
        for batch in (list(self.group_of), [component for group in self.groups for component in group.components]):
            names.update(skill.name for skill in batch)
            listed.update(skill.listed_name for skill in batch)
            for skill in batch:
                label = skill.name if names[skill.name] == 1 else skill.listed_name
                is_clear = names[skill.name] == 1 or listed[label] == 1
                labels[skill] = label if is_clear else f"{label} ({os.path.relpath(skill.folder, self.root)})"
        return labels

    @cached_property
    def components(self) -> tuple[Component, ...]:
        """The commands and agents that are `named`, or else those of each group that is in the target whole."""
        chosen = set(self.skills)
        if self.named:
            every = (component for group in self.groups for component in group.components)
            return tuple(component for component in every if self.named & {component.name, component.listed_name})
        inside = (group for group in self.groups if group.root.is_relative_to(self.root))
        return tuple(component for group in inside if chosen.issuperset(group.skills) for component in group.components)


class _GroupOf(dict[Skill, Group]):
    """Maps skills to their groups. Commands and agents are looked up on demand, so that they need not be read."""

    def __init__(self, groups: tuple[Group, ...]) -> None:
        super().__init__((skill, group) for group in groups for skill in group.skills)
        self._groups = groups

    def __missing__(self, key: Skill) -> Group:
        if not isinstance(key, Component):
            raise KeyError(key)
        name = key.plugin and key.plugin.name
        return next(group for group in self._groups if group.root == key.group_root and name in (None, group.name))
