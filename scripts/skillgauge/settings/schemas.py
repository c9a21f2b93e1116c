"""Records, and the JSON Schemas that ship in `skillgauge/schemas`."""

import json
from functools import cache
from pathlib import Path
from typing import Any

Json = dict[str, Any]

SCHEMA_FOLDER = Path(__file__).parent.parent / "schemas"


def new_record(command: str, target: Path | None = None) -> Json:
    """Return the keys that every command's JSON starts with."""
    return {"schema_version": 1, "command": command, **({"target": str(target)} if target else {})}


def result_of(record: Json) -> str:
    """Return "pass", "fail" or "unmeasured". Where a record has a `status`, its `verdict` means something else."""
    return str(record.get("status") or record.get("verdict", "pass"))


@cache
def schema(name: str) -> Json:
    """Return the schema in `<name>.schema.json`."""
    loaded: Json = json.loads((SCHEMA_FOLDER / f"{name}.schema.json").read_bytes())
    return loaded


def violation(value: object, against: Json) -> str | None:
    """Return where and how a value breaks a schema, or None when it fits."""
    import jsonschema

    error = jsonschema.exceptions.best_match(jsonschema.Draft202012Validator(against).iter_errors(value))
    if error is None:
        return None
    place = ".".join(map(str, error.absolute_path))
    return f"{place}: {error.message}" if place else str(error.message)
