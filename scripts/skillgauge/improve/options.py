"""The options of `refine`, and what `tune` needs."""

from dataclasses import dataclass
from pathlib import Path

FEWEST_OF_A_LABEL = 5


@dataclass(frozen=True, kw_only=True)
class Refinement:
    """`path` is a file, or a skill's folder."""

    path: Path
    rubric: str = ""
    feedback: Path | None = None
    target: int = 9
    rounds: int = 4
    apply: bool = False
