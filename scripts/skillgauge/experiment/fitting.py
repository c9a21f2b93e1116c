"""Measuring what the cap allows, most needed first."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TypeVar

from skillgauge.catalog.skill import Skill
from skillgauge.experiment.run import Run
from skillgauge.records.common import Estimate, LeftSkill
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
        batch, room_usd = list[Unit](), run.budget.room_usd if run.budget.spent_usd else 0.0
        for unit in units[done:]:
            room_usd -= max(map(run.budget.overrun, list(run.budget.dearest_usd)), default=1.0) * sum(
                one["high_usd"] for one in estimates([unit])
            )
            if batch and room_usd < 0:
                break
            batch.append(unit)
        measure(batch)
        done += 0 if run.halted else len(batch)
    run.hides_progress |= bool(run.options.fit)  # what follows only goes over these answers again
    return units[done:] if run.options.fit and run.is_capped else ()


def left_rows(run: Run, skills: Collection[Skill], failing: Collection[str] = ()) -> list[LeftSkill]:
    """`failing` are the folders of skills that fall short on what was measured of them."""
    urgent = {
        *(run.options.fit.urgent if run.options.fit else ()),
        *(skill for skill in skills if str(skill.folder) in failing),
    }
    ordered = in_order(run, skills, lambda skill: skill)
    return [LeftSkill(name=one.name, path=str(one.folder), urgent=one in urgent) for one in ordered]


def status_of_leaving(left: Sequence[LeftSkill], statuses: Iterable[Status | None], *, strict: bool) -> Status:
    """Return what it means to leave skills out. `statuses` are those of all the skills; one must have a verdict."""
    has_verdict = any(status in ("pass", "fail") for status in statuses)
    return "unmeasured" if any(strict or row["urgent"] or not has_verdict for row in left) else "pass"
