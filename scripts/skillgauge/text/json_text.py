"""JSON as people write it, with comments and trailing commas."""

import json
from typing import Any


def load_json(text: str, **hooks: Any) -> Any:
    """Parse as `json.loads` does. The `doc` of an error is the text without its comments and trailing commas."""
    try:
        return json.loads(text, **hooks)
    except json.JSONDecodeError:
        import jsonc

        return jsonc.loads(text, **hooks)
