"""What differs between a target and its base, in the terms that decide what is measured."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

from skillgauge.cases.case import Suite, TaskCase, TriggerCase
from skillgauge.cases.load import load_all
from skillgauge.catalog.changes import Changes
from skillgauge.catalog.dependencies import dependencies
from skillgauge.catalog.revisions import target_before
from skillgauge.catalog.skill import SKILL_FILE, Component, Skill
from skillgauge.catalog.skill_files import working_files
from skillgauge.catalog.target import Group, Target
from skillgauge.records.change import ChangedPart, ChangedSkill
from skillgauge.records.grouping import grouped
from skillgauge.score.since import LISTED_FIELDS
from skillgauge.settings.errors import BadInput

_LEAST_LIKENESS = 0.5


class Diff:
    """`base` is None where the target had no skill. `before` has each skill's, command's and agent's earlier self."""

    def __init__(self, target: Target, triggers: Suite, tasks: Suite, revision: str, scratch: Path) -> None:
        self.target, self.triggers, self.tasks = target, triggers, tasks
        self.changes = Changes(target.root, revision)
        base = target_before(target.root, self.changes.commit, scratch) if target.skills else None
        self.base = base and replace(base, config=replace(base.config, shared_evidence=target.config.shared_evidence))
        self.before = dict(self._pairs(self.base)) if self.base else {}
        self.earlier_suite, self.is_reworked = Suite(), cache(self._is_reworked)
        with suppress(BadInput):  # the change may be what mends the file
            self.earlier_suite = load_all(self.base) if self.base else Suite()

    def _pairs(self, base: Target) -> Iterator[tuple[Skill, Skill]]:
        """Know a skill by its place or, if it was moved or renamed, by its name or by half of its words."""
        left = {os.path.relpath(member.folder, base.root): member for member in _members(base.groups)}
        moved = []
        for member in _members(self.target.groups):
            if earlier := left.pop(os.path.relpath(member.folder, self.target.root), None):
                yield member, earlier
            else:
                moved.append(member)
        pairs = [(member, earlier) for member in moved for earlier in left.values() if type(member) is type(earlier)]
        likeness, paired = {pair: _likeness(*pair) for pair in pairs}, set[Skill]()
        for pair in sorted(pairs, key=likeness.__getitem__, reverse=True):
            if likeness[pair] >= _LEAST_LIKENESS and paired.isdisjoint(pair):
                paired.update(pair)
                yield pair

    def earlier_group(self, group: Group) -> Group | None:
        earlier = next(filter(None, map(self.before.get, group.skills)), None)
        return self.base.group_of[earlier] if self.base and earlier else None

    def _removed_from(self, group: Group) -> list[Skill]:
        earlier, kept = self.earlier_group(group), set(self.before.values())
        return [member for member in _members([earlier] if earlier else []) if member not in kept]

    @cached_property
    def _groups(self) -> list[Group]:
        return list(dict.fromkeys(self.target.group_of[skill] for skill in self.target.skills))

    @cached_property
    def relisted(self) -> dict[Group, list[Skill]]:
        """The groups whose skill list has changed, each with what was added, removed or described anew."""
        found = {
            group: [*filter(self._is_relisted, _members([group])), *self._removed_from(group)] for group in self._groups
        }
        return {group: members for group, members in found.items() if members}

    def _is_relisted(self, skill: Skill) -> bool:
        return skill not in self.before or _listed(skill) != _listed(self.before[skill])

    def has_new_work(self, skill: Skill) -> bool:
        """Tell whether a task could go otherwise: the skill's body or files changed, or those of one that it calls."""
        if self.is_reworked(skill):
            return True
        return any(map(self.is_reworked, dependencies(skill, self.target.group_of[skill], self._case_files)))

    def _is_reworked(self, skill: Skill) -> bool:
        if not (earlier := self.before.get(skill)):
            return False
        if _unlisted(skill) != _unlisted(earlier):
            return True
        if isinstance(skill, Component):
            return False
        files = working_files(skill, self._case_files).files
        earlier_files = working_files(earlier, self.earlier_suite.files).files
        is_moved = skill.folder.name != earlier.folder.name
        return any(map(self.changes.touches, files.values())) or (
            not is_moved and not earlier_files.keys() <= files.keys()
        )

    @cached_property
    def _case_files(self) -> list[Path]:
        return [*self.triggers.files, *self.tasks.files]

    @cached_property
    def new_cases(self) -> set[TriggerCase | TaskCase]:
        """The cases that the base lacks, or has in another form."""
        known = {*map(_mark, self.earlier_suite.triggers), *map(_mark, self.earlier_suite.tasks)}
        cases: list[TriggerCase | TaskCase] = [*self.triggers.triggers, *self.tasks.tasks]
        return {case for case in cases if _mark(case) not in known}

    @cached_property
    def with_fewer_cases(self) -> set[Skill]:
        """Losing easy cases can fail a skill too."""
        now, earlier = (
            grouped(suite.triggers, lambda case: case.skill) for suite in (self.triggers, self.earlier_suite)
        )
        known = (skill for skill in self.target.skills if skill in self.before)
        return {skill for skill in known if len(now.get(skill, ())) < len(earlier.get(self.before[skill], ()))}

    def rows(self) -> Iterator[ChangedSkill]:
        recased = {case.skill for case in self.new_cases} | self.with_fewer_cases
        chosen = set(self.target.skills)
        for member in _members(self._groups):
            is_changed: dict[ChangedPart, bool] = {
                "description": self._is_relisted(member),
                "body": (member in chosen or isinstance(member, Component)) and self.is_reworked(member),
                "cases": member in recased,
            }
            parts: list[ChangedPart] = (
                [part for part, holds in is_changed.items() if holds] if member in self.before else ["added"]
            )
            if parts:
                yield {"name": self.target.labels[member], "path": str(member.folder), "parts": parts}
        for path, name in self._removed().items():
            yield {"name": name, "path": path, "parts": ["removed"]}

    def _removed(self) -> dict[str, str]:
        """Return names by path. A group that has lost its last skill is in no target, so git has to tell of that."""
        root, base = self.target.root, self.base

        def place(earlier: Skill) -> str:
            assert base is not None
            return os.path.normpath(root / os.path.relpath(earlier.folder, base.root))

        real_root, moved = Path(os.path.realpath(root)), set(map(place, self.before.values()))
        deleted = (file.parent for file in self.changes.files if file.name == SKILL_FILE and not os.path.lexists(file))
        folders = (root / folder.relative_to(real_root) for folder in deleted if folder.is_relative_to(real_root))
        in_git = {str(folder): folder.name for folder in sorted(folders) if folder.parent.name == "skills"}
        in_groups = {place(member): member.name for group in self._groups for member in self._removed_from(group)}
        return {path: name for path, name in in_git.items() if path not in moved} | in_groups


def _members(groups: Sequence[Group]) -> list[Skill]:
    return [member for group in groups for member in (*group.skills, *group.components)]


def _likeness(skill: Skill, other: Skill) -> float:
    words, others = set(skill.text.split()), set(other.text.split())
    shared = len(words & others) / max(len(words), len(others), 1)
    return (skill.listed_name == other.listed_name) + (skill.name == other.name) + shared


def _listed(skill: Skill) -> object:
    return skill.listed_name, skill.listed_text, [skill.front.text(key) for key in LISTED_FIELDS]


def _unlisted(skill: Skill) -> object:
    return skill.front.body, {key: value for key, value in skill.front.fields.items() if key not in LISTED_FIELDS}


def _mark(case: TriggerCase | TaskCase) -> object:
    expectation = (
        (case.should_trigger, case.alternatives) if isinstance(case, TriggerCase) else repr(case.graded_checks)
    )
    return case.skill and case.skill.listed_name, case.prompt, case.scene.key, expectation
