"""What one task run left behind."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from skillgauge.cases.checks import Check
from skillgauge.records.outcome import Unmeasured
from skillgauge.records.tasks import TaskFacts
from skillgauge.records.transcript import CommandResult, Exchange, Line, ToolCall, lines_as_text


@dataclass(frozen=True, kw_only=True)
class Output:
    """`folder` holds the whole workspace as the run left it: regular files only, no links.

    `created` and `changed` are relative paths in it with `/`; any other file there is an untouched input.
    `history` came before the prompt and `conversation` after it. `mocked` names the tools that were mocks.
    """

    folder: Path
    reply: str
    calls: Sequence[ToolCall] = ()
    created: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    history: Sequence[Line] = ()
    conversation: Sequence[Line] = ()
    exchanges: Sequence[Exchange] = ()
    mocked: Collection[str] = ()
    checked: Mapping[str, CommandResult] = field(default_factory=dict)
    aborted: str = ""

    @property
    def is_dialogue(self) -> bool:
        return any(line["role"] == "user" for line in self.conversation)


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

    @property
    def task(self) -> list[tuple[str, str]]:
        """What a judge is told of the task, as named texts."""
        history = self.output.history if isinstance(self.output, Output) else ()
        return [*([("conversation before the task", lines_as_text(history))] if history else []), ("task", self.prompt)]
