"""The one frame of every command that calls a model: plan, estimate, approve, run, read and save."""

import math
import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

import click

from skillgauge.catalog.skill import Skill
from skillgauge.experiment.estimates import CostRange, estimate_from, estimate_of, total
from skillgauge.experiment.fitting import measure_in_turn
from skillgauge.experiment.models import joint_head, joint_model, joint_ways, labelled
from skillgauge.experiment.options import RunOptions, Shard
from skillgauge.experiment.run import Run
from skillgauge.experiment.status import too_few
from skillgauge.records.common import (
    CheaperWay,
    DryRunRecord,
    Estimate,
    ModelEstimate,
    RunRecord,
    ShardRow,
    TotalEstimate,
    describe_cheaper,
    describe_estimate,
)
from skillgauge.settings.errors import CannotMeasure
from skillgauge.store.runs import end_run
from skillgauge.text.phrases import dollars

Result = TypeVar("Result", bound=RunRecord)


@dataclass(frozen=True, kw_only=True)
class Sharding(Generic[Result]):
    """What a command that takes --shard tells of itself. It gets its own cases from `Run.share`.

    `key` is the same wherever the same skills and cases are checked out. `measure` stands in for the plan's, and puts
    the shard in the record. `measured` tells, for each case in that record, whether it was.
    """

    key: Callable[[], str]
    measure: Callable[[ShardRow], Result]
    measured: Callable[[Result], Sequence[bool]]


@dataclass(frozen=True, kw_only=True)
class Part:
    """Some of a plan's calls. `call` makes them, and the plan's `measure` then finds their answers."""

    estimates: Callable[[], Sequence[Estimate]]
    call: Callable[[], object]


@dataclass(frozen=True, kw_only=True)
class Plan(Generic[Result]):
    """A command before its first call: what it expects to cost, and how to run its trials and read them.

    `cheaper` yields flags that would cost less, each with its estimates. A plan that `can_fit` takes --fit, and
    to share the cap with other models it gives the `part` for some skills.
    """

    estimates: Callable[[], Sequence[Estimate]]
    measure: Callable[[], Result]
    sharding: Sharding[Result] | None = None
    cheaper: Callable[[], Iterable[tuple[str, Sequence[Estimate]]]] = tuple
    can_fit: bool = False
    part: Callable[[Collection[Skill]], Part] | None = None


def conduct(
    command: str,
    target: Path,
    options: RunOptions,
    plan_of: Callable[[Run], Plan[Result]],
    join: Callable[[Mapping[str, Result]], Result] | None = None,
) -> Result | DryRunRecord:
    """Return the record, from which `status.exit_code` gives the exit status. Only a dry run's is not saved.

    A command that takes --models says how to `join` the models' records.
    """
    with Run(command, target, options) as run:
        plans = {one: plan_of(one) for one in run.on_each_model()} if options.models else {}
        plan = _side_by_side(run, plans, join) if plans and join else plan_of(run)
        if options.dry_run:
            return _with_models(_preview(run, _estimate(run, plan)), plans)
        if not options.unattended and not run.obstacle:
            _approve(run, _estimate(run, plan))
        record = _shard(run, options.shard, plan.sharding) if options.shard and plan.sharding else plan.measure()
        return _saved(run, record, list(plans))


def _saved(run: Run, record: Result, members: Sequence[Run] = ()) -> Result:
    head = joint_head(run, members) if members else run.head()  # the cost is known only now
    record = cast(Result, {**record, **head})
    end_run(run.store, run.id, record)
    return record


def _side_by_side(
    run: Run, plans: Mapping[Run, Plan[Result]], join: Callable[[Mapping[str, Result]], Result]
) -> Plan[Result]:
    """Return one plan for all the models. Each one's record is saved as soon as it is whole, as if it ran alone."""
    warnings = list(run.warnings)

    def estimates() -> list[Estimate]:
        parts = [part for one, plan in plans.items() for part in labelled(one, plan.estimates())]
        run.warnings |= {warning: None for one in plans for warning in one.warnings}
        return parts

    def measure() -> Result:
        _share_the_cap(run, plans)
        records = {
            one.model_name: cast(Result, {**_saved(one, plan.measure()), "named": one.options.model})
            for one, plan in plans.items()
        }
        joined: dict[str, Any] = dict(join(records))
        del joined["named"]
        return cast(Result, {**joined, "warnings": [*warnings, *joined["warnings"]]})

    def cheaper() -> Iterable[tuple[str, Sequence[Estimate]]]:
        alone = {str(one.options.model): plan.estimates() for one, plan in plans.items()}
        return joint_ways([dict(plan.cheaper()) for plan in plans.values()], alone)

    return Plan(estimates=estimates, measure=measure, cheaper=cheaper, can_fit=all(one.part for one in plans.values()))


def _share_the_cap(run: Run, plans: Mapping[Run, Plan[Result]]) -> None:
    """With --fit, measure the most needed skill on every model before the next on any."""

    def parts(skills: Sequence[Skill]) -> list[Part]:
        return [plan.part(skills) for one, plan in plans.items() if plan.part and not one.halted]

    def call(skills: Sequence[Skill]) -> None:
        for part in parts(skills):
            part.call()
        run.halted = next((one.halted for one in plans if one.is_capped), None)

    order = run.options.fit.order if run.options.fit else ()
    measure_in_turn(run, order, lambda some: [one for part in parts(some) for one in part.estimates()], call)
    for one in plans:
        one.halted = one.halted or run.halted


def _with_models(preview: DryRunRecord, plans: Mapping[Run, Plan[Result]]) -> DryRunRecord:
    if not plans:
        return preview
    parts = preview["estimate"]["parts"]
    models = [
        ModelEstimate(
            model=one.measured_with["model"],
            named=str(one.options.model),
            estimate=_added_up(one, [part for part in parts if part.get("model") == one.model_name]),
        )
        for one in plans
    ]
    stopped = preview["stopped"] or next((one.halted.reason for one in plans if one.halted), None)
    return {**preview, "model": joint_model(list(plans)), "models": models, "stopped": stopped}


def _shard(run: Run, shard: Shard, sharding: Sharding[Result]) -> Result:
    """A shard neither passes nor fails a gate: that is for `merge` to say."""
    record = sharding.measure(ShardRow(index=shard.index, count=shard.count, key=sharding.key()))
    measured = sharding.measured(record)
    is_short = run.halted or too_few(sum(measured), len(measured))
    return cast(Result, {**record, "verdict": "unmeasured" if is_short else "pass"})


def _estimate(run: Run, plan: Plan[Result]) -> TotalEstimate:
    whole, cap_usd = _added_up(run, plan.estimates()), run.budget.cap_usd
    if whole["cost_usd"] <= cap_usd:
        return whole
    if run.options.fit:
        part = _added_up(run, [_share_of(one, cap_usd / whole["cost_usd"]) for one in whole["parts"]])
        return {**part, "cost_usd": cap_usd, "high_usd": cap_usd, "whole_usd": whole["cost_usd"]}
    ways = [CheaperWay(flags=flags, cost_usd=_added_up(run, parts)["cost_usd"]) for flags, parts in plan.cheaper()]
    fitting = [CheaperWay(flags="--fit", cost_usd=cap_usd)] if plan.can_fit and not run.options.shard else []
    return {**whole, "cheaper": [*fitting, *(way for way in ways if way["cost_usd"] < 0.95 * whole["cost_usd"])]}


def _share_of(estimate: Estimate, share: float) -> Estimate:
    cost_usd = share * estimate["cost_usd"]
    costs = CostRange(share * estimate["low_usd"], cost_usd, cost_usd)
    return estimate | estimate_from(estimate["what"], math.ceil(share * estimate["calls"]), costs, estimate["reused"])


def _added_up(run: Run, estimates: Sequence[Estimate]) -> TotalEstimate:
    parts = [one for one in estimates if one["calls"] or one["reused"]]
    whole = total([estimate_of("", []), *parts])
    return TotalEstimate(
        calls=whole["calls"],
        cost_usd=whole["cost_usd"],
        low_usd=whole["low_usd"],
        high_usd=whole["high_usd"],
        max_cost_usd=run.budget.cap_usd,
        parts=parts,
    )


def _preview(run: Run, estimate: TotalEstimate) -> DryRunRecord:
    setup, obstacle = run.measured_with, run.obstacle if estimate["calls"] else run.halted
    preview = {
        "schema_version": 1,
        "command": run.command,
        "target": str(run.target),
        **setup,
        "dry_run": True,
        **run.routing,
        "estimate": estimate,
        "warnings": list(run.warnings),
        "stopped": obstacle.reason if obstacle else None,
    }
    return cast(DryRunRecord, preview)


def _approve(run: Run, estimate: TotalEstimate) -> None:
    """Show the estimate. Above the cap, ask a terminal and refuse anything else, before anything is spent."""
    if estimate["parts"]:
        print(describe_estimate(estimate, run.routing.get("payer")), file=sys.stderr, flush=True)
    for warning in run.warnings:
        print(f"Warning: {warning}.", file=sys.stderr, flush=True)
    if estimate["cost_usd"] <= run.budget.cap_usd:
        return
    wanted_usd = round(estimate["cost_usd"] * 1.5 + 0.005, 2)
    ways = "".join(f"\n  {line}" for line in describe_cheaper(estimate))
    question = (f"Cheaper ways:{ways}\n" if ways else "") + f"Raise the cap to {dollars(wanted_usd)} and go on?"
    at_a_terminal = sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()
    with suppress(click.Abort):
        if at_a_terminal and click.confirm(question, err=True):
            run.budget.cap_usd = wanted_usd
            return
    raise CannotMeasure(
        f"the estimate is above the cap, so nothing was spent. Allow it with --max-cost {wanted_usd:g}, "
        f"or measure less. `lint` and `score` cost nothing{ways and f'. Cheaper ways:{ways}'}"
    )
