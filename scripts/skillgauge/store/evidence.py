"""What runs concluded about each skill, for scoring it offline. It belongs to a skill's content and a model."""

import json
import os
from dataclasses import astuple, dataclass
from sqlite3 import Row
from typing import Generic, Literal, TypeVar

from skillgauge.records.score import JudgeEvidence
from skillgauge.records.trigger import TriggerEvidence, trial_flags
from skillgauge.settings.paths import EVIDENCE_STAMP
from skillgauge.store.damage import checked, data_of, reading
from skillgauge.store.database import Store, now

EvidenceKind = Literal["trigger", "judge"]
Data = TypeVar("Data", TriggerEvidence, JudgeEvidence)
_MARKS = "path, plugin, name, text_key, description_key"
_ROWS = "SELECT *, (SELECT started_at FROM runs WHERE runs.id = run_id) AS started_at FROM evidence"


@dataclass(frozen=True)
class SkillMarks:
    """What a skill is known again by, after a move, an edit or a rename. `plugin` is empty outside a plugin."""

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
    """A model's result for any skill whose content gives `content_key`. `skill` is the one that was measured.

    A run that began at `started_at` may have reused trials from `measured_at`. Evidence that `is_shared` came in a
    file, and has no run here. It is `on_own_model` if that was the one that its maker works with.
    """

    content_key: str
    model: str
    cli_version: str
    skill: SkillMarks
    data: Data
    run_id: int
    measured_at: str = ""
    started_at: str = ""
    is_shared: bool = False
    on_own_model: bool = False

    def is_after(self, other: "Evidence[Data]") -> bool:
        """Tell whether this was concluded later. A shared date that lies in the future is after nothing."""
        if not (self.is_shared or other.is_shared):
            return self.run_id > other.run_id
        return self._concluded_at > other._concluded_at

    @property
    def _concluded_at(self) -> str:
        return "" if self.is_shared and self.measured_at > now() else max(self.measured_at, self.started_at)


@dataclass(frozen=True, kw_only=True)
class CountedEvidence(Generic[Data]):
    """The evidence that counts for a skill: about its present content if `is_fresh`, and otherwise an earlier one.

    `failed_on` are the other models on which the present content fails.
    """

    evidence: Evidence[Data]
    is_fresh: bool
    siblings_changed: bool = False
    failed_on: tuple[str, ...] = ()


def save_evidence(store: Store, kind: EvidenceKind, evidence: Evidence[Data]) -> None:
    """Save a conclusion, and tell the start-up hook. A copy in another folder, among other siblings, keeps its own.

    It replaces only a conclusion from the same kind of run.
    """
    store.write(
        "INSERT OR REPLACE INTO evidence "
        f"(run_id, kind, flags, content_key, model, cli_version, measured_at, data, {_MARKS}) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(
                evidence.run_id,
                kind,
                trial_flags(evidence.data),
                evidence.content_key,
                evidence.model,
                evidence.cli_version,
            ),
            *(evidence.measured_at or now(), json.dumps(evidence.data), *astuple(evidence.skill)),
        ),
    )
    store.file.with_name(EVIDENCE_STAMP).touch()


def has_evidence(store: Store, kind: EvidenceKind) -> bool:
    return bool(store.rows("SELECT 1 FROM evidence WHERE kind = ? LIMIT 1", (kind,)))


def trigger_history(store: Store, skill: SkillMarks) -> list[Evidence[TriggerEvidence]]:
    """Return the results of a skill's every version and copy, on any model, latest first."""
    return [_evidence(store, row) for row in _followed(store, "trigger", skill)]


def judge_history(store: Store, skill: SkillMarks) -> list[Evidence[JudgeEvidence]]:
    return [_evidence(store, row) for row in _followed(store, "judge", skill)]


def judgements_of(store: Store, content_key: str) -> list[Evidence[JudgeEvidence]]:
    """Return the judge's verdicts on a text, latest first."""
    sql = f"{_ROWS} WHERE kind = 'judge' AND content_key = ? ORDER BY id DESC"
    return [_evidence(store, row) for row in store.rows(sql, (content_key,))]


def _followed(store: Store, kind: EvidenceKind, skill: SkillMarks) -> list[Row]:
    # The plus keeps SQLite from choosing the index on `kind`, which would read every row.
    where = "+kind = ? AND (path = ? OR name = ? OR text_key = ? OR description_key = ?)"
    values = (kind, skill.path, skill.name, skill.text_key, skill.description_key)
    rows = store.rows(f"{_ROWS} WHERE {where} ORDER BY id DESC", values)
    return [row for row in rows if skill.follows(_marks(store, row))]


def _marks(store: Store, row: Row) -> SkillMarks:
    with reading(store, "evidence", row["id"]):
        return SkillMarks(*checked([row[column] for column in _MARKS.split(", ")], list[str]))


def _evidence(store: Store, row: Row) -> Evidence[Data]:
    with reading(store, "evidence", row["id"]):
        about = checked(
            {key: row[key] for key in ("content_key", "model", "cli_version", "measured_at")}, dict[str, str]
        )
        run_id = checked(row["run_id"], int)
    data = data_of(store, "evidence", row, TriggerEvidence if row["kind"] == "trigger" else JudgeEvidence)
    return Evidence(
        skill=_marks(store, row), data=data, run_id=run_id, started_at=str(row["started_at"] or ""), **about
    )
