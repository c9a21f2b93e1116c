"""Drafting cases for a skill. Drafts go into new files, marked as model-labelled."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import cast

from skillgauge.cases.case import Suite, TaskCase, TriggerCase
from skillgauge.cases.drafted import usable_drafts
from skillgauge.cases.load import load_all
from skillgauge.catalog.ignore import is_ignored
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Target
from skillgauge.experiment.execute import execute
from skillgauge.experiment.judge import Judge, Question
from skillgauge.experiment.options import RunOptions
from skillgauge.experiment.plan import Plan, Summary
from skillgauge.experiment.prompts import enclosed
from skillgauge.experiment.run import Run
from skillgauge.improve.running_cost import placeholders, running_cost
from skillgauge.improve.starter import starting_prompt
from skillgauge.records.cases import DraftedSkillRow, DraftRecord
from skillgauge.records.common import DryRunRecord, RunningCost, labelled
from skillgauge.records.outcome import Outcome, Unmeasured
from skillgauge.records.replies import CaseWriterReply, DraftedTask, DraftedTrigger
from skillgauge.settings.errors import BadInput, SkillgaugeError
from skillgauge.settings.files import as_json, create_files, written_at
from skillgauge.stats.rates import Status
from skillgauge.stats.signs import FEWEST_WINS
from skillgauge.text.phrases import clipped, counted, shown

_TRIGGERS_STEM = "drafted-trigger-cases"
_USUAL_COUNT = 20
_BRIEF_BODY_CHARS = 2500
_TOKENS_A_CASE = 120
_MARK = {"labelled_by": "model", "note": "Model-labelled by `skillgauge cases draft`. Read each case, and correct it."}


@dataclass(frozen=True, kw_only=True)
class Drafting:
    """What to ask for one skill. `earlier_tasks` were drafted before, and are written with the new ones.

    With a `count`, at most so many trigger cases are kept, and none has a scene.
    """

    question: Question[CaseWriterReply]
    earlier_tasks: Sequence[DraftedTask] = ()
    has_triggers: bool = True
    count: int | None = None


def tested_skills(suite: Suite) -> set[Skill]:
    """Return the skills that have a positive case, other than the one that `new` wrote."""
    positives = (case for case in suite.triggers if case.should_trigger)
    return {case.skill for case in positives if case.skill and case.prompt != starting_prompt(case.skill.name)}


def draft(
    target: Target, purpose: str, run_options: RunOptions, *, named: bool, count: int | None = None
) -> DraftRecord | DryRunRecord:
    """Draft for each skill that has no positive case or, when they were `named` or there is one, for each skill."""
    suite = load_all(target)
    tested = tested_skills(suite)
    skills = [
        candidate
        for candidate in target.skills
        if not candidate.unreadable and (named or len(target.skills) == 1 or candidate not in tested)
    ]
    if not skills and (unread := next((candidate for candidate in target.skills if candidate.unreadable), None)):
        raise BadInput(f"{shown(unread.file)} {unread.unreadable}")
    if not skills:
        raise BadInput("every skill has cases already; name one with --skill to draft more")
    if purpose and len(skills) > 1:
        raise BadInput("--purpose describes one skill; choose it with --skill")
    cases: list[TriggerCase | TaskCase] = [*suite.triggers, *suite.tasks]
    known = [case.prompt for case in cases]
    own = {skill: [case.prompt for case in cases if case.skill is skill] for skill in skills}
    drafts = {
        skill: Drafting(question=drafting(target, skill, purpose, own[skill], count=count), count=count)
        for skill in skills
    }
    return write_drafts(target, drafts, known, run_options, suite.first_faults)


def write_drafts(
    target: Target,
    drafts: Mapping[Skill, Drafting],
    known: list[str],
    run_options: RunOptions,
    warnings: Sequence[str] = (),
) -> DraftRecord | DryRunRecord:
    """Ask for each skill's cases, and write those whose prompts are not `known`."""
    skills, questions = list(drafts), [asked.question for asked in drafts.values()]
    folders, before_drafting = evals_folders(target, skills), list[RunningCost]()

    def plan_for(run: Run) -> Plan[DraftRecord]:
        run.warnings |= dict.fromkeys(warnings)
        judge = Judge(run)
        if run.options.dry_run and run.connection:
            counts = {skill: asked.count or _USUAL_COUNT for skill, asked in drafts.items() if asked.has_triggers}
            cases = (case for skill, count in counts.items() for case in placeholders(skill, count))
            before_drafting.append(running_cost(run, target, Suite(triggers=tuple(cases))))

        def summary() -> Summary[DraftRecord]:
            answers = zip(skills, run.scheduler.complete("Drafting", judge.ask(questions)), strict=True)
            rows = [
                labelled(_write(skill, folders[skill], drafts[skill], reply, known), target.labels[skill])
                for skill, reply in answers
            ]
            verdict: Status = "unmeasured" if any(row["reason"] for row in rows) else "pass"
            log = cast(DraftRecord, {**run.head(), "command": "cases draft", "verdict": verdict, "skills": rows})
            if run.connection and (files := [Path(file) for row in rows for file in row["files"]]):
                with suppress(SkillgaugeError):  # the drafts are written, and whatever runs them will report the fault
                    log["running_cost"] = running_cost(run, target, _cases_in(target, files))
            return Summary(log=log, status=verdict)

        return Plan(
            other_calls=lambda vary: [judge.estimate("drafting calls", questions)], summarise=lambda _: summary()
        )

    record = execute("cases draft", target.root, run_options, plan_for)
    if before_drafting:
        record["running_cost"] = before_drafting[0]
    return record


def evals_folders(target: Target, skills: Sequence[Skill]) -> dict[Skill, Path]:
    """Return where each skill's drafts go. Raise before anything is paid for, if they could not be used there."""
    folders = {skill: written_at(skill.folder / "evals", target.root) for skill in skills}
    for skill in skills:
        if is_ignored(_unused(skill.folder / "evals", _TRIGGERS_STEM), target.root, target.config, holds_cases=True):
            raise BadInput(
                f"{shown(skill.folder / 'evals')}: drafts there would never be read, since .skillgaugeignore or the "
                "`ignore` setting leaves them out; remove that pattern"
            )
    return folders


def _cases_in(target: Target, files: Sequence[Path]) -> Suite:
    suite, real = load_all(target), set(map(os.path.realpath, files))
    triggers = tuple(case for case in suite.triggers if os.path.realpath(case.file) in real)
    return replace(
        suite, triggers=triggers, tasks=tuple(task for task in suite.tasks if os.path.realpath(task.file) in real)
    )


def drafting(
    target: Target,
    skill: Skill,
    purpose: str = "",
    existing: Sequence[str] = (),
    *,
    persona: str = "",
    rivals: Sequence[str] = (),
    count: int | None = None,
) -> Question[CaseWriterReply]:
    """With a `persona`, only plain trigger cases are asked for, in that person's voice.

    `rivals` are the siblings to which most negatives should belong. `count` is the number of trigger cases.
    """
    parts = {
        "SKILL.md": skill.text,
        "purpose": purpose,
        "siblings": siblings_of(target, skill),
        "rivals": ", ".join(rivals),
        "existing prompts": "\n".join(existing),
    }
    lead = f"Persona: {persona}\nWrite no task cases and no scenes.\n\n" if persona else ""
    lead += f"{_numbers(count)} Write no scenes.\n\n" if count else ""
    text = lead + enclosed([part for part in parts.items() if part[1]])
    return Question(reply=CaseWriterReply, text=text, check=partial(_fault_in, count=count))


def brief_drafting(skill: Skill, count: int) -> Question[CaseWriterReply]:
    """Ask for a few plain trigger cases, at a small and bounded cost: from the start of the skill, and no sibling."""
    start = clipped(skill.text, skill.front.body_start + _BRIEF_BODY_CHARS)
    text = f"{_numbers(count)} Write no task cases and no scenes.\n\n{enclosed([('SKILL.md', start)])}"
    check = partial(_fault_in, count=count)
    return Question(reply=CaseWriterReply, text=text, check=check, output_tokens=count * _TOKENS_A_CASE)


def _wanted(count: int) -> dict[bool, int]:
    """Return how many of some cases have each label."""
    return {True: count - count // 2, False: count // 2}


def _numbers(count: int) -> str:
    wanted = _wanted(count)
    return f"Write {counted(wanted[True], 'positive')} and {counted(wanted[False], 'negative')}."


def siblings_of(target: Target, skill: Skill) -> str:
    others = (sibling for sibling in target.group_of[skill].skills if sibling is not skill and sibling.model_invocable)
    return "\n".join(f"- {sibling.name}: {sibling.listing_text}" for sibling in others)


def new_prompts(reply: CaseWriterReply, known: Iterable[str], count: int | None = None) -> Iterator[tuple[str, bool]]:
    """Yield each drafted prompt with its label, less any that is known, that repeats or that is a slash command.

    With a `count`, any beyond that are left out too.
    """
    seen = {_plain(prompt) for prompt in known} | {""}
    seen |= {_plain(prompt) for prompt in reply["positives"]} & {_plain(prompt) for prompt in reply["negatives"]}
    for label, prompts in ((True, reply["positives"]), (False, reply["negatives"])):
        room = _wanted(count)[label] if count else len(prompts)
        for prompt in map(str.strip, prompts):
            if room and _plain(prompt) not in seen and not prompt.startswith("/"):
                seen.add(_plain(prompt))
                room -= 1
                yield prompt, label


def _plain(prompt: str) -> str:
    return " ".join(prompt.casefold().split())


def _fault_in(reply: CaseWriterReply, count: int | None) -> str | None:
    labels, wanted = [label for _, label in new_prompts(reply, ())], _wanted(count or _USUAL_COUNT)
    if any(labels.count(label) < min(number, FEWEST_WINS) for label, number in wanted.items()):
        return (
            f"it needs {counted(wanted[True], 'different positive')} and {counted(wanted[False], 'different negative')}"
        )
    return None if all(task["prompt"].strip() for task in reply["tasks"]) else "a task has no prompt"


def _write(
    skill: Skill, evals: Path, asked: Drafting, outcome: Outcome[CaseWriterReply], known: list[str]
) -> DraftedSkillRow:
    row = DraftedSkillRow(name=skill.name, path=str(skill.folder), triggers=[], tasks=[], files=[], reason=None)
    if isinstance(outcome, Unmeasured):
        return {**row, "reason": outcome.reason}
    reply, has_triggers = outcome.data, asked.has_triggers and skill.model_invocable
    pairs = new_prompts(reply, known, asked.count) if has_triggers else ()
    triggers = [DraftedTrigger(query=prompt, should_trigger=label) for prompt, label in pairs]
    left_out: list[str] = []
    if has_triggers and not asked.count:
        triggers += _new_in_scenes(reply.get("in_scenes", []), skill, known, left_out)
    usable = usable_drafts([*asked.earlier_tasks, *reply["tasks"]], skill, left_out)
    tasks = [task for task, case in usable if case.prompt not in known]
    # No skill is named in the files: their place tells it, even after a rename.
    files = {
        _unused(evals, stem): as_json(_MARK | {key: rows})
        for stem, key, rows in ((_TRIGGERS_STEM, "cases", triggers), ("drafted-evals", "evals", tasks))
        if rows
    }
    create_files(files)
    return {**row, "triggers": triggers, "tasks": tasks, "files": list(map(str, files)), "left_out": left_out}


def write_triggers(evals: Path, prompts: Iterable[tuple[str, bool]]) -> Path:
    """Write labelled prompts to a new file in a skill's evals folder, and return it."""
    rows = [DraftedTrigger(query=prompt, should_trigger=label) for prompt, label in prompts]
    file = _unused(evals, _TRIGGERS_STEM)
    create_files({file: as_json(_MARK | {"cases": rows})})
    return file


def _new_in_scenes(
    rows: list[DraftedTrigger], skill: Skill, known: list[str], left_out: list[str]
) -> list[DraftedTrigger]:
    """Drop drafts that exist already, or that give one message both labels in the same scene."""
    seen, alike = set(map(_plain, known)), dict[tuple[str, str], list[DraftedTrigger]]()
    for row, case in usable_drafts(rows, skill, left_out):
        if case.scene.key and _plain(case.prompt) not in seen and not case.prompt.startswith("/"):
            alike.setdefault((_plain(case.prompt), case.scene.key), []).append(row)
    return [same[0] for same in alike.values() if len({row["should_trigger"] for row in same}) == 1]


def _unused(folder: Path, stem: str) -> Path:
    names = (folder / f"{stem}{f'-{number}' if number > 1 else ''}.json" for number in itertools.count(1))
    return next(file for file in names if not os.path.lexists(file))
