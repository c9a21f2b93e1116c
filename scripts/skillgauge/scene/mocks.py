"""Mocked MCP tools as Claude Code is told of them, and the answers of fixed ones."""

import json
import re
from collections.abc import Mapping

from skillgauge.records.scene import Mock, Scene, ToolAnswer
from skillgauge.settings.schemas import Json
from skillgauge.text.bounded import count_matches
from skillgauge.text.phrases import clipped

_TYPES = {"string": (str,), "number": (int, float), "boolean": (bool,), "array": (list,), "object": (dict,)}
_TEMPLATE = re.compile(r"\{\{\s*(?:input\.(?P<field>[^\s{}]+)|file:(?P<file>(?:[^{}]|\{input\.[^{}]+\})+?))\s*\}\}")
_MISSING = object()


def tool_name(server: str, tool: str) -> str:
    """Return the name by which the model calls a server's tool."""
    return "__".join(("mcp", *(re.sub(r"[^A-Za-z0-9_-]", "_", name) for name in (server, tool))))


def mocked_tools(scene: Scene) -> list[str]:
    return [tool_name(server, tool) for server, tools in scene.mocks.items() for tool in tools]


def servers_of(scene: Scene) -> dict[str, list[Json]]:
    """Return each server's answer to `tools/list`."""
    return {
        server: [
            {"name": name, "description": mock.description or name, "inputSchema": {"type": "object", **mock.schema}}
            for name, mock in tools.items()
        ]
        for server, tools in scene.mocks.items()
    }


def breach(expect: Mapping[str, object], arguments: Json) -> str | None:
    """Return how a call's input breaks a mock's `expect`, if it does. May raise `GaveUp`."""
    for path, wanted in expect.items():
        value = _at(path, arguments)
        if value is _MISSING or not _fits(value, wanted):
            found = "missing" if value is _MISSING else clipped(json.dumps(value, ensure_ascii=False), 80)
            return f"{path} is {found}, and the mock expects {_as_text(wanted)}"
    return None


def filled(mock: Mock, arguments: Json) -> ToolAnswer:
    """Return a mock's body with its templates filled in. What is put in is never expanded again."""
    absent = []

    def field(path: str) -> str:
        return "" if (value := _at(path, arguments)) is _MISSING else _as_text(value)

    def fill(found: re.Match[str]) -> str:
        if found["field"]:
            return field(found["field"])
        name = re.sub(r"\{input\.([^{}]+)\}", lambda inner: field(inner[1]), found["file"].strip()).removeprefix("./")
        if name in mock.fixtures:
            return mock.fixtures[name].read_text(encoding="utf-8-sig", errors="replace")
        absent.append(name)
        return ""

    text = _TEMPLATE.sub(fill, mock.body)
    return ToolAnswer(text=f"{absent[0]}: no such fixture" if absent else text, is_error=mock.is_error or bool(absent))


def _at(path: str, value: object) -> object:
    for step in path.split("."):
        children = {str(index): item for index, item in enumerate(value)} if isinstance(value, list) else value
        value = children.get(step, _MISSING) if isinstance(children, dict) else _MISSING
    return value


def _fits(value: object, wanted: object) -> bool:
    """As in `claude plugin eval`, a literal is compared as text, so "3" is 3."""
    if isinstance(wanted, list):
        return _as_text(value) in map(_as_text, wanted)
    if isinstance(wanted, str) and wanted in _TYPES:
        return type(value) in _TYPES[wanted]
    if isinstance(wanted, str) and (pattern := re.fullmatch(r"/(.+)/([a-z]*)", wanted, re.DOTALL)):
        return count_matches(pattern[1], pattern[2], [_as_text(value)])[0][0] > 0
    return _as_text(value) == _as_text(wanted)


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))
