"""The main job: validate, lint, trigger, judge, score and gate."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from skillgauge.cases.load import load_suite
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
from skillgauge.store.evidence import evidence_about
from skillgauge.trigger.job import HOW_TO_ADD_CASES, run_plan
from skillgauge.trigger.options import TriggerOptions
from skillgauge.trigger.plan import Plan, plan_triggers


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """`judge` is None to leave the judged criteria alone. `strict` makes a missing login a failure to measure."""

    gate: Gate
    run: RunOptions
    trigger: TriggerOptions
    judge: JudgeOptions | None
    validate: bool = True
    strict: bool = False


def evaluate(target: Target, options: Evaluation, command: str = "evaluate") -> Json:
    """Return the record of an evaluation. An unattended one judges only changed skills and keeps to what fits."""
    suite = load_suite(target, options.trigger.case_files)
    with Run(command, target.root, options.run) as run, ThreadPoolExecutor(1) as meanwhile:
        inspecting = meanwhile.submit(inspect_target, target, validate=options.validate and not options.run.dry_run)
        plan = plan_triggers(run, target, suite, options.trigger, stage_all=True)
        judge = Judge(run, options.judge or JudgeOptions())
        reviews = plan_reviews(judge, target.skills, only_changed=run.options.unattended) if options.judge else []
        inspection = _with_listing(inspecting.result(), plan)
        deferred: list[Skill] = []
        if run.options.unattended and run.logged_in:
            plan, reviews, deferred = _stalest_that_fit(plan, judge, reviews)
        if run.options.dry_run:
            return run.preview([plan.estimate(), _judge_estimate(judge, reviews)])
        run.approve([plan.estimate()] * run.logged_in + ([_judge_estimate(judge, reviews)] if judge.is_ready else []))

        triggers = run_plan(plan) if suite.triggers else None
        unjudged = judge_skills(judge, reviews)
        setup = (run.claude.model, run.claude.version) if run.claude else None
        record = new_record(command, target.root) | score_record(target, inspection, run.store, options.gate, setup)
        record |= {"trigger": triggers, "warnings": triggers["warnings"] if triggers else list(suite.warnings)}
        record["not_measured"] = list(_gaps(target, record, plan, unjudged, deferred))
        tried = (run.logged_in or options.strict, options.strict and any(map(_is_outage, unjudged.values())))
        return run.finish(record | {"verdict": _verdict(record, options, *tried)})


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


def _stalest_that_fit(plan: Plan, judge: Judge, reviews: list[Review]) -> tuple[Plan, list[Review], list[Skill]]:
    """Nobody is there to raise the cap, so take skills in turn. Judging gets what the trigger cases leave."""
    cap_usd = plan.run.budget.cap_usd

    def last_measured(skill: Skill) -> str:
        return max((one.measured_at for one in evidence_about(plan.run.store, "trigger", skill.identity)), default="")

    tested = [skill for skill in plan.target.skills if any(one.case.skill is skill for one in plan.probes)]
    deferred: list[Skill] = []
    if plan.estimate().cost_usd > cap_usd:
        chosen: list[Skill] = []
        for skill in sorted(tested, key=last_measured):
            (chosen if plan.only([*chosen, skill]).estimate().cost_usd <= cap_usd else deferred).append(skill)
        plan = plan.only(chosen)
    left_usd, kept = cap_usd - plan.estimate().cost_usd, []
    for review in reviews:
        if (cost_usd := _judge_estimate(judge, [review]).cost_usd) <= left_usd:
            left_usd -= cost_usd
            kept.append(review)
    return plan, kept, deferred


def _gaps(
    target: Target, record: Json, plan: Plan, unjudged: Mapping[Skill, Unmeasured], deferred: Sequence[Skill]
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
            names["triggers", "the cost cap leaves no room in this run; the next run starts here"].append(skill.name)
        elif status == "unmeasured":
            names["triggers", outage].append(skill.name)
        elif status is None and skill.model_invocable and not skill.load_problem:
            names["triggers", skipped.get(skill) or f"no case expects it to fire. {HOW_TO_ADD_CASES}"].append(
                skill.name
            )
        if skill in unjudged:
            names["judged criteria", unjudged[skill].reason].append(skill.name)
    for (what, reason), skills in names.items():
        yield {"what": what, "reason": reason, "skills": skills}


def _is_outage(failure: Unmeasured) -> bool:
    return failure.cause not in ("invalid", "unusable", "cap")


def _verdict(record: Json, options: Evaluation, should_measure: bool, judge_is_out: bool) -> str:
    triggers = record["trigger"]
    # A gate at or under the floor, like a baseline, accepts failed triggers on purpose.
    accepts_failures = options.gate.score <= FLOOR or options.gate.baseline
    if record["verdict"] == "fail" or (triggers and triggers["verdict"] == "fail" and not accepts_failures):
        return "fail"
    if triggers and triggers["summary"]["cases"]:
        is_blind = should_measure and triggers["verdict"] == "unmeasured"
    else:
        is_blind = options.strict and any(gap["what"] == "triggers" for gap in record["not_measured"])
    return "unmeasured" if is_blind or judge_is_out else "pass"
