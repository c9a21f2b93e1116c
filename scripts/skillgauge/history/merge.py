"""Joining the shards of a trigger run or a benchmark into the record that one run would have given."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import cast

import msgspec

from skillgauge.benchmark.summary import benchmark_results
from skillgauge.cases.load import load_suite
from skillgauge.catalog.discover import counting_the_rest, discover
from skillgauge.experiment.execute import Plan, conduct
from skillgauge.experiment.options import RunOptions
from skillgauge.experiment.run import Run
from skillgauge.records.common import DryRunRecord, Routing, label_of, labelled
from skillgauge.records.scene import Project
from skillgauge.records.tasks import BenchmarkRecord, BenchmarkShardRecord, GradedSkill
from skillgauge.records.trigger import ShardOptions, TriggerRecord, TriggerShardRecord, TriggerShardRow
from skillgauge.settings.errors import BadInput, CannotMeasure
from skillgauge.settings.schemas import Json
from skillgauge.store.damage import DAMAGE
from skillgauge.store.migrations import upgrade_record
from skillgauge.text.phrases import shown
from skillgauge.trigger.command import trigger_record
from skillgauge.trigger.options import TriggerOptions
from skillgauge.trigger.plan import plan_triggers
from skillgauge.trigger.shards import plan_key, replay

ShardRecord = TriggerShardRecord | BenchmarkShardRecord


def merge(files: Sequence[Path], path: Path | None) -> TriggerRecord | BenchmarkRecord | DryRunRecord:
    """Return the whole run's record. A trigger merge reads the target, or `path`, and saves evidence."""
    records = sorted(map(_read, files), key=lambda record: record["shard"]["index"])
    _check_whole(records)
    first = records[0]

    def joined(run: Run) -> TriggerRecord | BenchmarkRecord:
        run.measured_with = {"model": first["model"], "cli_version": first["cli_version"]}
        run.routing = cast(Routing, {key: value for key, value in first.items() if key in Routing.__annotations__})
        run.charge(sum(record["cost_usd"] for record in records))
        if shards := [record["shard"] for record in records if record["command"] == "trigger"]:
            return _triggers(run, shards)
        return _benchmark(run, [record for record in records if record["command"] == "benchmark"])

    root, options = Path(os.path.abspath(path or first["target"])), RunOptions(model=first["model"], unattended=True)
    return conduct(first["command"], root, options, lambda run: Plan(estimates=list, measure=lambda: joined(run)))


def _read(file: Path) -> ShardRecord:
    try:
        record = json.loads(file.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise BadInput(f"{shown(file)} is not the JSON output of a shard: {error}") from error
    if not isinstance(record, dict) or record.get("command") not in ("trigger", "benchmark") or "shard" not in record:
        raise BadInput(f"{shown(file)} is not a shard; write one with `--shard I/N --format json`")
    try:
        with suppress(AttributeError, *DAMAGE):  # the check below says what is wrong
            upgrade_record(record)
        msgspec.convert(record, TriggerShardRecord if record["command"] == "trigger" else BenchmarkShardRecord)
        if unknown := record["shard"].get("options", {}).keys() - ShardOptions.__annotations__.keys():
            raise msgspec.ValidationError(f"it has the option {min(unknown)}")
    except msgspec.ValidationError as error:
        raise BadInput(f"{shown(file)} is damaged or from a newer release: {str(error)[:200]}") from error
    return cast(ShardRecord, record)


def _check_whole(records: Sequence[ShardRecord]) -> None:
    for what, found in (
        ("commands", {record["command"] for record in records}),
        ("models", {record["model"] for record in records}),
        ("efforts", {record.get("effort") for record in records}),
        ("projects", {cast(Json, record["shard"]).get("options", {}).get("project") for record in records}),
        ("versions of Claude Code", {record["cli_version"] for record in records}),
    ):
        if len(found) > 1:
            raise BadInput(f"the shards are from different {what}: {', '.join(sorted(map(str, found)))}")
    if len({(record["shard"]["key"], record["shard"]["count"]) for record in records}) > 1:
        raise BadInput("the shards are not parts of one run: their skills, cases, options or counts differ")
    indexes, count = [record["shard"]["index"] for record in records], records[0]["shard"]["count"]
    for index in range(1, count + 1):
        if indexes.count(index) != 1:
            raise BadInput(f"shard {index}/{count} is {'given twice' if index in indexes else 'missing'}")


def _triggers(run: Run, shards: Sequence[TriggerShardRow]) -> TriggerRecord:
    first, root = shards[0], run.target
    if not root.exists():
        raise BadInput(f"{root}: the shards' target is not here; give its folder with --target")
    target = discover(root, components=True)
    chosen = {Path(os.path.normpath(root / folder)) for folder in first["skills"]}
    part = replace(target, skills=tuple(skill for skill in target.skills if skill.folder in chosen))
    target = counting_the_rest(target, part, "the shards' PATH, --skill or --since")
    files = tuple(root / file for file in first["case_files"])
    given = first["options"]
    options = TriggerOptions(
        case_files=files,
        threshold=given["threshold"],
        runs=given["runs"],
        max_turns=given["max_turns"],
        with_installed=given["with_installed"],
        allow_tools=tuple(given.get("allow_tools", ())),
    )
    # These two decide which cases the shards skipped. Every trial is replayed, so nothing runs and no file is needed.
    project = Project(files={}) if given.get("project") else None
    run.options = replace(run.options, trust=given.get("trust", False), no_sandbox=True, project=project)
    plan = plan_triggers(run, target, load_suite(target, files), options, recall_misrouted=False)
    if run.halted:
        raise CannotMeasure(run.halted.reason)
    if plan_key(plan) != first["key"]:
        raise BadInput(
            f"the skills or cases in {shown(root)} are not the ones that the shards ran; check out that revision"
        )
    return trigger_record(replace(plan, replayed=replay(plan, shards)))


def _benchmark(run: Run, records: Sequence[BenchmarkShardRecord]) -> BenchmarkRecord:
    skills: dict[str, GradedSkill] = {}
    for record in records:
        for skill in record["skills"]:
            empty = GradedSkill(name=skill["name"], path=skill["path"], text_key=skill["text_key"], cases=[])
            empty = labelled(empty, label_of(skill))
            skills.setdefault(os.path.relpath(skill["path"], record["target"]), empty)["cases"] += skill["cases"]
    skipped = [case for record in records for case in record["skipped"]]
    results = benchmark_results(list(skills.values()), skipped, records[0]["min_uplift"], records[0]["warnings"])
    more = {"omitted": records[0].get("omitted", []), "judge_model": records[0].get("judge_model")}
    return cast(BenchmarkRecord, {**run.head(), "command": "benchmark", **results, **more})
