"""What a result shows, as the word and the colour that every view gives it. Pure.

A record's status gives the exit code, and flags such as --gate and --fail-on can make that a pass. A conclusion is what
was found. It is good only where something was measured and shown to be good.
"""

from collections.abc import Iterator
from typing import Any, Literal, TypedDict, cast

from skillgauge.records.common import Missing, status_of
from skillgauge.records.compare import CompareRecord
from skillgauge.records.omitted import picking_flags
from skillgauge.records.saved import SavedRecord, tried_in
from skillgauge.records.score import EvaluateRecord, ScoreRecord, ScoreRow, errors_outside
from skillgauge.records.tasks import BenchmarkRecord, BenchmarkResults, BenchmarkSkillRow
from skillgauge.records.trigger import TriggerRecord, TriggerResults, TriggerSkillRow, measured
from skillgauge.records.usage import UsageRecord
from skillgauge.text.phrases import counted

Tone = Literal["good", "bad", "warn", "plain"]
NOT_MEASURED, NO_VERDICT, TRIGGERS_FAIL = "not measured", "No verdict", "triggers fail"

ONLY_SOME = "only some of the cases were run"
HINDERED = "the loss mostly goes away without the cases in which the test set-up got in the way"
NO_TRIGGERS, _SOME_TRIGGERS = "triggers not measured", "triggers partly measured"
_INCOMPLETE, _BLOCKED = "pass, not fully measured", "not measured, the test set-up got in the way"
_COMPARED: dict[str, tuple[str, Tone]] = {
    "new": ("pass", "good"),
    "leans-new": ("not proven, new looks better", "plain"),
    "leans-old": ("not proven, old looks better", "bad"),
    "old": ("old is better", "bad"),
}
# The JSON of `history` has these labels under other names, which scripts match on.
_JSON_LABELS = {
    **dict.fromkeys((NO_TRIGGERS, _SOME_TRIGGERS), "provisional"),
    **dict.fromkeys((f"below, {NO_TRIGGERS}", f"below, {_SOME_TRIGGERS}"), "below, provisional"),
    _INCOMPLETE: "pass, provisional",
    _BLOCKED: "not measured, hindered",
    "limited to 89": "held down",
    _COMPARED["leans-new"][0]: "leans new",
    _COMPARED["leans-old"][0]: "leans old",
}


class Conclusion(TypedDict):
    """What a result shows. `label` is for people, and any part of it after a comma qualifies the rest."""

    label: str
    tone: Tone
    reason: str | None


UNKNOWN_COMMAND = Conclusion(
    label="from a later release", tone="plain", reason="update skillgauge to read what its command saved"
)


def _concluded(label: str, tone: Tone, reason: str | None = None) -> Conclusion:
    return {"label": label, "tone": tone, "reason": reason}


def with_json_labels(value: Any) -> Any:
    """Return a record with each conclusion in it labelled as JSON has it."""
    if isinstance(value, dict) and value.keys() == Conclusion.__required_keys__:
        return {**value, "label": _JSON_LABELS.get(value["label"], value["label"])}
    if isinstance(value, dict):
        return {key: with_json_labels(part) for key, part in value.items()}
    return list(map(with_json_labels, value)) if isinstance(value, list) else value


def score_conclusion(row: ScoreRow) -> Conclusion:
    """Return what a score shows. A skill that a low gate lets through is still named for its failures."""
    if row["load_problem"]:
        return _concluded("does not load", "bad")
    trigger = row["evidence"]["trigger"]
    missing = _SOME_TRIGGERS if trigger and trigger["cases"] and trigger["state"] != "stale" else NO_TRIGGERS
    if not row["meets_gate"]:
        return _concluded(f"below, {missing}" if row["provisional"] else "below", "bad")
    if "K1" in row["floors"]:
        return _concluded(TRIGGERS_FAIL, "bad")
    if row["floors"]:
        return _concluded("limited to 89", "bad")
    if not row.get("published", True):
        return _concluded("not published", "warn")
    return _concluded(missing, "warn") if row["provisional"] else _concluded("pass", "good")


def trigger_conclusion(row: TriggerSkillRow) -> Conclusion:
    if row["status"] == "fail":
        return _concluded("fail", "bad")
    if row["status"] == "pass":
        return _concluded(_INCOMPLETE, "warn") if row["provisional"] else _concluded("pass", "good")
    return _concluded(NOT_MEASURED, "warn")


def has_rates(row: TriggerSkillRow) -> bool:
    """Tell whether a skill's figures mean anything. On negative cases alone, one that never fires would be perfect."""
    return row["status"] == "fail" or measured(row["positives"]) > 0


def uplift_conclusion(row: BenchmarkSkillRow, min_uplift: float | None) -> Conclusion:
    """Return what a benchmark shows. The row's `status` decides first, since its `uplift` may rest on too few cases."""
    uplift = row["uplift"]
    if row["handicapped"]:
        return _concluded(_BLOCKED, "warn", HINDERED)
    if row["status"] == "unmeasured" and 0 < uplift["cases"] == len(row["cases"]):
        return _concluded(NOT_MEASURED, "warn", ONLY_SOME)
    if row["status"] == "unmeasured" or uplift["mean"] is None:
        why = f"{uplift['cases']} of {counted(len(row['cases']), 'case')} could be measured with and without the skill"
        return _concluded(NOT_MEASURED, "warn", why)
    if uplift["verdict"] == "hurts":
        return _concluded("hurts", "bad")
    if row["status"] == "fail":
        why = f"that is below --min-uplift, {100 * (min_uplift or 0):+g} points"
        return _concluded("below --min-uplift", "bad", why)
    if uplift["verdict"] == "helps":
        return _concluded("helps", "good")
    if uplift["low"] is None:
        why = f"{counted(uplift['cases'], 'case')} cannot tell a difference from chance"
    else:
        why = "the difference could be chance" if uplift["cases_to_settle"] else "the cases show next to no difference"
    return _concluded(NO_VERDICT, "plain", why)


def outdated(conclusion: Conclusion, change: str | None) -> Conclusion:
    """Mark a conclusion about a skill that has changed since. A failure stays bad, and any other is a warning."""
    if change is None:
        return conclusion
    tone: Tone = "bad" if conclusion["tone"] == "bad" else "warn"
    return {**conclusion, "label": f"{conclusion['label']}, {change}", "tone": tone}


def run_conclusion(record: SavedRecord | ScoreRecord) -> Conclusion:
    """Return what a whole run shows. A failure and an unmeasured run are named as their exit codes are."""
    status = status_of(record)
    if tried_in(record) and status != "unmeasured":
        return _concluded(f"{status}, only tried", "bad" if status == "fail" else "plain")
    if status == "unmeasured":
        if lacks_only_unpicked(record):
            return _concluded("partial", "warn", ONLY_SOME)
        if record.get("handicapped"):
            return _concluded(_BLOCKED, "warn", HINDERED)
        return _concluded(NOT_MEASURED, "warn")
    if status == "fail":
        return _concluded("fail", "bad")
    if "shard" in record:
        return _concluded("shard", "plain")
    if record["command"] in ("compare", "profile") and record.get("left"):
        return _concluded(_INCOMPLETE, "warn")
    match record["command"]:
        case "score" | "evaluate" | "watch" if errors_outside(record):
            return _concluded("pass with errors", "warn")
        case "score" | "evaluate" | "watch" | "trigger":
            return _passed_gate(record)
        case "benchmark":
            return _passed_benchmark(record)
        case "compare":
            return _passed_comparison(record)
        case "usage":
            return _counted_usage(record)
        case "improve" | "tune" if record["improved"]:
            return _concluded("improved", "good")
        case "improve" | "tune" if record.get("result") == "unproven":
            return _concluded("unproven", "warn")
        case "improve" | "tune" | "refine":  # a revision has only a critic's opinion behind it
            return _concluded("revised" if record["improved"] else "unchanged", "plain")
        case "explain":
            states = {row["state"] for skill in record["skills"] for row in skill["instructions"]}
            return _concluded("to mend", "warn") if states & {"stale", "ignored"} else _concluded("explained", "plain")
        case "cases draft":
            return _concluded("drafted", "plain")
    return _concluded("pass", "good")


def lacks_only_unpicked(record: SavedRecord | ScoreRecord) -> bool:
    """Tell whether --case or --failed left cases out, and every picked case that can run was measured."""
    gaps = cast(list[Missing], record.get("gaps", ()))
    return bool(picking_flags(record)) and all(gap["cause"] in ("skipped", "no cases", "unreadable") for gap in gaps)


def _passed_gate(record: ScoreRecord | EvaluateRecord | TriggerRecord) -> Conclusion:
    tones = set(_trigger_tones(record) if record["command"] == "trigger" else _score_tones(record))
    if "bad" in tones:
        return _concluded("pass, with failures", "warn")
    if "warn" in tones or record.get("left") or record.get("deferred"):
        return _concluded(_INCOMPLETE, "warn")
    return _concluded("pass", "good") if tones else _concluded("pass, nothing checked", "plain")


def _score_tones(record: ScoreRecord | EvaluateRecord) -> Iterator[Tone]:
    yield from (score_conclusion(row)["tone"] for row in record["skills"])
    if record["command"] != "score" and record["trigger"]:
        yield from _trigger_tones(record["trigger"])


def _trigger_tones(triggers: TriggerResults) -> Iterator[Tone]:
    yield from (trigger_conclusion(row)["tone"] for row in triggers["skills"] if row["status"])
    if measured(triggers["summary"]):
        yield "bad" if triggers["verdict"] == "fail" else "good"


def _passed_benchmark(record: BenchmarkRecord) -> Conclusion:
    parts: list[BenchmarkResults] = [record, *record.get("models", ())]
    found = [uplift_conclusion(row, record["min_uplift"]) for part in parts for row in part["skills"]]
    tones, skills = {conclusion["tone"] for conclusion in found}, record["skills"]
    if record.get("left") or "warn" in tones:
        return _concluded(_INCOMPLETE, "warn")
    if "good" in tones:
        return _concluded("pass", "good") if tones == {"good"} else _concluded("pass, partly inconclusive", "plain")
    if len(skills) == 1:
        return found[0]
    why = f"none of {len(skills)} skills is shown to help or hurt" if skills else "no task case ran"
    return _concluded(NO_VERDICT, "plain", why)


def _passed_comparison(record: CompareRecord) -> Conclusion:
    if record["verdict"] in _COMPARED:
        return _concluded(*_COMPARED[record["verdict"]])
    wins = record["wins"]
    why = "the wins could be chance" if wins["old"] or wins["new"] else "neither version won a prompt"
    return _concluded(NO_VERDICT, "plain", f"{why} (old won {wins['old']}, new won {wins['new']}, {wins['tie']} tied)")


def _counted_usage(record: UsageRecord) -> Conclusion:
    read = record["transcripts"]
    if not record["summary"]["conversations"]:
        return _concluded(NOT_MEASURED, "warn", "no conversation was found")
    damage = {"file": len(read["damaged_files"]), "line": read["damaged_lines"]}
    gaps = [f"{counted(count, noun)} could not be read" for noun, count in damage.items() if count]
    if read["days"]:
        gaps.append(f"it covers only the last {counted(read['days'], 'day')}")
    return _concluded("partial", "warn", "; ".join(gaps)) if gaps else _concluded("counted", "plain")
