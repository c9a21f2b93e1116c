"""Calling a scheduler's own program."""

import os
import subprocess

from skillgauge.settings.errors import CannotMeasure

Done = subprocess.CompletedProcess[bytes]

_TIMEOUT_S = 60


def call(*command: str, given: bytes = b"") -> Done:
    """Run a program with its messages in English. Its exit code is not an error."""
    try:
        return subprocess.run(
            command, input=given, capture_output=True, env=os.environ | {"LC_ALL": "C"}, timeout=_TIMEOUT_S, check=False
        )
    except FileNotFoundError as error:
        raise CannotMeasure(f"`{command[0]}` was not found; install it, or choose another --scheduler") from error
    except (OSError, subprocess.TimeoutExpired) as error:
        raise CannotMeasure(f"`{command[0]}` did not run: {error}") from error


def refusal(done: Done, consequence: str) -> CannotMeasure:
    said = " ".join(done.stderr.decode(errors="replace").split())[:300] or f"exit code {done.returncode}"
    return CannotMeasure(f"`{' '.join(done.args[:2])}` failed ({said}). {consequence}")
