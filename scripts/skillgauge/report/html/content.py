"""The data that the page's scripts draw: saved records with their wording, and a row for each skill."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import cast

from skillgauge.records.common import ModelRun, SkillRef, label_of, model_name, told_apart
from skillgauge.records.conclusions import (
    NOT_MEASURED,
    has_rates,
    outdated,
    run_conclusion,
    score_conclusion,
    trigger_conclusion,
    uplift_conclusion,
)
from skillgauge.records.overview import Overview, ShownResult, ShownRun, ShownScore
from skillgauge.records.saved import SavedRecord, alarms_in, benchmark_in, evaluation_in, triggers_in
from skillgauge.records.score import Scores
from skillgauge.records.tasks import BenchmarkSkillRow
from skillgauge.records.trigger import TriggerResults, filed_under
from skillgauge.records.watch import Alarm, alarm_details
from skillgauge.report.benchmark_text import benchmark_headline, uplift_figures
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

_WORST_FIRST = ("fail", "unmeasured", "pass")


def content(overview: Overview, skills: list[dict[str, object]], outputs: EmbeddedOutputs) -> dict[str, object]:
    saved = (evaluation_in(run.record) for run in overview.runs if overview.as_saved)
    scorings: list[Scores] = [*filter(None, saved), *overview.scorings]
    return {
        "root": str(overview.root),
        "title": overview.root.name or str(overview.root),
        "written_at": overview.written_at.replace("T", " ").replace("+00:00", " UTC"),
        "as_saved": overview.as_saved,
        "skills": skills,
        "runs": [_run(overview, run, outputs) for run in overview.runs],
        "alarms": _open_alarms(overview)[None],
        "listings": [{"reason": one, "listings": []} if isinstance(one, str) else one for one in overview.listings],
        "overlaps": list({(row["a"], row["b"]): row for scores in scorings for row in scores["overlaps"]}.values()),
        "findings": overview.findings,
        "omissions": list(dict.fromkeys(text for scores in overview.scorings for text in omissions(scores))),
        "uncounted": overview.uncounted,
        "target_score": TARGET_SCORE,
        "criteria": overview.criteria,
        "axes": TITLES,
    }


def skill_rows(overview: Overview) -> list[dict[str, object]]:
    """Return each skill with its score, its trend, and its results: the latest first, and in one run the worst."""
    shown = [(run, result) for run in overview.runs for result in run.results]
    shown.sort(key=lambda pair: (-pair[0].record["run"], _WORST_FIRST.index(pair[1].status)))
    names = {result.path: result.name for _, result in shown if result.name and result.kind != "compare"}
    names |= {path: score.row["name"] for path, score in overview.scores.items()}
    results: dict[str, list[tuple[ShownRun, ShownResult]]] = {path: [] for path in names}
    for run, result in shown:
        owners = [result.path] if result.name and result.kind != "score" else []
        if result.kind == "compare":  # it names its skill, and the folder that the skill lies in or under
            owners = [
                path for path, name in names.items() if name == result.name and Path(path).is_relative_to(result.path)
            ]
        for path in owners:
            results[path].append((run, replace(result, path=path)))
    own_labels = names | {path: label_of(score.row) for path, score in overview.scores.items()}
    labels = told_apart(SkillRef(name=label, path=path) for path, label in own_labels.items())
    alarms = _open_alarms(overview)
    return [
        {
            "path": path,
            "name": labels[path],
            "has_namesake": labels[path] != name,
            "trend": overview.trends.get(path, []),
            "alarms": alarms[path],
            "results": [_result(overview, run, result) for run, result in results[path]],
            **(_scored(overview, overview.scores[path]) if path in overview.scores else {}),
        }
        for path, name in names.items()
    ]


def _open_alarms(overview: Overview) -> Mapping[str | None, list[object]]:
    alarms: dict[str | None, list[object]] = defaultdict(list)
    for found in overview.alarms:
        alarms[found.alarm["path"]].append({**_alarm(found.alarm), "since_run": found.since_run})
    return alarms


def _alarm(alarm: Alarm) -> dict[str, object]:
    return {"kind": alarm["kind"], "text": alarm["text"], "details": alarm_details(alarm)}


def _scored(overview: Overview, shown: ShownScore) -> Mapping[str, object]:
    row, run = shown.row, shown.run
    score = {
        **with_excerpts(row, run.started_at if run else None),
        "remarks": list(remarks(row)),
        "conclusion": outdated(score_conclusion(row), overview.change_of(row["path"], row["text_key"])),
    }
    return {"score": score, "gate": shown.gate, "scored_in": run and run.record["run"]}


def _result(overview: Overview, run: ShownRun, result: ShownResult) -> dict[str, object]:
    """An easier pass on the score's own model `is_outweighed`: it has its section, and no place beside the score."""
    score = overview.scores.get(result.path)
    evidence = score.row["evidence"]["trigger"] if score and result.kind == "trigger" else None
    is_alike = evidence is not None and evidence["model"] == result.model
    return {
        "kind": result.kind,
        "run": run.record["run"],
        "model": result.model,
        "conditions": result.conditions,
        "is_basis": result.is_basis,
        "is_outweighed": is_alike and result.status == "pass" and not result.is_basis,
        "change": _change(overview, result),
    }


def _change(overview: Overview, result: ShownResult) -> str | None:
    """The score also knows when a skill's cases have changed."""
    evidence = overview.scores[result.path].row["evidence"]["trigger"] if result.is_basis else None
    is_stale = evidence is not None and evidence["state"] == "stale"
    return overview.change_of(result.path, result.text_key) or ("stale" if is_stale else None)


def _triggers(overview: Overview, run: ShownRun, triggers: TriggerResults) -> Mapping[str, object]:
    own = (result for result in run.results if result.kind == "trigger" and result.run == run.record["run"])
    changes = {result.path: _change(overview, result) for result in own}
    skills = []
    for row in triggers["skills"]:
        change = changes.get(row["path"]) or overview.change_of(row["path"], row.get("text_key"))
        conclusion = outdated(trigger_conclusion(row), change)
        skills.append({**row, "conclusion": conclusion, "change": change, "has_rates": has_rates(row)})
    return {**triggers, "skills": skills, "cases": list(_trigger_cases(triggers)), "models": None}


def _trigger_cases(triggers: TriggerResults) -> Iterator[object]:
    names = {row["name"] for row in triggers["skills"]}
    for case in triggers["cases"]:
        failure = describe_failure(case) if case["status"] == "fail" else None
        column = NOT_MEASURED if case["status"] == "unmeasured" else filed_under(case, names)
        yield {**case, "failure": failure, "filed_under": column}


def _uplift(overview: Overview, row: BenchmarkSkillRow, min_uplift: float | None) -> dict[str, object]:
    """A skill that was not measured loses its `uplift`, so that nothing can draw it."""
    conclusion = outdated(uplift_conclusion(row, min_uplift), overview.change_of(row["path"], row["text_key"]))
    uplift = None if row["status"] == "unmeasured" or row["uplift"]["mean"] is None else row["uplift"]
    return {**row, "conclusion": conclusion, "uplift": uplift, "figures": uplift and uplift_figures(uplift)}


def _run(overview: Overview, run: ShownRun, outputs: EmbeddedOutputs) -> dict[str, object]:
    """Return a record with each kind of result under that kind's name, whichever command made it."""
    record, evaluation = run.record, evaluation_in(run.record)
    tables = model_tables(record) if record["command"] == "trigger" or record["command"] == "benchmark" else []
    models = [
        _run(overview, replace(run, record=cast(SavedRecord, own)), outputs) | {"name": model_name(own)}
        for own in cast(list[ModelRun], record.get("models", []))
    ]
    return {
        **{key: record[key] for key in ("run", "command", "target", "model", "cli_version", "stopped")},
        "started_at": run.started_at,
        "conclusion": run_conclusion(record),
        "left": record.get("left", []),
        "mid_session": record.get("mid_session", False),
        "headline": _headline(record),
        "omissions": _omissions(record),
        "spending": spending(record) if record["model"] else None,
        "not_measured": evaluation["not_measured"] if evaluation else [],
        "findings": evaluation["findings"] if evaluation else [],
        "alarms": list(map(_alarm, alarms_in(record))),
        "models": models,
        "model_tables": [asdict(table) for table in tables],
        **_parts(overview, run, outputs),
    }


def _parts(overview: Overview, run: ShownRun, outputs: EmbeddedOutputs) -> dict[str, object]:
    record = run.record
    parts: dict[str, object] = dict.fromkeys(("trigger", "benchmark", "compare", "tune", "refine", "profile"))
    if triggers := triggers_in(record):
        parts["trigger"] = _triggers(overview, run, triggers)
    if benchmark := benchmark_in(record):
        skills = [
            _uplift(overview, row, benchmark["min_uplift"])
            | {"cases": [] if "models" in record else outputs.take_tasks(row["cases"])}
            for row in benchmark["skills"]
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
    return parts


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
        case "benchmark":
            return benchmark_headline(record)
        case "tune" | "refine":
            return record["ending"]
    return record["command"]
