"""The key of a dataclass, derived from its fields so that a new one cannot be forgotten."""

from collections.abc import Hashable, Mapping
from dataclasses import fields, is_dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

from skillgauge.settings.digest import digest, sha256_of

# For a field that cannot change a measured answer, such as where a copy lies in this run.
UNKEYED = {"keyed": False}
# For a field that was added later, so that the answers which were saved without it keep their keys.
KEYED_IF_SET = {"if_set": True}


def keyed_as(name: str) -> dict[str, str]:
    """For a field that was renamed, so that the answers which were saved under its old name keep their keys."""
    return {"name": name}


@lru_cache(1 << 12)
def key_of(part: Any) -> str:
    """Return a key over every field that is not marked `UNKEYED`. A file counts by its content."""
    keyed = {}
    for field in fields(part):
        value, marks = getattr(part, field.name), field.metadata
        if marks.get("keyed", True) and (value or not marks.get("if_set")):
            keyed[marks.get("name", field.name)] = _keyed(value)
    return digest(keyed)


def _keyed(value: object) -> object:
    match value:
        case Path() | bytes():
            return sha256_of(value)
        case Mapping():
            return {str(name): _keyed(item) for name, item in value.items()}
        case tuple() | list():
            return list(map(_keyed, value))
    return key_of(cast(Hashable, value)) if is_dataclass(value) else value
