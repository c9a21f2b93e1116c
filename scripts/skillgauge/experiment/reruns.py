"""How cases ended the last time that they were measured, and which of them a run has fixed or broken."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from skillgauge.experiment.run import Run
from skillgauge.records.common import CaseKind, ChangedCase, SinceLastRun
from skillgauge.records.saved import SavedRecord, change_in, has_other_cases, is_partial, tried_in, triggers_in
from skillgauge.records.verdicts import CaseVerdict, verdicts_in
from skillgauge.store.runs import ALL_RUNS, recent_runs, saved_record

_MOST_RUNS_READ = 100
_COMMANDS: dict[CaseKind, tuple[str, ...]] = {
    "trigger case": ("trigger", "evaluate", "watch"),
    "task": ("benchmark", "evaluate"),
    "explained task": ("explain",),
    "compared task": ("compare",),
    "test prompt": ("profile",),
}
# A comparison may be with another old version each time, and an explanation gives leads and no verdict.
_COMPARABLE: tuple[CaseKind, ...] = ("trigger case", "task", "test prompt")

real_path = cache(os.path.realpath)


class LastVerdict(NamedTuple):
    run: int
    failed: bool
    verdict: CaseVerdict


# By the real path of the case's owner, and then its key.
LastVerdicts = Mapping[tuple[str, str], LastVerdict]


def last_verdicts(
    run: Run, kind: CaseKind, owners: Collection[str], counts: Callable[[SavedRecord], bool] = lambda record: True
) -> LastVerdicts:
    """Return the latest verdict of each case of some skills on the run's host and model, among records that count."""
    records = filter(counts, islice(_earlier_records(run, kind, owners), _MOST_RUNS_READ))
    return latest_in(records, kind, set(map(real_path, owners)))


def _earlier_records(run: Run, kind: CaseKind, owners: Collection[str]) -> Iterator[SavedRecord]:
    """Yield, latest first, the runs whose target held one of the owners. A shard and a try say nothing of a skill."""
    places = {Path(path) for owner in owners for path in (owner, real_path(owner))}
    around = {str(folder) for place in places for folder in (place, *place.parents)}
    for row in recent_runs(run.store, None, ALL_RUNS, host=run.options.host):
        is_alike = row["command"] in _COMMANDS[kind] and row["model"] and row["model"] == run.measured_with["model"]
        if is_alike and not around.isdisjoint((row["target"], real_path(row["target"]))):
            record = saved_record(run.store, row["id"])
            is_listed_alike = record and record.get("names_only") == run.measured_with.get("names_only")
            if record and is_listed_alike and "shard" not in record and not tried_in(record):
                yield record


def latest_in(records: Iterable[SavedRecord], kind: CaseKind, owners: Collection[str]) -> LastVerdicts:
    """Read records that are latest first, until each owner has had a run that measured all its cases."""
    found: dict[tuple[str, str], LastVerdict] = {}
    waiting = set(owners)
    for record in records:
        met, unfinished = set[str](), set[str]()
        for verdict in (verdict for verdict in verdicts_in(record) if verdict.kind == kind):
            for path, failed in verdict.failed_for.items():
                if (owner := real_path(path)) not in waiting:
                    continue
                met.add(owner)
                if verdict.trials["of"]:
                    found.setdefault((owner, verdict.key), LastVerdict(record["run"], failed, verdict))
                else:
                    unfinished.add(owner)
        if _covers_its_owners(record):
            waiting -= _owning(record, kind, met) - unfinished
        if not waiting:
            break
    return found


def _covers_its_owners(record: SavedRecord) -> bool:
    """The owner of a compared task is the target, which may hold other skills than the one that was compared."""
    return not (is_partial(record) or has_other_cases(record) or change_in(record) or record["command"] == "compare")


def _owning(record: SavedRecord, kind: CaseKind, met: set[str]) -> set[str]:
    """Leave out the siblings of which a trigger run had only the few cases that a chosen skill took before."""
    triggers = triggers_in(record) if kind == "trigger case" else None
    return met & {real_path(row["path"]) for row in triggers["skills"]} if triggers else met


def since_last_run(run: Run, record: SavedRecord) -> SinceLastRun | None:
    """Compare a run's cases with the last run of each that had the same model and kind of trial."""
    pairs: list[tuple[CaseVerdict, LastVerdict]] = []
    verdicts = [verdict for verdict in verdicts_in(record) if verdict.trials["of"]]
    for kind in _COMPARABLE:
        if own := [verdict for verdict in verdicts if verdict.kind == kind]:
            owners = {owner for verdict in own for owner in verdict.failed_for}
            pairs += paired(own, last_verdicts(run, kind, owners, partial(has_same_trials, kind, record)))
    return changes_in(pairs) if pairs else None


def has_same_trials(kind: CaseKind, one: SavedRecord, other: SavedRecord) -> bool:
    """A run of 0.2.0 did not save its flags, and so is like no other."""

    def setting(record: SavedRecord) -> tuple[object, ...]:
        is_mid_session = kind == "trigger case" and bool(record.get("mid_session"))
        return record.get("trial_flags", {}).get(kind), record.get("effort"), is_mid_session

    return setting(one) == setting(other)


def paired(verdicts: Iterable[CaseVerdict], last: LastVerdicts) -> Iterator[tuple[CaseVerdict, LastVerdict]]:
    """Yield each case that was measured before, with the same prompt. It failed then if it did for any owner."""
    for verdict in verdicts:
        known = filter(None, (last.get((real_path(owner), verdict.key)) for owner in verdict.failed_for))
        before = max(known, key=lambda earlier: (earlier.failed, earlier.run), default=None)
        if before and before.verdict.prompt == verdict.prompt:
            yield verdict, before


def changes_in(pairs: Collection[tuple[CaseVerdict, LastVerdict]]) -> SinceLastRun:
    since = SinceLastRun(runs=sorted({before.run for _, before in pairs}), compared=len(pairs), fixed=[], broken=[])
    for now, before in pairs:
        if before.failed != any(now.failed_for.values()):
            case = ChangedCase(
                kind=now.kind, name=now.name, expected=now.expected, before=before.verdict.trials, now=now.trials
            )
            (since["fixed"] if before.failed else since["broken"]).append(case)
    return since
