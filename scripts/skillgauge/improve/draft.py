"""Drafting cases for a skill. Drafts go into new files, marked as model-labelled."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from skillgauge.cases.case import TaskCase, TriggerCase
from skillgauge.cases.drafted import usable_drafts
from skillgauge.cases.load import load_all
from skillgauge.catalog.ignore import is_ignored
from skillgauge.catalog.skill import Skill, Target
from skillgauge.experiment.execute import execute
from skillgauge.experiment.judge import Judge, Question
from skillgauge.experiment.options import RunOptions
from skillgauge.experiment.plan import Plan, Summary
from skillgauge.experiment.prompts import enclosed
from skillgauge.experiment.run import Run
from skillgauge.improve.starter import starting_prompt
from skillgauge.records.cases import DraftedSkillRow, DraftRecord
from skillgauge.records.common import DryRunRecord, labelled
from skillgauge.records.outcome import Outcome, Unmeasured
from skillgauge.records.replies import CaseWriterReply, DraftedTask, DraftedTrigger
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import as_json, create_files, written_at
from skillgauge.stats.rates import Status
from skillgauge.stats.signs import FEWEST_WINS
from skillgauge.text.phrases import shown

_TRIGGERS_STEM = "drafted-trigger-cases"
_MARK = {"labelled_by": "model", "note": "Model-labelled by `skillgauge cases draft`. Read each case, and correct it."}


@dataclass(frozen=True, kw_only=True)
class Drafting:
    """What to ask for one skill. `earlier_tasks` were drafted before, and are written with the new ones."""

    question: Question[CaseWriterReply]
    earlier_tasks: Sequence[DraftedTask] = ()
    has_triggers: bool = True


def draft(target: Target, purpose: str, run_options: RunOptions, *, named: bool) -> DraftRecord | DryRunRecord:
    """Draft for each skill that has no positive case or, when they were `named` or there is one, for each skill."""
    suite = load_all(target)
    positives = (case for case in suite.triggers if case.should_trigger)
    tested = {case.skill for case in positives if case.skill and case.prompt != starting_prompt(case.skill.name)}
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
    drafts = {skill: Drafting(question=drafting(target, skill, purpose, own[skill])) for skill in skills}
    return write_drafts(target, drafts, known, run_options)


def write_drafts(
    target: Target, drafts: Mapping[Skill, Drafting], known: list[str], run_options: RunOptions
) -> DraftRecord | DryRunRecord:
    """Ask for each skill's cases, and write those whose prompts are not `known`."""
    skills, questions = list(drafts), [asked.question for asked in drafts.values()]
    folders = {skill: written_at(skill.folder / "evals", target.root) for skill in skills}
    for skill in skills:
        if is_ignored(_unused(skill.folder / "evals", _TRIGGERS_STEM), target.root, target.config, holds_cases=True):
            raise BadInput(
                f"{shown(skill.folder / 'evals')}: drafts there would never be read, since .skillgaugeignore or the "
                "`ignore` setting leaves them out; remove that pattern"
            )

    def plan_for(run: Run) -> Plan[DraftRecord]:
        judge = Judge(run)

        def summary() -> Summary[DraftRecord]:
            answers = zip(skills, run.scheduler.complete("Drafting", judge.ask(questions)), strict=True)
            rows = [
                labelled(_write(skill, folders[skill], drafts[skill], reply, known), target.labels[skill])
                for skill, reply in answers
            ]
            verdict: Status = "unmeasured" if any(row["reason"] for row in rows) else "pass"
            return Summary(
                log={**run.head(), "command": "cases draft", "verdict": verdict, "skills": rows}, status=verdict
            )

        return Plan(
            other_calls=lambda vary: [judge.estimate("drafting calls", questions)], summarise=lambda _: summary()
        )

    return execute("cases draft", target.root, run_options, plan_for)


def drafting(
    target: Target,
    skill: Skill,
    purpose: str = "",
    existing: Sequence[str] = (),
    *,
    persona: str = "",
    rivals: Sequence[str] = (),
) -> Question[CaseWriterReply]:
    """With a `persona`, only plain trigger cases are asked for, in that person's voice.

    `rivals` are the siblings to which most negatives should belong.
    """
    parts = {
        "SKILL.md": skill.text,
        "purpose": purpose,
        "siblings": siblings_of(target, skill),
        "rivals": ", ".join(rivals),
        "existing prompts": "\n".join(existing),
    }
    lead = f"Persona: {persona}\nWrite no task cases and no scenes.\n\n" if persona else ""
    text = lead + enclosed([part for part in parts.items() if part[1]])
    return Question(reply=CaseWriterReply, text=text, check=_fault_in)


def siblings_of(target: Target, skill: Skill) -> str:
    others = (sibling for sibling in target.group_of[skill].skills if sibling is not skill and sibling.model_invocable)
    return "\n".join(f"- {sibling.name}: {sibling.listing_text}" for sibling in others)


def new_prompts(reply: CaseWriterReply, known: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Yield each drafted prompt with its label, less any that is known, that repeats or that is a slash command."""
    seen = {_plain(prompt) for prompt in known} | {""}
    seen |= {_plain(prompt) for prompt in reply["positives"]} & {_plain(prompt) for prompt in reply["negatives"]}
    for label, prompts in ((True, reply["positives"]), (False, reply["negatives"])):
        for prompt in map(str.strip, prompts):
            if _plain(prompt) not in seen and not prompt.startswith("/"):
                seen.add(_plain(prompt))
                yield prompt, label


def _plain(prompt: str) -> str:
    return " ".join(prompt.casefold().split())


def _fault_in(reply: CaseWriterReply) -> str | None:
    labels = [label for _, label in new_prompts(reply, ())]
    if min(labels.count(True), labels.count(False)) < FEWEST_WINS:
        return "it needs about ten different positives and ten different negatives"
    return None if all(task["prompt"].strip() for task in reply["tasks"]) else "a task has no prompt"


def _write(
    skill: Skill, evals: Path, asked: Drafting, outcome: Outcome[CaseWriterReply], known: list[str]
) -> DraftedSkillRow:
    row = DraftedSkillRow(name=skill.name, path=str(skill.folder), triggers=[], tasks=[], files=[], reason=None)
    if isinstance(outcome, Unmeasured):
        return {**row, "reason": outcome.reason}
    reply, has_triggers = outcome.data, asked.has_triggers and skill.model_invocable
    pairs = new_prompts(reply, known) if has_triggers else ()
    triggers = [DraftedTrigger(query=prompt, should_trigger=label) for prompt, label in pairs]
    left_out: list[str] = []
    if has_triggers:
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
    names = (folder / f"{stem}{f'-{number}' if number > 1 else ''}.json" for number in count(1))
    return next(file for file in names if not os.path.lexists(file))
