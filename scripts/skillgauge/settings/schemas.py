"""JSON that comes from outside, and the schemas of the two files that users keep."""

import json
from functools import cache
from pathlib import Path
from typing import Any

# Only for JSON as it comes in. What passes between packages has a type in `records`.
Json = dict[str, Any]
INPUT_SCHEMAS = ("config", "baseline")


@cache
def input_schema(name: str) -> Json:
    loaded: Json = json.loads((Path(__file__).parent / f"{name}.schema.json").read_bytes())
    return loaded


def violation(value: object, against: Json) -> str | None:
    """Return where and how a value breaks a schema, or None when it fits."""
    import jsonschema

    error = jsonschema.exceptions.best_match(jsonschema.Draft202012Validator(against).iter_errors(value))
    if error is None:
        return None
    place = ".".join(map(str, error.absolute_path))
    return f"{place}: {error.message}" if place else str(error.message)
