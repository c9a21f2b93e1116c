"""Writes the schemas in schema_sources/ into skillgauge/schemas."""

import json

from schema_sources.outputs import OUTPUTS, WATCHED
from schema_sources.replies import REPLIES
from schema_sources.shapes import TEXT, keys, many
from skillgauge.settings.schemas import SCHEMA_FOLDER


def schema_texts() -> dict[str, str]:
    """Return the text of each file by its name."""
    about = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    outputs = {
        name: about | keys(schema_version={"const": 1}, command=TEXT, **shapes) for name, shapes in OUTPUTS.items()
    }
    outputs["watch"] = (
        about | keys(schema_version={"const": 1}, command=TEXT) | {"anyOf": [WATCHED, keys(targets=many(WATCHED))]}
    )
    return {f"{name}.schema.json": json.dumps(shape) + "\n" for name, shape in (outputs | REPLIES).items()}


if __name__ == "__main__":
    for file_name, text in schema_texts().items():
        (SCHEMA_FOLDER / file_name).write_text(text, encoding="utf-8")
