"""A case: a prompt with an expectation."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from skillgauge.cases.checks import Check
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


@dataclass(frozen=True, kw_only=True, eq=False)
class TaskCase:
    """A task for `skill`, and the checks on its result, of which there may be none.

    `inputs` are the workspace's files by relative path, as a file to copy or as content. `expected` describes success
    and is never graded. `needs` names what only `claude plugin eval` has, and `problem` says why the case cannot run.
    """

    name: str
    prompt: str
    skill: Skill
    file: Path
    line: int
    checks: tuple[Check, ...] = ()
    inputs: Mapping[str, Path | bytes] = field(default_factory=dict)
    expected: str = ""
    runs: int | None = None
    max_turns: int | None = None
    timeout_s: float | None = None
    append_system_prompt: str = ""
    tools: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    problem: str | None = None


@dataclass(frozen=True, kw_only=True)
class Suite:
    """The cases of a target, the files that they came from, and what the author should know about them."""

    triggers: tuple[TriggerCase, ...] = ()
    repeated: tuple[TriggerCase, ...] = ()  # exact copies of those in `triggers`, which never run
    tasks: tuple[TaskCase, ...] = ()
    files: tuple[Path, ...] = ()
    warnings: tuple[str, ...] = ()
