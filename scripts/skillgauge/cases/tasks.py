"""Turning the task cases of one file, as rows or as a folder of `claude plugin eval`, into `TaskCase`s."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from skillgauge.cases import words
from skillgauge.cases.case import TaskCase
from skillgauge.cases.document import (
    Fields,
    Malformed,
    MissingInput,
    Node,
    as_text,
    at,
    bare,
    items_of,
    refuse_cut_text,
)
from skillgauge.cases.find import Certainty
from skillgauge.cases.graders import row_check, typed_check
from skillgauge.cases.inputs import InputSources, input_sources
from skillgauge.cases.locations import FileLocation
from skillgauge.cases.mocks import mocked_scenes
from skillgauge.cases.parsed import CaseFolder, Message, ParsedFile, RawTask
from skillgauge.cases.plugin_eval import CASE_FILE, NO_FOLDER_PROMPT, PROMPT_FILE, names_in
from skillgauge.cases.resolve import with_skills
from skillgauge.cases.scenes import ROW_KEYS, SceneReader
from skillgauge.catalog.skill import Component, Skill
from skillgauge.checks.kinds import Check, Prose
from skillgauge.checks.on_workspace import FileExists
from skillgauge.checks.values import Values, positive, whole
from skillgauge.records.scene import Scene
from skillgauge.settings.digest import digest
from skillgauge.text.phrases import shown

_PLACEHOLDER = re.compile(r"\b__[A-Z]+(?:_[A-Z]+)*_(?:DIR|HOME|ROOT|PATH)__")
_READ_KEYS = frozenset({*words.PROMPT_KEYS, *words.TASK_KEYS, *words.CHECK_KEYS, *ROW_KEYS})
_SETTINGS = ("runs", "max_turns", "timeout_seconds", "allowed_tools")

_WithSkills = Iterator[tuple[RawTask, Skill | None]]


def read_tasks(
    location: FileLocation,
    certainty: Certainty,
    parsed: ParsedFile,
    chosen: Mapping[str, Skill],
    case_files: Collection[str],
) -> list[TaskCase]:
    """Return a file's tasks for the chosen skills, and add to `parsed` what is wrong with them."""
    mocked, cases = mocked_scenes(location), []
    rows = list((_folder_with_skill if parsed.folder else _rows_with_skills)(location, certainty, parsed))
    build = _folder_task if parsed.folder else row_task
    known_faults = len(parsed.faults)
    for row, skill in rows:
        if isinstance(skill, Component):
            parsed.leave_out(row.line, f"its checks are for {skill.name}, and only a skill is benchmarked")
        elif skill and (own := chosen.get(skill.identity)):
            sources = replace(input_sources(location, parsed, skill, case_files), skill=own)
            with parsed.guard(row.line):
                cases.append(build(row, location.file, sources, mocked(own), parsed))
    is_known = certainty >= Certainty.CERTAIN or parsed.rows or parsed.folder or parsed.input_folder
    if not is_known and len(parsed.faults) - known_faults == len(rows) > 0:
        first = parsed.faults[known_faults]
        parsed.unread = Message(first.line, f"it may be another tool's, as no case in it can be used: {first.text}")
    return cases


def distinct(cases: Sequence[TaskCase], warnings: list[str]) -> Iterator[TaskCase]:
    """Drop repeats, which would count as further evidence. Any other case with a taken name gets a suffix."""
    first: dict[object, TaskCase] = {}
    names: dict[Skill, set[str]] = defaultdict(set)
    for case in cases:
        content = [value for key, value in vars(case).items() if key not in ("name", "skill", "file", "line")]
        same = first.setdefault(case if case.scene.problem else (case.skill, repr(content)), case)
        converted = first.setdefault((case.skill, case.name, case.prompt, repr(case.scene.earlier_lines)), case)
        if (kept := same if converted.file == case.file else converted) is not case:
            warnings.append(f"{shown(case.file)}:{case.line}: left out: it repeats {shown(kept.file)}:{kept.line}")
            continue
        taken = names[case.skill]
        name = words.free_name(f"{case.name}-{digest(case.prompt)[:6]}", taken) if case.name in taken else case.name
        taken.add(name)
        yield replace(case, name=name)


def _folder_with_skill(location: FileLocation, certainty: Certainty, parsed: ParsedFile) -> _WithSkills:
    assert parsed.folder
    [row], chosen = parsed.tasks, location.index.target.skills
    is_named = certainty is Certainty.GIVEN and len(chosen) == 1
    if skill := _skill_of_folder(location, parsed.folder, row.prompt) or (chosen[0] if is_named else None):
        yield row, skill
    else:
        parsed.leave_out(1, "cannot tell which skill the case is about; add that skill's name to its tags")


def _skill_of_folder(location: FileLocation, folder: CaseFolder, prompt: str) -> Skill | None:
    """Try each sign of which skill the case is about, the surest first, until one points to a single skill."""
    calls = [grader.fields for grader in folder.graders if grader.fields.get("tool") == "Skill"]

    def called(*, wanted: bool) -> list[Skill]:
        patterns = (str(call.get("input_match")) for call in calls if (call.get("max") != 0) == wanted)
        return [skill for pattern in patterns for name in names_in(pattern) for skill in location.find(name)]

    plugins = {os.path.realpath(location.file.parent / path) for path in _texts(folder.settings.get("plugins"))}
    skills = list(location.covered.skills.values())
    name_like = re.findall(r"(?<!\S)/[\w:-]+|\w+(?:-\w+)+", prompt)
    signs = (
        called(wanted=True),
        [skill for skill in skills if skill.identity in plugins],
        location.named_after,
        skills,
        [skill for tag in _texts(folder.settings.get("tags")) for skill in location.covered.find(tag)],
        called(wanted=False),
        [skill for word in name_like for skill in location.covered.find(word)],
    )
    return next((fits[0] for fits in signs if len({skill.identity for skill in fits}) == 1), None)


def _rows_with_skills(location: FileLocation, certainty: Certainty, parsed: ParsedFile) -> _WithSkills:
    rows = [row for row in parsed.tasks if certainty >= Certainty.CERTAIN or row.says_what_to_expect]
    if certainty < Certainty.CERTAIN and (lines := [row.line for row in parsed.tasks if not row.says_what_to_expect]):
        parsed.leave_out(lines[0], "no label or check that is known", len(lines))
    for row in rows:
        for why in row.lost_checks:
            parsed.note(row.line, why)
    if location.home and not parsed.input_folder:
        named = {row.skill: row.line for row in reversed(rows) if row.skill and not words.is_none(row.skill)}
        stale = {name: line for name, line in named.items() if not (location.find(name) or location.is_plugin(name))}
        for name, line in stale.items():
            parsed.warn(line, f'no skill is called "{name[:80]}", so its tasks count for "{location.home.name}"')
        rows = [replace(row, skill=None) if row.skill in stale else row for row in rows]
    return with_skills(location, certainty, parsed, rows)


def row_task(row: RawTask, file: Path, sources: InputSources, mocked: Scene, parsed: ParsedFile) -> TaskCase:
    """Build a task from a row of skill-creator's evals.json, or of a file like it."""
    assert sources.skill
    fields = row.fields
    if not row.prompt:
        raise Malformed('the case has no prompt; give it as text under "prompt"', row.line)
    refuse_cut_text(fields, _READ_KEYS)
    reader = SceneReader(row, file, sources, mocked, parsed)
    row = replace(row, prompt=reader.prompt)
    if placeholder := _PLACEHOLDER.search(row.prompt):
        cause = f"it holds {placeholder[0]}, which only its own harness fills in"
        reader.reject("prompt", Node(row.prompt, row.line), Malformed(cause, row.line))
    checks = _row_checks(fields, reader, parsed)
    expected = (bare(node) for key in words.OUTPUT_KEYS for node in items_of(fields.get(key)))
    checks = _without_inputs(checks, reader.scene, parsed, row.line) if parsed.input_folder else checks
    success = "\n".join(as_text(value).strip() for value in expected if value is not None)
    case = TaskCase(name=row.name, prompt=row.prompt, skill=sources.skill, file=file, line=row.line, expected=success)
    case = replace(case, checks=checks, scene=reader.scene)
    return _with_settings(case, {key: bare(node) for key in _SETTINGS if (node := fields.get(words.plain(key)))})


def _folder_task(row: RawTask, file: Path, sources: InputSources, mocked: Scene, parsed: ParsedFile) -> TaskCase:
    assert sources.skill and parsed.folder
    if not row.prompt:
        raise Malformed(NO_FOLDER_PROMPT)
    settings, graders = parsed.folder.settings, parsed.folder.graders
    name = " ".join(str(settings.get("name") or file.parent.name).split())
    expected = str(settings.get("expected_outcome") or "").strip()
    case = TaskCase(name=name, prompt=row.prompt, skill=sources.skill, file=file, line=1, expected=expected)
    case = _with_settings(case, settings)
    own_files = (file.with_name(CASE_FILE), file.with_name(PROMPT_FILE), *(grader.file for grader in graders))
    sources = replace(sources, answers={*sources.answers, *map(os.path.realpath, own_files)})
    reader = SceneReader(row, file, sources, mocked, parsed)
    checks = []
    for grader in graders:
        title, said = str(grader.fields.get("name") or ""), list[str]()
        try:
            with at(grader.line, grader.file):
                check = typed_check(grader.fields, sources.text, said.append, grader.body)
            checks.append(replace(check, name=title))
            parsed.warnings += (Message(grader.line, f"{title}: {warning}") for warning in said)
        except MissingInput as error:
            fault = Malformed(str(error), grader.line, grader.file)
            reader.reject("graders", Node(grader.file.name, grader.line), fault)
    if not any(check.scored for check in checks):  # as in `claude plugin eval`, they then count after all
        checks = [replace(check, scored=not check.is_skill_call) for check in checks]
    return replace(case, checks=tuple(checks), scene=reader.scene)


def _with_settings(case: TaskCase, settings: Values) -> TaskCase:
    """Add the settings of a run, under the names and within the limits that `claude plugin eval` gives them."""
    tools = settings.get("allowed_tools") or []
    tools = tools.replace(",", " ").split() if isinstance(tools, str) else tools
    if not isinstance(tools, list) or not all(isinstance(tool, str) for tool in tools):
        raise Malformed('"allowed_tools" must be a list of names', case.line)
    with at(case.line):
        runs, max_turns = whole(settings, "runs", 1, 50), whole(settings, "max_turns", 1, 200)
        timeout_s = positive(settings, "timeout_seconds")
    return replace(case, runs=runs, max_turns=max_turns, timeout_s=timeout_s, tools=tuple(tools))


def _row_checks(fields: Fields, reader: SceneReader, parsed: ParsedFile) -> tuple[Check, ...]:
    """Return a row's checks without repeats. A sentence is dropped if a typed check has the same text."""
    by_text: dict[str, list[Check]] = {}
    for key in words.CHECK_KEYS:
        for node in items_of(fields.get(key)):
            try:
                with at(node.line):
                    check = row_check(key, bare(node), reader.sources.text, partial(parsed.warn, node.line))
                same, sentence = by_text.setdefault(check.text, []), Prose(text=check.text)
                if same == [sentence]:
                    same.clear()
                if check not in same and not (same and check == sentence):
                    same.append(check)
            except MissingInput as error:
                reader.reject(key, node, Malformed(str(error), node.line))
    return tuple(check for same in by_text.values() for check in same)


def _without_inputs(checks: tuple[Check, ...], scene: Scene, parsed: ParsedFile, line: int) -> tuple[Check, ...]:
    """Drop checks that an input exists. Other tools ask whether a file is there, and ours whether it was written."""
    kept = []
    for check in checks:
        glob = check.path.replace("**/", "*") if isinstance(check, FileExists) else None
        if glob and any(fnmatchcase(name, glob) for name in scene.files):
            parsed.warn(line, f"the check that {glob} exists, or does not, is left out: that file is an input")
        else:
            kept.append(check)
    return tuple(kept)


def _texts(value: object) -> list[str]:
    return [item for item in value if isinstance(item, str) and "\0" not in item] if isinstance(value, list) else []
