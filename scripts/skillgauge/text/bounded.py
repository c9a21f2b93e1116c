"""Matching patterns and reading documents in a child process, since a thread that is stuck cannot be stopped.

This file is also that process's script, so it imports nothing from the package at the top.
"""

import atexit
import faulthandler
import importlib
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

LIMIT_S = 10.0
READING_LIMIT_S = 30.0
_READING_MEMORY_BYTES = 2 * 1024**3


class GaveUp(Exception):
    """The message says why there is no answer."""


class _Checker(NamedTuple):
    child: "subprocess.Popen[bytes]"
    errors: IO[bytes]


_idle: list[_Checker] = []


def count_matches(pattern: str, flags: str, texts: list[str]) -> list[tuple[int, str]]:
    """Return how often a JavaScript pattern matches each text, and its first match. May raise `BadPattern`."""
    from skillgauge.text.js_regex import for_regress, with_pairs_joined, without_surrogates

    regex = for_regress(pattern, flags)
    found = _ask("matches", regex, [without_surrogates(text) for text in texts], LIMIT_S) if texts else []
    return [
        (count, with_pairs_joined(text)[start:end][:200])
        for text, (count, start, end) in zip(texts, found, strict=True)
    ]


def schema_violation(schema: dict[str, Any], value: object) -> str | None:
    """Return where and how a value breaks a schema, or None. A $ref is never fetched."""
    violation: str | None = _ask("violation", schema, value, LIMIT_S)
    return violation


def read_apart(read: Callable[[str, str], object], reader: str, file: str) -> object:
    """Return `read(reader, file)` as JSON, from a child process with limits on its time and memory."""
    return _ask("document", [read.__module__, read.__name__, reader], file, READING_LIMIT_S)


def _ask(job: str, rule: object, subject: object, limit_s: float) -> Any:
    """Have a child process do a job, and return its answer or raise `GaveUp`.

    Starting a process takes far longer than a check, so it is kept for the next job, unless it has read a document.
    """
    try:
        process = _idle.pop()
    except IndexError:
        errors = tempfile.TemporaryFile()  # noqa: SIM115 - closed by `_end`
        command = [sys.executable, "-P", "-W", "ignore", __file__]
        process = _Checker(
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors), errors
        )
    assert process.child.stdin and process.child.stdout
    with suppress(BrokenPipeError):
        process.child.stdin.write(json.dumps([job, limit_s, rule, subject]).encode() + b"\n")
        process.child.stdin.flush()
    answer = process.child.stdout.readline()
    if not answer.endswith(b"\n"):
        said = _end(process)
        last = said.decode(errors="replace").strip().rpartition("\n")[2] or "its process crashed"
        raise GaveUp(f"it took over {limit_s:g} s" if said.startswith(b"Timeout") else last)
    if job == "document":
        _end(process)
    else:
        _idle.append(process)
    return json.loads(answer)


def _end(process: _Checker) -> bytes:
    """Wait for a process to end, and return what it wrote to standard error."""
    process.child.communicate()
    with process.errors as errors:
        errors.seek(0)
        return errors.read()


@atexit.register
def _end_the_idle() -> None:
    while _idle:
        _end(_idle.pop())


def _matches(regex: tuple[str, str], texts: list[str]) -> list[tuple[int, int, int]]:
    """Return for each text the number of matches, and the characters at which the first starts and ends."""
    import regress

    compiled = regress.Regex(*regex)
    found = []
    for text in texts:
        matches = list(compiled.find_iter(text) or ())
        first = matches[0].range() if matches else slice(0, 0)  # in bytes of UTF-8
        start, end = (len(text.encode()[:offset].decode()) for offset in (first.start, first.stop))
        found.append((len(matches), start, end))
    return found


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


def _document(how: tuple[str, str, str], file: str) -> object:
    with suppress(ImportError, ValueError, OSError):  # not every system has this limit
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_READING_MEMORY_BYTES, _READING_MEMORY_BYTES))
    sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
    module, function, reader = how
    return getattr(importlib.import_module(module), function)(reader, file)


if __name__ == "__main__":
    jobs: dict[str, Any] = {"matches": _matches, "violation": _violation, "document": _document}
    for line in sys.stdin.buffer:
        name, seconds, *arguments = json.loads(line)
        # The process ends itself, so that the limit holds even when its parent was killed.
        faulthandler.dump_traceback_later(seconds, exit=True)
        with redirect_stdout(sys.stderr):
            result = jobs[name](*arguments)
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(result), flush=True)
