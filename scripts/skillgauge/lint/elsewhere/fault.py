"""One cause on one host."""

from pathlib import Path
from typing import NamedTuple

from skillgauge.settings.severity import Severity


class HostFault(NamedTuple):
    """The wording names no host, so that equal faults of several hosts become one finding.

    `effect` follows the hosts' names. `same_as` are Claude Code's rules that report the same cause. `file` is SKILL.md
    if absent, and `severity` the rule's.
    """

    rule: str
    cause: str
    fix: str
    line: int | None = None
    effect: str = "would skip the skill"
    same_as: tuple[str, ...] = ()
    file: Path | None = None
    severity: Severity | None = None
