"""The one frame of every command that calls a model: plan, estimate, approve, measure, summarise and save."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from skillgauge.experiment.approval import approve, approve_again, preview, say_who_pays
from skillgauge.experiment.measure import OpeningsGivenUp, measure
from skillgauge.experiment.models import runs_on_each_model, side_by_side
from skillgauge.experiment.options import RunOptions
from skillgauge.experiment.picking import Picker
from skillgauge.experiment.plan import Log, Plan, log_of
from skillgauge.experiment.reruns import since_last_run
from skillgauge.experiment.run import Run
from skillgauge.experiment.scheduler import Scheduler
from skillgauge.experiment.trials import known_spoilt_opening
from skillgauge.records.common import DryRunRecord
from skillgauge.records.outcome import SpoiltOpening
from skillgauge.records.saved import SavedRecord
from skillgauge.store.runs import end_run


def execute(
    command: str,
    target: Path,
    options: RunOptions,
    plan_for: Callable[[Run], Plan[Log]],
    compare_models: Callable[[Mapping[str, Log]], Mapping[str, object]] | None = None,
) -> Log | DryRunRecord:
    """Return the run's log, which is saved unless this is a dry run.

    With --models or several hosts, each has a run and a log of its own, and one more joins them. That is the
    worst one, with any keys that `compare_models` gives in their place.
    """
    with Scheduler(options) as scheduler:
        whole = Run(scheduler, command, target, options)
        runs = runs_on_each_model(whole) if options.models else [whole]

        whole_plans = {run: _for_shard(run, plan_for(run)) for run in runs}
        picker = Picker(whole, whole_plans)

        def planned(run: Run) -> Plan[Log]:
            return picker.narrowed(run, _for_shard(run, plan_for(run)))

        plans = {run: picker.narrowed(run, plan) for run, plan in whole_plans.items()}
        if why := _known_spoilt_opening(plans):
            plans = _at_first_prompt(whole, runs, planned, why)
        if options.dry_run:
            return preview(whole, plans, planned)
        if not options.unattended and not whole.why_blocked:
            approve(whole, _able_to_call(whole, plans), planned)
        try:
            logs = _logs(whole, plans, picker)
        except OpeningsGivenUp as given_up:
            plans = _at_first_prompt(whole, runs, planned, given_up.why)
            if not options.unattended:
                approve_again(whole, _able_to_call(whole, plans))
            logs = _logs(whole, plans, picker)
        return _saved(whole, cast(Log, side_by_side(whole, logs, compare_models))) if options.models else logs[whole]


def _able_to_call(whole: Run, plans: Mapping[Run, Plan[Log]]) -> Mapping[Run, Plan[Log]]:
    """A host that is missing or logged out spends nothing, and so must not put the others above the cap."""
    return {run: plan for run, plan in plans.items() if run.logged_in or run.options.host == whole.options.host}


def _logs(whole: Run, plans: Mapping[Run, Plan[Log]], picker: Picker) -> dict[Run, Log]:
    plans = {
        run: picker.narrowed(run, _for_shard(run, plan.prepare())) if plan.prepare else plan
        for run, plan in plans.items()
    }
    if whole.options.unattended and _may_call(plans[whole]) and whole.connection and whole.logged_in:
        say_who_pays(whole)
        whole.connection.wait_for_network()
    for run in plans:
        run.begin()
    results = measure([experiment for plan in plans.values() for experiment in plan.experiments])
    return {run: _saved(run, _compared(run, log_of(run, plan, results))) for run, plan in plans.items()}


def _known_spoilt_opening(plans: Mapping[Run, Plan[Log]]) -> SpoiltOpening | None:
    for run, plan in plans.items():
        cases = (case for experiment in plan.experiments for case in experiment.cases)
        if why := known_spoilt_opening(run, (spec for case in cases for spec in case.arms.values())):
            return why
    return None


def _at_first_prompt(
    whole: Run, runs: Sequence[Run], planned: Callable[[Run], Plan[Log]], why: SpoiltOpening
) -> dict[Run, Plan[Log]]:
    """Plan every model's run again with no opening exchange, so that all that is compared is of one kind."""
    if isinstance(whole.scheduler.halted, SpoiltOpening):
        whole.scheduler.halted = None
    for run in {whole, *runs}:
        run.give_up_openings(why)
    whole.warnings[
        f"{why.reason}, so this run sends each prompt as a conversation's first, as --no-mid-session does"
    ] = None
    return {run: planned(run) for run in runs}


def _for_shard(run: Run, plan: Plan[Log]) -> Plan[Log]:
    shard = run.options.shard
    return replace(plan, experiments=[experiment.shard(shard) for experiment in plan.experiments]) if shard else plan


def _may_call(plan: Plan[Log]) -> bool:
    return any(not experiment.replayed for experiment in plan.experiments)


def _compared(run: Run, log: Log) -> Log:
    """Add what is fixed and what is broken. `watch` and `evaluate --since` report that in their own ways."""
    is_due = "trial_flags" in log and not (run.options.unattended or run.options.shard or "change" in log)
    if is_due and (since := since_last_run(run, cast(SavedRecord, log))):
        log["since_last_run"] = since
    return log


def _saved(run: Run, log: Log) -> Log:
    end_run(run.store, run.id, log)
    return log
