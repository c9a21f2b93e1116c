"""The data that the page's scripts draw: saved records with their wording, and a row for each skill."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import TypeVar, cast

from skillgauge.records.common import ModelRun, SkillRef, label_of, model_name, status_of, told_apart
from skillgauge.records.overview import Overview, ShownRun
from skillgauge.records.saved import SavedRecord, alarms_in, benchmark_in, evaluation_in, triggers_in, why_no_verdict
from skillgauge.records.score import ScoreRow, Scores
from skillgauge.records.trigger import TriggerResults, filed_under
from skillgauge.records.watch import Alarm, alarm_details
from skillgauge.report.benchmark_text import benchmark_headline, describe_uplift
from skillgauge.report.compare_text import compare_headline, quality_fell_unseen
from skillgauge.report.html.excerpts import with_excerpts
from skillgauge.report.html.outputs import EmbeddedOutputs
from skillgauge.report.models_table import model_tables
from skillgauge.report.omissions import omissions
from skillgauge.report.profile_text import TITLES, profile_headline
from skillgauge.report.run_text import spending
from skillgauge.report.score_text import remarks, score_headline
from skillgauge.report.trigger_text import describe_failure, trigger_headline
from skillgauge.report.usage_text import usage_actions, usage_headline, usage_notes
from skillgauge.settings.config import TARGET_SCORE
from skillgauge.settings.phrases import counted

Entry = TypeVar("Entry")


def content(overview: Overview, skills: list[dict[str, object]], outputs: EmbeddedOutputs) -> dict[str, object]:
    saved = (evaluation_in(run.record) for run in overview.runs if overview.as_saved)
    scorings: list[Scores] = [*filter(None, saved), *overview.scores]
    overlaps = (one for scores in scorings for one in scores["overlaps"])
    findings = (one for scores in scorings for one in scores["findings"])
    return {
        "root": str(overview.root),
        "title": overview.root.name or str(overview.root),
        "written_at": overview.written_at.replace("T", " ").replace("+00:00", " UTC"),
        "as_saved": overview.as_saved,
        "skills": skills,
        "runs": [_run(run, outputs) for run in overview.runs],
        "listings": [{"reason": one, "listings": []} if isinstance(one, str) else one for one in overview.listings],
        "overlaps": _distinct(overlaps, lambda one: (one["a"], one["b"])),
        "findings": _distinct(findings, lambda one: (one["file"], one["line"], one["message"])),
        "omissions": list(dict.fromkeys(text for scores in overview.scores for text in omissions(scores))),
        "target_score": TARGET_SCORE,
        "criteria": overview.criteria,
        "axes": TITLES,
    }


def skill_rows(overview: Overview) -> list[dict[str, object]]:
    """Return each skill with its score, its trend, and the runs that hold its results."""
    shown = [(run, one) for run in overview.runs for one in run.results]
    names = {one.path: one.name for _, one in shown if one.name and one.kind != "compare"}
    scored: dict[str, Mapping[str, object]] = {}
    for run in reversed(overview.runs):
        paths = {one.path for one in run.results if one.kind == "score"}
        if saved := evaluation_in(run.record):
            scored |= {row["path"]: _scored(saved, row, run) for row in saved["skills"] if row["path"] in paths}
    for scores in overview.scores:
        names |= {row["path"]: row["name"] for row in scores["skills"]}
        scored |= {row["path"]: _scored(scores, row, None) for row in scores["skills"]}
    results: dict[str, list[object]] = {path: [] for path in names}
    for run, one in sorted(shown, key=lambda item: item[1].kind == "compare"):
        owners = [one.path] if one.name and one.kind != "score" else []
        if one.kind == "compare":  # it names its skill, and the folder that the skill lies in or under
            owners = [path for path, name in names.items() if name == one.name and Path(path).is_relative_to(one.path)]
        for path in owners:
            results[path].append({"kind": one.kind, "run": run.record["run"]})
    alarms: dict[str | None, list[object]] = defaultdict(list)
    for found in overview.alarms:
        alarms[found.alarm["path"]].append({**_alarm(found.alarm), "since_run": found.since_run})
    labels = told_apart(
        SkillRef(name=str(scored.get(path, {}).get("name", name)), path=path) for path, name in names.items()
    )
    return [
        {"path": path, "results": results[path], "trend": overview.trends.get(path, []), "alarms": alarms[path]}
        | {**scored.get(path, {}), "name": labels[path], "has_namesake": labels[path] != name}
        for path, name in names.items()
    ]


def _alarm(alarm: Alarm) -> dict[str, object]:
    return {"kind": alarm["kind"], "text": alarm["text"], "details": alarm_details(alarm)}


def _trigger_cases(triggers: TriggerResults) -> Iterator[object]:
    names = {row["name"] for row in triggers["skills"]}
    for case in triggers["cases"]:
        failure = describe_failure(case) if case["status"] == "fail" else None
        yield {**case, "failure": failure, "filed_under": filed_under(case, names)}


def _scored(scores: Scores, row: ScoreRow, run: ShownRun | None) -> Mapping[str, object]:
    score = {**with_excerpts(row, run.started_at if run else None), "remarks": list(remarks(row))}
    return {"name": label_of(row), "score": score, "gate": scores["gate"], "scored_in": run and run.record["run"]}


def _distinct(entries: Iterable[Entry], key: Callable[[Entry], Hashable]) -> list[Entry]:
    return list({key(one): one for one in reversed(list(entries))}.values())[::-1]


def _run(run: ShownRun, outputs: EmbeddedOutputs) -> dict[str, object]:
    """Return a record with each kind of result under that kind's name, whichever command made it."""
    record, evaluation = run.record, evaluation_in(run.record)
    parts: dict[str, object] = dict.fromkeys(("trigger", "benchmark", "compare", "tune", "refine", "profile"))
    models: list[object] = []
    tables = model_tables(record) if record["command"] == "trigger" or record["command"] == "benchmark" else []
    for own in cast(list[ModelRun], record.get("models", [])):
        models.append(_run(replace(run, record=cast(SavedRecord, own)), outputs) | {"name": model_name(own)})
    if triggers := triggers_in(record):
        cases = list(_trigger_cases(triggers))
        parts["trigger"] = {**triggers, "cases": cases, "models": None}
    if benchmark := benchmark_in(record):
        skills = [
            {
                **one,
                "headline": describe_uplift(one["uplift"]),
                "cases": [] if models else outputs.take_tasks(one["cases"]),
            }
            for one in benchmark["skills"]
        ]
        parts["benchmark"] = {**benchmark, "skills": skills, "models": None}
    if record["command"] == "compare":
        more = {"quality_fell_unseen": quality_fell_unseen(record), "cases": outputs.take_tasks(record["cases"])}
        parts["compare"] = {**record, **more}
    elif record["command"] == "profile":
        asked = [{**one, "trials": list(map(outputs.take_reply, one["trials"]))} for one in record["cases"]]
        parts["profile"] = {**record, "cases": asked}
    elif record["command"] == "usage":
        wording = {"actions": usage_actions(record), "notes": list(usage_notes(record))}
        parts["usage"] = {"skills": record["skills"], "warnings": record["warnings"], **wording}
    elif record["command"] in ("tune", "refine"):
        parts[record["command"]] = record
    return {
        **{key: record[key] for key in ("run", "command", "target", "model", "cli_version", "stopped")},
        "started_at": run.started_at,
        "status": "no verdict" if why_no_verdict(record) else status_of(record),
        "no_verdict": why_no_verdict(record),
        "left": record.get("left", []),
        "mid_session": record.get("mid_session", False),
        "headline": _headline(record),
        "omissions": _omissions(record),
        "spending": spending(record) if record["model"] else None,
        "not_measured": evaluation["not_measured"] if evaluation else [],
        "alarms": list(map(_alarm, alarms_in(record))),
        "models": models,
        "model_tables": [asdict(table) for table in tables],
        **parts,
    }


def _omissions(record: SavedRecord) -> list[str]:
    if record["command"] == "trigger" or record["command"] == "benchmark":
        return list(omissions(record))
    return list(omissions(evaluation)) if (evaluation := evaluation_in(record)) else []


def _headline(record: SavedRecord) -> str:
    match record["command"]:
        case "evaluate" | "watch":
            return score_headline(record)
        case "trigger":
            return trigger_headline(record)
        case "compare":
            return compare_headline(record)
        case "usage":
            return usage_headline(record)
        case "profile":
            return profile_headline(record)
        case "benchmark" if "models" in record or len(record["skills"]) == 1:
            return benchmark_headline(record)
        case "benchmark":
            return f"{counted(len(record['skills']), 'skill')} run with and without"
        case "tune" | "refine":
            return f"{'improved' if record['improved'] else 'unchanged'}; {record['ending']}"
    return record["command"]
