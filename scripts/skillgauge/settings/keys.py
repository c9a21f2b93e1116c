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


@lru_cache(1 << 12)
def key_of(part: Any) -> str:
    """Return a key over every field that is not marked `UNKEYED`. A file counts by its content."""
    values = ((field, getattr(part, field.name)) for field in fields(part) if field.metadata.get("keyed", True))
    return digest({field.name: _keyed(value) for field, value in values if value or not field.metadata.get("if_set")})


def _keyed(value: object) -> object:
    match value:
        case Path() | bytes():
            return sha256_of(value)
        case Mapping():
            return {str(name): _keyed(item) for name, item in value.items()}
        case tuple() | list():
            return list(map(_keyed, value))
    return key_of(cast(Hashable, value)) if is_dataclass(value) else value
