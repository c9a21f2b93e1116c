"""What runs concluded about each skill, for scoring it offline."""

import json
from dataclasses import dataclass
from typing import Literal

from skillgauge.settings.paths import EVIDENCE_STAMP
from skillgauge.settings.schemas import Json
from skillgauge.store.database import Store, now

Kind = Literal["trigger", "judge"]


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """A conclusion about the skill in the folder `skill`. It holds while the skill's content gives `content_key`."""

    kind: Kind
    skill: str
    content_key: str
    model: str
    cli_version: str
    data: Json
    measured_at: str = ""
    run_id: int = 0


@dataclass(frozen=True, kw_only=True)
class Saved:
    """A skill's evidence: about its present content if `is_fresh`, and otherwise its latest."""

    evidence: Evidence
    is_fresh: bool
    siblings_changed: bool = False


def save_evidence(store: Store, run_id: int, evidence: Evidence) -> None:
    """Save a conclusion in place of any earlier one about the same content, and tell the start-up hook."""
    store.write(
        "INSERT OR REPLACE INTO evidence (run_id, kind, skill, content_key, measured_at, model, cli_version, data) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(run_id, evidence.kind, evidence.skill, evidence.content_key, evidence.measured_at or now()),
            *(evidence.model, evidence.cli_version, json.dumps(evidence.data)),
        ),
    )
    store.file.with_name(EVIDENCE_STAMP).touch()


def has_evidence(store: Store, kind: Kind) -> bool:
    return bool(store.rows("SELECT 1 FROM evidence WHERE kind = ? LIMIT 1", (kind,)))


def evidence_about(store: Store, kind: Kind, skill: str) -> list[Evidence]:
    """Return the conclusions about every version of a skill, latest first."""
    return _select(store, "kind = ? AND skill = ?", kind, skill)


def evidence_for_content(store: Store, kind: Kind, content_key: str) -> list[Evidence]:
    """Return the conclusions about this content in any folder, latest first."""
    return _select(store, "kind = ? AND content_key = ?", kind, content_key)


def _select(store: Store, condition: str, *values: str) -> list[Evidence]:
    columns = "kind, skill, content_key, model, cli_version, measured_at, run_id, data"
    rows = store.rows(f"SELECT {columns} FROM evidence WHERE {condition} ORDER BY id DESC", values)
    return [Evidence(**dict(row) | {"data": json.loads(row["data"])}) for row in rows]
