"""The records that the store keeps, and the results that several of them can hold."""

from typing import cast

from skillgauge.records.cases import AuditRecord, DraftRecord
from skillgauge.records.compare import CompareRecord
from skillgauge.records.improve import RefineRecord, TuneRecord
from skillgauge.records.profile import ProfileRecord
from skillgauge.records.score import EvaluateRecord, WatchRecord
from skillgauge.records.tasks import BenchmarkRecord, BenchmarkResults, BenchmarkSkillRow
from skillgauge.records.trigger import TriggerRecord, TriggerResults
from skillgauge.records.usage import UsageRecord
from skillgauge.records.watch import Alarm
from skillgauge.settings.phrases import counted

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


def evaluation_in(record: SavedRecord) -> EvaluateRecord | None:
    return record if record["command"] == "evaluate" or record["command"] == "watch" else None


def alarms_in(record: SavedRecord) -> list[Alarm]:
    return cast(WatchRecord, record)["alarms"] if "alarms" in record else []


def triggers_in(record: SavedRecord) -> TriggerResults | None:
    if record["command"] == "trigger":
        return record
    return evaluation["trigger"] if (evaluation := evaluation_in(record)) else None


def benchmark_in(record: SavedRecord) -> BenchmarkResults | None:
    if record["command"] == "benchmark":
        return record
    return evaluation["benchmark"] if (evaluation := evaluation_in(record)) else None


def why_no_verdict(record: SavedRecord) -> str | None:
    """Return why a benchmark or comparison that did not fail still shows nothing, or None if it has a verdict."""
    if record["command"] == "compare" and (record["status"], record["verdict"]) == ("pass", "inconclusive"):
        wins = record["wins"]
        why = "the wins could be chance" if wins["old"] or wins["new"] else "neither version won a prompt"
        return f"{why} (old won {wins['old']}, new won {wins['new']}, {wins['tie']} tied)"
    if record["command"] == "benchmark" and record["verdict"] == "pass":
        skills = record["skills"]
        on_each_model = (skill for one in record.get("models", ()) for skill in one["skills"])
        if {skill["uplift"]["verdict"] for skill in (*skills, *on_each_model)} == {"inconclusive"}:
            return f"none of {len(skills)} skills is shown to help or hurt" if skills[1:] else _why_open(skills[0])
    return None


def _why_open(skill: BenchmarkSkillRow) -> str:
    uplift = skill["uplift"]
    if uplift["mean"] is None:
        return "no case was measured in both arms"
    if uplift["low"] is None:
        return f"{counted(uplift['cases'], 'case')} cannot tell a difference from chance"
    return "the difference could be chance" if uplift["cases_to_settle"] else "the cases show next to no difference"
