"""Joining the shards of a run into the log that one run would have given."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import msgspec

from skillgauge.benchmark.command import merged_benchmark
from skillgauge.cases.load import load_suite
from skillgauge.catalog.discover import counting_the_rest, discover
from skillgauge.compare.command import merged_comparison
from skillgauge.experiment.execute import execute
from skillgauge.experiment.measure import Results
from skillgauge.experiment.models import distinct
from skillgauge.experiment.options import RunOptions
from skillgauge.experiment.plan import Plan, Summary
from skillgauge.experiment.run import Run
from skillgauge.explain.command import merged_explanation
from skillgauge.hosts import HOSTS
from skillgauge.profile.command import merged_profile
from skillgauge.records.common import DryRunRecord, Missing, Routing
from skillgauge.records.compare import CompareShardRecord
from skillgauge.records.explain import ExplainShardRecord
from skillgauge.records.grouping import grouped
from skillgauge.records.profile import ProfileShardRecord
from skillgauge.records.saved import SavedRecord
from skillgauge.records.scene import Project
from skillgauge.records.schemas import OUTPUTS
from skillgauge.records.tasks import BenchmarkShardRecord
from skillgauge.records.trigger import ShardOptions, TriggerRecord, TriggerShardRecord, TriggerShardRow
from skillgauge.settings.errors import BadInput, CannotMeasure
from skillgauge.settings.schemas import Json
from skillgauge.store.damage import DAMAGE
from skillgauge.store.migrations import upgrade_record
from skillgauge.text.host_names import host_of, host_title
from skillgauge.text.phrases import shown
from skillgauge.trigger.command import as_plan
from skillgauge.trigger.options import TriggerOptions
from skillgauge.trigger.plan import plan_triggers
from skillgauge.trigger.shards import plan_key, replayed

ShardRecord = TriggerShardRecord | BenchmarkShardRecord | CompareShardRecord | ProfileShardRecord | ExplainShardRecord
# These put the shards' rows together. A trigger run is planned again instead, since it also saves evidence.
_MERGERS: dict[str, Callable[[Sequence[Any]], Summary[Any]]] = {
    "benchmark": merged_benchmark,
    "explain": merged_explanation,
    "compare": merged_comparison,
    "profile": merged_profile,
}


def merge(files: Sequence[Path], path: Path | None, *, strict: bool = False) -> SavedRecord | DryRunRecord:
    """Return the whole run's log. A trigger merge reads the target, or `path`."""
    shards = sorted(map(_read, files), key=lambda shard: shard["shard"]["index"])
    _check_whole(shards)
    first = shards[0]

    def summarise(rows: Results) -> Summary[Any]:
        summary = _MERGERS[first["command"]](shards)
        del summary.log["shard"]
        return replace(summary, missing=list(_added_gaps(shards)))

    def plan_for(run: Run) -> Plan[Any]:
        run.measured_with = options.measured_with(first["model"], first["cli_version"])
        run.routing = cast(Routing, {key: value for key, value in first.items() if key in Routing.__annotations__})
        run.assumes_prices = any(shard.get("assumed_prices") for shard in shards)
        run.charge(sum(shard["cost_usd"] for shard in shards))
        if parts := [shard["shard"] for shard in shards if shard["command"] == "trigger"]:
            return _triggers(run, parts)
        return Plan(summarise=summarise)

    shows = first.get("names_only") is False
    options = RunOptions(
        host=host_of(first), show_descriptions=shows, model=first["model"], unattended=True, strict=strict
    )
    return execute(first["command"], Path(os.path.abspath(path or first["target"])), options, plan_for)


def _added_gaps(shards: Sequence[ShardRecord]) -> Iterator[Missing]:
    """Add up what the shards lack. Each of them names the same unreadable files, and so does the merged log."""
    gaps = [gap for shard in shards for gap in shard["gaps"] if gap["cause"] != "unreadable"]
    for alike in grouped(gaps, lambda gap: (gap["what"], gap["cause"], gap["reason"])).values():
        skills = distinct(gap["skills"] for gap in alike)
        yield {**alike[0], "count": sum(gap["count"] for gap in alike), "skills": skills}


def _read(file: Path) -> ShardRecord:
    try:
        record = json.loads(file.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise BadInput(f"{shown(file)} is not the JSON output of a shard: {error}") from error
    if not isinstance(record, dict) or record.get("command") not in ("trigger", *_MERGERS) or "shard" not in record:
        raise BadInput(f"{shown(file)} is not a shard; write one with `--shard I/N --format json`")
    try:
        with suppress(AttributeError, *DAMAGE):  # the check below says what is wrong
            upgrade_record(record)
        msgspec.convert(record, OUTPUTS[f"{record['command']}-shard"][0])
        if unknown := record["shard"].get("options", {}).keys() - ShardOptions.__annotations__.keys():
            raise msgspec.ValidationError(f"it has the option {min(unknown)}")
        if host_of(record) not in HOSTS:
            raise msgspec.ValidationError(f"it has the host {host_of(record)}")
    except msgspec.ValidationError as error:
        raise BadInput(f"{shown(file)} is damaged or from a newer release: {str(error)[:200]}") from error
    return cast(ShardRecord, record)


def _check_whole(records: Sequence[ShardRecord]) -> None:
    for what, found in (
        ("commands", {record["command"] for record in records}),
        ("hosts", set(map(host_of, records))),
        ("models", {record["model"] for record in records}),
        ("efforts", {record.get("effort") for record in records}),
        ("projects", {cast(Json, record["shard"]).get("options", {}).get("project") for record in records}),
        (f"versions of {host_title(host_of(records[0]))}", {record["cli_version"] for record in records}),
    ):
        if len(found) > 1:
            raise BadInput(f"the shards are from different {what}: {', '.join(sorted(map(str, found)))}")
    if len({record.get("names_only") for record in records}) > 1:
        raise BadInput("only some of the shards were measured with --show-descriptions")
    if len({record.get("mid_session", False) for record in records}) > 1:
        raise BadInput("only some of the shards were measured mid-session; run those again with --no-mid-session")
    if len({(record["shard"]["key"], record["shard"]["count"]) for record in records}) > 1:
        raise BadInput("the shards are not parts of one run: their skills, outputs, cases, options or counts differ")
    indexes, count = [record["shard"]["index"] for record in records], records[0]["shard"]["count"]
    for index in range(1, count + 1):
        if indexes.count(index) != 1:
            raise BadInput(f"shard {index}/{count} is {'given twice' if index in indexes else 'missing'}")


def _triggers(run: Run, shards: Sequence[TriggerShardRow]) -> Plan[TriggerRecord]:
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
    return as_plan(replayed(plan, shards))
