"""The checks of a task case, as data."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Focus:
    """What a check examines: the final reply, the transcript, the new files' names, one file, or all of these."""

    kind: Literal["reply", "trace", "files", "file", "all"]
    path: str = ""


@dataclass(frozen=True, kw_only=True)
class Check:
    """`text` says what must hold. A check that is not `scored` is shown and counts in neither arm."""

    text: str
    weight: float = 1.0
    scored: bool = True


@dataclass(frozen=True, kw_only=True)
class Prose(Check):
    """A statement for the grader. With a `reference` transcript, the run must be no worse than that one."""

    focus: Focus = Focus(kind="all")  # noqa: RUF009
    reference: str = ""
