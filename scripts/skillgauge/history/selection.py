"""Which saved runs a report shows, and what each of them is about."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast

from skillgauge.catalog.skill import SKILL_FILE, Skill
from skillgauge.history.runs import add_conclusion, record_of, runs_around, trend_points
from skillgauge.records.common import status_of
from skillgauge.records.history import RunRow
from skillgauge.records.overview import ReportTrendPoint, ShownAlarm, ShownResult, ShownRun, ShownScore, shown_alarm
from skillgauge.records.saved import (
    SavedRecord,
    alarms_in,
    benchmark_in,
    evaluation_in,
    has_other_cases,
    is_partial,
    models_in,
    removed_parts,
    triggers_in,
)
from skillgauge.settings.errors import BadInput
from skillgauge.settings.paths import claude_config_folder
from skillgauge.store.database import Store
from skillgauge.store.runs import ALL_RUNS, recent_runs, saved_record
from skillgauge.store.usage import rows_of, usage_runs
from skillgauge.text.host_names import host_of, model_on_host
from skillgauge.usage.command import unused_row

_SEARCHES = ("improve", "tune", "refine")
_COMMANDS = ("evaluate", "watch", "trigger", "benchmark", "explain", "compare", "profile", "usage", *_SEARCHES)
_TREND_POINTS = 30


def has_view(record: Mapping[str, object]) -> bool:
    return record["command"] in _COMMANDS and "shard" not in record and "run" in record and not is_partial(record)


def saved_around(store: Store, paths: Sequence[Path]) -> Iterator[ShownRun]:
    """Yield the runs that concern some paths and have a view, latest first."""
    for run in runs_around(store, paths):
        if (record := saved_record(store, run["id"])) and has_view(record):
            yield _shown(run, record, _results(record))


def _shown(row: RunRow, record: SavedRecord, results: Iterable[ShownResult]) -> ShownRun:
    add_conclusion(row, record)
    return ShownRun(row=row, record=record, results=list(results))


def latest(runs: Iterable[ShownRun], path: Path) -> Iterator[ShownRun]:
    """Choose, among runs that are latest first, those with a result that no later one replaces."""
    shown: dict[tuple[str, str, str], list[ShownResult]] = defaultdict(list)
    for run in runs:
        results = _under(path, run.results)
        new = [result for result in results if _stands(result, shown[result.kind, result.path, result.host])]
        for result in new:
            shown[result.kind, result.path, result.host].append(result)
        if new:
            yield replace(run, results=new)


def _stands(result: ShownResult, later: Sequence[ShownResult]) -> bool:
    """Tell whether a result is still worth showing beside the later ones of its kind.

    A later result replaces it if that is about a newer text, or had the same model and conditions. One that measured
    nothing replaces nothing, and nothing replaces the result that the score rests on.
    """
    if result.status == "unmeasured":
        return not later
    return result.is_basis or all(
        _is_same_text(other, result) and (other.model, other.conditions) != (result.model, result.conditions)
        for other in later
        if other.status != "unmeasured"
    )


def _is_same_text(one: ShownResult, other: ShownResult) -> bool:
    """Two trigger results are about the same text if only the body differs."""
    return one.text_key == other.text_key or (one.listing_key is not None and one.listing_key == other.listing_key)


def with_bases(runs: Iterable[ShownRun], scores: Mapping[str, ShownScore]) -> Iterator[ShownRun]:
    """Mark the trigger result that each score rests on.

    A run with --models repeats the results of its models' own runs, so only the first match is marked.
    """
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
    rows = {run["id"]: run for run in recent_runs(store, None, ALL_RUNS)}
    for run_id in sorted(set(run_ids), reverse=True):
        record = record_of(store, run_id)
        if not has_view(record):
            raise BadInput(f"run {run_id} has no HTML view; `skillgauge history --show {run_id}` prints it")
        yield _shown(rows[run_id], record, _under(path, _results(record)))


def latest_usage(store: Store, skills: Collection[Skill]) -> tuple[list[ShownRun], list[Skill]]:
    """Return the latest run of `usage` that covers each of some skills, and the skills that none covers.

    A report may be shared, so whatever a run says of the user's other skills is removed.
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
                record["missing"] = [row for row in record["missing"] if row["similar"] in names]
                record["warnings"] = []
            record["skills"] = [{**row, "path": paths[id(row)]} for row in record["skills"] if id(row) in paths]
            runs.append(_shown(run, record, []))
        if not (left := [skill for skill in left if skill not in rows]):
            break
    return runs, left


def trends_of(runs: Sequence[ShownRun], still_open: Mapping[str, ShownAlarm]) -> dict[str, list[ReportTrendPoint]]:
    """Return each skill's figures in the latest of some runs, oldest first."""
    trends: dict[str, list[ReportTrendPoint]] = defaultdict(list)
    for run in runs:
        for figures in trend_points(run.row, run.record):
            if len(points := trends[figures["path"]]) < _TREND_POINTS:
                point = ReportTrendPoint(
                    **figures,
                    command=run.record["command"],
                    mid_session=bool(run.record.get("mid_session")) if figures["measured"] else None,
                    alarms=list(_trend_alarms(run.record, figures["path"], still_open)),
                    is_edited=False,
                    redescribed=None,
                )
                points.insert(0, point)
    _mark_edits(runs, {(point["id"], path): point for path, points in trends.items() for point in points})
    for points in trends.values():
        _drop_repeated_details(points)
    return trends


def _trend_alarms(record: SavedRecord, path: str, still_open: Mapping[str, ShownAlarm]) -> Iterator[ShownAlarm]:
    """Yield a run's alarms about a skill. An outage's alarm names no skill, and so concerns them all."""
    for alarm in alarms_in(record):
        if alarm["path"] == path or alarm["kind"] == "unmeasured":
            since = still_open[alarm["key"]]["open_since"] if alarm["key"] in still_open else None
            yield shown_alarm(alarm, since if since and since <= record["run"] else None)


def _drop_repeated_details(points: Sequence[ReportTrendPoint]) -> None:
    """An alarm repeats all that changed since the last good run. Leave each change with the run that first saw it."""
    said = set[str]()
    for point in (point for point in points if point["command"] == "watch"):
        before, said = said, {detail for alarm in point["alarms"] for detail in alarm["details"]}
        for alarm in point["alarms"]:
            alarm["details"] = [detail for detail in alarm["details"] if detail not in before]


def _mark_edits(runs: Sequence[ShownRun], points: Mapping[tuple[int, str], ReportTrendPoint]) -> None:
    """Mark the points at which a skill's text differs from that of the last point before it that saved one."""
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


def open_alarms_of(runs: Sequence[ShownRun]) -> dict[str, ShownAlarm]:
    """Return, by key, the alarms that the last `watch` of each target left open, among runs that are latest first.

    Each has its latest text, and the details of the run that opened it.
    """
    by_target: dict[str, dict[str, ShownAlarm]] = {}
    for record in (run.record for run in reversed(runs) if "alarms" in run.record):
        before, now = by_target.pop(record["target"], {}), dict[str, ShownAlarm]()
        for alarm in alarms_in(record):
            first = before.get(alarm["key"]) or shown_alarm(alarm, record["run"])
            now[alarm["key"]] = {**first, "text": alarm["text"]}
        by_target[record["target"]] = now
    return {key: alarm for alarms in by_target.values() for key, alarm in alarms.items()}


def _under(path: Path | None, results: Iterable[ShownResult]) -> list[ShownResult]:
    return [result for result in results if not path or Path(result.path).is_relative_to(path)]


def _results(record: SavedRecord) -> Iterator[ShownResult]:
    for own in models_in(record).values() or [record]:
        yield from _results_on_one_model(own)


def _results_on_one_model(record: SavedRecord) -> Iterator[ShownResult]:
    evaluation, triggers, benchmark = evaluation_in(record), triggers_in(record), benchmark_in(record)
    for scored in evaluation["skills"] if evaluation else ():
        yield ShownResult(kind="score", path=scored["path"], name=scored["name"], run=record["run"])
    about = partial(ShownResult, run=record["run"], host=host_of(record), model=model_on_host(record))
    listed = ("names only",) if record.get("names_only") else ()
    flags = {"other cases": has_other_cases(record), "mid-session": record.get("mid_session")}
    conditions = (*listed, *(name for name, is_set in flags.items() if is_set))
    for row in triggers["skills"] if triggers else ():
        if status := row["status"]:
            result = about(kind="trigger", path=row["path"], name=row["name"], status=status, cases=row["cases"])
            text_key, listing_key = row.get("text_key"), row.get("listing_key")
            yield replace(result, conditions=conditions, text_key=text_key, listing_key=listing_key)
    # What some parts of a skill add is a kind of its own, so that nothing takes it for the skill's uplift.
    kind, parts = ("parts", removed["parts"]) if (removed := removed_parts(record)) else ("benchmark", [])
    for graded in benchmark["skills"] if benchmark else ():
        result = about(kind=kind, path=graded["path"], name=graded["name"], status=graded["status"])
        yield replace(result, conditions=(*listed, *parts), text_key=graded["text_key"])
    if record["command"] == "explain":
        # Real uses are a kind of their own, and are not on the run's model.
        kind, model = ("explain_real", None) if record["real"] else ("explain", model_on_host(record))
        for explained in record["skills"]:
            result = about(kind=kind, path=explained["path"], name=explained["name"], status=explained["status"])
            yield replace(result, model=model, text_key=explained["text_key"])
    about = partial(about, status=status_of(record), text_key=cast(str | None, record.get("text_key")))
    if record["command"] == "compare":
        yield about(kind="compare", path=record["target"], name=record["skill"])
    elif record["command"] == "improve":
        conditions = ("trim",) if record["trim"] else ()
        yield about(kind="improve", path=record["path"], name=record["name"], model=None, conditions=conditions)
    elif record["command"] == "tune" and "skills" in record:
        yield from (about(kind="tune", path=row["path"], name=row["name"], model=None) for row in record["skills"])
    elif record["command"] in ("tune", "refine", "profile"):
        file = Path(record["file"] if record["command"] == "tune" else record["target"])
        path, name = (file.parent, file.parent.name) if file.name == SKILL_FILE else (file, None)
        model = record["model"] if record["command"] == "profile" else None  # a search is replaced by any later one
        yield about(kind=record["command"], path=str(path), name=name, model=model)
