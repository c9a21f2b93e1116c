"""What a shard of a trigger run holds. It only collects trials; every verdict is made once, when they are merged."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import cast

from skillgauge.experiment.experiment import Case
from skillgauge.experiment.measure import Results
from skillgauge.records.outcome import Measured, Outcome, Unmeasured
from skillgauge.records.trigger import Choice, ShardOptions, ShardTrialRow, TriggerShardRow
from skillgauge.settings.digest import digest
from skillgauge.settings.keys import key_of
from skillgauge.trigger.grader import GroupCase, TriggerRow
from skillgauge.trigger.plan import TriggerPlan
from skillgauge.trigger.record import trigger_results


def plan_key(plan: TriggerPlan) -> str:
    """Return a key of the plan that `merge` can work out again from the checkout alone."""
    cases, options = [case.source for case in plan.experiment.cases], plan.options
    groups = dict.fromkeys(grouped.group for grouped in cases)
    texts = [[(skill.listed_name, skill.text_key) for skill in group.skills] for group in groups]
    settings = (options.threshold, options.runs, options.max_turns, options.with_installed)
    later_settings = filter(None, [plan.run.routing.get("mid_session"), options.allow_tools])
    return digest(texts, [_case_key(grouped, plan) for grouped in cases], settings, *later_settings)


def shard_results(plan: TriggerPlan, rows: Results) -> Mapping[str, object]:
    """Return the cases' results, and under `shard` all that a merge needs."""
    options, root, project = plan.options, plan.target.root, plan.run.options.project
    shard = {
        "options": ShardOptions(
            threshold=options.threshold,
            runs=options.runs,
            max_turns=options.max_turns,
            with_installed=options.with_installed,
            allow_tools=list(options.allow_tools),
            trust=plan.run.options.trust,
            project=key_of(project) if project else "",
        ),
        "case_files": [os.path.relpath(file, root) for file in options.case_files],
        "skills": [os.path.relpath(skill.folder, root) for skill in plan.target.skills],
        "trials": {
            _case_key(case.source, plan): list(map(_saved, its_rows))
            for case, its_rows in rows.of(plan.experiment).items()
        },
    }
    results = trigger_results(replace(plan, target=replace(plan.target, skills=())), plan.results(rows), [])
    return {**results, "omitted": [*plan.target.omitted, *plan.suite.omitted], "shard": shard}


def replayed(plan: TriggerPlan, shards: Sequence[TriggerShardRow]) -> TriggerPlan:
    """Return a plan that takes its trials from shards."""
    trials = {key: rows for shard in shards for key, rows in shard["trials"].items()}

    def row(case: Case[GroupCase], ordinal: int) -> TriggerRow:
        saved = next(iter(trials.get(_case_key(case.source, plan), [])[ordinal:]), ShardTrialRow())
        outcome: Outcome[Choice] = Unmeasured(
            cause="stopped", detail=saved.get("reason", "its shard did not measure it")
        )
        if "fired" in saved and "model" in saved:
            outcome = Measured(data=cast(Choice, saved), model=saved["model"], cost_usd=0.0)
        return case.source.row(plan.listings.get(case.source.group), ordinal, outcome)

    return replace(plan, experiment=replace(plan.experiment, replayed=row))


def _case_key(grouped: GroupCase, plan: TriggerPlan) -> str:
    case, folders = grouped.case, sorted(os.path.relpath(skill.folder, plan.target.root) for skill in grouped.watched)
    return digest(folders, case.situation, case.should_trigger, case.skill is None, *case.alternatives)


def _saved(row: TriggerRow) -> ShardTrialRow:
    if row.grade:
        return cast(ShardTrialRow, {**row.grade.choice, "model": row.grade.model})
    return {"reason": row.missing.reason if row.missing else ""}
