"""One run of a task, ready to be graded."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from skillgauge.checks.kinds import Check
from skillgauge.checks.output import Output
from skillgauge.records.outcome import Unmeasured
from skillgauge.records.tasks import TaskFacts
from skillgauge.records.transcript import lines_as_text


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
