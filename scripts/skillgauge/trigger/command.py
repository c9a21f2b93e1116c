"""The whole of a trigger run: plan it, read its rows, and save each skill's verdict as evidence."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import cast

from skillgauge.cases.load import load_suite
from skillgauge.catalog.skill import Component, Skill
from skillgauge.catalog.target import Target
from skillgauge.experiment.execute import execute
from skillgauge.experiment.experiment import one_skill_only
from skillgauge.experiment.measure import Results
from skillgauge.experiment.options import RunOptions
from skillgauge.experiment.plan import Plan, Summary
from skillgauge.experiment.run import Run
from skillgauge.records.common import DryRunRecord
from skillgauge.records.omitted import Omitted, omitted
from skillgauge.records.trigger import FailedCase, Tried, TriggerEvidence, TriggerRecord, TriggerResults
from skillgauge.settings.errors import BadInput
from skillgauge.store.evidence import Evidence, save_evidence
from skillgauge.text.phrases import HOW_TO_ADD_CASES, shown
from skillgauge.trigger.evidence import content_keys, siblings_key
from skillgauge.trigger.misrouted import with_unmeasured_siblings
from skillgauge.trigger.options import TriggerOptions
from skillgauge.trigger.plan import TriggerPlan, cheaper_triggers, plan_triggers
from skillgauge.trigger.record import trigger_results
from skillgauge.trigger.shards import plan_key, shard_results
from skillgauge.trigger.shared import marks_of
from skillgauge.trigger.side_by_side import compare_triggers
from skillgauge.trigger.trying import set_up
from skillgauge.trigger.verdict import CaseResult, SkillResult, apart_from, by_skill


@dataclass(frozen=True, kw_only=True)
class TriggerFindings:
    """The `left` skills have no verdict because of the cap, and the `failing` ones of those fall short so far."""

    results: TriggerResults
    left: list[Skill]
    failing: list[Skill]


def trigger(target: Target, options: TriggerOptions, run_options: RunOptions) -> TriggerRecord | DryRunRecord:
    """Measure which skill fires for each of a target's cases."""
    if options.trying:
        target, suite, tried = set_up(target, options.trying, options.case_files)
    else:
        suite, tried = load_suite(target, options.case_files), Tried()
    if target.skills and not suite.triggers:
        notes = "".join(f"\n{warning}" for warning in suite.warnings)
        raise BadInput(f"{shown(target.root)}: no trigger cases found. {HOW_TO_ADD_CASES}, or pass --cases FILE{notes}")

    def plan_for(run: Run) -> Plan[TriggerRecord]:
        recalls = not (run.options.shard or "prompt" in tried)
        return as_plan(plan_triggers(run, target, suite, options, recall_misrouted=recalls), tried)

    return execute("trigger", target.root, run_options, plan_for, compare_triggers)


def as_plan(plan: TriggerPlan, tried: Tried | None = None) -> Plan[TriggerRecord]:
    def summarise(rows: Results) -> Summary[TriggerRecord]:
        head = {**plan.run.head(), "command": "trigger", **({"tried": tried} if tried else {})}
        if plan.run.options.shard:
            return Summary(log=cast(TriggerRecord, {**shard_results(plan, rows), **head}), status="unmeasured")
        found = read_triggers(plan, rows)
        left = found.left if plan.run.options.fit else []
        return Summary(
            log=cast(TriggerRecord, {**found.results, **head, "omitted": [*plan.target.omitted, *omitted_cases(plan)]}),
            status=apart_from(found.results, {str(skill.folder) for skill in left})["verdict"],
            left=left,
            failing=found.failing,
            has_verdict=any(row["status"] in ("pass", "fail") for row in found.results["skills"]),
        )

    cheaper = {**cheaper_triggers(plan), **one_skill_only(plan.experiment)}
    return Plan(experiments=[plan.experiment], summarise=summarise, cheaper=cheaper, shard_key=lambda: plan_key(plan))


def omitted_cases(plan: TriggerPlan) -> list[Omitted]:
    """Count the skills' own cases that `--cases` leaves out, if they can be read, and those that could not be."""
    given = {(case.skill, case.situation) for case in plan.suite.triggers}
    with suppress(BadInput):
        own = load_suite(plan.target).triggers if plan.options.case_files else ()
        hidden = (own_case.file for own_case in own if (own_case.skill, own_case.situation) not in given)
        return [*omitted("trigger case", "--cases", hidden), *plan.suite.omitted]
    return list(plan.suite.omitted)


def read_triggers(plan: TriggerPlan, rows: Results) -> TriggerFindings:
    """Give each skill its verdict, and save that as evidence unless cases were left out or something was tried."""
    results = plan.results(rows)
    if plan.options.trying and plan.options.trying.prompt:  # one prompt gives no skill a verdict
        plan = replace(plan, target=replace(plan.target, skills=()))
    skills = by_skill(plan.target.skills, results, plan.options.threshold)
    skills = with_unmeasured_siblings(plan.run, plan.target, plan.options.case_files, results, skills)
    keys, setup = content_keys(plan.target, plan.suite), plan.run.measured_with
    group_keys = {group: siblings_key(group) for group in plan.listings}
    for result in () if plan.run.left_out or plan.options.trying else skills:
        if result.status not in ("pass", "fail") or isinstance(result.skill, Component):
            continue
        reused_at = [trial.saved_at for case in result.results for trial in case.trials if trial.saved_at]
        evidence = Evidence(
            content_key=keys[result.skill],
            model=str(setup["model"]),
            cli_version=str(setup["cli_version"]),
            skill=marks_of(result.skill),
            data=_evidence(plan, result, group_keys[plan.target.group_of[result.skill]]),
            run_id=plan.run.id,
            measured_at=min(reused_at, default=""),
        )
        save_evidence(plan.run.store, "trigger", evidence, plan.run.options.scope)
    capped = rows.capped_skills(plan.experiment)
    left = [result for result in skills if result.status == "unmeasured" and result.skill in capped]
    return TriggerFindings(
        results=trigger_results(plan, results, skills),
        left=[result.skill for result in left],
        failing=[result.skill for result in left if result.is_failing_so_far],
    )


def _evidence(plan: TriggerPlan, result: SkillResult, siblings: str) -> TriggerEvidence:
    skill = result.skill
    failed = [case_result for case_result in result.results if case_result.status_for(skill) == "fail"]
    return {
        "passed": result.status == "pass",
        "threshold": result.threshold,
        "cases": result.cases,
        "positives": result.positives,
        "lost_to": Counter(
            taker.identity for failure in failed if failure.is_positive_for(skill) for taker in failure.takers
        ),
        "failures": [_failure(failure, skill) for failure in failed],
        "text_key": skill.text_key,
        "listing_key": skill.listing_key,
        "siblings_key": siblings,
        "case_files": [str(file.absolute()) for file in plan.options.case_files],
        "read_files": [str(file.absolute()) for file in plan.suite.files],
        "listing": plan.reach(skill),
        "unmeasured_siblings": [sibling.name for sibling in result.unmeasured_siblings],
        "mid_session": plan.run.routing.get("mid_session", False),
        "with_installed": plan.options.with_installed,
        "in_project": plan.run.options.project is not None,
    }


def _failure(result: CaseResult, skill: Skill) -> FailedCase:
    case = result.case
    return {
        "prompt": case.prompt,
        "scene": case.scene.key,
        "missed": result.is_positive_for(skill),
        "taken_from": case.skill.identity if case.skill and case.skill is not skill else None,
        "fired": [fired.name if isinstance(fired, Skill) else fired for fired in result.fired],
        "file": str(case.file),
        "line": case.line,
    }
