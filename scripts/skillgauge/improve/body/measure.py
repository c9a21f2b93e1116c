"""Running versions of a skill. A run is graded on its case's checks or, with none, on the original's instructions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from skillgauge.cases.case import TaskCase
from skillgauge.catalog.skill import Skill
from skillgauge.checks.kinds import Prose
from skillgauge.checks.output import Grade
from skillgauge.experiment.costs import estimate_of
from skillgauge.experiment.experiment import Attempt, Case, Experiment, Grader, Row
from skillgauge.experiment.judge import Judge
from skillgauge.experiment.run import Run
from skillgauge.experiment.scheduler import Steps
from skillgauge.explain.instructions import Instruction, InstructionReader
from skillgauge.explain.runs import SkillRun, task_run
from skillgauge.explain.summary import NOT_LOADED, JudgedRun
from skillgauge.explain.verdicts import JUDGEMENTS, RunJudge, Verdict, guessed_cost_usd, judge_runs
from skillgauge.grading.contrast import is_held_back, paired_rates
from skillgauge.grading.grader import run_row
from skillgauge.grading.hindrances import with_remedy
from skillgauge.grading.tasks import TaskGrader, mounted, offered, task_case
from skillgauge.hosts.arm import baseline_arm
from skillgauge.hosts.spec import Arm, TrialSpec
from skillgauge.improve.body.original import Original
from skillgauge.improve.search import or_stop
from skillgauge.improve.variant import with_variants
from skillgauge.records.common import Estimate
from skillgauge.records.grouping import most_common
from skillgauge.records.improve import CasePart, ComparedCase
from skillgauge.records.outcome import Measured, Unmeasured
from skillgauge.records.tasks import TaskRunRow
from skillgauge.records.transcript import Trial

ORIGINAL, CANDIDATE = "original", "candidate"
_PASSED = {"followed": True, "not-followed": False, "stale": False}


@dataclass(frozen=True)
class GradedRun:
    """`judged` is None where the run is missing."""

    row: TaskRunRow
    judged: JudgedRun | None = None


Graded = Sequence[Row[GradedRun]]
TaskExperiment = Experiment[TaskCase, GradedRun]


class Instructions:
    """The original's instructions, which are not known until they are `read`."""

    def __init__(self, judge: Judge, skill: Skill) -> None:
        self.reader = InstructionReader(judge, skill)
        self.known = self.reader.saved()

    def estimate(self) -> Estimate:
        return self.reader.judge.estimate("reading calls", self.reader.questions if self.known is None else ())

    def read(self) -> list[Instruction]:
        self.known = or_stop(self.reader.judge.run.scheduler.complete("Reading instructions", self.reader.read()))
        return self.known


class VersionRunner:
    """Builds the experiments of one model."""

    def __init__(self, run: Run, original: Original, instructions: Instructions) -> None:
        self.run, self.original, self.instructions = run, original, instructions
        self.judge, self.arm_of = Judge(run), cache(self._mounted)

    def experiment(
        self,
        cases: Iterable[TaskCase],
        versions: Mapping[str, Skill | None],
        *,
        also_judged: Sequence[Instruction] | None = (),
        runs: int = 1,
        first_ordinal: int = 0,
    ) -> TaskExperiment:
        """A version of None is the arm without the skill.

        Runs that have checks are `also_judged` on some instructions, or with None on all of them.
        """
        arms = {name: self.arm_of(version) for name, version in versions.items()}
        planned = (task_case(self.run, case, arms, self.original.tasks, runs) for case in cases)
        return Experiment(
            what="task runs",
            run=self.run,
            cases=[replace(case, first_ordinal=first_ordinal) for case in planned],
            grader=_MeasureGrader(self, also_judged),
        )

    def _mounted(self, version: Skill | None) -> Arm:
        target, skill, withheld = self.original.target, self.original.skill, self.original.suite.files
        if version is None:
            return baseline_arm(self.run.scratch, skill, target.group_of[skill], withheld)
        group = with_variants(target, {skill: version})[0].groups[0]
        return offered(self.run, mounted(self.run, version, group, withheld, self.original.tasks))


class _MeasureGrader(Grader[TaskCase, GradedRun]):
    def __init__(self, runner: VersionRunner, also_judged: Sequence[Instruction] | None) -> None:
        self._runner, self._also_judged, self._checks = runner, also_judged, TaskGrader(runner.judge)

    def grade(self, case: Case[TaskCase], attempts: Sequence[Attempt]) -> Steps[Graded]:
        rows = yield from self._checks.grade(case, attempts)
        instructions = self._asked_about(case.source) or ()
        runs = [self._read(case, spec, trial) if isinstance(trial, Measured) else None for _, spec, trial in attempts]
        judged = yield from judge_runs(self._runner.judge, filter(None, runs), instructions)
        graded = []
        for row, run in zip(rows, runs, strict=True):
            verdicts = judged.get(run, {}) if run else {}
            if isinstance(verdicts, Unmeasured):
                grade, missing = GradedRun({**row.grade, "reason": verdicts.reason}), verdicts
            else:
                grades = row.grade if case.source.has_checks else _on_instructions(row.grade, instructions, verdicts)
                grade, missing = GradedRun(grades, JudgedRun(run=run, verdicts=verdicts) if run else None), None
            graded.append(Row(grade=grade, missing=row.missing or missing, arm=row.arm, ordinal=row.ordinal))
        return graded

    def estimate(self, case: Case[TaskCase], trials: Mapping[TrialSpec, Measured[Trial] | None]) -> Iterator[Estimate]:
        yield from self._checks.estimate(case, trials)
        judge, instructions = self._runner.judge, self._asked_about(case.source)
        count = self._runner.instructions.reader.expected_count if instructions is None else len(instructions)
        for spec, trial in trials.items() if count else ():
            run = self._read(case, spec, trial) if trial else None
            if run and instructions:
                yield RunJudge(judge, run, instructions if run.loaded is not False else ()).estimate()
            else:
                yield estimate_of(JUDGEMENTS, [guessed_cost_usd(judge, count, run)])

    def _asked_about(self, case: TaskCase) -> Sequence[Instruction] | None:
        is_all = self._also_judged is None or not case.has_checks
        return self._runner.instructions.known if is_all else self._also_judged

    def _read(self, case: Case[TaskCase], spec: TrialSpec, trial: Measured[Trial]) -> SkillRun:
        arm = spec.arm if spec.arm.skill else self._runner.arm_of(self._runner.original.skill)
        files = {*self._runner.instructions.reader.files, *(arm.skill.edited if arm.skill else ())}
        return task_run(case.source, spec, trial, arm, sorted(files))


def _on_instructions(
    row: TaskRunRow, instructions: Sequence[Instruction], verdicts: Mapping[str, Verdict]
) -> TaskRunRow:
    """An instruction counts only where it applied with both versions, so no version gains by getting round one."""
    if not verdicts:
        return row
    found = (verdicts[instruction.id] for instruction in instructions)
    grades = [Grade(passed=_PASSED.get(verdict.outcome), evidence=verdict.note) for verdict in found]
    return run_row([Prose(text=instruction.rule) for instruction in instructions], grades, row)


def why_lost(rows: Iterable[Row[GradedRun]]) -> str | None:
    """Return the most common reason for a missing run."""
    return most_common(row.missing.reason for row in rows if row.missing)


def why_excused(runs: Sequence[TaskRunRow]) -> str | None:
    """Say why the original's runs of a case tell nothing about its text."""
    loaded = [run for run in runs if run["loaded"] is not False]
    if not loaded:
        return f"{NOT_LOADED}; --force-skill loads it in every run"
    if not is_held_back(loaded):
        return None
    hindrance = next(hindrance for run in loaded for hindrance in run.get("hindrances", ()))
    return with_remedy(hindrance)


def compared(case: TaskCase, rows: Graded, part: CasePart, *, drafted: bool) -> ComparedCase:
    """Pair the two versions on a case.

    A case does not count where we hindered the original, since a version could gain there by avoiding what we refuse.
    Whether the skill is loaded does not depend on its body, so a run that never loaded it is left out.
    """
    runs = {arm: [row.grade.row for row in rows if row.arm == arm] for arm in (ORIGINAL, CANDIDATE)}
    rates = paired_rates(*([run for run in its_runs if run["loaded"] is not False] for its_runs in runs.values()))
    reason = why_excused(runs[ORIGINAL]) or (None if rates else why_lost(rows) or "no check could be made with both")
    before, after = (None, None) if reason else rates
    return {
        "name": case.name,
        "prompt": case.prompt,
        "part": part,
        "drafted": drafted,
        "before": before,
        "after": after,
        "reason": reason,
        "runs": runs,
    }


def gain_in(case: ComparedCase) -> float:
    return 0.0 if case["before"] is None or case["after"] is None else round(case["after"] - case["before"], 12)
