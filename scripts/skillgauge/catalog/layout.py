"""Which plugin or skills folder a skill belongs to, and whether Claude Code looks for it there."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from skillgauge.catalog.plugin import MANIFEST, MARKETPLACE, SKILL_FILE, Plugin, marketplace_plugins, read_plugin
from skillgauge.catalog.skill import Misplacement, is_skills_folder
from skillgauge.text.patterns import regex

_OTHER_HOSTS = regex(
    r"\.(agents?|amp|cline|codex|continue|copilot|cursor|factory|gemini|github|goose|junie|kilocode|kiro|opencode|qwen"
    r"|roo|trae|windsurf)"
)
_SAMPLE = regex(r"_.*|(skill[-_])?(template|example|sample)s?([-_]skill)?")
_NEARLY_SKILLS = regex(r"(?i)skills?")
_TOO_DEEP = f"it lies too deep: Claude Code loads only skills/<name>/{SKILL_FILE}"


class Membership(NamedTuple):
    """The plugin or skills folder that a skill belongs to, and why Claude Code does not find it there, if so.

    A `stray` skill lies inside a plugin without being part of it, as an example or a fixture does.
    """

    home: Plugin | Path
    misplaced: Misplacement | None = None
    stray: bool = False


class Layout:
    """The plugins and marketplaces in and above one target, each read once."""

    def __init__(self, root: Path, known: Plugin | None) -> None:
        self.root = root
        self._known = known
        self._yielded: set[Plugin] = set()
        self._offered = cache(self._find_offered)
        self._plugins_around = cache(self._find_plugins_around)
        self._enclosing = cache(self._roots_inside)
        self._home_above = cache(self._find_home_above)

    def membership(self, folder: Path) -> Membership:
        """Decide which plugin or skills folder a skill folder belongs to."""
        parent = folder.parent
        is_root = folder == self.root or os.path.isdir(f"{folder}/.claude-plugin") or folder in self._offered(parent)
        around = self._plugins_around(folder if is_root else parent)
        enclosing = self._enclosing(around)
        if owners := [plugin for plugin in around if plugin.loads(folder)]:
            loading = (plugin for plugin in owners if plugin.root == owners[0].root and not plugin.refusal)
            owner = next(loading, owners[0])
            if owner.root != folder or not is_skills_folder(parent):  # there it loads whatever its manifest says
                return Membership(home=owner, stray=_is_inside_another(owner, enclosing))
        if is_skills_folder(parent):
            return Membership(home=parent, stray=any(root not in (folder, parent.parent.parent) for root in enclosing))
        if any(folder.is_relative_to(path) for plugin in around for path in plugin.component_paths("commands")):
            return Membership(home=parent, stray=bool(enclosing))  # it loads as a command
        if around and not _SAMPLE.fullmatch(folder.name) and (misplaced := _passed_over(folder, around[0])):
            return Membership(home=around[0], misplaced=misplaced, stray=_is_inside_another(around[0], enclosing))
        if around and parent == around[0].root / "skills":
            return Membership(home=parent, stray=True)
        if home := self._home_above(parent):
            return Membership(home=home, misplaced=Misplacement(reason=_TOO_DEEP, fix=_how_to_move(folder, home)))
        return Membership(home=parent, misplaced=_beside_a_project(folder), stray=bool(enclosing))

    def is_offered(self, folder: Path) -> bool:
        """Tell whether a marketplace above a folder offers it as a plugin."""
        return folder in self._offered(folder.parent)

    def bare_plugins(self, root: Path, skills: Collection[Path]) -> Iterator[Plugin]:
        """Yield the plugins at a folder that hold none of these skills and are no example inside another.

        Each plugin is yielded only once, however often this is called.
        """
        around = self._plugins_around(root)
        for plugin in around:
            is_stray = _is_inside_another(plugin, self._enclosing(around))
            if plugin.root == root and plugin not in self._yielded and not is_stray:
                self._yielded.add(plugin)
                yield from [] if any(folder.is_relative_to(root) for folder in skills) else [plugin]

    def _roots_inside(self, plugins: tuple[Plugin, ...]) -> list[Path]:
        return [plugin.root for plugin in plugins if plugin.root.is_relative_to(self.root)]

    def _find_home_above(self, parent: Path) -> Plugin | Path | None:
        """Return the plugin or skills folder in which a skill lies too deep for Claude Code to find it."""
        plugins = {
            path: plugin for plugin in reversed(self._plugins_around(parent)) for path in _folders_of_skills(plugin)
        }
        for above in (parent, *parent.parents):
            if os.path.isfile(above / SKILL_FILE) and not is_skills_folder(above):
                return None
            if above in plugins or is_skills_folder(above):
                return plugins.get(above, above)
        return None

    def _find_offered(self, folder: Path) -> dict[Path, list[Plugin]]:
        """Return the plugins of the marketplaces at and above a folder, by their root."""
        above = {} if _is_top(folder) else self._offered(folder.parent)
        if not os.path.isfile(folder / MARKETPLACE):
            return above
        here: dict[Path, list[Plugin]] = defaultdict(list)
        for plugin in marketplace_plugins(folder):
            here[plugin.root].append(plugin)
        return above | here

    def _find_plugins_around(self, folder: Path) -> tuple[Plugin, ...]:
        """Return the plugins whose root is a folder or lies above it, nearest first."""
        if self._known and self._known.root == folder:
            return (self._known,)
        here = self._offered(folder).get(folder) or (
            [read_plugin(folder)] if os.path.lexists(folder / MANIFEST) else []
        )
        return (*here, *(() if _is_top(folder) else self._plugins_around(folder.parent)))


def _is_top(folder: Path) -> bool:
    return folder == folder.parent or os.path.lexists(folder / ".git")


def _is_inside_another(plugin: Plugin, enclosing_roots: list[Path]) -> bool:
    """Tell whether a plugin that no marketplace offers lies inside another one, as an example or a fixture does."""
    return not plugin.marketplace and any(root != plugin.root for root in enclosing_roots)


def _folders_of_skills(plugin: Plugin) -> list[Path]:
    return [plugin.root / "skills", *(path for path in plugin.skill_paths if path != plugin.root)]


def _how_to_move(folder: Path, home: Plugin | Path) -> str:
    if isinstance(home, Path):
        return f"Move the folder to {home.parent.name}/skills/{folder.name}"
    path = f'"./{folder.relative_to(home.root).as_posix()}"'
    if home.picked_paths:
        return f'Add {path} to the "skills" of an entry in {MARKETPLACE.as_posix()}'
    return f'Move the folder to skills/{folder.name}, or add {path} to "skills" in plugin.json'


def _passed_over(folder: Path, plugin: Plugin) -> Misplacement | None:
    """Return why a plugin does not load a skill that is plainly meant to be one of its own."""
    parent, fix = folder.parent, _how_to_move(folder, plugin)
    if folder == plugin.root or not folder.is_relative_to(plugin.root):
        return None
    place = parent.relative_to(plugin.root).as_posix()
    is_beside_listed = any(path.parent == parent and is_one for path, is_one in plugin.skill_paths.items())
    if folder / SKILL_FILE in plugin.declared("skills"):
        reason = f'a "skills" list names its {SKILL_FILE}, and that list takes folders, not files'
        return Misplacement(reason=reason, fix=f'Write "./{folder.relative_to(plugin.root).as_posix()}" in the list')
    if plugin.skill_paths.get(parent) and place == "skills":
        reason = f"skills/{SKILL_FILE} makes Claude Code take that folder for one skill, and look no further"
        return Misplacement(reason=reason, fix=f"Move skills/{SKILL_FILE} to a folder of its own")
    if plugin.picked_paths and (place == "skills" or is_beside_listed):
        reason = f'the "skills" list of its entry in {MARKETPLACE.as_posix()} leaves it out'
    elif is_beside_listed:
        reason = 'the "skills" list of its plugin leaves it out'
    elif place in (".claude-plugin", ".claude-plugin/skills") or _NEARLY_SKILLS.fullmatch(place):
        reason = f"Claude Code looks in a plugin's skills/, and not in {place}/"
    else:
        return None
    return Misplacement(reason=reason, fix=fix)


def _beside_a_project(folder: Path) -> Misplacement | None:
    """Return why a skill in or beside .claude is not found, unless a link or a copy in .claude/skills stands for it."""
    parent = folder.parent
    if is_skills_folder(folder):
        reason = f"it has no folder of its own: Claude Code loads only skills/<name>/{SKILL_FILE}"
        return Misplacement(reason=reason, fix=f"Move the file to {parent.name}/skills/<name>/{SKILL_FILE}")
    host = parent.parent if _NEARLY_SKILLS.fullmatch(parent.name) else parent
    is_foreign = host != parent and _OTHER_HOSTS.fullmatch(host.name) is not None
    if not (is_foreign or host.name == ".claude") or os.path.exists(host.parent / ".claude/skills" / folder.name):
        return None
    place = parent.relative_to(host.parent).as_posix()
    if is_foreign:
        fix = "If it is meant for Claude Code too, link each skill into .claude/skills"
        return Misplacement(reason=f"Claude Code does not scan {place}", fix=fix, for_other_hosts=True)
    return Misplacement(
        reason=f"Claude Code looks in .claude/skills, and not in {place}", fix=_how_to_move(folder, host / "skills")
    )
