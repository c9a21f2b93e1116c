"""Joining the shards of a trigger run or a benchmark into the record that one run would have given."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from skillgauge.benchmark.job import benchmark_part
from skillgauge.cases.load import load_suite
from skillgauge.catalog.discover import discover
from skillgauge.runner.options import RunOptions, Shard
from skillgauge.runner.run import Run
from skillgauge.settings.errors import BadInput, CannotMeasure
from skillgauge.settings.files import shown
from skillgauge.settings.schemas import Json, new_record, schema, violation
from skillgauge.trigger.job import run_plan
from skillgauge.trigger.options import TriggerOptions
from skillgauge.trigger.plan import plan_triggers
from skillgauge.trigger.shards import plan_key, replay


def merge(files: Sequence[Path], path: Path | None) -> Json:
    """Return the whole run's record. A trigger merge reads the target, or `path`, and saves evidence."""
    records = sorted(map(_read, files), key=lambda record: record["shard"]["index"])
    first = records[0]
    for what, of in (("command", "commands"), ("model", "models"), ("cli_version", "versions of Claude Code")):
        if len(found := {str(record[what]) for record in records}) > 1:
            raise BadInput(f"the shards are from different {of}: {', '.join(sorted(found))}")
    if len({(record["shard"]["key"], record["shard"]["count"]) for record in records}) > 1:
        raise BadInput("the shards are not parts of one run: their skills, cases, options or counts differ")
    indexes = [record["shard"]["index"] for record in records]
    for index in range(1, first["shard"]["count"] + 1):
        if indexes.count(index) != 1:
            raise BadInput(
                f"shard {index}/{first['shard']['count']} is {'given twice' if index in indexes else 'missing'}"
            )
    root = Path(os.path.abspath(path or first["target"]))
    with Run(first["command"], root, RunOptions(model=first["model"], unattended=True)) as run:
        run.measured_with = {key: first[key] for key in ("model", "cli_version")}
        part = (
            _triggers(run, root, [record["shard"] for record in records])
            if first["command"] == "trigger"
            else _benchmark(records)
        )
        run.budget.charge(sum(record["cost_usd"] for record in records))
        return run.finish(new_record(first["command"], root) | part)


def _read(file: Path) -> Json:
    try:
        record = json.loads(file.read_bytes())
    except (OSError, ValueError) as error:
        raise BadInput(f"{shown(file)} is not the JSON output of a shard: {error}") from error
    if not isinstance(record, dict) or record.get("command") not in ("trigger", "benchmark") or "shard" not in record:
        raise BadInput(f"{shown(file)} is not a shard; write one with `--shard I/N --format json`")
    if problem := violation(record, schema(record["command"])) or violation(
        record, schema(f"{record['command']}-shard")
    ):
        raise BadInput(f"{shown(file)} is damaged or from a newer release: {problem[:200]}")
    return record


def _triggers(run: Run, root: Path, shards: Sequence[Json]) -> Json:
    first = shards[0]
    if not root.exists():
        raise BadInput(f"{root}: the shards' target is not here; give its folder with --target")
    target = discover(root)
    chosen = {Path(os.path.normpath(root / folder)) for folder in first["skills"]}
    target = replace(target, skills=tuple(skill for skill in target.skills if skill.folder in chosen))
    files = tuple(root / file for file in first["case_files"])
    options = TriggerOptions(case_files=files, shard=Shard(1, 1), **first["options"])
    plan = plan_triggers(run, target, load_suite(target, files), options)
    if run.halted:
        raise CannotMeasure(run.halted.reason)
    if plan_key(plan) != first["key"]:
        raise BadInput(
            f"the skills or cases in {shown(root)} are not the ones that the shards ran; check out that revision"
        )
    return run_plan(replace(plan, replayed=replay(plan, shards)))


def _benchmark(records: Sequence[Json]) -> Json:
    skills: dict[str, Json] = {}
    for record in records:
        for skill in record["skills"]:
            whole = skills.setdefault(os.path.relpath(skill["path"], record["target"]), skill | {"cases": []})
            whole["cases"] += skill["cases"]
    skipped = [case for record in records for case in record["skipped"]]
    return benchmark_part(list(skills.values()), skipped, records[0]["min_uplift"]) | {
        "warnings": records[0]["warnings"]
    }
