"""The whole of a trigger run: plan, measure, save the evidence, and return the record."""

from collections import Counter

from skillgauge.cases.load import load_suite
from skillgauge.catalog.skill import Skill, Target
from skillgauge.runner.options import RunOptions
from skillgauge.runner.run import Run
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import shown
from skillgauge.settings.schemas import Json, new_record
from skillgauge.store.evidence import Evidence, save_evidence
from skillgauge.trigger.evidence import content_keys, siblings_key
from skillgauge.trigger.measure import measure
from skillgauge.trigger.options import TriggerOptions
from skillgauge.trigger.plan import Plan, plan_triggers
from skillgauge.trigger.record import trigger_record
from skillgauge.trigger.shards import run_shard, shard_of
from skillgauge.trigger.verdict import CaseResult, SkillResult, by_skill

HOW_TO_ADD_CASES = "Run `skillgauge cases draft`, or put lines of `prompt<TAB>skill` in evals/cases.tsv"


def trigger(target: Target, options: TriggerOptions, run_options: RunOptions) -> Json:
    """Measure which skill fires for each of a target's cases."""
    suite = load_suite(target, options.case_files)
    if target.skills and not suite.triggers:
        notes = "".join(f"\n{warning}" for warning in suite.warnings)
        raise BadInput(f"{shown(target.root)}: no trigger cases found. {HOW_TO_ADD_CASES}, or pass --cases FILE{notes}")
    with Run("trigger", target.root, run_options) as run:
        whole = plan_triggers(run, target, suite, options)
        plan = shard_of(whole)
        if run_options.dry_run:
            return run.preview([plan.estimate()])
        run.approve([plan.estimate()] if run.logged_in else [])
        return run.finish(
            new_record("trigger", target.root) | (run_shard(plan, whole) if options.shard else run_plan(plan))
        )


def run_plan(plan: Plan) -> Json:
    """Measure a plan, save each skill's verdict as evidence, and return the trigger part of a record."""
    results = measure(plan)
    skills = by_skill(plan.target.skills, results, plan.options.threshold)
    _save_verdicts(plan, [one for one in skills if one.status in ("pass", "fail")])
    return trigger_record(plan, results, skills)


def _save_verdicts(plan: Plan, skills: list[SkillResult]) -> None:
    keys = content_keys(plan.target, plan.suite)
    group_keys = {group: siblings_key(group) for group in plan.stages}
    for result in skills:
        skill, group = result.skill, plan.target.group_of[result.skill]
        reused_at = [trial.saved_at for one in result.results for trial in one.trials if trial.saved_at]
        context = {
            "text_key": skill.text_key,
            "siblings_key": group_keys[group],
            "case_files": [str(file.absolute()) for file in plan.options.case_files],
            "read_files": [str(file.absolute()) for file in plan.suite.files],
            "listing": plan.stages[group].reach(skill),
        }
        evidence = Evidence(
            kind="trigger",
            skill=skill.identity,
            content_key=keys[skill],
            data=_evidence_data(result) | context,
            measured_at=min(reused_at, default=""),
            **plan.run.setup,
        )
        save_evidence(plan.run.store, plan.run.id, evidence)


def _evidence_data(result: SkillResult) -> Json:
    """Return what scoring needs of a skill's result. `lost_to` counts its positive cases by who took them."""
    skill = result.skill
    failed = [one for one in result.results if one.status_for(skill) == "fail"]
    takers = Counter(taker.identity for one in failed if one.is_positive_for(skill) for taker in one.takers)
    return {
        "passed": result.status == "pass",
        "threshold": result.threshold,
        "cases": vars(result.cases),
        "positives": vars(result.positives),
        "lost_to": dict(takers),
        "failures": [_failure(one, skill) for one in failed],
    }


def _failure(result: CaseResult, skill: Skill) -> Json:
    case = result.case
    return {
        "prompt": case.prompt,
        "missed": result.is_positive_for(skill),
        "taken_from": case.skill.identity if case.skill and case.skill is not skill else None,
        "fired": [one.name if isinstance(one, Skill) else one for one in result.fired],
        "file": str(case.file),
        "line": case.line,
    }
