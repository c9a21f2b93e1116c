"""`evidence export`: this machine's evidence joins the file that travels with the skills."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from skillgauge.catalog.skill import SKILL_FILE, Skill
from skillgauge.catalog.target import Target
from skillgauge.records.common import LeftOut
from skillgauge.records.evidence import ExportRecord, JudgeLine, LineHead, SharedFailure, TriggerLine
from skillgauge.records.grouping import grouped
from skillgauge.records.score import Deduction, JudgeEvidence
from skillgauge.records.trigger import FailedCase, TriggerEvidence
from skillgauge.score.saved_reviews import review_of
from skillgauge.settings.digest import digest
from skillgauge.settings.errors import BadInput
from skillgauge.settings.paths import EVIDENCE_FILE
from skillgauge.store.database import Store
from skillgauge.store.evidence import Data, Evidence
from skillgauge.store.evidence_file import EvidenceFile, line_text, rewritten, write_evidence_file
from skillgauge.store.runs import models_used
from skillgauge.text.masking import anonymised, masked
from skillgauge.text.phrases import clipped, shown
from skillgauge.trigger.evidence import Freshness, deciding_by_model, history_of
from skillgauge.trigger.shared import joined, shared_with

_MOST_PLACES = 50
_LONGEST_TEXT = 2000
# A cloud resource's name holds an account, and a gateway's may hold its host.
_ROUTE = re.compile(r"^(?:arn:|projects/|/|\w+://|[\w-]+(?:[.:][\w-]+)+/).*?(?=[^/]*$)")
_CASES_ELSEWHERE = "it passed on --cases from outside the folder, which nobody else could check"


def export_evidence(target: Target) -> ExportRecord:
    """Write the result that counts for each skill and model. Lines about other skills, and later ones, are kept."""
    target = replace(target, config=replace(target.config, shared_evidence=True))
    shared = shared_with(target)
    home = _home(target)
    if stray := next((skill for skill in target.skills if not skill.folder.is_relative_to(home)), None):
        raise BadInput(f"{shown(stray.folder)} lies outside {shown(home)}; export each by itself")
    file = shared.files.get(str(home), EvidenceFile())
    if file.refusal:
        raise BadInput(f"{file.refusal}. It is left as it is; remove it to start afresh")
    chosen = {skill.folder for skill in target.skills}
    kept = (old for old in file.evidence if old.folder not in chosen and not _is_deleted(old.folder, target))
    others = [rewritten(old.line) for old in kept]
    with Store(create=False) as store:
        export = _Export(store, target, home, file)
        lines = {*file.newer, *others, *(line for skill in target.skills for line in export.lines_of(skill))}
    before = {*file.newer, *(old.line for old in file.evidence)}
    is_written = bool(lines) or str(home) in shared.files
    if is_written:
        write_evidence_file(home, lines)
    return {
        "schema_version": 1,
        "command": "evidence export",
        "target": str(target.root),
        "file": str(home / EVIDENCE_FILE) if is_written else None,
        "summary": {"lines": len(lines), "added": len(lines - before), "removed": len(before - lines)},
        "failing": export.failing,
        "unmeasured": export.unmeasured,
        "left_out": export.left_out,
        "warnings": file.warnings,
    }


def _home(target: Target) -> Path:
    """Return the folder of the nearest file at or above the target. A new one lies beside a skill's siblings."""
    root, first = target.root, target.skills[0]
    if found := [Path(home) for home in shared_with(target).homes.get(first, ()) if root.is_relative_to(home)]:
        return found[0]
    group = target.group_of[first]
    is_member = (group.plugin or group.root.name == "skills") and not os.path.lexists(root / ".git")
    return group.root if is_member and root.is_relative_to(group.root) else root


def _is_deleted(folder: Path | None, target: Target) -> bool:
    if not folder or target.named:
        return False
    return folder.is_relative_to(target.root) and not os.path.lexists(folder / SKILL_FILE)


class _Export:
    def __init__(self, store: Store, target: Target, home: Path, file: EvidenceFile) -> None:
        self.store, self.home, self.shared, self.freshness = store, home, shared_with(target), Freshness(target)
        self.own_model = next((use.model for use in models_used(store) if use.named is None), None)
        self.written = {(old.line, old.folder): rewritten(old.line) for old in file.evidence}
        self.folders = {skill.identity: skill.folder for skill in target.group_of}
        self.labels = target.labels
        self.failing: list[str] = []
        self.unmeasured: list[str] = []
        self.left_out: list[LeftOut] = []

    def lines_of(self, skill: Skill) -> Iterator[str]:
        triggers = self._triggers_of(skill)
        if any(not evidence.data["passed"] for evidence in triggers):
            self.failing.append(self.labels[skill])
        elif skill.model_invocable and not any(self.freshness.holds(evidence, skill) for evidence in triggers):
            self.unmeasured.append(self.labels[skill])
        for evidence in triggers:
            yield self.written.get((evidence.line, skill.folder)) or line_text(self._trigger_line(skill, evidence))
        if review := review_of(self.store, skill, self.shared.reviews(skill), self.own_model, latest=True):
            yield self.written.get((review.line, skill.folder)) or line_text(self._judge_line(skill, review))

    def _triggers_of(self, skill: Skill) -> list[Evidence[TriggerEvidence]]:
        """Return the latest result on each model. No line replaces a failure of the present content on this machine."""
        local, elsewhere = list[Evidence[TriggerEvidence]](), list[Evidence[TriggerEvidence]]()
        for result in history_of(self.store, skill):
            named = replace(result, model=_public(result.model), on_own_model=result.model == self.own_model)
            (elsewhere if result.data["passed"] and not self._has_its_cases(result.data) else local).append(named)
        mine = deciding_by_model(local, skill, self.freshness)
        latest = deciding_by_model(joined(local, self.shared.triggers(skill)), skill, self.freshness)
        latest |= {model: result for model, result in mine.items() if result.is_fresh and not result.data["passed"]}
        if any(result.model not in latest for result in elsewhere):
            self.left_out.append(LeftOut(name=self.labels[skill], reason=_CASES_ELSEWHERE))
        return list(latest.values())

    def _has_its_cases(self, data: TriggerEvidence) -> bool:
        return all(map(self._place, data["case_files"]))

    def _head(self, skill: Skill, evidence: Evidence[Data]) -> LineHead:
        return {
            "schema_version": 1,
            "skill": skill.folder.relative_to(self.home).as_posix(),
            "model": _public(evidence.model),
            "own_model": evidence.on_own_model,
            "measured_at": evidence.measured_at,
            "cli_version": evidence.cli_version,
            "name": evidence.skill.name,
            "plugin": evidence.skill.plugin,
            "text_key": evidence.skill.text_key,
            "description_key": evidence.skill.description_key,
            "content_key": evidence.content_key,
        }

    def _trigger_line(self, skill: Skill, evidence: Evidence[TriggerEvidence]) -> TriggerLine:
        """Copy the keys one by one, so that a key which the store gains later does not leave the machine by accident.

        A failure on cases from outside the folder is shared as counts alone.
        """
        data = evidence.data
        has_cases = self._has_its_cases(data)
        shared: TriggerEvidence = {
            "passed": data["passed"],
            "threshold": data["threshold"],
            "cases": data["cases"],
            "positives": data["positives"],
            "lost_to": {
                place: count for taker, count in sorted(data["lost_to"].items()) if (place := self._place(taker))
            },
            "failures": [],
            "text_key": data["text_key"],
            "siblings_key": data["siblings_key"],
            "case_files": list(filter(None, map(self._place, data["case_files"]))) if has_cases else [],
            "read_files": [],
            "listing": data["listing"],
            "unmeasured_siblings": data.get("unmeasured_siblings", []),
            "mid_session": data.get("mid_session", False),
            "with_installed": data.get("with_installed", False),
            "in_project": data.get("in_project", False),
        }
        if "listing_key" in data:
            shared["listing_key"] = data["listing_key"]
        failed = [self._failure(skill, case) for case in data["failures"][:_MOST_PLACES]] if has_cases else []
        return TriggerLine(**self._head(skill, evidence), kind="trigger", data=shared, failed_cases=failed)

    def _failure(self, skill: Skill, case: FailedCase) -> SharedFailure:
        file = self._place(case["file"])
        return {
            "prompt_key": case.get("prompt_key") or digest(case["prompt"]),
            "scene": case.get("scene", ""),
            "missed": case["missed"],
            "taken_from": case["taken_from"] and self._place(case["taken_from"]),
            "fired": list(map(self._text, case["fired"])),
            "file": file or skill.file.relative_to(self.home).as_posix(),
            "line": case["line"] if file else 1,
        }

    def _judge_line(self, skill: Skill, review: Evidence[JudgeEvidence]) -> JudgeLine:
        def cleaned(deduction: Deduction) -> Deduction:
            return {**deduction, "quote": self._text(deduction["quote"]), "fix": self._text(deduction["fix"])}

        data = review.data
        by_criterion = grouped(data["deductions"], lambda deduction: deduction["criterion"])
        kept = [deduction for name in data["values"] for deduction in by_criterion.get(name, [])[:_MOST_PLACES]]
        shared: JudgeEvidence = {
            "values": data["values"],
            "deductions": list(map(cleaned, kept)),
            "filler": data["filler"] and cleaned(data["filler"]),
            "prompt_key": data["prompt_key"],
            "run_model": data["run_model"] and _public(data["run_model"]),
        }
        return JudgeLine(**self._head(skill, review), kind="judge", data=shared)

    def _place(self, path: str) -> str | None:
        """Return a path as the file has it, or None for one outside its folder."""
        if (folder := self.folders.get(path)) and folder.is_relative_to(self.home):
            return folder.relative_to(self.home).as_posix()
        real, home = Path(os.path.realpath(path)), os.path.realpath(self.home)
        return real.relative_to(home).as_posix() if real.is_relative_to(home) else None

    def _text(self, text: str) -> str:
        """Return a model's words without the paths of this machine, and cut to length."""
        for spelling in sorted({str(self.home), os.path.realpath(self.home)} - {os.sep}, key=len, reverse=True):
            text = re.sub(rf"{re.escape(spelling)}(?![\w-])", ".", text)
        return clipped(anonymised(text), _LONGEST_TEXT)


def _public(model: str) -> str:
    return masked(_ROUTE.sub("", model))
