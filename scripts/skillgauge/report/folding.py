"""Folding a long result to one screen. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass, field

MOST_LINES = 60
_MOST_ITEMS, _FEWEST_ITEMS = 24, 3
_CLOSING_SECTIONS = 4
_HOW = "Add --all to see everything."


@dataclass
class Section:
    """The lines between two gaps, by item: a row, or a paragraph with those under it. A `whole` one is never folded."""

    items: list[list[str]] = field(default_factory=list)
    is_whole: bool = False

    def lines(self, most: int | None = None) -> list[str]:
        hidden = 0 if most is None or self.is_whole or len(self.items) <= most + 1 else len(self.items) - most
        shown = [line for item in self.items[: len(self.items) - hidden] for line in item]
        return [*shown, f"  ... and {hidden:,} more"] if hidden else shown


def joined(sections: Sequence[Section], most: int | None = None) -> list[str]:
    return [line for section in sections for line in (*section.lines(most), "")][:-1]


def folded(sections: Sequence[Section], *, is_shortened: bool = False) -> list[str]:
    """Shorten the longest lists first. Then drop sections from the middle, since the last ones say what is missing."""

    def fits(chosen: Sequence[Section], most: int | None, room: int = MOST_LINES - 2) -> bool:
        return len(joined([section for section in chosen if not section.is_whole], most)) <= room

    if not is_shortened and fits(sections, None, MOST_LINES):
        return joined(sections)
    most = next((count for count in range(_MOST_ITEMS, _FEWEST_ITEMS, -1) if fits(sections, count)), _FEWEST_ITEMS)
    first, closing = list(sections[:1]), list(sections[1:][-_CLOSING_SECTIONS:])
    middle = sections[1 : len(sections) - len(closing)]
    while len(closing) > 1 and not fits([*first, *closing], most):
        middle = [*middle, closing.pop(0)]
    count = next(
        (index for index in range(len(middle)) if not fits([*first, *middle[: index + 1], *closing], most)), len(middle)
    )
    dropped = sum(not section.is_whole for section in middle[count:])
    kept = [*first, *middle[:count], *(section for section in middle[count:] if section.is_whole), *closing]
    note = f"{dropped:,} more {'section is' if dropped == 1 else 'sections are'} not shown. {_HOW}" if dropped else _HOW
    return joined([*kept[:-1], Section([[note]]), kept[-1]], most)
