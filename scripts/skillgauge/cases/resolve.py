"""Matching the rows of one file to the skills that they name, and building its `TriggerCase`s."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from skillgauge.cases import words
from skillgauge.cases.case import TriggerCase
from skillgauge.cases.document import refuse_cut_text
from skillgauge.cases.find import Certainty
from skillgauge.cases.inputs import input_sources
from skillgauge.cases.locations import FileLocation
from skillgauge.cases.mocks import mocked_scenes
from skillgauge.cases.parsed import ParsedFile, RawCase
from skillgauge.cases.scenes import ROW_KEYS, SceneReader
from skillgauge.catalog.skill import Skill
from skillgauge.settings.errors import did_you_mean
from skillgauge.text.phrases import shown

# A suggestion compares a name with every skill's, so a file full of unknown names gets only this many.
MAX_SUGGESTIONS = 20
_READ_KEYS = frozenset({*words.PROMPT_KEYS, *ROW_KEYS})

AnyRawCase = TypeVar("AnyRawCase", bound=RawCase)


def resolve(location: FileLocation, certainty: Certainty, parsed: ParsedFile) -> list[TriggerCase]:
    """Return the cases of a parsed file, and add to it a fault for each name that fits no one skill."""
    mocked, cases = mocked_scenes(location), []
    for row, skill in with_skills(location, certainty, parsed, parsed.rows):
        with parsed.guard(row.line):
            refuse_cut_text(row.fields, _READ_KEYS)
            prompt, scene = row.prompt, mocked(skill)
            if parsed.folder or (row.fields.keys() & ROW_KEYS and not parsed.is_table):
                reader = SceneReader(row, location.file, input_sources(location, parsed, skill), scene, parsed)
                prompt, scene = reader.prompt, reader.scene
            case = TriggerCase(
                prompt=prompt,
                skill=skill,
                should_trigger=row.should_trigger and skill is not None,
                file=location.file,
                line=row.line,
                scope=frozenset() if skill else location.index.scope(location.covered),
                scene=scene,
                alternatives=tuple(_alternatives(location, parsed, row, skill)) if skill else (),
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
    """Yield each row whose skill is clear, with that skill, or None for a `none` case. The others are left out."""
    found: dict[str | None, Skill | str | None] = {}
    lost: dict[tuple[str, int], list[int]] = {}
    bare = {name for name in {row.skill for row in rows} if name is None or _is_plugin(location, name)}
    for row in rows:
        if (name := row.skill) not in found:
            if name is None or name in bare:
                has_positives = any(other.should_trigger for other in rows if other.skill in bare)
                found[name] = _default_skill(location, certainty, has_positives=has_positives)
            else:
                suggests = len(lost) < MAX_SUGGESTIONS
                found[name] = None if words.is_none(name) else _only_fit(location, name, location.find(name), suggests)
        if isinstance(skill := found[name], str):
            lost.setdefault((skill, row.line if parsed.is_table and name else 0), []).append(row.line)
        else:
            yield row, skill
    for (cause, _), lines in lost.items():
        parsed.leave_out(lines[0], cause, len(lines))


def _is_plugin(location: FileLocation, name: str) -> bool:
    return location.is_plugin(name) and not location.covered.has(name)


def _default_skill(location: FileLocation, certainty: Certainty, *, has_positives: bool) -> Skill | str | None:
    """Return the skill of the rows that name none, or why there is none. Negatives with no skill are `none` cases."""
    name, is_given = location.own_name, certainty is Certainty.GIVEN
    if location.named_after or (name and not is_given and location.filed_by_skill):
        return _only_fit(location, name or location.file.stem, location.named_after)
    if len(only := [*location.covered.skills.values()] or location.covered.components) == 1:
        return only[0]
    if name and len(named := location.covered.find_component(name)) == 1:
        return named[0]
    if not has_positives:
        return None
    if is_given and len(chosen := location.index.target.skills) == 1:
        return chosen[0]
    hint = _suggestion(location, name) if name else ""
    return f'cannot tell which skill this is about; add "skill": NAME, or name the file after the skill{hint}'


def _only_fit(location: FileLocation, name: str, fits: list[Skill], suggests: bool = True) -> Skill | str:
    if len(fits) == 1:
        return fits[0]
    if not fits:
        return f'unknown skill "{name[:80]}"{_suggestion(location, name) if suggests else ""}'
    options = [skill.listed_name for skill in fits]
    if len(set(options)) < len(options) or name in options:
        options = [shown(skill.folder) for skill in fits]
    return f'"{name}" fits several skills; write one of {", ".join(sorted(options))}'


def _suggestion(location: FileLocation, name: str) -> str:
    known = [*location.covered.by_name, *(component.name for component in location.covered.components), "none"]
    return did_you_mean(name[:80].lower().removeprefix("/"), known)
