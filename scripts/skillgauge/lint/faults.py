"""What the models of paths and of names find. One search serves several rules."""

import re
from dataclasses import dataclass
from pathlib import Path

from skillgauge.catalog.skill import read_markdown
from skillgauge.settings.files import Unreadable, refuse_link_out
from skillgauge.settings.severity import Severity


@dataclass(frozen=True)
class Fault:
    """`severity` overrides the rule's usual level. `edit` is a certain repair: a text on the line, and its new form."""

    rule: str
    message: str
    fix: str
    file: Path
    line: int
    severity: Severity | None = None
    edit: tuple[str, str] | None = None


def as_a_word(text: str) -> str:
    """Return a pattern for a text where it is no part of a longer name or path."""
    return rf"(?<![\w./~$-])(?<!\w:){re.escape(text)}(?![\w/-]|\.\w)"


def lines_with(source: str, text: str) -> list[int]:
    found = re.finditer(as_a_word(text), source) if text else ()
    lines = [source.count("\n", 0, hit.start()) + 1 for hit, _ in zip(found, range(20), strict=False)]
    return lines or ([source.count("\n", 0, source.index(text)) + 1] if text and text in source else [])


def text_of(file: Path, top: Path | None = None) -> str:
    """Return a file's text, or "" if it cannot or may not be read."""
    try:
        refuse_link_out(file, top or file.parent)
        return read_markdown(file)
    except Unreadable:
        return ""
