"""The main job: validate, lint, trigger, judge, score and gate."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from skillgauge.benchmark.job import HOW_TO_ADD_TASKS, plan_benchmark, run_benchmark
from skillgauge.benchmark.options import TaskOptions
from skillgauge.cases.load import load_suite, load_tasks
from skillgauge.catalog.skill import Skill, Target
from skillgauge.claude.outcome import Unmeasured
from skillgauge.lint.findings import Inspection
from skillgauge.lint.inspection import inspect_target
from skillgauge.runner.budget import Estimate
from skillgauge.runner.judge import Judge
from skillgauge.runner.options import JudgeOptions, RunOptions
from skillgauge.runner.run import Run
from skillgauge.score.criteria import FLOOR
from skillgauge.score.judged import Review, judge_skills, plan_reviews
from skillgauge.score.listing import listing_findings
from skillgauge.score.record import Gate, score_record
from skillgauge.settings.schemas import Json, new_record
from skillgauge.stats.rates import Status, worst
from skillgauge.store.evidence import evidence_about
from skillgauge.trigger.job import HOW_TO_ADD_CASES, run_plan
from skillgauge.trigger.options import TriggerOptions
from skillgauge.trigger.plan import Plan, plan_triggers

_NEVER_FITS = "its cases alone cost more than the cap; raise --max-cost"


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """`judge` is None to leave the judged criteria alone. `strict` makes a missing login a failure to measure."""

    gate: Gate
    run: RunOptions
    trigger: TriggerOptions
    judge: JudgeOptions | None
    validate: bool = True
    strict: bool = False
    deep: TaskOptions | None = None


def evaluate(target: Target, options: Evaluation, command: str = "evaluate") -> Json:
    """Return the record of an evaluation. An unattended one judges only changed skills and keeps to what fits."""
    suite = load_suite(target, options.trigger.case_files)
    tasks = load_tasks(target) if options.deep else None
    with Run(command, target.root, options.run) as run, ThreadPoolExecutor(1) as meanwhile:
        inspecting = meanwhile.submit(inspect_target, target, validate=options.validate and not options.run.dry_run)
        plan = plan_triggers(run, target, suite, options.trigger, stage_all=True)
        judge = Judge(run, options.judge or JudgeOptions())
        reviews = plan_reviews(judge, target.skills, only_changed=run.options.unattended) if options.judge else []
        deep = plan_benchmark(judge, tasks, options.deep) if tasks and tasks.tasks and options.deep else None
        inspection = _with_listing(inspecting.result(), plan)
        deferred: dict[Skill, str] = {}
        if run.options.unattended and run.logged_in:
            plan, reviews, deferred = _stalest_that_fit(plan, judge, reviews)
        if run.options.dry_run or run.logged_in or judge.is_ready:
            estimates = [plan.estimate(), *(deep.estimates() if deep else ())] * (run.options.dry_run or run.logged_in)
            estimates += [_judge_estimate(judge, reviews)] * (run.options.dry_run or judge.is_ready)
            if run.options.dry_run:
                return run.preview(estimates)
            run.approve(estimates)

        triggers = run_plan(plan) if suite.triggers else None
        unjudged = judge_skills(judge, reviews)
        setup = (run.claude.model, run.claude.version) if run.claude else None
        gate = replace(options.gate, threshold=options.trigger.threshold)
        record = new_record(command, target.root) | score_record(target, inspection, run.store, gate, setup)
        record |= {"trigger": triggers, "benchmark": deep and run_benchmark(deep)}
        record["warnings"] = triggers["warnings"] if triggers else list(suite.warnings)
        record["deferred"] = [skill.name for skill in deferred]
        record["not_measured"] = list(_gaps(target, record, plan, unjudged, deferred))
        if tasks and (
            untasked := [one.name for one in target.skills if all(case.skill is not one for case in tasks.tasks)]
        ):
            record["not_measured"].append(
                {"what": "uplift", "reason": f"no task cases. {HOW_TO_ADD_TASKS}", "skills": untasked}
            )
        return run.finish(record | {"verdict": _verdict(record, options, unjudged, logged_in=run.logged_in)})


def _with_listing(inspection: Inspection, plan: Plan) -> Inspection:
    forms = {
        skill: replace(
            form, findings=(*form.findings, *listing_findings(skill, plan.stages.get(plan.target.group_of[skill])))
        )
        for skill, form in inspection.forms.items()
    }
    return replace(inspection, forms=forms)


def _judge_estimate(judge: Judge, reviews: Sequence[Review]) -> Estimate:
    return judge.estimate("judge calls", [question for review in reviews for question in review.questions])


def _stalest_that_fit(plan: Plan, judge: Judge, reviews: list[Review]) -> tuple[Plan, list[Review], dict[Skill, str]]:
    """Nobody is there to raise the cap, so take skills in turn. Judging gets what the trigger cases leave."""
    cap_usd = plan.run.budget.cap_usd

    def last_measured(skill: Skill) -> tuple[str, int]:
        saved = evidence_about(plan.run.store, "trigger", skill.identity)
        return max(((one.measured_at, one.run_id) for one in saved), default=("", 0))

    deferred: dict[Skill, str] = {}
    if plan.estimate().cost_usd > cap_usd:
        chosen, left_usd = [], cap_usd
        for skill in sorted({one.case.skill: None for one in plan.probes if one.case.skill}, key=last_measured):
            alone_usd = plan.only([skill]).estimate().cost_usd
            if alone_usd <= left_usd:
                chosen.append(skill)
                left_usd -= alone_usd
            else:
                deferred[skill] = (
                    _NEVER_FITS if alone_usd > cap_usd else "the cost cap leaves no room; its turn comes next"
                )
        plan = plan.only(chosen)
    left_usd, kept = cap_usd - plan.estimate().cost_usd, []
    for review in reviews:
        if (cost_usd := _judge_estimate(judge, [review]).cost_usd) <= left_usd:
            left_usd -= cost_usd
            kept.append(review)
    return plan, kept, deferred


def _gaps(
    target: Target, record: Json, plan: Plan, unjudged: Mapping[Skill, Unmeasured], deferred: Mapping[Skill, str]
) -> Iterator[Json]:
    """Say what was not measured and how to get it, once for each reason."""
    names: dict[tuple[str, str], list[str]] = defaultdict(list)
    triggers = record["trigger"] or {"skills": [], "cases": []}
    statuses = {row["path"]: row["status"] for row in triggers["skills"]}
    outage = next((case["reason"] for case in triggers["cases"] if case["status"] == "unmeasured"), "")
    skipped = {case.skill: reason for case, reason in plan.skipped if case.should_trigger}
    for skill in target.skills:
        status = statuses.get(str(skill.folder))
        if skill in deferred:
            names["triggers", deferred[skill]].append(skill.name)
        elif status == "unmeasured":
            names["triggers", outage].append(skill.name)
        elif status is None and skill.model_invocable and not skill.load_problem:
            names[
                "triggers", skipped.get(skill) or f"a trigger score needs a positive case. {HOW_TO_ADD_CASES}"
            ].append(skill.name)
        if skill in unjudged:
            names["judged criteria", unjudged[skill].reason].append(skill.name)
    for (what, reason), skills in names.items():
        yield {"what": what, "reason": reason, "skills": skills}


def _verdict(record: Json, options: Evaluation, unjudged: Mapping[Skill, Unmeasured], *, logged_in: bool) -> Status:
    triggers, verdicts = record["trigger"], [record["verdict"]]
    if triggers and triggers["summary"]["cases"]:
        # A gate at or under the floor, like a baseline, accepts failed triggers on purpose.
        is_accepted = triggers["verdict"] == "fail" and (options.gate.score <= FLOOR or options.gate.baseline)
        verdicts.append("pass" if is_accepted else triggers["verdict"])
        verdicts += ["unmeasured" for row in triggers["skills"] if options.strict and row["status"] == "unmeasured"]
        verdicts += ["unmeasured" for gap in record["not_measured"] if gap["reason"] == _NEVER_FITS]
    elif options.strict and any(gap["what"] == "triggers" for gap in record["not_measured"]):
        verdicts.append("unmeasured")
    if record["benchmark"] and record["benchmark"]["skills"]:
        verdicts.append(record["benchmark"]["verdict"])
    if options.strict and any(failure.cause not in ("invalid", "unusable", "cap") for failure in unjudged.values()):
        verdicts.append("unmeasured")
    verdict = worst(verdicts)
    return "pass" if verdict == "unmeasured" and not (logged_in or options.strict or record["benchmark"]) else verdict
