"""Matching that a case's author controls, in a process of its own, since a thread stuck in `re` cannot be stopped.

This file is also that process's script, so it imports nothing from the package.
"""

import faulthandler
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

LIMIT_S = 10.0


class GaveUp(Exception):
    """The message says why there is no answer."""


def count_matches(pattern: str, texts: list[str]) -> list[tuple[int, str]]:
    """Return how often a Python pattern matches each text, and its first match."""
    return [(count, first) for count, first in _ask("matches", pattern, texts, site=False)]


def schema_violation(schema: dict[str, Any], value: object) -> str | None:
    """Return where and how a value breaks a schema, or None. A $ref is never fetched."""
    violation: str | None = _ask("violation", schema, value, site=True)
    return violation


def _ask(job: str, rule: object, subject: object, *, site: bool) -> Any:
    done = subprocess.run(
        [sys.executable, "-P", "-W", "ignore", *([] if site else ["-S"]), __file__, job, str(LIMIT_S)],
        input=json.dumps([rule, subject]).encode(),
        capture_output=True,
        check=False,
    )
    if done.returncode:
        last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise GaveUp(f"it took over {LIMIT_S:g} s to match" if done.stderr.startswith(b"Timeout") else last)
    return json.loads(done.stdout)


def _matches(pattern: str, texts: list[str]) -> list[tuple[int, str]]:
    found = (list(_found(re.compile(pattern), text)) for text in texts)
    return [(len(matches), matches[0] if matches else "") for matches in found]


def _found(pattern: re.Pattern[str], text: str) -> Iterator[str]:
    """JavaScript moves on after an empty match, where `finditer` would try the same place again."""
    position = 0
    while position <= len(text) and (match := pattern.search(text, position)):
        yield match[0][:200]
        position = match.end() + (not match[0])


def _violation(schema: dict[str, Any], value: Any) -> str | None:
    import jsonschema
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    validator = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
    try:
        validator.check_schema(schema)
        error = jsonschema.exceptions.best_match(validator(schema, registry=Registry()).iter_errors(value))
    except jsonschema.SchemaError as fault:
        sys.exit(f"the schema is not valid at {fault.json_path}: {fault.message}")
    except Unresolvable as fault:
        sys.exit(f"the schema refers to {fault.ref}, which is not in it, and nothing is fetched")
    return error and f"at {error.json_path}, {error.message}"


if __name__ == "__main__":
    # The process ends itself, so that the limit holds even when its parent was killed.
    faulthandler.dump_traceback_later(float(sys.argv[2]), exit=True)
    print(json.dumps((_matches if sys.argv[1] == "matches" else _violation)(*json.load(sys.stdin))))
