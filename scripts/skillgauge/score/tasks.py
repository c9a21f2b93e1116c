"""The task results that are shown beside each score. They are no part of it."""

from collections.abc import Iterable

from skillgauge.benchmark.evidence import saved_tasks
from skillgauge.catalog.skill import Skill
from skillgauge.records.score import ScoreRow, TaskEvidenceState
from skillgauge.records.tasks import TaskEvidence
from skillgauge.store.database import Store
from skillgauge.store.evidence import Evidence
from skillgauge.trigger.models import ModelChoice


def add_tasks(rows: Iterable[tuple[Skill, ScoreRow]], store: Store, models: ModelChoice) -> None:
    """Give each row its latest task results that still hold: on the named model, or else on your own if it has any."""
    wanted = models.named or next(models.own_names(), "")

    def is_wanted(saved: Evidence[TaskEvidence]) -> bool:
        return models.means(wanted, saved.model)

    for skill, row in rows:
        if history := [saved for saved in saved_tasks(store, skill) if is_wanted(saved) or not models.named]:
            row["evidence"]["tasks"] = _state(max(history, key=lambda saved: (saved.is_fresh, is_wanted(saved))))


def _state(evidence: Evidence[TaskEvidence]) -> TaskEvidenceState:
    results = [task["passed"] for task in evidence.data["tasks"]]
    passed, failed, unmeasured = map(results.count, (True, False, None))
    return {
        "state": "fresh" if evidence.is_fresh else "stale",
        "measured_at": evidence.measured_at,
        "model": evidence.model,
        "shared": False,
        "cases": {"passed": passed, "failed": failed, "unmeasured": unmeasured} if evidence.is_fresh else None,
        "run": evidence.run_id,
    }
