"""The evidence that came with a target, in .skillgauge/evidence.jsonl at or above each skill."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Generic

from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Target
from skillgauge.records.score import JudgeEvidence
from skillgauge.records.trigger import TriggerEvidence
from skillgauge.settings.digest import digest
from skillgauge.settings.errors import BadInput
from skillgauge.settings.links import is_shared
from skillgauge.settings.paths import EVIDENCE_FILE
from skillgauge.store.database import now
from skillgauge.store.evidence import Data, Evidence, SkillMarks

if TYPE_CHECKING:  # a score with no such file never loads its reader
    from skillgauge.catalog.changes import Changes
    from skillgauge.store.evidence_file import EvidenceFile

# An export writes one line for each model. Far more than that must not make a score slow.
_MOST_LINES_A_SKILL = 40


def marks_of(skill: Skill) -> SkillMarks:
    plugin = skill.plugin.name if skill.plugin else ""
    return SkillMarks(skill.identity, plugin, skill.name, skill.text_key, digest(skill.listing_text))


class SharedEvidence:
    """What the files say of each skill. `homes` are, by skill, the folders whose file speaks of it, nearest first."""

    def __init__(self, target: Target, homes: dict[Skill, tuple[str, ...]]) -> None:
        self.homes = homes
        self._prompts_in = cache(partial(_prompts_by_key, target))
        self.files: dict[str, EvidenceFile] = {}
        for home in dict.fromkeys(home for skill_homes in homes.values() for home in skill_homes):
            from skillgauge.store.evidence_file import read_evidence_file

            self.files[home] = read_evidence_file(Path(home))
        self._triggers = {home: _ByMarks(file.triggers) for home, file in self.files.items()}
        self._reviews = {home: _ByMarks(file.reviews) for home, file in self.files.items()}

    @property
    def warnings(self) -> list[str]:
        return [warning for file in self.files.values() for warning in file.warnings]

    def triggers(self, skill: Skill) -> list[Evidence[TriggerEvidence]]:
        """Return a skill's trigger evidence, latest first. Of two from one moment, the failure comes first."""
        found = [evidence for home in self.homes.get(skill, ()) for evidence in self._triggers[home].about(skill)]
        history = _latest_first(sorted(found, key=lambda evidence: evidence.data["passed"]), skill)
        for evidence in history:
            self._fill_in_prompts(evidence.data)
        return history

    def _fill_in_prompts(self, data: TriggerEvidence) -> None:
        """The file names a failed case by its prompt's hash. Put the prompt back, if a case file here has it."""
        for failure in data["failures"]:
            if (key := failure.get("prompt_key")) and (prompt := self._prompts_in(*data["case_files"]).get(key)):
                failure["prompt"] = prompt
                del failure["prompt_key"]

    def reviews(self, skill: Skill) -> list[Evidence[JudgeEvidence]]:
        found = [evidence for home in self.homes.get(skill, ()) for evidence in self._reviews[home].about(skill)]
        return _latest_first(found, skill)


@lru_cache(maxsize=4)
def shared_with(target: Target) -> SharedEvidence:
    """Return a target's shared evidence. The files are read once for each target, as its skills are."""
    if not target.config.shared_evidence:
        return SharedEvidence(target, {})
    homes_of = cache(lambda folder: tuple(_homes(folder)))
    root = str(target.root)

    def _homes(folder: str) -> Iterator[str]:
        """A file in the home folder or in /tmp is not the target's, and nor is one above its repository."""
        if os.path.lexists(f"{folder}/{EVIDENCE_FILE}") and (folder == root or not is_shared(Path(folder))):
            yield folder
        above = homes_of(parent) if (parent := os.path.dirname(folder)) != folder else ()
        if above and (folder.startswith(root + os.sep) or not os.path.lexists(f"{folder}/.git")):
            yield from above

    return SharedEvidence(target, {skill: homes for skill in target.group_of if (homes := homes_of(str(skill.folder)))})


def _prompts_by_key(target: Target, *files: str) -> dict[str, str]:
    """Read the given case files, or else those of the target's skills and their siblings.

    A fault in a sibling's file leaves the chosen skills' own cases. The commands that run cases report it.
    """
    from skillgauge.cases.load import load_suite

    for skills in (tuple(target.group_of), target.skills):
        with suppress(BadInput):
            suite = load_suite(replace(target, skills=skills), list(map(Path, files)))
            return {digest(case.prompt): case.prompt for case in suite.triggers}
    return {}


def joined(local: Sequence[Evidence[Data]], shared: Sequence[Evidence[Data]]) -> list[Evidence[Data]]:
    """Return two histories as one, latest first. Each keeps its own order, and a tie goes to the local result."""
    history, waiting = list[Evidence[Data]](), list(shared)
    for evidence in local:
        while waiting and waiting[0].is_after(evidence):
            history.append(waiting.pop(0))
        history.append(evidence)
    return history + waiting


def with_changed_evidence(target: Target, changes: "Changes") -> Iterator[Skill]:
    """Yield the skills that have a line which an earlier revision lacks."""
    for home, file in shared_with(target).files.items():
        if changes.touches(path := Path(home, EVIDENCE_FILE)):
            from skillgauge.store.evidence_file import lines_in

            earlier = set(lines_in(changes.earlier_text(path)))
            folders = {evidence.folder for evidence in file.evidence if evidence.line not in earlier}
            yield from (skill for skill in target.skills if skill.folder in folders)


class _ByMarks(Generic[Data]):
    """An index of a file's evidence, so that no skill is compared with every line."""

    def __init__(self, lines: Sequence[Evidence[Data]]) -> None:
        self._lines: Sequence[Evidence[Data]] = lines
        self._places: dict[str, set[int]] = defaultdict(set)
        for place, evidence in enumerate(lines):
            for mark in _keys(evidence.skill):
                self._places[mark].add(place)

    def about(self, skill: Skill) -> Iterator[Evidence[Data]]:
        marks = marks_of(skill)
        places = {place for mark in _keys(marks) for place in self._places.get(mark, ())}
        return (self._lines[place] for place in sorted(places) if marks.follows(self._lines[place].skill))


def _keys(marks: SkillMarks) -> tuple[str, ...]:
    return marks.path, marks.name, marks.text_key, marks.description_key


def _latest_first(found: Sequence[Evidence[Data]], skill: Skill) -> list[Evidence[Data]]:
    """Sort a skill's evidence, with any date in the future last. Of too many lines, keep those of its own folder."""
    moment = now()
    history = sorted(found, key=lambda evidence: (evidence.measured_at <= moment, evidence.measured_at), reverse=True)
    own_first = sorted(history, key=lambda evidence: evidence.skill.path != skill.identity)
    kept = set(map(id, own_first[:_MOST_LINES_A_SKILL]))
    return [evidence for evidence in history if id(evidence) in kept]
