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
from skillgauge.cases.find import Certainty
from skillgauge.cases.inputs import InputSources, input_folders
from skillgauge.cases.locations import FileLocation
from skillgauge.cases.mocks import mocked_scenes
from skillgauge.cases.parsed import ParsedFile, RawTask, in_cases
from skillgauge.cases.plugin_eval import read_folder
from skillgauge.cases.resolve import with_skills
from skillgauge.cases.task_folders import folder_task, skill_of_folder
from skillgauge.cases.task_rows import row_task
from skillgauge.catalog.skill import Component, Skill
from skillgauge.settings.digest import digest
from skillgauge.text.phrases import counted, shown

_PendingTask = tuple[Skill, Sequence[Path], Callable[..., TaskCase]]


def read_tasks(
    location: FileLocation,
    certainty: Certainty,
    parsed: ParsedFile,
    chosen: Mapping[str, Skill],
    case_files: Collection[str],
) -> list[TaskCase]:
    """Return a file's tasks for the chosen skills, and add to `parsed` what is wrong with them."""
    answers = {*case_files, os.path.realpath(location.file)}
    mocked = mocked_scenes(location)
    cases = []
    for skill, folders, build in (_of_folder if parsed.is_folder and parsed.tasks else _of_rows)(
        location, certainty, parsed
    ):
        if isinstance(skill, Component):
            parsed.leave_out(1, f"the checks for {skill.name} are left out: only a skill is benchmarked")
        elif skill.identity in chosen:
            try:
                sources = InputSources(
                    folders=folders,
                    evals=parsed.input_folder or location.file.parent,
                    skill=chosen[skill.identity],
                    answers=answers,
                )
                cases.append(build(sources=sources, mocked=mocked(chosen[skill.identity]), parsed=parsed))
            except Malformed as error:
                parsed.fault(error.line, str(error), error.file)
    return cases


def distinct(cases: Sequence[TaskCase], warnings: list[str]) -> Iterator[TaskCase]:
    """Drop repeats, which would count as further evidence. Any other case with a taken name gets a suffix."""
    first: dict[object, TaskCase] = {}
    taken: set[tuple[Skill, str]] = set()
    for case in cases:
        content = [value for key, value in vars(case).items() if key not in ("name", "skill", "file", "line")]
        same = first.setdefault(case if case.scene.problem else (case.skill, repr(content)), case)
        converted = first.setdefault((case.skill, case.name, case.prompt, repr(case.scene.earlier_lines)), case)
        if (kept := same if converted.file == case.file else converted) is not case:
            warnings.append(f"{shown(case.file)}:{case.line}: left out: it repeats {shown(kept.file)}:{kept.line}")
            continue
        longer = f"{case.name}-{digest(case.prompt)[:6]}"
        names = chain((case.name, longer), (f"{longer}-{number}" for number in count(2)))
        name = next(name for name in names if (case.skill, name) not in taken)
        taken.add((case.skill, name))
        yield replace(case, name=name)


def _of_folder(location: FileLocation, certainty: Certainty, parsed: ParsedFile) -> Iterator[_PendingTask]:
    [row], folder, chosen = parsed.tasks, read_folder(location.file), location.index.target.skills
    is_named = certainty is Certainty.GIVEN and len(chosen) == 1
    if skill := skill_of_folder(location, folder, row.prompt) or (chosen[0] if is_named else None):
        yield skill, [location.file.parent], partial(folder_task, row, location.file, folder)
    else:
        parsed.leave_out(1, "left out: cannot tell which skill the case is about; add that skill's name to its tags")


def _of_rows(location: FileLocation, certainty: Certainty, parsed: ParsedFile) -> Iterator[_PendingTask]:
    rows = [row for row in parsed.tasks if certainty >= Certainty.CERTAIN or row.says_what_to_expect]
    if certainty < Certainty.CERTAIN and (bare := [row for row in parsed.tasks if not row.says_what_to_expect]):
        parsed.leave_out(
            bare[0].line, f"{counted(len(bare), 'case')} left out: no label or check that is known", len(bare)
        )
    for why in dict.fromkeys(why for row in rows for why in row.lost_checks):
        lines = [row.line for row in rows if why in row.lost_checks]
        parsed.warn(lines[0], in_cases(why, len(lines)))
    if location.home and not parsed.input_folder:
        stale = {row.skill: row.line for row in reversed(rows) if row.skill and not _is_known(location, row)}
        for name, line in stale.items():
            parsed.warn(line, f'no skill is called "{name[:80]}", so its tasks count for "{location.home.name}"')
        rows = [replace(row, skill=None) if row.skill in stale else row for row in rows]
    for row, skill in with_skills(location, certainty, parsed, rows):
        if skill:
            yield skill, input_folders(location, parsed, skill), partial(row_task, row, location.file)


def _is_known(location: FileLocation, row: RawTask) -> bool:
    name = row.skill or ""
    return bool(words.is_none(name) or location.find(name) or location.is_plugin(name))
