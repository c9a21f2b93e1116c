"""Which skills most need measuring, for --fit and `watch`."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Group, Target
from skillgauge.experiment.options import Fit, RunOptions
from skillgauge.experiment.run import Run
from skillgauge.lint.overlap import terms_of
from skillgauge.records.saved import is_partial, removed_parts
from skillgauge.settings.digest import digest
from skillgauge.store.database import Store
from skillgauge.store.runs import models_used, recent_runs, saved_record
from skillgauge.store.usage import use_counts
from skillgauge.trigger.evidence import history_of, is_listed_alike, saved_triggers
from skillgauge.trigger.models import ModelChoice

_NEVER = "0001-01-01T00:00:00+00:00"
_NEAREST = 5
_LEAST_NEARNESS = 0.05
_BENCHMARKS_READ = 20


@dataclass(frozen=True, kw_only=True)
class Standing:
    """A skill's last measurement, and what has happened to the skill since."""

    measured_at: str
    is_failing: bool
    is_edited: bool
    is_redescribed: bool = False
    is_stale: bool = False


def fit_for(target: Target, setup: RunOptions, *, for_tasks: bool) -> Fit:
    with Store(create=False) as store:
        standings = dict((_last_benchmarks if for_tasks else _last_triggers)(store, target, setup))
        uses = use_counts(store, target.skills)
    urgent = target.edited | {
        skill for skill, standing in standings.items() if standing.is_edited or standing.is_failing
    }
    redescribed = target.redescribed | {skill for skill, standing in standings.items() if standing.is_redescribed}
    near = {} if for_tasks else _near(target, redescribed)
    now = datetime.now(UTC)

    def rank(skill: Skill) -> tuple[int, float]:
        standing = standings.get(skill)
        if skill in urgent:
            return 0, -uses.get(skill, 0)
        if skill in near:
            return 1, -near[skill]
        if standing is None or standing.is_stale:
            return 2, -uses.get(skill, 0)
        return 3, -staleness(standing.measured_at, uses.get(skill, 0), now)

    return Fit(order=tuple(sorted(target.skills, key=rank)), urgent=urgent)


def stalest_first(run: Run, skills: Collection[Skill]) -> list[Skill]:
    """Order skills by how long ago their triggers were measured on a run's model."""
    uses, now = use_counts(run.store, skills), datetime.now(UTC)

    def last_measured(skill: Skill) -> tuple[float, int]:
        saved = (result for result in history_of(run.store, skill) if result.model == run.measured_with["model"])
        moment, run_id = max(((result.measured_at, result.run_id) for result in saved), default=(_NEVER, 0))
        return -staleness(moment, uses.get(skill, 0), now), run_id

    return sorted(skills, key=last_measured)


def staleness(measured_at: str, uses: int, now: datetime) -> float:
    """An often-used skill ages faster, so that it comes round more often and the others still get their turn."""
    return ((now - datetime.fromisoformat(measured_at)).total_seconds() + 60) * (1 + math.log1p(uses))


def _last_triggers(store: Store, target: Target, setup: RunOptions) -> Iterator[tuple[Skill, Standing]]:
    models = ModelChoice(named=setup.model, uses=() if setup.scope else models_used(store))
    for skill, evidence in saved_triggers(store, target, models, scope=setup.scope).items():
        is_edited = not is_listed_alike(evidence, skill)
        yield (
            skill,
            Standing(
                measured_at=evidence.measured_at,
                is_failing=not evidence.data["passed"],
                is_edited=is_edited,
                is_redescribed=is_edited and evidence.skill.description_key != digest(skill.listing_text),
                is_stale=not evidence.is_fresh,
            ),
        )


def _last_benchmarks(store: Store, target: Target, setup: RunOptions) -> Iterator[tuple[Skill, Standing]]:
    """Yield the earliest first."""
    by_path = {str(skill.folder): skill for skill in target.skills}
    for run in reversed(recent_runs(store, None, _BENCHMARKS_READ, "benchmark", host=setup.host)):
        record = saved_record(store, run["id"])
        if not record or record["command"] != "benchmark" or removed_parts(record) or is_partial(record):
            continue
        for row in record["skills"]:
            if (skill := by_path.get(row["path"])) and row["status"] != "unmeasured":
                is_failing, is_edited = row["status"] == "fail", row["text_key"] != skill.text_key
                yield skill, Standing(measured_at=run["started_at"], is_failing=is_failing, is_edited=is_edited)


def _near(target: Target, redescribed: Collection[Skill]) -> Mapping[Skill, float]:
    """Return the few siblings that are nearest to each changed description, with how near they are."""
    near: dict[Skill, float] = {}
    for group in (whole for whole in target.groups if any(skill in redescribed for skill in whole.skills)):
        vectors = _weighted_terms(group)
        for changed in (sibling for sibling in group.skills if sibling in redescribed):
            mine = vectors[changed]
            others = (member for member in group.skills if member is not changed)
            cosines = {
                sibling: sum(mine.get(term, 0) * weight for term, weight in vectors[sibling].items())
                for sibling in others
            }
            for nearest in sorted(cosines, key=cosines.__getitem__, reverse=True)[:_NEAREST]:
                if cosines[nearest] >= _LEAST_NEARNESS:
                    near[nearest] = max(cosines[nearest], near.get(nearest, 0))
    return near


def _weighted_terms(group: Group) -> dict[Skill, dict[str, float]]:
    """Return unit vectors, in which a term that every sibling has counts for nothing."""
    terms = {skill: set(terms_of(skill.listing_text)) for skill in group.skills}
    counts = Counter(term for counts in terms.values() for term in counts)
    weights = {term: math.log(len(terms) / count) for term, count in counts.items()}
    lengths = {skill: math.hypot(*(weights[term] for term in counts)) or 1 for skill, counts in terms.items()}
    return {skill: {term: weights[term] / lengths[skill] for term in counts} for skill, counts in terms.items()}
