"""Narrowing a target to the skills whose result may have changed. In doubt, a skill is kept."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

from skillgauge.cases.case import Suite, TaskCase, TriggerCase
from skillgauge.cases.find import DATA
from skillgauge.cases.load import load_suite, load_tasks
from skillgauge.catalog.changes import Changes
from skillgauge.catalog.dependencies import dependencies
from skillgauge.catalog.frontmatter import parse_frontmatter
from skillgauge.catalog.ignore import IGNORE_FILES, Ignores
from skillgauge.catalog.references import reference_files
from skillgauge.catalog.skill import LISTED_FIELDS as LISTED_FIELDS
from skillgauge.catalog.skill import SKILL_FILE, Component, Skill, read_markdown
from skillgauge.catalog.target import Group, Target
from skillgauge.lint.overlap import find_overlaps
from skillgauge.settings.config import CONFIG_NAMES
from skillgauge.settings.files import Unreadable, upwards
from skillgauge.settings.paths import EVIDENCE_FOLDER
from skillgauge.trigger.shared import with_changed_evidence

_COMPONENTS = ("commands", "agents", "hooks")
_INSTRUCTIONS = ("CLAUDE.md", ".claude/CLAUDE.md", ".claude/rules")
_POINTER = re.compile(
    r"\$\{?CLAUDE_PLUGIN_ROOT\}?/(?P<in_plugin>[\w./%-]{1,300})"
    r"|(?P<relative>(?<![\w.])(?:\.\./){1,30}\w[\w./%-]{0,300}|(?<=\]\()\w[\w./%-]{0,300}\.md)"
)
_CASE_PLACE = re.compile("eval|trigger|cases|test", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Reliance:
    """What a command's result depends on, apart from the skills' own files."""

    triggers: bool = False
    tasks: bool = False
    case_files: Sequence[Path] = ()
    baseline: Path | None = None
    project: Path | None = None


def changed_since(target: Target, revision: str, reliance: Reliance) -> Target:
    """Keep the skills with a changed file, and those whose result another change can alter.

    A changed description alters the form of the siblings that it overlaps, and the triggers of all of them.
    """
    changes = Changes(target.root, revision)
    unhidden = _ignore_patterns(changes)
    gone = {file for file in changes.files if not os.path.lexists(file)}
    gone_names = {file.name for file in gone} - {SKILL_FILE}

    def is_new(file: Path) -> bool:
        """Tell whether a file may not have counted before: git does not track it, or an ignore file hid it."""
        spellings = (file, os.path.realpath(file)) if unhidden.sets else ()
        return changes.is_untracked(file) or any(unhidden.match(path, is_folder=False) for path in spellings)

    affected = set(_with_changed_cases(target, changes, is_new, reliance))
    affected.update(with_changed_evidence(target, changes) if reliance.triggers or not reliance.tasks else ())
    redescribed = set[Skill]()
    for group in target.groups:
        relisted = {skill for skill in group.skills if is_new(skill.file) or _is_relisted(skill, changes)}
        redescribed |= relisted
        if _shared_files_changed(group, changes) or (reliance.triggers and (relisted or _lost_a_skill(group, gone))):
            affected.update(group.skills)
        elif relisted:
            affected.update(relisted, _competing_siblings(group, relisted))

    def is_changed(skill: Skill) -> bool:
        mounted = dependencies(skill, target.group_of[skill], ()) if reliance.tasks else {}
        siblings = (sibling for sibling in mounted if not isinstance(sibling, Component))
        return any(_is_changed(used, changes, gone_names, reliance.tasks) for used in (skill, *siblings))

    changed = set(filter(is_changed, target.skills))
    edited = frozenset(skill for skill in changed if changes.touches(skill.folder)) | (redescribed & set(target.skills))
    is_all = any(map(changes.touches, _settings(target, reliance)))
    kept = tuple(skill for skill in target.skills if is_all or skill in affected or skill in changed)
    return replace(target, skills=kept, edited=edited, redescribed=frozenset(redescribed))


def doubted_results(target: Target, changes: Changes, reliance: Reliance) -> set[Skill]:
    """Return the skills whose whole result needs measuring again: the settings changed, or its shared evidence."""
    is_all = any(map(changes.touches, _settings(target, reliance)))
    return set(target.skills if is_all else with_changed_evidence(target, changes))


def _settings(target: Target, reliance: Reliance) -> Iterator[Path]:
    """Yield the baseline, a project's instructions, the configuration, and where a nearer one may have been."""
    yield from [reliance.baseline.absolute()] if reliance.baseline else []
    yield from (reliance.project.absolute() / name for name in _INSTRUCTIONS) if reliance.project else []
    for folder in upwards(target.root):
        yield from (folder / name for name in CONFIG_NAMES)
        if target.config.file and target.config.file.parent == folder:
            return


def _ignore_patterns(changes: Changes) -> Ignores:
    """Return patterns for whatever a changed ignore file used to hide, or now excepts."""
    ignores = Ignores()
    for file in (file for file in changes.files if file.name in IGNORE_FILES):
        before, now = changes.earlier_text(file).split("\n"), _text(file).split("\n")
        hid = [line for line in before if not line.startswith("!")]
        ignores = ignores.with_patterns(file, [*hid, *(line[1:] for line in now if line.startswith("!"))])
    return ignores


def _is_changed(skill: Skill, changes: Changes, gone_names: set[str], follow: bool) -> bool:
    """Tell whether a skill's own files changed, or those that its pages point to.

    With `follow`, the Markdown files that are pointed to are searched for pointers too.
    """
    own = [skill.file, *(skill.folder / name for name in skill.files)]
    if any(map(changes.touches, (skill.folder, *filter(os.path.islink, own)))):
        return True
    lacking = gone_names - {file.name for file in own}
    pages = [skill.file, *(skill.folder / name for name in reference_files(skill))]
    seen = set(map(os.path.realpath, pages))
    for page in pages:
        text = _text(page)
        if any(name in text for name in lacking):
            return True
        for path in set(_pointed_to(skill, page, text)):
            if changes.touches(path) or changes.touches(Path(os.path.normpath(path))):
                return True
            if follow and path.suffix == ".md" and (real := os.path.realpath(path)) not in seen:
                seen.add(real)
                pages.append(Path(real))
    return False


def _pointed_to(skill: Skill, page: Path, text: str) -> Iterator[Path]:
    for pointer in _POINTER.finditer(text):
        written = unquote(pointer["relative"] or pointer["in_plugin"]).rstrip(".").replace("\0", "")
        if pointer["relative"]:
            yield from (page.parent / written, skill.folder / written)
        elif skill.plugin:
            yield skill.plugin.root / written


def _text(file: Path) -> str:
    with suppress(Unreadable):
        return read_markdown(file)
    return ""


def _shared_files_changed(group: Group, changes: Changes) -> bool:
    """Tell whether a group's manifests, commands, agents, hooks or servers were changed or deleted."""
    shared = [folder / ".claude-plugin" for folder in upwards(group.root)]
    if plugin := group.plugin:
        shared += [path for kind in _COMPONENTS for path in (group.root / kind, *plugin.declared(kind))]
        shared.append(group.root / ".mcp.json")
    elif group.root.parent.name == ".claude":
        shared += [group.root.parent / kind for kind in ("commands", "agents")]
    return any(map(changes.touches, (*shared, *group.component_files("commands"), *group.component_files("agents"))))


def _is_relisted(skill: Skill, changes: Changes) -> bool:
    """Tell whether a skill was added, or changed in what the model chooses on."""
    if not changes.touches(skill.file):
        return False
    before = parse_frontmatter(changes.earlier_text(skill.file))
    return any(before.text(key) != skill.front.text(key) for key in LISTED_FIELDS)


def _lost_a_skill(group: Group, gone: set[Path]) -> bool:
    """Tell whether a skill of the group was deleted. One that was a link shows as a single deleted file."""
    places = {Path(os.path.realpath(path)) for path in (group.plugin.skill_paths if group.plugin else [group.root])}
    folders = (
        file.parent if file.name == SKILL_FILE else file for file in gone if file.name == SKILL_FILE or not file.suffix
    )
    return any(folder in places or folder.parent in places for folder in folders)


def _competing_siblings(group: Group, skills: set[Skill]) -> set[Skill]:
    """Return the siblings that overlap one of some skills, or have its name."""
    names = {skill.name for skill in skills}
    namesakes = {sibling for sibling in group.skills if sibling.name in names}
    pairs = ({overlap.a, overlap.b} for overlap in find_overlaps(group.skills))
    return namesakes.union(*(pair for pair in pairs if pair & skills))


def _with_changed_cases(
    target: Target, changes: Changes, is_new: Callable[[Path], bool], reliance: Reliance
) -> Iterator[Skill]:
    """Yield the skills that a changed case file covers, or covered. Losing easy cases can fail a skill too."""
    if not (reliance.triggers or reliance.tasks):
        return
    triggers = load_suite(target, reliance.case_files) if reliance.triggers else Suite()
    tasks = load_tasks(target, () if reliance.triggers else reliance.case_files) if reliance.tasks else Suite()
    cases: list[TriggerCase | TaskCase] = [*triggers.triggers, *tasks.tasks]
    for file in {fault.file for fault in (*triggers.faults, *tasks.faults)}:
        is_shared = not any(file.is_relative_to(skill.folder) for skill in target.group_of)
        if is_shared and (changes.touches(file) or is_new(file)):  # what is left out may be about any skill
            yield from (skill for skill in target.skills if _is_near(file, target.group_of[skill]))
    covered: dict[Path, set[Skill]] = {}
    for case in cases:
        # An input that was deleted is no source of the scene any more, but the scene's problem names it.
        lost = [file for file in changes.files if file.name in case.scene.problem] if case.scene.problem else []
        scope = case.scope if isinstance(case, TriggerCase) else ()
        for file in (case.file, *case.scene.sources(), *lost):
            covered.setdefault(file, set()).update([case.skill] if case.skill else scope)
    for file, skills in covered.items():
        if changes.touches(file) or is_new(file):
            yield from skills
    homes = {Path(skill.identity) for skill in target.group_of}
    for file in (file for file in changes.files if file.parent.name != EVIDENCE_FOLDER):
        is_of_a_scene = "mocks" in file.parts or file.suffix == ".jsonl"  # a mock, or a history
        if is_of_a_scene and homes.isdisjoint(file.parents) and _CASE_PLACE.search("/".join(file.parts[-5:])):
            yield from (skill for skill in target.skills if _is_near(file, target.group_of[skill]))
        is_shared_data = file.name.endswith((*DATA, "prompt.md")) and homes.isdisjoint(file.parents)
        if is_shared_data and _CASE_PLACE.search(place := "/".join(file.parts[-3:])):
            words = set(re.findall(r"[\w-]+", f"{place} {changes.earlier_text(file)}"))
            near = [skill for skill in target.skills if _is_near(file, target.group_of[skill])]
            yield from (skill for skill in near if not words.isdisjoint((skill.name, skill.folder.name, "none")))


def _is_near(file: Path, group: Group) -> bool:
    """Tell whether a file lies in a group's folder, or in an eval folder above it."""
    root = Path(os.path.realpath(group.root))
    holder = next(folder for folder in file.parents if root.is_relative_to(folder))
    return holder == root or bool(_CASE_PLACE.search(file.relative_to(holder).parts[0]))
