"""The estimate of a whole command: shown by a dry run, and held against the cap before anything is spent."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

import click

from skillgauge.experiment.budget import cap_for
from skillgauge.experiment.costs import CostRange, estimate_from
from skillgauge.experiment.estimates import by_kind, estimate, total, total_usd
from skillgauge.experiment.experiment import Variation
from skillgauge.experiment.measure import first_case_usd
from skillgauge.experiment.models import joint_model
from skillgauge.experiment.plan import Plan
from skillgauge.experiment.run import Run
from skillgauge.records.common import (
    CheaperWay,
    DryRunRecord,
    Estimate,
    TotalEstimate,
    describe_cheaper,
    describe_estimate,
)
from skillgauge.records.outcome import Unmeasured
from skillgauge.settings.errors import CannotMeasure
from skillgauge.text.host_names import CLAUDE, host_title
from skillgauge.text.phrases import dollars, listed

Plans = Mapping[Run, Plan[Any]]
Planner = Callable[[Run], Plan[Any]]
_TAKE_FIT = ("trigger", "evaluate", "benchmark", "explain", "compare", "profile")
_OFFER_MODELS, _CHEAPER_MODELS = ("trigger", "evaluate"), ("sonnet", "haiku")
# The flags that save by leaving out a part of what was asked for.
_LEAVE_OUT = ("--skill ", "--models ", "--host ", "--limit ", "--no-judge")


def preview(whole: Run, plans: Plans, planned: Planner) -> DryRunRecord:
    estimated = _estimate(whole, plans, planned)
    will_call = estimated["calls"] or "whole_usd" in estimated
    blocked = next(filter(None, (run.why_blocked if will_call else run.halted for run in plans)), None)
    record: dict[str, object] = {
        "schema_version": 1,
        "command": whole.command,
        "target": str(whole.target),
        **whole.measured_with,
        "dry_run": True,
        **whole.routing,
        **({"payer": payer} if (payer := _payer(whole)) else {}),
        "estimate": estimated,
        "warnings": _warnings(whole, plans),
        "stopped": blocked.reason if blocked else None,
    }
    if whole.options.models:
        record["model"] = joint_model(plans)
        record["models"] = [
            {
                **run.measured_with,
                "named": run.options.model or run.options.host,
                "estimate": _added_up(run, [part for part in estimated["parts"] if part.get("model") == run.label]),
            }
            for run in plans
        ]
    return cast(DryRunRecord, record)


def approve(whole: Run, plans: Plans, planned: Planner) -> None:
    """Show the estimate. Above the cap, ask in a terminal and refuse anywhere else."""
    estimated = _estimate(whole, plans, planned)
    if wanted_usd := _cap_not_granted(whole, plans, estimated):
        ways = _listed_ways(estimated)
        raise CannotMeasure(
            f"the estimate is above the cap, so nothing was spent. Allow it with --max-cost {wanted_usd:g}, "
            f"or measure less. `lint` and `score` cost nothing{ways and f'. Cheaper ways:{ways}'}"
        )


def approve_again(whole: Run, plans: Plans) -> None:
    """Show the estimate at the first prompt. Money has been spent, so a refusal stops the run, which is then saved."""
    if wanted_usd := _cap_not_granted(whole, plans, _estimate(whole, plans, None)):
        detail = f"with --no-mid-session, the estimate is above the cap. Allow it with --max-cost {wanted_usd:g}"
        whole.halt(Unmeasured(cause="cap", detail=detail))


def _cap_not_granted(whole: Run, plans: Plans, estimated: TotalEstimate) -> float | None:
    """Show an estimate, and return the cap that it needs unless the run has that or the user agrees to it."""
    whole.budget.first_case_usd = estimated.get("least_cap_usd", 0.0)
    if estimated["parts"] or "least_cap_usd" in estimated:
        print(
            describe_estimate(estimated, _unsaid_payer(whole) if estimated["calls"] else None),
            file=sys.stderr,
            flush=True,
        )
    for warning in _warnings(whole, plans):
        print(f"Warning: {warning}.", file=sys.stderr, flush=True)
    if estimated["cost_usd"] <= whole.budget.cap_usd:
        return None
    wanted_usd = round(whole.budget.spent_usd + estimated["cost_usd"] * 1.5 + 0.005, 2)
    ways = _listed_ways(estimated)
    question = (f"Cheaper ways:{ways}\n" if ways else "") + f"Raise the cap to {dollars(wanted_usd)} and go on?"
    at_a_terminal = sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()
    with suppress(click.Abort):
        if at_a_terminal and click.confirm(question, err=True):
            whole.budget.cap_usd = wanted_usd
            return None
    return wanted_usd


def say_who_pays(whole: Run) -> None:
    """An unattended run shows no estimate. It speaks only at a terminal, since cron mails whatever a job prints."""
    if sys.stderr.isatty() and (payer := _unsaid_payer(whole)):
        print(f"The model calls are paid with {payer}.", file=sys.stderr, flush=True)


def _unsaid_payer(whole: Run) -> str | None:
    """Return who pays, unless this command has said so already."""
    context, payer = click.get_current_context(silent=True), _payer(whole)
    meta = context.meta if context else {}
    said, meta["payer"] = meta.get("payer"), payer
    return None if payer == said else payer


def _payer(whole: Run) -> str | None:
    """Name who pays on each host that is in use, the judge's included."""
    connections = whole.scheduler.connections.items()
    payers = {host: connection.identity.payer for (host, _), connection in connections if connection.identity.logged_in}
    if {host for (host, _), _ in connections} <= {CLAUDE}:
        return whole.routing.get("payer")
    return listed([f"{payer} on {host_title(host)}" for host, payer in payers.items() if payer]) or None


def _listed_ways(estimated: TotalEstimate) -> str:
    return "".join(f"\n  {line}" for line in describe_cheaper(estimated))


def _warnings(whole: Run, plans: Plans) -> list[str]:
    return list({warning: None for run in (whole, *plans) for warning in run.warnings})


def _estimate(whole: Run, plans: Plans, planned: Planner | None) -> TotalEstimate:
    estimated, cap_usd = _added_up(whole, _parts(whole, plans)), whole.budget.cap_usd
    if estimated["cost_usd"] <= cap_usd:
        return _with_optional(whole, plans, estimated)
    first_usd = _least_usd(plans)
    if whole.options.fit:
        share, rounded = cap_usd / estimated["cost_usd"], math.floor if first_usd > cap_usd else math.ceil
        fitting = _added_up(whole, [_share_of(part, share, rounded) for part in estimated["parts"]])
        if first_usd > cap_usd:
            fitting["least_cap_usd"] = cap_for(first_usd)
        return {**fitting, "cost_usd": cap_usd, "high_usd": cap_usd, "whole_usd": estimated["cost_usd"]}
    can_fit = whole.command in _TAKE_FIT and not whole.options.shard and first_usd <= cap_usd
    offered = [*_other_ways(whole, plans), *(_cheaper_models(whole, planned) if planned else ())]
    ways = [way for way in offered if way["cost_usd"] < 0.95 * estimated["cost_usd"]]
    partial = [way for way in ways if way["flags"].startswith(_LEAVE_OUT)]
    complete = sorted((way for way in ways if way not in partial), key=lambda way: way["cost_usd"])
    fit = [CheaperWay(flags="--fit", cost_usd=cap_usd)] if can_fit else []
    return {**estimated, "cheaper": [*complete, *fit, *partial]}


def _with_optional(whole: Run, plans: Plans, required: TotalEstimate) -> TotalEstimate:
    """Add as much of the optional experiments as the cap has room for."""
    parts = estimate(experiment for plan in plans.values() for experiment in plan.experiments if experiment.is_optional)
    if not parts:
        return required
    wanted_usd, room_usd = total_usd(parts), whole.budget.cap_usd - required["cost_usd"]
    fitting = parts if wanted_usd <= room_usd else [_share_of(part, room_usd / wanted_usd, math.ceil) for part in parts]
    together = _added_up(whole, by_kind([*required["parts"], *fitting]))
    return {**together, "cost_usd": min(together["cost_usd"], whole.budget.cap_usd)}


def _least_usd(plans: Plans) -> float:
    """Return the estimate up to the end of the first case that is left, with the calls that have to come before it."""
    before = [part for plan in plans.values() if plan.prepare for part in plan.other_calls(lambda same: same)]
    experiments = [experiment for plan in plans.values() for experiment in plan.experiments]
    return total_usd(before) + first_case_usd(experiments)


def _other_ways(whole: Run, plans: Plans) -> Iterator[CheaperWay]:
    """Yield the flags that every model's plan offers, then each model alone."""
    offers = [plan.cheaper for plan in plans.values()]
    yield from (
        CheaperWay(flags=flags, cost_usd=_usd(whole, plans, flags))
        for flags in offers[0]
        if all(flags in offer for offer in offers)
    )
    if whole.options.models:
        for run, plan in plans.items():
            flags = [f"--host {run.options.host}"] if whole.options.hosts[1:] else []
            flags += [f"--models {run.options.model}"] if run.options.model else []
            yield CheaperWay(flags=" ".join(flags), cost_usd=_usd(whole, {run: plan}))


def _cheaper_models(whole: Run, planned: Planner) -> Iterator[CheaperWay]:
    """Yield the same command on each model that costs less, as it is and with one trial a case."""
    if whole.command not in _OFFER_MODELS or whole.options.models or not whole.is_on_claude:
        return
    for model in _CHEAPER_MODELS:
        run = Run(whole.scheduler, whole.command, whole.target, replace(whole.options, model=model, dry_run=True))
        prices = run.prices_of(run.connection)
        if not prices.is_assumed and prices.per_token < whole.prices_of(whole.connection).per_token:
            plans = {run: planned(run)}
            usual_usd, once_usd = _usd(run, plans), _usd(run, plans, "--runs 1")
            yield CheaperWay(flags=f"--model {model}", cost_usd=usual_usd)
            if once_usd < usual_usd:
                yield CheaperWay(flags=f"--model {model} --runs 1", cost_usd=once_usd)


def _usd(whole: Run, plans: Plans, flags: str = "") -> float:
    return total_usd(_parts(whole, plans, flags))


def _parts(whole: Run, plans: Plans, flags: str = "") -> Iterator[Estimate]:
    for run, plan in plans.items():
        if run.options.host != whole.options.host and not run.connection:
            continue
        vary: Variation = plan.cheaper.get(flags, lambda experiment: experiment)
        required = (experiment for experiment in plan.experiments if not experiment.is_optional)
        cases, others = estimate(map(vary, required)), plan.other_calls(vary)
        for part in by_kind([*others, *cases] if plan.prepare else [*cases, *others]):
            yield {**part, "model": run.label} if whole.options.models else part


def _share_of(part: Estimate, share: float, rounded: Callable[[float], int]) -> Estimate:
    cost = CostRange(share * part["low_usd"], share * part["cost_usd"], share * part["cost_usd"])
    return part | estimate_from(part["what"], rounded(share * part["calls"]), cost, part["reused"])


def _added_up(run: Run, estimates: Iterable[Estimate]) -> TotalEstimate:
    parts = [part for part in estimates if part["calls"] or part["reused"]]
    whole = total("", parts)
    return TotalEstimate(
        calls=whole["calls"],
        cost_usd=whole["cost_usd"],
        low_usd=whole["low_usd"],
        high_usd=whole["high_usd"],
        max_cost_usd=run.budget.cap_usd,
        parts=parts,
    )
