"""`explain` on task runs. They are the trials of `benchmark`, so each command reuses the other's."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import count, takewhile

from skillgauge.cases.case import Suite, TaskCase
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Target
from skillgauge.experiment.experiment import Case
from skillgauge.experiment.run import Run
from skillgauge.experiment.scheduler import Steps
from skillgauge.experiment.trials import saved_trial
from skillgauge.explain.drafting import DRAFTED_CASES, Drafts, as_cases
from skillgauge.explain.explanation import Explanation
from skillgauge.explain.instructions import Instruction
from skillgauge.explain.runs import SkillRun, task_run
from skillgauge.grading.options import TaskOptions
from skillgauge.grading.tasks import WITH, task_case, why_not_run, with_and_without
from skillgauge.hosts.spec import Arm, TrialSpec
from skillgauge.records.common import Estimate, Missing
from skillgauge.records.explain import ArmName
from skillgauge.records.grouping import grouped
from skillgauge.records.outcome import STOPPED, Measured, Outcome, Unmeasured
from skillgauge.records.transcript import Trial
from skillgauge.text.phrases import counted


class FromTasks(Explanation[TaskCase]):
    is_real = False

    def __init__(self, run: Run, target: Target, suite: Suite, options: TaskOptions) -> None:
        super().__init__(run, target)
        self._options, self._own = options, grouped(suite.tasks, lambda case: case.skill)
        self._arms = cache(lambda skill: with_and_without(run, target, skill, suite.files, options))
        has_shell = "Bash" in options.allow_tools
        self._drafts = {
            skill: Drafts(self.judge, skill, has_shell=has_shell) for skill in self.skills if skill not in self._own
        }
        self.warnings += suite.warnings
        for skill, drafts in self._drafts.items():
            if saved := drafts.saved(self.instructions[skill]):
                self.drafted[skill] = saved
            elif self.instructions[skill] != [] and not run.options.picks_cases:
                run.warnings[f"{skill.name} has no task cases, so a model will draft {DRAFTED_CASES}"] = None
        for skill in self.skills:
            self._note_skipped(skill)

    def _note_skipped(self, skill: Skill) -> None:
        by_reason = grouped(self._tasks(skill), lambda task: why_not_run(task, self.run, self._options))
        for reason, tasks in by_reason.items():
            if reason and None not in by_reason:
                self.failures[skill] = Unmeasured(cause="unusable", detail=reason)
            elif reason:
                self.warnings.append(f"{counted(len(tasks), 'case')} of {skill.name} did not run: {reason}")
                gap = Missing(what="task runs", cause="skipped", reason=reason, count=len(tasks), skills=[skill.name])
                self.missing.append(gap)

    def _tasks(self, skill: Skill) -> Sequence[TaskCase]:
        """Until a skill's cases are drafted, stand-ins for them give the estimate."""
        if skill in self._own or skill in self.drafted:
            return self._own.get(skill) or as_cases(self.drafted[skill], skill)
        names = (f"to be drafted, {number}" for number in range(DRAFTED_CASES))
        return [TaskCase(name=name, prompt=name, skill=skill, file=skill.file, line=1) for name in names]

    def cases_of(self, skill: Skill) -> Sequence[Case[TaskCase]]:
        tasks = (task for task in self._tasks(skill) if not why_not_run(task, self.run, self._options))
        return [task_case(self.run, task, self._arms(skill), self._options, self._options.runs or 1) for task in tasks]

    def drafting_estimates(self, skill: Skill) -> list[Estimate]:
        if skill not in self._drafts or skill in self.drafted:
            return []
        return [self.judge.estimate("drafting calls", [self._drafts[skill].question(self.instructions[skill] or ())])]

    def draft(self, skill: Skill, instructions: Sequence[Instruction]) -> Steps[None]:
        if skill in self._drafts:
            tasks = yield from self._drafts[skill].write(instructions)
            if isinstance(tasks, Unmeasured):
                self.failures[skill] = tasks
            else:
                self.drafted[skill] = tasks

    def runs_of(
        self, case: Case[TaskCase], trials: Mapping[TrialSpec, Outcome[Trial] | None]
    ) -> Iterator[tuple[SkillRun, Unmeasured | None]]:
        for spec, trial in trials.items():
            if isinstance(trial, Measured):
                yield self._read_run(case.source, spec, trial, case.arms[WITH].arm), None
            else:
                arm: ArmName = "with_skill" if spec.arm.skill else "without_skill"
                yield SkillRun(case=case.source, name=case.source.name, arm=arm), trial or STOPPED

    def files_read(self, skill: Skill) -> Sequence[Collection[str]]:
        """Count in every saved run, also those beyond --runs, since this needs no model."""
        runs = []
        for case in self.cases_of(skill):
            first = case.arms[WITH]
            trials = (saved_trial(self.run, replace(first, ordinal=ordinal)) for ordinal in count())
            runs += [self._read_run(case.source, first, trial, first.arm) for trial in takewhile(bool, trials) if trial]
        return [run.read for run in runs if run.loaded]

    def _read_run(self, task: TaskCase, spec: TrialSpec, trial: Measured[Trial], arm: Arm) -> SkillRun:
        return task_run(task, spec, trial, arm, self.readers[task.skill].files)
