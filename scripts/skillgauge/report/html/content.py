"""The data that the page draws: saved records with their wording, and a row for each skill."""

from collections.abc import Sequence
from pathlib import Path

from skillgauge.report.benchmark_text import describe_uplift
from skillgauge.report.compare_text import compare_headline, quality_fell_unseen
from skillgauge.report.html.outputs import Outputs
from skillgauge.report.html.present import present_listings, present_scores, with_source_lines
from skillgauge.report.html.selection import Selection
from skillgauge.report.profile_text import TITLES, profile_headline
from skillgauge.report.run_text import spending
from skillgauge.report.score_text import remarks, score_headline
from skillgauge.report.trigger_text import describe_failure, trigger_headline
from skillgauge.score.criteria import CRITERIA
from skillgauge.settings.config import TARGET_SCORE
from skillgauge.settings.phrases import counted
from skillgauge.settings.schemas import Json, result_of
from skillgauge.watch.history import part_of
from skillgauge.watch.wording import alarm_details

_COMMON_KEYS = ("run", "command", "target", "started_at", "model", "cli_version", "stopped")


def content(selection: Selection, path: Path | None, outputs: Outputs, *, as_saved: bool) -> Json:
    """Return the page's data. With `as_saved`, a score in a chosen run stands in place of today's."""
    records = [record for record, _ in selection.records]
    skills = _skills(selection)
    unscored = [folder for folder, skill in skills.items() if not (as_saved and "score" in skill)]
    today = present_scores(None if as_saved else path, unscored)
    for record in today:
        for row in record["skills"]:
            skills.setdefault(row["path"], _blank(row["path"])).update(_scored(record, row))
    _attach_comparisons(selection, skills)
    for skill in skills.values():
        skill["trend"] = selection.trends.get(skill["path"], [])
    models = {
        one.path: record["model"]
        for record, subjects in reversed(selection.records)
        for one in subjects
        if one.kind == "trigger"
    }
    scorings = [record for record in records if as_saved and "gate" in record] + today
    return {
        "skills": list(skills.values()),
        "runs": [_run(record, outputs) for record in records],
        "listings": list(present_listings(models)),
        "overlaps": _distinct([one for record in scorings for one in record["overlaps"]], ("a", "b")),
        "findings": _distinct([one for record in scorings for one in record["findings"]], ("file", "line", "message")),
        "target_score": TARGET_SCORE,
        "criteria": {name: criterion.title for name, criterion in CRITERIA.items()},
        "axes": TITLES,
    }


def _blank(path: str, name: str | None = None) -> Json:
    return {"name": name, "path": path, "results": []}


def _skills(selection: Selection) -> dict[str, Json]:
    skills: dict[str, Json] = {}
    for record, subjects in selection.records:
        rows = {row["path"]: row for row in record["skills"]} if "gate" in record else {}
        for one in (one for one in subjects if one.name and one.kind != "compare"):
            skill = skills.setdefault(one.path, _blank(one.path, one.name))
            if one.kind != "score":
                skill["results"].append({"kind": one.kind, "run": record["run"]})
            elif "score" not in skill:
                skill |= _scored(record, rows[one.path])
    return skills


def _scored(record: Json, row: Json) -> Json:
    score = with_source_lines(row, record.get("started_at")) | {"remarks": list(remarks(row))}
    return {"name": row["name"], "score": score, "gate": record["gate"], "scored_in": record.get("run")}


def _attach_comparisons(selection: Selection, skills: dict[str, Json]) -> None:
    """A comparison names its skill and the folder that it lies in or under."""
    for record, subjects in selection.records:
        for one in (one for one in subjects if one.kind == "compare"):
            for skill in skills.values():
                if skill["name"] == one.name and Path(skill["path"]).is_relative_to(one.path):
                    skill["results"].append({"kind": one.kind, "run": record["run"]})


def _distinct(rows: Sequence[Json], keys: Sequence[str]) -> list[Json]:
    return list({tuple(row[key] for key in keys): row for row in reversed(rows)}.values())[::-1]


def _run(record: Json, outputs: Outputs) -> Json:
    """Return a record with each kind of result under that kind's name, whichever command made it."""
    command = record["command"]
    run: Json = {key: record.get(key) for key in _COMMON_KEYS}
    run |= {
        "status": result_of(record),
        "headline": _headline(record),
        "spending": spending(record) if record["model"] else None,
        "not_measured": record.get("not_measured", []),
        "alarms": [{"text": one["text"], "details": alarm_details(one)} for one in record.get("alarms", ())],
        **{
            kind: part_of(record, kind) or None
            for kind in ("trigger", "benchmark", "compare", "tune", "refine", "profile")
        },
    }
    for case in run["trigger"]["cases"] if run["trigger"] else ():
        if case["status"] == "fail":
            case["failure"] = describe_failure(case)
    for skill in run["benchmark"]["skills"] if run["benchmark"] else ():
        skill["headline"] = describe_uplift(skill["uplift"])
        outputs.take_tasks(skill["cases"])
    if command == "compare":
        record["quality_fell_unseen"] = quality_fell_unseen(record)
        outputs.take_tasks(record["cases"])
    for case in record["cases"] if command == "profile" else ():
        for trial in case["trials"]:
            outputs.take_reply(trial)
    return run


def _headline(record: Json) -> str:
    match record["command"]:
        case "evaluate" | "watch":
            return score_headline(record)
        case "trigger":
            return trigger_headline(record)
        case "compare":
            return compare_headline(record)
        case "profile":
            return profile_headline(record)
        case "benchmark" if len(record["skills"]) == 1:
            return f"{record['skills'][0]['name']}: {describe_uplift(record['skills'][0]['uplift'])}"
        case "benchmark":
            return f"{counted(len(record['skills']), 'skill')} run with and without"
        case _:
            return f"{'improved' if record['improved'] else 'unchanged'}; {record['ending']}"
