"""Turning any exception into one line and an exit code. A bug exits 70, so nobody takes it for a failed gate.

The launcher imports this module on any Python from 3.8, before there are any dependencies.
"""

from __future__ import annotations

import errno
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from skillgauge.settings.errors import BadInput, InternalError, SkillgaugeError

TRACEBACK_VARIABLE = "SKILLGAUGE_TRACEBACK"

# What the user can mend and we cannot, whichever file it strikes.
_MACHINE_FAULTS = (errno.EACCES, errno.EROFS, errno.ENOSPC, errno.EDQUOT, errno.ENAMETOOLONG, errno.ELOOP)
_survived: list[str] = []


def described(error: BaseException | None) -> str:
    """Return an unforeseen exception in a few words, and print its traceback if that was asked for."""
    if error and os.environ.get(TRACEBACK_VARIABLE):
        import traceback

        traceback.print_exception(type(error), error, error.__traceback__)
    return f"{type(error).__name__}: {error}"


def as_failure(error: BaseException) -> SkillgaugeError:
    """Return the message and exit code for any exception."""
    if isinstance(error, SkillgaugeError):
        return error
    if isinstance(error, OSError) and error.errno in _MACHINE_FAULTS:
        return BadInput(f"{error.filename or 'a file cannot be written'}: {error.strerror}")
    return _internal(described(error))


def survived(cause: str) -> None:
    """Note a bug that did not stop the command. It still decides the exit code."""
    _survived.append(cause)


@contextmanager
def one_line_errors() -> Iterator[None]:
    """Run a whole command, so that no exception in any of its threads ends in a traceback or another exit code."""
    threading.excepthook = lambda thread: survived(described(thread.exc_value))
    if not os.environ.get(TRACEBACK_VARIABLE):
        sys.unraisablehook = lambda _: None  # a finalizer that fails changes no result
    failure = None
    _survived.clear()
    try:
        yield
    except (SystemExit, KeyboardInterrupt):
        if not _survived:
            raise
    except BaseException as error:  # a panic in a Rust library is no Exception
        failure = as_failure(error)
    failure = _internal(_survived[0]) if _survived else failure
    if failure:
        lines = ("".join(filter(str.isprintable, line.replace("\t", " "))) for line in str(failure).split("\n"))
        print("Error: " + "\n".join(lines), file=sys.stderr)
        sys.exit(failure.exit_code)


def _internal(cause: str) -> InternalError:
    return InternalError(
        f"internal error ({' '.join(cause[:300].split())}). This is a bug in skillgauge, and no verdict on your "
        f"skills. Run it again with {TRACEBACK_VARIABLE}=1, and put what that prints in a bug report"
    )
