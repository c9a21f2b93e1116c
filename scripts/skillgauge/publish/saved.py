"""A record that a command saved as JSON."""

import json
from pathlib import Path
from typing import cast

from skillgauge.records.schemas import OUTPUTS
from skillgauge.records.score import EvaluateRecord, LintRecord, ScoreRecord
from skillgauge.records.trigger import TriggerRecord
from skillgauge.settings.errors import BadInput
from skillgauge.store.damage import DAMAGE, checked
from skillgauge.store.migrations import upgrade_record
from skillgauge.text.phrases import shown

_COMMANDS = ("lint", "score", "trigger", "evaluate")


def read_record(file: Path) -> LintRecord | ScoreRecord | TriggerRecord | EvaluateRecord:
    try:
        record = json.loads(file.read_bytes())
        if record["command"] not in _COMMANDS or "shard" in record or "dry_run" in record:
            raise ValueError("it is a dry run, a shard or another command's")
        upgrade_record(record)
        return cast(LintRecord, checked(record, OUTPUTS[record["command"]][0]))
    except (OSError, AttributeError, *DAMAGE) as error:
        cause = str(error)[:200]
        raise BadInput(f"{shown(file)} is not the JSON of lint, score, trigger or evaluate: {cause}") from error
