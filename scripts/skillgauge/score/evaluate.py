"""The main job: validate, lint, trigger, judge, score and gate."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

from skillgauge.benchmark.command import plan_benchmark
from skillgauge.benchmark.options import TaskOptions
from skillgauge.cases.case import Suite
from skillgauge.cases.load import load_suite, load_tasks
from skillgauge.catalog.skill import Skill, Target
from skillgauge.experiment.execute import Plan, conduct
from skillgauge.experiment.fitting import in_order, left_rows, measure_in_turn
from skillgauge.experiment.judge import Judge
from skillgauge.experiment.options import JudgeOptions, RunOptions
from skillgauge.experiment.run import Run
from skillgauge.hosts.claude.network import wait_for_network
from skillgauge.lint.findings import Inspection
from skillgauge.lint.inspection import inspect_target
from skillgauge.records.common import DryRunRecord, Estimate
from skillgauge.records.omitted import omitted
from skillgauge.records.outcome import Unmeasured
from skillgauge.records.score import EvaluateRecord, Gap
from skillgauge.records.trigger import TriggerResults
from skillgauge.score.judged import Review, judge_skills, plan_reviews
from skillgauge.score.listing import listing_findings
from skillgauge.score.needs import staleness
from skillgauge.score.record import Gate, scores_of
from skillgauge.score.verdict import NEVER_FITS, evaluation_verdict, excused_cases
from skillgauge.store.runs import ModelUse
from skillgauge.store.usage import use_counts
from skillgauge.text.phrases import HOW_TO_ADD_CASES, HOW_TO_ADD_TASKS
from skillgauge.trigger.command import omitted_cases, run_plan
from skillgauge.trigger.evidence import history_of
from skillgauge.trigger.fitting import failing_so_far, skills_with_cases, variations
from skillgauge.trigger.measure import measure
from skillgauge.trigger.options import TriggerOptions
from skillgauge.trigger.plan import TriggerPlan, plan_triggers

_NEVER = "0001-01-01T00:00:00+00:00"
_NO_ROOM_TO_JUDGE = Unmeasured(cause="cap", detail="the trigger cases leave no room under the cap; raise --max-cost")
_MISROUTED_NOT_REPEATED = "siblings' cases that it took before were not measured; run it with its siblings"


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """`judge` is None to leave the judged criteria alone. A strict run lets no missing login or judge pass."""

    gate: Gate
    run: RunOptions
    trigger: TriggerOptions
    judge: JudgeOptions | None
    validate: bool = True
    deep: TaskOptions | None = None


def evaluate(
    target: Target, options: Evaluation, command: Literal["evaluate", "watch"] = "evaluate"
) -> EvaluateRecord | DryRunRecord:
    """Return the record of an evaluation. An unattended one judges only changed skills and keeps to what fits."""
    suite = load_suite(target, options.trigger.case_files)
    tasks = load_tasks(target) if options.deep else None

    def plan(run: Run) -> Plan[EvaluateRecord]:
        stages = _Stages(run, target, suite, tasks, options)
        return Plan(
            estimates=stages.estimates,
            measure=lambda: stages.measure(command),
            cheaper=stages.cheaper,
            can_fit=command == "evaluate",
        )

    return conduct(command, target.root, options.run, plan)


class _Stages:
    def __init__(self, run: Run, target: Target, suite: Suite, tasks: Suite | None, options: Evaluation) -> None:
        self.run, self.target, self.suite, self.tasks, self.options = run, target, suite, tasks, options
        self.judge = judge = Judge(run, options.judge or JudgeOptions())
        with ThreadPoolExecutor(1) as meanwhile:
            validate = options.validate and not run.options.dry_run
            inspecting = meanwhile.submit(inspect_target, target, validate=validate, answers=run.answers)
            self.triggers = plan_triggers(run, target, suite, options.trigger, list_all=True)
            self.reviews = (
                plan_reviews(judge, target.skills, only_changed=run.options.unattended) if options.judge else []
            )
            self.deep = (
                plan_benchmark(judge, target, tasks, options.deep) if tasks and tasks.tasks and options.deep else None
            )
        self.inspection = _with_listing(inspecting.result(), self.triggers)
        self.deferred: dict[Skill, str] = {}
        self.due = [review.skill for review in self.reviews]
        if run.options.unattended and run.logged_in:
            self.triggers, self.reviews, self.deferred = _stalest_that_fit(self.triggers, judge, self.reviews)

    def estimates(self) -> list[Estimate]:
        triggers, *judging = self._estimates(self.triggers, self.reviews)
        return [triggers, *(self.deep.estimates() if self.deep else ()), *judging]

    def cheaper(self) -> Iterator[tuple[str, list[Estimate]]]:
        deep, unjudged = self.deep.estimates() if self.deep else [], self.triggers.estimate()
        for flags, vary in variations(self.triggers):
            yield flags, [*self._estimates(vary(self.triggers), self.reviews), *deep]
        yield "--no-judge", [unjudged, *deep]
        if skill := next(iter(skills_with_cases(self.triggers)), None):
            tasks = self.deep.only(lambda _, case: case.skill is skill).estimates() if self.deep else []
            yield f"--skill {skill.name}", [*self._estimates(*self._part([skill])), *tasks]

    def _estimates(self, triggers: TriggerPlan, reviews: Sequence[Review]) -> list[Estimate]:
        judging = [_judge_estimate(self.judge, reviews)] if self.run.options.dry_run or self.judge.is_ready else []
        return [triggers.estimate(), *judging]

    def _part(self, skills: Sequence[Skill]) -> tuple[TriggerPlan, list[Review]]:
        return self.triggers.only(skills), [review for review in self.reviews if review.skill in skills]

    def _measure_part(self, skills: Sequence[Skill]) -> None:
        triggers, reviews = self._part(skills)
        measure(triggers)
        judge_skills(self.judge, reviews)

    def measure(self, command: Literal["evaluate", "watch"]) -> EvaluateRecord:
        run, options = self.run, self.options
        if run.options.unattended and run.claude and run.logged_in:
            wait_for_network(run.claude)
        ordered = in_order(run, self.triggers.target.skills, lambda skill: skill)
        measure_in_turn(run, ordered, lambda some: self._estimates(*self._part(some)), self._measure_part)
        triggers, capped = run_plan(self.triggers) if self.suite.triggers else (None, [])
        in_hand = {*self.deferred, *(review.skill for review in self.reviews)}
        unjudged = {skill: _NO_ROOM_TO_JUDGE for skill in self.due if skill not in in_hand}
        unjudged |= judge_skills(self.judge, self.reviews)
        benchmark, untasked = self.deep.measure() if self.deep else (None, [])
        claude, named = run.claude, run.options.model
        now = ModelUse(model=claude.model, named=named, cli_version=claude.version) if claude else None
        gate = replace(options.gate, threshold=options.trigger.threshold, model=named)
        if triggers and gate.baseline and gate.baseline.update:
            gate.baseline.accept_cases(triggers["cases"])
        reach = {one: listing.reach(one) for group, listing in self.triggers.listings.items() for one in group.skills}
        record: EvaluateRecord = {
            **scores_of(self.target, self.inspection, run.store, gate, now, reach),
            **run.head(),
            "command": command,
            "trigger": triggers,
            "benchmark": benchmark,
            "warnings": triggers["warnings"] if triggers else list(self.suite.warnings),
            "deferred": [self.target.labels[skill] for skill in self.deferred],
            "not_measured": [*_gaps(self.target, triggers, self.triggers, unjudged, self.deferred), *self._untasked()],
        }
        if run.options.fit:
            unfinished = (skill for skill, why in unjudged.items() if why.cause == "cap")
            record["left"] = left_rows(
                run, dict.fromkeys((*capped, *unfinished, *untasked)), failing_so_far(triggers) if triggers else ()
            )
        excused = (case["source"].rpartition(":")[0] for case in excused_cases(record, gate))
        record["omitted"] += omitted_cases(self.triggers)
        record["omitted"] += omitted("failed trigger case", gate.baseline and gate.baseline.file.absolute(), excused)
        logged_in = run.logged_in or run.is_too_old  # one that is too old cannot say, and is no excuse
        return {**record, "verdict": evaluation_verdict(record, gate, strict=run.options.strict, logged_in=logged_in)}

    def _untasked(self) -> Iterator[Gap]:
        if self.tasks:
            tested = {case.skill for case in self.tasks.tasks}
            if names := [self.target.labels[skill] for skill in self.target.skills if skill not in tested]:
                yield {"what": "uplift", "reason": f"no task cases. {HOW_TO_ADD_TASKS}", "skills": names}


def _with_listing(inspection: Inspection, plan: TriggerPlan) -> Inspection:
    forms = {
        skill: replace(
            form, findings=(*form.findings, *listing_findings(skill, plan.listings.get(plan.target.group_of[skill])))
        )
        for skill, form in inspection.forms.items()
    }
    return replace(inspection, forms=forms)


def _judge_estimate(judge: Judge, reviews: Sequence[Review]) -> Estimate:
    return judge.estimate("judge calls", [question for review in reviews for question in review.questions])


def _stalest_that_fit(
    plan: TriggerPlan, judge: Judge, reviews: list[Review]
) -> tuple[TriggerPlan, list[Review], dict[Skill, str]]:
    """Nobody is there to raise the cap, so take skills in turn. Judging gets what the trigger cases leave."""
    cap_usd = plan.run.budget.cap_usd

    uses, now = use_counts(plan.run.store, plan.target.skills), datetime.now(UTC)

    def last_measured(skill: Skill) -> tuple[float, int]:
        saved = (one for one in history_of(plan.run.store, skill) if one.model == plan.run.measured_with["model"])
        moment, run_id = max(((one.measured_at, one.run_id) for one in saved), default=(_NEVER, 0))
        return -staleness(moment, uses.get(skill, 0), now), run_id

    deferred: dict[Skill, str] = {}
    if plan.estimate()["cost_usd"] > cap_usd:
        chosen, left_usd = [], cap_usd
        for skill in sorted({one.case.skill: None for one in plan.cases if one.case.skill}, key=last_measured):
            alone_usd = plan.only([skill]).estimate()["cost_usd"]
            if alone_usd <= left_usd:
                chosen.append(skill)
                left_usd -= alone_usd
            else:
                deferred[skill] = (
                    NEVER_FITS if alone_usd > cap_usd else "the cost cap leaves no room; its turn comes next"
                )
        plan = plan.only(chosen)
    left_usd, kept = cap_usd - plan.estimate()["cost_usd"], []
    for review in sorted(reviews, key=lambda review: review.skill in deferred):
        if (cost_usd := _judge_estimate(judge, [review])["cost_usd"]) <= left_usd:
            left_usd -= cost_usd
            kept.append(review)
    return plan, kept, deferred


def _gaps(
    target: Target,
    triggers: TriggerResults | None,
    plan: TriggerPlan,
    unjudged: Mapping[Skill, Unmeasured],
    deferred: Mapping[Skill, str],
) -> Iterator[Gap]:
    """Say what was not measured and how to get it, once for each reason."""
    names: dict[tuple[str, str], list[str]] = defaultdict(list)
    statuses = {row["path"]: row["status"] for row in triggers["skills"]} if triggers else {}
    lost = [case for case in (triggers["cases"] if triggers else ()) if case["reason"]]
    outages = {case["path"]: case["reason"] for case in reversed(lost)}
    skipped = {case.skill: reason for case, reason in plan.skipped if case.should_trigger}
    for skill in target.skills:
        status = statuses.get(str(skill.folder))
        if skill in deferred:
            names["triggers", deferred[skill]].append(target.labels[skill])
        elif status == "unmeasured":
            outage = outages.get(str(skill.folder)) or (lost[0]["reason"] if lost else None)
            names["triggers", outage or _MISROUTED_NOT_REPEATED].append(target.labels[skill])
        elif status is None and skill.model_invocable and not skill.load_problem:
            names[
                "triggers", skipped.get(skill) or f"a trigger score needs a positive case. {HOW_TO_ADD_CASES}"
            ].append(target.labels[skill])
        if skill in unjudged:
            names["judged criteria", unjudged[skill].reason].append(target.labels[skill])
    for (what, reason), skills in names.items():
        yield {"what": what, "reason": reason, "skills": skills}
