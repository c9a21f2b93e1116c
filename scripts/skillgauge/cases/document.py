"""JSON, JSON Lines and YAML as one kind of tree, in which every value knows its line."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from skillgauge.settings.files import MAX_FILE_BYTES
from skillgauge.settings.yaml_text import MAX_DEPTH, YamlError, load_yaml

MAX_CASES = 100_000
TOO_MANY = f"over the limit of {MAX_CASES:,} cases"
_TOO_DEEP = f"it nests deeper than the limit of {MAX_DEPTH} levels"

# One match for each key, scalar and opening bracket of valid JSON, and for each line end.
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\[{\n]|[^\s\[\]{},:"]+')
_JSON_SPACE = re.compile(r"\s*")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Node(NamedTuple):
    """A scalar, a list of nodes, or a dict of text to node. Lines count from 1."""

    value: Any
    line: int


class Malformed(Exception):
    """A file that cannot be read any further. `file` is set when it is not the one that was asked for."""

    def __init__(self, cause: str, line: int = 1, file: Path | None = None) -> None:
        super().__init__(cause)
        self.line = line
        self.file = file


def parse_json(text: str) -> Node:
    """Parse one JSON value. Several in a row, as in JSON Lines, make a list."""
    decoder = json.JSONDecoder(object_pairs_hook=tuple)
    values, position = [], 0
    try:
        while (position := _after_space(text, position)) < len(text):
            value, position = decoder.raw_decode(text, position)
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
        data = load_yaml(text, max_chars=MAX_FILE_BYTES)
    except YamlError as error:
        raise Malformed(f"not valid YAML: {error}", error.line) from error
    return _from_yaml(data, yaml.compose(text, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader)), 1, 0)


def parse_data(file: Path, text: str) -> Node:
    """Parse a file as YAML if its extension says so, and else as JSON."""
    return parse_yaml(text) if file.suffix.lower() in (".yaml", ".yml") else parse_json(text)


def placed(value: object, line: int) -> Node:
    """Return plain values as a tree that lies on one line."""
    return _from_yaml(value, None, line, 0)


def bare(node: Node) -> Any:
    """Return a tree's values without their lines."""
    if isinstance(node.value, dict):
        return {key: bare(child) for key, child in node.value.items()}
    return [bare(item) for item in node.value] if isinstance(node.value, list) else node.value


def _json_hint(before: str, after: str) -> str:
    if before.endswith(",") and after.startswith(("]", "}")):
        return "; remove the comma before the closing bracket"
    if after.startswith("```"):
        return "; remove the Markdown fence"
    return "; JSON has no comments" if after.startswith(("//", "/*", "#")) else ""


def _after_space(text: str, position: int) -> int:
    space = _JSON_SPACE.match(text, position)
    return space.end() if space else position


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


def _from_yaml(value: object, mark: yaml.Node | None, line: int, depth: int) -> Node:
    """Pair each value with its place. One that a merge key brought in takes the line of its parent."""
    line = mark.start_mark.line + 1 if mark else line
    _check_depth(depth, line)
    if isinstance(value, list):
        items = dict(enumerate(mark.value)) if isinstance(mark, yaml.SequenceNode) else {}
        return Node([_from_yaml(item, items.get(index), line, depth + 1) for index, item in enumerate(value)], line)
    if not isinstance(value, dict):
        return Node(value, line)
    marks: dict[str, yaml.Node] = {}
    for key, item in mark.value if isinstance(mark, yaml.MappingNode) else ():
        if str(key.value) in marks:
            raise Malformed(f'the key "{key.value}" appears twice; is a "- " missing?', key.start_mark.line + 1)
        marks[str(key.value)] = item
    return Node({str(key): _from_yaml(item, marks.get(str(key)), line, depth + 1) for key, item in value.items()}, line)


def _check_depth(depth: int, line: int) -> None:
    if depth > MAX_DEPTH:
        raise Malformed(_TOO_DEEP, line)
