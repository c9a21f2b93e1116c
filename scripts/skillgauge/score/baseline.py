"""The baseline file: the findings, scores and failed trigger cases that a repository has accepted for now."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from skillgauge.records.criteria import CRITERIA
from skillgauge.records.score import AcceptedCase, AcceptedFinding, AcceptedScore, BaselineFile, FindingRow, ScoreRow
from skillgauge.records.trigger import TriggerCaseRow
from skillgauge.score.criteria import raw_score
from skillgauge.settings.digest import digest
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import read_text, replace_file
from skillgauge.settings.schemas import input_schema, violation
from skillgauge.text.masking import masked
from skillgauge.text.phrases import shown

_NUMBERS = re.compile(r"\d[\d,.]*")


class Baseline:
    """Paths in the file are relative to its folder, so it holds in any checkout. With `update`, it may be new."""

    def __init__(self, file: Path, *, update: bool) -> None:
        self.update = update
        self.file, self._folder = file, file.absolute().parent
        is_new = update and not file.exists()
        self._saved = BaselineFile(schema_version=1, skills={}, findings=[]) if is_new else _read(file)
        self._failed_cases = set(map(_case_mark, self._saved.pop("failed_cases", ())))

    def mark_known(self, findings: Iterable[FindingRow]) -> None:
        """Set `known` on findings. Each saved one excuses one, wherever in its file that has moved to."""
        unclaimed = Counter(_mark(row["file"], row) for row in self._saved["findings"])
        for finding in findings:
            mark = _mark(self._relative(finding["file"]), finding)
            unclaimed[mark] -= 1
            finding["known"] = unclaimed[mark] >= 0

    def excuses(self, skill: ScoreRow) -> bool:
        """Tell whether a skill is no worse than when saved, on the criteria that were available both times."""
        saved = self._saved["skills"].get(self._relative(skill["path"]))
        if saved is None or not set(skill["floors"]) <= set(saved["floors"]):
            return False
        now = {name: value for name, value in _values(skill).items() if name in saved["values"]}
        return raw_score(now) >= raw_score({name: saved["values"][name] for name in now})

    def knows(self, case: TriggerCaseRow) -> bool:
        """Tell whether a case had failed when the baseline was saved."""
        return _case_mark(case) in self._failed_cases

    def accept_cases(self, cases: Sequence[TriggerCaseRow]) -> None:
        """Note the failed cases, for `accept` to save. What the file says of those not measured is kept."""
        self._failed_cases -= {_case_mark(case) for case in cases if case["status"] == "pass"}
        self._failed_cases |= {_case_mark(case) for case in cases if case["status"] == "fail"}

    def accept(self, skills: Sequence[ScoreRow], shared: Sequence[FindingRow], roots: Sequence[Path]) -> None:
        """Save scored skills, and the shared findings under `roots`. What the file says of other skills is kept."""
        scores = {
            self._relative(row["path"]): AcceptedScore(score=row["score"], floors=row["floors"], values=_values(row))
            for row in skills
        }
        others = {path: row for path, row in self._saved["skills"].items() if (self._folder / path).is_dir()}
        owned = [(self._relative(skill["path"]), row) for skill in skills for row in skill["findings"]]
        findings = [
            AcceptedFinding(skill=path, file=self._relative(row["file"]), rule=row["rule"], message=row["message"])
            for path, row in (*owned, *((None, row) for row in shared))
        ]
        for row in self._saved["findings"]:
            file = Path(os.path.abspath(self._folder / row["file"]))
            is_outside = not row["skill"] and not any(map(file.is_relative_to, roots))
            if is_outside or row["skill"] in others.keys() - scores.keys():
                findings.append(row)
        findings.sort(key=lambda row: (row["file"], row["rule"], row["message"]))
        self._saved = {"schema_version": 1, "skills": dict(sorted((others | scores).items())), "findings": findings}
        if cases := [_accepted(*mark) for mark in sorted(self._failed_cases)]:
            self._saved["failed_cases"] = cases
        text = json.dumps(masked(self._saved), indent=1, ensure_ascii=False)
        replace_file(self.file, f"{text}\n".encode(errors="replace"))

    def _relative(self, path: str) -> str:
        return Path(os.path.relpath(path, self._folder)).as_posix()


def _read(file: Path) -> BaselineFile:
    if not file.exists():
        raise BadInput(f"{file}: no such baseline; create it with --update-baseline")
    try:
        saved: BaselineFile = json.loads(read_text(file))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{shown(file)}: not a baseline file: {error}") from error
    if problem := violation(saved, input_schema("baseline")):
        raise BadInput(f"{shown(file)}: not a baseline file that this release reads: {problem[:200]}")
    return saved


def _mark(path: str, finding: FindingRow | AcceptedFinding) -> tuple[str, ...]:
    """Return what identifies a finding. Numbers are left out, so that a long body which loses a line is not new."""
    return path, finding["rule"], _NUMBERS.sub("#", masked(finding["message"]))


def _case_mark(case: TriggerCaseRow | AcceptedCase) -> tuple[str, str, str]:
    """Return what identifies a case. The file is committed and a prompt may be private, so only its hash is used."""
    return case["expected"], str(case.get("prompt_key") or digest(case.get("prompt"))), case.get("scene", "")


def _accepted(expected: str, prompt_key: str, scene: str) -> AcceptedCase:
    case = AcceptedCase(expected=expected, prompt_key=prompt_key)
    return {**case, "scene": scene} if scene else case


def _values(skill: ScoreRow) -> dict[str, float]:
    return {row["id"]: row["value"] for row in skill["criteria"] if row["value"] is not None and row["id"] in CRITERIA}
