"""The options of a trigger run."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class TriggerOptions:
    """`runs` fixes the trials a case. `shortcut` allows one trial a case for a skill whose first trials are right."""

    threshold: float = 0.9
    runs: int | None = None
    max_turns: int = 3
    with_installed: bool = False
    case_files: tuple[Path, ...] = ()
    shortcut: bool = True
