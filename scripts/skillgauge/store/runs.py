"""Runs and their trials."""

import json

from skillgauge.claude.outcome import Measured
from skillgauge.settings.schemas import Json, result_of
from skillgauge.store.database import Store, now

ALL_RUNS = -1


def begin_run(store: Store, command: str, target: str, model: str | None, cli_version: str | None) -> int:
    """Save the start of a run and return its id. A run that was killed has no end."""
    sql = "INSERT INTO runs (command, target, started_at, model, cli_version) VALUES (?, ?, ?, ?, ?)"
    return store.write(sql, (command, target, now(), model, cli_version))


def end_run(store: Store, run_id: int, record: Json, cost_usd: float) -> None:
    sql = "UPDATE runs SET ended_at = ?, verdict = ?, cost_usd = ?, record = ? WHERE id = ?"
    store.write(sql, (now(), result_of(record), cost_usd, json.dumps(record), run_id))


def recent_runs(store: Store, target: str | None, limit: int, command: str | None = None) -> list[Json]:
    """Return the runs on a target, or on any, latest first and without their records."""
    columns = "id, command, target, started_at, ended_at, model, cli_version, verdict, cost_usd"
    where = "(?1 IS NULL OR target = ?1) AND (?2 IS NULL OR command = ?2)"
    sql = f"SELECT {columns} FROM runs WHERE {where} ORDER BY id DESC LIMIT ?3"
    return [dict(row) for row in store.rows(sql, (target, command, limit))]


def saved_record(store: Store, run_id: int) -> Json | None:
    """Return a run's record, or None when there is no such run or it never ended."""
    rows = store.rows("SELECT record FROM runs WHERE id = ? AND record IS NOT NULL", (run_id,))
    return json.loads(rows[0]["record"]) if rows else None


def latest_setup(store: Store) -> tuple[str, str] | None:
    """Return the model and CLI version of the latest run, which is all that an offline command knows of today's."""
    rows = store.rows("SELECT model, cli_version FROM runs WHERE model IS NOT NULL ORDER BY id DESC LIMIT 1")
    return (rows[0]["model"], rows[0]["cli_version"]) if rows else None


def save_trial(store: Store, run_id: int, key: str, ordinal: int, trial: Measured) -> None:
    """Commit a trial. `ordinal` counts the repeats of one key from 0."""
    sql = "INSERT INTO trials (run_id, key, ordinal, ended_at, model, cost_usd, data) VALUES (?, ?, ?, ?, ?, ?, ?)"
    store.write(sql, (run_id, key, ordinal, now(), trial.model, trial.cost_usd, json.dumps(trial.data)))


def saved_trial(store: Store, key: str, ordinal: int, since_run: int) -> Measured | None:
    """Return the latest trial with this key and ordinal, from a run no earlier than `since_run`."""
    where = "key = ? AND ordinal = ? AND run_id >= ?"
    sql = f"SELECT model, cost_usd, data, ended_at FROM trials WHERE {where} ORDER BY id DESC LIMIT 1"
    for row in store.rows(sql, (key, ordinal, since_run)):
        return Measured(
            data=json.loads(row["data"]), model=row["model"], cost_usd=row["cost_usd"], saved_at=row["ended_at"]
        )
    return None


def records_since(store: Store, moment: str) -> list[str]:
    """Return, as JSON text, the records of the runs that ended after a moment."""
    return [row["record"] for row in store.rows("SELECT record FROM runs WHERE ended_at > ?", (moment,))]
