"""Changing part of a Markdown file while every other byte stays as it was."""

import json
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable

from skillgauge.catalog.frontmatter import Frontmatter, parse_frontmatter
from skillgauge.settings.errors import BadInput
from skillgauge.text.patterns import regex

# What YAML may not hold unescaped, and `---`, where Claude Code would end the frontmatter.
_NEEDS_ESCAPE = regex(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]|(?<=--)-")
_BOM = "\ufeff"

Splice = tuple[int, int, str]
Repair = Callable[[bytes], bytes]


def editable_text(data: bytes) -> str:
    """Return the text that the offsets of `splice` count in: LF line ends, no byte-order mark, nothing lost."""
    return data.decode(errors="surrogateescape").removeprefix(_BOM).replace("\r\n", "\n")


def splice(data: bytes, changes: Iterable[Splice]) -> bytes:
    """Replace (start, end) ranges of `editable_text(data)`, which must not overlap. New lines end as the first does."""
    raw = data.decode(errors="surrogateescape")
    newline = "\r\n" if raw[: raw.find("\n") + 1].endswith("\r\n") else "\n"
    bom_chars = int(raw.startswith(_BOM))
    # The offsets in the editable text before which a carriage return was dropped.
    dropped = [crlf.start() - bom_chars - number for number, crlf in enumerate(re.finditer("\r\n", raw))]
    for start, end, new in sorted(changes, reverse=True):
        raw_start, raw_end = (bom_chars + offset + bisect_left(dropped, offset) for offset in (start, end))
        raw = raw[:raw_start] + new.replace("\n", newline) + raw[raw_end:]
    return raw.encode(errors="surrogateescape")


def field_span(front: Frontmatter, key: str) -> tuple[int, int] | None:
    """Return where in `front.source` a field's value lies: from just after the colon to the end of its last line."""
    first = front.line_of(key) - 2
    if first < 0:
        return None
    lines = front.source.split("\n")
    following = next((line - 2 for _, line in front.key_lines if line - 2 > first), len(lines))
    last = max(index for index in range(first, following) if lines[index].strip() and not lines[index].startswith("#"))
    start = sum(len(line) + 1 for line in lines[:first]) + lines[first].index(":") + 1
    return start, sum(len(line) + 1 for line in lines[: last + 1]) - 1


def set_field(data: bytes, key: str, value: str) -> bytes:
    """Return a file with one frontmatter field set to a text, which Claude Code then reads back equal.

    The value is written in double quotes on one line; a new field goes last. Raises `BadInput` when the frontmatter
    cannot be read, or when the edit would change another field.
    """
    text = editable_text(data)
    front = parse_frontmatter(text)
    if front.state not in ("valid", "repaired"):
        raise BadInput(f"cannot set {key}: the frontmatter is {front.state}")
    quoted = _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))
    source_start = text.index("\n") + 1
    if span := field_span(front, key):
        change = (source_start + span[0], source_start + span[1], f" {quoted}")
    else:
        change = (source_start + len(front.source), source_start + len(front.source), f"{key}: {quoted}\n")
    edited = splice(data, [change])
    after = parse_frontmatter(editable_text(edited))
    if after.fields != {**front.fields, key: value} or after.body != front.body:
        raise BadInput(f"cannot set {key} without changing another field; edit it by hand")
    return edited
