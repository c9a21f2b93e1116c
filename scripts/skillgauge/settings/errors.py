"""The exit codes, and the errors that end a command with one of them."""

from __future__ import annotations

from collections.abc import Iterable
from enum import IntEnum


class Exit(IntEnum):
    PASSED = 0
    FAILED = 1
    BAD_INPUT = 2
    UNMEASURED = 3
    INTERNAL_ERROR = 70  # EX_SOFTWARE in sysexits.h


class SkillgaugeError(Exception):
    """A failure whose message says where, what and what next. It is shown without a traceback."""

    exit_code: Exit


class BadInput(SkillgaugeError):
    """The user has to change a file, a flag or a variable."""

    exit_code = Exit.BAD_INPUT


class CannotMeasure(SkillgaugeError):
    """The input is sound, but Claude Code, the login or the cost cap stands in the way."""

    exit_code = Exit.UNMEASURED


class InternalError(SkillgaugeError):
    """A bug of ours."""

    exit_code = Exit.INTERNAL_ERROR


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return '; did you mean "x"?' for the closest known word, or nothing when none is close."""
    import difflib

    close = difflib.get_close_matches(word, list(known), n=1)
    return f'; did you mean "{close[0]}"?' if close else ""
