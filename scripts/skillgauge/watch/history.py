"""Past runs: the list with each skill's trend, the difference between two, and pruning their outputs."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

from skillgauge.settings.errors import BadInput
from skillgauge.settings.schemas import Json, new_record
from skillgauge.store.database import Store
from skillgauge.store.outputs import output_folder
from skillgauge.store.runs import ALL_RUNS, recent_runs, records_since, saved_record

_OUTPUT_NAME = re.compile(r"[0-9a-f]{32}")


def history(store: Store, path: Path | None, names: tuple[str, ...], limit: int) -> Json:
    """Return the latest runs, and for each skill its figures in them, oldest first."""
    path = path and Path(os.path.abspath(path))
    runs = list(islice(runs_around(store, [path]), limit)) if path else recent_runs(store, None, limit)
    trends: dict[str, Json] = {}
    for run in reversed(runs):
        for figures in skill_figures(saved_record(store, run["id"]) or {}):
            if (not names or figures["name"] in names) and (not path or Path(figures["path"]).is_relative_to(path)):
                trend = trends.setdefault(
                    figures["path"], {"name": figures["name"], "path": figures["path"], "points": []}
                )
                trend["points"].append(
                    figures | {key: run[key] for key in ("id", "started_at", "model", "cli_version")}
                )
    return new_record("history", path) | {"runs": runs, "skills": list(trends.values())}


def runs_around(store: Store, paths: Sequence[Path]) -> Iterator[Json]:
    """Yield the runs that concern some paths, latest first. A run on a whole plugin is also about each skill in it."""
    for run in recent_runs(store, None, ALL_RUNS):
        target = Path(run["target"])
        if any(target.is_relative_to(path) or path.is_relative_to(target) for path in paths):
            yield run


def record_of(store: Store, run_id: int) -> Json:
    if record := saved_record(store, run_id):
        return record
    raise BadInput(f"run {run_id} does not exist or never ended; `skillgauge history` lists the runs")


def skill_figures(record: Json) -> Iterator[Json]:
    """Yield each skill's `score`, trigger cases `passed` of `measured`, and `uplift`. One not in the record is None."""
    command, rows = record.get("command"), dict[str, Json]()

    def put(skill: Json, **figures: object) -> None:
        blank = {
            "name": skill["name"],
            "path": skill["path"],
            **dict.fromkeys(("score", "passed", "measured", "uplift")),
        }
        rows[skill["path"]] = rows.get(skill["path"], blank) | figures

    for skill in record["skills"] if "gate" in record and record["verdict"] != "unmeasured" else ():
        put(skill, score=skill["score"])
    for skill in part_of(record, "trigger").get("skills", ()):
        if skill["status"] in ("pass", "fail"):
            put(skill, passed=skill["cases"]["passed"], measured=skill["cases"]["passed"] + skill["cases"]["failed"])
    for skill in part_of(record, "benchmark").get("skills", ()) if command and "shard" not in record else ():
        put(skill, uplift=skill["uplift"]["mean"])
    yield from rows.values()


def difference(store: Store, earlier: int, later: int) -> Json:
    """Return what differs between two runs: the set-up, each skill's figures, and the cases that flipped."""
    records = [record_of(store, run_id) for run_id in (earlier, later)]
    before, after = (
        {os.path.relpath(row["path"], record["target"]): row for row in skill_figures(record)} for record in records
    )
    old, new = (
        {(case["prompt"], case["expected"]): case for case in part_of(record, "trigger").get("cases", ())}
        for record in records
    )
    return new_record("history compare") | {
        "runs": [
            {key: record[key] for key in ("run", "command", "target", "model", "cli_version")} for record in records
        ],
        "skills": [
            {"name": (after.get(key) or before[key])["name"], "before": before.get(key), "after": after.get(key)}
            for key in before | after
        ],
        "flipped": [
            {name: case[name] for name in ("prompt", "expected", "status", "fired")}
            for key, case in new.items()
            if key in old and {case["status"], old[key]["status"]} == {"pass", "fail"}
        ],
    }


def prune(store: Store, days: int, *, dry_run: bool) -> Json:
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
    for folder in () if dry_run else old:
        shutil.rmtree(folder, ignore_errors=True)
    return new_record("history prune") | {"outputs": len(old), "bytes": size, "deleted": not dry_run}


def part_of(record: Json, command: str) -> Json:
    return record if record.get("command") == command else record.get(command) or {}
