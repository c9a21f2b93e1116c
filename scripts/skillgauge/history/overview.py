"""Gathering what a report shows: saved runs, and the skills' scores and listing as they are today."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from skillgauge.catalog.discover import NoSkills, discover
from skillgauge.catalog.skill import SKILL_FILE, Target
from skillgauge.history.selection import latest, latest_usage, named, open_alarms_of, saved_around, trends_of
from skillgauge.records.criteria import CRITERIA
from skillgauge.records.overview import Overview
from skillgauge.records.score import ListingRecord, ScoreRecord
from skillgauge.score.listing import listing_record
from skillgauge.score.offline import score
from skillgauge.score.record import Gate
from skillgauge.settings.errors import BadInput, SkillgaugeError
from skillgauge.settings.files import shown
from skillgauge.store.database import Store, now

_MOST_LISTINGS = 8  # each starts Claude Code


def gather(path: Path | None, run_ids: Sequence[int] = ()) -> Overview:
    """Return the named runs or, without any, the latest ones at or under a path."""
    path = Path(os.path.abspath(path or ".")) if path or not run_ids else None
    if path and path.name == SKILL_FILE:
        path = path.parent
    targets = list(_found(path)) if path and not run_ids else []
    with Store(create=False) as store:
        if path and not run_ids:
            past = list(saved_around(store, [path]))
            used = latest_usage(store, [one for target in targets for one in (*target.skills, *target.components)])
            runs = sorted((*latest(past, path), *used), key=lambda run: -run.record["run"])
        else:
            runs = list(named(store, run_ids, path))
            around = saved_around(store, [Path(run.record["target"]) for run in runs])
            past = [run for run in around if run.record["run"] <= max(run_ids)]
    results = [(run, one) for run in reversed(runs) for one in run.results]
    folders = {one.path for _, one in results if one.name and one.kind != "compare"}
    scored_then = {one.path for _, one in results if run_ids and one.kind == "score"}
    scores = _scores(targets, folders - scored_then)
    if path and not runs and not any(one["skills"] for one in scores):
        raise BadInput(f"{shown(path)}: no skill and no saved run there; `skillgauge history` lists the runs")
    return Overview(
        root=path or Path(os.path.commonpath([run.record["target"] for run in runs])),
        written_at=now(),
        as_saved=bool(run_ids),
        runs=runs,
        trends=trends_of(past),
        alarms=open_alarms_of(past),
        scores=scores,
        listings=list(_listings({one.path: run.record["model"] for run, one in results if one.kind == "trigger"})),
        criteria={name: criterion.title for name, criterion in CRITERIA.items()},
    )


def _scores(targets: Sequence[Target], folders: Collection[str]) -> list[ScoreRecord]:
    """Return `score` records for some targets, and for the skills in `folders` that still exist."""
    covered = {str(skill.folder) for target in targets for skill in target.skills}
    targets = [*targets, *_by_group(set(folders) - covered)]
    return [score(target, Gate(score=target.config.gate, fail_on="error")) for target in targets]


def _listings(models: Mapping[str, str | None]) -> Iterator[ListingRecord | str]:
    """Yield a `listing` record, which no run saves, for each group of these skill folders, or the reason for none."""
    for index, target in enumerate(_by_group(models)):
        try:
            if index == _MOST_LISTINGS:
                yield f"a report holds {_MOST_LISTINGS}; `skillgauge listing` has the rest"
                return
            yield listing_record(target, models[str(target.skills[0].folder)], together=False, with_installed=False)
        except SkillgaugeError as error:
            yield str(error)


def _found(path: Path) -> Iterator[Target]:
    with suppress(NoSkills):
        if path.is_dir():
            yield discover(path)


def _by_group(folders: Collection[str]) -> Iterator[Target]:
    """Read each plugin or folder of skills once. A run's own target can be far wider: two paths share only `/`."""
    left = set(folders)
    for folder in sorted(folders):
        for target in _found(Path(folder)) if folder in left else ():
            if skills := tuple(skill for skill in target.group_of if str(skill.folder) in left):
                left -= {str(skill.folder) for skill in skills}
                yield replace(target, skills=skills)
