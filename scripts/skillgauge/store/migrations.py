"""The store's formats. Append only: the format, kept in `PRAGMA user_version`, is the number of migrations applied."""

import json
import os
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from itertools import groupby
from sqlite3 import Connection

from skillgauge.records.model_names import are_different_models

# A damaged row is carried over as it is, so that the others stay in use. Whoever reads it names it.
_DAMAGE = (ValueError, TypeError, LookupError, AttributeError, RecursionError)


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
        *(
            f"CREATE INDEX evidence_by_{column} ON evidence ({column})"
            for column in ("path", "name", "text_key", "description_key")
        ),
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
                names[os.path.realpath(row["path"])] = (
                    "" if is_loose else row["group"],
                    row["name"].rpartition(":")[2],
                )
    return names


def _to_format_3(store: Connection) -> None:
    """Keep the evidence of each kind of trigger run apart, and make stale what rests on another model's answers."""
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
        *(
            f"CREATE INDEX evidence_by_{column} ON evidence ({column})"
            for column in ("path", "name", "text_key", "description_key")
        ),
    ):
        store.execute(statement)
    rows = store.execute("SELECT id, run_id, kind, model, path FROM evidence ORDER BY run_id, kind").fetchall()
    for (run_id, kind), same_run in groupby(rows, lambda row: (row["run_id"], row["kind"])):
        with suppress(*_DAMAGE):
            answering = _trigger_models(store, run_id) if kind == "trigger" else _judge_models(store, run_id)
            for row in same_run:
                if any(are_different_models(row["model"], model) for model in answering[row["path"]]):
                    store.execute(
                        "UPDATE evidence SET content_key = 'stale ' || content_key WHERE id = ?", (row["id"],)
                    )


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


MIGRATIONS: tuple[Callable[[Connection], None], ...] = (_to_format_1, _to_format_2, _to_format_3)
