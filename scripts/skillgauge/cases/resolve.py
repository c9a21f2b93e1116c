"""From the rows of one file to cases about particular skills."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from skillgauge.cases import words
from skillgauge.cases.case import TriggerCase
from skillgauge.cases.find import TABLES, Claim
from skillgauge.cases.places import Place
from skillgauge.cases.rows import Reading, Row
from skillgauge.catalog.skill import Skill
from skillgauge.settings.errors import did_you_mean
from skillgauge.settings.files import shown
from skillgauge.settings.phrases import counted

# A suggestion compares a name with every skill's, so a file full of unknown names gets only this many.
MAX_SUGGESTIONS = 20

AnyRow = TypeVar("AnyRow", bound=Row)


@dataclass(frozen=True, kw_only=True)
class _Unclear:
    """Why a row has no skill. An `absent` skill is one that the target simply does not have."""

    cause: str
    absent: bool = False


def resolve(place: Place, claim: Claim, reading: Reading) -> list[TriggerCase]:
    """Return the cases of a reading, and add to it a fault or a warning for each name that fits no one skill."""
    return [
        TriggerCase(
            prompt=row.prompt,
            skill=skill,
            should_trigger=row.should_trigger and skill is not None,
            file=place.file,
            line=row.line,
            scope=frozenset() if skill else place.world.scope(place.covered),
        )
        for row, skill in with_skills(place, claim, reading, reading.rows)
    ]


def with_skills(
    place: Place, claim: Claim, reading: Reading, rows: Sequence[AnyRow]
) -> Iterator[tuple[AnyRow, Skill | None]]:
    """Yield each row whose skill is clear, with that skill. `reading` is told of the others."""
    resolver = _Resolver(place, claim, rows)
    is_strict = claim is Claim.GIVEN or (place.file.stem.lower() == "cases" and place.file.suffix.lower() in TABLES)
    left_out: dict[str, list[Row]] = {}
    for row in rows:
        match resolver.skill_of(row):
            case _Unclear(cause=cause, absent=absent) if not is_strict and (absent or claim is Claim.STRAY):
                left_out.setdefault(cause, []).append(row)
            case _Unclear(cause=cause):
                if row.skill or cause not in left_out:
                    reading.fault(row.line, cause)
                left_out[cause] = []
            case skill:
                yield row, skill
    for cause, lost in left_out.items():
        if lost:
            reading.warn(lost[0].line, f"{counted(len(lost), 'case')} left out: {cause}")


class _Resolver:
    def __init__(self, place: Place, claim: Claim, rows: Sequence[Row]) -> None:
        self.place = place
        self.claim = claim
        self.rows = rows
        self._named: dict[str, Skill | _Unclear] = {}
        self._suggestions = 0

    def skill_of(self, row: Row) -> Skill | _Unclear | None:
        """Return a row's skill, or None when it is a `none` case."""
        if words.is_none(row.skill):
            return None
        if row.skill is None or self._is_plugin(row.skill):
            return self._subject
        if row.skill not in self._named:
            self._named[row.skill] = self._one(row.skill, self.place.find(row.skill))
        return self._named[row.skill]

    def _is_plugin(self, name: str) -> bool:
        return self.place.is_plugin(name) and not self.place.covered.has(name)

    @cached_property
    def _subject(self) -> Skill | _Unclear | None:
        """The skill of the rows that name none themselves. Negatives with no such skill are `none` cases."""
        place, given = self.place, self.claim is Claim.GIVEN
        if place.named_after:
            return self._one(place.own_name or place.file.stem, place.named_after)
        if place.own_name and not given and place.filed_by_skill:
            return self._one(place.own_name, [])
        if len(place.covered.skills) == 1:
            return next(iter(place.covered.skills.values()))
        bare = [row for row in self.rows if row.skill is None or self._is_plugin(row.skill)]
        if not any(row.should_trigger for row in bare):
            return None
        if given and len(chosen := place.world.target.skills) == 1:
            return chosen[0]
        cause = 'cannot tell which skill this is about; add "skill": NAME, or name the file after the skill'
        hint = self._suggestion(place.own_name) if place.own_name else ""
        return _Unclear(cause=cause + hint, absent=bool(place.own_name) or place.file.suffix == ".md")

    def _one(self, name: str, fits: list[Skill]) -> Skill | _Unclear:
        if len(fits) == 1:
            return fits[0]
        if not fits:
            return _Unclear(cause=f'unknown skill "{name[:80]}"{self._suggestion(name)}', absent=True)
        options = [skill.listed_name for skill in fits]
        if len(set(options)) < len(options) or name in options:
            options = [shown(skill.folder) for skill in fits]
        return _Unclear(cause=f'"{name}" fits several skills; write one of {", ".join(sorted(options))}')

    def _suggestion(self, name: str) -> str:
        self._suggestions += 1
        if self._suggestions > MAX_SUGGESTIONS:
            return ""
        return did_you_mean(name[:80].lower().removeprefix("/"), [*self.place.covered.by_name, "none"])
