"""What one task run left behind."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from skillgauge.cases.checks import Check
from skillgauge.records.outcome import Unmeasured
from skillgauge.records.tasks import TaskFacts
from skillgauge.records.transcript import ToolCall


@dataclass(frozen=True, kw_only=True)
class Output:
    """`folder` holds the whole workspace as the run left it: regular files only, no links.

    `created` and `changed` are relative paths in it with `/`; any other file there is an untouched input.
    """

    folder: Path
    reply: str
    calls: Sequence[ToolCall] = ()
    created: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Grade:
    """`passed` is None when the check itself could not be made, and `evidence` then says why."""

    passed: bool | None
    evidence: str


def no_facts() -> TaskFacts:
    return TaskFacts(
        seconds=None,
        tokens=None,
        cost_usd=None,
        model=None,
        loaded=None,
        sandboxed=None,
        reused=False,
        hit_turn_limit=False,
        refused=[],
        hindrances=[],
        reply=None,
        folder=None,
        files=[],
        transcript=None,
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class TaskRun:
    """A task, what one run of it gave, and the checks to grade that on."""

    prompt: str
    checks: Sequence[Check]
    output: Output | Unmeasured
    facts: TaskFacts = field(default_factory=no_facts)
