"""The options of a trigger run."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Trying:
    """A `prompt` to run in place of the cases, with the skill to `expect`, or a `description` to try, or both."""

    prompt: str = ""
    expect: str = ""
    save: bool = False
    description: str = ""


@dataclass(frozen=True, kw_only=True)
class TriggerOptions:
    """`runs` is a fixed number of trials per case. `shortcut` allows just one, if it is right.

    With another `first_ordinal`, no trial of an ordinary run is reused.
    """

    threshold: float = 0.9
    runs: int | None = None
    max_turns: int = 3
    with_installed: bool = False
    allow_tools: tuple[str, ...] = ()
    case_files: tuple[Path, ...] = ()
    shortcut: bool = True
    first_ordinal: int = 0
    trying: Trying | None = None
