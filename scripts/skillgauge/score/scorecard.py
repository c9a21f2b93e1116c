"""One skill's row of a score record, from its form and its saved evidence. Pure."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path

from skillgauge.catalog.skill import Skill
from skillgauge.lint.findings import Finding, FormResult
from skillgauge.records.criteria import CRITERIA
from skillgauge.records.model_names import tokens_in
from skillgauge.records.score import (
    CriterionRow,
    EvidenceState,
    FindingRow,
    Improvement,
    JudgeEvidence,
    ScoreRow,
    Shortcoming,
    TriggerEvidenceState,
)
from skillgauge.records.trigger import TriggerEvidence, measured, trial_flags
from skillgauge.score.criteria import FLOORED_SCORE, points_lost, raw_score
from skillgauge.settings.config import TARGET_SCORE
from skillgauge.store.evidence import Evidence
from skillgauge.text.phrases import shown
from skillgauge.trigger.evidence import passes

_ROOM_FIX = "Its description did not reach the model for lack of room; `skillgauge listing` shows what to shorten"
_STALE_FIX = "It failed its trigger cases and has changed since; run `skillgauge trigger` to measure it again"


@dataclass(frozen=True, kw_only=True)
class Scorecard:
    """`setup` is today's model and CLI version, where known. Evidence from others is aged, and still counts.

    `mid_session` is the kind of trial that a run with no flags makes.
    """

    skill: Skill
    form: FormResult
    trigger: Evidence[TriggerEvidence] | None
    review: Evidence[JudgeEvidence] | None
    setup: tuple[str | None, str | None]
    threshold: float
    mid_session: bool

    @cached_property
    def values(self) -> dict[str, float]:
        values = dict(self.form.values)
        if self.trigger and self.trigger.is_fresh:
            cases = self.trigger.data["cases"]
            values["K1"] = cases["passed"] / measured(cases)
        if self.review and self.review.is_fresh:
            values |= self.review.data["values"]
        return values

    @cached_property
    def findings(self) -> list[Finding]:
        """The form's findings, and the judge's if it found no instructions."""
        filler = self.review and self.review.is_fresh and self.review.data["filler"]
        if not filler:
            return list(self.form.findings)
        message = f'the judge found no usable instructions in the body: "{filler["quote"]}"'
        finding = Finding(
            rule="no-instructions",
            severity="error",
            message=message,
            fix=filler["fix"],
            file=self.skill.file,
            line=filler["line"],
        )
        return [finding, *self.form.findings]

    @cached_property
    def floors(self) -> list[str]:
        """The criteria and rules that hold the score under the target. A failed K1 does so even when stale."""
        errors = [finding.rule for finding in self.findings if finding.severity == "error"]
        failed_k1 = self.trigger and not passes(self.trigger.data, self.threshold)
        return [
            *dict.fromkeys(errors),
            *(["K1"] if failed_k1 else []),
            *(["K10"] if self.values.get("K10", 1) < 1 else []),
        ]

    @cached_property
    def score(self) -> float:
        raw = raw_score(self.values)
        return 0.0 if self.skill.load_problem else min(raw, FLOORED_SCORE) if self.floors else raw

    def row(self, findings: list[FindingRow], gate: float) -> ScoreRow:
        """Return the row, before any baseline excuses it. `findings` are this card's, at their configured levels."""
        raw, score = raw_score(self.values), self.score
        unjudged = replace(self, review=None) if self.review else self
        form = replace(unjudged, trigger=None) if self.trigger else unjudged
        invocable = self.skill.model_invocable
        data = self.trigger.data if self.trigger else None
        cases, positives = (data["cases"], data["positives"]) if data else (None, None)
        unseen = data.get("unmeasured_siblings", []) if data and "K1" in self.values and "K1" not in self.floors else []
        trigger = TriggerEvidenceState(
            **self._state(self.trigger),
            cases=cases,
            positives=positives,
            unmeasured_siblings=unseen,
            mid_session=bool(data and data.get("mid_session")),
            failed_on=list(self.trigger.failed_on) if self.trigger else [],
            failed_prompts=[failure["prompt"] for failure in data["failures"]] if data else [],
            run=self.trigger.run_id if self.trigger and not self.trigger.is_shared else None,
        )
        return {
            "name": self.skill.name,
            "path": str(self.skill.folder),
            "text_key": self.skill.text_key,
            "load_problem": self.skill.load_problem,
            "published": not self.skill.is_unpublished,
            "score": score,
            "raw_score": raw,
            "form_score": form.score,
            "points_from": {"triggers": unjudged.score - form.score, "judge": score - unjudged.score},
            "tokens": tokens_in(self.skill.front.body, self.setup[0]),
            "floored": bool(self.floors),
            "floors": self.floors,
            "judged": "K4" in self.values,
            "provisional": invocable and ("K1" not in self.values or bool(unseen or (cases and cases["unmeasured"]))),
            "meets_target": score >= TARGET_SCORE,
            "meets_gate": score >= gate,
            "excused": False,
            "findings": findings,
            "evidence": {"trigger": trigger if invocable else None, "judge": self._state(self.review)},
            "criteria": _criteria(tuple(self.values.items()), invocable),
            "improvements": sorted(self._improvements(raw - score), key=lambda loss: -loss["points_lost"]),
        }

    def _state(self, evidence: Evidence[TriggerEvidence] | Evidence[JudgeEvidence] | None) -> EvidenceState:
        if evidence is None:
            return {"state": "missing", "measured_at": None, "model": None, "shared": False}
        setup = (evidence.data.get("run_model", evidence.model), evidence.cli_version)
        has_other_setup = any(now not in (None, then) for now, then in zip(self.setup, setup, strict=True))
        is_aged = evidence.siblings_changed or has_other_setup
        return {
            "state": "stale" if not evidence.is_fresh else "aged" if is_aged else "fresh",
            "measured_at": evidence.measured_at,
            "model": evidence.model,
            "shared": evidence.is_shared,
        }

    def _improvements(self, held_back: float) -> Iterator[Improvement]:
        lost = points_lost(self.values)
        with_errors = {finding.criterion for finding in self.findings if finding.severity == "error"}
        covered = {finding.rule for finding in self.findings if finding.criterion in lost}
        for name, points in ({name: held_back for name in self.floors if name not in covered} | lost).items():
            places = self._places(name) or [_place(self.skill.file, None, CRITERIA[name].title, "See docs/score.md")]
            is_floor = name in self.floors or name in with_errors
            yield {"criterion": name, "points_lost": points, "floor": is_floor, **places[0], "others": [*places[1:]]}

    def _places(self, name: str) -> Sequence[Shortcoming]:
        if name == "K1" and self.trigger:
            return self._trigger_places(self.trigger)
        if name in CRITERIA and CRITERIA[name].kind == "judged" and self.review:
            return [
                _place(
                    self.skill.folder / deduction["file"],
                    deduction["line"],
                    f'"{deduction["quote"]}"',
                    deduction["fix"],
                )
                for deduction in self.review.data["deductions"]
                if deduction["criterion"] == name
            ]
        findings = (finding for finding in self.findings if name in (finding.criterion, finding.rule))
        return [_place(finding.file, finding.line, finding.message, finding.fix) for finding in findings]

    def _trigger_places(self, trigger: Evidence[TriggerEvidence]) -> list[Shortcoming]:
        """List the failed cases. The commoner fault comes first, since a miss and a false fire need opposite advice."""
        places, failures = [], trigger.data["failures"]
        mostly_missed = 2 * sum(failure["missed"] for failure in failures) >= len(failures)
        for failure in sorted(failures, key=lambda failure: failure["missed"] != mostly_missed):
            if failure["missed"]:
                instead = f"{failure['fired'][0]} fired instead" if failure["fired"] else "no skill fired"
                problem = f'missed "{failure["prompt"]}" ({instead})'
                fix = "Name requests like this in the description, in the words that users type"
            else:
                problem = f'fired on "{failure["prompt"]}"'
                fix = "Narrow the description, and say which requests it is not for"
            if trigger.data["listing"] == "dropped":
                fix = _ROOM_FIX
            if flags := _flags(trigger.data, self.mid_session):
                problem += f", with {flags}"
                fix += f". If it is already mended, measure again with {flags} --fresh"
            line = self.skill.front.line_of("description")
            places.append(_place(self.skill.file, line, problem, fix if trigger.is_fresh else _STALE_FIX))
        return places


@lru_cache(maxsize=1024)  # most skills of a large catalog can share one list
def _criteria(values: tuple[tuple[str, float], ...], invocable: bool) -> list[CriterionRow]:
    value_of = dict(values)
    return [
        {"id": name, "weight": criterion.weight, "value": value_of.get(name)}
        for name, criterion in CRITERIA.items()
        if invocable or name not in ("K1", "K10")
    ]


def _flags(evidence: TriggerEvidence, usual_kind: bool) -> str:
    """Return how the run differed from a default one."""
    files = (f"--cases {shlex.quote(shown(file))}" for file in evidence["case_files"])
    is_usual = evidence.get("mid_session", False) == usual_kind
    kind = "" if is_usual else "--no-mid-session" if usual_kind else "--mid-session"
    return " ".join(filter(None, (kind, trial_flags({**evidence, "mid_session": False}), *files)))


def _place(file: Path, line: int | None, problem: str, fix: str) -> Shortcoming:
    return {"file": str(file), "line": line, "problem": problem, "fix": fix}
