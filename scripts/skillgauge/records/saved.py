"""The records that the store keeps, and the results that several of them can hold."""

from typing import cast, get_args

from skillgauge.records.cases import AuditRecord, DraftRecord
from skillgauge.records.compare import CompareRecord
from skillgauge.records.improve import RefineRecord, TuneRecord
from skillgauge.records.omitted import Omitted
from skillgauge.records.profile import ProfileRecord
from skillgauge.records.score import EvaluateRecord, WatchRecord
from skillgauge.records.tasks import BenchmarkRecord, BenchmarkResults
from skillgauge.records.trigger import TriggerRecord, TriggerResults
from skillgauge.records.usage import UsageRecord
from skillgauge.records.watch import Alarm

SavedRecord = (
    EvaluateRecord
    | TriggerRecord
    | BenchmarkRecord
    | CompareRecord
    | ProfileRecord
    | TuneRecord
    | RefineRecord
    | AuditRecord
    | DraftRecord
    | UsageRecord
)
# The store may also hold runs of other commands, which a later release has saved.
SAVED_COMMANDS = {name for kind in get_args(SavedRecord) for name in get_args(kind.__annotations__["command"])}


def evaluation_in(record: SavedRecord) -> EvaluateRecord | None:
    return record if record["command"] == "evaluate" or record["command"] == "watch" else None


def alarms_in(record: SavedRecord) -> list[Alarm]:
    return cast(WatchRecord, record)["alarms"] if "alarms" in record else []


def triggers_in(record: SavedRecord) -> TriggerResults | None:
    if record["command"] == "trigger":
        return record
    return evaluation["trigger"] if (evaluation := evaluation_in(record)) else None


def on_each_model(record: SavedRecord) -> list[SavedRecord]:
    """Return each model's own record in a run with --models, or else the record itself."""
    return cast(list[SavedRecord], record.get("models", [record]))


def has_other_cases(record: SavedRecord) -> bool:
    """Tell whether --cases kept some of the skills' own trigger cases out of a run."""
    return any(entry["by"] == "--cases" for entry in cast(list[Omitted], record.get("omitted", [])))


def benchmark_in(record: SavedRecord) -> BenchmarkResults | None:
    if record["command"] == "benchmark":
        return record
    return evaluation["benchmark"] if (evaluation := evaluation_in(record)) else None
