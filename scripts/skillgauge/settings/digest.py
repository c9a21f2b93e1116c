"""Content keys, for telling whether saved work still applies."""

import hashlib
import json
from pathlib import Path


def digest(*parts: object) -> str:
    """Return a key that changes when any of the JSON-serialisable parts does. Stored keys depend on this form."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def sha256_of(content: Path | bytes) -> str:
    if isinstance(content, bytes):
        return hashlib.sha256(content).hexdigest()
    with content.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
