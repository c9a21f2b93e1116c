"""From a target to its suite of cases."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from skillgauge.cases.case import Suite, TaskCase, TriggerCase
from skillgauge.cases.document import MAX_CASES, TOO_MANY
from skillgauge.cases.find import Certainty, files_in, find_files
from skillgauge.cases.locations import FileLocation, SkillIndex
from skillgauge.cases.plugin_eval import CASE_FILE, PROMPT_FILE
from skillgauge.cases.read import read_file
from skillgauge.cases.resolve import resolve
from skillgauge.cases.rows import Message
from skillgauge.cases.tasks import distinct, read_tasks
from skillgauge.catalog.skill import Component, Skill, Target
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import shown

MAX_MESSAGES = 20
MIN_NEGATIVE_SHARE = 0.3

_ONLY_TASKS = "holds only task cases"


def load_suite(target: Target, files: Sequence[Path] = ()) -> Suite:
    """Read the given case files, or else find the target's. One `BadInput` lists every fault as `file:line: cause`."""
    index = SkillIndex(target)
    chosen = {skill.identity: skill for skill in (*target.skills, *target.components)}
    cases: list[TriggerCase] = []
    used: list[Path] = []
    faults: list[str] = []
    warnings: list[str] = []
    for location, certainty in _given(files, index) if files else find_files(index):
        parsed = read_file(location, certainty)
        found = resolve(location, certainty, parsed)
        own = list(_of_chosen(found, chosen))
        if certainty is Certainty.GIVEN and not own and (found or parsed.tasks):
            parsed.warn(1, "holds only cases about other skills" if found else _ONLY_TASKS)
        warnings += _beyond_reach(location, own) if not files else []
        if (parsed.faults or parsed.warnings) and (files or own or _is_about(location, chosen)):
            faults += _located(location, parsed.faults)
            warnings += _located(location, parsed.warnings)
        cases += own
        used += [location.file] if own else []
        if len(cases) > MAX_CASES:
            raise BadInput(f"{shown(location.file)}:1: with this file the suite is {TOO_MANY}")
    written, cases = cases, _merged(cases)
    kept = {(case.file, case.line, case.prompt) for case in cases}
    if faults := faults + list(_contradictions(cases)):
        raise BadInput("\n".join(_capped(faults, "faults")))
    return Suite(
        triggers=tuple(cases),
        repeated=tuple(case for case in written if (case.file, case.line, case.prompt) not in kept),
        files=tuple(used),
        warnings=(*_capped(warnings, "warnings"), *_few_negatives(cases)),
    )


def load_tasks(target: Target, files: Sequence[Path] = ()) -> Suite:
    """Do for task cases what `load_suite` does for trigger cases. A fault in a trigger set does not stop it."""
    index = SkillIndex(target)
    chosen = {skill.identity: skill for skill in target.skills}
    locations = list(_given(files, index, tasks=True) if files else find_files(index, tasks=True))
    case_files = {
        os.path.realpath(location.file) for location, certainty in locations if certainty >= Certainty.CERTAIN
    }
    cases: list[TaskCase] = []
    faults: list[str] = []
    warnings: list[str] = []
    for location, certainty in locations:
        parsed = read_file(location, certainty)
        is_task_file = certainty is Certainty.GIVEN or location.file.name.lower() in (
            "evals.json",
            CASE_FILE,
            PROMPT_FILE,
        )
        if not parsed.tasks and not location.link and (parsed.rows or not is_task_file):
            continue
        own = read_tasks(location, certainty, parsed, chosen, case_files)
        if files or own or _is_about(location, chosen):
            faults += _located(location, parsed.faults)
            warnings += _located(location, parsed.warnings)
        cases += own
        if len(cases) > MAX_CASES:
            raise BadInput(f"{shown(location.file)}:1: with this file the suite is {TOO_MANY}")
    if faults:
        raise BadInput("\n".join(_capped(faults, "faults")))
    tasks = tuple(distinct(cases, warnings))
    used = tuple(dict.fromkeys(case.file for case in tasks))
    return Suite(tasks=tasks, files=used, warnings=tuple(_capped(warnings, "warnings")))


def load_all(target: Target, files: Sequence[Path] = ()) -> Suite:
    """Return the cases of both kinds."""
    tasks, triggers = load_tasks(target, files), load_suite(target, files)
    warnings = (one for one in (*triggers.warnings, *tasks.warnings) if not one.endswith(_ONLY_TASKS))
    files = (*triggers.files, *tasks.files)
    return replace(
        triggers, tasks=tasks.tasks, files=tuple(dict.fromkeys(files)), warnings=tuple(dict.fromkeys(warnings))
    )


def _given(
    paths: Sequence[Path], index: SkillIndex, *, tasks: bool = False
) -> Iterator[tuple[FileLocation, Certainty]]:
    for path in dict.fromkeys(Path(os.path.abspath(path)) for path in paths):
        if not path.is_dir():
            whole = path.with_name(CASE_FILE) if path.name == PROMPT_FILE else path
            yield FileLocation(file=whole if whole.exists() else path, index=index), Certainty.GIVEN
        elif inside := list(files_in(path, index, tasks=tasks)):
            yield from inside
        else:
            raise BadInput(f"{shown(path)}: the folder holds no case files")


def _of_chosen(cases: list[TriggerCase], chosen: dict[str, Skill]) -> Iterator[TriggerCase]:
    """Keep the cases about the chosen skills, as the very objects that the target holds."""
    scope = next((case.scope for case in cases if case.skill is None), frozenset())
    in_scope = any(skill.identity in chosen for skill in scope)
    for case in cases:
        if case.skill is None:
            yield from [case] if in_scope else []
        elif skill := chosen.get(case.skill.identity):
            yield case if skill is case.skill else replace(case, skill=skill)


def _is_about(location: FileLocation, chosen: dict[str, Skill]) -> bool:
    """Tell whether a file's faults are the target's. Those in a sibling's own set must not stop another skill."""
    covered = location.covered
    return any(
        skill.identity in chosen for skill in location.named_after or (*covered.skills.values(), *covered.components)
    )


def _beyond_reach(location: FileLocation, cases: list[TriggerCase]) -> list[str]:
    """Warn of a case for another plugin's skill, which nobody who evaluates that plugin alone would find."""
    own = (case for case in cases if not isinstance(case.skill, Component))
    stray = next((case for case in own if case.skill and case.skill.identity not in location.covered.skills), None)
    if not stray or not stray.skill:
        return []
    advice = "so the case is missed when that is the target alone; move it there, or to an evals folder above both"
    return [f'{_at(stray)}: "{stray.skill.listed_name}" lies in another plugin or skills folder, {advice}']


def _merged(cases: list[TriggerCase]) -> list[TriggerCase]:
    """Keep the first of equal cases. A `none` case that several files hold speaks for the skills of them all."""
    first: dict[tuple[str, Skill | None, bool], TriggerCase] = {}
    for case in cases:
        key = (case.situation, case.skill, case.should_trigger)
        kept = first.setdefault(key, case)
        if case.scope is not kept.scope and not case.scope <= kept.scope:
            first[key] = replace(kept, scope=kept.scope | case.scope)
    return list(first.values())


def _contradictions(cases: list[TriggerCase]) -> Iterator[str]:
    negatives = {(case.situation, case.skill): case for case in cases if not case.should_trigger}
    for case in cases:
        if case.skill and case.should_trigger:
            start = f'{_at(case)}: this prompt must fire "{case.skill.name}", but'
            if other := negatives.get((case.situation, case.skill)):
                yield f"{start} {_at(other)} says that it must not; remove one of the two"
            elif (other := negatives.get((case.situation, None))) and case.skill in other.scope:
                yield f"{start} {_at(other)} says that no skill may; remove one of the two"


def _few_negatives(cases: list[TriggerCase]) -> Iterator[str]:
    negatives = sum(not case.should_trigger for case in cases)
    if cases and negatives / len(cases) < MIN_NEGATIVE_SHARE:
        yield (
            f"only {negatives} of {len(cases)} cases are negative (under {MIN_NEGATIVE_SHARE:.0%}), so a skill that "
            "fires on everything could pass; add near misses labelled none or should_trigger: false"
        )


def _at(case: TriggerCase) -> str:
    return f"{shown(case.file)}:{case.line}"


def _located(location: FileLocation, messages: list[Message]) -> list[str]:
    return [f"{shown(one.file or location.file)}:{one.line}: {one.text}" for one in sorted(messages)]


def _capped(messages: list[str], noun: str) -> list[str]:
    messages = list(dict.fromkeys(messages))
    more = len(messages) - MAX_MESSAGES
    return messages if more <= 1 else [*messages[:MAX_MESSAGES], f"and {more:,} more {noun}"]
