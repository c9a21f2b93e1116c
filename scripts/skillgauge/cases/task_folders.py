"""A task case as a folder of `claude plugin eval`."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from skillgauge.cases.case import TaskCase
from skillgauge.cases.checks import Check, Prose, Regex
from skillgauge.cases.document import Malformed, Node
from skillgauge.cases.graders import BadValue, inside, typed_check
from skillgauge.cases.inputs import InputSources, MissingInput
from skillgauge.cases.locations import FileLocation
from skillgauge.cases.plugin_eval import CASE_FILE, PROMPT_FILE, CaseFolder, Grader, names_in
from skillgauge.cases.rows import ParsedFile, RawTask
from skillgauge.cases.task_rows import at, with_settings
from skillgauge.catalog.skill import Skill

# The scaffold that `cases convert` writes. What it does is known, so a case that has it needs nothing run.
COPY_SCRIPT = '#!/bin/bash\n# Puts the input files in the workspace.\ncp -R "$(dirname "$0")/files/." .\n'

_CONTEXT_NEEDS = {"scaffold_script": "a scaffold script", "history_file": "a history file"}
_BODY_KEYS = {"llm": "criteria", "baseline": "criteria", "regex": "pattern"}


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


def folder_task(row: RawTask, file: Path, folder: CaseFolder, sources: InputSources, parsed: ParsedFile) -> TaskCase:
    if not row.prompt:
        raise Malformed("the case has no prompt; give it in execution.prompt or as the body of prompt.md")
    settings, home = folder.settings, file.parent
    own = (home / CASE_FILE, home / PROMPT_FILE, *(grader.file for grader in folder.graders))
    sources = replace(sources, answers={*sources.answers, *map(os.path.realpath, own)})
    case = TaskCase(
        name=" ".join(str(settings.get("name") or home.name).split()),
        prompt=row.prompt,
        skill=sources.skill,
        file=file,
        line=1,
        expected=str(settings.get("expected_outcome") or "").strip(),
    )
    with at(1):
        case = with_settings(case, settings)
    try:
        case = replace(case, checks=tuple(_check(grader, sources, parsed) for grader in folder.graders))
        return replace(case, inputs=dict(_inputs(folder, sources)), needs=tuple(_needs(case, folder, sources)))
    except MissingInput as error:
        return replace(case, problem=str(error))


def eval_folder(case: TaskCase) -> Path:
    """Return the folder of the plugin's own that holds a case, such as its evals/."""
    home, plugin = case.file.parent, case.skill.plugin
    if plugin and plugin.root in home.parents:
        experimental = plugin.manifest.get("experimental")
        declared = plugin.root / str(experimental.get("evals")) if isinstance(experimental, dict) else None
        if declared in home.parents and declared:
            return declared
    return next((folder for folder in home.parents if folder.name == "evals"), home.parent)


def _check(grader: Grader, sources: InputSources, parsed: ParsedFile) -> Check:
    fields = dict(grader.fields)
    if grader.body and (key := _BODY_KEYS.get(str(fields.get("type")))):
        fields.setdefault(key, grader.body)
    name = str(fields.get("name") or "")
    with at(grader.line, grader.file):
        check = typed_check(fields, sources.text, lambda warning: parsed.warn(grader.line, f"{name}: {warning}"))
    # Without the plugin its mocked servers are gone too.
    return replace(check, name=name, scored=check.scored and (not _reads_mocks(check) or fields.get("arm") == "both"))


def _inputs(folder: CaseFolder, sources: InputSources) -> Iterator[tuple[str, Path]]:
    if _only_copies(folder, sources):
        with at(1):
            yield from sources.files("files").items()
    listed = folder.context.get("add_dirs", Node(None, 1))
    for node in listed.value if isinstance(listed.value, list) else [listed] if listed.value else []:
        with at(node.line):
            if not isinstance(node.value, str):
                raise BadValue('"add_dirs" must be a list of folders')
            found = sources.files(node.value)
        yield from ((str(PurePosixPath(inside(node.value), name)), file) for name, file in found.items())


def _needs(case: TaskCase, folder: CaseFolder, sources: InputSources) -> Iterator[str]:
    home, top = case.file.parent, eval_folder(case)
    mocks = (above / "mocks" for above in (home, *home.parents) if above.is_relative_to(top))
    if any(any(one.glob("*/*.md")) for one in mocks) or any(map(_reads_mocks, case.checks)):
        yield "MCP mocks"
    for key, need in _CONTEXT_NEEDS.items():
        if (node := folder.context.get(key)) and node.value:
            with at(node.line):
                sources.files(str(node.value))
            if key != "scaffold_script" or not _only_copies(folder, sources):
                yield need
    if folder.settings.get("env"):
        yield "environment variables"


def _only_copies(folder: CaseFolder, sources: InputSources) -> bool:
    node = folder.context.get("scaffold_script", Node(None, 1))
    with at(node.line):
        return bool(node.value) and sources.text(str(node.value)) == COPY_SCRIPT


def _reads_mocks(check: Check) -> bool:
    return isinstance(check, Prose | Regex) and check.focus.kind == "mock_calls"


def _texts(value: object) -> list[str]:
    return [one for one in value if isinstance(one, str) and "\0" not in one] if isinstance(value, list) else []
