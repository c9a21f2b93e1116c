"""Runs and their records."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from sqlite3 import Row
from typing import TYPE_CHECKING, cast

from skillgauge.records.common import MeasuredWith, status_of
from skillgauge.store.damage import checked, reading
from skillgauge.store.database import Store, now
from skillgauge.text.host_names import CLAUDE, host_of

if TYPE_CHECKING:
    from skillgauge.records.history import RunRow
    from skillgauge.records.saved import SavedRecord

ALL_RUNS = -1
# The `model` column of a run on another host than Claude Code holds that host, this separator, and the model.
_AFTER_HOST = "\t"
_ON_CLAUDE = "NOT instr(coalesce(runs.model, ''), char(9))"
_MODEL_USE = "CAST(runs.model AS TEXT), CAST(runs.named_model AS TEXT), CAST(runs.cli_version AS TEXT)"


@dataclass(frozen=True)
class ModelUse:
    """`named` is what --model or skillgauge.yaml called the model, and None where it was the user's own."""

    model: str
    named: str | None
    cli_version: str


def begin_run(store: Store, command: str, target: str, setup: MeasuredWith, named_model: str | None = None) -> int:
    """Save the start of a run and return its id. A run that was killed has no end."""
    sql = "INSERT INTO runs (command, target, started_at, model, cli_version, named_model) VALUES (?, ?, ?, ?, ?, ?)"
    model = setup["model"] if host_of(setup) == CLAUDE else f"{host_of(setup)}{_AFTER_HOST}{setup['model'] or ''}"
    return store.write(sql, (command, target, now(), model, setup["cli_version"], named_model))


def end_run(store: Store, run_id: int, record: Mapping[str, object]) -> None:
    sql = "UPDATE runs SET ended_at = ?, verdict = ?, cost_usd = ?, record = ? WHERE id = ?"
    store.write(sql, (now(), status_of(record), record["cost_usd"], json.dumps(record), run_id))


def recent_runs(
    store: Store, target: str | None, limit: int, command: str | None = None, *, host: str | None = None
) -> "list[RunRow]":
    """Return the runs on a target and a host, or on any, latest first and without their records."""
    columns = "id, command, target, started_at, ended_at, model, cli_version, verdict, cost_usd"
    where = "(?1 IS NULL OR target = ?1) AND (?2 IS NULL OR command = ?2)"
    on_host = f"?4 IS NULL OR (?4 = '{CLAUDE}' AND {_ON_CLAUDE}) OR instr(model, ?4 || char(9)) = 1"
    sql = f"SELECT {columns} FROM runs WHERE {where} AND ({on_host}) ORDER BY id DESC LIMIT ?3"
    return [_run_row(store, row) for row in store.rows(sql, (target, command, limit, host))]


def _run_row(store: Store, row: Row) -> "RunRow":
    from skillgauge.records.history import RunRow

    with reading(store, "runs", row["id"]):
        if not datetime.fromisoformat(row["started_at"]).tzinfo:
            raise ValueError("its start has no time zone")
        run: RunRow = checked(dict(row), RunRow)
    host, _, model = (run["model"] or "").rpartition(_AFTER_HOST)
    return {**run, "host": host or CLAUDE, "model": model or None}


def saved_record(store: Store, run_id: int) -> "SavedRecord | None":
    """Return a run's record, or None if there is no such run, it never ended, or its command is not known here."""
    from skillgauge.records.saved import SAVED_COMMANDS
    from skillgauge.records.schemas import OUTPUTS

    rows = store.rows("SELECT command, record FROM runs WHERE id = ? AND record IS NOT NULL", (run_id,))
    if not rows or rows[0]["command"] not in SAVED_COMMANDS:
        return None
    with reading(store, "runs", run_id):
        record = json.loads(rows[0]["record"])
        name = checked(record["command"], str).replace(" ", "-")
        if name == "watch" and "alarms" not in record:  # it is saved as an evaluation, and gains its alarms afterwards
            name = "evaluate"
        elif "shard" in record and f"{name}-shard" in OUTPUTS:
            name = f"{name}-shard"
        return cast("SavedRecord", checked(record, OUTPUTS[name][0]))


def searches_on(store: Store, command: str, text_key: str) -> list[int]:
    """Return the runs of `improve` or `tune` that began from one text and came to a result, earliest first."""
    key = "CASE WHEN json_valid(record) THEN json_extract(record, '$.memo.text_key') END"
    sql = f"SELECT id FROM runs WHERE command = ? AND verdict = 'pass' AND {key} = ? ORDER BY id"
    return [row["id"] for row in store.rows(sql, (command, text_key))]


def models_used(store: Store) -> list[ModelUse]:
    """Return Claude Code's models in past runs, latest first. Offline, nothing else tells which are in use."""
    sql = (
        f"SELECT {_MODEL_USE} FROM runs WHERE model IS NOT NULL AND {_ON_CLAUDE} GROUP BY 1, 2, 3 ORDER BY max(id) DESC"
    )
    return [ModelUse(*row) for row in store.rows(sql)]


def uses_by_skill(store: Store) -> list[tuple[str, str, ModelUse]]:
    """Return, latest first, each skill folder that has evidence, with the target and model of a run that saved some."""
    sql = (
        f"SELECT CAST(path AS TEXT), CAST(target AS TEXT), {_MODEL_USE} FROM evidence JOIN runs ON runs.id = run_id "
        f"WHERE runs.model IS NOT NULL AND {_ON_CLAUDE} AND kind != 'tasks' "
        "GROUP BY 1, 2, 3, 4, 5 ORDER BY max(runs.id) DESC"
    )
    return [(path, target, ModelUse(*use)) for path, target, *use in store.rows(sql)]


def records_since(store: Store, moment: str) -> list[str]:
    """Return, as JSON text, the records of the runs that ended after a moment."""
    return [str(row["record"]) for row in store.rows("SELECT record FROM runs WHERE ended_at > ?", (moment,))]
