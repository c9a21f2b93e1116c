"""Which saved runs a report shows, and what each of them is about."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast

from skillgauge.catalog.skill import SKILL_FILE, Skill
from skillgauge.history.runs import record_of, runs_around, skill_figures
from skillgauge.records.common import status_of
from skillgauge.records.overview import OpenAlarm, ReportTrendPoint, ShownResult, ShownRun, ShownScore, TrendAlarm
from skillgauge.records.saved import (
    SavedRecord,
    alarms_in,
    benchmark_in,
    evaluation_in,
    has_other_cases,
    on_each_model,
    triggers_in,
)
from skillgauge.records.watch import alarm_details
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
    """Choose, among runs that are latest first, those with a result that no later one replaces."""
    shown: dict[tuple[str, str], list[ShownResult]] = defaultdict(list)
    for run in runs:
        new = [result for result in _under(path, run.results) if _stands(result, shown[result.kind, result.path])]
        for result in new:
            shown[result.kind, result.path].append(result)
        if new:
            yield replace(run, results=new)


def _stands(result: ShownResult, later: Sequence[ShownResult]) -> bool:
    """A later result replaces this one if it is about a newer text, or had the same model and conditions.

    One that measured nothing replaces nothing, and nothing replaces the result that the score rests on.
    """
    if result.status == "unmeasured":
        return not later
    return result.is_basis or all(
        other.text_key == result.text_key and (other.model, other.conditions) != (result.model, result.conditions)
        for other in later
        if other.status != "unmeasured"
    )


def with_bases(runs: Iterable[ShownRun], scores: Mapping[str, ShownScore]) -> Iterator[ShownRun]:
    """Mark the trigger result that each score rests on, once: a run with --models also holds its models' own runs."""
    wanted = {}
    for path, score in scores.items():
        if (evidence := score.row["evidence"]["trigger"]) and evidence["cases"]:
            wanted[path] = (evidence["run"], evidence["cases"])
    for run in runs:
        results = []
        for result in run.results:
            is_basis = wanted.get(result.path) == (result.run, result.cases)
            if is_basis:
                del wanted[result.path]
            results.append(replace(result, is_basis=is_basis))
        yield replace(run, results=results)


def named(store: Store, run_ids: Sequence[int], path: Path | None) -> Iterator[ShownRun]:
    started = {run["id"]: run["started_at"] for run in recent_runs(store, None, ALL_RUNS)}
    for run_id in sorted(set(run_ids), reverse=True):
        record = record_of(store, run_id)
        if not has_view(record):
            raise BadInput(f"run {run_id} has no HTML view; `skillgauge history --show {run_id}` prints it")
        yield ShownRun(record=record, started_at=started[run_id], results=_under(path, _results(record)))


def latest_usage(store: Store, skills: Collection[Skill]) -> tuple[list[ShownRun], list[Skill]]:
    """Return the latest run of `usage` that covers each of some skills, and the skills that none covers.

    A run loses what it says of the user's other skills.
    """
    runs, left = [], list(skills)
    for run, record in usage_runs(store):
        if rows := rows_of(record, left):
            if record["target"] == claude_config_folder():  # it counted every use, so a skill with no row had none
                unmet = {skill: unused_row(skill) for skill in left if skill not in rows and skill.plugin}
                rows, record["skills"] = rows | unmet, [*record["skills"], *unmet.values()]
            names = {skill.listed_name for skill in rows}
            paths = {id(row): str(skill.folder) for skill, row in rows.items()}
            if len(paths) < len(record["skills"]):
                record["missing"] = [one for one in record["missing"] if one["similar"] in names]
                record["warnings"] = []
            record["skills"] = [{**row, "path": paths[id(row)]} for row in record["skills"] if id(row) in paths]
            runs.append(ShownRun(record=record, started_at=run["started_at"], results=[]))
        if not (left := [skill for skill in left if skill not in rows]):
            break
    return runs, left


def trends_of(runs: Sequence[ShownRun], still_open: Sequence[OpenAlarm]) -> dict[str, list[ReportTrendPoint]]:
    """Return each skill's figures in the latest of some runs, oldest first."""
    trends: dict[str, list[ReportTrendPoint]] = defaultdict(list)
    since = {found.alarm["key"]: found.since_run for found in still_open}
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
                    alarms=list(_trend_alarms(record, figures["path"], since)),
                    is_edited=False,
                    redescribed=None,
                )
                points.insert(0, point)
    _mark_edits(runs, {(point["run"], path): point for path, points in trends.items() for point in points})
    for points in trends.values():
        _drop_repeated_details(points)
    return trends


def _trend_alarms(record: SavedRecord, path: str, open_since: Mapping[str, int]) -> Iterator[TrendAlarm]:
    """An outage's alarm names no skill, and concerns them all."""
    for alarm in alarms_in(record):
        if alarm["path"] == path or alarm["kind"] == "unmeasured":
            is_open = alarm["key"] in open_since and open_since[alarm["key"]] <= record["run"]
            yield TrendAlarm(kind=alarm["kind"], text=alarm["text"], details=alarm_details(alarm), is_open=is_open)


def _drop_repeated_details(points: Sequence[ReportTrendPoint]) -> None:
    """An alarm repeats all that changed since the last good run. Leave each change with the run that first saw it."""
    said = set[str]()
    for point in (point for point in points if point["command"] == "watch"):
        before, said = said, {detail for alarm in point["alarms"] for detail in alarm["details"]}
        for alarm in point["alarms"]:
            alarm["details"] = [detail for detail in alarm["details"] if detail not in before]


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
        before, now = by_target.pop(record["target"], {}), {}
        for alarm in alarms_in(record):
            first = before.get(alarm["key"]) or OpenAlarm(alarm=alarm, since_run=record["run"])
            now[alarm["key"]] = replace(first, alarm={**first.alarm, "text": alarm["text"]})
        by_target[record["target"]] = now
    return list({key: one for alarms in by_target.values() for key, one in alarms.items()}.values())


def _under(path: Path | None, results: Iterable[ShownResult]) -> list[ShownResult]:
    return [one for one in results if not path or Path(one.path).is_relative_to(path)]


def _results(record: SavedRecord) -> Iterator[ShownResult]:
    run = record["run"]
    if evaluation := evaluation_in(record):
        for row in evaluation["skills"]:
            yield ShownResult(kind="score", path=row["path"], name=row["name"], run=run)
    yield from (result for own in on_each_model(record) for result in _measurements(own))
    about = partial(ShownResult, run=run, status=status_of(record), text_key=cast(str | None, record.get("text_key")))
    if record["command"] == "compare":
        yield about(kind="compare", path=record["target"], name=record["skill"])
    elif record["command"] in ("tune", "refine", "profile"):
        file = Path(record["file"] if record["command"] == "tune" else record["target"])
        path, name = (file.parent, file.parent.name) if file.name == SKILL_FILE else (file, None)
        yield about(kind=record["command"], path=str(path), name=name)


def _measurements(record: SavedRecord) -> Iterator[ShownResult]:
    """Yield the trigger and benchmark results of a run on one model."""
    triggers, benchmark = triggers_in(record), benchmark_in(record)
    about = partial(ShownResult, run=record["run"], model=record["model"])
    text_keys = {path: key for path, key, _ in _texts(record) if key}
    flags = {"other cases": has_other_cases(record), "mid-session": record.get("mid_session")}
    conditions = tuple(name for name, is_set in flags.items() if is_set)
    for row in triggers["skills"] if triggers else ():
        if status := row["status"]:
            result = about(kind="trigger", path=row["path"], name=row["name"], status=status, cases=row["cases"])
            yield replace(result, conditions=conditions, text_key=text_keys.get(row["path"]))
    for graded in benchmark["skills"] if benchmark else ():
        result = about(kind="benchmark", path=graded["path"], name=graded["name"], status=graded["status"])
        yield replace(result, text_key=graded["text_key"])
