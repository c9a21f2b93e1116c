"""What the migration makes of the records that earlier releases saved."""

import copy
import json
from pathlib import Path

import pytest

from saved import saved_records
from skillgauge.store.migrations import upgrade_record

COUNTED = ("counted_cases", "counted_first_trials")


def outputs_of(folder):
    lines = (Path(__file__).parents[1] / "compatibility" / folder / "outputs.jsonl").read_text("utf-8").splitlines()
    return [record for line in lines if "run" in (record := json.loads(line)["json"] or {})]


def test_the_counted_cases_are_worked_out_as_a_later_release_saved_them():
    records = [record for record in outputs_of("format_2") if record["command"] == "trigger" and "shard" not in record]
    # A case that expects no skill and has no trial does not say which plugin it ran in.
    records = [record for record in records if not record["summary"]["unmeasured"]]
    assert records
    for record in records:
        tested = [row for row in record["skills"] if row["status"]]
        saved = [{key: row.pop(key) for key in COUNTED} for row in tested]
        upgrade_record(record)
        assert [{key: row[key] for key in COUNTED} for row in tested] == saved


@pytest.mark.parametrize("folder", ["format_1", "format_2"])
def test_a_second_upgrade_changes_nothing(folder):
    for record in outputs_of(folder):
        upgrade_record(record)
        upgraded = copy.deepcopy(record)
        upgrade_record(record)
        assert record == upgraded


def test_a_refused_call_becomes_a_hindrance(tmp_path):
    record = saved_records(tmp_path, tmp_path)["benchmark"]
    run = record["skills"][0]["cases"][0]["runs"]["with_skill"][0]
    del run["hindrances"]
    run["refused"] = [{"tool": "Bash", "input": "ls"}, {"tool": "Bash", "input": "pwd"}]
    upgrade_record(record)
    assert run["hindrances"] == [{"kind": "refused", "what": "Bash was refused", "remedy": None}]
