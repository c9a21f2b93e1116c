"""Several models in one command: each has a run of its own, under one estimate and one cap."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from skillgauge.experiment.options import Fit
from skillgauge.experiment.run import Run
from skillgauge.records.common import Estimate, LeftSkill, RunRecord

Row = TypeVar("Row")


def joint_fit(fits: Sequence[Fit]) -> Fit:
    """A skill is as needed as it is on the model that needs it most."""
    urgent = frozenset().union(*(fit.urgent for fit in fits))
    by_place = dict.fromkeys(skill for skills in zip(*(fit.order for fit in fits), strict=True) for skill in skills)
    return Fit(order=tuple(sorted(by_place, key=lambda skill: skill not in urgent)), urgent=urgent)


def joint_model(members: Sequence[Run]) -> str | None:
    return ", ".join(one.claude.model for one in members if one.claude) or None


def joint_head(run: Run, members: Sequence[Run]) -> RunRecord:
    heads = {one.model_name: one.head() for one in members}
    stops = {name: head["stopped"] for name, head in heads.items() if head["stopped"]}
    is_shared = len(stops) == len(heads) and len(set(stops.values())) == 1
    stopped = next(iter(stops.values())) if is_shared else "; ".join(f"{name}: {why}" for name, why in stops.items())
    return {
        **run.head(),
        "model": joint_model(members),
        "cost_usd": run.budget.spent_usd,
        "overage": any(head.get("overage") for head in heads.values()),
        "stopped": stopped or None,
    }


def labelled(run: Run, estimates: Iterable[Estimate]) -> list[Estimate]:
    return [{**one, "model": run.model_name} for one in estimates]


def joint_ways(
    ways: Sequence[Mapping[str, Sequence[Estimate]]], alone: Mapping[str, Sequence[Estimate]]
) -> Iterator[tuple[str, Sequence[Estimate]]]:
    """Yield the cheaper ways that every model has, then each model alone."""
    for flags in (flags for flags in ways[0] if all(flags in one for one in ways)):
        yield flags, [estimate for one in ways for estimate in one[flags]]
    yield from ((f"--models {name}", estimates) for name, estimates in alone.items())


def aligned(rows: Mapping[str, Iterable[Row]], key: Callable[[Row], object]) -> list[dict[str, Row]]:
    """Return for each case or skill its row by model. Rows of one model with the same key are paired in order."""
    found: dict[tuple[object, int], dict[str, Row]] = {}
    for model, its_rows in rows.items():
        for row in its_rows:
            repeat = 0
            while model in found.setdefault((key(row), repeat), {}):
                repeat += 1
            found[key(row), repeat][model] = row
    return list(found.values())


def distinct(lists: Iterable[Iterable[Row]]) -> list[Row]:
    return list({repr(row): row for rows in lists for row in rows}.values())


def left_on_any(lists: Iterable[Sequence[LeftSkill] | None]) -> dict[str, list[LeftSkill]]:
    """Return the `left` key of the joined record, which only --fit has."""
    given = [rows for rows in lists if rows is not None]
    return {"left": distinct(given)} if given else {}
