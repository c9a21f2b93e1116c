"""The store's formats, and all that is known about the records of earlier releases.

The format is kept in `PRAGMA user_version`, and is the number of migrations applied. A released one never changes.
"""

import json
import os
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from itertools import groupby
from sqlite3 import Connection
from typing import Any

from skillgauge.records.model_names import are_different_models

# Saved JSON in the shape that an earlier release gave it, which none of today's types describes.
OldJson = dict[str, Any]
# A damaged row is carried over as it is, so that the others stay in use. The command that reads it reports it.
_DAMAGE = (ValueError, TypeError, LookupError, AttributeError, RecursionError)
_EVIDENCE_INDEXES = [
    f"CREATE INDEX evidence_by_{column} ON evidence ({column})"
    for column in ("path", "name", "text_key", "description_key")
]


def _to_format_1(store: Connection) -> None:
    for statement in (
        """CREATE TABLE runs (
            id INTEGER PRIMARY KEY AUTOINCREMENT, command TEXT NOT NULL, target TEXT NOT NULL,
            started_at TEXT NOT NULL, ended_at TEXT, model TEXT, cli_version TEXT,
            verdict TEXT, cost_usd REAL, record TEXT)""",
        """CREATE TABLE trials (
            id INTEGER PRIMARY KEY, run_id INTEGER NOT NULL, key TEXT NOT NULL, ordinal INTEGER NOT NULL,
            ended_at TEXT NOT NULL, model TEXT NOT NULL, cost_usd REAL NOT NULL, data TEXT NOT NULL)""",
        "CREATE INDEX trials_by_key ON trials (key, ordinal)",
        """CREATE TABLE evidence (
            id INTEGER PRIMARY KEY AUTOINCREMENT, run_id INTEGER NOT NULL, kind TEXT NOT NULL, skill TEXT NOT NULL,
            content_key TEXT NOT NULL, measured_at TEXT NOT NULL, model TEXT NOT NULL, cli_version TEXT NOT NULL,
            data TEXT NOT NULL, UNIQUE (kind, skill, content_key))""",
        "CREATE INDEX evidence_by_content ON evidence (kind, content_key)",
        """CREATE TABLE samples (
            id INTEGER PRIMARY KEY, run_id INTEGER NOT NULL, target TEXT NOT NULL, skill TEXT NOT NULL,
            data TEXT NOT NULL)""",
        "CREATE INDEX samples_by_skill ON samples (target, skill)",
        "CREATE TABLE alarms (target TEXT PRIMARY KEY, data TEXT NOT NULL)",
    ):
        store.execute(statement)


def _to_format_2(store: Connection) -> None:
    """File evidence by content and model, and mark the trials that hold no transcript.

    Format 1 did not save whether a run's model was named, so its runs count as runs on the user's own.
    """
    for statement in (
        "ALTER TABLE runs ADD COLUMN named_model TEXT",
        "ALTER TABLE trials ADD COLUMN format INTEGER NOT NULL DEFAULT 1",
        "ALTER TABLE trials ADD COLUMN guess_kind TEXT",
        "ALTER TABLE trials ADD COLUMN guess_usd REAL",
        "CREATE INDEX trials_by_guess ON trials (guess_kind, id, guess_usd, cost_usd)",
        "ALTER TABLE evidence RENAME TO evidence_1",
        """CREATE TABLE evidence (
            id INTEGER PRIMARY KEY AUTOINCREMENT, run_id INTEGER NOT NULL, kind TEXT NOT NULL,
            content_key TEXT NOT NULL, model TEXT NOT NULL, cli_version TEXT NOT NULL, measured_at TEXT NOT NULL,
            path TEXT NOT NULL, plugin TEXT NOT NULL, name TEXT NOT NULL, text_key TEXT NOT NULL,
            description_key TEXT NOT NULL, data TEXT NOT NULL, UNIQUE (kind, content_key, model, path))""",
        *_EVIDENCE_INDEXES,
    ):
        store.execute(statement)
    names = _names_in_records(store)
    for old in store.execute("SELECT * FROM evidence_1").fetchall():
        plugin, name = names.get(old["skill"], ("", os.path.basename(old["skill"])))
        text_key = ""
        with suppress(*_DAMAGE):
            text_key = str(json.loads(old["data"]).get("text_key", ""))
        store.execute(
            """INSERT INTO evidence VALUES (:id, :run_id, :kind, :content_key, :model, :cli_version, :measured_at,
                :skill, :plugin, :name, :text_key, '', :data)""",
            {**old, "plugin": plugin, "name": name, "text_key": text_key},
        )
    store.execute("DROP TABLE evidence_1")


def _names_in_records(store: Connection) -> dict[str, tuple[str, str]]:
    """Return the plugin and name that each folder's skill last had. Format 1 kept them only in the runs' records."""
    names = {}
    sql = "SELECT record FROM runs WHERE record IS NOT NULL AND id IN (SELECT run_id FROM evidence_1) ORDER BY id"
    for (text,) in store.execute(sql):
        with suppress(*_DAMAGE):
            record = json.loads(text)
            for row in (record if record["command"] == "trigger" else record.get("trigger") or {}).get("skills", ()):
                # Outside a plugin, a group is named after the folder that holds its skills.
                is_loose = row["group"] == os.path.basename(os.path.dirname(row["path"]))
                plugin = "" if is_loose else row["group"]
                names[os.path.realpath(row["path"])] = (plugin, row["name"].rpartition(":")[2])
    return names


def _to_format_3(store: Connection) -> None:
    _file_evidence_by_flags(store)
    _mark_other_models_answers_stale(store)
    _upgrade_json(store, "runs", "record", upgrade_record)
    _upgrade_json(store, "trials", "data", _mark_skill_loads)
    _upgrade_json(store, "samples", "data", lambda sample: sample.setdefault("mid_session", False))


def _file_evidence_by_flags(store: Connection) -> None:
    """Keep the evidence of each kind of trigger run apart. Format 2 knew only of --mid-session."""
    is_mid_session = "CASE WHEN json_valid(data) THEN json_extract(data, '$.mid_session') END"
    for statement in (
        """CREATE TABLE evidence_3 (
            id INTEGER PRIMARY KEY AUTOINCREMENT, run_id INTEGER NOT NULL, kind TEXT NOT NULL,
            content_key TEXT NOT NULL, model TEXT NOT NULL, cli_version TEXT NOT NULL, measured_at TEXT NOT NULL,
            path TEXT NOT NULL, plugin TEXT NOT NULL, name TEXT NOT NULL, text_key TEXT NOT NULL,
            description_key TEXT NOT NULL, data TEXT NOT NULL, flags TEXT NOT NULL,
            UNIQUE (kind, content_key, model, path, flags))""",
        f"""INSERT INTO evidence_3
            SELECT *, CASE WHEN {is_mid_session} THEN '--mid-session' ELSE '' END FROM evidence""",
        "DROP TABLE evidence",
        "ALTER TABLE evidence_3 RENAME TO evidence",
        *_EVIDENCE_INDEXES,
    ):
        store.execute(statement)


def _mark_other_models_answers_stale(store: Connection) -> None:
    """Earlier releases filed evidence under the model that was asked for, even when another one answered."""
    mark_stale = "UPDATE evidence SET content_key = 'stale ' || content_key WHERE id = ?"
    rows = store.execute("SELECT id, run_id, kind, model, path FROM evidence ORDER BY run_id, kind").fetchall()
    for (run_id, kind), same_run in groupby(rows, lambda row: (row["run_id"], row["kind"])):
        with suppress(*_DAMAGE):
            answering = _trigger_models(store, run_id) if kind == "trigger" else _judge_models(store, run_id)
            for row in same_run:
                if any(are_different_models(row["model"], model) for model in answering[row["path"]]):
                    store.execute(mark_stale, (row["id"],))


def _trigger_models(store: Connection, run_id: int) -> dict[str, set[str]]:
    """Return, by each skill's real folder, the models that answered the cases which count for it in a run."""
    (text,) = store.execute("SELECT record FROM runs WHERE id = ?", (run_id,)).fetchone()
    record = json.loads(text)
    results = record if record["command"] == "trigger" else record["trigger"]
    models = defaultdict[str, set[str]](set)
    for skill in results["skills"]:
        counted = [place for places in skill.get("counted_cases", {}).values() for place in places]
        for case in [results["cases"][place] for place in counted] or results["cases"]:
            models[os.path.realpath(skill["path"])].update(trial["model"] for trial in case["trials"])
    return models


def _judge_models(store: Connection, run_id: int) -> dict[str, set[str]]:
    """A saved review does not say which skill it is about, so each model that gave one counts for every skill."""
    sql = """SELECT DISTINCT model FROM trials WHERE run_id = ? AND data LIKE '%"filler_quote":%'"""
    models = {row["model"] for row in store.execute(sql, (run_id,))}
    return defaultdict(lambda: models)


def _upgrade_json(store: Connection, table: str, column: str, upgrade: Callable[[OldJson], object]) -> None:
    """Rewrite the JSON in each row of a table. `upgrade` changes it in place."""
    for (row_id,) in store.execute(f"SELECT rowid FROM {table} WHERE {column} IS NOT NULL").fetchall():
        (data,) = store.execute(f"SELECT CAST({column} AS BLOB) FROM {table} WHERE rowid = ?", (row_id,)).fetchone()
        with suppress(*_DAMAGE):
            saved = json.loads(data)
            upgrade(saved)
            store.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (json.dumps(saved), row_id))


def _mark_skill_loads(trial: OldJson) -> None:
    """Add an event after each call that loads a skill. Until format 3, readers knew Claude Code's tools for that."""
    events = []
    for event in trial["transcript"]["events"]:
        events.append(event)
        tool, given = (event["tool"], event["input"]) if event["type"] == "called" else ("", {})
        load = {"type": "skillloaded", "id": event.get("id"), "subagent": event.get("subagent")}
        folder, file = os.path.split(str(given.get("file_path", "")))
        if tool in ("Agent", "Task") and given.get("subagent_type"):
            events.append({**load, "name": f"agent:{str(given['subagent_type']).strip().lower()}"})
        elif tool == "Skill" and (name := str(given.get("skill", "")).strip().removeprefix("/")):
            events.append({**load, "name": name})
        elif tool == "Read" and file == "SKILL.md":
            events.append({**load, "name": os.path.basename(folder), "by_reading": True})
    trial["transcript"]["events"] = events


def upgrade_record(record: OldJson) -> None:
    """Give a record of an earlier release, in place, the keys that today's has. Today's is left as it is.

    Every saved run passes through here once. So does a record that is read from a file, such as a shard.
    """
    for on_one_model in record.get("models", ()):
        upgrade_record(on_one_model)
    if "run" in record:
        verdict = record.get("verdict")
        _add_missing(record, status=verdict if verdict in ("fail", "unmeasured") else "pass", gaps=[])
    match record["command"]:
        case "score":
            _upgrade_scores(record)
        case "evaluate" | "watch":
            _upgrade_scores(record)
            _upgrade_triggers(record["trigger"])
            _upgrade_benchmark(record["benchmark"])
            scored = {row["path"]: row for row in record["skills"]}
            for row in record["trigger"]["skills"] if record["trigger"] else ():
                if row["path"] in scored:  # 0.1.0 saved the key of a skill's text only with its score
                    _add_missing(row, text_key=scored[row["path"]]["text_key"])
        case "trigger":
            _upgrade_triggers(record)
        case "benchmark":
            _upgrade_benchmark(record)
        case "compare":
            _upgrade_task_cases(record["cases"])
        case "usage":
            for row in record["skills"]:
                _add_missing(row, preloaded=0, preloaded_by=[], read=0)


def _add_missing(row: OldJson, **defaults: object) -> None:
    for key, value in defaults.items():
        row.setdefault(key, value)


def _upgrade_scores(record: OldJson) -> None:
    _add_missing(record, dropped=[], evidence_warnings=[])
    measured = {row["path"]: row["cases"] for row in record["trigger"]["skills"]} if record.get("trigger") else {}
    for row in record["skills"]:
        _add_missing(row["evidence"]["judge"], shared=False)
        if trigger := row["evidence"]["trigger"]:
            _add_missing(trigger, shared=False, mid_session=False, unmeasured_siblings=[])
            # A score did not name the run that it rests on. Where the counts agree, it is the run that saved it.
            is_own = trigger["cases"] and trigger["cases"] == measured.get(row["path"])
            _add_missing(trigger, failed_prompts=[], failed_on=[], run=record["run"] if is_own else None)


def _upgrade_triggers(results: OldJson | None) -> None:
    if results is None:
        return
    for skill in results["skills"]:
        _add_missing(skill, kind="skill", provisional=False, unmeasured_siblings=[])
        if "counted_cases" not in skill:
            skill["counted_cases"] = _counted_cases(skill, results["cases"], first_trial=False)
            skill["counted_first_trials"] = _counted_cases(skill, results["cases"], first_trial=True)


def _counted_cases(skill: OldJson, cases: list[OldJson], *, first_trial: bool) -> dict[str, list[int]]:
    """Work out which cases 0.1.0 counted for a skill: its own, those that expect no skill, and those that it took."""
    places: dict[str, list[int]] = {"pass": [], "fail": [], "unmeasured": []}
    for place, case in enumerate(cases):
        expects_none = case["path"] is None
        trials = [trial for trial in case["trials"] if not expects_none or trial["group"] == skill["group"]]
        trials = trials[:1] if first_trial else trials
        wrong = [trial for trial in trials if (skill["name"] in trial["fired"] if expects_none else not trial["right"])]
        taken = sum(skill["name"] in trial["fired"] for trial in wrong)
        status = ("fail" if wrong else "pass" if trials else "unmeasured") if first_trial else case["status"]
        if case["path"] == skill["path"]:
            places[status].append(place)
        elif status == "fail" and (case["should_trigger"] or expects_none) and taken >= max(1, len(wrong) / 2):
            places["fail"].append(place)
        elif expects_none and trials:
            places["unmeasured" if status == "unmeasured" else "pass"].append(place)
    return {"passed": places["pass"], "failed": places["fail"], "unmeasured": places["unmeasured"]}


def _upgrade_benchmark(results: OldJson | None) -> None:
    for skill in results["skills"] if results else ():
        _upgrade_task_cases(skill["cases"])


def _upgrade_task_cases(cases: list[OldJson]) -> None:
    """The only hindrances that 0.1.0 knew of were refused calls."""
    for run in (run for case in cases for runs in case["runs"].values() for run in runs):
        tools = dict.fromkeys(call["tool"] for call in run["refused"])
        hindrances = [{"kind": "refused", "what": f"{tool} was refused", "remedy": None} for tool in tools]
        _add_missing(run, hindrances=hindrances)


MIGRATIONS: tuple[Callable[[Connection], None], ...] = (_to_format_1, _to_format_2, _to_format_3)
