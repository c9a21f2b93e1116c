"""The scores of a target before a pull request's changes."""

import tempfile
from pathlib import Path

from skillgauge.catalog.git import branch_point
from skillgauge.catalog.revisions import target_before
from skillgauge.lint.inspection import inspect_target
from skillgauge.records.score import EvaluateRecord, ScoreRecord, ScoreRow, ScoresBefore
from skillgauge.records.trigger import TriggerRecord
from skillgauge.score.record import Gate, scores_of
from skillgauge.store.database import Store
from skillgauge.store.runs import ModelUse


def scores_before(record: ScoreRecord | EvaluateRecord | TriggerRecord, revision: str) -> ScoresBefore:
    """Score the commit where this branch left a revision, from its own files and the evidence that it shares.

    The store plays no part: a failure that was just measured would follow the skill back, and hide the drop.
    """
    root = Path(record["target"])
    commit = branch_point(root, revision)
    with tempfile.TemporaryDirectory(prefix="skillgauge-") as scratch, Store(blank=True) as store:
        if not (target := target_before(root, commit, Path(scratch))):
            return {"commit": commit, "skills": []}
        ran = None if record["command"] == "score" or not record["model"] else record
        now = ran and ModelUse(model=str(ran["model"]), named=None, cli_version=str(ran["cli_version"]))
        rows = scores_of(target, inspect_target(target, validate=False), store, Gate(), now)["skills"]
    here: list[ScoreRow] = [{**row, "path": str(root / Path(row["path"]).relative_to(target.root))} for row in rows]
    return {"commit": commit, "skills": here}
