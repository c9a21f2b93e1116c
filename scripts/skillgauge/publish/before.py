"""The scores of a target before a pull request's changes."""

import tempfile
from contextlib import suppress
from pathlib import Path

from skillgauge.catalog.discover import NoSkills
from skillgauge.catalog.git import commit_of, git
from skillgauge.catalog.ignore import IGNORE_FILES
from skillgauge.compare.versions import at_revision
from skillgauge.lint.inspection import inspect_target
from skillgauge.records.score import EvaluateRecord, ScoreRecord, ScoreRow, ScoresBefore
from skillgauge.records.trigger import TriggerRecord
from skillgauge.score.record import Gate, scores_of
from skillgauge.settings.config import CONFIG_NAMES
from skillgauge.settings.errors import BadInput
from skillgauge.settings.paths import EVIDENCE_FOLDER
from skillgauge.store.database import Store
from skillgauge.store.runs import ModelUse

# What a score can depend on, in the folders above the target.
_ABOVE = (EVIDENCE_FOLDER, *CONFIG_NAMES, ".claude-plugin", "evals", *IGNORE_FILES)


def scores_before(record: ScoreRecord | EvaluateRecord | TriggerRecord, revision: str) -> ScoresBefore:
    """Score the commit where this branch left a revision, from its own files and the evidence that it shares.

    The store plays no part: a failure that was just measured would follow the skill back, and hide the drop.
    """
    root = Path(record["target"])
    commit = commit_of(root, revision)
    with suppress(BadInput):  # a shallow clone has no common ancestor
        commit = git(root, "merge-base", commit, "HEAD").decode().strip()
    if not git(root, "ls-tree", commit, "--", "."):
        return {"commit": commit, "skills": []}
    with tempfile.TemporaryDirectory(prefix="skillgauge-") as scratch, Store(blank=True) as store:
        try:
            target = at_revision(commit, root, Path(scratch), above=_ABOVE)
        except BadInput as error:
            if isinstance(error.__cause__, NoSkills):
                return {"commit": commit, "skills": []}
            raise
        ran = None if record["command"] == "score" or not record["model"] else record
        now = ran and ModelUse(model=str(ran["model"]), named=None, cli_version=str(ran["cli_version"]))
        rows = scores_of(target, inspect_target(target, validate=False), store, Gate(), now)["skills"]
    here: list[ScoreRow] = [{**row, "path": str(root / Path(row["path"]).relative_to(target.root))} for row in rows]
    return {"commit": commit, "skills": here}
