"""Where a Markdown text has code, headings and links.

Parsing every skill would add a quarter to the time of `score`. So callers search the text first and then ask where a
hit lies, and the parser runs only for a text whose fences do not come in simple pairs, or for an indented line.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from skillgauge.text.patterns import regex

SHELLS = frozenset({"bash", "sh", "shell", "zsh", "console", "shellsession"})
PROSE_LANGUAGES = frozenset({"", "text", "txt", "plaintext", "markdown", "md", "mdx"})

# Only blocks are wanted, so inline markup is blanked: it makes most of the events. So is `<`, since Claude reads a
# fence inside <example> tags as a fence, where CommonMark sees raw HTML.
_BLOCKS_ONLY = bytes.maketrans(b"*_[]<&\\\r", b"+xxxxxx ")
_FENCE_LINE = regex(r"(````*)(.*)")
_CODE_SPAN = regex(r"(?<!`)(`{1,3})(?!`).+?(?<!`)\1(?!`)")
_LINK = regex(
    r"""\](?:\((?!#|https?:) ?(?:<([^<>\n]{1,300})>|((?:[^\s()]|\([^\s()]{0,50}\)){1,300}+))(?:\)| ["')])"""
    r"""|: +<?(?!#|https?:)(?P<defined>[^\s<>]{1,300}+)>?(?: +["'(].{0,300})?$)""",
    re.MULTILINE,
)
_LABEL = regex(r" {0,3}\[[^\]^]+")
_NEARBY_CHARS = 500
_ITEM_EVENT = {"Start": "Item"}
_HEADING_LINE = regex(r"#{1,6} +(.{0,200})")
_ITEM_START = regex(r"[ \t>]*(?:[-*+] |\d+[.)] |\|)")
_PARAGRAPH_BREAK = regex(r"\n(?:(?:#|[ \t]*```).*(?:\n|$)|(?=[ \t>]*(?:\n|[-*+] |\d+[.)] |\|)))")
_LINE_WRAP = regex(r"\n[ \t>]*")
_TAG = regex(r"<(/?)([A-Za-z][\w:.-]*)(?:\s[^<>]*)?(?<!/)>|<!--|-->")


class CodeBlock(NamedTuple):
    """A fenced or indented block. Offsets count characters."""

    start: int
    end: int
    language: str


class Heading(NamedTuple):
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

    @cached_property
    def containers(self) -> list[range]:
        """The block quotes and list items, and what lies inside each comment or pair of tags such as <example>."""
        found, opened = list(self._outline[2]), dict[str, list[int]]()
        for tag in _TAG.finditer(self.text):
            if self.block_at(tag.start()) or self.span_at(tag.start()):
                continue
            starts = opened.setdefault(tag[2] or "<!--", [])
            if tag[1] or tag[0] == "-->":
                found += [range(starts.pop(), tag.start())] if starts else []
            elif not (tag[2] and self.around(tag.start())[0].strip() and self.around(tag.end())[1].strip()):
                starts.append(tag.end())  # a tag in the middle of a line is only mentioned
        return found

    def line_at(self, offset: int) -> int:
        return self.first_line + self.text.count("\n", 0, offset)

    def around(self, offset: int) -> tuple[str, str]:
        """Return the line's text before and from an offset, each cut to a few hundred characters."""
        text, earliest, latest = self.text, max(0, offset - _NEARBY_CHARS), offset + _NEARBY_CHARS
        start, end = text.rfind("\n", earliest, offset) + 1, text.find("\n", offset, latest)
        return text[start or earliest : offset], text[offset : latest if end < 0 else end]

    def paragraph_around(self, offset: int) -> tuple[str, str]:
        """Like `around`, for the paragraph, list item or table row, with its wrapped lines joined."""
        before = self.text[max(0, offset - _NEARBY_CHARS) : offset].rpartition("\n\n")[2]
        after = self.text[offset : offset + _NEARBY_CHARS].partition("\n\n")[0]
        if "\n" in before:
            before = _LINE_WRAP.sub(" ", _PARAGRAPH_BREAK.split(f"\n{before}")[-1]).lstrip()
        if "\n" in after:
            after = _LINE_WRAP.sub(" ", _PARAGRAPH_BREAK.split(after, maxsplit=1)[0])
        return before, after

    def lead_in(self, offset: int) -> str:
        """Return the line that introduces the list or table that an offset lies in, or "" when it lies in none."""
        lines = self.text[max(0, offset - 4 * _NEARBY_CHARS) : offset].split("\n")
        if not _ITEM_START.match(lines[-1]):
            return ""
        above = (line for line in reversed(lines) if line[:1].strip() and not _ITEM_START.match(line))
        return next(above, "")[-_NEARBY_CHARS:]

    def block_at(self, offset: int) -> CodeBlock | None:
        """Return the code block that an offset lies in."""
        block = _block_at(self.code_blocks if self._paired_fences is None else self._paired_fences, offset)
        may_be_indented = not block and self.around(offset)[0].startswith(("    ", "\t"))
        return _block_at(self.code_blocks, offset) if may_be_indented else block

    def heading_above(self, offset: int) -> str:
        """Return the title of the nearest `#` heading in the few thousand characters before an offset."""
        earliest = max(0, offset - 8 * _NEARBY_CHARS)
        while (offset := self.text.rfind("\n#", earliest, offset)) >= 0:
            if (heading := _HEADING_LINE.match(self.text, offset + 1)) and not self.block_at(offset + 1):
                return heading[1]
        return ""

    def span_at(self, offset: int) -> str | None:
        """Return the inline code that an offset lies in."""
        before, after = self.around(offset)
        if "`" not in before or ("``" not in before and before.count("`") % 2 == 0):
            return None
        spans = _CODE_SPAN.finditer(before + after)
        return next((span[0].strip("`") for span in spans if span.start() < len(before) < span.end()), None)

    def in_prose(self, offset: int) -> bool:
        """Tell whether an offset lies outside code blocks and HTML comments."""
        commented = self.text.rfind("<!--", max(0, offset - 4 * _NEARBY_CHARS), offset)
        if (commented >= 0 and self.text.find("-->", commented, offset) < 0) or self.block_at(offset):
            return False
        return self._paired_fences is not None or not _block_at(self._nested_samples, offset)

    def link_targets(self) -> Iterator[tuple[int, str]]:
        """Yield the offset and the text of each link's destination, even in code. Anchors and URLs are left out."""
        for link in _LINK.finditer(self.text):
            if not link["defined"] or _LABEL.fullmatch(self.around(link.start())[0]):
                yield link.start(link.lastindex or 0), link[link.lastindex or 0]

    @cached_property
    def _paired_fences(self) -> list[CodeBlock] | None:
        """The fenced blocks, if each fence starts its line and the next one closes it. Else only a parser can tell."""
        text = self.text
        if "~" in text and "~~~" in text:
            return None
        blocks = []
        opening, margin = None, ""  # the fence of the block that is open, and its indent
        for fence in _FENCE_LINE.finditer(text):
            indent = text[text.rfind("\n", 0, fence.start()) + 1 : fence.start()]
            if opening is None:
                if indent.strip() or "`" in fence[2]:
                    return None
                opening, margin = fence, indent
            elif indent == margin and fence[0] == opening[1]:
                blocks.append(CodeBlock(opening.start(), fence.end(), _language(opening[2])))
                opening = None
            elif not margin and (indent.strip() or len(fence[1]) < len(opening[1])):
                continue  # part of the code, as in a doc comment
            else:
                return None
        return None if opening else blocks

    @cached_property
    def _nested_samples(self) -> list[CodeBlock]:
        """The Markdown samples that hold fences of their own, as a reader sees them. CommonMark ends them early."""
        nests, depth, start = [], 0, 0
        for fence in _FENCE_LINE.finditer(self.text):
            if "`" in fence[2] or self.around(fence.start())[0].strip():
                continue
            if depth:
                depth += 1 if fence[2].strip() else -1
                if not depth:
                    nests.append(CodeBlock(start=start, end=fence.end(), language="markdown"))
            elif _language(fence[2]) in ("markdown", "md") and len(fence[1]) == 3:
                depth, start = 1, fence.start()
        return nests

    @cached_property
    def _outline(self) -> tuple[list[CodeBlock], list[Heading], list[range]]:
        import pyromark

        # With one byte for each character, the parser's byte offsets are offsets into `text`.
        plain = self.text.encode("ascii", "replace").translate(_BLOCKS_ONLY).decode()
        blocks, headings, quotes_and_items = [], [], []
        events: Iterator[Any] = pyromark.events_with_range(plain, merge_text=True)
        for event, span in events:
            if "Start" in event and type(tag := event["Start"]) is dict:
                if "CodeBlock" in tag:
                    info = "" if tag["CodeBlock"] == "Indented" else tag["CodeBlock"]["Fenced"]
                    blocks.append(CodeBlock(span["start"], span["end"], _language(info)))
                elif "Heading" in tag:
                    headings.append(self._heading(int(tag["Heading"]["level"][1]), span["start"], span["end"]))
                elif "BlockQuote" in tag:
                    quotes_and_items.append(range(span["start"], span["end"]))
            elif event == _ITEM_EVENT:
                quotes_and_items.append(range(span["start"], span["end"]))
        return blocks, headings, quotes_and_items

    def _heading(self, level: int, start: int, end: int) -> Heading:
        line = self.text[start:end].partition("\n")[0].strip().lstrip("#")
        unclosed = line.rstrip("#")
        return Heading(start=start, end=end, level=level, title=(unclosed if unclosed.endswith(" ") else line).strip())


def _language(info: str) -> str:
    return info.strip().partition(" ")[0].lower()


def _block_at(blocks: list[CodeBlock], offset: int) -> CodeBlock | None:
    index = bisect_right(blocks, offset, key=lambda block: block.start)
    return blocks[index - 1] if index and offset < blocks[index - 1].end else None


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
