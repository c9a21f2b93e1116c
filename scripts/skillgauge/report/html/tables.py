"""The table model as data for the page."""

from collections.abc import Mapping

from skillgauge.report.table import Cell, Table


def table_data(table: Table) -> Mapping[str, object]:
    """Return a table for `resultTable` in tables.js. A cell's empty fields are left out, to keep the file small."""

    def fields(cell: str | Cell) -> Mapping[str, object]:
        return {"text": cell} if isinstance(cell, str) else {name: value for name, value in vars(cell).items() if value}

    return {**vars(table), "rows": [list(map(fields, row)) for row in table.rows]}
