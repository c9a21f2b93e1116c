"""A skill's Markdown as numbered sentences, by which a model says where an instruction stands."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from skillgauge.catalog.frontmatter import parse_frontmatter
from skillgauge.catalog.markdown import Markdown
from skillgauge.catalog.references import documents, folder_mentions, names_file
from skillgauge.catalog.skill import SKILL_FILE, Skill, read_markdown
from skillgauge.catalog.skill_files import working_files
from skillgauge.settings.digest import digest
from skillgauge.settings.files import Unreadable

_MARKER = r"(?:[-*+]|\d+[.)])[ \t]+"
# Text starts anew after a blank line, a heading or a table row, and at a heading, a table row or a list item.
_BLOCK_END = re.compile(r"^[ \t]*(?:[#|].*)?\n", re.MULTILINE)
_BLOCK_START = re.compile(rf"^(?=[ \t>]*(?:[#|]|{_MARKER}))", re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[^\d\s.][.!?।؟])(?<!\.\w\.)[*_\"')]*\s+|(?<=[。！？])[」』）*]*\s*")
_INK = re.compile(r"\S")
_LEADING_MARKS = re.compile(rf"[\s>#]*(?:{_MARKER})?")


@dataclass(frozen=True, kw_only=True, eq=False)
class Sentence:
    """A sentence, heading, table row or code block. `raw` runs on to the next one, so together they are the file.

    `parents` are the keys of the heading above it and of the line that introduces its list.
    """

    file: str
    line: int
    raw: str
    parents: tuple[str, ...] = ()

    @property
    def last_line(self) -> int:
        return self.line + self.raw.rstrip().count("\n")

    @cached_property
    def text(self) -> str:
        return _LEADING_MARKS.sub("", self.raw, count=1).rstrip()

    @cached_property
    def key(self) -> str:
        """The same for a sentence that was only moved, renumbered or rewrapped."""
        return digest("".join(self.text.split()))[:12]


def texts_of(skill: Skill) -> dict[str, str]:
    """Return SKILL.md and the Markdown files that it leads to, by their path from the skill's folder."""
    unreached = dict[str, str]()
    for name in documents(skill):
        with suppress(Unreadable):
            unreached[name] = skill.read(name)
    for file in working_files(skill, ()).files.values():
        name = os.path.relpath(file, skill.folder).replace(os.sep, "/")
        if name.startswith("../") and file.suffix == ".md" and file.name != SKILL_FILE:
            with suppress(Unreadable):
                unreached[name] = read_markdown(str(file))
    texts, pending = {SKILL_FILE: skill.text}, [skill.text]
    while pending:
        text = pending.pop(0)
        for name in [name for name in unreached if _leads_to(text, name)]:
            texts[name] = unreached.pop(name)
            pending.append(texts[name])
    return texts


def _leads_to(text: str, name: str) -> bool:
    folder = name.rpartition("/")[0]
    return names_file(text, name) or bool(folder and any(folder_mentions(text, folder)))


def sentences_in(texts: Mapping[str, str]) -> list[Sentence]:
    return [sentence for file, text in texts.items() for sentence in _in_file(file, text)]


def _in_file(file: str, whole: str) -> Iterator[Sentence]:
    front = parse_frontmatter(whole)
    markdown, line, heading, lead_in = Markdown(front.body), front.body_line, "", ""
    headings = {heading.start for heading in markdown.headings}
    for start, end in pairwise([0, *_starts(markdown), len(front.body)]):
        raw = front.body[start:end]
        if start in headings:
            heading = lead_in = ""
        sentence = Sentence(file=file, line=line, raw=raw, parents=tuple(filter(None, (heading, lead_in))))
        line += raw.count("\n")
        if sentence.text:
            yield sentence
            heading = sentence.key if start in headings else heading
            lead_in = sentence.key if sentence.text.rstrip("*_").endswith((":", "：")) else lead_in


def _starts(markdown: Markdown) -> list[int]:
    text = markdown.text
    starts = {match.end() for pattern in (_BLOCK_END, _BLOCK_START, _SENTENCE_END) for match in pattern.finditer(text)}
    prose = {start for start in starts if not markdown.block_at(start) and not _is_in_row(text, start)}
    edges = {text.rfind("\n", 0, block.start) + 1 for block in markdown.code_blocks}
    edges |= {block.end for block in markdown.code_blocks}
    return sorted({_settled(text, start) for start in prose | edges} - {0, len(text)})


def _is_in_row(text: str, offset: int) -> bool:
    """Tell whether an offset is in the middle of a table row or a heading, which stay whole."""
    return text[text.rfind("\n", 0, offset) + 1 : offset].lstrip().startswith(("|", "#"))


def _settled(text: str, offset: int) -> int:
    """Move a start past blank lines, and back to the start of its line if only an indent lies between."""
    first = found.start() if (found := _INK.search(text, offset)) else len(text)
    line_start = text.rfind("\n", 0, first) + 1
    return first if first == len(text) or text[line_start:first].strip() else line_start
