"""The lines of a skill's files that its findings and improvements name."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from functools import cache
from pathlib import Path

from skillgauge.catalog.skill import SKILL_FILE
from skillgauge.records.common import Location
from skillgauge.records.score import ScoreRow
from skillgauge.settings.files import Unreadable, read_text
from skillgauge.text.masking import masked

_LINES_AROUND = 2
_LINE_CHARS = 400
_WHOLE_LINE_CHARS = 4000
# What a message takes from the skill's own text: a quotation, or else a word with a sign inside it, such as a path.
_QUOTED = re.compile(r'"([^"]+?)…?"|`([^`]+?)…?`')
_SIGNED = re.compile(r"[^\s,;()\"`]*[/\\._$@=][^\s,;()\"`]*[\w/}]")


def with_excerpts(row: ScoreRow, scored_at: str | None) -> Mapping[str, object]:
    """Give each place in a score's row an `excerpt`, unless its file has changed since `scored_at`."""

    @cache
    def lines_of(file: str) -> list[str]:
        with suppress(OSError, Unreadable):
            is_inside = Path(file).resolve().is_relative_to(Path(row["path"]).resolve())
            is_changed = scored_at and int(os.stat(file).st_mtime) > datetime.fromisoformat(scored_at).timestamp()
            if is_inside and not is_changed:
                return masked(read_text(file)).split("\n")
        return []

    def excerpted(place: Location, message: str) -> Mapping[str, object]:
        if not (line := place["line"]):
            return place
        first = max(1, line - _LINES_AROUND)
        lines = lines_of(place["file"])[first - 1 : line + _LINES_AROUND]
        excerpt = [
            (number, *_round_the_fault(text, message)) if number == line else (number, _cut(text, 0, _LINE_CHARS))
            for number, text in enumerate(lines, first)
        ]
        return {**place, "excerpt": excerpt}

    improvements = [
        {**excerpted(loss, loss["problem"]), "others": [excerpted(other, other["problem"]) for other in loss["others"]]}
        for loss in row["improvements"]
    ]
    findings = [excerpted(finding, finding["message"]) for finding in row["findings"]]
    return {**row, "findings": findings, "improvements": improvements}


def _round_the_fault(line: str, message: str) -> tuple[str, ...]:
    """Split a line into what comes before the fault, the fault and the rest. Findings have no column to go by."""
    quoted = [first or second for first, second in _QUOTED.findall(message)]
    for words in (*quoted, *(word for word in _SIGNED.findall(message) if word != SKILL_FILE)):
        if found := re.search(rf"(?<![A-Za-z0-9_-]){re.escape(words)}", line):
            before, after = line[: found.start()], line[found.end() :]
            room = _LINE_CHARS if len(line) <= _LINE_CHARS else _LINE_CHARS // 3
            return _cut(before, len(before) - room, room), words, _cut(after, 0, room)
    return (_cut(line, 0, _WHOLE_LINE_CHARS),)


def _cut(text: str, start: int, most: int) -> str:
    start = max(start, 0)
    return f"{'…' if start else ''}{text[start : start + most]}{'…' if len(text) > start + most else ''}"
