"""`benchmark --without`: a skill less some of its sections or files."""

import difflib
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from skillgauge.catalog.frontmatter import parse_frontmatter
from skillgauge.catalog.markdown import Markdown
from skillgauge.catalog.skill import SKILL_FILE, Skill
from skillgauge.records.model_names import bytes_per_token
from skillgauge.records.tasks import RemovedParts
from skillgauge.settings.errors import BadInput
from skillgauge.text.phrases import listed


@dataclass(frozen=True, kw_only=True)
class Reduced:
    """`skill` lacks the sections, and its copy must also lack the `files`. Together they had so many bytes."""

    parts: Sequence[str]
    skill: Skill
    files: tuple[Path, ...]
    removed_bytes: int

    def row(self, model: str) -> RemovedParts:
        return {"parts": list(self.parts), "tokens": math.ceil(self.removed_bytes / bytes_per_token(model))}


def reduced(skill: Skill, parts: Sequence[str]) -> Reduced:
    """Return the skill less some parts: paths in the skill, or headings of SKILL.md with all under them."""
    body, files, cut = skill.front.body, set[str](), set[int]()
    for part in parts:
        named, sections = _files_named(skill, part), _sections_named(body, part)
        if not (named or sections):
            raise BadInput(f'{skill.name} has no heading or file "{part}"; {_nearest(skill, part)}')
        if len(sections) > 1 or (named and sections):
            raise BadInput(
                f'"{part}" names more than one part of {skill.name}; rename one, or write "## NAME" or "./NAME"'
            )
        files.update(named)
        cut.update(*sections)
    kept = "".join(character for offset, character in enumerate(body) if offset not in cut)
    text, paths = skill.text.removesuffix(body) + kept, tuple(skill.folder / name for name in sorted(files))
    return Reduced(
        parts=parts,
        skill=replace(skill, text=text, front=parse_frontmatter(text)),
        files=paths,
        removed_bytes=len(body.encode()) - len(kept.encode()) + sum(path.stat().st_size for path in paths),
    )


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


def _sections_named(body: str, part: str) -> list[range]:
    """Return each section with this title, up to the next heading as high. Leading `#` marks set the level."""
    title = part.strip().lstrip("#")
    level, headings, sections = len(part.strip()) - len(title), Markdown(body).headings, []
    for place, heading in enumerate(headings):
        if _plain(heading.title) == _plain(title) and level in (0, heading.level):
            later = (other.start for other in headings[place + 1 :] if other.level <= heading.level)
            sections.append(range(heading.start, next(later, len(body))))
    return sections


def _plain(title: str) -> str:
    return " ".join(title.translate(dict.fromkeys(map(ord, "*_`"))).casefold().split())


def _nearest(skill: Skill, part: str) -> str:
    titles = [heading.title for heading in Markdown(skill.front.body).headings]
    names = [*titles, *_removable_files(skill)]
    names.sort(key=lambda name: -difflib.SequenceMatcher(None, _plain(part), _plain(name)).ratio())
    quoted = [f'"{name}"' for name in names[:3]]
    return f"the nearest are {listed(quoted)}" if names else "it has none that could be left out"
