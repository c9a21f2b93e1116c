"""The check of a change: its experiments, its results and its verdict."""

from dataclasses import dataclass

from skillgauge.cases.case import Suite
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Target
from skillgauge.experiment.measure import Results
from skillgauge.grading.options import TaskOptions
from skillgauge.records.change import ChangeResults
from skillgauge.records.score import EvaluateRecord
from skillgauge.score.change.diff import Diff
from skillgauge.score.change.following import worst_flip
from skillgauge.score.change.tasks import ChangedTasks
from skillgauge.score.change.triggers import ChangedTriggers
from skillgauge.score.criteria import FLOORED_SCORE
from skillgauge.score.record import Gate
from skillgauge.score.since import Reliance, doubted_results
from skillgauge.stats.rates import Status
from skillgauge.trigger.plan import TriggerPlan

# A single miss that the cap kept from being repeated is common in a harmless change.
_MOST_OPEN_MISSES = 1


@dataclass(frozen=True, kw_only=True)
class Since:
    """With no `tasks`, none is run."""

    revision: str
    reliance: Reliance
    tasks: TaskOptions | None


class ChangeCheck:
    def __init__(self, whole: TriggerPlan, target: Target, tasks: Suite, since: Since) -> None:
        self._run, self._target = whole.run, target
        self._diff = diff = Diff(target, whole.suite, tasks, since.revision, whole.run.scratch)
        self.triggers = ChangedTriggers(whole, diff, doubted_results(target, diff.changes, since.reliance))
        self.tasks = ChangedTasks(whole.run, diff, since.tasks)
        self._changed = list(diff.rows())

    @property
    def edited(self) -> list[Skill]:
        """The skills whose own text or files changed."""
        paths = {row["path"] for row in self._changed if row["parts"] != ["cases"]}
        return [skill for skill in self._target.skills if str(skill.folder) in paths]

    def add_to(self, log: EvaluateRecord, rows: Results, gate: Gate) -> Status:
        """Put the change's results into an evaluation's log, and return their own verdict."""
        tested = {str(skill.folder) for skill in self.tasks.tested(rows)}
        own = {str(skill.folder) for skill in self._target.skills}
        log["change"] = change = ChangeResults(
            commit=self._diff.changes.commit,
            skills=self._changed,
            cases=[*self.triggers.cases(rows), *self.tasks.cases()],
            triggers=self.triggers.coverage(rows),
            tasks=self.tasks.coverage(rows),
            untested=[row["name"] for row in self._changed if "body" in row["parts"] and row["path"] in own - tested],
        )
        cases = log["trigger"]["cases"] if log["trigger"] else []
        excused = {(case["source"], case["prompt"]) for case in cases if gate.baseline and gate.baseline.knows(case)}
        for case in change["cases"]:
            is_accepted = gate.score <= FLOORED_SCORE or (case["source"], case["name"]) in excused
            case["fails"] = case["outcome"] == "broke" and not (case["kind"] == "trigger" and is_accepted)
        self._mark_earlier_evidence(log)
        return "fail" if any(case["fails"] for case in change["cases"]) else self._status_without_a_break(change, rows)

    def _status_without_a_break(self, change: ChangeResults, rows: Results) -> Status:
        suspects = [*self.triggers.following.suspects.values(), *self.tasks.following.suspects.values()]
        is_partial = change["untested"] or any(
            part["measured"] < part["due"] for part in (change["triggers"], change["tasks"])
        )
        unsure = [suspect for suspect in suspects if suspect.is_followed and worst_flip(suspect) == "unsure"]
        is_short = (
            any(suspect.had_an_outage or self._run.options.strict for suspect in unsure)
            or sum(suspect.open_misses for suspect in suspects) > _MOST_OPEN_MISSES
            or self.triggers.barely_measured(rows)
            or self.tasks.had_an_outage(rows)
        )
        return (
            "unmeasured" if (is_short and self._run.logged_in) or (is_partial and self._run.options.strict) else "pass"
        )

    def _mark_earlier_evidence(self, log: EvaluateRecord) -> None:
        relisted = {str(skill.folder) for group in self._diff.relisted for skill in group.skills}
        for state in (row["evidence"]["trigger"] for row in log["skills"] if row["path"] in relisted):
            if state and state["state"] == "aged" and state["run"] != log["run"]:
                state["predates_change"] = True
