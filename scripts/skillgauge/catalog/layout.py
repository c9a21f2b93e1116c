"""Which plugin or skills folder a skill belongs to, and whether Claude Code looks for it there."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from skillgauge.catalog.plugin import (
    MANIFEST,
    MARKETPLACE,
    SKILL_FILE,
    Plugin,
    marketplace_plugins,
    read_object,
    read_plugin,
)
from skillgauge.catalog.refusals import as_list
from skillgauge.catalog.skill import Misplacement, is_skills_folder
from skillgauge.text.patterns import regex

_OTHER_HOSTS = regex(
    r"\.(agents?|amp|cline|codex|continue|copilot|cursor|factory|gemini|github|goose|junie|kilocode|kiro|opencode|qwen"
    r"|roo|trae|windsurf)"
)
_SAMPLE = regex(r"_.*|(skill[-_])?(template|example|sample)s?([-_]skill)?")
_NOT_FOR_USERS = regex(r"(?:^|/)(?:[._][^/]*|[^/]*(?:template|example|sample|fixture)s?|tests?|evals?|docs?)(?:/|$)")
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
        self._shelves = cache(self._find_shelves)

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
                if not owner.marketplace and self._is_beside_offered(owner.root, owner.name):
                    return Membership(home=owner, misplaced=_unpublished(owner.root))
                return Membership(home=owner, stray=_is_inside_another(owner, enclosing))
        if is_skills_folder(parent):
            return Membership(home=parent, stray=any(root not in (folder, parent.parent.parent) for root in enclosing))
        if any(folder.is_relative_to(path) for plugin in around for path in plugin.component_paths("commands")):
            return Membership(home=parent, stray=bool(enclosing))  # it loads as a command
        if around and not _SAMPLE.fullmatch(folder.name) and (misplaced := _passed_over(folder, around)):
            return Membership(home=around[0], misplaced=misplaced, stray=_is_inside_another(around[0], enclosing))
        if around and parent == around[0].root / "skills":
            return Membership(home=parent, stray=True)
        if home := self._home_above(parent):
            return Membership(home=home, misplaced=Misplacement(reason=_TOO_DEEP, fix=_how_to_move(folder, home)))
        source = parent.parent if parent.name == "skills" and not self._shelves(parent) else folder
        is_passed_by = not around and self._is_beside_offered(source, source.name)
        misplaced = _unpublished(source) if is_passed_by else _beside_a_project(folder)
        return Membership(home=parent, misplaced=misplaced, stray=bool(enclosing))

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

    def _is_beside_offered(self, root: Path, name: str) -> bool:
        """Tell whether the target's marketplace offers a folder's neighbours, and has no entry of its name."""
        names = self._shelves(root.parent)
        return bool(names) and name not in names and not _NOT_FOR_USERS.match(root.name)

    def _find_shelves(self, folder: Path) -> set[str]:
        """Return the name of each entry, local or not, of the target's marketplaces that offer a plugin in a folder."""
        offered = (plugins[0] for root, plugins in self._offered(folder).items() if root.parent == folder)
        files = {plugin.marketplace for plugin in offered}
        inside = (file for file in files if file and file.is_relative_to(self.root))
        rows = (row for file in inside for row in as_list((read_object(file, self.root)[0] or {}).get("plugins")))
        return {str(row.get("name")) for row in rows if isinstance(row, dict)}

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


def _unpublished(folder: Path, fix: str = "") -> Misplacement:
    fix = fix or f"Add an entry for {folder.name} to {MARKETPLACE.as_posix()}"
    return Misplacement(reason="no marketplace entry lists it", fix=fix, is_unpublished=True)


def _passed_over(folder: Path, around: Sequence[Plugin]) -> Misplacement | None:
    """Return why the nearest plugin does not load a skill that is plainly meant to be one of its own."""
    plugin, parent = around[0], folder.parent
    if folder == plugin.root or not folder.is_relative_to(plugin.root):
        return None
    place, fix = parent.relative_to(plugin.root).as_posix(), _how_to_move(folder, plugin)
    if folder / SKILL_FILE in plugin.declared("skills"):
        reason = f'a "skills" list names its {SKILL_FILE}, and that list takes folders, not files'
        return Misplacement(reason=reason, fix=f'Write "./{folder.relative_to(plugin.root).as_posix()}" in the list')
    if plugin.skill_paths.get(parent) and place == "skills":
        reason = f"skills/{SKILL_FILE} makes Claude Code take that folder for one skill, and look no further"
        return Misplacement(reason=reason, fix=f"Move skills/{SKILL_FILE} to a folder of its own")
    paths = {path: is_one for other in around for path, is_one in other.skill_paths.items()}
    is_beside_listed = any(path.parent == parent and is_one for path, is_one in paths.items())
    is_a_copy = any(path.name == folder.name for path in paths)
    is_for_users = not (is_a_copy or _NOT_FOR_USERS.search(place))
    if is_beside_listed or (any(other.picked_paths for other in around) and (place == "skills" or is_for_users)):
        if plugin.marketplace and not any(_names(other, folder) for other in around):
            return _unpublished(folder, fix)
        reason = 'the "skills" list of its plugin does not give its folder'
    elif place in (".claude-plugin", ".claude-plugin/skills") or _NEARLY_SKILLS.fullmatch(place):
        reason = f"Claude Code looks in a plugin's skills/, and not in {place}/"
    else:
        return None
    return Misplacement(reason=reason, fix=fix)


def _names(plugin: Plugin, folder: Path) -> bool:
    """Tell whether a plugin's `skills` try to give a skill: by its file, by a folder too far up, or by a wrong path."""
    return any(
        path.parent == folder or path in folder.parents[:2] or (path.name == folder.name and not os.path.isdir(path))
        for path in plugin.declared("skills")
        if path != plugin.root
    )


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
