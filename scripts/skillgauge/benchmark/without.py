"""`benchmark --without`: a skill less some of its sections or files."""

import difflib
import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from skillgauge.catalog.frontmatter import parse_frontmatter
from skillgauge.catalog.markdown import Markdown
from skillgauge.catalog.sections import Section, sections_of
from skillgauge.catalog.skill import SKILL_FILE, Skill
from skillgauge.records.model_names import bytes_per_token
from skillgauge.records.tasks import RemovedParts
from skillgauge.settings.errors import BadInput
from skillgauge.text.phrases import quoted

_LEVEL_MARKS = re.compile(r"(?:(#+)\s)?(.*)", re.DOTALL)
_SNIFFED_BYTES = 1 << 16


@dataclass(frozen=True, kw_only=True)
class Reduced:
    """`skill` lacks the sections, and its copy must also lack the `files`. `removed_bytes` counts only text."""

    parts: Sequence[str]
    skill: Skill
    files: tuple[Path, ...]
    removed_bytes: int

    def row(self, model: str) -> RemovedParts:
        return {"parts": list(self.parts), "tokens": math.ceil(self.removed_bytes / bytes_per_token(model))}


def reduced(skill: Skill, parts: Sequence[str]) -> Reduced:
    """Return the skill less some parts: paths in the skill, or headings of SKILL.md with all under them."""
    body, files, cut = skill.front.body, set[str](), set[int]()
    every = sections_of(body)
    for part in parts:
        named, matching = _files_named(skill, part), _sections_named(every, part)
        sections = [section for section in matching if not section.is_nested] or matching
        if not (named or sections):
            raise BadInput(f'{skill.name} has no heading or file "{part}"; {_nearest(skill, part)}')
        if len(sections) > 1 or (named and sections):
            names = [_own_name(section, every) for section in sections] + [f"./{part}" if named else None]
            choices = " or ".join(f'"{name}"' for name in names if name)
            advice = f"write {choices}, or rename one" if choices else "rename one"
            raise BadInput(f'"{part}" names more than one part of {skill.name}; {advice}')
        files.update(named)
        cut.update(*(section.span for section in sections))
    kept = "".join(character for offset, character in enumerate(body) if offset not in cut)
    text, paths = skill.text.removesuffix(body) + kept, tuple(skill.folder / name for name in sorted(files))
    return Reduced(
        parts=parts,
        skill=replace(skill, front=parse_frontmatter(text)),
        files=paths,
        removed_bytes=len(body.encode()) - len(kept.encode()) + sum(map(_text_bytes, paths)),
    )


def _text_bytes(file: Path) -> int:
    """Return a file's size, or 0 for a binary one, whose size says nothing about tokens."""
    with file.open("rb") as stream:
        return 0 if b"\0" in stream.read(_SNIFFED_BYTES) else file.stat().st_size


def _removable_files(skill: Skill) -> list[str]:
    """Return the skill's files but SKILL.md and its cases, which no trial has anyway."""
    return [name for name in skill.files if name != SKILL_FILE and not name.startswith("evals/")]


def _files_named(skill: Skill, part: str) -> list[str]:
    """Return the files at a path, which may start from the skill's folder or from the current one."""
    places = {Path(os.path.abspath(start / part.replace("\\", "/"))) for start in (skill.folder, Path())} - {
        skill.folder
    }
    inside = [place for place in places if place.is_relative_to(skill.folder)]
    return [
        name for name in _removable_files(skill) if any((skill.folder / name).is_relative_to(place) for place in inside)
    ]


def _sections_named(sections: Sequence[Section], name: str) -> list[Section]:
    """Return the sections that a name fits: "Title", "## Title" for one level, or "Parent > Title"."""
    marks, title = _LEVEL_MARKS.findall(name.strip())[0]
    titled = [section for section in sections if _plain(section.title) == _plain(title)]
    parent, arrow, child = name.rpartition(" > ")
    if titled or not arrow:
        return [section for section in titled if len(marks) in (0, section.level)]
    parents = _sections_named(sections, parent)
    return [section for section in _sections_named(sections, child) if any(_holds(each, section) for each in parents)]


def _holds(parent: Section, section: Section) -> bool:
    return parent is not section and section.span.start in parent.span


def _own_name(section: Section, sections: Sequence[Section]) -> str | None:
    """Return a name that fits only this section, if there is one."""
    marked = f"{'#' * section.level} {section.title}"
    parents = [parent.title for parent in reversed(sections) if _holds(parent, section)]
    names = [marked, *(f"{parent} > {title}" for parent in parents for title in (section.title, marked))]
    return next((name for name in names if _sections_named(sections, name) == [section]), None)


def _plain(title: str) -> str:
    return " ".join(title.translate(dict.fromkeys(map(ord, "*_`"))).casefold().split())


def _nearest(skill: Skill, part: str) -> str:
    titles = [heading.title for heading in Markdown(skill.front.body).headings]
    names = [*titles, *_removable_files(skill)]
    names.sort(key=lambda name: -difflib.SequenceMatcher(None, _plain(part), _plain(name)).ratio())
    return f"the nearest are {quoted(names[:3])}" if names else "it has none that could be left out"
