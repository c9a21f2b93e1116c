"""The task cases of `improve`: split by hash before any run, and topped up with drafts."""

from collections.abc import Sequence
from dataclasses import replace

from skillgauge.cases.case import TaskCase
from skillgauge.checks.kinds import Check, Command, Prose
from skillgauge.experiment.judge import Judge, Question
from skillgauge.explain.drafting import DRAFTED_CASES, Drafts, as_cases, tasks_question
from skillgauge.explain.instructions import Instruction
from skillgauge.improve.body.original import Original
from skillgauge.improve.options import FEWEST_SEALED
from skillgauge.improve.proof import SpentCases
from skillgauge.improve.search import Stop, or_stop
from skillgauge.records.common import Estimate
from skillgauge.records.grouping import grouped
from skillgauge.records.replies import CaseWriterReply
from skillgauge.records.transcript import lines_as_text
from skillgauge.settings.digest import digest
from skillgauge.text.phrases import clipped, counted

# With fewer than ten, the interval is too wide to show that a trim costs under 10 points.
_USUAL_SEALED = 10
_FEWEST_SEEN, _MOST_SEEN = DRAFTED_CASES, 10
_SPARE_DRAFTS, _DRAFTING_TRIES = 1, 2
_NOT_DRAFTED = "no case could be drafted: "


def case_key(case: TaskCase) -> str:
    return digest(case.prompt.casefold().split(), case.scene.key)


class CasePool:
    """The search works on the `seen` cases. The sealed ones come from the `unseen`, last first.

    The proposer reads all of the author's feedback, so a case that it is about, or may be about, is never sealed.
    """

    def __init__(self, judge: Judge, original: Original, own: Sequence[TaskCase]) -> None:
        self._judge, self._skill, asked = judge, original.skill, original.asked
        self._has_shell = "Bash" in original.tasks.allow_tools
        noted = {case_key(note.task) for note in original.notes if note.task}
        by_key = {key: _as_one(alike) for key, alike in grouped(own, case_key).items()}
        self.own = [by_key[key] for key in sorted(by_key, key=lambda key: (key not in noted, key))]
        self._noted = noted if all(note.task for note in original.notes) else set(by_key)
        fewest = asked.sealed or (_USUAL_SEALED if asked.trim else FEWEST_SEALED)
        self.sealed_count = max(fewest, min(len(self.own) // 2, asked.sealed or _USUAL_SEALED))
        seen_count = min(max(len(self.own) - self.sealed_count, _FEWEST_SEEN), _MOST_SEEN)
        self.seen, self.unseen = self.own[:seen_count], self.own[seen_count:]
        self.drafted: list[TaskCase] = []
        self._checked = [case for case in self.own if case.has_checks]

    def planned_seen(self) -> list[TaskCase]:
        """Until cases are drafted, placeholders give the estimate."""
        return [*self.seen, *self._placeholders("seen", _FEWEST_SEEN - len(self.seen))]

    def planned_sealed(self, spent: SpentCases) -> list[TaskCase]:
        own = self._own_sealed(spent)
        return [*own, *self._placeholders("sealed", self.sealed_count - len(own))]

    def drafting_estimate(self, spent: SpentCases) -> Estimate:
        counts = (_FEWEST_SEEN - len(self.seen), self.sealed_count - len(self._own_sealed(spent)))
        return self._judge.estimate("drafting calls", [self._question((), count) for count in counts if count > 0])

    def top_up_seen(self, instructions: Sequence[Instruction]) -> None:
        """A skill with no cases gets those of `explain`, whose runs may be saved."""
        if not self.own:
            drafts = Drafts(self._judge, self._skill, has_shell=self._has_shell)
            tasks = or_stop(self._judge.run.scheduler.complete("Drafting", drafts.write(instructions)), _NOT_DRAFTED)
            self.seen = [replace(case, checks=()) for case in as_cases(tasks, self._skill)]
            self.drafted += self.seen
        self.seen += self._drafts(instructions, _FEWEST_SEEN - len(self.seen), SpentCases())

    def see_more(self, count: int) -> list[TaskCase]:
        """Give the search further cases, which can then no longer be sealed."""
        more, self.unseen = self.unseen[:count], self.unseen[count:]
        self.seen += more
        return more

    def sealed(self, instructions: Sequence[Instruction], spent: SpentCases) -> list[TaskCase]:
        own = self._own_sealed(spent)
        cases = [*own, *self._drafts(instructions, self.sealed_count - len(own), spent)]
        if len(cases) < FEWEST_SEALED:
            raise Stop(
                f"the final test needs {FEWEST_SEALED} unseen cases, and with drafts there are only {len(cases)}; "
                f"add {counted(FEWEST_SEALED - len(cases), 'task case')}"
            )
        return cases

    def _own_sealed(self, spent: SpentCases) -> list[TaskCase]:
        unusable = self._noted | spent.keys
        return [case for case in reversed(self.unseen) if case_key(case) not in unusable][: self.sealed_count]

    def _drafts(self, instructions: Sequence[Instruction], count: int, spent: SpentCases) -> list[TaskCase]:
        """The drafter sees the original and the seen cases, and never a proposal or a result."""
        before = len(self.drafted)
        for _ in range(_DRAFTING_TRIES):
            if (lacking := count + before - len(self.drafted)) <= 0:
                break
            question = replace(self._question(instructions, lacking), ordinal=spent.tests)
            outcome = or_stop(self._judge.ask_now("Drafting", question), _NOT_DRAFTED)
            known = {*map(case_key, (*self.own, *self.drafted)), *spent.keys}
            new = {case_key(case): case for case in as_cases(outcome.data["tasks"], self._skill)}
            self.drafted += [self._measurable(case) for key, case in new.items() if key not in known][:lacking]
        return self.drafted[before:]

    def _question(self, instructions: Sequence[Instruction], count: int) -> Question[CaseWriterReply]:
        examples = (case for case in self.seen if case.has_checks and case not in self.drafted)
        return tasks_question(
            self._skill,
            [instruction.rule for instruction in instructions],
            count + _SPARE_DRAFTS,
            existing=[clipped(case.prompt, 300) for case in (*self.own, *self.drafted)][-100:],
            examples="\n\n".join(map(_as_example, examples)),
            has_shell=self._has_shell,
        )

    def _measurable(self, drafted: TaskCase) -> TaskCase:
        """Give a draft the checks that all of the author's cases have. Its own count only where those have others."""
        shared = [check for case in self._checked[:1] for check in case.checks if self._is_shared(check)]
        has_others = any(check.scored and check not in shared for case in self._checked for check in case.checks)
        return replace(drafted, checks=(*shared, *(drafted.checks if has_others else ())))

    def _is_shared(self, check: Check) -> bool:
        is_in_all = len(self._checked) > 1 and all(check in case.checks for case in self._checked)
        return is_in_all and not isinstance(check, Command)  # a command may need its own case's files

    def _placeholders(self, part: str, count: int) -> list[TaskCase]:
        skill, names = self._skill, (f"to be drafted and {part}, {number}" for number in range(count))
        checks = (Prose(text="to be drafted"),)
        cases = (
            TaskCase(name=name, prompt=name, skill=skill, file=skill.file, line=1, checks=checks) for name in names
        )
        return list(map(self._measurable, cases))


def _as_one(cases: Sequence[TaskCase]) -> TaskCase:
    """Join cases with the same prompt and scene, so that none can be both seen and sealed."""
    return replace(cases[0], checks=tuple({repr(check): check for case in cases for check in case.checks}.values()))


def _as_example(case: TaskCase) -> str:
    parts = {
        "Earlier turns": clipped(lines_as_text(case.scene.earlier_lines), 1000),
        "Files": ", ".join(list(case.scene.files)[:10]),
        "Prompt": clipped(case.prompt, 2000),
        "Checks": "".join(f"\n- {clipped(check.text, 400)}" for check in case.checks[:15] if check.scored),
    }
    return "\n".join(f"{name}: {text}" for name, text in parts.items() if text)
