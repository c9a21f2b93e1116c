"""A damaged row is named with its remedy, whichever table holds it."""

import re
import sqlite3
from contextlib import closing

import pytest

from saved import save, saved_records
from skillgauge.records.outcome import Measured
from skillgauge.settings.errors import BadInput
from skillgauge.store.database import Store
from skillgauge.store.evidence import Evidence, SkillMarks, judge_history, save_evidence, trigger_history
from skillgauge.store.migrations import MIGRATIONS
from skillgauge.store.runs import recent_runs, saved_record
from skillgauge.store.trials import AnswerKey, forget_trials_with, save_answer, saved_answer
from skillgauge.store.watched import alarm_states, past_samples, save_alarm_state, save_sample

MARKS = SkillMarks("/pdf", "", "pdf", "text", "description")
NOT_DATA = ["{oops", "null", "[]", "{}", '{"command": "trigger"}', b"\xff", "[" * 100_000]
READERS = [
    ("evidence", "data", lambda store: trigger_history(store, MARKS)),
    ("evidence", "data", lambda store: judge_history(store, MARKS)),
    ("runs", "record", lambda store: saved_record(store, 1)),
    ("runs", "started_at", lambda store: recent_runs(store, None, 5)),
    ("samples", "data", lambda store: past_samples(store, "/", "pdf")),
    ("alarms", "data", alarm_states),
]


def evidence(path):
    marks = SkillMarks(str(path), "", "pdf", "text", "description")
    return Evidence(content_key="k", model="m", cli_version="1", skill=marks, data={}, run_id=1)


@pytest.mark.parametrize(("table", "column", "read"), READERS)
def test_each_reader_names_the_row_and_the_remedy_works(tmp_path, table, column, read):
    save(saved_records(tmp_path, tmp_path)["evaluate"])
    with Store() as store:
        for kind in ("trigger", "judge"):
            save_evidence(store, kind, evidence("/pdf"))
        save_sample(store, 1, "/", "pdf", {})
        save_alarm_state(store, "/", {})
        for damage in NOT_DATA:
            store.write(f"UPDATE {table} SET {column} = ?", (damage,))
            with pytest.raises(BadInput, match=rf"row \d of {table} is damaged") as error:
                read(store)
        store.write(re.search(r'"(DELETE .*)"`', str(error.value))[1])
        assert not read(store)


def test_a_damaged_trial_is_measured_again():
    address = AnswerKey(list[int], "key")
    with Store() as store:
        save_answer(store, 1, address, Measured(data=[1], model="m", cost_usd=0.1))
        assert saved_answer(store, address, 0).data == [1]
        for damage in set(NOT_DATA) - {"[]"}:
            store.write("UPDATE trials SET data = ?", (damage,))
            assert saved_answer(store, address, 0) is None
            forget_trials_with(store, ["name"])


def test_the_migration_carries_damage_over_and_score_names_it_in_one_line(run, office, state):
    state.mkdir(parents=True)
    with closing(sqlite3.connect(state / "store.sqlite3", isolation_level=None)) as old:
        MIGRATIONS[0](old)
        old.execute("PRAGMA user_version = 1")
        old.execute("INSERT INTO runs (command, target, started_at, record) VALUES ('trigger', '/', '', '[')")
        old.execute(
            "INSERT INTO evidence VALUES (7, 1, 'trigger', ?, 'k', '', 'm', '1', '{')", (f"{office}/skills/pdf",)
        )
    ran = run("score", office)
    (line,) = ran.err.splitlines()
    assert (ran.code, "row 7 of evidence is damaged" in line) == (2, True)
    assert run("score", office, "--skill", "sheets").code == 0
