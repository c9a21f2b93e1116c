"""The records that the store keeps, and the way to each kind of result, whichever command's record holds it."""

from collections.abc import Mapping
from typing import cast, get_args

from skillgauge.records.cases import AuditRecord, DraftRecord, OfflineAuditRecord
from skillgauge.records.change import ChangeResults
from skillgauge.records.common import LeftSkill, ModelRun, model_name
from skillgauge.records.compare import CompareRecord
from skillgauge.records.explain import ExplainRecord
from skillgauge.records.improve import ImproveRecord, RefineRecord, TuneRecord
from skillgauge.records.omitted import Omitted, picking_flags
from skillgauge.records.profile import ProfileRecord
from skillgauge.records.score import EvaluateRecord, Gap, LintRecord, ListingRecord, ScoreRecord, WatchRecord
from skillgauge.records.tasks import BenchmarkRecord, BenchmarkResults, RemovedParts
from skillgauge.records.trigger import Tried, TriggerRecord, TriggerResults
from skillgauge.records.usage import UsageRecord
from skillgauge.records.watch import Alarm

SavedRecord = (
    EvaluateRecord
    | TriggerRecord
    | BenchmarkRecord
    | ExplainRecord
    | CompareRecord
    | ProfileRecord
    | ImproveRecord
    | TuneRecord
    | RefineRecord
    | AuditRecord
    | DraftRecord
    | UsageRecord
)
# The store may also hold runs of other commands, which a later release has saved.
SAVED_COMMANDS = {name for kind in get_args(SavedRecord) for name in get_args(kind.__annotations__["command"])}


ResultRecord = SavedRecord | ScoreRecord | LintRecord | ListingRecord | OfflineAuditRecord


def evaluation_in(record: ResultRecord) -> EvaluateRecord | None:
    return record if record["command"] == "evaluate" or record["command"] == "watch" else None


def scores_in(record: ResultRecord) -> ScoreRecord | EvaluateRecord | None:
    return record if record["command"] == "score" else evaluation_in(record)


def gaps_in(record: ResultRecord) -> list[Gap]:
    return evaluation["not_measured"] if (evaluation := evaluation_in(record)) else []


def change_in(record: ResultRecord) -> ChangeResults | None:
    return cast(ChangeResults | None, record.get("change"))


def left_by_the_cap(record: ResultRecord) -> list[LeftSkill]:
    return cast(list[LeftSkill], record.get("left", []))


def removed_parts(results: ResultRecord | BenchmarkResults) -> RemovedParts | None:
    """Where there are any, the uplift is what those parts add, and not the skill's own."""
    return cast(RemovedParts | None, results.get("without"))


def alarms_in(record: ResultRecord) -> list[Alarm]:
    return cast(WatchRecord, record)["alarms"] if "alarms" in record else []


def triggers_in(record: ResultRecord) -> TriggerResults | None:
    if record["command"] == "trigger":
        return record
    return evaluation["trigger"] if (evaluation := evaluation_in(record)) else None


def models_in(record: ResultRecord | BenchmarkResults | TriggerResults) -> dict[str, SavedRecord]:
    """Return each model's own record by the model's name, or nothing for a run without --models."""
    models = cast(list[ModelRun], record.get("models", []))
    return {model_name(own): cast(SavedRecord, own) for own in models}


def has_other_cases(record: SavedRecord) -> bool:
    """Tell whether --cases kept some of the skills' own trigger cases out of a run."""
    return any(entry["by"] == "--cases" for entry in cast(list[Omitted], record.get("omitted", [])))


def tried_in(record: Mapping[str, object]) -> Tried:
    return cast(Tried, record.get("tried", {}))


def is_partial(record: Mapping[str, object]) -> bool:
    """Tell whether a run had only picked cases, or tried a prompt or a wording. It is no result of a skill then."""
    return bool(picking_flags(record) or tried_in(record))


def benchmark_in(record: ResultRecord) -> BenchmarkResults | None:
    if record["command"] == "benchmark":
        return record
    return evaluation["benchmark"] if (evaluation := evaluation_in(record)) else None
