"""Where a Markdown text has code, headings and links.

Walking a parser's events costs far more than searching text. So callers search first, and the text is parsed only
when they ask whether something that they found lies in a code block.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

SHELLS = frozenset({"bash", "sh", "shell", "zsh", "console", "shellsession"})

# Only blocks are wanted, so inline markup is blanked: it makes most of the events. So is `<`, since Claude reads a
# fence inside <example> tags as a fence, where CommonMark sees raw HTML.
_BLOCKS_ONLY = bytes.maketrans(b"*_[]<&\\\r", b"+xxxxxx ")
_FENCE_LINE = re.compile(r"(```+)(.*)")
_CODE_SPAN = re.compile(r"(?<!`)(`{1,3})(?!`).+?(?<!`)\1(?!`)")
_LINK = re.compile(r"""\]\([ \t]?(?:<([^<>\n]{1,300})>|((?:[^\s()]|\([^\s()]{0,50}\)){1,300}+))(?:\)| ["')])""")
_DEFINITION = re.compile(r"\]: +<?([^\s<>]{1,300})>?(?: +[\"'(].{0,300})?$", re.MULTILINE)
_LABEL = re.compile(r" {0,3}\[[^\]^]+")
_NEARBY_CHARS = 500


@dataclass(frozen=True, kw_only=True)
class CodeBlock:
    """A fenced or indented block. Offsets count characters."""

    start: int
    end: int
    language: str
    closed: bool


@dataclass(frozen=True, kw_only=True)
class Heading:
    start: int
    end: int
    level: int
    title: str


@dataclass(frozen=True, eq=False)
class Markdown:
    """A text with LF line ends that starts on line `first_line` of its file."""

    text: str
    first_line: int = 1

    @property
    def code_blocks(self) -> list[CodeBlock]:
        return self._outline[0]

    @property
    def headings(self) -> list[Heading]:
        return self._outline[1]

    def line_at(self, offset: int) -> int:
        return self.first_line + self.text.count("\n", 0, offset)

    def around(self, offset: int) -> tuple[str, str]:
        """Return the line's text before and from an offset, each cut to a few hundred characters."""
        before = self.text[max(0, offset - _NEARBY_CHARS) : offset]
        return before.rpartition("\n")[2], self.text[offset : offset + _NEARBY_CHARS].partition("\n")[0]

    def block_at(self, offset: int) -> CodeBlock | None:
        """Return the code block that an offset lies in."""
        index = bisect_right(self.code_blocks, offset, key=lambda block: block.start)
        return self.code_blocks[index - 1] if index and offset < self.code_blocks[index - 1].end else None

    def heading_above(self, offset: int) -> str:
        index = bisect_right(self.headings, offset, key=lambda heading: heading.start)
        return self.headings[index - 1].title if index else ""

    def span_at(self, offset: int) -> str | None:
        """Return the inline code that an offset lies in."""
        before, after = self.around(offset)
        spans = _CODE_SPAN.finditer(before + after)
        return next((span[0].strip("`") for span in spans if span.start() < len(before) < span.end()), None)

    def in_prose(self, offset: int) -> bool:
        """Tell whether an offset lies outside code blocks and HTML comments."""
        commented = self.text.rfind("<!--", max(0, offset - 4 * _NEARBY_CHARS), offset)
        return (commented < 0 or self.text.find("-->", commented, offset) >= 0) and not self.block_at(offset)

    def link_targets(self) -> Iterator[tuple[int, str]]:
        """Yield the offset and text of all that looks like a link's destination, in code too."""
        for link in _LINK.finditer(self.text):
            yield link.start(link.lastindex or 0), link[1] or link[2]
        for link in _DEFINITION.finditer(self.text):
            if _LABEL.fullmatch(self.around(link.start())[0]):
                yield link.start(1), link[1]

    def unclosed_fence(self) -> CodeBlock | None:
        """Return the fenced block that runs on to the end of the text."""
        fences = _FENCE_LINE.findall(self.text)
        if "~~~" not in self.text and [(ticks, "") for ticks, _ in fences[::2]] == fences[1::2]:
            return None
        last = self.code_blocks[-1] if self.code_blocks else None
        return last if last and not last.closed and not self.text[last.end :].strip() else None

    @cached_property
    def _outline(self) -> tuple[list[CodeBlock], list[Heading]]:
        import pyromark

        # With one byte for each character, the parser's byte offsets are offsets into `text`.
        plain = self.text.encode("ascii", "replace").translate(_BLOCKS_ONLY).decode()
        blocks, headings = [], []
        events: Iterator[Any] = pyromark.events_with_range(plain, merge_text=True)
        for event, span in events:
            if "Start" in event and type(tag := event["Start"]) is dict:
                if "CodeBlock" in tag:
                    blocks.append(self._code_block(tag["CodeBlock"], span["start"], span["end"]))
                elif "Heading" in tag:
                    headings.append(self._heading(int(tag["Heading"]["level"][1]), span["start"], span["end"]))
        return blocks, headings

    def _code_block(self, kind: Any, start: int, end: int) -> CodeBlock:
        if kind == "Indented":
            return CodeBlock(start=start, end=end, language="", closed=True)
        source = self.text[start:end].strip()
        fence = source[: len(source) - len(source.lstrip(source[0]))]
        last_line = source.rpartition("\n")[2].lstrip("> \t")
        closed = "\n" in source and last_line.startswith(fence) and not last_line.strip(fence[0])
        return CodeBlock(start=start, end=end, language=kind["Fenced"].partition(" ")[0].lower(), closed=closed)

    def _heading(self, level: int, start: int, end: int) -> Heading:
        line = self.text[start:end].partition("\n")[0].strip().lstrip("#")
        unclosed = line.rstrip("#")
        return Heading(start=start, end=end, level=level, title=(unclosed if unclosed.endswith(" ") else line).strip())


def count_lines(text: str) -> int:
    """Count lines, less the blank ones at either end."""
    text = text.strip()
    return text.count("\n") + 1 if text else 0


def occurrences(text: str, word: str) -> Iterator[int]:
    """Yield each offset of a word."""
    offset = text.find(word)
    while offset >= 0:
        yield offset
        offset = text.find(word, offset + len(word))
