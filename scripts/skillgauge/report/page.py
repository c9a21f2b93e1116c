"""Terminal layout: wrapped paragraphs and aligned tables, in which nobody's text can send an escape sequence."""

import math
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import click

from skillgauge.records.common import Location
from skillgauge.records.conclusions import Conclusion
from skillgauge.report.folding import Section, folded, joined
from skillgauge.text.escapes import escaped
from skillgauge.text.phrases import shown

COLOURS = {"pass": "green", "fail": "red", "unmeasured": "yellow", "error": "red", "warning": "yellow", "note": "cyan"}
TONE_COLOURS = {"good": "green", "bad": "red", "warn": "yellow", "plain": None}

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")
_WIDEST = 120
_NARROWEST_NAMES = 20
# What a line never breaks inside, with the spaces before it: a command, a path, a character of Chinese or Japanese
# with its closing marks, or a word.
_UNBROKEN = re.compile(r" *(?:`skillgauge [^`]*`\S*|[!-~]*/\S*|[⺀-鿿＀-￯][、。，！？」』）\"]*|[^ ⺀-鿿＀-￯]+)")


@dataclass(frozen=True)
class Cell:
    text: str
    colour: str | None = None


class Page:
    """Collects lines. A terminal gets them wrapped; a pipe gets one line a paragraph, which suits grep.

    It is folded to one screen, unless it is `whole` or the user gave --all. A view that leaves things out by itself
    sets `is_shortened`.
    """

    def __init__(self, *, whole: bool = False) -> None:
        self.width = min(shutil.get_terminal_size().columns, _WIDEST) if sys.stdout.isatty() else None
        context = click.get_current_context(silent=True)
        self.shows_all = whole or bool(context and context.meta.get("all"))
        self.is_shortened = False
        self._sections = [Section()]
        self._item_indent = 0
        self._warnings: Section | None = None

    def __str__(self) -> str:
        sections = [section for section in self._sections if section.items]
        return "\n".join(joined(sections) if self.shows_all else folded(sections, is_shortened=self.is_shortened))

    def shortens(self, count: int, most: int) -> bool:
        """Tell whether a view should sum up so many things, and not list them."""
        self.is_shortened |= (is_long := count > most and not self.shows_all)
        return is_long

    def verdict(self, verdict: str, text: str) -> None:
        """Add the line that a result leads with."""
        word = {"pass": "PASS", "fail": "FAIL", "unmeasured": "NOT MEASURED"}[verdict]
        self.say(f"{word}: {text}", colour=COLOURS.get(verdict), bold=True)

    def conclude(self, conclusion: Conclusion, text: str) -> None:
        """Lead with what a run shows. The text says what the label's qualifier would."""
        word = conclusion["label"].partition(",")[0].upper()
        self.say(f"{word}: {text}", colour=TONE_COLOURS[conclusion["tone"]], bold=True)

    def heading(self, text: str) -> None:
        self.gap()
        self.say(text, bold=True)

    def gap(self, *, whole: bool = False) -> None:
        """Start a section. A `whole` one is a proposed edit."""
        self._sections.append(Section(is_whole=whole))

    def _item(self, indent: int) -> list[str]:
        """Return the lines to add to. What is indented under a list's entry belongs to it."""
        items = self._sections[-1].items
        if not items or indent <= max(self._item_indent, 2):
            items.append([])
            self._item_indent = indent
        return items[-1]

    def say(
        self, text: str, *, indent: int = 0, label: str = "", colour: str | None = None, bold: bool = False
    ) -> None:
        """Add a paragraph. A label stands before it, and then takes the colour alone."""
        label = plain(label)
        hang, lines = indent + _width(label), self._item(indent)
        for index, line in enumerate(self._wrapped(plain(text), hang)):
            start = " " * hang if index or not label else " " * indent + _styled(label, colour)
            lines.append(start + (_styled(line, None if label else colour, bold)))

    def warn(self, text: str) -> None:
        if self._sections[-1] is not self._warnings:
            self.gap()
            self._warnings = self._sections[-1]
        self.say(text, label="warning ", colour=COLOURS["warning"])

    def next_step(self, text: str) -> None:
        self.gap()
        self.say(text, label="Next: ")

    def diff(self, text: str) -> None:
        """Add a unified diff, unwrapped."""
        self.gap(whole=True)
        self._item(0).extend(
            _styled(line, {"+": "green", "-": "red"}.get(line[:1])) for line in escaped(text).splitlines()
        )

    def table(self, header: Sequence[str], rows: Sequence[Sequence[str | Cell]], indent: int = 2) -> None:
        """Add aligned columns. The last wraps. In a narrow terminal, a long name pushes its row onto a second line."""
        cells = [[cell if isinstance(cell, Cell) else Cell(cell) for cell in row] for row in (header, *rows) if row]
        texts = [[plain(cell.text) for cell in row] for row in cells]
        *widths, last = (max(map(_width, column)) + 2 for column in zip(*texts, strict=True))
        if self.width and (widest := max(widths, default=0)) > _NARROWEST_NAMES:
            over = indent + sum(widths) + min(last - 2, 20 if header else 36) - self.width
            widths[widths.index(widest)] = max(widest - max(over, 0), _NARROWEST_NAMES)
        for index, (row, text) in enumerate(zip(cells, texts, strict=True)):
            bold, start, used = bool(header) and index == 0, " " * indent, indent
            lines = self._item(0)
            for cell, part, width in zip(row, text, widths, strict=False):
                start, used = start + _styled(part, cell.colour, bold), used + width
                if (padding := width - _width(part)) < 1:
                    lines.append(start)
                    start, padding = "", used
                start += " " * padding
            for line in self._wrapped(text[-1], used):
                lines.append((start + _styled(line, row[-1].colour, bold)).rstrip())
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


def _styled(text: str, colour: str | None, bold: bool = False) -> str:
    return click.style(text, fg=colour, bold=bold or None) if text and (colour or bold) else text


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _chopped(word: str, width: int) -> list[str]:
    from rich.cells import chop_cells

    return chop_cells(word, width)
