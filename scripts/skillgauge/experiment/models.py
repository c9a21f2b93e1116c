"""Several models or hosts in one command: each has a run of its own, under one estimate and one cap."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from skillgauge.experiment.options import Fit
from skillgauge.experiment.plan import Log, with_status
from skillgauge.experiment.run import Run
from skillgauge.records.common import Routing
from skillgauge.stats.rates import worst
from skillgauge.text.host_names import CLAUDE

Item = TypeVar("Item")
_OF_ONE_SETUP = ("answered_by", "since_last_run", "names_only", *Routing.__annotations__)


def runs_on_each_model(whole: Run) -> list[Run]:
    """Return a run for each distinct one of --models. The `whole` run only joins them, and makes no call itself."""
    options, runs = whole.options, dict[str, Run]()
    # Models that each judged themselves could not be compared.
    on_claude = next((setup.model for setup in options.setups if setup.host == CLAUDE), None)
    judging = replace(options.judging, model=options.judging.model or on_claude)
    for setup in options.setups:
        run = Run(whole.scheduler, whole.command, whole.target, replace(setup, judging=judging))
        if (same := runs.setdefault(run.label, run)) is not run:
            whole.warnings[f"{same.options.model} and {setup.model} are both {run.model_name}, so it runs once"] = None
    first = next((run for run in runs.values() if not run.why_blocked), next(iter(runs.values())))
    whole.connection, whole.options = first.connection, replace(options, host=first.options.host)
    # With no model of its own, the joined run is not taken for a use of one.
    whole.measured_with, whole.routing = {**first.measured_with, "model": None}, first.routing
    if options.hosts[1:]:
        whole.measured_with, whole.routing = {"model": None, "cli_version": None, "host": ", ".join(options.hosts)}, {}
    elif len({run.routing.get("effort") for run in runs.values()}) > 1:
        whole.routing = {**first.routing, "effort": None}
    return list(runs.values())


def side_by_side(
    whole: Run, logs: Mapping[Run, Log], compare_models: Callable[[Mapping[str, Log]], Mapping[str, object]] | None
) -> dict[str, object]:
    """Return the log that joins the models' logs. It passes only if each of them does."""
    status = worst(log["status"] for log in logs.values())
    stops = {run.label: log["stopped"] for run, log in logs.items() if log["stopped"]}
    is_shared = len(stops) == len(logs) and len(set(stops.values())) == 1
    stopped = next(iter(stops.values())) if is_shared else "; ".join(f"{name}: {why}" for name, why in stops.items())
    worst_log = next(log for log in logs.values() if log["status"] == status)
    joined: dict[str, Any] = {
        **{key: value for key, value in worst_log.items() if key not in _OF_ONE_SETUP},
        **(compare_models({run.label: log for run, log in logs.items()}) if compare_models else {}),
        **whole.head(),
        "model": joint_model(logs),
        "cost_usd": whole.budget.spent_usd,
        "overage": any(run.is_in_overage for run in logs),
        "stopped": stopped or None,
        "gaps": distinct(log["gaps"] for log in logs.values()),
        "models": [{**log, **_names_of(run)} for run, log in logs.items()],
    }
    if any(run.assumes_prices for run in logs):
        joined["assumed_prices"] = True
    if whole.options.fit:
        joined["left"] = distinct(log["left"] for log in logs.values())
    if "warnings" in joined:
        joined["warnings"] = [*whole.warnings, *joined["warnings"]]
    return with_status(joined, status)


def _names_of(run: Run) -> dict[str, str]:
    named = {"named": run.options.model or run.options.host}
    return {**named, "label": run.label} if run.scheduler.options.hosts[1:] else named


def joint_model(runs: Iterable[Run]) -> str | None:
    return ", ".join(run.label for run in runs if run.connection) or None


def joint_fit(fits: Sequence[Fit]) -> Fit:
    """Merge the models' orders for --fit. Each skill gets the earliest place that it has on any model."""
    urgent = frozenset().union(*(fit.urgent for fit in fits))
    by_place = dict.fromkeys(skill for skills in zip(*(fit.order for fit in fits), strict=True) for skill in skills)
    return Fit(order=tuple(sorted(by_place, key=lambda skill: skill not in urgent)), urgent=urgent)


def aligned(rows: Mapping[str, Iterable[Item]], key: Callable[[Item], object]) -> list[dict[str, Item]]:
    """Return for each case or skill its row by model. Items of one model with the same key are paired in order."""
    found: dict[tuple[object, int], dict[str, Item]] = {}
    for model, its_rows in rows.items():
        for row in its_rows:
            repeat = 0
            while model in found.setdefault((key(row), repeat), {}):
                repeat += 1
            found[key(row), repeat][model] = row
    return list(found.values())


def distinct(lists: Iterable[Iterable[Item]]) -> list[Item]:
    return list({repr(row): row for rows in lists for row in rows}.values())
