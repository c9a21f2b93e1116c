"""Matching the rows of one file to the skills that they name, and building its `TriggerCase`s."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from skillgauge.cases import words
from skillgauge.cases.case import TriggerCase
from skillgauge.cases.document import Malformed
from skillgauge.cases.find import Certainty
from skillgauge.cases.inputs import input_sources
from skillgauge.cases.locations import FileLocation
from skillgauge.cases.mocks import mocked_scenes
from skillgauge.cases.parsed import ParsedFile, RawCase
from skillgauge.cases.scenes import ROW_KEYS, read_scene
from skillgauge.cases.unquoted import refuse_cut_text
from skillgauge.catalog.skill import Skill
from skillgauge.settings.errors import did_you_mean
from skillgauge.text.phrases import counted, shown

# A suggestion compares a name with every skill's, so a file full of unknown names gets only this many.
MAX_SUGGESTIONS = 20
_READ_KEYS = frozenset({*words.PROMPT_KEYS, *ROW_KEYS})

AnyRawCase = TypeVar("AnyRawCase", bound=RawCase)


@dataclass(frozen=True, kw_only=True)
class _Unresolved:
    """Why a row has no skill. An `absent` skill is one that the target simply does not have."""

    cause: str
    absent: bool = False


def resolve(location: FileLocation, certainty: Certainty, parsed: ParsedFile) -> list[TriggerCase]:
    """Return the cases of a parsed file, and add to it a fault or a warning for each name that fits no one skill."""
    cases = []
    mocked = mocked_scenes(location)
    for row, skill in with_skills(location, certainty, parsed, parsed.rows):
        try:
            refuse_cut_text({key: node for key, node in row.fields.items() if key in _READ_KEYS})
            prompt, scene = row.prompt, mocked(skill)
            if parsed.folder or (row.fields.keys() & ROW_KEYS and not parsed.is_table):
                reader = read_scene(row, location.file, input_sources(location, parsed, skill), scene, parsed)
                prompt, scene = reader.prompt, reader.scene
        except Malformed as error:
            parsed.fault(error.line, str(error), error.file)
            continue
        case = TriggerCase(
            prompt=prompt,
            skill=skill,
            should_trigger=row.should_trigger and skill is not None,
            file=location.file,
            line=row.line,
            scope=frozenset() if skill else location.index.scope(location.covered),
            scene=scene,
            alternatives=tuple(_alternatives(location, parsed, row, skill)) if skill and row.alternatives else (),
        )
        cases.append(case)
    return cases


def _alternatives(location: FileLocation, parsed: ParsedFile, row: RawCase, skill: Skill) -> Iterator[str]:
    """Yield a row's alternatives by their listed names. An unknown one is kept: it may be built in or installed."""
    for name in dict.fromkeys(row.alternatives):
        fits = ["none"] if words.is_none(name) else [other.listed_name for other in location.find(name)]
        if not fits:
            hint = did_you_mean(name[:80], location.covered.by_name) if len(parsed.warnings) < MAX_SUGGESTIONS else ""
            parsed.warn(row.line, f'the alternative "{name[:80]}" is no skill here{hint}')
        yield from (other for other in fits or [name.removeprefix("/")] if other != skill.listed_name)


def with_skills(
    location: FileLocation, certainty: Certainty, parsed: ParsedFile, rows: Sequence[AnyRawCase]
) -> Iterator[tuple[AnyRawCase, Skill | None]]:
    """Yield each row whose skill is clear, with that skill. The others become faults or warnings of `parsed`."""
    resolver = _Resolver(location, certainty, rows)
    is_strict = certainty is Certainty.GIVEN or location.file.name.lower() in ("cases.tsv", "cases.csv")
    is_doubtful = certainty is Certainty.POSSIBLE or parsed.is_lenient
    left_out: dict[str, list[RawCase]] = {}
    for row in rows:
        match resolver.skill_of(row):
            case _Unresolved(cause=cause, absent=absent) if not is_strict and (absent or is_doubtful):
                left_out.setdefault(cause, []).append(row)
            case _Unresolved(cause=cause):
                if row.skill or cause not in left_out:
                    parsed.fault(row.line, cause)
                left_out[cause] = []
            case skill:
                yield row, skill
    for cause, lost in left_out.items():
        if lost:
            parsed.leave_out(lost[0].line, f"{counted(len(lost), 'case')} left out: {cause}", len(lost))


class _Resolver:
    def __init__(self, location: FileLocation, certainty: Certainty, rows: Sequence[RawCase]) -> None:
        self.location = location
        self.certainty = certainty
        self.rows = rows
        self._named: dict[str, Skill | _Unresolved] = {}
        self._suggestions = 0

    def skill_of(self, row: RawCase) -> Skill | _Unresolved | None:
        """Return a row's skill, or None when it is a `none` case."""
        if words.is_none(row.skill):
            return None
        if row.skill is None or self._is_plugin(row.skill):
            return self._default_skill
        if row.skill not in self._named:
            self._named[row.skill] = self._only_fit(row.skill, self.location.find(row.skill))
        return self._named[row.skill]

    def _is_plugin(self, name: str) -> bool:
        return self.location.is_plugin(name) and not self.location.covered.has(name)

    @cached_property
    def _default_skill(self) -> Skill | _Unresolved | None:
        """The skill of the rows that name none themselves. Negatives with no such skill are `none` cases."""
        location, given = self.location, self.certainty is Certainty.GIVEN
        if location.named_after:
            return self._only_fit(location.own_name or location.file.stem, location.named_after)
        if location.own_name and not given and location.filed_by_skill:
            return self._only_fit(location.own_name, [])
        if len(only := [*location.covered.skills.values()] or location.covered.components) == 1:
            return only[0]
        if location.own_name and len(named := location.covered.find_component(location.own_name)) == 1:
            return named[0]
        bare = [row for row in self.rows if row.skill is None or self._is_plugin(row.skill)]
        if not any(row.should_trigger for row in bare):
            return None
        if given and len(chosen := location.index.target.skills) == 1:
            return chosen[0]
        cause = 'cannot tell which skill this is about; add "skill": NAME, or name the file after the skill'
        hint = self._suggestion(location.own_name) if location.own_name else ""
        return _Unresolved(cause=cause + hint, absent=bool(location.own_name) or location.file.suffix == ".md")

    def _only_fit(self, name: str, fits: list[Skill]) -> Skill | _Unresolved:
        if len(fits) == 1:
            return fits[0]
        if not fits:
            return _Unresolved(cause=f'unknown skill "{name[:80]}"{self._suggestion(name)}', absent=True)
        options = [skill.listed_name for skill in fits]
        if len(set(options)) < len(options) or name in options:
            options = [shown(skill.folder) for skill in fits]
        return _Unresolved(cause=f'"{name}" fits several skills; write one of {", ".join(sorted(options))}')

    def _suggestion(self, name: str) -> str:
        self._suggestions += 1
        if self._suggestions > MAX_SUGGESTIONS:
            return ""
        covered = self.location.covered
        known = [*covered.by_name, *(component.name for component in covered.components), "none"]
        return did_you_mean(name[:80].lower().removeprefix("/"), known)
