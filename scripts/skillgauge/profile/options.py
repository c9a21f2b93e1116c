"""The options of a profile."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class ProfileOptions:
    prompts_file: Path | None = None
    save_to: Path | None = None
    per_axis: int = 3
    runs: int = 3
    variance: bool = False
    min_score: float = 70.0


MOST_PER_AXIS = 20
