"""What `watch` remembers of a target: each skill's past samples, and the alarms that are open."""

import json

from skillgauge.records.watch import AlarmState, Sample
from skillgauge.settings.paths import EVIDENCE_STAMP
from skillgauge.store.damage import data_of
from skillgauge.store.database import Store

_RECALLED_SAMPLES = 12


def save_sample(store: Store, run_id: int, target: str, skill: str, sample: Sample) -> None:
    sql = "INSERT INTO samples (run_id, target, skill, data) VALUES (?, ?, ?, ?)"
    store.write(sql, (run_id, target, skill, json.dumps(sample)))


def past_samples(store: Store, target: str, skill: str) -> list[Sample]:
    """Return a skill's latest samples, latest first."""
    sql = "SELECT id, data FROM samples WHERE target = ? AND skill = ? ORDER BY id DESC LIMIT ?"
    return [data_of(store, "samples", row, Sample) for row in store.rows(sql, (target, skill, _RECALLED_SAMPLES))]


def sampled_skills(store: Store) -> list[tuple[str, str]]:
    """Return each target and skill that has samples, the one sampled last first."""
    sql = "SELECT target, skill FROM samples GROUP BY target, skill ORDER BY max(id) DESC"
    return [(row["target"], row["skill"]) for row in store.rows(sql)]


def move_samples(store: Store, earlier: tuple[str, str], target: str, skill: str) -> None:
    store.write("UPDATE samples SET target = ?, skill = ? WHERE target = ? AND skill = ?", (target, skill, *earlier))


def forget_samples(store: Store, target: str, skill: str) -> None:
    store.write("DELETE FROM samples WHERE target = ? AND skill = ?", (target, skill))


def alarm_states(store: Store) -> dict[str, AlarmState]:
    rows = store.rows("SELECT rowid AS id, target, data FROM alarms")
    return {row["target"]: data_of(store, "alarms", row, AlarmState) for row in rows}


def save_alarm_state(store: Store, target: str, state: AlarmState) -> None:
    store.write("INSERT OR REPLACE INTO alarms (target, data) VALUES (?, ?)", (target, json.dumps(state)))
    store.file.with_name(EVIDENCE_STAMP).touch()
