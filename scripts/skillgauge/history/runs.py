"""Past runs: the list with each skill's trend, the difference between two, and pruning their outputs."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import cast

from skillgauge.records.common import MeasuredWith, SkillRef
from skillgauge.records.conclusions import (
    NO_VERDICT,
    UNKNOWN_COMMAND,
    run_conclusion,
    score_conclusion,
    trigger_conclusion,
    uplift_conclusion,
)
from skillgauge.records.history import (
    ComparedRun,
    Figures,
    HistoryCompareRecord,
    HistoryRecord,
    PruneRecord,
    RunRow,
    ScoreBasis,
    Trend,
    TrendPoint,
)
from skillgauge.records.saved import (
    SAVED_COMMANDS,
    SavedRecord,
    benchmark_in,
    evaluation_in,
    has_other_cases,
    is_partial,
    removed_parts,
    triggers_in,
)
from skillgauge.records.score import ScoreRow
from skillgauge.records.trigger import Tally, measured
from skillgauge.settings.errors import BadInput
from skillgauge.store.database import Store
from skillgauge.store.outputs import output_folder
from skillgauge.store.runs import ALL_RUNS, recent_runs, records_since, saved_record
from skillgauge.store.trials import forget_trials_with
from skillgauge.text.host_names import host_of

_OUTPUT_NAME = re.compile(r"[0-9a-f]{32}")


def history(store: Store, path: Path | None, names: tuple[str, ...], limit: int) -> HistoryRecord:
    """Return the latest runs, and for each skill its figures in them, oldest first."""
    path = path and Path(os.path.abspath(path))
    runs = list(islice(runs_around(store, [path]), limit)) if path else recent_runs(store, None, limit)
    trends: dict[str, Trend] = {}
    for run in reversed(runs):
        saved = saved_record(store, run["id"])
        add_conclusion(run, saved)
        for point in trend_points(run, saved) if saved else ():
            if (not names or point["name"] in names) and (not path or Path(point["path"]).is_relative_to(path)):
                trend = trends.setdefault(point["path"], Trend(name=point["name"], path=point["path"], points=[]))
                trend["points"].append(point)
    record = HistoryRecord(schema_version=1, command="history", runs=runs, skills=list(trends.values()))
    return {**record, "target": str(path)} if path else record


def add_conclusion(run: RunRow, record: SavedRecord | None) -> None:
    """Complete a run's row with what only its record tells."""
    run["no_verdict"] = None
    if run["command"] not in SAVED_COMMANDS:
        run["conclusion"] = UNKNOWN_COMMAND
    elif record:
        run["conclusion"] = conclusion = run_conclusion(record)
        run["no_verdict"] = conclusion["reason"] if conclusion["label"] == NO_VERDICT else None
        if removed := removed_parts(record):
            run["without"] = removed["parts"]
        if "names_only" in record:
            run["names_only"] = record["names_only"]
        if record.get("real"):
            run["real"] = True


def trend_points(run: RunRow, record: SavedRecord) -> Iterator[TrendPoint]:
    """Yield each skill's point in a run.

    A run with --models has none, since each model's run is saved by itself. Nor has one that measured only a part.
    """
    setup = _setup_of(record)
    for figures in () if "models" in record or removed_parts(record) else skill_figures(record):
        yield {**figures, **setup, "id": run["id"], "started_at": run["started_at"]}


def _setup_of(record: SavedRecord) -> MeasuredWith:
    setup = MeasuredWith(model=record["model"], cli_version=record["cli_version"], host=host_of(record))
    return {**setup, "names_only": record["names_only"]} if "names_only" in record else setup


def runs_around(store: Store, paths: Sequence[Path]) -> Iterator[RunRow]:
    """Yield the runs that concern some paths, latest first. A run on a whole plugin is also about each skill in it."""
    for run in recent_runs(store, None, ALL_RUNS):
        target = Path(run["target"])
        if any(target.is_relative_to(path) or path.is_relative_to(target) for path in paths):
            yield run


def record_of(store: Store, run_id: int) -> SavedRecord:
    if record := saved_record(store, run_id):
        return record
    for run in recent_runs(store, None, ALL_RUNS):
        if run["id"] == run_id and run["command"] not in SAVED_COMMANDS:
            raise BadInput(f"run {run_id} is of the unknown command {run['command']!r}: {UNKNOWN_COMMAND['reason']}")
    raise BadInput(f"run {run_id} does not exist or never ended; `skillgauge history` lists the runs")


def skill_figures(record: SavedRecord) -> Iterable[Figures]:
    """Return each skill's figures in a run. What was not measured has a conclusion that says so, and no figure."""
    rows: dict[str, Figures] = {}

    def of(skill: SkillRef) -> Figures:
        name, path = skill["name"], skill["path"]
        blank = Figures(name=name, path=path, score=None, passed=None, measured=None, uplift=None, conclusions={})
        return rows.setdefault(path, blank)

    if "shard" in record or is_partial(record):  # it does not say how the whole skill did
        return ()
    evaluation, triggers, benchmark = evaluation_in(record), triggers_in(record), benchmark_in(record)
    tried_skills = [row for row in triggers["skills"] if row["status"]] if triggers else []
    tallies = {row["path"]: row["cases"] for row in tried_skills if row["status"] != "unmeasured"}
    for scored in evaluation["skills"] if evaluation and evaluation["verdict"] != "unmeasured" else ():
        of(scored)["score"], of(scored)["conclusions"]["score"] = scored["score"], score_conclusion(scored)
        if problem := scored["load_problem"]:
            of(scored).update({"score": 0.0, "load_problem": problem})
        elif basis := _basis(scored, tallies.get(scored["path"])):
            of(scored)["rests_on"] = basis
    for tried in tried_skills:
        of(tried)["conclusions"]["trigger"] = trigger_conclusion(tried)
        if cases := tallies.get(tried["path"]):
            of(tried).update({"passed": cases["passed"], "measured": measured(cases)})
            of(tried)["other_cases"] = has_other_cases(record)
    min_uplift = benchmark["min_uplift"] if benchmark else None
    for graded in benchmark["skills"] if benchmark else ():
        of(graded)["conclusions"]["benchmark"] = uplift_conclusion(graded, min_uplift)
        if graded["status"] != "unmeasured":
            of(graded)["uplift"] = graded["uplift"]["mean"]
    return rows.values()


def _basis(row: ScoreRow, measured_now: Tally | None) -> ScoreBasis | None:
    """Return the trigger result that a score rests on. A stale pass no longer counts, but a stale failure does."""
    evidence = row["evidence"]["trigger"]
    if not evidence or not (cases := evidence["cases"]) or (evidence["state"] == "stale" and "K1" not in row["floors"]):
        return None
    return ScoreBasis(
        passed=cases["passed"], measured=measured(cases), model=evidence["model"], is_earlier=cases != measured_now
    )


def difference(store: Store, earlier: int, later: int) -> HistoryCompareRecord:
    """Return what differs between two runs: the set-up, each skill's figures, and the cases that flipped."""
    records = [record_of(store, run_id) for run_id in (earlier, later)]
    are_alike = _parts_measured(records[0]) == _parts_measured(records[1])
    before, after = (
        {os.path.relpath(row["path"], record["target"]): row for row in skill_figures(record)}
        if are_alike or not removed_parts(record)
        else {}
        for record in records
    )
    old, new = (
        {(case["prompt"], case.get("scene"), case["expected"]): case for case in triggers["cases"]} if triggers else {}
        for triggers in map(triggers_in, records)
    )
    return {
        "schema_version": 1,
        "command": "history compare",
        "runs": list(map(_compared, records)),
        "skills": [
            {"name": row["name"], "before": before.get(key), "after": after.get(key)}
            for key, row in (before | after).items()
        ],
        "flipped": [
            {"prompt": case["prompt"], "expected": case["expected"], "status": case["status"], "fired": case["fired"]}
            for key, case in new.items()
            if key in old and {case["status"], old[key]["status"]} == {"pass", "fail"}
        ],
    }


def _parts_measured(record: SavedRecord) -> set[tuple[str, str]]:
    """Return what --without left out, each part with its skill's name."""
    removed = removed_parts(record)
    return {(row["name"], part) for row in skill_figures(record) for part in removed["parts"]} if removed else set()


def _compared(record: SavedRecord) -> ComparedRun:
    about = {"run": record["run"], "command": record["command"], "target": record["target"]}
    run = cast(ComparedRun, {**about, **_setup_of(record)})
    if removed := removed_parts(record):
        run["without"] = removed["parts"]
    return run


def prune(store: Store, days: int, *, dry_run: bool) -> PruneRecord:
    """Delete task outputs older than some days that no later run uses. Runs, scores and baselines stay."""
    cutoff = datetime.now(UTC) - timedelta(days=days)
    in_use = {
        name
        for text in records_since(store, cutoff.isoformat(timespec="seconds"))
        for name in _OUTPUT_NAME.findall(text)
    }
    folders = output_folder().iterdir() if output_folder().is_dir() else ()
    old = [folder for folder in folders if folder.name not in in_use and folder.stat().st_mtime < cutoff.timestamp()]
    size = sum(file.stat().st_size for folder in old for file in folder.rglob("*") if file.is_file())
    if not dry_run:
        forget_trials_with(store, [folder.name for folder in old])
        for folder in old:
            shutil.rmtree(folder, ignore_errors=True)
    return {"schema_version": 1, "command": "history prune", "outputs": len(old), "bytes": size, "deleted": not dry_run}
