"""A record as SARIF, GitHub workflow commands or JUnit XML."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from urllib.parse import quote
from xml.etree import ElementTree

from skillgauge import __version__
from skillgauge.lint.rules import all_rules
from skillgauge.records.common import label_of
from skillgauge.records.conclusions import score_conclusion
from skillgauge.records.saved import gaps_in, scores_in, triggers_in
from skillgauge.records.score import FindingRow
from skillgauge.report.annotations import (
    GATE_RULES,
    VERDICTS,
    Annotation,
    annotations,
    gate_failures,
    headline,
    repository_path,
)
from skillgauge.report.omissions import WARNING, CheckedRecord, omissions
from skillgauge.report.page import plain, whole
from skillgauge.report.score_table import remarks
from skillgauge.report.trigger_text import describe_failure
from skillgauge.text.phrases import counted, listed

NOT_IN_XML = re.compile("[^\t\n\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
# In a SARIF message, [text](target) is a link and {0} a placeholder.
_SARIF_MARKS = str.maketrans({"[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})
# GitHub shows this many annotations of each level for a step, and drops the rest without a word.
_MOST_ANNOTATIONS = 10


def sarif(record: CheckedRecord) -> str:
    """Return SARIF 2.1.0."""
    found = annotations(record)
    rules = sorted({annotation.rule for annotation in found})
    driver = {"name": "skillgauge", "version": __version__, "rules": [_sarif_rule(rule) for rule in rules]}
    notes = [{"level": "note", "message": {"text": text.translate(_SARIF_MARKS)}} for text in omissions(record)]
    invocation = {"executionSuccessful": record["verdict"] != "unmeasured", "toolExecutionNotifications": notes}
    results = [_sarif_result(annotation, rules) for annotation in found]
    run = {"tool": {"driver": driver}, "invocations": [invocation], "results": results}
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=1, ensure_ascii=False)


def _sarif_result(annotation: Annotation, rules: Sequence[str]) -> dict[str, object]:
    file = {"uri": quote(annotation.file, errors="surrogateescape"), "uriBaseId": "%SRCROOT%"}
    return {
        "ruleId": annotation.rule,
        "ruleIndex": rules.index(annotation.rule),
        "level": annotation.severity,
        "message": {"text": annotation.message.translate(_SARIF_MARKS)},
        "locations": [{"physicalLocation": {"artifactLocation": file, "region": {"startLine": annotation.line}}}],
        **({"properties": {"hosts": annotation.hosts}} if annotation.hosts else {}),
    }


def _sarif_rule(name: str) -> dict[str, object]:
    rule = all_rules().get(name)
    summary = rule.summary if rule else GATE_RULES[name]
    return {"id": name, "shortDescription": {"text": summary}, "help": {"text": rule.explanation if rule else summary}}


def github(record: CheckedRecord) -> str:
    """Return workflow commands, which GitHub Actions shows beside the lines of a pull request.

    What is said of the whole run comes first, then the worst annotations. Those that GitHub would drop are plain lines.
    """
    verdict = f"{VERDICTS[record['verdict']]}: {headline(record)}"
    is_unmeasured = record["verdict"] == "unmeasured"
    gaps = (f"Not measured: {gap['what']} of {listed(gap['skills'])}: {gap['reason']}" for gap in gaps_in(record))
    entries: list[tuple[str, str, dict[str, str]]] = [
        ("warning" if text.startswith(WARNING) else "notice", text, {}) for text in (*omissions(record), *gaps)
    ]
    for found in annotations(record):
        place = {"file": found.file, "line": str(found.line), "title": found.rule}
        entries.append((found.severity.replace("note", "notice"), found.message, place))
    commands, rest, counts = [], [], Counter({"warning": int(is_unmeasured)})
    for level, message, place in entries:
        counts[level] += 1
        if counts[level] <= _MOST_ANNOTATIONS:
            commands.append(workflow_command(level, message, **place))
        else:
            where = " at {file}:{line} [{title}]".format_map(place) if place else ""
            rest.append(_inert(f"- {level}{where}: {message}"))
    if rest:
        rest.insert(0, f"GitHub shows {_MOST_ANNOTATIONS} of each level. {counted(len(rest), 'more annotation')}:")
    return "\n".join([*commands, *rest, workflow_command("warning", verdict) if is_unmeasured else _inert(verdict)])


def workflow_command(name: str, message: str, **properties: str) -> str:
    written = ",".join(f"{key}={_data(value, ':,')}" for key, value in properties.items())
    return f"::{name}{written and ' '}{written}::{_data(message)}"


def _data(text: str, marks: str = "") -> str:
    return _inert(re.sub(f"[%\r\n{marks}]", lambda mark: f"%{ord(mark[0]):02X}", text))


def _inert(text: str) -> str:
    """Return text that GitHub's runner cannot take for a command. It also reads ##[name], anywhere in a line."""
    return plain(text).replace("##[", "## [")


def junit(record: CheckedRecord) -> str:
    """Return JUnit XML with a test for each skill and each trigger case.

    What was not measured is skipped. So is a failure that the gate allows, as test runners do with an expected one.
    """
    root = ElementTree.Element("testsuites", name="skillgauge")
    suites = {"skills": list(_skill_tests(record)), "triggers": list(_trigger_tests(record))}
    has_failure = any(kind == "failure" for tests in suites.values() for _, _, kind, _ in tests)
    if record["verdict"] == "fail" and not has_failure:
        suites["run"] = [("skillgauge", record["command"], "failure", headline(record))]
    suites["not covered"] = list(_uncovered_tests(record))
    for name, tests in suites.items():
        if not tests:
            continue
        kinds = Counter(kind for _, _, kind, _ in tests)
        counts = {"tests": len(tests), "failures": kinds["failure"], "errors": 0, "skipped": kinds["skipped"]}
        attributes = {key: str(count) for key, count in counts.items()}
        suite = ElementTree.SubElement(root, "testsuite", attributes, name=name, time="0")
        for group, title, kind, message in tests:
            case = ElementTree.SubElement(suite, "testcase", classname=group, name=title, time="0")
            if kind:
                ElementTree.SubElement(case, kind, message=message.partition("\n")[0]).text = message
            elif message:
                ElementTree.SubElement(case, "system-out").text = message
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + NOT_IN_XML.sub(" ", ElementTree.tostring(root, "unicode"))


# A test's group, its title, "failure" or "skipped" or None for a pass, and its message.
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
    under, scores = gate_failures(record), scores_in(record)
    scored = {row["path"]: row for row in scores["skills"]} if scores else {}
    for row in record["skills"]:
        lines = [*([under[row["path"]]] if row["path"] in under else []), *faults(row["findings"])]
        kind = "failure" if lines else None
        if score := scored.get(row["path"]):
            conclusion = score_conclusion(score)
            lines.append(f"Score {whole(score['score'])} ({conclusion['label']}): {remarks(score)}")
            kind = kind or ("skipped" if conclusion["tone"] == "bad" else None)
        yield repository_path(row["path"]), label_of(row), kind, "\n".join(lines)
    if lines := faults([row for row in record["findings"] if not row.get("skill")]):
        yield "plugin", "manifests, hooks, commands and agents", "failure", "\n".join(lines)


def _trigger_tests(record: CheckedRecord) -> Iterator[_Test]:
    if not (triggers := triggers_in(record)):
        return
    for case in triggers["cases"]:
        kind, message = ("skipped", case["reason"] or "") if case["status"] == "unmeasured" else (None, "")
        if case["status"] == "fail" and record["verdict"] == "pass":
            kind, message = "skipped", f"Failed, but the run still passes: {describe_failure(case)}"
        elif case["status"] == "fail":
            kind, message = "failure", describe_failure(case)
        yield case["expected"], case["prompt"], kind, message
    yield from ((case["expected"], case["prompt"], "skipped", case["reason"]) for case in triggers["skipped"])


def _uncovered_tests(record: CheckedRecord) -> Iterator[_Test]:
    """Yield a skipped test for each gap. JUnit has no overall verdict, and a partial run must not look all green."""
    for text in (*([headline(record)] if record["verdict"] == "unmeasured" else []), *omissions(record)):
        yield "skillgauge", plain(text), "skipped", plain(text)
