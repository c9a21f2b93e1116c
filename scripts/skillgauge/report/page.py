"""Terminal layout: wrapped paragraphs and aligned tables, in which nobody's text can send an escape sequence."""

import math
import re
import shutil
import sys
from collections.abc import Iterable, Iterator

import click

from skillgauge.records.common import Location
from skillgauge.records.conclusions import Conclusion
from skillgauge.report.folding import Section, folded, joined
from skillgauge.report.table import Cell, Table, TextTone, tone_of
from skillgauge.text.escapes import escaped
from skillgauge.text.phrases import shown

_COLOURS = {"good": "green", "bad": "red", "warn": "yellow", "info": "cyan", "plain": None}
_DIFF_TONES: dict[str, TextTone] = {"+": "good", "-": "bad"}

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")
_WIDEST = 120
_NARROWEST_NAMES = 20
_TABLE_INDENT = 2
# What a line never breaks inside, with the spaces before it: a command, a path, a character of Chinese or Japanese
# with its closing marks, or a word.
_UNBROKEN = re.compile(r" *(?:`skillgauge [^`]*`\S*|[!-~]*/\S*|[⺀-鿿＀-￯][、。，！？」』）\"]*|[^ ⺀-鿿＀-￯]+)")


class Page:
    """Collects lines. A terminal gets them wrapped; a pipe gets one line a paragraph, which suits grep.

    The page is folded to one screen, unless it is `whole` or the user gave --all.
    """

    def __init__(self, *, whole: bool = False) -> None:
        self.width = min(shutil.get_terminal_size().columns, _WIDEST) if sys.stdout.isatty() else None
        context = click.get_current_context(silent=True)
        self.shows_all = whole or bool(context and context.meta.get("all"))
        self._is_shortened = False
        self._sections = [Section()]
        self._item_indent = 0
        self._warnings: Section | None = None

    def __str__(self) -> str:
        sections = [section for section in self._sections if section.items]
        return "\n".join(joined(sections) if self.shows_all else folded(sections, is_shortened=self._is_shortened))

    def include(self, other: "Page") -> None:
        """Add another page. It is folded by itself, so that no part of it can end up under another's heading."""
        self._sections.append(Section([str(other).split("\n")], is_whole=True))

    def shortens(self, count: int, most: int) -> bool:
        """Tell whether a view should sum up so many things, and not list them. The page then mentions --all."""
        is_long = count > most and not self.shows_all
        self._is_shortened |= is_long
        return is_long

    def verdict(self, verdict: str, text: str) -> None:
        """Add the line that a result leads with."""
        word = {"pass": "PASS", "fail": "FAIL", "unmeasured": "NOT MEASURED"}[verdict]
        self.say(f"{word}: {text}", tone=tone_of(verdict), bold=True)

    def conclude(self, conclusion: Conclusion, text: str) -> None:
        """Lead with what a run shows. Any part of the label after a comma is left for the text to explain."""
        word = conclusion["label"].partition(",")[0].upper()
        self.say(f"{word}: {text}", tone=conclusion["tone"], bold=True)

    def heading(self, text: str) -> None:
        self.gap()
        self.say(text, bold=True)

    def gap(self, *, whole: bool = False) -> None:
        """Start a section. A `whole` one, such as a proposed edit, is never folded."""
        self._sections.append(Section(is_whole=whole))

    def _item(self, indent: int) -> list[str]:
        """Return the lines to add to. What is indented under a list's entry belongs to it."""
        items = self._sections[-1].items
        if not items or indent <= max(self._item_indent, 2):
            items.append([])
            self._item_indent = indent
        return items[-1]

    def say(self, text: str, *, indent: int = 0, label: str = "", tone: TextTone = "plain", bold: bool = False) -> None:
        """Add a paragraph. If it has a label, the label stands before it and only the label has the tone."""
        label = plain(label)
        hang, lines = indent + _width(label), self._item(indent)
        for index, line in enumerate(self._wrapped(plain(text), hang)):
            start = " " * hang if index or not label else " " * indent + _styled(label, tone)
            lines.append(start + _styled(line, "plain" if label else tone, bold))

    def section(self, *paragraphs: str) -> None:
        """Add paragraphs after a gap. With none, nothing shows."""
        self.gap()
        for text in paragraphs:
            self.say(text)

    def bullets(self, heading: str, items: Iterable[str]) -> None:
        """Add a list under a heading. With no items, nothing shows."""
        for index, text in enumerate(items):
            if index == 0:
                self.heading(heading)
            self.say(text, indent=2, label="- ")

    def warn(self, *warnings: str) -> None:
        """Add warnings. Those that follow each other share a section."""
        for text in warnings:
            if self._sections[-1] is not self._warnings:
                self.gap()
                self._warnings = self._sections[-1]
            self.say(text, label="warning ", tone="warn")

    def next_step(self, text: str) -> None:
        self.gap()
        self.say(text, label="Next: ")

    def diff(self, text: str) -> None:
        """Add a unified diff, unwrapped."""
        self.gap(whole=True)
        self._item(0).extend(_styled(line, _DIFF_TONES.get(line[:1], "plain")) for line in escaped(text).splitlines())

    def table(self, table: Table, *, gap: bool = True) -> None:
        """Add a table with its title and note. One with no rows shows only if it has both of those."""
        if not (table.rows or (table.title and table.note)):
            return
        if table.title:
            self.heading(table.title)
        elif gap:
            self.gap()
        if table.rows:
            self._columns(table)
        if table.note and table.title:
            self.say(table.note, indent=2)
        elif table.note:
            self.section(table.note)

    def _columns(self, table: Table) -> None:
        """Align the columns, and wrap the last. In a narrow terminal, a long name pushes its row onto a second line."""
        rows = [row for row in (table.header, *table.rows) if row]
        texts = [[plain(str(cell)) for cell in row] for row in rows]
        *widths, last = (max(map(_width, column)) + 2 for column in zip(*texts, strict=True))
        if self.width and (widest := max(widths, default=0)) > _NARROWEST_NAMES:
            over = _TABLE_INDENT + sum(widths) + min(last - 2, 20 if table.header else 36) - self.width
            widths[widths.index(widest)] = max(widest - max(over, 0), _NARROWEST_NAMES)
        for row, parts in zip(rows, texts, strict=True):
            tones: list[TextTone] = [cell.tone if isinstance(cell, Cell) else "plain" for cell in row]
            bold, start, used = row is table.header, " " * _TABLE_INDENT, _TABLE_INDENT
            lines = self._item(0)
            for part, tone, width in zip(parts, tones, widths, strict=False):
                start, used = start + _styled(part, tone, bold), used + width
                if (padding := width - _width(part)) < 1:
                    lines.append(start)
                    start, padding = "", used
                start += " " * padding
            for line in self._wrapped(parts[-1], used):
                lines.append((start + _styled(line, tones[-1], bold)).rstrip())
                start = " " * used

    def _wrapped(self, text: str, used: int) -> Iterator[str]:
        if self.width is None:
            yield text
            return
        room, line = max(self.width - used, 12), ""
        for word in _UNBROKEN.findall(text):
            # A command, path or URL stays whole, to be pasted or clicked. Other text without spaces has to be cut.
            for piece in [word] if word.isascii() else _chopped(word, room):
                if line and _width(line + piece) > room:
                    yield line
                    line = piece.lstrip()
                else:
                    line += piece
        yield line


def plain(text: str) -> str:
    """Return text on one line, without control characters."""
    return _UNPRINTABLE.sub(" ", text)


def whole(score: float) -> str:
    """Round down, so that a score under the gate is never shown as the gate."""
    return str(math.floor(score))


def place(row: Location) -> str:
    return shown(row["file"]) + (f":{row['line']}" if row["line"] else "")


def _styled(text: str, tone: TextTone, bold: bool = False) -> str:
    colour = _COLOURS[tone]
    return click.style(text, fg=colour, bold=bold or None) if text and (colour or bold) else text


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _chopped(word: str, width: int) -> list[str]:
    from rich.cells import chop_cells

    return chop_cells(word, width)
