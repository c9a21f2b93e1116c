"""Past runs: the list with each skill's trend, the difference between two, and pruning their outputs."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

from skillgauge.records.common import MeasuredWith, SkillRef
from skillgauge.records.history import (
    ComparedRun,
    Figures,
    HistoryCompareRecord,
    HistoryRecord,
    PruneRecord,
    RunRow,
    Trend,
)
from skillgauge.records.saved import SavedRecord, benchmark_in, evaluation_in, triggers_in, why_no_verdict
from skillgauge.records.trigger import measured
from skillgauge.settings.errors import BadInput
from skillgauge.store.database import Store
from skillgauge.store.outputs import output_folder
from skillgauge.store.runs import ALL_RUNS, recent_runs, records_since, saved_record
from skillgauge.store.trials import forget_trials_with

_OUTPUT_NAME = re.compile(r"[0-9a-f]{32}")


def history(store: Store, path: Path | None, names: tuple[str, ...], limit: int) -> HistoryRecord:
    """Return the latest runs, and for each skill its figures in them, oldest first."""
    path = path and Path(os.path.abspath(path))
    runs = list(islice(runs_around(store, [path]), limit)) if path else recent_runs(store, None, limit)
    trends: dict[str, Trend] = {}
    for run in reversed(runs):
        saved = saved_record(store, run["id"])
        run["no_verdict"] = why_no_verdict(saved) if saved else None
        for figures in skill_figures(saved) if saved and "models" not in saved else ():  # each model has its own run
            if (not names or figures["name"] in names) and (not path or Path(figures["path"]).is_relative_to(path)):
                setup = MeasuredWith(model=run["model"], cli_version=run["cli_version"])
                trend = trends.setdefault(figures["path"], Trend(name=figures["name"], path=figures["path"], points=[]))
                trend["points"].append({**figures, **setup, "id": run["id"], "started_at": run["started_at"]})
    record = HistoryRecord(schema_version=1, command="history", runs=runs, skills=list(trends.values()))
    return {**record, "target": str(path)} if path else record


def runs_around(store: Store, paths: Sequence[Path]) -> Iterator[RunRow]:
    """Yield the runs that concern some paths, latest first. A run on a whole plugin is also about each skill in it."""
    for run in recent_runs(store, None, ALL_RUNS):
        target = Path(run["target"])
        if any(target.is_relative_to(path) or path.is_relative_to(target) for path in paths):
            yield run


def record_of(store: Store, run_id: int) -> SavedRecord:
    if record := saved_record(store, run_id):
        return record
    raise BadInput(f"run {run_id} does not exist or never ended; `skillgauge history` lists the runs")


def skill_figures(record: SavedRecord) -> Iterable[Figures]:
    rows: dict[str, Figures] = {}

    def of(skill: SkillRef) -> Figures:
        blank = Figures(name=skill["name"], path=skill["path"], score=None, passed=None, measured=None, uplift=None)
        return rows.setdefault(skill["path"], blank)

    evaluation, triggers, benchmark = evaluation_in(record), triggers_in(record), benchmark_in(record)
    for scored in evaluation["skills"] if evaluation and evaluation["verdict"] != "unmeasured" else ():
        of(scored)["score"] = scored["score"]
        if problem := scored["load_problem"]:
            of(scored).update({"score": 0.0, "load_problem": problem})  # 0.1.0 saved another score
    for tried in triggers["skills"] if triggers else ():
        if tried["status"] in ("pass", "fail"):
            of(tried).update({"passed": tried["cases"]["passed"], "measured": measured(tried["cases"])})
    for graded in benchmark["skills"] if benchmark and "shard" not in record else ():
        of(graded)["uplift"] = graded["uplift"]["mean"]
    return rows.values()


def difference(store: Store, earlier: int, later: int) -> HistoryCompareRecord:
    """Return what differs between two runs: the set-up, each skill's figures, and the cases that flipped."""
    records = [record_of(store, run_id) for run_id in (earlier, later)]
    before, after = (
        {os.path.relpath(row["path"], record["target"]): row for row in skill_figures(record)} for record in records
    )
    old, new = (
        {(case["prompt"], case.get("scene"), case["expected"]): case for case in triggers["cases"]} if triggers else {}
        for triggers in map(triggers_in, records)
    )
    return {
        "schema_version": 1,
        "command": "history compare",
        "runs": [
            ComparedRun(
                run=one["run"],
                command=one["command"],
                target=one["target"],
                model=one["model"],
                cli_version=one["cli_version"],
            )
            for one in records
        ],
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
