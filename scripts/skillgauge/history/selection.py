"""Which saved runs a report shows, and what each of them is about."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from skillgauge.catalog.skill import SKILL_FILE, Skill
from skillgauge.history.runs import record_of, runs_around, skill_figures
from skillgauge.records.common import status_of
from skillgauge.records.overview import OpenAlarm, ReportTrendPoint, ShownResult, ShownRun
from skillgauge.records.saved import SavedRecord, alarms_in, benchmark_in, evaluation_in, triggers_in
from skillgauge.settings.errors import BadInput
from skillgauge.settings.paths import claude_config_folder
from skillgauge.store.database import Store
from skillgauge.store.runs import ALL_RUNS, recent_runs, saved_record
from skillgauge.store.usage import rows_of, usage_runs
from skillgauge.usage.command import unused_row

_COMMANDS = ("evaluate", "watch", "trigger", "benchmark", "compare", "tune", "refine", "profile", "usage")
_TREND_POINTS = 30


def has_view(record: Mapping[str, object]) -> bool:
    return record["command"] in _COMMANDS and "shard" not in record and "run" in record


def saved_around(store: Store, paths: Sequence[Path]) -> Iterator[ShownRun]:
    """Yield the runs that concern some paths and have a view, latest first."""
    for run in runs_around(store, paths):
        if (record := saved_record(store, run["id"])) and has_view(record):
            yield ShownRun(record=record, started_at=run["started_at"], results=list(_results(record)))


def latest(runs: Iterable[ShownRun], path: Path) -> Iterator[ShownRun]:
    """Choose the latest run of each kind for each skill. One that measured nothing does not hide one that did."""
    seen = set[ShownResult]()
    for run in runs:
        new = [one for one in _under(path, run.results) if seen.isdisjoint((one, replace(one, is_measured=True)))]
        seen.update(new)
        if new:
            yield replace(run, results=new)


def named(store: Store, run_ids: Sequence[int], path: Path | None) -> Iterator[ShownRun]:
    started = {run["id"]: run["started_at"] for run in recent_runs(store, None, ALL_RUNS)}
    for run_id in sorted(set(run_ids), reverse=True):
        record = record_of(store, run_id)
        if not has_view(record):
            raise BadInput(f"run {run_id} has no HTML view; `skillgauge history --show {run_id}` prints it")
        yield ShownRun(record=record, started_at=started[run_id], results=_under(path, _results(record)))


def latest_usage(store: Store, skills: Collection[Skill]) -> Iterator[ShownRun]:
    """Yield the latest run of `usage` that covers any of some skills, without what it says of the user's others."""
    for run, record in usage_runs(store):
        if rows := rows_of(record, skills):
            if record["target"] == claude_config_folder():  # it counted every use, so a skill with no row had none
                unmet = {skill: unused_row(skill) for skill in skills if skill not in rows and skill.plugin}
                rows, record["skills"] = rows | unmet, [*record["skills"], *unmet.values()]
            names = {skill.listed_name for skill in rows}
            paths = {id(row): str(skill.folder) for skill, row in rows.items()}
            if len(paths) < len(record["skills"]):
                record["missing"] = [one for one in record["missing"] if one["similar"] in names]
                record["warnings"] = []
            record["skills"] = [{**row, "path": paths[id(row)]} for row in record["skills"] if id(row) in paths]
            yield ShownRun(record=record, started_at=run["started_at"], results=[])
            return


def trends_of(runs: Sequence[ShownRun]) -> dict[str, list[ReportTrendPoint]]:
    """Return each skill's figures in the latest of some runs, oldest first."""
    trends: dict[str, list[ReportTrendPoint]] = defaultdict(list)
    for run in runs:
        record = run.record
        for figures in () if "models" in record else skill_figures(record):
            if len(points := trends[figures["path"]]) < _TREND_POINTS:
                point = ReportTrendPoint(
                    **figures,
                    id=record["run"],
                    run=record["run"],
                    command=record["command"],
                    started_at=run.started_at,
                    model=record["model"],
                    cli_version=record["cli_version"],
                    mid_session=bool(record.get("mid_session")) if figures["measured"] else None,
                    alarms=[one["kind"] for one in alarms_in(record) if one["path"] == figures["path"]],
                    is_edited=False,
                    redescribed=None,
                )
                points.insert(0, point)
    _mark_edits(runs, {(point["run"], path): point for path, points in trends.items() for point in points})
    return trends


def _mark_edits(runs: Sequence[ShownRun], points: Mapping[tuple[int, str], ReportTrendPoint]) -> None:
    """Hold each point's text against that of the last point before it that saved one."""
    keys, descriptions = dict[str, str](), dict[str, str]()
    for record in (run.record for run in reversed(runs)):
        for path, key, description in _texts(record):
            if point := points.get((record["run"], path)):
                if key and keys.get(path, key) != key:
                    point["is_edited"] = True
                if description is not None and descriptions.get(path, description) != description:
                    point["redescribed"] = (descriptions[path], description)
                keys |= {path: key} if key else {}
                descriptions |= {} if description is None else {path: description}


def _texts(record: SavedRecord) -> Iterator[tuple[str, str | None, str | None]]:
    """Yield a skill's path, and the key of its text and its description as far as a result has them."""
    for part in (evaluation_in(record), benchmark_in(record)):
        yield from ((row["path"], row["text_key"], None) for row in (part["skills"] if part else ()))
    if triggers := triggers_in(record):
        yield from ((row["path"], row.get("text_key"), row.get("description")) for row in triggers["skills"])


def open_alarms_of(runs: Sequence[ShownRun]) -> list[OpenAlarm]:
    """Return what the last `watch` of each target left open, among runs that are latest first."""
    by_target: dict[str, dict[str, OpenAlarm]] = {}
    for record in (run.record for run in reversed(runs) if "alarms" in run.record):
        since = {key: one.since_run for key, one in by_target.pop(record["target"], {}).items()}
        by_target[record["target"]] = {
            one["key"]: OpenAlarm(alarm=one, since_run=since.get(one["key"], record["run"]))
            for one in alarms_in(record)
        }
    return list({key: one for alarms in by_target.values() for key, one in alarms.items()}.values())


def _under(path: Path | None, results: Iterable[ShownResult]) -> list[ShownResult]:
    return [one for one in results if not path or Path(one.path).is_relative_to(path)]


def _results(record: SavedRecord) -> Iterator[ShownResult]:
    if evaluation := evaluation_in(record):
        yield from (ShownResult(kind="score", path=row["path"], name=row["name"]) for row in evaluation["skills"])
    for kind, part in (("trigger", triggers_in(record)), ("benchmark", benchmark_in(record))):
        for row in part["skills"] if part else ():
            if status := row["status"]:
                yield ShownResult(kind=kind, path=row["path"], name=row["name"], is_measured=status != "unmeasured")
    is_measured = status_of(record) != "unmeasured"
    if record["command"] == "compare":
        yield ShownResult(kind="compare", path=record["target"], name=record["skill"], is_measured=is_measured)
    elif record["command"] in ("tune", "refine", "profile"):
        file = Path(record["file"] if record["command"] == "tune" else record["target"])
        path, name = (file.parent, file.parent.name) if file.name == SKILL_FILE else (file, None)
        yield ShownResult(kind=record["command"], path=str(path), name=name, is_measured=is_measured)
