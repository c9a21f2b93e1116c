"""Trigger runs that cost more than the cap: the cheaper ways, and the verdict on a part."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from skillgauge.catalog.skill import Skill
from skillgauge.records.common import LeftSkill
from skillgauge.records.trigger import TriggerResults, measured
from skillgauge.stats.rates import reaches, worst
from skillgauge.trigger.plan import TriggerPlan
from skillgauge.trigger.verdict import SkillResult, suite_verdict, tally_of

Variation = Callable[[TriggerPlan], TriggerPlan]


def variations(plan: TriggerPlan) -> Iterator[tuple[str, Variation]]:
    """Yield the flags that make trigger trials cheaper, each with what it does to a plan."""

    def once(one: TriggerPlan) -> TriggerPlan:
        return replace(one, options=replace(one.options, runs=1))

    def opened(one: TriggerPlan) -> TriggerPlan:
        return replace(one, mid_session=True)

    yield "--mid-session", opened
    yield "--runs 1", once
    if not plan.mid_session and plan.options.runs != 1:
        yield "--mid-session --runs 1", lambda one: opened(once(one))


def skills_with_cases(plan: TriggerPlan) -> list[Skill]:
    owners = {one.case.skill for one in plan.cases}
    watched = frozenset().union(*{one.watched for one in plan.cases})
    return sorted((skill for skill in plan.target.skills if skill in watched), key=lambda skill: skill not in owners)


def capped_skills(skills: Sequence[SkillResult]) -> list[Skill]:
    return [one.skill for one in skills if one.status == "unmeasured" and any(case.is_capped for case in one.results)]


def failing_so_far(results: TriggerResults) -> list[str]:
    """Return the folders of the skills whose measured cases alone would fail the gate."""
    return [
        row["path"]
        for row in results["skills"]
        if any(
            tally["failed"] and not reaches(tally["passed"], measured(tally), share)
            for tally, share in ((row["cases"], results["threshold"]), (row["positives"], results["least_recall"]))
        )
    ]


def without(results: TriggerResults, left: Sequence[LeftSkill]) -> TriggerResults:
    """Return the results of the other skills alone, with their verdict. A case that failed stays."""
    if not left:
        return results
    paths = {row["path"] for row in left}
    cases = [
        one for one in results["cases"] if one["status"] != "unmeasured" or (one["path"] and one["path"] not in paths)
    ]
    skills = [row for row in results["skills"] if row["path"] not in paths or row["status"] != "unmeasured"]
    whole = tally_of(one["status"] for one in cases if one["path"] not in paths)
    statuses = [suite_verdict(whole, (), results["threshold"]), *(row["status"] or "pass" for row in skills)]
    verdict = "fail" if results["verdict"] == "fail" else worst(statuses)
    summary = results["summary"].copy()
    summary["unmeasured"] = whole["unmeasured"]
    return {**results, "verdict": verdict, "cases": cases, "skills": skills, "summary": summary}
