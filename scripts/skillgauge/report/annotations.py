"""What a record has to say about places in files, for the formats that CI systems read."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from skillgauge.records.common import label_of
from skillgauge.records.criteria import CRITERIA
from skillgauge.records.saved import change_in, scores_in, triggers_in
from skillgauge.records.score import FindingRow, ScoreRow, first_fix
from skillgauge.report.lint_text import lint_headline
from skillgauge.report.omissions import CheckedRecord
from skillgauge.report.page import whole
from skillgauge.report.score_text import score_headline, worst_first
from skillgauge.report.trigger_text import describe_failure, trigger_headline
from skillgauge.settings.files import upwards
from skillgauge.settings.severity import SEVERITIES
from skillgauge.text.phrases import clipped, sentence

VERDICTS = {"pass": "Passed", "fail": "Failed", "unmeasured": "Not measured"}
# Results that come from no lint rule.
GATE_RULES = {
    "score-below-gate": "The skill's score is under the lowest passing score, which --gate sets.",
    "trigger-case-failed": "A trigger case failed in most of its trials.",
    "case-broke": "A case that was reliably right before the change is reliably wrong after it.",
    "trigger-case-unusable": "A key of a trigger case cannot be used, so the case was not measured.",
}


@dataclass(frozen=True, kw_only=True)
class Annotation:
    """`file` is relative to its repository, or to the current folder outside one."""

    rule: str
    severity: str
    message: str
    file: str
    line: int
    hosts: tuple[str, ...] = ()


def headline(record: CheckedRecord) -> str:
    if record["command"] == "lint":
        return lint_headline(record)
    return trigger_headline(record) if record["command"] == "trigger" else score_headline(record)


def annotations(record: CheckedRecord) -> list[Annotation]:
    """Return the skills under the gate, the failed cases, and the findings that the baseline does not know.

    The worst come first: by level, then those that fail the command, then by the weight of a finding's criterion.
    """
    scores = scores_in(record)
    shared = [] if record["command"] == "trigger" else record["findings"]
    own = [finding for skill in worst_first(scores) for finding in skill["findings"]] if scores else []
    findings = sorted((row for row in shared + own if not row["known"]), key=_weight, reverse=True)
    below = gate_failures(record).items()
    found = [
        *(_at(os.path.join(path, "SKILL.md"), 1, "score-below-gate", "error", message) for path, message in below),
        *(_of_finding(row) for row in findings if row["fails"]),
        *_of_the_change(record),
        *_of_cases(record),
        *(_of_finding(row) for row in findings if not row["fails"]),
    ]
    return sorted(found, key=lambda annotation: SEVERITIES.index(annotation.severity))


def _weight(row: FindingRow) -> int:
    return CRITERIA[row["criterion"]].weight if row["criterion"] in CRITERIA else 0


def _of_finding(row: FindingRow) -> Annotation:
    found = _at(row["file"], row["line"], row["rule"], row["severity"], f"{sentence(row['message'])} {row['fix']}")
    return replace(found, hosts=tuple(row.get("hosts", ())))


def _of_the_change(record: CheckedRecord) -> Iterator[Annotation]:
    for case in change["cases"] if (change := change_in(record)) else ():
        if case["fails"]:
            file, _, line = case["source"].rpartition(":")
            message = f'The change broke "{clipped(case["name"])}": {case["detail"]}'
            yield _at(file, int(line), "case-broke", "error", message)


def _of_cases(record: CheckedRecord) -> Iterator[Annotation]:
    if not (triggers := triggers_in(record)):
        return
    for problem, source in {case["problem"]: case["source"] for case in triggers["cases"] if "problem" in case}.items():
        file, _, line = source.rpartition(":")
        yield _at(file, int(line), "trigger-case-unusable", "warning", f"Not measured: {problem}")
    changed = change["cases"] if (change := change_in(record)) else []
    named = {(case["source"], case["name"]) for case in changed if case["fails"]}
    for case in (case for case in triggers["cases"] if case["status"] == "fail"):
        if (case["source"], case["prompt"]) in named:
            continue
        file, _, line = case["source"].rpartition(":")
        severity = "error" if triggers["verdict"] == record["verdict"] == "fail" else "warning"
        message = f'"{clipped(case["prompt"])}": {describe_failure(case)}'
        yield _at(file, int(line), "trigger-case-failed", severity, message)


def gate_failures(record: CheckedRecord) -> dict[str, str]:
    """Return, by path, why each skill is under the gate. Skills that the baseline excuses are left out."""
    if not (scores := scores_in(record)):
        return {}
    under = (row for row in worst_first(scores) if not row["meets_gate"] and not row["excused"])
    return {row["path"]: _gate_failure(row, scores["gate"]) for row in under}


def _gate_failure(row: ScoreRow, gate: float) -> str:
    if row["load_problem"]:
        return f"{label_of(row)} does not load: {row['load_problem']}"
    first = first_fix(row)
    return f"{label_of(row)} scores {whole(row['score'])}, under {gate:g}: {sentence(first['problem'])} {first['fix']}"


def repository_path(file: str) -> str:
    return Path(os.path.relpath(file, _base(Path(file).parent))).as_posix()


@cache
def _base(folder: Path) -> Path:
    *_, top = upwards(folder)
    return top if os.path.lexists(top / ".git") else Path.cwd()


def _at(file: str, line: int | None, rule: str, severity: str, message: str) -> Annotation:
    return Annotation(rule=rule, severity=severity, message=message, file=repository_path(file), line=line or 1)
