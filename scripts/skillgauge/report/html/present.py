"""What a report reads from the skills as they are today: scores, the listing, and the lines that findings name."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cache
from pathlib import Path

from skillgauge.catalog.discover import NoSkills, discover
from skillgauge.catalog.skill import Target
from skillgauge.score.listing import listing_record
from skillgauge.score.offline import score
from skillgauge.score.record import Gate
from skillgauge.settings.errors import SkillgaugeError
from skillgauge.settings.files import Unreadable, read_text
from skillgauge.settings.schemas import Json

_MOST_LISTINGS = 8  # each starts Claude Code
_LINES_AROUND = 2
_LINE_CHARS = 400


def present_scores(path: Path | None, folders: Collection[str]) -> list[Json]:
    """Return `score` records for the skills under a path, and for those in `folders` that still exist."""
    targets = list(_found(path)) if path else []
    covered = {str(skill.folder) for target in targets for skill in target.skills}
    targets += _by_group(set(folders) - covered)
    return [score(target, Gate(score=target.config.gate, fail_on="error")) for target in targets]


def present_listings(models: Mapping[str, str | None]) -> Iterator[Json]:
    """Yield a `listing` record, which no run saves, for each group of these skill folders, or the `reason` for none."""
    for index, target in enumerate(_by_group(models)):
        try:
            if index == _MOST_LISTINGS:
                yield {"reason": f"a report holds {_MOST_LISTINGS}; `skillgauge listing` has the rest", "listings": []}
                return
            yield listing_record(target, models[str(target.skills[0].folder)], together=False, with_installed=False)
        except SkillgaugeError as error:
            yield {"reason": str(error), "listings": []}


def _found(path: Path) -> Iterator[Target]:
    with suppress(NoSkills):
        if path.is_dir():
            yield discover(path)


def _by_group(folders: Collection[str]) -> Iterator[Target]:
    """Read each plugin or folder of skills once. A run's own target can be far wider: two paths share only `/`."""
    left = set(folders)
    for folder in sorted(folders):
        for target in _found(Path(folder)) if folder in left else ():
            if skills := tuple(skill for skill in target.group_of if str(skill.folder) in left):
                left -= {str(skill.folder) for skill in skills}
                yield replace(target, skills=skills)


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
