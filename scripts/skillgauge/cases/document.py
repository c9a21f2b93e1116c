"""JSON, JSON Lines and YAML as one kind of tree, in which every value knows its line."""

import json
import re
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from skillgauge.cases import words
from skillgauge.checks.values import BadValue
from skillgauge.settings.files import MAX_FILE_BYTES, Unreadable
from skillgauge.text.json_text import load_json
from skillgauge.text.phrases import shown
from skillgauge.text.yaml_text import MAX_DEPTH, YamlError, YamlTooLarge, load_strict_yaml

MAX_CASES = 100_000
TOO_MANY = f"over the limit of {MAX_CASES:,} cases"
_TOO_DEEP = f"it nests deeper than the limit of {MAX_DEPTH} levels"

# One match for each key, scalar, opening bracket and comment of valid JSON, and for each line end.
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z)|[\[{\n]|[^\s\[\]{},:"/]+')
_NOT_SPACE = re.compile(r"\S")
_JSON_HINTS = {"`": "; remove the Markdown fence", "#": "; start a comment with //"}
_SURROGATE = re.compile("[\ud800-\udfff]")
_YAML_LINE_END = re.compile("\r\n|[\n\r\x85\u2028\u2029]")
# People write a comment with a space after its #, or two before it. These look like "issue #12" or "in #general".
_UNLIKELY_COMMENT = re.compile(r" #\S| +#\d| # \d")
# One word under any other key is a name, a path or a type, and a # after it starts a comment.
_TEXT_KEYS = frozenset(
    {*words.PROMPT_KEYS, *words.TASK_KEYS, *words.CHECK_KEYS, "instruction", "content", "user", "userreplies"}
    | {"criteria", "rubric", "pattern", "value", "substring", "contains", "outputcontains", "match", "stdout", "stderr"}
)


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


class MissingInput(Exception):
    """An input that is not there, which leaves its case unmeasured."""


@contextmanager
def at(line: int, file: Path | None = None) -> Iterator[None]:
    """Turn a `BadValue` that is raised inside into a `Malformed` at this place."""
    try:
        yield
    except BadValue as error:
        raise Malformed(str(error), line, file) from error


@contextmanager
def in_file(file: Path) -> Iterator[None]:
    """Turn any fault that is raised inside into a `Malformed` in this file."""
    try:
        yield
    except Malformed as error:
        raise Malformed(str(error), error.line, error.file or file) from error
    except (BadValue, MissingInput, Unreadable) as error:
        raise Malformed(str(error).replace(f"{shown(file)} ", "the file ", 1), 1, file) from error


def parse_json(text: str, first_line: int = 1) -> Node:
    """Parse one JSON value, which may have comments and trailing commas. Several in a row make a list."""
    lines = _token_lines(text, first_line)
    try:
        nodes = [_from_json(value, lines, 0) for value in _json_values(text)]
    except json.JSONDecodeError as error:
        # The error's own line does not count the lines of comments.
        sound = sum(1 for _ in _token_lines(error.doc[: error.pos], 1))
        line = next(islice(lines, sound, None), first_line + text.rstrip().count("\n"))
        hint = _JSON_HINTS.get(error.doc[error.pos : error.pos + 1], "")
        raise Malformed(f"not valid JSON: {error.msg.removesuffix(' at')}{hint}", line) from error
    except RecursionError as error:
        raise Malformed(_TOO_DEEP, first_line) from error
    except ValueError as error:
        raise Malformed("not valid JSON: a number is too long", first_line) from error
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


def parse_data(file: Path, text: str, leave_out: Callable[[int, str], None] | None = None) -> Node:
    """Parse a file as YAML if its extension says so, and else as JSON. `leave_out` gets the bad rows of JSON Lines."""
    if file.suffix.lower() in (".yaml", ".yml"):
        return parse_yaml(text)
    try:
        return parse_json(text)
    except Malformed:
        if not leave_out or not re.match(r"(?:\s|//.*+)*+\{ *\".*+(?:\s|//.*+)*+\{", text):
            raise
    rows = []
    for number, line in enumerate(text.split("\n"), start=1):
        try:
            rows += parse_json(line.rstrip().removesuffix(","), number).as_list
        except Malformed as error:
            leave_out(number, str(error))
    return Node(rows, 1)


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


def refuse_cut_text(fields: Fields, keys: Container[str] | None = None) -> None:
    """Raise `Malformed` for the first text in the fields, or under just these `keys`, that may have lost its end."""
    for key, node in fields.items():
        if keys is not None and key not in keys:
            continue
        if isinstance(node.value, dict):
            refuse_cut_text(node.value)
        elif isinstance(node.value, list):
            for item in node.value:
                refuse_cut_text({key: item})
        elif node.lost and (words.plain(key) in _TEXT_KEYS or " " in str(node.value) or re.match(r" +#\d", node.lost)):
            advice = "put the text in quotes"
            advice += ', or start the comment with two spaces and "# "' if node.lost[0] == " " else ""
            raise Malformed(f'YAML ends "{key}" before "{node.lost.strip()}"; {advice}', node.line)


def _json_values(text: str) -> list[object]:
    decoder, values, position = json.JSONDecoder(object_pairs_hook=tuple), list[object](), 0
    try:
        while start := _NOT_SPACE.search(text, position):
            value, position = decoder.raw_decode(text, start.start())
            values.append(value)
    except json.JSONDecodeError:
        return [load_json(text, object_pairs_hook=tuple)] if any(_token_lines(text, 1)) else []
    return values


def _token_lines(text: str, line: int) -> Iterator[int]:
    for token in _JSON_TOKEN.findall(text):
        if token[0] in "/\n":
            line += token.count("\n")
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
