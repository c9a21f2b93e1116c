"""Measuring what the cap allows, most needed first."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TypeVar

from skillgauge.catalog.skill import Skill
from skillgauge.records.common import Estimate, LeftSkill
from skillgauge.runner.run import Run
from skillgauge.stats.rates import Status

Unit = TypeVar("Unit")


def in_order(run: Run, units: Iterable[Unit], skill_of: Callable[[Unit], Skill]) -> list[Unit]:
    places = {skill: at for at, skill in enumerate(run.options.fit.order if run.options.fit else ())}
    return sorted(units, key=lambda unit: places.get(skill_of(unit), len(places)))


def measure_in_turn(
    run: Run,
    units: Sequence[Unit],
    estimates: Callable[[Sequence[Unit]], Sequence[Estimate]],
    measure: Callable[[Sequence[Unit]], object],
) -> Sequence[Unit]:
    """With --fit, make the units' calls until the run halts, and return those that were not finished.

    The caller then measures the whole as usual, from the answers that the run has. Units go side by side only where
    all of them should fit at their dearest, and the first one that costs anything shows how good the estimates are.
    """
    done = 0
    while run.options.fit and done < len(units) and not run.halted:
        batch, room_usd = list[Unit](), run.budget.cap_usd - run.budget.used_usd if run.budget.used_usd else 0.0
        overrun = max(one.overrun for one in (run.budget, *run.budget.others))
        for unit in units[done:]:
            room_usd -= overrun * sum(one["high_usd"] for one in estimates([unit]))
            if batch and room_usd < 0:
                break
            batch.append(unit)
        measure(batch)
        done += 0 if run.halted else len(batch)
    run.hides_progress |= bool(run.options.fit)  # what follows only goes over these answers again
    return units[done:] if run.options.fit and run.is_capped else ()


def left_rows(run: Run, skills: Collection[Skill]) -> list[LeftSkill]:
    urgent = run.options.fit.urgent if run.options.fit else ()
    ordered = in_order(run, skills, lambda skill: skill)
    return [LeftSkill(name=one.name, path=str(one.folder), urgent=one in urgent) for one in ordered]


def status_of_leaving(left: Sequence[LeftSkill], *, strict: bool) -> Status:
    return "unmeasured" if any(strict or row["urgent"] for row in left) else "pass"
