"""What a shard of a trigger run holds. It only collects trials; every verdict is made once, when they are merged."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import cast

from skillgauge.records.common import ShardRow
from skillgauge.records.outcome import Measured, Unmeasured
from skillgauge.records.trigger import Choice, ShardTrialRow, TriggerShardRecord, TriggerShardRow
from skillgauge.settings.digest import digest
from skillgauge.settings.keys import key_of
from skillgauge.trigger.measure import outcomes_of, results_of
from skillgauge.trigger.plan import Fired, GroupCase, TriggerPlan
from skillgauge.trigger.record import trigger_results

_MISSING = Unmeasured(cause="stopped", detail="its shard did not measure it")


def shard_of(plan: TriggerPlan) -> TriggerPlan:
    """Return the run's share of a plan. Whether a group needs repeats depends on all its cases, so a split one does."""
    mine = plan.run.share(plan.cases)
    elsewhere = {one.group for one in set(plan.cases) - set(mine)}
    return replace(plan, cases=tuple(mine), always_repeated=frozenset(elsewhere))


def plan_key(plan: TriggerPlan) -> str:
    groups = dict.fromkeys(one.group for one in plan.cases)
    texts = [[(skill.listed_name, skill.text_key) for skill in group.skills] for group in groups]
    options = (plan.options.threshold, plan.options.runs, plan.options.max_turns, plan.options.with_installed)
    return digest(
        texts,
        [_case_key(one, plan) for one in plan.cases],
        options,
        *filter(None, [plan.run.routing.get("mid_session"), plan.options.allow_tools]),
    )


def run_shard(plan: TriggerPlan, part: ShardRow) -> TriggerShardRecord:
    """Measure a shard, and return its record with all that a merge needs."""
    outcomes, options, root = outcomes_of(plan), plan.options, plan.target.root
    results = trigger_results(replace(plan, target=replace(plan.target, skills=())), results_of(plan, outcomes), [])
    shard = TriggerShardRow(
        **part,
        options={
            "threshold": options.threshold,
            "runs": options.runs,
            "max_turns": options.max_turns,
            "with_installed": options.with_installed,
            "allow_tools": list(options.allow_tools),
            "trust": plan.run.options.trust,
            "project": key_of(project) if (project := plan.run.options.project) else "",
        },
        case_files=[os.path.relpath(file, root) for file in options.case_files],
        skills=[os.path.relpath(skill.folder, root) for skill in plan.target.skills],
        trials={_case_key(one, plan): [_row(seen[n]) for n in sorted(seen)] for one, seen in outcomes.items()},
    )
    more = {"command": "trigger", "omitted": list(plan.target.omitted), "shard": shard}
    return cast(TriggerShardRecord, {**results, **plan.run.head(), **more})


def replay(plan: TriggerPlan, shards: Sequence[TriggerShardRow]) -> Callable[[GroupCase, int], Fired]:
    """Return a source of trials that reads them from shards' records."""
    trials = {key: rows for shard in shards for key, rows in shard["trials"].items()}

    def trial(one: GroupCase, ordinal: int) -> Fired:
        for row in trials.get(_case_key(one, plan), [])[ordinal : ordinal + 1]:
            if "fired" in row and "model" in row:
                choice = Choice(fired=row["fired"])
                if "late" in row:
                    choice["late"] = row["late"]
                if "instead" in row:
                    choice["instead"] = row["instead"]
                return Measured(data=choice, model=row["model"], cost_usd=0.0)
            return Unmeasured(cause="stopped", detail=row.get("reason", _MISSING.detail))
        return _MISSING

    return trial


def _case_key(one: GroupCase, plan: TriggerPlan) -> str:
    folders = sorted(os.path.relpath(skill.folder, plan.target.root) for skill in one.watched)
    return digest(folders, one.case.situation, one.case.should_trigger, one.case.skill is None, *one.case.alternatives)


def _row(outcome: Fired) -> ShardTrialRow:
    if isinstance(outcome, Unmeasured):
        return {"reason": outcome.reason}
    return cast(ShardTrialRow, {**outcome.data, "model": outcome.model})
