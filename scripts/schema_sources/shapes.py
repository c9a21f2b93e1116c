"""Short ways to write JSON Schema."""

from typing import Any

from skillgauge.settings.schemas import Json

TEXT: Json = {"type": "string"}
FLAG: Json = {"type": "boolean"}
COUNT: Json = {"type": "integer", "minimum": 0}
NUMBER: Json = {"type": "number"}
SHARE: Json = {"type": "number", "minimum": 0, "maximum": 1}
SCORE: Json = {"type": "number", "minimum": 0, "maximum": 100}


def one_of(*values: str | None) -> Json:
    return {"enum": list(values)}


def maybe(shape: Json) -> Json:
    return shape | {"type": [shape["type"], "null"]}


def many(shape: Json) -> Json:
    return {"type": "array", "items": shape}


def keys(**shapes: Any) -> Json:
    return {"type": "object", "required": list(shapes), "properties": shapes}


def exactly(**shapes: Any) -> Json:
    return keys(**shapes) | {"additionalProperties": False}


def between(least: int, most: int) -> Json:
    return {"type": "integer", "minimum": least, "maximum": most}


def some(shape: Json, least: int, most: int) -> Json:
    return many(shape) | {"minItems": least, "maxItems": most}
