"""`evaluate --quick`: draft a few trigger cases for each skill that has none, and run each once.

A model labelled the cases and each gets one trial, so the results are no verdict. They fail no skill, move no score
and are not saved as evidence.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from skillgauge.cases.case import Suite, TriggerCase
from skillgauge.cases.load import load_suite
from skillgauge.catalog.inline_shell import why_undelivered
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Target
from skillgauge.experiment.execute import execute
from skillgauge.experiment.experiment import Variation, one_skill_only
from skillgauge.experiment.judge import Judge
from skillgauge.experiment.measure import Results
from skillgauge.experiment.options import RunOptions
from skillgauge.experiment.plan import Plan, Summary
from skillgauge.experiment.run import Run
from skillgauge.experiment.status import too_few
from skillgauge.improve.draft import brief_drafting, evals_folders, new_prompts, tested_skills, write_triggers
from skillgauge.improve.running_cost import as_cases, placeholders
from skillgauge.records.common import DryRunRecord, Estimate, Missing
from skillgauge.records.grouping import grouped
from skillgauge.records.outcome import Measured, Outcome, Unmeasured
from skillgauge.records.replies import CaseWriterReply
from skillgauge.records.score import EvaluateRecord, Gap
from skillgauge.records.trigger import TriggerResults, measured
from skillgauge.score.evaluate import Evaluation, form_plan
from skillgauge.settings.errors import BadInput
from skillgauge.stats.rates import worst
from skillgauge.text.phrases import command
from skillgauge.trigger.plan import TriggerPlan, cheaper_triggers, plan_triggers
from skillgauge.trigger.record import trigger_results
from skillgauge.trigger.verdict import by_skill

CASES_A_SKILL = 3
_CAP_USD, _SKILLS_UNDER_CAP = 2.0, 15
_HAS_CASES = "--quick leaves out a skill that has cases; leave out the flag to run them"


def usual_cap_usd(target: Target) -> float:
    """Return the cap without --max-cost: $2 for up to 15 skills, and in step with more, up to that of any command."""
    return min(round(_CAP_USD * max(len(target.skills) / _SKILLS_UNDER_CAP, 1), 2), RunOptions.max_cost_usd)


def first_look(target: Target, options: Evaluation, *, save: bool) -> EvaluateRecord | DryRunRecord:
    """With `save`, the drafts are written to each skill's evals folder."""
    suite = load_suite(target)
    tested = tested_skills(suite)
    if tested and all(skill in tested for skill in target.skills if _is_offered(skill)):
        raise BadInput(f"every skill has cases already; {command('evaluate', target.root)} runs them")
    return execute("evaluate", target.root, options.run, lambda run: _Look(run, target, suite, options, save).plan())


def _is_offered(skill: Skill) -> bool:
    return skill.model_invocable and not skill.unscanned and not why_undelivered(skill)


class _Look:
    def __init__(self, run: Run, target: Target, suite: Suite, options: Evaluation, save: bool) -> None:
        self.run, self.target, self.suite, self.judge = run, target, suite, Judge(run)
        self.options, self.tested = replace(options.trigger, runs=1), tested_skills(suite)
        skills = [skill for skill in target.skills if _is_offered(skill) and skill not in self.tested]
        self.questions = {skill: brief_drafting(skill, CASES_A_SKILL) for skill in skills}
        self.folders = evals_folders(target, skills) if save else {}
        self.replies: dict[Skill, Outcome[CaseWriterReply] | None] = {
            skill: self.judge.saved(question) for skill, question in self.questions.items()
        }
        self.form = form_plan(run, target, options)

    def plan(self) -> Plan[EvaluateRecord]:
        """Until the drafts are there, placeholders give the estimate."""
        triggers = self._triggers()

        def drafting_calls(vary: Variation) -> list[Estimate]:
            skills = dict.fromkeys(case.skill for case in vary(triggers.experiment).cases if case.skill)
            return [self.judge.estimate("drafting calls", [self.questions[skill] for skill in skills])]

        return Plan(
            experiments=[triggers.experiment],
            summarise=lambda rows: self._summary(triggers, rows),
            other_calls=drafting_calls,
            cheaper={**cheaper_triggers(triggers), **one_skill_only(triggers.experiment)},
            prepare=self._drafted,
        )

    def _drafted(self) -> Plan[EvaluateRecord]:
        replies = self.run.scheduler.complete("Drafting", self.judge.ask(list(self.questions.values())))
        self.replies = dict(zip(self.questions, replies, strict=True))
        triggers = self._triggers()
        return Plan(experiments=[triggers.experiment], summarise=lambda rows: self._summary(triggers, rows))

    def _triggers(self) -> TriggerPlan:
        suite = Suite(triggers=tuple(case for skill in self.questions for case in self._cases(skill)))
        return plan_triggers(self.run, self.target, suite, self.options, recall_misrouted=False)

    def _cases(self, skill: Skill) -> Iterator[TriggerCase]:
        if (reply := self.replies[skill]) is None:
            yield from placeholders(skill, CASES_A_SKILL)
        elif isinstance(reply, Measured):
            known = (case.prompt for case in self.suite.triggers if case.skill is skill)
            yield from as_cases(skill, new_prompts(reply.data, known, CASES_A_SKILL))

    def _summary(self, triggers: TriggerPlan, rows: Results) -> Summary[EvaluateRecord]:
        summary, results = self.form.summarise(rows), triggers.results(rows)
        found = trigger_results(triggers, results, by_skill(self.target.skills, results, self.options.threshold))
        log = summary.log
        log["first_look"] = {"cases": found["cases"], "skipped": found["skipped"], "files": list(self._written())}
        log["warnings"] = [*self.suite.warnings, *found["warnings"]]
        log["not_measured"] = list(self._gaps(found))
        missing = list(self._not_drafted())
        done = measured(found["summary"])
        due = len(found["cases"]) + CASES_A_SKILL * sum(gap["count"] for gap in missing)
        is_short = due > 0 and (not done if self.run.options.fit else too_few(done, due))
        has_outage = is_short and (self.run.logged_in or self.run.is_too_old)
        return Summary(log=log, status=worst([summary.status, "unmeasured" if has_outage else "pass"]), missing=missing)

    def _not_drafted(self) -> Iterator[Missing]:
        failures = {skill: reply for skill, reply in self.replies.items() if isinstance(reply, Unmeasured)}
        for reason, skills in grouped(failures, lambda skill: failures[skill].reason).items():
            cause = failures[skills[0]].cause
            yield Missing(what="drafts", cause=cause, reason=reason, count=len(skills), skills=self._labels(skills))

    def _written(self) -> Iterator[str]:
        for skill, folder in self.folders.items():
            if prompts := [(case.prompt, case.should_trigger) for case in self._cases(skill)]:
                yield str(write_triggers(folder, prompts))

    def _gaps(self, found: TriggerResults) -> Iterator[Gap]:
        lost = {case["path"]: case["reason"] for case in found["cases"] if case["status"] == "unmeasured"}

        def reason(skill: Skill) -> str | None:
            if skill in self.tested:
                return _HAS_CASES
            if isinstance(reply := self.replies.get(skill), Unmeasured):
                return f"nothing was drafted: {reply.reason}"
            return lost.get(str(skill.folder))

        for why, skills in grouped(self.target.skills, reason).items():
            if why:
                yield {"what": "triggers", "reason": why, "skills": self._labels(skills)}

    def _labels(self, skills: Sequence[Skill]) -> list[str]:
        return [self.target.labels[skill] for skill in skills]
