"""What a report reads from the skills as they are today: scores, the listing, and the lines that findings name."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import cache
from pathlib import Path

from skillgauge.catalog.discover import discover
from skillgauge.score.listing import listing_record
from skillgauge.score.offline import score
from skillgauge.score.record import Gate
from skillgauge.settings.errors import BadInput, SkillgaugeError
from skillgauge.settings.files import Unreadable, read_text
from skillgauge.settings.schemas import Json

_LINES_AROUND = 2
_LINE_CHARS = 400


def present_scores(targets: Iterable[str]) -> Iterator[Json]:
    """Yield the `score` record of each target that still holds skills."""
    covered = set[str]()
    for path in sorted(set(targets), key=len):
        with suppress(BadInput):
            if path not in covered:
                target = discover(Path(path))
                covered.update(str(skill.folder) for skill in target.skills)
                yield score(target, Gate(score=target.config.gate, fail_on="error"))


def present_listing(path: str, model: str | None) -> Json:
    """Return the `listing` record, which no run saves, or the `reason` why there is none."""
    try:
        return listing_record(discover(Path(path)), model, together=False, with_installed=False)
    except SkillgaugeError as error:
        return {"target": path, "reason": str(error), "listings": []}


def with_source_lines(row: Json, scored_at: str | None) -> Json:
    """Give each place in a score's row an `excerpt`, unless its file has changed since `scored_at`."""

    @cache
    def lines_of(file: str) -> list[str]:
        with suppress(OSError, Unreadable):
            is_inside = Path(file).resolve().is_relative_to(Path(row["path"]).resolve())
            if is_inside and not (scored_at and int(os.stat(file).st_mtime) > _seconds(scored_at)):
                return read_text(file).split("\n")
        return []

    others = (other for one in row["improvements"] for other in one["others"])
    for place in (*row["findings"], *row["improvements"], *others):
        if line := place["line"]:
            first = max(1, line - _LINES_AROUND)
            lines = lines_of(place["file"])[first - 1 : line + _LINES_AROUND]
            place["excerpt"] = [
                (number, text[:_LINE_CHARS] + "…" * (len(text) > _LINE_CHARS))
                for number, text in enumerate(lines, first)
            ]
    return row


def _seconds(moment: str) -> float:
    return datetime.fromisoformat(moment).timestamp()
