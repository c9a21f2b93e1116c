"""From the task rows of one file to cases about particular skills."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, count
from pathlib import Path

from skillgauge.cases import words
from skillgauge.cases.case import TaskCase
from skillgauge.cases.document import Malformed
from skillgauge.cases.find import Claim
from skillgauge.cases.inputs import Sources
from skillgauge.cases.places import Place, is_shared
from skillgauge.cases.plugin_eval import read_folder
from skillgauge.cases.resolve import with_skills
from skillgauge.cases.rows import Reading, TaskRow
from skillgauge.cases.task_folders import folder_task, subject
from skillgauge.cases.task_rows import row_task
from skillgauge.catalog.skill import Skill
from skillgauge.settings.digest import digest
from skillgauge.settings.files import shown

_Pending = tuple[Skill, Sequence[Path], Callable[..., TaskCase]]


def read_tasks(
    place: Place, claim: Claim, reading: Reading, chosen: Mapping[str, Skill], case_files: Collection[str]
) -> list[TaskCase]:
    """Return a file's tasks for the chosen skills, and add to `reading` what is wrong with them."""
    is_folder = any(not row.fields for row in reading.tasks)
    answers = {*case_files, os.path.realpath(place.file)}
    cases = []
    for skill, folders, build in (_of_folder if is_folder else _of_rows)(place, claim, reading):
        if skill.identity in chosen:
            try:
                sources = Sources(
                    folders=folders, evals=place.file.parent, skill=chosen[skill.identity], answers=answers
                )
                cases.append(build(sources=sources, reading=reading))
            except Malformed as error:
                reading.fault(error.line, str(error))
                reading.broken_file = error.file
    return cases


def distinct(cases: Sequence[TaskCase], warnings: list[str]) -> Iterator[TaskCase]:
    """Drop repeats, which would count as further evidence. Any other case with a taken name gets a suffix."""
    first: dict[object, TaskCase] = {}
    taken: set[tuple[Skill, str]] = set()
    for case in cases:
        content = [value for key, value in vars(case).items() if key not in ("name", "skill", "file", "line")]
        same = first.setdefault(case if case.needs or case.problem else (case.skill, repr(content)), case)
        converted = first.setdefault((case.skill, case.name, case.prompt), case)
        if (kept := same if converted.file == case.file else converted) is not case:
            warnings.append(f"{shown(case.file)}:{case.line}: left out: it repeats {shown(kept.file)}:{kept.line}")
            continue
        longer = f"{case.name}-{digest(case.prompt)[:6]}"
        names = chain((case.name, longer), (f"{longer}-{number}" for number in count(2)))
        name = next(name for name in names if (case.skill, name) not in taken)
        taken.add((case.skill, name))
        yield replace(case, name=name)


def _of_folder(place: Place, claim: Claim, reading: Reading) -> Iterator[_Pending]:
    [row], folder, chosen = reading.tasks, read_folder(place.file.parent), place.world.target.skills
    is_named = claim is Claim.GIVEN and len(chosen) == 1
    if skill := subject(place, folder, row.prompt) or (chosen[0] if is_named else None):
        yield skill, [place.file.parent], partial(folder_task, row, place.file, folder)
    else:
        reading.warn(1, "left out: cannot tell which skill the case is about; add that skill's name to its tags")


def _of_rows(place: Place, claim: Claim, reading: Reading) -> Iterator[_Pending]:
    telling = {*words.TASK_KEYS, *words.CHECK_KEYS}
    rows = [row for row in reading.tasks if claim >= Claim.MEANT or telling & row.fields.keys()]
    if place.home:
        stale = {row.skill: row.line for row in reversed(rows) if row.skill and not _is_known(place, row)}
        for name, line in stale.items():
            reading.warn(line, f'no skill is called "{name[:80]}", so its tasks count for "{place.home.name}"')
        rows = [replace(row, skill=None) if row.skill in stale else row for row in rows]
    for row, skill in with_skills(place, claim, reading, rows):
        if skill:
            yield skill, _input_folders(place, skill), partial(row_task, row, place.file)


def _is_known(place: Place, row: TaskRow) -> bool:
    name = row.skill or ""
    return bool(words.is_none(name) or place.find(name) or place.is_plugin(name))


def _input_folders(place: Place, skill: Skill) -> list[Path]:
    """Return the skill's folder, the file's, and the one that holds them both when the file is in its evals/."""
    above = [folder.parent for folder in place.file.parents if folder.name == "evals" and not place.home][:1]
    shared = [folder for folder in above if skill.folder.is_relative_to(folder) and not is_shared(folder)]
    return list(dict.fromkeys([skill.folder, place.file.parent, *shared]))
