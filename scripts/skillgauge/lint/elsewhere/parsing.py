"""Frontmatter as the other hosts parse it. Each tries strict YAML first, and then a second way of its own."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from skillgauge.catalog.frontmatter import MAX_FRONTMATTER_BYTES, entry_spans
from skillgauge.catalog.other_hosts import OPENCODE, OtherHost
from skillgauge.text.yaml_text import YamlError, compose_yaml

_CORE_TAG = "tag:yaml.org,2002:"
_PAIR = re.compile(r"(?P<key>\s*+[^:]++:[ \t]++)(?P<value>[^\s#](?:\S|\s++(?!#))*+).*")
_PAIR_WITH_A_COLON = re.compile(r"""^([A-Za-z_][A-Za-z0-9_]*)[ \t]*:[ \t]*+(?!["'])([^:\n]*:.*)$""", re.MULTILINE)
_NAMED_LINE = re.compile(r"^[ \t]*(name|description)[ \t]*:(.*)", re.MULTILINE | re.IGNORECASE)
# What js-yaml takes and libyaml refuses, each with something that libyaml reads alike.
_LENIENCIES = {
    r"[\x85\u2028\u2029]": "_",
    r"(?m)(?<![|>]\n)^\t+": "  ",
    r"(?m)^([\w-]+: )\? .*": r"\1{}",
    r'(?m)^([\w-]+: "[^"\n]*") +\w[^:\n]*: [^:\n]*$': r"\1",
}


class Field(NamedTuple):
    """A key with its value. A nested key has its path, as in `metadata.author`. `line` counts from the file's top."""

    key: str
    node: Node
    line: int


class Refusal(NamedTuple):
    """A top-level key, or a stray line, that is not YAML to a host."""

    key: str | None
    line: int
    problem: str


def kind_of(node: Node) -> str:
    """Return YAML's name for a value's type, such as "str", "seq" or "null"."""
    is_absent = isinstance(node, ScalarNode) and not node.value and not node.style
    return "null" if is_absent else str(node.tag).removeprefix(_CORE_TAG)


def parse(host: OtherHost, source: str, *, has_bom: bool = False) -> tuple[list[Field], list[Refusal]]:
    """Return the fields that a host finds between the markers, repeats included.

    If it refuses the whole, each key is read alone, so that one run names every fault.
    """
    parser = _js_yaml if host is OPENCODE and has_bom else _PARSERS[host.name]  # the mark stops its second try
    try:
        return list(_fields(parser(source.removesuffix("\n")), 2)), []
    except YamlError as error:
        of_whole = Refusal(None, min(error.line, source.count("\n")) + 1, str(error))
    fields, refusals = list[Field](), []
    for key, start, end in entry_spans(source):
        line = source.count("\n", 0, start) + 2
        try:
            fields += _fields(parser(source[start:end]), line)
        except YamlError as error:
            if not ("undefined alias" in str(error) and "&" in source[:start]):
                refusals.append(Refusal(key, line, _problem_in(source[start:end]) or str(error)))
    return fields, refusals or [of_whole]


def repaired_for_codex(source: str) -> str:
    """Quote each value that has a colon in it, or that starts as a list or as code and is none."""
    lines, block_indent = source.split("\n"), None
    for number, line in enumerate(lines):
        indent = len(line) - len(line.lstrip(" "))
        if block_indent is None or (line.strip() and indent <= block_indent):
            pair = _PAIR.fullmatch(line.rstrip())
            value = pair["value"] if pair else "''"
            block_indent = indent if value[0] in "|>" else None
            is_awkward = re.search(r":\s", value) or (value[0] in "[{@`" and _problem_in(value))
            if pair and is_awkward and value[0] not in "|>'\"":
                lines[number] = "{}'{}'".format(pair["key"], value.replace("'", "''"))
    return "\n".join(lines)


@lru_cache(maxsize=64)  # the hosts ask in turn
def _strict(source: str) -> Node | None:
    return compose_yaml(source, max_chars=16 * MAX_FRONTMATTER_BYTES)


def _problem_in(source: str) -> str | None:
    try:
        _strict(source)
    except YamlError as error:
        return str(error).replace("mapping values are not allowed in this context", "an unquoted colon")
    return None


def _codex(source: str) -> Node | None:
    return _strict(repaired_for_codex(source) if _problem_in(source) else source)


def _gemini(source: str) -> Node | None:
    """It refuses nothing: where YAML does not give two texts, it takes the lines that start with the two keys."""
    root = None if _problem_in(source) else _strict(source)
    if {field.key for field in _fields(root, 2) if kind_of(field.node) == "str"} >= {"name", "description"}:
        return root
    pairs = [(key.lower(), value.strip().strip("\"'")) for key, value in _NAMED_LINE.findall(source)]
    return MappingNode("", [tuple(ScalarNode(f"{_CORE_TAG}str", text) for text in pair) for pair in pairs])


def _opencode(source: str) -> Node | None:
    """On its second try, it quotes a value with a colon, unless the key has a hyphen."""
    try:
        return _js_yaml(source)
    except YamlError:
        return _js_yaml(_PAIR_WITH_A_COLON.sub(r"\1: |-\n  \2", source))


def _js_yaml(source: str) -> Node | None:
    for pattern, replacement in _LENIENCIES.items():
        source = re.sub(pattern, replacement, source)
    root = _strict(source)
    if tag := next((field.node.tag for field in _fields(root, 2) if field.node.tag.startswith("!")), None):
        raise YamlError(f"{tag} is read as a tag")
    return root


def _fields(node: Node | None, first_line: int, path: str = "") -> Iterator[Field]:
    for number, item in enumerate(node.value if isinstance(node, SequenceNode) else ()):
        yield from _fields(item, first_line, f"{path}{number}.")
    for key, value in node.value if isinstance(node, MappingNode) else ():
        name = path + (key.value if isinstance(key, ScalarNode) else f"?{id(key)}")
        yield Field(name, value, first_line + (key.start_mark.line if key.start_mark else 0))
        yield from _fields(value, first_line, f"{name}.")


_PARSERS: dict[str, Callable[[str], Node | None]] = {
    "codex": _codex,
    "copilot": _strict,
    "gemini": _gemini,
    "opencode": _opencode,
}
