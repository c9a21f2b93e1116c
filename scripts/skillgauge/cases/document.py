"""JSON, JSON Lines and YAML as one kind of tree, in which every value knows its line."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from skillgauge.cases import words
from skillgauge.checks.values import BadValue
from skillgauge.settings.files import MAX_FILE_BYTES
from skillgauge.text.yaml_text import MAX_DEPTH, YamlError, YamlTooLarge, load_strict_yaml

MAX_CASES = 100_000
TOO_MANY = f"over the limit of {MAX_CASES:,} cases"
_TOO_DEEP = f"it nests deeper than the limit of {MAX_DEPTH} levels"

# One match for each key, scalar and opening bracket of valid JSON, and for each line end.
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\[{\n]|[^\s\[\]{},:"]+')
_NOT_SPACE = re.compile(r"\S")
_SURROGATE = re.compile("[\ud800-\udfff]")
_YAML_LINE_END = re.compile("\r\n|[\n\r\x85\u2028\u2029]")
# People write a comment with a space after its #, or two before it. These look like "issue #12" or "in #general".
_UNLIKELY_COMMENT = re.compile(r" #\S| +#\d| # \d")


class Node(NamedTuple):
    """A scalar, a list of nodes, or a dict of text to node. Lines count from 1.

    `lost` is the rest of the line, where YAML may have cut an unquoted text short at a # or a comma.
    """

    value: Any
    line: int
    lost: str = ""

    @property
    def mapping(self) -> "Fields":
        """An object's children by their keys as written. Empty for any other value."""
        return self.value if isinstance(self.value, dict) else {}

    @property
    def fields(self) -> "Fields":
        """An object's children by their keys as `words.plain` gives them."""
        return {words.plain(key): child for key, child in self.mapping.items()}

    @property
    def as_list(self) -> list["Node"]:
        """A list's items. Any other value counts as a list of one."""
        return self.value if isinstance(self.value, list) else [self]


Fields = dict[str, Node]


class Malformed(Exception):
    """A file that cannot be read any further. `file` is set when it is not the one that was asked for."""

    def __init__(self, cause: str, line: int = 1, file: Path | None = None) -> None:
        super().__init__(cause)
        self.line = line
        self.file = file


@contextmanager
def at(line: int, file: Path | None = None) -> Iterator[None]:
    """Turn a `BadValue` that is raised inside into a `Malformed` at this place."""
    try:
        yield
    except BadValue as error:
        raise Malformed(str(error), line, file) from error


def parse_json(text: str) -> Node:
    """Parse one JSON value. Several in a row, as in JSON Lines, make a list."""
    decoder = json.JSONDecoder(object_pairs_hook=tuple)
    values, position = [], 0
    try:
        while start := _NOT_SPACE.search(text, position):
            value, position = decoder.raw_decode(text, start.start())
            values.append(value)
    except json.JSONDecodeError as error:
        hint = _json_hint(text[: error.pos].rstrip(), text[error.pos :])
        raise Malformed(f"not valid JSON: {error.msg} (column {error.colno}){hint}", error.lineno) from error
    except RecursionError as error:
        raise Malformed(_TOO_DEEP) from error
    except ValueError as error:
        raise Malformed("not valid JSON: a number is too long") from error
    lines = _token_lines(text)
    nodes = [_from_json(value, lines, 0) for value in values]
    return nodes[0] if len(nodes) == 1 else Node(nodes, 1)


def parse_yaml(text: str) -> Node:
    """Parse one YAML document."""
    try:
        data, root = load_strict_yaml(text, max_chars=MAX_FILE_BYTES)
    except YamlTooLarge as error:
        raise Malformed(str(error)) from error
    except YamlError as error:
        raise Malformed(f"not valid YAML: {error}", error.line) from error
    return _from_yaml(data, root, _YAML_LINE_END.split(text), 1, 0)


def parse_data(file: Path, text: str) -> Node:
    """Parse a file as YAML if its extension says so, and else as JSON."""
    return parse_yaml(text) if file.suffix.lower() in (".yaml", ".yml") else parse_json(text)


def placed(value: object, line: int) -> Node:
    """Return plain values as a tree that lies on one line."""
    return _from_yaml(value, None, [], line, 0)


def bare(node: Node) -> Any:
    """Return a tree's values without their lines."""
    if isinstance(node.value, dict):
        return {key: bare(child) for key, child in node.value.items()}
    return [bare(item) for item in node.value] if isinstance(node.value, list) else node.value


def items_of(node: Node | None) -> list[Node]:
    """Return a value as a list, which is empty if the value is missing or empty."""
    return node.as_list if node and node.value else []


def as_text(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def _json_hint(before: str, after: str) -> str:
    if before.endswith(",") and after.startswith(("]", "}")):
        return "; remove the comma before the closing bracket"
    if after.startswith("```"):
        return "; remove the Markdown fence"
    return "; JSON has no comments" if after.startswith(("//", "/*", "#")) else ""


def _token_lines(text: str) -> Iterator[int]:
    line = 1
    for token in _JSON_TOKEN.findall(text):
        if token == "\n":
            line += 1
        else:
            yield line


def _from_json(value: object, lines: Iterator[int], depth: int) -> Node:
    """Pair each value with its token. An object arrives as a tuple of pairs, so that a repeated key shows."""
    line = next(lines)
    _check_depth(depth, line)
    if isinstance(value, list):
        if len(value) > MAX_CASES:
            raise Malformed(TOO_MANY, line)
        return Node([_from_json(item, lines, depth + 1) for item in value], line)
    if isinstance(value, tuple):
        fields: dict[str, Node] = {}
        for key, item in value:
            key_line = next(lines)
            if key in fields:
                raise Malformed(f'the key "{key}" appears twice in one object', key_line)
            fields[key] = _from_json(item, lines, depth + 1)
        return Node(fields, line)
    if isinstance(value, str) and _SURROGATE.search(value):
        raise Malformed("a \\u escape stands for half of a character", line)
    return Node(value, line)


def _from_yaml(value: object, mark: yaml.Node | None, lines: list[str], line: int, depth: int) -> Node:
    """Pair each value with its place among the document's `lines`. One with no `mark` takes the line of its parent."""
    line = mark.start_mark.line + 1 if mark else line
    _check_depth(depth, line)
    if isinstance(value, list):
        items = dict(enumerate(mark.value)) if isinstance(mark, yaml.SequenceNode) else {}
        return Node(
            [_from_yaml(item, items.get(index), lines, line, depth + 1) for index, item in enumerate(value)], line
        )
    if not isinstance(value, dict):
        rest = _after_plain(mark, lines) if isinstance(value, str) else ""
        return Node(value, line, rest if _UNLIKELY_COMMENT.match(rest) else "")
    pairs = mark.value if isinstance(mark, yaml.MappingNode) else []
    marks = {str(key.value): item for key, item in pairs}
    fields = {str(key): _from_yaml(item, marks.get(str(key)), lines, line, depth + 1) for key, item in value.items()}
    # In {query: Yes, please} the text ends at the comma, and "please" is a key with no colon and no value.
    for (key, item), (next_key, next_item) in pairwise(pairs):
        is_bare = next_item.value == "" and _after_plain(next_key, lines).lstrip().startswith((",", "}"))
        if is_bare and str(key.value) in fields:
            fields[str(key.value)] = fields[str(key.value)]._replace(lost=_after_plain(item, lines))
    return Node(fields, line)


def _after_plain(mark: yaml.Node | None, lines: list[str]) -> str:
    """Return how the line goes on after an unquoted scalar, and nothing for any other node."""
    if not isinstance(mark, yaml.ScalarNode) or mark.style:
        return ""
    end = mark.end_mark
    return lines[end.line][end.column : end.column + 40]


def _check_depth(depth: int, line: int) -> None:
    if depth > MAX_DEPTH:
        raise Malformed(_TOO_DEEP, line)
