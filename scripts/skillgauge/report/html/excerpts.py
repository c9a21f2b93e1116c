"""The lines of a skill's files that its findings and improvements name."""

import os
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from functools import cache
from pathlib import Path

from skillgauge.records.common import Location
from skillgauge.records.score import ScoreRow
from skillgauge.settings.files import Unreadable, read_text
from skillgauge.text.masking import masked

_LINES_AROUND = 2
_LINE_CHARS = 400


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

    def excerpted(place: Location) -> Mapping[str, object]:
        if not (line := place["line"]):
            return place
        first = max(1, line - _LINES_AROUND)
        lines = lines_of(place["file"])[first - 1 : line + _LINES_AROUND]
        shortened = (f"{text[:_LINE_CHARS]}…" if len(text) > _LINE_CHARS else text for text in lines)
        return {**place, "excerpt": list(enumerate(shortened, first))}

    improvements = [{**excerpted(loss), "others": list(map(excerpted, loss["others"]))} for loss in row["improvements"]]
    return {**row, "findings": list(map(excerpted, row["findings"])), "improvements": improvements}
