"""YAML read as Claude Code reads it: the 1.2 core schema, so `no` and `2024-01-01` stay text."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import yaml

MAX_DEPTH = 100
# Keys, values, lists and mappings, with aliases expanded. PyYAML needs about 600 bytes of memory for each.
MAX_NODES = 250_000

_CORE_SCHEMA = (
    ("null", r"~|null|Null|NULL|", ["~", "n", "N", ""]),
    ("bool", r"true|True|TRUE|false|False|FALSE", list("tTfF")),
    ("int", r"[-+]?[0-9]{1,100}|0o[0-7]{1,100}|0x[0-9a-fA-F]{1,100}", list("-+0123456789")),
    ("float", r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?", list("-+.0123456789")),
    ("merge", r"<<", ["<"]),
)
# Matches the unquoted values that are read as something other than text.
NOT_TEXT = "|".join(pattern for _, pattern, _ in _CORE_SCHEMA)
_HINTS = (
    (r"^ *\t", "indent with spaces, not tabs"),
    (r"^```", "remove the Markdown fence"),
    ("^ *[\xa0\u3000]|[:-][\xa0\u3000]", "replace the no-break or full-width space with a plain one"),
    (r"[\[{].* #\S", "put text that holds a # in quotes"),
)


class YamlError(ValueError):
    """Text that is not YAML. `line` counts from 1."""

    def __init__(self, problem: str, line: int = 1) -> None:
        super().__init__(problem)
        self.line = line


class YamlTooLarge(YamlError):
    """YAML that nests or expands past a limit."""


@cache
def _loader() -> Any:
    """Return the loader class. It is built on first use, since PyYAML is slow to import."""
    import yaml

    class Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
        yaml_implicit_resolvers: dict[str, Any] = {}  # noqa: RUF012

    def integer(loader: Loader, node: yaml.Node) -> int:
        return int(node.value, 0 if node.value.startswith(("0o", "0x")) else 10)

    def ignoring_tag(loader: Loader, node: yaml.Node) -> object:
        if isinstance(node, yaml.MappingNode):
            return loader.construct_mapping(node)
        return loader.construct_sequence(node) if isinstance(node, yaml.SequenceNode) else node.value

    for tag, pattern, first in _CORE_SCHEMA:
        Loader.add_implicit_resolver(f"tag:yaml.org,2002:{tag}", re.compile(rf"(?:{pattern})\Z"), first)
    Loader.add_constructor("tag:yaml.org,2002:int", integer)
    Loader.add_constructor(None, ignoring_tag)
    return Loader


def load_yaml(text: str, *, max_chars: int) -> object:
    """Parse one document. Raise `YamlTooLarge` when it has too many nodes, or its aliases expand past `max_chars`."""
    with _document(text, max_chars) as root:
        return _value_of(root)


def load_strict_yaml(text: str, *, max_chars: int) -> tuple[object, "yaml.Node | None"]:
    """Do what `load_yaml` does, but refuse a key that is given twice. Also return the nodes, which know their lines."""
    with _document(text, max_chars) as root:
        _check_keys(root)
        return _value_of(root), root


def compose_yaml(text: str, *, max_chars: int) -> "yaml.Node | None":
    """Parse one document into nodes, which keep their types, their lines and any repeated keys."""
    with _document(text, max_chars) as root:
        return root


@contextmanager
def _document(text: str, max_chars: int) -> Iterator["yaml.Node | None"]:
    """Give the root node, and turn whatever PyYAML raises, here or in the block, into a `YamlError`."""
    import yaml

    try:
        if ("&" in text and "*" in text) or len(text) > MAX_NODES or sum(map(text.count, "[{-?:")) > MAX_DEPTH:
            _check_size(text, max_chars)
        yield yaml.compose(text, Loader=_loader())
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise YamlError(f"{error.problem}{_hint(text, line)}", line) from error
    except YamlError:
        raise
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, TypeError) as error:
        # PyYAML lets plain exceptions out for a value that does not fit its explicit tag, such as `!!int x`.
        raise YamlError(str(error).partition("\n")[0]) from error


def _value_of(root: "yaml.Node | None") -> object:
    return None if root is None else _loader()("").construct_document(root)


def _check_keys(node: "yaml.Node | None") -> None:
    import yaml

    for item in node.value if isinstance(node, yaml.SequenceNode) else ():
        _check_keys(item)
    lines: dict[str, int] = {}
    for key, item in node.value if isinstance(node, yaml.MappingNode) else ():
        name, line = str(key.value), key.start_mark.line + 1
        if name in lines:
            advice = 'remove one, or add a missing "- "'
            raise YamlError(f'the key "{name[:60]}" appears twice, on lines {lines[name]} and {line}; {advice}', line)
        lines[name] = line
        _check_keys(item)


def _hint(text: str, line: int) -> str:
    """Return advice on a tab, a fence or an odd space near an error. libyaml may report one a line late."""
    near = "\n".join(text.split("\n")[max(line - 2, 0) : line])
    return next((f"; {hint}" for pattern, hint in _HINTS if re.search(pattern, near, re.MULTILINE)), "")


def _check_size(text: str, max_chars: int) -> None:
    """Measure depth and expanded size on the event stream, since building a deep tree overflows the C stack."""
    import yaml

    chars = nodes = 0
    sizes: dict[str | None, tuple[int, int]] = {}  # the characters and the nodes that each anchor stands for
    opened: list[tuple[str | None, int, int]] = []
    for event in yaml.parse(text, Loader=_loader()):
        added = (0, 0)
        if isinstance(event, yaml.ScalarEvent):
            added = sizes[event.anchor] = (len(event.value) or 1, 1)
        elif isinstance(event, yaml.AliasEvent):
            added = sizes.get(event.anchor, added)
        elif isinstance(event, yaml.CollectionStartEvent):
            sizes[event.anchor] = (max_chars + 1, 0)  # an alias inside its own anchor expands for ever
            opened.append((event.anchor, chars, nodes))
            added = (1, 1)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, chars_before, nodes_before = opened.pop()
            sizes[anchor] = (chars - chars_before, nodes - nodes_before)
        chars, nodes = chars + added[0], nodes + added[1]
        if len(opened) > MAX_DEPTH:
            raise YamlTooLarge(f"it nests deeper than the limit of {MAX_DEPTH} levels")
        if chars > max_chars:
            raise YamlTooLarge(f"its aliases expand past the limit of {max_chars // 1024:,} KB")
        if nodes > MAX_NODES:
            raise YamlTooLarge(f"it is over the limit of {MAX_NODES:,} keys, values and lists")
