"""Finding the skills at a PATH, and grouping each with its siblings."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from skillgauge.catalog.automatic import automatic_in_group
from skillgauge.catalog.hooks import hook_files
from skillgauge.catalog.ignore import Ignores, ignores_above
from skillgauge.catalog.layout import Layout
from skillgauge.catalog.placeholders import is_placeholder_body, is_placeholder_description
from skillgauge.catalog.plugin import Plugin
from skillgauge.catalog.skill import SKILL_FILE, Skill, entries, is_skills_folder, read_skill
from skillgauge.catalog.target import Group, Target
from skillgauge.catalog.walk import walk
from skillgauge.records.omitted import Omitted, omitted
from skillgauge.settings.config import load_config
from skillgauge.settings.errors import BadInput, did_you_mean
from skillgauge.text.phrases import counted, shown

# What git ignores may be a huge build folder, so the count of its skills ends after this many folders without one.
_MOST_BARE_FOLDERS = 500
_COMPONENT_MARKS = (".claude-plugin", "commands", "agents")
_ONLY_COMPONENTS = "; for its commands, agents and hooks, use `lint`, `score`, `trigger` or `evaluate`"
_Members = dict[Plugin | Path, dict[Path, Skill]]


class NoSkills(BadInput):
    """A path that exists and holds no skill."""


class UnknownSkill(BadInput):
    """A name that no skill of the target has."""


def discover(
    path: Path, plugin: Plugin | None = None, named: Sequence[Path] = (), *, components: bool = False
) -> Target:
    """Find the skills at a SKILL.md, a skill folder, a folder of skills, a plugin, a marketplace or a project.

    `plugin` stands in for the manifests at its root, for a plugin that is known by other means. `named` are the
    other paths that the user gave. With `components`, a plugin or project that has only commands and agents counts.
    """
    root = _root_folder(path)
    config = load_config(root)
    hidden: dict[str, str] = {}
    layout = Layout(root, plugin)
    searched = list(_search(root, ignores_above(root, config), hidden, layout, whole_tree=not path.is_file()))
    found = dict(sorted(((folder, name) for folder, name in searched if name), key=lambda pair: pair[0].parts))
    ignored = tuple(_ignored_skills(hidden, found))
    bare = list(_without_skills((folder for folder, _ in searched), found, layout)) if components or not found else []
    if not found and not (components and bare):
        raise NoSkills(f"{shown(root)}: no skills found{_ONLY_COMPONENTS if bare else _hint(root, ignored)}")
    read = partial(read_skill, searched=root, named={Path(os.path.abspath(given)) for given in (path, *named)})
    memberships = {folder: layout.membership(folder) for folder in found}
    kept = [folder for folder, membership in memberships.items() if not membership.stray] or list(memberships)

    members: _Members = defaultdict(dict)
    for folder in kept:
        membership = memberships[folder]
        owner = membership.home if isinstance(membership.home, Plugin) else None
        members[membership.home][folder] = read(folder, found[folder], owner, membership.misplaced)
    members = _without_templates(members, root)
    chosen = _without_aliases([skill for skills in members.values() for skill in skills.values()])
    strays = found.keys() - {folder for skills in members.values() for folder in skills}
    scored = {os.path.realpath(skill.file) for skill in chosen} if strays else set()
    left_out = (folder / found[folder] for folder in sorted(strays))
    return Target(
        root=root,
        config=config,
        skills=tuple(chosen),
        groups=(*(_group(home, skills, layout, read) for home, skills in members.items()), *bare),
        left_out=tuple(file for file in left_out if os.path.realpath(file) not in scored),
        omitted=ignored,
    )


def discover_all(paths: Sequence[Path], *, components: bool = False) -> Target:
    """Find the skills at several paths. Siblings are read once, however many of them a shell pattern names."""
    targets: list[Target] = []
    links = list(filter(os.path.islink, paths))
    for path in paths:
        folder = _root_folder(path)
        sibling = next((skill for skill in targets[-1].group_of if skill.folder == folder), None) if targets else None
        targets.append(
            replace(targets[-1], skills=(sibling,), left_out=(), omitted=())
            if sibling
            else discover(path, named=links, components=components)
        )
    return targets[0] if len(targets) == 1 else join(targets)


def join(targets: Sequence[Target]) -> Target:
    """Return one target with the skills of all. The first gives the root and the configuration."""
    groups: dict[tuple[Path, str], Group] = {}
    for group in (group for target in targets for group in target.groups):
        if len(group.skills) > len(groups.setdefault((group.root, group.name), group).skills):
            groups[group.root, group.name] = group
    by_folder = {skill.folder: skill for group in groups.values() for skill in group.skills}
    skills = [by_folder[skill.folder] for target in targets for skill in target.skills if skill.folder in by_folder]
    chosen = {str(skill.folder) for skill in skills}
    ignored: dict[str, dict[str, None]] = defaultdict(dict)
    for row in (row for target in targets for row in target.omitted):
        ignored[row["by"]] |= dict.fromkeys(path for path in row["paths"] if path not in chosen)
    return replace(
        targets[0],
        skills=tuple(_without_aliases(skills)),
        groups=tuple(groups.values()),
        left_out=tuple(file for target in targets for file in target.left_out),
        omitted=tuple(row for by, paths in ignored.items() for row in omitted("skill", by, paths)),
    )


def narrow(target: Target, names: Iterable[str]) -> Target:
    """Keep only the named skills. Their siblings stay in their groups."""
    wanted = {name.removeprefix("/") for name in names}
    if not wanted:
        return target
    known = {skill: {skill.name, skill.folder.name, *skill.call_names} for skill in target.skills}
    every_name = set[str]().union(*known.values())
    if others := wanted - every_name:
        every_name |= {name for component in target.components for name in (component.name, component.listed_name)}
    if unknown := sorted(wanted - every_name):
        raise UnknownSkill(f'no skill named "{unknown[0]}"{did_you_mean(unknown[0], every_name)}')
    groups = tuple(group for group in target.groups if group.skills or others)
    skills = tuple(skill for skill in target.skills if known[skill] & wanted)
    return replace(target, skills=skills, groups=groups, named=frozenset(wanted))


def counting_the_rest(whole: Target, part: Target, by: str) -> Target:
    """Return a part of a target, with a count of the skills that it leaves out."""
    kept = set(part.skills)
    rest = omitted("skill", by, (skill.folder for skill in whole.skills if skill not in kept))
    return replace(part, omitted=(*part.omitted, *rest))


def _root_folder(path: Path) -> Path:
    absolute = Path(os.path.abspath(path))
    if os.path.isdir(absolute):
        return absolute
    if not os.path.lexists(absolute):
        raise BadInput(f"{path}: no such file or folder")
    if absolute.name.lower() == SKILL_FILE.lower():
        return absolute.parent
    raise BadInput(f"{path}: expected a {SKILL_FILE}, or a folder that holds skills")


def _hint(root: Path, ignored: Sequence[Omitted]) -> str:
    """Return the end of the message "no skills found": why there are none, or what a skill is."""
    if ignored:
        by, skills = shown(ignored[0]["by"]), counted(ignored[0]["count"], "skill")
        return f"; {by} ignores {skills}. Give a skill's folder as PATH to check it"
    if not os.access(root, os.R_OK | os.X_OK):
        return "; the folder cannot be read"
    return ". A skill is a folder that holds a SKILL.md and is not ignored, such as skills/my-skill/SKILL.md"


def _search(
    root: Path, ignores: Ignores, hidden: dict[str, str], layout: Layout | None = None, *, whole_tree: bool = True
) -> Iterator[tuple[Path, str | None]]:
    """Yield each folder with the name of its skill file, if any. `hidden` gets the ignored paths on the way."""
    ignored: dict[str, str] = {}
    for folder, subfolders, files in walk(root, ignores, ignored):
        name = SKILL_FILE if SKILL_FILE in files else _misnamed(folder, files)
        is_locked = not files and not subfolders and not os.access(folder, os.R_OK)
        yield Path(folder), SKILL_FILE if is_locked and Path(folder).parent.name == "skills" else name
        if not whole_tree:
            return
        # What lies inside a skill is its own material, unless the skill is also the root of a plugin or a project.
        is_skill = name or os.path.join(folder, SKILL_FILE) in ignored
        if is_skill and not (subfolders and _holds_skills(folder, subfolders, layout)):
            searched = (SKILL_FILE, *(("skills", ".claude") if folder == str(root) else ()))
            subfolders[:] = [sub for sub in subfolders if sub in searched] if name else subfolders
            hidden.update((path, by) for path, by in ignored.items() if os.path.basename(path) in searched)
        else:
            hidden.update(ignored)
        ignored.clear()


def _holds_skills(folder: str, subfolders: list[str], layout: Layout | None) -> bool:
    """Tell whether a folder with a SKILL.md is also a plugin, or a skills folder into which that file has strayed."""
    above, name = os.path.split(folder)
    if ".claude-plugin" in subfolders or (name == "skills" and os.path.basename(above) != "skills"):
        return True
    return layout is not None and layout.is_offered(Path(folder))


def _ignored_skills(hidden: dict[str, str], found: Iterable[Path]) -> Iterator[Omitted]:
    """Count the skills at and below ignored paths, by the file that ignores them."""
    folders: dict[str, list[Path]] = defaultdict(list)
    for path, by in hidden.items():
        if os.path.basename(path) == SKILL_FILE:
            folders[by].append(Path(path).parent)
        elif os.path.isdir(path):
            bare = 0
            for folder, name in _search(Path(path), Ignores(), {}):
                folders[by] += [folder] if name else []
                bare += not name
                if bare > _MOST_BARE_FOLDERS and os.path.basename(by) in (".gitignore", ".ignore"):
                    break
    seen = set(map(os.path.realpath, found)) if any(folders.values()) else set()
    for by, ignored in folders.items():
        unseen = {real: folder for folder in ignored if (real := os.path.realpath(folder)) not in seen}
        seen.update(unseen)
        yield from omitted("skill", by, unseen.values())


def _misnamed(folder: str, files: list[str]) -> str | None:
    """Return a file such as skill.md that is meant as a skill, and not a command, an agent or a page on skills."""
    name = next((name for name in files if name.lower() == "skill.md"), None)
    if name is None or os.path.basename(folder) in ("commands", "agents", "docs", "references", "templates"):
        return None
    meant = Path(folder).parent.name == "skills" or read_skill(Path(folder), name, None).description
    return name if meant else None


def _without_templates(members: _Members, root: Path) -> _Members:
    """Drop the unfinished skills that lie outside any skills folder, apart from the others or named as templates."""

    def is_unfinished(skill: Skill) -> bool:
        has_slot = "{{" in skill.front.source and not skill.description
        return has_slot or is_placeholder_description(skill.description) or is_placeholder_body(skill.front.body)

    kept = dict(members)
    for home, skills in members.items():
        if isinstance(home, Path) and home.is_relative_to(root) and "skills" not in home.relative_to(root).parts:
            is_apart = all(map(is_unfinished, skills.values()))
            kept[home] = {
                folder: skill
                for folder, skill in skills.items()
                if not ((is_apart or "template" in folder.name.lower()) and is_unfinished(skill))
            }
    return {home: skills for home, skills in kept.items() if skills} or members


def _without_aliases(skills: list[Skill]) -> list[Skill]:
    """Keep one of each skill that links make appear in several places: where it loads, or else where it really is."""

    def rank(skill: Skill) -> tuple[bool, bool]:
        return not skill.misplaced, skill.identity == str(skill.folder)

    by_file: dict[object, Skill] = {}
    for skill in skills:
        try:
            real = os.path.realpath(skill.file) if skill.unscanned else ""  # for other hosts, some link the file alone
            status = os.stat(os.path.dirname(real) if real.endswith(f"/{SKILL_FILE}") else skill.folder)
            key: object = (status.st_dev, status.st_ino)
        except OSError:
            key = skill.folder
        if key not in by_file or rank(skill) > rank(by_file[key]):
            by_file[key] = skill
    return list(by_file.values())


def _group(home: Plugin | Path, found: dict[Path, Skill], layout: Layout, read: Callable[..., Skill]) -> Group:
    """Return the group of the skills found in the target, with their siblings that lie outside it."""
    plugin = home if isinstance(home, Plugin) else None
    root = home.root if isinstance(home, Plugin) else home
    skills = dict(found)
    is_own_repository = os.path.lexists(layout.root / ".git") and not is_skills_folder(root)
    if not root.is_relative_to(layout.root) or layout.root in skills:
        for path in () if is_own_repository else plugin.skill_paths if plugin else [root]:
            for folder in (path, *(Path(entry.path) for entry in entries(path))):
                is_sibling = folder not in skills and os.path.isfile(folder / SKILL_FILE)
                if is_sibling and (membership := layout.membership(folder)).home == home:
                    skills[folder] = read(folder, SKILL_FILE, plugin, membership.misplaced)
    return Group(root=root, plugin=plugin, skills=tuple(sorted(skills.values(), key=lambda skill: str(skill.folder))))


def _without_skills(folders: Iterable[Path], found: Collection[Path], layout: Layout) -> Iterator[Group]:
    """Yield the plugins that have no skill, but commands, agents, hooks or servers. So may a project with none."""
    for folder in folders:
        groups = [Group(root=folder / "skills", skills=())] if folder.name == ".claude" and not found else []
        if folder.name in _COMPONENT_MARKS and folder != layout.root:
            plugins = layout.bare_plugins(folder.parent, found)
            groups = [Group(root=plugin.root, skills=(), plugin=plugin) for plugin in plugins]
        yield from (
            group for group in groups if group.components or any(automatic_in_group(group)) or hook_files(group)
        )
