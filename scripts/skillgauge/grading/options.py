"""The options of task runs."""

from dataclasses import dataclass
from pathlib import Path

USUAL_RUNS = 3


@dataclass(frozen=True, kw_only=True)
class TaskOptions:
    """`runs` and `max_turns` override a case's own."""

    runs: int | None = None
    max_turns: int | None = None
    allow_tools: tuple[str, ...] = ()
    force_skill: bool = False
    case_files: tuple[Path, ...] = ()
    min_uplift: float | None = None
