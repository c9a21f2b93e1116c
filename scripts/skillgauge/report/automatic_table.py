"""What runs without asking, for the terminal and the HTML report."""

from collections.abc import Sequence
from typing import get_args

from skillgauge.records.common import AutomaticKind
from skillgauge.records.grouping import grouped
from skillgauge.records.score import AutomaticRow
from skillgauge.report.page import place
from skillgauge.report.table import Cell, Table
from skillgauge.text.phrases import clipped, listed

_TITLE = "Runs without asking (a list, and no security review)"


def automatic_table(rows: Sequence[AutomaticRow], most: int | None = None) -> Table:
    """Hooks and servers come first, and what is the same in several places is one row. `most` holds for each kind."""
    lines: list[tuple[str, str, Cell]] = []
    for kind in get_args(AutomaticKind):
        alike = list(grouped((row for row in rows if row["kind"] == kind), lambda row: row["text"]).items())
        for text, found in alike[:most]:
            names = listed(list(dict.fromkeys(row["name"] for row in found)), 2)
            lines.append((kind, names, Cell(clipped(text, 120) if most else text, aside=f"({place(found[0])})")))
        lines += [(kind, "", Cell(f"... and {len(alike) - most:,} more"))] if most and len(alike) > most else []
    return Table(header=("Kind", "Name", "What"), rows=lines, title=_TITLE)
