"""The options of `improve`, `tune` and `refine`."""

from dataclasses import dataclass
from pathlib import Path

FEWEST_SEALED = 8


@dataclass(frozen=True, kw_only=True)
class Refinement:
    """`path` is a file, or a skill's folder."""

    path: Path
    rubric: str = ""
    feedback: Path | None = None
    target: int = 9
    rounds: int = 4
    apply: bool = False


@dataclass(frozen=True, kw_only=True)
class Writing:
    """With `apply`, a proven change is written. With `unproven` too, so is one that made no case worse."""

    apply: bool = False
    unproven: bool = False


@dataclass(frozen=True, kw_only=True)
class Improvement:
    """`sealed` is the number of sealed cases, where the user has chosen it."""

    rounds: int = 5
    sealed: int | None = None
    trim: bool = False
    feedback: Path | None = None
