"""A record as GitHub-flavoured Markdown, for a job summary or a pull request comment. Nobody's text becomes markup."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from skillgauge.records.change import ChangeResults
from skillgauge.records.common import label_of
from skillgauge.records.saved import change_in, gaps_in, scores_in, triggers_in
from skillgauge.records.score import EvaluateRecord, ScoreRecord, ScoreRow, Scores, ScoresBefore
from skillgauge.report.annotations import VERDICTS, annotations, headline, repository_path
from skillgauge.report.change_text import change_lines, change_table
from skillgauge.report.models_table import model_tables
from skillgauge.report.omissions import CheckedRecord, omissions
from skillgauge.report.page import plain
from skillgauge.report.run_text import spending
from skillgauge.report.score_table import aged_legend, remarks, scores_table, shown_score, what_is_missing
from skillgauge.report.score_text import worst_first
from skillgauge.report.table import Table
from skillgauge.report.trigger_text import describe_failure
from skillgauge.text.phrases import clipped, counted, dollars, listed

# A comment holds 65,536 characters, and a step's summary 1 MiB. Counting bytes is safe for both.
_MOST_BYTES = 60_000
_ROW_LIMITS = (400, 200, 100, 50, 25, 12, 6, 3, 1)
_LONGEST_TEXT = 500
_MARKDOWN_MARKS = re.compile(r"[\\`*_\[\]|~$!]")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# GitHub makes a mention, an issue link, a web link or an emoji of these even after a backslash.
_LINKING = re.compile(r"@|#|:(?=//|[a-z+][\w+\\-]*:)|www(?=\.)|gh(?=-\d)", re.IGNORECASE)
_ERROR_LINES = 12
_MOST_OPENING_WORDS = 140
_CASE_RULES = ("trigger-case-failed", "case-broke")


def markdown(record: CheckedRecord, before: ScoresBefore | None = None, note: str = "") -> str:
    """With `before`, show how each score moved, and tell the new failures from the old."""
    sentences = [*omissions(record), *filter(None, [note])]
    if record["command"] != "lint" and record["command"] != "score" and record["model"]:
        sentences.insert(0, f"Cost: {spending(record)}")
    scores, by_model, change = scores_in(record), model_tables(record), change_in(record)
    sentences += (f"{table.title}: {table.note}" for table in by_model)
    tables = [
        *by_model,
        *([change_table(change)] if change else _failure_tables(record, before)),
        _finding_table(record),
        _gap_table(record),
    ]
    if scores:
        tables.insert(0, _moved_scores(scores, before) if before else scores_table(worst_first(scores)))
        sentences += filter(None, [aged_legend(scores["skills"])])
    if scores and before:
        sentences += list(_about_before(scores, before))[: 1 if change else None]
    head = [f"### skillgauge {record['command']}", f"**{VERDICTS[record['verdict']]}:** {_text(headline(record))}"]
    if change:
        head.append(_opening(change, cast(EvaluateRecord, record), _MOST_OPENING_WORDS - len(" ".join(head).split())))
    for most in _ROW_LIMITS:
        rest = [*(_rendered(table, most) for table in tables if table.rows), *map(_text, sentences[: most + 4])]
        folded = (
            ["<details><summary>Cases, scores and findings</summary>", *rest, "</details>"] if change and rest else rest
        )
        text = "\n\n".join([*head, *folded])
        if len(text.encode(errors="replace")) <= _MOST_BYTES:
            break
    return text


def _opening(change: ChangeResults, record: EvaluateRecord, most_words: int) -> str:
    """List what the change did and the first other cause of a failure, with as many examples as there is room for."""
    errors = (found for found in annotations(record) if found.severity == "error" and found.rule not in _CASE_RULES)
    first = [("To mend", clipped(found.message, 160)) for found in errors][:1] if record["verdict"] == "fail" else []
    for most in (3, 2, 1, 0):
        lines = [
            *change_lines(change, most),
            *(first if most else []),
            ("Cost", f"{dollars(record['cost_usd'])} at list prices."),
        ]
        text = "\n".join(f"- **{label}:** {_text(words)}" for label, words in lines)
        if len(text.split()) <= most_words:
            break
    return text


def unfinished_markdown(log: str) -> str:
    """Say why a command gave no record, so that an earlier pass is not left standing."""
    lines = [line.strip() for line in log.splitlines() if line.strip()]
    start = next((index for index, line in enumerate(lines) if line.startswith(("Error:", "skillgauge: cannot"))), 0)
    cause = (f"- {_text(line.lstrip('-+= '))}" for line in lines[start:][:_ERROR_LINES])
    return "\n".join(["### skillgauge", "", "**No verdict:** the command did not finish.", "", *cause])


def _moved_scores(scores: ScoreRecord | EvaluateRecord, before: ScoresBefore) -> Table:
    rows = worst_first(scores)
    earlier = {row["path"]: row for row in before["skills"]}
    moved = {row["name"]: row for row in _gone(before)}
    pairs = [(earlier.get(row["path"]) or moved.get(row["name"]), row) for row in rows]
    # Where rows are left out, those that fail or have moved are the last to go.
    pairs.sort(key=lambda pair: (pair[1]["meets_gate"], bool(pair[0] and _cell(pair[0]) == _cell(pair[1]))))
    lacking = {row["path"]: "new" if Path(row["path"]).is_relative_to(scores["target"]) else "unknown" for row in rows}
    cells = [
        (label_of(row), _cell(old) if old else lacking[row["path"]], _cell(row), remarks(row)) for old, row in pairs
    ]
    names = {row["name"] for row in rows}
    cells += [(name, _cell(row), "removed", "") for name, row in moved.items() if name not in names]
    return Table(("Skill", "Before", "After", "Evidence"), cells)


def _gone(before: ScoresBefore) -> list[ScoreRow]:
    return [row for row in before["skills"] if not os.path.lexists(os.path.join(row["path"], "SKILL.md"))]


def _cell(row: ScoreRow) -> str:
    return shown_score(row) + (f" ({missing})" if (missing := what_is_missing(row)) and not row["load_problem"] else "")


def _about_before(scores: Scores, before: ScoresBefore) -> Iterator[str]:
    yield f"Before is commit {before['commit'][:7]}, scored from its files and the results committed with it."
    failing = {row["path"] for row in scores["skills"] if _failed_prompts(row)}
    if unknown := [label_of(row) for row in before["skills"] if row["provisional"] and row["path"] in failing]:
        yield f"That commit has no full trigger result for {listed(unknown)}, so a failure there may be an old one."


def _failure_tables(record: CheckedRecord, before: ScoresBefore | None) -> Iterator[Table]:
    """List the cases that failed in this run, then those that only saved evidence knows of."""
    triggers, scores = triggers_in(record), scores_in(record)
    cases = triggers["cases"] if triggers else []
    failures = [
        (case["prompt"], describe_failure(case), _source(case["source"])) for case in cases if case["status"] == "fail"
    ]
    ran = {_text(case["prompt"]) for case in cases if case["status"] != "unmeasured"}
    for row in scores["skills"] if scores else ():
        when = trigger["measured_at"] if (trigger := row["evidence"]["trigger"]) else ""
        said = f"{label_of(row)} failed it when it was last measured, on {str(when)[:10]}"
        earlier = (prompt for prompt in _failed_prompts(row) if _text(prompt) not in ran)
        failures += [(prompt, said, repository_path(row["path"])) for prompt in earlier]
    if before is None:
        yield Table(("Failing prompt", "What happened", "Where"), failures)
        return
    known = {_text(prompt) for row in before["skills"] for prompt in _failed_prompts(row)}
    yield Table(("New failure", "What happened", "Where"), [row for row in failures if _text(row[0]) not in known])
    yield Table(("Failed before too", "What happened", "Where"), [row for row in failures if _text(row[0]) in known])


def _failed_prompts(row: ScoreRow) -> list[str]:
    return trigger["failed_prompts"] if (trigger := row["evidence"]["trigger"]) else []


def _source(source: str) -> str:
    file, _, line = source.rpartition(":")
    return f"{repository_path(file)}:{line}"


def _finding_table(record: CheckedRecord) -> Table:
    found = (entry for entry in annotations(record) if entry.rule not in _CASE_RULES)
    rows = [(entry.severity, f"{entry.file}:{entry.line}", entry.rule, entry.message) for entry in found]
    return Table(("Level", "Where", "Rule", "What to do"), rows)


def _gap_table(record: CheckedRecord) -> Table:
    rows = [(gap["what"], listed(gap["skills"], 12), gap["reason"]) for gap in gaps_in(record)]
    return Table(("Not measured", "Skills", "Why"), rows)


def _rendered(table: Table, most: int) -> str:
    header, *rows = (
        f"| {' | '.join(_text(str(cell)) for cell in row)} |" for row in (table.header, *table.rows[:most])
    )
    more = ["", f"Left out here: {counted(len(table.rows) - most, 'more row')}."] if len(table.rows) > most else []
    return "\n".join([header, "|" + "---|" * len(table.header), *rows, *more])


def _text(text: str) -> str:
    short = clipped(plain(text[: 10 * _LONGEST_TEXT]), _LONGEST_TEXT)
    return _LINKING.sub(r"\g<0>&#8203;", _MARKDOWN_MARKS.sub(r"\\\g<0>", short).translate(_ENTITIES))
