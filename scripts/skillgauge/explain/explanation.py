"""The experiment of `explain`, whatever its runs are: read each skill's instructions, and judge them on every run."""

from abc import abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

from skillgauge.catalog.file_use import file_rows
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Target
from skillgauge.experiment.costs import estimate_of
from skillgauge.experiment.estimates import estimate_usd, total_usd
from skillgauge.experiment.experiment import Attempt, Case, Experiment, Grader, Row, Source, Variation, one_skill_only
from skillgauge.experiment.judge import Judge
from skillgauge.experiment.measure import Results
from skillgauge.experiment.plan import Plan, Summary
from skillgauge.experiment.run import Run
from skillgauge.experiment.scheduler import Steps
from skillgauge.explain.instructions import Instruction, InstructionReader
from skillgauge.explain.runs import SkillRun
from skillgauge.explain.summary import NOT_LOADED, JudgedRun, instruction_rows, run_row, why_too_little
from skillgauge.explain.verdicts import JUDGEMENTS, RunJudge, guessed_cost_usd, judge_runs
from skillgauge.hosts.spec import TrialSpec
from skillgauge.records.common import Estimate, Missing, labelled
from skillgauge.records.explain import ExplainedSkill, ExplainRecord
from skillgauge.records.outcome import Measured, Outcome, Unmeasured
from skillgauge.records.replies import DraftedTask
from skillgauge.records.transcript import Trial
from skillgauge.settings.digest import digest
from skillgauge.stats.rates import worst

_NO_ROOM = Unmeasured(cause="cap", detail="the cap has no room for it; run again to go on")


class Explanation(Grader[Source, JudgedRun]):
    """Plans, grades and sums up `explain`. A subclass supplies the runs. `failures` has why a skill cannot be judged.

    A shard takes whole skills, because two shards that read one skill would get different lists of instructions.
    """

    is_real: ClassVar[bool]

    def __init__(self, run: Run, target: Target) -> None:
        self.run, self.target, self.judge = run, target, Judge(run)
        self.skills = run.options.share_of(run.options.fit.order if run.options.fit else target.skills)
        self.readers = {skill: InstructionReader(self.judge, skill) for skill in self.skills}
        self.instructions = {skill: reader.saved() for skill, reader in self.readers.items()}
        self.failures: dict[Skill, Unmeasured] = {}
        self.drafted: dict[Skill, list[DraftedTask]] = {}
        self.missing: list[Missing] = []
        self.warnings: list[str] = []

    @abstractmethod
    def cases_of(self, skill: Skill) -> Sequence[Case[Source]]:
        """Return a skill's cases. Where it can have none, put the reason in `failures`."""

    @abstractmethod
    def runs_of(
        self, case: Case[Source], trials: Mapping[TrialSpec, Outcome[Trial] | None]
    ) -> Iterator[tuple[SkillRun, Unmeasured | None]]:
        """Yield each run of a case, and why it is missing, if it is."""

    @abstractmethod
    def files_read(self, skill: Skill) -> Sequence[Collection[str]]:
        """Return the files that were read in each known run that loaded the skill, judged or not."""

    def drafting_estimates(self, skill: Skill) -> list[Estimate]:
        return []

    def draft(self, skill: Skill, instructions: Sequence[Instruction]) -> Steps[None]:
        """Write the cases of a skill that has none."""
        yield []

    def plan(self, cheaper: Mapping[str, Variation], *settings: object) -> Plan[ExplainRecord]:
        """`settings` are what shards must agree on, beside the skills."""
        experiment = self._experiment()

        def other_calls(vary: Variation) -> list[Estimate]:
            skills = dict.fromkeys(case.skill for case in vary(experiment).cases if case.skill)
            return [part for skill in skills for part in self._preparing_estimates(skill)]

        def prepared() -> Plan[ExplainRecord]:
            self._prepare(experiment)
            real = self._experiment()
            return replace(plan, experiments=[real], summarise=lambda rows: self._summary(real, rows), prepare=None)

        texts = [skill.text_key for skill in self.target.skills]
        plan = Plan(
            experiments=[experiment],
            summarise=lambda rows: self._summary(experiment, rows),
            other_calls=other_calls,
            cheaper={**cheaper, **one_skill_only(experiment)},
            prepare=prepared,
            shard_key=lambda: digest(texts, self.is_real, self.judge.model, settings),
        )
        return plan

    def _experiment(self) -> Experiment[Source, JudgedRun]:
        due = (skill for skill in self.skills if skill not in self.failures and self.instructions[skill] != [])
        cases = [
            replace(case, shard_by=skill, ref=case.ref and replace(case.ref, kind="explained task"))
            for skill in due
            for case in self.cases_of(skill)
        ]
        return Experiment(what="task runs", run=self.run, cases=cases, grader=self, shard_units=self.target.skills)

    def _preparing_estimates(self, skill: Skill) -> list[Estimate]:
        unread = self.readers[skill].questions if self.instructions[skill] is None else ()
        return [self.judge.estimate("reading calls", unread), *self.drafting_estimates(skill)]

    def _prepare(self, guessed: Experiment[Source, JudgedRun]) -> None:
        """With --fit, leave the skills whose runs will not fit, so that the cap is not spent on reading them."""
        room_usd = self.run.budget.cap_usd if self.run.options.fit else float("inf")
        for skill in self._picked_skills(guessed):
            if room_usd <= 0:
                self.failures[skill] = _NO_ROOM
                continue
            preparing_usd = total_usd(self._preparing_estimates(skill))
            room_usd -= preparing_usd + estimate_usd(guessed.only([skill]))
            self.run.scheduler.start(self._read(skill))
        self.run.scheduler.finish("Reading instructions")

    def _picked_skills(self, experiment: Experiment[Source, JudgedRun]) -> list[Skill]:
        picked = (case for case in experiment.cases if case.ref not in self.run.left_out)
        return list(dict.fromkeys(case.skill for case in picked if case.skill))

    def _read(self, skill: Skill) -> Steps[None]:
        instructions = yield from self.readers[skill].read()
        if isinstance(instructions, Unmeasured):
            self.failures[skill] = instructions
            return
        self.instructions[skill] = instructions
        if instructions:
            yield from self.draft(skill, instructions)

    def grade(self, case: Case[Source], attempts: Sequence[Attempt]) -> Steps[Sequence[Row[JudgedRun]]]:
        assert case.skill is not None
        runs = list(self.runs_of(case, {attempt.spec: attempt.outcome for attempt in attempts}))
        made = (run for run, missing in runs if not missing)
        judged = yield from judge_runs(self.judge, made, self.instructions[case.skill] or ())
        rows = []
        for number, (run, missing) in enumerate(runs):
            verdicts = missing or judged.get(run, {})
            if isinstance(verdicts, Unmeasured):
                row = Row(grade=JudgedRun(run=run, reason=verdicts.reason), missing=verdicts)
            else:
                row = Row(grade=JudgedRun(run=run, verdicts=verdicts, reason=None if run in judged else NOT_LOADED))
            rows.append(replace(row, arm=run.arm, ordinal=number))
        return rows

    def estimate(self, case: Case[Source], trials: Mapping[TrialSpec, Measured[Trial] | None]) -> Iterator[Estimate]:
        assert case.skill is not None
        instructions = self.instructions[case.skill]
        count = self.readers[case.skill].expected_count if instructions is None else len(instructions)
        for run, missing in self.runs_of(case, trials):
            if run.loaded is False:
                continue
            if missing or instructions is None:
                yield estimate_of(JUDGEMENTS, [guessed_cost_usd(self.judge, count, None if missing else run)])
            else:
                yield RunJudge(self.judge, run, instructions).estimate()

    def _summary(self, experiment: Experiment[Source, JudgedRun], rows: Results) -> Summary[ExplainRecord]:
        by_case = rows.of(experiment)
        unpicked = {case.skill for case in experiment.cases}.difference(self._picked_skills(experiment))
        skills = {
            skill: self._skill_row(
                skill, [row.grade for case in by_case if case.skill is skill for row in by_case[case]]
            )
            for skill in self.target.skills
            if skill in self.readers and skill not in unpicked
        }
        capped = rows.capped_skills(experiment) | {skill for skill, why in self.failures.items() if why.cause == "cap"}
        left = [skill for skill in capped if self.run.options.fit and skills[skill]["status"] == "unmeasured"]
        log: ExplainRecord = {
            **self.run.head(),
            "command": "explain",
            "real": self.is_real,
            "judge_model": self.judge.model or None,
            "skills": list(skills.values()),
            "omitted": list(self.target.omitted),
            "warnings": self.warnings,
        }
        failed = (
            Missing(what="instructions", cause=why.cause, reason=why.reason, count=0, skills=[skill.name])
            for skill, why in self.failures.items()
        )
        return Summary(
            log=log,
            status=worst(["pass", *(row["status"] for skill, row in skills.items() if skill not in left)]),
            left=left,
            has_verdict=any(row["status"] == "pass" for row in skills.values()),
            missing=[*self.missing, *failed],
        )

    def _skill_row(self, skill: Skill, runs: Sequence[JudgedRun]) -> ExplainedSkill:
        model, failure = self.run.measured_with["model"], self.failures.get(skill)
        rows = instruction_rows(self.instructions[skill] or (), runs, model)
        reason = failure.reason if failure else why_too_little(runs, rows) if rows else None
        row = ExplainedSkill(
            name=skill.name,
            path=str(skill.folder),
            text_key=skill.text_key,
            status="unmeasured" if reason else "pass",
            reason=reason,
            instructions=rows,
            files=file_rows(skill, self.files_read(skill), model),
            runs=list(map(run_row, runs)),
            texts=[{"path": path, "text": text} for path, text in self.readers[skill].texts.items()],
            drafted=self.drafted.get(skill, []),
        )
        return labelled(row, self.target.labels[skill])
