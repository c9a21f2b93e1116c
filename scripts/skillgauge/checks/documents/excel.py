"""A workbook: each cell with its address, formula and saved value, and then each sheet's formatting."""

import datetime
import io
import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils import get_column_letter

from skillgauge.checks.documents.document import Document, TextBuilder, labelled
from skillgauge.checks.documents.office import read_office

_Place = tuple[int, int]


def read(data: bytes) -> Document:
    return read_office(data, _workbook)


def _workbook(stream: io.BytesIO, builder: TextBuilder) -> None:
    book = load_workbook(stream)
    results = _results(book, stream)
    for sheet in book.worksheets:
        state = "" if sheet.sheet_state == "visible" else ", hidden"
        builder.shown.append(f"[sheet {_literal(sheet.title)}{state}]")
        builder.asides.append(sheet.title)
        for _, row in groupby(_cells(sheet), key=lambda cell: cell.row):
            _row([cell for cell in row if cell.value is not None], results, builder)
        for cell in _cells(sheet):
            link = cell.hyperlink and (cell.hyperlink.target or cell.hyperlink.location)
            for kind, text in (("comment on", cell.comment and cell.comment.text), ("link in", link)):
                if text:
                    builder.shown.append(f"[{kind} {cell.coordinate}] {text}")
                    builder.asides.append(text)
        builder.shown += [labelled([kind], text) for kind, text in (*_formats(sheet), *_layout(sheet)) if text]
    builder.shown += [f"[name {name}] {definition.attr_text}" for name, definition in book.defined_names.items()]


def _cells(sheet: Any) -> list[Any]:
    """Return the cells that the file holds. `iter_rows` would create every cell up to the farthest."""
    return [cell for _, cell in sorted(sheet._cells.items())]


def _results(book: Any, stream: io.BytesIO) -> dict[Any, object]:
    """Return the saved value of each formula's cell that has one. Nothing is calculated."""
    formulas = [cell for sheet in book.worksheets for cell in _cells(sheet) if cell.data_type == "f"]
    if not formulas:
        return {}
    saved = load_workbook(stream, data_only=True)
    twins = {cell: saved[cell.parent.title][cell.coordinate] for cell in formulas}
    # XlsxWriter saves 0 for every formula, and asks Excel to calculate them on opening.
    if book.calculation and book.calculation.fullCalcOnLoad and all(twin.value == 0 for twin in twins.values()):
        return {}
    has_result = (pair for pair in twins.items() if pair[1].value is not None or pair[1].data_type != "n")
    return {cell: "" if twin.value is None else twin.value for cell, twin in has_result}


def _row(cells: list[Any], results: dict[Any, object], builder: TextBuilder) -> None:
    shown, values = [], []
    for cell in cells:
        if cell.data_type != "f":
            shown.append(f"{cell.coordinate}: {_literal(cell.value)}")
            values.append(cell.value)
            continue
        formula = cell.value if isinstance(cell.value, str) else getattr(cell.value, "text", None) or "=TABLE()"
        builder.asides.append(formula)
        if cell in results:
            shown.append(f"{cell.coordinate}: {formula} [value {_literal(results[cell])}]")
            values.append(results[cell])
        else:
            shown.append(f"{cell.coordinate}: {formula} [not calculated yet]")
            builder.number_gap = builder.number_gap or f"the formula in {cell.coordinate} has no saved value"
    if shown:
        builder.shown.append(" | ".join(shown))
        builder.body.append("\t".join(map(_plain, values)))


def _plain(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return f"{value:.15g}" if isinstance(value, float) else str(value)  # as many digits as Excel shows


def _literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else _plain(value)


def _formats(sheet: Any) -> Iterator[tuple[str, str]]:
    looks: dict[int, str] = {}
    places: dict[str, list[_Place]] = defaultdict(list)
    for cell in _cells(sheet):
        if cell.style_id not in looks:
            looks[cell.style_id] = ", ".join(filter(None, _look(cell)))
        if cell.has_style:
            places[looks[cell.style_id]].append((cell.row, cell.column))
    return ((f"format of {' '.join(_ranges(cells))}", look) for look, cells in places.items())


def _look(cell: Any) -> Iterator[str | None]:
    font, alignment = cell.font, cell.alignment
    yield from (name for name in ("bold", "italic", "underline", "strikethrough") if getattr(font, name))
    yield font.name and f"font {font.name}"
    yield font.size and f"{font.size:g} pt"
    yield font.color and f"colour {_colour(font.color)}"
    if cell.fill.fill_type:
        yield f"fill {_colour(cell.fill.fgColor) if hasattr(cell.fill, 'fgColor') else 'gradient'}"
    if cell.number_format != "General":
        yield f"number format {cell.number_format}"
    sides = ((name, getattr(cell.border, name)) for name in ("top", "bottom", "left", "right"))
    yield from (f"{side.style} {name} border" for name, side in sides if side and side.style)
    yield alignment.horizontal and f"aligned {alignment.horizontal}"
    yield "wrapped" if alignment.wrap_text else None


def _colour(colour: Any) -> str:
    return f"#{colour.rgb[-6:]}" if colour.type == "rgb" else f"{colour.type} {colour.value}"


def _ranges(places: list[_Place]) -> Iterator[str]:
    """Cover cells, given row by row, with rectangles."""
    left = set(places)
    for top, first in places:
        if (top, first) not in left:
            continue
        bottom, last = top, first
        while (top, last + 1) in left:
            last += 1
        while all((bottom + 1, column) in left for column in range(first, last + 1)):
            bottom += 1
        left -= {(row, column) for row in range(top, bottom + 1) for column in range(first, last + 1)}
        yield ":".join(dict.fromkeys((f"{get_column_letter(first)}{top}", f"{get_column_letter(last)}{bottom}")))


def _layout(sheet: Any) -> Iterator[tuple[str, str | None]]:
    columns = {
        name if (column.max or 0) <= (column.min or 0) else f"{name}:{get_column_letter(column.max)}": column
        for name, column in sheet.column_dimensions.items()
    }
    rows = sheet.row_dimensions
    yield "column widths", ", ".join(f"{name} {column.width:g}" for name, column in columns.items())
    yield "row heights", ", ".join(f"{number} {row.height:g}" for number, row in rows.items() if row.height)
    yield "hidden", " ".join(str(name) for name, dimension in (*columns.items(), *rows.items()) if dimension.hidden)
    yield "merged", " ".join(sorted(map(str, sheet.merged_cells.ranges)))
    yield "panes frozen at", sheet.freeze_panes
    yield "filter", sheet.auto_filter.ref
    yield "protection", "on" if sheet.protection.sheet else None
    yield from ((f"table {name}", cells) for name, cells in sheet.tables.items())
    for group in sheet.conditional_formatting:
        for rule in group.rules:
            yield f"conditional format of {group.sqref}", _joined(rule.type, rule.operator, *rule.formula)
    for rule in sheet.data_validations.dataValidation:
        yield f"validation of {rule.sqref}", _joined(rule.type, rule.operator, rule.formula1, rule.formula2)


def _joined(*words: str | None) -> str:
    return " ".join(filter(None, words))
