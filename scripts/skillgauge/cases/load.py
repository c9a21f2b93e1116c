"""Loading a target's suite: find the case files, read them, and collect their faults and warnings."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from skillgauge.cases.case import MAX_MESSAGES, Fault, Suite, TaskCase, TriggerCase, unreadable
from skillgauge.cases.document import MAX_CASES, TOO_MANY
from skillgauge.cases.find import Certainty, find_files
from skillgauge.cases.locations import FileLocation, SkillIndex
from skillgauge.cases.parsed import Message, ParsedFile
from skillgauge.cases.plugin_eval import CASE_FILE, PROMPT_FILE
from skillgauge.cases.read import read_file
from skillgauge.cases.resolve import resolve
from skillgauge.cases.rows import SWITCHED_OFF
from skillgauge.cases.tasks import distinct, read_tasks
from skillgauge.catalog.ignore import is_ignored
from skillgauge.catalog.skill import Component, Skill
from skillgauge.catalog.target import Target
from skillgauge.settings.errors import BadInput
from skillgauge.text.phrases import listed, shown

MAX_LISTED = 1000
MIN_NEGATIVE_SHARE = 0.3

_ONLY_TASKS = "holds only task cases"


def load_suite(target: Target, files: Sequence[Path] = (), *, to_list: bool = False) -> Suite:
    """Read the trigger cases in the given files, or else in the target's. A fault costs only its case or its file.

    Raise `BadInput` if a given file cannot be read, or if faults in files that are surely cases leave none, since a
    gate would pass on nothing. With `to_list`, the latter is no error, and far more warnings are shown.
    """
    chosen = {skill.identity: skill for skill in (*target.skills, *target.components)}
    written: list[TriggerCase] = []
    report, needed = _Report(chosen, are_given=bool(files)), set[Path]()
    for location, certainty, parsed in _read(target, files):
        found = resolve(location, certainty, parsed)
        own = list(_of_chosen(found, chosen))
        is_given = certainty is Certainty.GIVEN
        if is_given and not own and not location.named_by and (found or parsed.tasks):
            parsed.warn(1, "holds only cases about other skills" if found else _ONLY_TASKS)
        if certainty >= Certainty.CERTAIN and not parsed.tasks and (is_given or parsed.is_table or not parsed.rows):
            needed.add(location.file)
        report.warnings += _misplaced(location, own) if not files else []
        report.add(location, certainty, parsed, len(own))
        written += own
    merged = _merged(written)
    clashes = {id(case): Fault(case.file, _at(case), cause, 1) for case, cause in _contradictions(merged)}
    cases = [case for case in merged if id(case) not in clashes]
    report.faults += clashes.values()
    fatal = [fault for fault in report.faults if fault.file in needed and fault.cause != SWITCHED_OFF]
    if fatal and not cases and not to_list:
        raise BadInput("\n".join(_capped([f"{fault.place}: {fault.cause}" for fault in fatal], "faults", MAX_MESSAGES)))
    kept = {(case.file, case.line, case.prompt) for case in merged}
    suite = Suite(
        triggers=tuple(cases),
        repeated=tuple(case for case in written if (case.file, case.line, case.prompt) not in kept),
        files=tuple(dict.fromkeys(case.file for case in written)),
        warnings=tuple(_few_negatives(cases)),
    )
    return report.added_to(suite, to_list=to_list)


def load_tasks(target: Target, files: Sequence[Path] = (), *, to_list: bool = False) -> Suite:
    """Do for task cases what `load_suite` does for trigger cases. The faults of a trigger set are not reported."""
    chosen = {skill.identity: skill for skill in target.skills}
    read = _read(target, files, tasks=True)
    case_files = {os.path.realpath(location.file) for location, certainty, _ in read if certainty >= Certainty.CERTAIN}
    cases: list[TaskCase] = []
    report, used = _Report(chosen, are_given=bool(files)), list[Path]()
    for location, certainty, parsed in read:
        own = read_tasks(location, certainty, parsed, chosen, case_files) if parsed.tasks else []
        if parsed.tasks or location.link or not _is_trigger_set(location.file, certainty, parsed):
            report.add(location, certainty, parsed, len(own))
        cases += own
        used += [location.file, *parsed.answers] if own else []
    suite = Suite(tasks=tuple(distinct(cases, report.warnings)), files=tuple(dict.fromkeys(used)))
    return report.added_to(suite, to_list=to_list)


def load_all(target: Target, files: Sequence[Path] = ()) -> Suite:
    """Return the cases of both kinds."""
    tasks, triggers = load_tasks(target, files, to_list=True), load_suite(target, files, to_list=True)
    warnings = (warning for warning in (*triggers.warnings, *tasks.warnings) if not warning.endswith(_ONLY_TASKS))
    return replace(
        triggers,
        tasks=tasks.tasks,
        files=tuple(dict.fromkeys((*triggers.files, *tasks.files))),
        warnings=tuple(dict.fromkeys(warnings)),
        faults=tuple(dict.fromkeys((*triggers.faults, *tasks.faults))),
        omitted=unreadable(triggers, tasks),
    )


class _Report:
    """Collects the faults and warnings of the files that concern the `chosen` skills, or of all if they `are_given`."""

    def __init__(self, chosen: dict[str, Skill], *, are_given: bool) -> None:
        self.chosen, self.are_given, self.cases = chosen, are_given, 0
        self.faults, self.warnings, self.git_ignored = list[Fault](), list[str](), list[str]()

    def add(self, location: FileLocation, certainty: Certainty, parsed: ParsedFile, cases: int) -> None:
        """Take in a file that gave this many cases about the chosen skills."""
        file, self.cases = location.file, self.cases + cases
        if self.cases > MAX_CASES:
            raise BadInput(f"{shown(file)}:1: with this file the suite is {TOO_MANY}")
        if parsed.unread and certainty is Certainty.GIVEN:
            raise BadInput(f"{parsed.unread.place(file)}: {parsed.unread.text}")
        self.git_ignored += [shown(file)] if cases and location.is_git_ignored else []
        faults = [parsed.unread] if parsed.unread else sorted(parsed.faults)
        notes = (Message(min(lines), _in_cases(text, len(lines))) for text, lines in parsed.notes.items())
        warnings = [] if parsed.unread else sorted((*parsed.warnings, *notes))
        if (faults or warnings) and (self.are_given or cases or _is_about(location, self.chosen)):
            self.faults += (Fault(file, fault.place(file), fault.text, fault.cases) for fault in faults)
            self.warnings += (f"{warning.place(file)}: {warning.text}" for warning in warnings)

    def added_to(self, suite: Suite, *, to_list: bool) -> Suite:
        """Add the report to a suite. Every unread file is named, however many there are."""
        cases: list[TriggerCase | TaskCase] = [*suite.triggers, *suite.tasks]
        problems = Counter(case.scene.problem for case in cases if case.scene.problem)
        unusable = [_in_cases(f"{problem}; the case is not measured", count) for problem, count in problems.items()]
        note = f"git ignores {listed(self.git_ignored)}, so CI will not see those cases unless you commit them"
        rest = [*(str(fault) for fault in self.faults if fault.cases), *unusable, *self.warnings]
        warnings = (
            *(str(fault) for fault in self.faults if not fault.cases),
            *([note] if self.git_ignored else []),
            *_capped(rest, "warnings", MAX_LISTED if to_list else MAX_MESSAGES),
        )
        suite = replace(suite, warnings=(*warnings, *suite.warnings), faults=tuple(self.faults))
        return replace(suite, omitted=unreadable(suite))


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


def _is_trigger_set(file: Path, certainty: Certainty, parsed: ParsedFile) -> bool:
    says_so = file.suffix.lower() == ".tsv" or "trigger" in f"{file.parent.name}/{file.name}".lower()
    return not parsed.input_folder and (bool(parsed.rows) or (says_so and certainty is not Certainty.GIVEN))


def _given(paths: Sequence[Path], index: SkillIndex, *, tasks: bool) -> Iterator[tuple[FileLocation, Certainty]]:
    for path in dict.fromkeys(Path(os.path.abspath(path)) for path in paths):
        if not path.is_dir():
            whole = path.with_name(CASE_FILE) if path.name == PROMPT_FILE else path
            yield FileLocation(file=whole if whole.exists() else path, index=index), Certainty.GIVEN
        elif inside := list(find_files(index, path, tasks=tasks)):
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


def _contradictions(cases: list[TriggerCase]) -> Iterator[tuple[TriggerCase, str]]:
    """Yield both cases of each contradiction, since there is no telling which is right."""
    negatives = {(case.situation, case.skill): case for case in cases if not case.should_trigger}
    for case in cases:
        for skill, says in ((case.skill, "it must not"), (None, "no skill may")):
            other = negatives.get((case.situation, skill)) if case.should_trigger else None
            if case.skill and other and (skill or case.skill in other.scope):
                cause = f'this prompt must fire "{case.skill.name}", but {_at(other)} says that {says}'
                yield case, f"{cause}; remove one of the two"
                yield other, f"it contradicts {_at(case)}"


def _few_negatives(cases: list[TriggerCase]) -> Iterator[str]:
    negatives = sum(not case.should_trigger for case in cases)
    if cases and negatives / len(cases) < MIN_NEGATIVE_SHARE:
        yield (
            f"only {negatives} of {len(cases)} cases are negative (under {MIN_NEGATIVE_SHARE:.0%}), so a skill that "
            "fires on everything could pass; add near misses labelled none or should_trigger: false"
        )


def _at(case: TriggerCase) -> str:
    return f"{shown(case.file)}:{case.line}"


def _in_cases(warning: str, cases: int) -> str:
    return warning + (f" ({cases:,} cases)" if cases > 1 else "")


def _capped(messages: list[str], noun: str, most: int) -> list[str]:
    messages = list(dict.fromkeys(messages))
    more = len(messages) - most
    return messages if more <= 1 else [*messages[:most], f"and {more:,} more {noun}"]
