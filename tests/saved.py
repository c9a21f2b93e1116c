"""Records that each command saved for examples/release-kit against the stand-in, to put into a store again."""

import json
from pathlib import Path

from skillgauge.store.database import Store
from skillgauge.store.migrations import upgrade_record
from skillgauge.store.runs import begin_run, end_run


def saved_records(root, output):
    """Return the records by command, for a release-kit in `root`, with every task's output in `output`."""
    text = Path(__file__).with_name("saved_records.jsonl").read_text(encoding="utf-8")
    records = list(map(json.loads, text.replace("ROOT", str(root)).replace("OUTPUT", str(output)).splitlines()))
    for record in records:
        upgrade_record(record)
    return {record["command"]: record for record in records}


def save(*records):
    with Store() as store:
        for record in records:
            record["run"] = begin_run(store, record["command"], record["target"], record)
            end_run(store, record["run"], record)
