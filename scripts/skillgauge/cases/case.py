"""A case: a prompt with an expectation."""

from dataclasses import dataclass
from pathlib import Path

from skillgauge.catalog.skill import Skill


@dataclass(frozen=True, kw_only=True)
class TriggerCase:
    """`skill` must fire or must not. With no skill this is a `none` case: no skill of the target may fire.

    `scope` holds the skills that a `none` case speaks of, which are those that its file covers. It is empty otherwise.
    """

    prompt: str
    skill: Skill | None
    should_trigger: bool
    file: Path
    line: int
    scope: frozenset[Skill] = frozenset()


@dataclass(frozen=True, kw_only=True)
class Suite:
    """The cases of a target, the files that they came from, and what the author should know about them."""

    triggers: tuple[TriggerCase, ...] = ()
    files: tuple[Path, ...] = ()
    warnings: tuple[str, ...] = ()
