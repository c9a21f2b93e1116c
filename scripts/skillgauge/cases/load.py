"""Loading a target's suite: find the case files, read them, and collect their faults and warnings."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from skillgauge.cases.case import Suite, TaskCase, TriggerCase
from skillgauge.cases.document import MAX_CASES, TOO_MANY
from skillgauge.cases.find import Certainty, files_in, find_files
from skillgauge.cases.locations import FileLocation, SkillIndex
from skillgauge.cases.parsed import Message, ParsedFile, in_cases
from skillgauge.cases.plugin_eval import CASE_FILE, PROMPT_FILE
from skillgauge.cases.read import read_file
from skillgauge.cases.resolve import resolve
from skillgauge.cases.tasks import distinct, read_tasks
from skillgauge.catalog.ignore import is_ignored
from skillgauge.catalog.skill import Component, Skill
from skillgauge.catalog.target import Target
from skillgauge.records.omitted import UNREADABLE, omitted
from skillgauge.settings.errors import BadInput
from skillgauge.text.phrases import listed, shown

MAX_MESSAGES = 20
MAX_LISTED = 1000
MIN_NEGATIVE_SHARE = 0.3

_ONLY_TASKS = "holds only task cases"
_TASK_FILES = ("evals.json", CASE_FILE, PROMPT_FILE)


@dataclass
class _Diagnostics:
    """Collects the faults and warnings of the files that concern the `chosen` skills, or of all files if `are_given`.

    `unread` has each file that is not understood, with a place and the cause.
    """

    chosen: dict[str, Skill]
    are_given: bool
    cases: int = 0
    faults: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unread: dict[Path, tuple[str, str]] = field(default_factory=dict)
    left_out: list[Path] = field(default_factory=list)
    git_ignored: list[str] = field(default_factory=list)

    def add(self, location: FileLocation, parsed: ParsedFile, cases: int) -> None:
        """Take in a file that gave this many cases about the chosen skills."""
        self.cases += cases
        if self.cases > MAX_CASES:
            raise BadInput(f"{shown(location.file)}:1: with this file the suite is {TOO_MANY}")
        if cases and location.is_git_ignored:
            self.git_ignored.append(shown(location.file))
        has_messages = parsed.faults or parsed.warnings or parsed.unread
        if has_messages and (self.are_given or cases or _is_about(location, self.chosen)):
            self.faults += _located(location, parsed.faults)
            self.warnings += _located(location, parsed.warnings)
            self.left_out += [location.file] * parsed.left_out
            if why := parsed.unread:
                self.unread[location.file] = _place(location, why), why.text

    def added_to(self, suite: Suite, *, to_list: bool) -> Suite:
        """Raise the faults, or else add the rest to a suite. Every unread file is named, however many there are."""
        if self.faults:
            raise BadInput("\n".join(_capped(self.faults, "faults", MAX_MESSAGES)))
        unread = (f"{place}: the file is left out: {cause}" for place, cause in self.unread.values())
        cases: list[TriggerCase | TaskCase] = [*suite.triggers, *suite.tasks]
        problems = Counter(case.scene.problem for case in cases if case.scene.problem)
        unusable = [in_cases(f"{problem}; the case is not measured", count) for problem, count in problems.items()]
        note = f"git ignores {listed(self.git_ignored)}, so CI will not see those cases unless you commit them"
        return replace(
            suite,
            warnings=(
                *unread,
                *([note] if self.git_ignored else []),
                *_capped([*unusable, *self.warnings], "warnings", MAX_LISTED if to_list else MAX_MESSAGES),
                *suite.warnings,
            ),
            omitted=(*omitted("case file", UNREADABLE, self.unread), *omitted("case", UNREADABLE, self.left_out)),
        )


def load_suite(target: Target, files: Sequence[Path] = (), *, to_list: bool = False) -> Suite:
    """Read the given case files, or else find the target's. One `BadInput` lists every fault as `file:line: cause`.

    If there are no cases and a file named like a case file is not understood, that is a fault, since a gate would pass
    on nothing. With `to_list` it is only a warning, and far more warnings are shown.
    """
    chosen = {skill.identity: skill for skill in (*target.skills, *target.components)}
    cases: list[TriggerCase] = []
    diagnostics, read = _Diagnostics(chosen, are_given=bool(files)), _read(target, files)
    for location, certainty, parsed in read:
        found = resolve(location, certainty, parsed)
        own = list(_of_chosen(found, chosen))
        if certainty is Certainty.GIVEN and not own and not location.named_by and (found or parsed.tasks):
            parsed.warn(1, "holds only cases about other skills" if found else _ONLY_TASKS)
        diagnostics.warnings += _misplaced(location, own) if not files else []
        diagnostics.add(location, parsed, len(own))
        cases += own
    written, cases = cases, _merged(cases)
    kept = {(case.file, case.line, case.prompt) for case in cases}
    diagnostics.faults += _contradictions(cases)
    if not cases and not to_list:
        named = {location.file for location, certainty, _ in read if certainty >= Certainty.CERTAIN}
        diagnostics.faults += (": ".join(why) for file, why in diagnostics.unread.items() if file in named)
    suite = Suite(
        triggers=tuple(cases),
        repeated=tuple(case for case in written if (case.file, case.line, case.prompt) not in kept),
        files=tuple(dict.fromkeys(case.file for case in written)),
        warnings=tuple(_few_negatives(cases)),
    )
    return diagnostics.added_to(suite, to_list=to_list)


def load_tasks(target: Target, files: Sequence[Path] = (), *, to_list: bool = False) -> Suite:
    """Do for task cases what `load_suite` does for trigger cases. A fault in a trigger set does not stop it."""
    chosen = {skill.identity: skill for skill in target.skills}
    read = _read(target, files, tasks=True)
    case_files = {os.path.realpath(location.file) for location, certainty, _ in read if certainty >= Certainty.CERTAIN}
    cases: list[TaskCase] = []
    diagnostics, used = _Diagnostics(chosen, are_given=bool(files)), list[Path]()
    for location, certainty, whole in read:
        parsed = _for_tasks(location, certainty, whole)
        own = read_tasks(location, certainty, parsed, chosen, case_files) if parsed.tasks else []
        diagnostics.add(location, parsed, len(own))
        cases += own
        used += [location.file, *parsed.answers] if own else []
    suite = Suite(tasks=tuple(distinct(cases, diagnostics.warnings)), files=tuple(dict.fromkeys(used)))
    return diagnostics.added_to(suite, to_list=to_list)


def load_all(target: Target, files: Sequence[Path] = ()) -> Suite:
    """Return the cases of both kinds."""
    tasks, triggers = load_tasks(target, files, to_list=True), load_suite(target, files, to_list=True)
    warnings = (warning for warning in (*triggers.warnings, *tasks.warnings) if not warning.endswith(_ONLY_TASKS))
    left_out = (*triggers.omitted, *tasks.omitted)
    unread = (path for entry in left_out if entry["what"] == "case file" for path in entry["paths"])
    return replace(
        triggers,
        tasks=tasks.tasks,
        files=tuple(dict.fromkeys((*triggers.files, *tasks.files))),
        warnings=tuple(dict.fromkeys(warnings)),
        omitted=tuple(omitted("case file", UNREADABLE, dict.fromkeys(unread))),
    )


def _read(
    target: Target, files: Sequence[Path], *, tasks: bool = False
) -> list[tuple[FileLocation, Certainty, ParsedFile]]:
    """Read each file, and then the files that another tool's config lists, each as a part of that config."""
    index = SkillIndex(target)
    found = _given(files, index, tasks=tasks) if files else find_files(index, tasks=tasks)
    read = {location.file: (location, certainty, read_file(location, certainty)) for location, certainty in found}
    pending, included = list(read.values()), set[Path]()
    for location, certainty, parsed in pending:
        for file in parsed.includes:
            is_ours = file in read and read[file][2].rows and not read[file][2].input_folder
            is_hidden = not files and is_ignored(file, location.file.parent, target.config, holds_cases=True)
            if file in included or is_ours or is_hidden:
                continue
            included.add(file)
            inner = replace(location, file=file, named_by=location.file)
            sure = certainty if certainty is Certainty.GIVEN else Certainty.HINTED
            read[file] = (inner, sure, read_file(inner, sure))
            pending.append(read[file])
    return list(read.values())


def _for_tasks(location: FileLocation, certainty: Certainty, parsed: ParsedFile) -> ParsedFile:
    """Drop what is wrong with a trigger set. A broken file that may have held tasks is still named."""
    is_task_file = certainty is Certainty.GIVEN or location.file.name.lower() in _TASK_FILES or parsed.input_folder
    if parsed.tasks or location.link or (is_task_file and not parsed.rows):
        return parsed
    is_broken = certainty is Certainty.LIKELY and parsed.faults and not parsed.rows
    return ParsedFile(unread=parsed.faults[0] if is_broken else parsed.unread)


def _given(paths: Sequence[Path], index: SkillIndex, *, tasks: bool) -> Iterator[tuple[FileLocation, Certainty]]:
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
    """Tell whether a file concerns a chosen skill. A fault in a sibling's own cases must not stop this skill."""
    about = location.named_after or (*location.covered.skills.values(), *location.covered.components)
    return any(skill.identity in chosen for skill in about)


def _misplaced(location: FileLocation, cases: list[TriggerCase]) -> list[str]:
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
    return [f"{_place(location, message)}: {message.text}" for message in sorted(messages)]


def _place(location: FileLocation, message: Message) -> str:
    return f"{shown(message.file or location.file)}:{message.line}"


def _capped(messages: list[str], noun: str, most: int) -> list[str]:
    messages = list(dict.fromkeys(messages))
    more = len(messages) - most
    return messages if more <= 1 else [*messages[:most], f"and {more:,} more {noun}"]
