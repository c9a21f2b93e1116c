"""A record as SARIF, GitHub workflow commands, JUnit XML or Markdown."""

import json
import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote
from xml.etree import ElementTree

from skillgauge import __version__
from skillgauge.lint.rules import all_rules
from skillgauge.records.score import FindingRow
from skillgauge.report.annotations import (
    GATE_RULES,
    annotations,
    gate_failures,
    headline,
    repository_path,
    scores_in,
    triggers_of,
)
from skillgauge.report.models_table import model_tables
from skillgauge.report.omissions import CheckedRecord, omissions
from skillgauge.report.page import plain
from skillgauge.report.score_text import remarks, shown_score, worst_first
from skillgauge.report.trigger_text import describe_failure
from skillgauge.settings.severity import SEVERITIES

_VERDICTS = {"pass": "Passed", "fail": "Failed", "unmeasured": "Not measured"}
_NOT_IN_XML = re.compile("[^\t\n\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
# In a SARIF message, [text](target) is a link and {0} a placeholder.
_SARIF_MARKS = str.maketrans({"[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})
_MARKDOWN_MARKS = re.compile(r"[\\`*_\[\]|~$!]")
# GitHub turns these into a tag, a mention, an issue link or a web link even after a backslash.
_GITHUB_MARKS = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@&#8203;", "#": "#&#8203;", "://": ":&#8203;//"}
# A pull request comment holds 65,536 characters.
_MARKDOWN_ROWS = 100


def sarif(record: CheckedRecord) -> str:
    """Return SARIF 2.1.0."""
    found = list(annotations(record))
    rules = sorted({one.rule for one in found})
    results = [
        {
            "ruleId": one.rule,
            "ruleIndex": rules.index(one.rule),
            "level": one.severity,
            "message": {"text": one.message.translate(_SARIF_MARKS)},
            "locations": [
                {
                    "physicalLocation": {
                        "artifactLocation": {
                            "uri": quote(one.file, errors="surrogateescape"),
                            "uriBaseId": "%SRCROOT%",
                        },
                        "region": {"startLine": one.line},
                    }
                }
            ],
        }
        for one in found
    ]
    notes = [{"level": "note", "message": {"text": text.translate(_SARIF_MARKS)}} for text in omissions(record)]
    run = {
        "tool": {
            "driver": {"name": "skillgauge", "version": __version__, "rules": [_sarif_rule(rule) for rule in rules]}
        },
        "invocations": [
            {"executionSuccessful": record["verdict"] != "unmeasured", "toolExecutionNotifications": notes}
        ],
        "results": results,
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=1, ensure_ascii=False)


def _sarif_rule(name: str) -> dict[str, object]:
    rule = all_rules().get(name)
    summary = rule.summary if rule else GATE_RULES[name]
    return {"id": name, "shortDescription": {"text": summary}, "help": {"text": rule.explanation if rule else summary}}


def github(record: CheckedRecord) -> str:
    """Return workflow commands, which GitHub Actions shows beside the lines of a pull request."""

    def escaped(text: str, marks: str = "") -> str:
        return plain(re.sub(f"[%\r\n{marks}]", lambda mark: f"%{ord(mark[0]):02X}", text))

    lines = [
        f"::{one.severity.replace('note', 'notice')} file={escaped(one.file, ':,')},line={one.line},"
        f"title={one.rule}::{escaped(one.message)}"
        for one in annotations(record)
    ]
    lines += [f"::notice::{escaped(text)}" for text in omissions(record)]
    start = "::warning::" if record["verdict"] == "unmeasured" else ""
    return "\n".join([*lines, f"{start}{_VERDICTS[record['verdict']]}: {escaped(headline(record))}"])


def junit(record: CheckedRecord) -> str:
    """Return JUnit XML with a test for each skill and each trigger case. An unmeasured case is skipped, not failed."""
    root = ElementTree.Element("testsuites", name="skillgauge")
    suites = {"skills": list(_skill_tests(record)), "triggers": list(_trigger_tests(record))}
    suites["not covered"] = list(_uncovered_tests(record))
    for name, tests in suites.items():
        if not tests:
            continue
        kinds = [kind for _, _, kind, _ in tests]
        counts = {
            "tests": len(tests),
            "failures": kinds.count("failure"),
            "errors": 0,
            "skipped": kinds.count("skipped"),
        }
        suite = ElementTree.SubElement(
            root, "testsuite", {key: str(n) for key, n in counts.items()}, name=name, time="0"
        )
        for group, title, kind, message in tests:
            case = ElementTree.SubElement(suite, "testcase", classname=group, name=title, time="0")
            if kind:
                ElementTree.SubElement(case, kind, message=message.partition("\n")[0]).text = message
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + _NOT_IN_XML.sub(" ", ElementTree.tostring(root, "unicode"))


_Test = tuple[str, str, str | None, str]


def _skill_tests(record: CheckedRecord) -> Iterator[_Test]:
    def faults(findings: Sequence[FindingRow]) -> list[str]:
        return [
            f"{repository_path(row['file'])}:{row['line'] or 1}: {row['message']} [{row['rule']}]"
            for row in findings
            if row["fails"]
        ]

    if record["command"] == "trigger":
        return
    under = gate_failures(record)
    for row in record["skills"]:
        lines = [*([under[row["path"]]] if row["path"] in under else []), *faults(row["findings"])]
        yield repository_path(row["path"]), row["name"], "failure" if lines else None, "\n".join(lines)
    if lines := faults([row for row in record["findings"] if not row.get("skill")]):
        yield "plugin", "manifests, hooks, commands and agents", "failure", "\n".join(lines)


def _trigger_tests(record: CheckedRecord) -> Iterator[_Test]:
    if not (triggers := triggers_of(record)):
        return
    for case in triggers["cases"]:
        kind = {"pass": None, "fail": "failure", "unmeasured": "skipped"}[case["status"]]
        yield (
            case["expected"],
            case["prompt"],
            kind,
            describe_failure(case) if kind == "failure" else case["reason"] or "",
        )
    yield from ((case["expected"], case["prompt"], "skipped", case["reason"]) for case in triggers["skipped"])


def _uncovered_tests(record: CheckedRecord) -> Iterator[_Test]:
    """JUnit has no verdict of its own, so a run that measured too little must not read as all green."""
    for text in (*([headline(record)] if record["verdict"] == "unmeasured" else []), *omissions(record)):
        yield "skillgauge", plain(text), "skipped", plain(text)


def markdown(record: CheckedRecord) -> str:
    """Return GitHub-flavoured Markdown, for a job summary or a pull request comment."""
    lines = [
        f"### skillgauge {record['command']}",
        "",
        f"**{_VERDICTS[record['verdict']]}:** {_text(headline(record))}",
        *(line for text in omissions(record) for line in ("", _text(text))),
    ]
    if scores := scores_in(record):
        rows = [(shown_score(row), row["name"], ", ".join(remarks(row))) for row in worst_first(scores)]
        lines += _table(("Score", "Skill", "Evidence"), rows)
    for table in model_tables(record) if record["command"] == "trigger" else ():
        cells = [[cell.text for cell in row] for row in table.rows]
        lines += ["", f"**{table.title}.** {_text(table.note)}", *_table(table.header, cells)]
    found = sorted(annotations(record), key=lambda one: SEVERITIES.index(one.severity))
    lines += _table(
        ("Level", "Where", "Rule", "What to do"),
        [(one.severity, f"{one.file}:{one.line}", one.rule, one.message) for one in found],
    )
    missing = record["not_measured"] if record["command"] == "evaluate" else []
    gaps = [(gap["what"], ", ".join(gap["skills"]), gap["reason"]) for gap in missing]
    return "\n".join(lines + _table(("Not measured", "Skills", "Why"), gaps))


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    if not rows:
        return []
    lines = [f"| {' | '.join(map(_text, row))} |" for row in (header, *rows[:_MARKDOWN_ROWS])]
    more = ["", f"{len(rows) - _MARKDOWN_ROWS:,} more rows are left out."] if len(rows) > _MARKDOWN_ROWS else []
    return ["", lines[0], "|" + "---|" * len(header), *lines[1:], *more]


def _text(text: str) -> str:
    escaped = _MARKDOWN_MARKS.sub(r"\\\g<0>", plain(text))
    return re.sub("|".join(_GITHUB_MARKS), lambda mark: _GITHUB_MARKS[mark[0]], escaped)
