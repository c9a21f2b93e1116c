"""The whole of a trigger run: plan, measure, save the evidence, and return the record."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import cast

from skillgauge.cases.load import load_suite
from skillgauge.catalog.skill import Component, Skill, Target
from skillgauge.experiment.execute import Part, Plan, Sharding, conduct
from skillgauge.experiment.fitting import in_order, left_rows, measure_in_turn, status_of_leaving
from skillgauge.experiment.options import RunOptions
from skillgauge.experiment.run import Run
from skillgauge.experiment.status import status_of_unread
from skillgauge.records.common import DryRunRecord, Estimate
from skillgauge.records.omitted import Omitted, omitted
from skillgauge.records.trigger import FailedCase, TriggerEvidence, TriggerRecord, TriggerResults
from skillgauge.settings.errors import BadInput
from skillgauge.stats.rates import worst
from skillgauge.store.evidence import Evidence, save_evidence
from skillgauge.text.phrases import HOW_TO_ADD_CASES, shown
from skillgauge.trigger.evidence import content_keys, marks_of, siblings_key
from skillgauge.trigger.fitting import capped_skills, failing_so_far, skills_with_cases, variations, without
from skillgauge.trigger.measure import measure
from skillgauge.trigger.misrouted import with_unmeasured_siblings
from skillgauge.trigger.options import TriggerOptions
from skillgauge.trigger.plan import TriggerPlan, plan_triggers
from skillgauge.trigger.record import trigger_results
from skillgauge.trigger.shards import plan_key, run_shard, shard_of
from skillgauge.trigger.side_by_side import joined_triggers
from skillgauge.trigger.verdict import CaseResult, SkillResult, by_skill


def trigger(target: Target, options: TriggerOptions, run_options: RunOptions) -> TriggerRecord | DryRunRecord:
    """Measure which skill fires for each of a target's cases."""
    suite = load_suite(target, options.case_files)
    if target.skills and not suite.triggers:
        notes = "".join(f"\n{warning}" for warning in suite.warnings)
        raise BadInput(f"{shown(target.root)}: no trigger cases found. {HOW_TO_ADD_CASES}, or pass --cases FILE{notes}")

    def plan(run: Run) -> Plan[TriggerRecord]:
        whole = plan_triggers(run, target, suite, options, recall_misrouted=not run.options.shard)
        mine = shard_of(whole)
        return Plan(
            estimates=lambda: [mine.estimate()],
            measure=lambda: trigger_record(mine),
            cheaper=lambda: cheaper_triggers(mine),
            can_fit=True,
            part=lambda skills: _part(mine.only(skills)),
            sharding=Sharding(
                key=lambda: plan_key(whole),
                measure=lambda shard: run_shard(mine, shard),
                measured=lambda record: [case["status"] != "unmeasured" for case in record["cases"]],
            ),
        )

    return conduct("trigger", target.root, run_options, plan, joined_triggers)


def _part(plan: TriggerPlan) -> Part:
    return Part(estimates=lambda: [plan.estimate()], call=lambda: measure(plan))


def trigger_record(plan: TriggerPlan) -> TriggerRecord:
    run, ordered = plan.run, in_order(plan.run, skills_with_cases(plan), lambda skill: skill)
    measure_in_turn(run, ordered, lambda some: [plan.only(some).estimate()], lambda some: measure(plan.only(some)))
    results, capped = run_plan(plan)
    left_out = [*plan.target.omitted, *omitted_cases(plan)]
    record = cast(TriggerRecord, {**results, **run.head(), "command": "trigger", "omitted": left_out})
    if run.options.fit:
        record["left"] = left = left_rows(run, capped, failing_so_far(results))
        statuses = (row["status"] for row in results["skills"])
        record["verdict"] = worst(
            [without(results, left)["verdict"], status_of_leaving(left, statuses, strict=run.options.strict)]
        )
    record["verdict"] = worst([record["verdict"], status_of_unread(left_out, strict=run.options.strict)])
    return record


def cheaper_triggers(plan: TriggerPlan) -> Iterator[tuple[str, list[Estimate]]]:
    yield from ((flags, [vary(plan).estimate()]) for flags, vary in variations(plan))
    for skill in skills_with_cases(plan)[:1]:
        yield f"--skill {skill.name}", [plan.only([skill]).estimate()]


def omitted_cases(plan: TriggerPlan) -> list[Omitted]:
    """Count the skills' own cases that `--cases` leaves out, if they can be read, and those that could not be."""
    given = {(case.skill, case.situation) for case in plan.suite.triggers}
    with suppress(BadInput):
        own = load_suite(plan.target).triggers if plan.options.case_files else ()
        hidden = (one.file for one in own if (one.skill, one.situation) not in given)
        return [*omitted("trigger case", "--cases", hidden), *plan.suite.omitted]
    return list(plan.suite.omitted)


def run_plan(plan: TriggerPlan) -> tuple[TriggerResults, list[Skill]]:
    """Measure a plan, and save each skill's verdict as evidence. Also return those that the cap left unmeasured."""
    results = measure(plan)
    skills = by_skill(plan.target.skills, results, plan.options.threshold)
    skills = with_unmeasured_siblings(plan.run, plan.target, plan.options.case_files, results, skills)
    keys, setup = content_keys(plan.target, plan.suite), plan.run.measured_with
    group_keys = {group: siblings_key(group) for group in plan.listings}
    for result in (one for one in skills if one.status in ("pass", "fail") and not isinstance(one.skill, Component)):
        reused_at = [trial.saved_at for one in result.results for trial in one.trials if trial.saved_at]
        evidence = Evidence(
            content_key=keys[result.skill],
            model=str(setup["model"]),
            cli_version=str(setup["cli_version"]),
            skill=marks_of(result.skill),
            data=_evidence(plan, result, group_keys[plan.target.group_of[result.skill]]),
            run_id=plan.run.id,
            measured_at=min(reused_at, default=""),
        )
        save_evidence(plan.run.store, "trigger", evidence)
    return trigger_results(plan, results, skills), capped_skills(skills)


def _evidence(plan: TriggerPlan, result: SkillResult, siblings: str) -> TriggerEvidence:
    skill = result.skill
    failed = [one for one in result.results if one.status_for(skill) == "fail"]
    return {
        "passed": result.status == "pass",
        "threshold": result.threshold,
        "cases": result.cases,
        "positives": result.positives,
        "lost_to": Counter(taker.identity for one in failed if one.is_positive_for(skill) for taker in one.takers),
        "failures": [_failure(one, skill) for one in failed],
        "text_key": skill.text_key,
        "siblings_key": siblings,
        "case_files": [str(file.absolute()) for file in plan.options.case_files],
        "read_files": [str(file.absolute()) for file in plan.suite.files],
        "listing": plan.listings[plan.target.group_of[skill]].reach(skill),
        "unmeasured_siblings": [one.name for one in result.unmeasured_siblings],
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
        "fired": [one.name if isinstance(one, Skill) else one for one in result.fired],
        "file": str(case.file),
        "line": case.line,
    }
