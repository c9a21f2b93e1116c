"""The table model. A view lays a table out once, and the terminal, Markdown and the HTML report each draw it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from skillgauge.records.conclusions import Conclusion, Tone

TextTone = Tone | Literal["info"]
_TONES: dict[str | None, TextTone] = {
    **dict.fromkeys(("pass", "full"), "good"),
    **dict.fromkeys(("fail", "error", "dropped"), "bad"),
    **dict.fromkeys(("unmeasured", "warning", "cut", "unlisted"), "warn"),
    "note": "info",
}


@dataclass(frozen=True)
class Cell:
    """Text formats print `verdict`, `text` and `aside` in a row. The other fields serve only the HTML report."""

    text: str = ""
    tone: TextTone = "plain"
    verdict: str = ""  # a word such as "pass", which the report draws as a badge
    aside: str = ""  # such as an interval
    note: str = ""  # more detail, or why there is no figure. A cell with nothing else is a dash in text
    bar: tuple[float, float] | None = None  # a value from 0 to 100, and the line that it has to reach
    ref: tuple[str | int, ...] = ()  # what the text stands for, such as ("skill", path), to link to or open

    def __str__(self) -> str:
        return " ".join(filter(None, (self.verdict, self.text, self.aside))) or ("-" if self.note else "")


Row = Sequence[str | Cell]


@dataclass(frozen=True)
class Table:
    """`header` is empty for a plain list in columns. `note` says how to read the table, and follows it."""

    header: Sequence[str]
    rows: Sequence[Row]
    title: str = ""
    note: str = ""


def tone_of(word: str | None) -> TextTone:
    """Return the tone of a status, a finding's level, or how much of a description is listed."""
    return _TONES.get(word, "plain")


def word_cell(word: str) -> Cell:
    return Cell(verdict=word, tone=tone_of(word))


def conclusion_cell(conclusion: Conclusion, figure: str = "") -> Cell:
    return Cell(figure, conclusion["tone"], verdict=conclusion["label"])
