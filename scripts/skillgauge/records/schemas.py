"""JSON Schemas, generated from the types of records and replies."""

from functools import cache

import msgspec

from skillgauge.records import (
    cases,
    compare,
    explain,
    history,
    improve,
    machine,
    profile,
    replies,
    score,
    tasks,
    trigger,
    usage,
)
from skillgauge.records.common import DryRunRecord
from skillgauge.records.evidence import ExportRecord, JudgeLine, TriggerLine
from skillgauge.records.watch import WatchErrorRecord
from skillgauge.settings.errors import BadInput, did_you_mean
from skillgauge.settings.schemas import INPUT_SCHEMAS, Json, input_schema

_WATCHED = (score.WatchRecord, WatchErrorRecord, DryRunRecord)
# An output is any one of its types.
OUTPUTS: dict[str, tuple[type, ...]] = {
    "lint": (score.LintRecord,),
    "score": (score.ScoreRecord,),
    "evaluate": (score.EvaluateRecord,),
    "evidence-export": (ExportRecord,),
    "evidence-line": (TriggerLine, JudgeLine),
    "listing": (score.ListingRecord,),
    "cases-list": (cases.CasesRecord,),
    "cases-convert": (cases.ConvertRecord,),
    "cases-draft": (cases.DraftRecord,),
    "cases-audit": (cases.AuditRecord, cases.OfflineAuditRecord),
    "cases-mine": (usage.MineRecord,),
    "usage": (usage.UsageRecord,),
    "trigger": (trigger.TriggerRecord,),
    "trigger-shard": (trigger.TriggerShardRecord,),
    "benchmark": (tasks.BenchmarkRecord,),
    "benchmark-shard": (tasks.BenchmarkShardRecord,),
    "explain": (explain.ExplainRecord, explain.ExplainModelsRecord),
    "explain-shard": (explain.ExplainShardRecord,),
    "compare": (compare.CompareRecord, compare.CompareModelsRecord),
    "compare-shard": (compare.CompareShardRecord,),
    "profile": (profile.ProfileRecord, profile.ProfileModelsRecord),
    "profile-shard": (profile.ProfileShardRecord,),
    "improve": (improve.ImproveRecord, improve.ImproveModelsRecord),
    "tune": (improve.TuneRecord,),
    "refine": (improve.RefineRecord,),
    "new": (improve.NewRecord,),
    "package": (improve.PackageRecord,),
    "watch": _WATCHED,
    "schedule-install": (machine.ScheduleInstallRecord,),
    "schedule-list": (machine.ScheduleListRecord,),
    "schedule-remove": (machine.ScheduleRemoveRecord,),
    "history": (history.HistoryRecord,),
    "history-compare": (history.HistoryCompareRecord,),
    "history-prune": (history.PruneRecord,),
    "report": (history.ReportRecord,),
    "doctor": (machine.DoctorRecord,),
    "dry-run": (DryRunRecord,),
}
_REPLIES = {name: reply for reply, name in replies.AGENTS.items()}
NAMES = (*OUTPUTS, *INPUT_SCHEMAS, *_REPLIES)


@cache
def schema(name: str) -> Json:
    """Return the schema of a command's output, of a file that users keep, or of an agent's reply."""
    name = "-".join(name.split())
    if name in INPUT_SCHEMAS:
        return input_schema(name)
    if name in _REPLIES:
        return _shape(_REPLIES[name], is_reply=True)
    if name not in OUTPUTS:
        raise BadInput(
            f'no schema is named "{name}"{did_you_mean(name, NAMES) or "; the names are " + ", ".join(NAMES)}'
        )
    shapes = [_shape(kind, is_reply=False) for kind in OUTPUTS[name]]
    if name == "watch":  # with several targets, it lists their records
        properties = {"schema_version": {"enum": [1]}, "command": {"enum": [name]}}
        properties_with_targets = {**properties, "targets": {"type": "array", "items": {"anyOf": shapes}}}
        shapes = [
            *shapes,
            {"type": "object", "properties": properties_with_targets, "required": list(properties_with_targets)},
        ]
    whole = shapes[0] if len(shapes) == 1 else {"type": "object", "anyOf": shapes}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **whole}


def _shape(kind: type, *, is_reply: bool) -> Json:
    """Write each definition out where it is used, since a tool's input schema cannot be a reference.

    A reply has exactly its keys, where an output may gain some in a later release.
    """
    (root,), definitions = msgspec.json.schema_components([kind], ref_template="{name}")

    def written_out(node: object) -> object:
        if isinstance(node, list):
            return list(map(written_out, node))
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            return defined(node["$ref"])
        return {key: written_out(value) for key, value in node.items()}

    def defined(name: str) -> Json:
        shape: Json = {key: written_out(value) for key, value in definitions[name].items() if key != "title"}
        if not is_reply:
            return shape
        # msgspec sorts the keys, and a model should give its reasons before its mark.
        properties = {key: shape["properties"][key] for key in getattr(replies, name).__annotations__}
        return shape | {"properties": properties, "required": list(properties), "additionalProperties": False}

    return defined(root["$ref"])
