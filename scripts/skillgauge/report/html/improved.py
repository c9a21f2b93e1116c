"""A run of `improve`, in the terminal's words and tables, with the runs of each case."""

from collections.abc import Mapping
from dataclasses import replace
from typing import cast

from skillgauge.records.improve import CutRow, ImproveRecord
from skillgauge.records.saved import models_in
from skillgauge.report.html.outputs import EmbeddedOutputs
from skillgauge.report.html.tables import table_data
from skillgauge.report.improve_text import candidates_table, cuts_table, findings
from skillgauge.report.table import Cell, Table

_LABELS = {"original": "the original", "candidate": "the best candidate"}


def improvement(record: ImproveRecord, outputs: EmbeddedOutputs) -> Mapping[str, object]:
    """Return a record for improve.js. With --models there is one search and one change, and a test on each model."""
    tests = [
        {
            "model": own["model"],
            "sealed": own["sealed"],
            "cuts_table": table_data(_cuts(own)),
            "cases": outputs.take_tasks([case for case in own["cases"] if case["part"] == "sealed"]),
        }
        for own in cast(list[ImproveRecord], list(models_in(record).values()) or [record])
        if own["sealed"]
    ]
    return {
        **{key: value for key, value in record.items() if key not in ("cases", "models", "memo")},
        "labels": _LABELS,
        "findings": list(findings(record)),
        "tests": tests,
        "seen": outputs.take_tasks([case for case in record["cases"] if case["part"] != "sealed"]),
        "candidates_table": table_data(_candidates(record)),
    }


def _candidates(record: ImproveRecord) -> Table:
    """Let each round open its edits."""
    table = candidates_table(record)
    rows = [
        [Cell(f"Round {index + 1}", ref=("edits", index)), *(Cell(note="not run") if c == "-" else c for c in row[1:])]
        for index, row in enumerate(table.rows)
    ]
    return replace(table, rows=rows, title="Candidates" if rows else "")


def _cuts(record: ImproveRecord) -> Table:
    """Say in words what the terminal says in colour, and give each instruction whole."""

    def followed(cut: CutRow, figure: str | Cell) -> Cell:
        if not cut["applied"]:
            return Cell(verdict="never came up", tone="warn")
        if not cut["holds"]:
            return Cell(str(figure), "bad", verdict="not enough")
        return Cell(str(figure), "good" if record["improved"] else "plain", verdict="enough")

    table = cuts_table(record)
    rows = [(followed(cut, row[0]), cut["text"]) for cut, row in zip(record["cuts"], table.rows, strict=True)]
    return replace(table, rows=rows)
