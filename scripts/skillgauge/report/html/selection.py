"""Which saved runs a report shows, and what each of them is about."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from skillgauge.catalog.skill import SKILL_FILE
from skillgauge.settings.errors import BadInput
from skillgauge.settings.schemas import Json, result_of
from skillgauge.store.database import Store
from skillgauge.store.runs import ALL_RUNS, recent_runs, saved_record
from skillgauge.watch.history import part_of, record_of, runs_around, skill_figures

_COMMANDS = ("evaluate", "watch", "trigger", "benchmark", "compare", "tune", "refine", "profile")
_TREND_POINTS = 30


@dataclass(frozen=True, kw_only=True)
class Subject:
    """One kind of result about one path. `name` is None where the path is not a skill."""

    kind: str
    path: str
    name: str | None
    is_measured: bool = True


@dataclass(frozen=True, kw_only=True)
class Selection:
    """`records` are latest first, each with the subjects that it is shown for. `trends` are oldest first."""

    records: list[tuple[Json, list[Subject]]]
    trends: dict[str, list[Json]]


def has_view(record: Json) -> bool:
    return record["command"] in _COMMANDS and "shard" not in record and "run" in record


def latest(store: Store, path: Path) -> Selection:
    """Choose the latest run of each kind for each skill. One that measured nothing does not hide one that did."""
    records, seen = [], set[tuple[str, str, str | None, bool]]()
    trends: dict[str, list[Json]] = defaultdict(list)
    for record in _saved_around(store, [path]):
        _extend(trends, record)
        new = [
            one
            for one in _subjects(record)
            if Path(one.path).is_relative_to(path)
            and seen.isdisjoint((one.kind, one.path, one.name, state) for state in (True, one.is_measured))
        ]
        seen.update((one.kind, one.path, one.name, one.is_measured) for one in new)
        if new:
            records.append((record, new))
    return Selection(records=records, trends=trends)


def named(store: Store, run_ids: Sequence[int], path: Path | None) -> Selection:
    """Choose runs by id. Trends end with the last of them."""
    started = {run["id"]: run["started_at"] for run in recent_runs(store, None, ALL_RUNS)}
    records = []
    for run_id in sorted(set(run_ids), reverse=True):
        record = record_of(store, run_id) | {"started_at": started[run_id]}
        if not has_view(record):
            raise BadInput(f"run {run_id} has no HTML view; `skillgauge history --show {run_id}` prints it")
        records.append((record, [one for one in _subjects(record) if not path or Path(one.path).is_relative_to(path)]))
    trends: dict[str, list[Json]] = defaultdict(list)
    for record in _saved_around(store, [Path(record["target"]) for record, _ in records]):
        if record["run"] <= max(run_ids):
            _extend(trends, record)
    return Selection(records=records, trends=trends)


def _saved_around(store: Store, paths: Sequence[Path]) -> Iterator[Json]:
    for run in runs_around(store, paths):
        record = saved_record(store, run["id"])
        if record and has_view(record):
            yield record | {"started_at": run["started_at"]}


def _extend(trends: dict[str, list[Json]], record: Json) -> None:
    about = {key: record[key] for key in ("run", "command", "started_at", "model", "cli_version")}
    for figures in skill_figures(record):
        if len(points := trends[figures["path"]]) < _TREND_POINTS:
            points.insert(0, about | {key: figures[key] for key in ("score", "passed", "measured", "uplift")})


def _subjects(record: Json) -> Iterator[Subject]:
    command = record["command"]
    for row in record["skills"] if "gate" in record else ():
        yield Subject(kind="score", path=row["path"], name=row["name"])
    for kind in ("trigger", "benchmark"):
        for row in part_of(record, kind).get("skills", ()):
            if row["status"]:
                yield Subject(kind=kind, path=row["path"], name=row["name"], is_measured=row["status"] != "unmeasured")
    is_measured = result_of(record) != "unmeasured"
    if command == "compare":
        yield Subject(kind=command, path=record["target"], name=record["skill"], is_measured=is_measured)
    elif command in ("tune", "refine", "profile"):
        file = Path(record.get("file") or record["target"])
        path, name = (file.parent, file.parent.name) if file.name == SKILL_FILE else (file, None)
        yield Subject(kind=command, path=str(path), name=name, is_measured=is_measured)
