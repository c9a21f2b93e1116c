"""A trigger run in parts. A shard only collects trials; every verdict is made once, when they are merged."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace

from skillgauge.claude.outcome import Measured, Outcome, Unmeasured
from skillgauge.settings.digest import digest
from skillgauge.settings.schemas import Json
from skillgauge.trigger.measure import outcomes_of, results_of
from skillgauge.trigger.plan import Plan, Probe
from skillgauge.trigger.record import trigger_record

_MISSING = Unmeasured(cause="stopped", detail="its shard did not measure it")


def shard_of(plan: Plan) -> Plan:
    """Return the plan's own shard. Whether a group needs repeats depends on all its cases, so a split one gets them."""
    if plan.options.shard is None:
        return plan
    mine = plan.options.shard.of(plan.probes)
    elsewhere = {one.group for one in set(plan.probes) - set(mine)}
    return replace(plan, probes=tuple(mine), always_repeated=frozenset(elsewhere))


def plan_key(plan: Plan) -> str:
    """Return a key that is the same wherever the same skills and cases are checked out."""
    groups = dict.fromkeys(one.group for one in plan.probes)
    texts = [[(skill.listed_name, skill.text_key) for skill in group.skills] for group in groups]
    options = (plan.options.threshold, plan.options.runs, plan.options.max_turns, plan.options.with_installed)
    return digest(texts, [_probe_key(one, plan) for one in plan.probes], options)


def run_shard(plan: Plan, whole: Plan) -> Json:
    """Measure a shard, and return its part of a record, with all that a merge needs."""
    assert plan.options.shard is not None
    outcomes, options, root = outcomes_of(plan), plan.options, plan.target.root
    record = trigger_record(replace(plan, target=replace(plan.target, skills=())), results_of(plan, outcomes), [])
    shard = vars(options.shard) | {
        "key": plan_key(whole),
        "options": {name: getattr(options, name) for name in ("threshold", "runs", "max_turns", "with_installed")},
        "case_files": [os.path.relpath(file, root) for file in options.case_files],
        "skills": [os.path.relpath(skill.folder, root) for skill in plan.target.skills],
        "trials": {
            _probe_key(one, plan): [_kept(outcome) for _, outcome in sorted(seen.items())]
            for one, seen in outcomes.items()
        },
    }
    return record | {"shard": shard, "verdict": "unmeasured" if plan.run.halted or not plan.run.logged_in else "pass"}


def replay(plan: Plan, shards: Sequence[Json]) -> Callable[[Probe, int], Outcome]:
    """Return a source of trials that reads them from shards' records."""
    trials = {key: rows for shard in shards for key, rows in shard["trials"].items()}

    def trial(one: Probe, ordinal: int) -> Outcome:
        for row in trials.get(_probe_key(one, plan), [])[ordinal : ordinal + 1]:
            if "reason" in row:
                return Unmeasured(cause="stopped", detail=row["reason"])
            return Measured(data={"fired": row["fired"]}, model=row["model"], cost_usd=0.0)
        return _MISSING

    return trial


def _probe_key(one: Probe, plan: Plan) -> str:
    folders = sorted(os.path.relpath(skill.folder, plan.target.root) for skill in one.watched)
    return digest(folders, one.case.prompt, one.case.should_trigger, one.case.skill is None)


def _kept(outcome: Outcome) -> Json:
    return {"reason": outcome.reason} if isinstance(outcome, Unmeasured) else outcome.data | {"model": outcome.model}
