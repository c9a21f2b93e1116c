"""The options of a trigger run."""

from dataclasses import dataclass, field
from pathlib import Path

from skillgauge.experiment.options import JudgeOptions


@dataclass(frozen=True, kw_only=True)
class TriggerOptions:
    """`runs` is a fixed number of trials per case. `shortcut` allows just one where a skill's first trials are right.

    `judging` chooses the model that plays a case's user.
    """

    threshold: float = 0.9
    runs: int | None = None
    max_turns: int = 3
    with_installed: bool = False
    allow_tools: tuple[str, ...] = ()
    case_files: tuple[Path, ...] = ()
    shortcut: bool = True
    judging: JudgeOptions = field(default_factory=JudgeOptions)
