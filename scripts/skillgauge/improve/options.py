"""The options of `refine`."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Refinement:
    """`path` is a file, or a skill's folder."""

    path: Path
    rubric: str = ""
    feedback: Path | None = None
    target: int = 9
    rounds: int = 4
    apply: bool = False
