"""A trigger run as the record that is saved and that every view renders."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import cast

from skillgauge.cases.case import TriggerCase
from skillgauge.catalog.other_hosts import OTHER_HOSTS, is_manual_only
from skillgauge.catalog.skill import Component, Skill
from skillgauge.records.grouping import grouped
from skillgauge.records.trigger import (
    CountedCases,
    MatrixCell,
    Rate,
    TriggerCaseRef,
    TriggerCaseRow,
    TriggerResults,
    TriggerSkillRow,
    TriggerTrialRow,
    filed_under,
    measured,
)
from skillgauge.stats.rates import LEAST_RECALL, Status, wilson, worst
from skillgauge.text.phrases import UNCONFINED
from skillgauge.trigger.plan import TriggerPlan
from skillgauge.trigger.verdict import CaseResult, SkillResult, TriggerTrial, by_skill, suite_verdict, tally_of

NONE = "none"

Labels = dict[Skill, str]


def trigger_results(plan: TriggerPlan, results: Sequence[CaseResult], skills: Sequence[SkillResult]) -> TriggerResults:
    """Build the results. A `none` case that ran in several plugins is one row, with its worst result."""
    threshold, labels = plan.options.threshold, plan.target.labels
    in_order = sorted(results, key=lambda result: (result.case.file, result.case.line))
    by_case = grouped(in_order, lambda result: result.case)
    cases = [_case_row(same, labels) for same in by_case.values()]
    places, names = {case: index for index, case in enumerate(by_case)}, {labels[verdict.skill] for verdict in skills}
    suite = tally_of(case["status"] for case in cases)
    trials = [trial for result in results for trial in result.trials]
    firsts = by_skill(plan.target.skills, [result.first_trial() for result in results], threshold)
    unloadable = any(case.skill and plan.run.why_undelivered(case.skill) for case, _ in plan.skipped)
    verdict = "unmeasured" if plan.skipped and not cases else suite_verdict(suite, skills, threshold)
    rows = [_skill_row(plan, result, first, places) for result, first in zip(skills, firsts, strict=True)]
    if unlisted := _missed_by_the_host(plan):
        rows = [{**row, "status": "unmeasured"} if row["path"] in unlisted else row for row in rows]
        verdict = worst([verdict, "unmeasured"])
    return {
        "verdict": "fail" if unloadable else verdict,
        "threshold": threshold,
        "least_recall": LEAST_RECALL,
        "summary": {
            "cases": len(cases),
            **suite,
            "skipped": len(plan.skipped),
            "trials": len(trials),
            "reused": sum(trial.saved_at is not None for trial in trials),
        },
        "skills": rows,
        "cases": cases,
        "matrix": matrix_of(cases, names),
        "skipped": [{**_about(case, labels), "reason": reason} for case, reason in plan.skipped],
        "models_answered": sorted({trial.model for trial in trials}),
        "warnings": [*plan.suite.warnings, *_warnings(plan)],
    }


def _missed_by_the_host(plan: TriggerPlan) -> set[str]:
    """Return the skills that have cases and are meant to be chosen, but which another host leaves out of its list."""
    skills = {case.skill for case, _ in plan.skipped if case.skill in plan.target.skills and not plan.run.is_on_claude}
    meant = (skill for skill in skills if skill and skill.model_invocable and not isinstance(skill, Component))
    unlisted = (skill for skill in meant if plan.reach(skill) == "unlisted")
    return {str(skill.folder) for skill in unlisted if not is_manual_only(OTHER_HOSTS[plan.run.options.host], skill)}


def matrix_of(cases: Sequence[TriggerCaseRow], skills: Collection[str]) -> list[MatrixCell]:
    counts = Counter(
        (case["expected"], filed_under(case, skills), case["status"])
        for case in cases
        if case["status"] != "unmeasured"
    )
    return [{"expected": key[0], "fired": key[1], "status": key[2], "cases": n} for key, n in counts.items()]


def case_row(result: CaseResult) -> TriggerCaseRow:
    """Return the row of one case within one group, where names tell skills apart."""
    skills = (result.case.skill, *(fired for trial in result.trials for fired in trial.fired))
    return _case_row([result], {skill: skill.name for skill in skills if isinstance(skill, Skill)})


def _about(case: TriggerCase, labels: Labels) -> TriggerCaseRef:
    expected = NONE if case.skill is None else ("" if case.should_trigger else "not ") + labels[case.skill]
    about = TriggerCaseRef(prompt=case.prompt, expected=expected, source=f"{case.file}:{case.line}")
    if case.scene.key:
        about["scene"] = case.scene.key
    if case.scene.problem:
        about["problem"] = case.scene.problem
    if case.scene.history:
        about["history"] = case.scene.earlier_lines
    if calls := case.scene.earlier_calls:
        about["history_calls"] = calls
    if case.alternatives:
        about["alternatives"] = list(case.alternatives)
    return about


def _case_row(results: Sequence[CaseResult], labels: Labels) -> TriggerCaseRow:
    def names(fired: Sequence[Skill | str]) -> list[str]:
        return [labels.get(chosen, chosen.listed_name) if isinstance(chosen, Skill) else chosen for chosen in fired]

    def trial_row(trial: TriggerTrial, right: bool) -> TriggerTrialRow:
        row = TriggerTrialRow(
            fired=names(trial.fired), right=right, model=trial.model, group=trial.group, reused=bool(trial.saved_at)
        )
        if trial.choice.get("late"):
            row["late"] = True
        if "instead" in trial.choice and not right:
            row["instead"] = trial.choice["instead"]
        return row

    status = worst(result.status for result in results)
    telling = next(result for result in results if result.status == status)
    row = {
        **_about(telling.case, labels),
        "status": status,
        "path": str(telling.case.skill.folder) if telling.case.skill else None,
        "should_trigger": telling.case.should_trigger,
        "fired": [] if status == "unmeasured" else names(telling.fired),
        "reason": telling.cut_short,
        "trials": [
            trial_row(trial, right)
            for result in results
            for trial, right in zip(result.trials, result.outcomes, strict=True)
        ],
    }
    if any(trial.choice.get("late") for result in results for trial in result.trials):
        row["late"] = True
    return cast(TriggerCaseRow, row)


def _skill_row(
    plan: TriggerPlan, result: SkillResult, first: SkillResult, places: Mapping[TriggerCase, int]
) -> TriggerSkillRow:
    skill, labels = result.skill, plan.target.labels
    false_fires = first.cases["failed"] - first.positives["failed"]
    return {
        "name": labels[skill],
        "path": str(skill.folder),
        "kind": ("agent" if skill.kind == "agents" else "command") if isinstance(skill, Component) else "skill",
        "status": result.status,
        "provisional": result.is_provisional,
        "unmeasured_siblings": [labels[sibling] for sibling in result.unmeasured_siblings if result.is_provisional],
        "group": plan.target.group_of[skill].name,
        "load_problem": plan.run.why_undelivered(skill),
        "listing": plan.reach(skill),
        "cases": result.cases,
        "positives": result.positives,
        "accuracy": _rate(first.cases["passed"], measured(first.cases)),
        "recall": _rate(first.positives["passed"], measured(first.positives)),
        "precision": _rate(first.positives["passed"], first.positives["passed"] + false_fires),
        "counted_cases": _counted(result, places),
        "counted_first_trials": _counted(first, places),
        "description": skill.listing_text,
        "text_key": skill.text_key,
        "listing_key": skill.listing_key,
    }


def _counted(result: SkillResult, places: Mapping[TriggerCase, int]) -> CountedCases:
    def having(status: Status) -> list[int]:
        return sorted(
            places[case_result.case] for case_result in result.results if case_result.status_for(result.skill) == status
        )

    return {"passed": having("pass"), "failed": having("fail"), "unmeasured": having("unmeasured")}


def _rate(hits: int, total: int) -> Rate:
    low, high = wilson(hits, total) or (None, None)
    return {"hits": hits, "total": total, "rate": hits / total if total else None, "low": low, "high": high}


def _warnings(plan: TriggerPlan) -> Iterator[str]:
    yield from plan.run.warnings.keys() & {UNCONFINED}
    for group, listing in plan.listings.items():
        if listing.problem and not listing.arm.load_error:
            yield f"{group.name}: {listing.problem}"
        for error in listing.seen.plugin_errors if listing.seen else ():
            yield f"{group.name}: a plugin failed to load: {error}"
