"""Reading an object in another tool's file while tracking which keys were read, so that the rest get a warning."""

from collections.abc import Iterator
from typing import Any

from skillgauge.cases import words
from skillgauge.cases.document import Malformed, Node, as_text, bare, refuse_cut_text

# These describe a case, or choose how its own tool runs and reports it. They never change what it means.
_NOTES = frozenset(
    {"id", "name", "description", "reason", "tags", "metadata", "version", "schema", "schemaversion", "note", "notes"}
    | {"comment", "model", "metric", "metrics"}
)


class Keys:
    """An object's keys, compared as `words.plain` gives them. Null counts as absent, and a scalar as a list of one."""

    def __init__(self, node: Node, path: str = "") -> None:
        self.node, self.line, self._path = node, node.line, path
        written = node.mapping.items()
        self._fields = {words.plain(key): child for key, child in written if child.value is not None}
        self._unused = {words.plain(key): key for key, child in written if child.value not in (None, "", [], {})}
        self._children: dict[str, list[Keys]] = {}

    def has(self, *keys: str) -> bool:
        return any(words.plain(key) in self._fields for key in keys)

    def value(self, key: str) -> Any:
        return bare(self._take(key))

    def text(self, *keys: str) -> str:
        """Return the first text under any of the keys."""
        return next(filter(None, [_scalar_text(self._take(key), key) for key in keys]), "")

    @property
    def kind(self) -> str:
        """The `type` of a check, in lower case."""
        return str(self.value("type") or "").strip().lower()

    def text_or(self, key: str) -> str:
        """Return the value itself if it is a bare text, and else the text under a key."""
        return self.node.value if isinstance(self.node.value, str) else self.text(key)

    def texts(self, key: str) -> list[str]:
        return [text for item in _items(self._take(key)) if (text := _scalar_text(item, key))]

    def bare_texts(self, key: str) -> list[str]:
        """Return the items of a list that are text, where the others may be objects."""
        return [row.node.value for row in self.rows(key) if isinstance(row.node.value, str)]

    def flag(self, key: str) -> bool | None:
        node = self._take(key)
        if (said := words.flag(node.value)) is None and node.value is not None:
            raise Malformed(f'"{key}" must be true or false', node.line)
        return said

    def child(self, key: str) -> "Keys":
        return next(iter(self.rows(key)), Keys(Node(None, self.line)))

    def rows(self, key: str) -> list["Keys"]:
        if key not in self._children:
            self._children[key] = [Keys(item, f"{self._path}{key}.") for item in _items(self._take(key))]
        return self._children[key]

    def refuse_cut_text(self) -> None:
        """Raise `Malformed` if YAML may have cut short any text here but a note. A bare text is a prompt."""
        fields = self._fields if isinstance(self.node.value, dict) else {"prompt": self.node}
        refuse_cut_text({key: node for key, node in fields.items() if key not in _NOTES})

    def skip(self, *keys: str) -> None:
        """Pass over keys that change no case's meaning. `a.b` is the key `b` in the object `a`."""
        for outer, _, key in (key.rpartition(".") for key in keys):
            (self.child(outer) if outer else self)._take(key)

    def close(self) -> None:
        """Report none of the keys, since the whole object is dealt with."""
        self._unused, self._children = {}, {}

    def unused(self) -> Iterator[tuple[int, str]]:
        """Yield the line and the dotted path of each key, here or below, that nobody asked for."""
        for key, written in self._unused.items():
            if key not in _NOTES:
                yield self._fields[key].line, (self._path + written)[:80]
        for children in self._children.values():
            for child in children:
                yield from child.unused()

    def _take(self, key: str) -> Node:
        self._unused.pop(words.plain(key), None)
        return self._fields.get(words.plain(key), Node(None, self.line))


def _items(node: Node) -> list[Node]:
    return [] if node.value in (None, "") else node.as_list


def _scalar_text(node: Node, key: str) -> str:
    if isinstance(node.value, list | dict):
        raise Malformed(f'"{key}" must be text; put it in quotes if it holds ": " or starts with a bracket', node.line)
    return as_text(node.value)
