"""Content keys, for telling whether saved work still applies."""

import hashlib
import json


def digest(*parts: object) -> str:
    """Return a key that changes when any of the JSON-serialisable parts does. Stored keys depend on this form."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]
