"""A task case as a folder of `claude plugin eval`."""

import os
import re
from dataclasses import replace
from pathlib import Path

from skillgauge.cases.case import TaskCase
from skillgauge.cases.document import Malformed, Node, at
from skillgauge.cases.graders import typed_check
from skillgauge.cases.inputs import InputSources, MissingInput
from skillgauge.cases.locations import FileLocation
from skillgauge.cases.parsed import ParsedFile, RawTask
from skillgauge.cases.plugin_eval import CASE_FILE, NO_FOLDER_PROMPT, PROMPT_FILE, CaseFolder, Grader, names_in
from skillgauge.cases.scenes import SceneReader
from skillgauge.cases.task_rows import with_settings
from skillgauge.catalog.skill import Skill
from skillgauge.checks.kinds import Check
from skillgauge.records.scene import Scene


def skill_of_folder(location: FileLocation, folder: CaseFolder, prompt: str) -> Skill | None:
    """Return the one skill that the first telling sign points to."""
    calls = [one.fields for one in folder.graders if one.fields.get("tool") == "Skill"]

    def called(*, wanted: bool) -> list[Skill]:
        patterns = (str(call.get("input_match")) for call in calls if (call.get("max") != 0) == wanted)
        return [skill for pattern in patterns for name in names_in(pattern) for skill in location.find(name)]

    plugins = {os.path.realpath(location.file.parent / path) for path in _texts(folder.settings.get("plugins"))}
    skills = list(location.covered.skills.values())
    signs = (
        called(wanted=True),
        [skill for skill in skills if skill.identity in plugins],
        location.named_after,
        skills,
        [skill for tag in _texts(folder.settings.get("tags")) for skill in location.covered.find(tag)],
        called(wanted=False),
        [
            skill
            for word in re.findall(r"(?<!\S)/[\w:-]+|\w+(?:-\w+)+", prompt)
            for skill in location.covered.find(word)
        ],
    )
    return next((fits[0] for fits in signs if len({skill.identity for skill in fits}) == 1), None)


def folder_task(
    row: RawTask, file: Path, folder: CaseFolder, sources: InputSources, mocked: Scene, parsed: ParsedFile
) -> TaskCase:
    assert sources.skill
    if not row.prompt:
        raise Malformed(NO_FOLDER_PROMPT)
    settings, home = folder.settings, file.parent
    own = (home / CASE_FILE, home / PROMPT_FILE, *(grader.file for grader in folder.graders))
    skill, sources = sources.skill, replace(sources, answers={*sources.answers, *map(os.path.realpath, own)})
    case = TaskCase(
        name=" ".join(str(settings.get("name") or home.name).split()),
        prompt=row.prompt,
        skill=skill,
        file=file,
        line=1,
        expected=str(settings.get("expected_outcome") or "").strip(),
    )
    with at(1):
        case = with_settings(case, settings)
    reader = SceneReader(scene=mocked, prompt=row.prompt, file=file, sources=sources, is_task=True)
    reader.read_folder(folder)
    reader.warn_of_settings(parsed, 1)
    checks = []
    for grader in folder.graders:
        try:
            checks.append(_check(grader, sources, parsed))
        except MissingInput as error:
            reader.reject(
                "graders", Node(grader.file.name, grader.line), Malformed(str(error), grader.line, grader.file)
            )
    if not any(check.scored for check in checks):  # as in `claude plugin eval`, they then count after all
        checks = [replace(check, scored=not check.is_skill_call) for check in checks]
    return replace(case, checks=tuple(checks), scene=reader.scene)


def _check(grader: Grader, sources: InputSources, parsed: ParsedFile) -> Check:
    name = str(grader.fields.get("name") or "")
    with at(grader.line, grader.file):
        check = typed_check(
            grader.fields, sources.text, lambda warning: parsed.warn(grader.line, f"{name}: {warning}"), grader.body
        )
    return replace(check, name=name)


def _texts(value: object) -> list[str]:
    return [one for one in value if isinstance(one, str) and "\0" not in one] if isinstance(value, list) else []
