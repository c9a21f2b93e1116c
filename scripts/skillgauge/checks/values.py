"""Validating the values that a case file gives for a key, and leaving out the empty ones when writing."""

import json
import math
import re
from collections.abc import Mapping
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

Values = Mapping[str, Any]

_NUMBER = re.compile(r"(?:0|[1-9][0-9]{0,8})(?:\.[0-9]+)?")


class BadValue(Exception):
    """A value that cannot be used. The caller knows its file and line, and adds them."""


class ForbiddenPath(BadValue):
    """A path to something that no run may be handed."""


def text_of(fields: Values, key: str, default: str | None = None) -> str:
    """Return the text under a key of a check. Without a default, the key is required."""
    value = fields.get(key)
    if value in (None, "") and default is not None:
        return default
    if not isinstance(value, str) or not value:
        raise BadValue(f'the check needs "{key}", as text')
    return value


def positive(fields: Values, key: str) -> float | None:
    value = _number(fields.get(key))
    if value is not None and (type(value) not in (int, float) or not 0 < value < 1e9):
        raise BadValue(f'"{key}" must be a number above 0')
    return None if value is None else float(value)


def whole(fields: Values, key: str, least: int = 0, most: float = math.inf) -> int | None:
    value = _number(fields.get(key))
    if value is not None and (type(value) not in (int, float) or value % 1 or not least <= value <= most):
        raise BadValue(f'"{key}" must be a whole number from {least}' + (f" to {most}" if most < math.inf else " up"))
    return None if value is None else int(value)


def inside(path: str) -> str:
    """Return a relative path with `/`. One that could lead out of its folder is refused."""
    clean = PurePosixPath(path.strip().replace("\\", "/"))
    if PureWindowsPath(clean).anchor or ".." in clean.parts or clean.parts[:1] == ("~",) or "\0" in path:
        advice = "write a relative path without .."
        raise ForbiddenPath(f"{path[:200]!r} is refused: it leads outside the folder; {advice}")
    return str(clean)


def without_nul(text: str) -> str:
    if "\0" in text:
        raise BadValue("a command cannot hold a NUL character")
    return text


def non_empty(**keys: object) -> dict[str, object]:
    return {key: value for key, value in keys.items() if value not in (None, "", [], {})}


def _number(value: Any) -> Any:
    return json.loads(value) if isinstance(value, str) and _NUMBER.fullmatch(value) else value
