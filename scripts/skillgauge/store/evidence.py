"""What runs concluded about each skill, for scoring it offline. It belongs to a skill's content and a model.

Another host's evidence is filed under a `scope`. Whoever asks for none, as the score does, gets only Claude Code's.
"""

import json
import os
from dataclasses import astuple, dataclass
from pathlib import Path
from sqlite3 import Row
from typing import Generic, Literal, TypeVar

from skillgauge.records.score import JudgeEvidence
from skillgauge.records.tasks import TaskEvidence
from skillgauge.records.trigger import TriggerEvidence, trial_flags
from skillgauge.settings.paths import EVIDENCE_STAMP
from skillgauge.store.damage import checked, reading
from skillgauge.store.database import Store, now

EvidenceKind = Literal["trigger", "judge", "tasks"]
Data = TypeVar("Data", TriggerEvidence, JudgeEvidence, TaskEvidence)
_SHAPES = {"trigger": TriggerEvidence, "judge": JudgeEvidence, "tasks": TaskEvidence}
_MARKS = "path, plugin, name, text_key, description_key"
_ROWS = "SELECT *, (SELECT started_at FROM runs WHERE runs.id = run_id) AS started_at FROM evidence"


@dataclass(frozen=True)
class SkillMarks:
    """The marks by which a skill is recognised after a move, an edit or a rename.

    `plugin` is empty outside a plugin.
    """

    path: str
    plugin: str
    name: str
    text_key: str
    description_key: str

    def follows(self, earlier: "SkillMarks") -> bool:
        """Tell whether this may be a later state, or a copy, of an earlier skill.

        Projects often have unrelated skills of one name, so outside a plugin a name counts only after a move.
        """
        is_namesake = (self.plugin, self.name) == (earlier.plugin, earlier.name)
        if self.path == earlier.path or self.text_key == earlier.text_key or (is_namesake and self.plugin):
            return True
        return (is_namesake or self.description_key == earlier.description_key) and earlier.is_gone

    @property
    def is_gone(self) -> bool:
        return not os.path.exists(os.path.join(self.path, "SKILL.md"))


@dataclass(frozen=True, kw_only=True)
class Evidence(Generic[Data]):
    """What one run concluded about a skill on one model. It applies to any skill whose content gives `content_key`."""

    content_key: str
    model: str
    cli_version: str
    skill: SkillMarks  # the skill that was measured
    data: Data
    run_id: int = 0
    started_at: str = ""
    measured_at: str = ""  # earlier than `started_at` where the run reused trials
    # Shared evidence has no run on this machine. It has its line of evidence.jsonl, and the folder which that names.
    line: str = ""
    folder: Path | None = None
    on_own_model: bool = False  # whether its maker measured it on the model that they work with
    # These are set once the evidence has been chosen for a skill, and compare it with that skill as it is today.
    is_fresh: bool = False
    siblings_changed: bool = False
    failed_on: tuple[str, ...] = ()  # the other models on which today's content fails

    @property
    def is_shared(self) -> bool:
        return bool(self.line)

    def is_after(self, other: "Evidence[Data]") -> bool:
        """Tell whether this was concluded later. Shared evidence that is dated in the future counts as the oldest."""
        if not (self.is_shared or other.is_shared):
            return self.run_id > other.run_id
        return self._concluded_at > other._concluded_at

    @property
    def _concluded_at(self) -> str:
        return "" if self.is_shared and self.measured_at > now() else max(self.measured_at, self.started_at)


def save_evidence(store: Store, kind: EvidenceKind, evidence: Evidence[Data], scope: str = "") -> None:
    """Save evidence, and make the start-up hook compute its line again.

    It replaces earlier evidence only for the same content, model and folder, from a run with the same flags.
    """
    columns = f"kind, flags, content_key, model, run_id, cli_version, measured_at, data, {_MARKS}"
    sql = f"INSERT OR REPLACE INTO evidence ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
    key = [_scoped(kind, scope), trial_flags(evidence.data), evidence.content_key, evidence.model]
    result = [evidence.run_id, evidence.cli_version, evidence.measured_at or now(), json.dumps(evidence.data)]
    store.write(sql, key + result + list(astuple(evidence.skill)))
    store.file.with_name(EVIDENCE_STAMP).touch()


def _scoped(kind: EvidenceKind, scope: str) -> str:
    return f"{kind} on {scope}" if scope else kind


def has_evidence(store: Store, kind: EvidenceKind, scope: str = "") -> bool:
    return bool(store.rows("SELECT 1 FROM evidence WHERE kind = ? LIMIT 1", (_scoped(kind, scope),)))


def trigger_history(store: Store, skill: SkillMarks, scope: str = "") -> list[Evidence[TriggerEvidence]]:
    """Return the results of a skill's every version and copy, on any model, latest first."""
    return [_evidence(store, row) for row in _followed(store, _scoped("trigger", scope), skill)]


def judge_history(store: Store, skill: SkillMarks) -> list[Evidence[JudgeEvidence]]:
    return [_evidence(store, row) for row in _followed(store, "judge", skill)]


def task_history(store: Store, path: str, scope: str = "") -> list[Evidence[TaskEvidence]]:
    """Return the task results of the skill in a folder, for any text and model, latest first."""
    rows = store.rows(f"{_ROWS} WHERE +kind = ? AND path = ? ORDER BY id DESC", (_scoped("tasks", scope), path))
    return [_evidence(store, row) for row in rows]


def judgements_of(store: Store, content_key: str) -> list[Evidence[JudgeEvidence]]:
    """Return the judge's verdicts on a text, latest first."""
    sql = f"{_ROWS} WHERE kind = 'judge' AND content_key = ? ORDER BY id DESC"
    return [_evidence(store, row) for row in store.rows(sql, (content_key,))]


def _followed(store: Store, kind: str, skill: SkillMarks) -> list[Row]:
    # The plus keeps SQLite from choosing the index on `kind`, which would read every row.
    where = "+kind = ? AND (path = ? OR name = ? OR text_key = ? OR description_key = ?)"
    values = (kind, skill.path, skill.name, skill.text_key, skill.description_key)
    rows = store.rows(f"{_ROWS} WHERE {where} ORDER BY id DESC", values)
    return [row for row in rows if skill.follows(_marks(store, row))]


def _marks(store: Store, row: Row) -> SkillMarks:
    with reading(store, "evidence", row["id"]):
        return SkillMarks(*checked([row[column] for column in _MARKS.split(", ")], list[str]))


def _evidence(store: Store, row: Row) -> Evidence[Data]:
    columns = {key: row[key] for key in ("content_key", "model", "cli_version", "measured_at")}
    with reading(store, "evidence", row["id"]):
        return Evidence(
            **checked(columns, dict[str, str]),
            skill=_marks(store, row),
            data=checked(json.loads(row["data"]), _SHAPES[row["kind"].partition(" ")[0]]),
            run_id=checked(row["run_id"], int),
            started_at=str(row["started_at"] or ""),
        )
