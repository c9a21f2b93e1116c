"""Task cases that a model writes to lead to a skill's instructions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypedDict

from skillgauge.cases.case import TaskCase
from skillgauge.cases.drafted import usable_drafts
from skillgauge.catalog.skill import Skill
from skillgauge.experiment.judge import Judge, Question
from skillgauge.experiment.prompts import enclosed
from skillgauge.experiment.scheduler import Steps
from skillgauge.explain.instructions import Instruction
from skillgauge.records.outcome import Unmeasured
from skillgauge.records.replies import CaseWriterReply, DraftedTask
from skillgauge.text.phrases import clipped

DRAFTED_CASES = 5  # the fewest over which an instruction can be called redundant
_TOKENS_PER_TASK = 400


class _SavedDrafts(TypedDict):
    """`instructions` are the ids of those that the tasks were written for."""

    tasks: list[DraftedTask]
    instructions: list[str]


def tasks_question(
    skill: Skill,
    rules: Sequence[str],
    count: int,
    *,
    existing: Sequence[str] = (),
    examples: str = "",
    has_shell: bool = False,
) -> Question[CaseWriterReply]:
    parts = {
        "SKILL.md": clipped(skill.text, 50_000),
        "instructions to reach": clipped("\n".join(f"- {rule}" for rule in rules), 30_000),
        "example tasks": examples,
        "existing prompts": "\n".join(existing),
    }
    lead = f"Write {count} tasks and no trigger cases. The assistant has {'a' if has_shell else 'no'} shell.\n\n"

    def fault_in(reply: CaseWriterReply) -> str | None:
        faults = list[str]()
        return None if any(usable_drafts(reply["tasks"], skill, faults)) else "; ".join(faults) or "it has no task"

    text = lead + enclosed([part for part in parts.items() if part[1]])
    return Question(reply=CaseWriterReply, text=text, check=fault_in, output_tokens=count * _TOKENS_PER_TASK)


class Drafts:
    """Drafted cases for a skill with none of its own. They are kept across edits, so its baseline runs are reused."""

    def __init__(self, judge: Judge, skill: Skill, *, has_shell: bool) -> None:
        self._judge, self._skill, self._has_shell = judge, skill, has_shell
        self._notes = judge.notes(_SavedDrafts, skill.identity, has_shell)

    def saved(self, instructions: Sequence[Instruction] | None) -> list[DraftedTask] | None:
        """Return the earlier drafts, unless over half of the instructions are new to them."""
        saved = self._notes.load()
        known = [saved and instruction.id in saved["instructions"] for instruction in instructions or ()]
        return saved["tasks"] if saved and 2 * known.count(True) >= len(known) else None

    def question(self, instructions: Sequence[Instruction]) -> Question[CaseWriterReply]:
        rules = [instruction.rule for instruction in instructions]
        return tasks_question(self._skill, rules, DRAFTED_CASES, has_shell=self._has_shell)

    def write(self, instructions: Sequence[Instruction]) -> Steps[list[DraftedTask] | Unmeasured]:
        if saved := self.saved(instructions):
            return saved
        (outcome,) = yield from self._judge.ask([self.question(instructions)])
        if isinstance(outcome, Unmeasured):
            return outcome
        tasks = [task for task, _ in usable_drafts(outcome.data["tasks"], self._skill, [])][:DRAFTED_CASES]
        self._notes.save({"tasks": tasks, "instructions": [instruction.id for instruction in instructions]})
        return tasks


def as_cases(tasks: Sequence[DraftedTask], skill: Skill) -> list[TaskCase]:
    return [replace(case, name=task["name"] or case.name) for task, case in usable_drafts(list(tasks), skill, [])]
