"""How a model call ends: measured, or unmeasured with a cause."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from skillgauge.records.common import Cause
from skillgauge.text.masking import masked

Answer = TypeVar("Answer", covariant=True)


@dataclass(frozen=True, kw_only=True)
class Measured(Generic[Answer]):
    """An answer from `model`. `saved_at` is set on a reused one."""

    data: Answer
    model: str
    cost_usd: float
    saved_at: str | None = None


@dataclass(frozen=True, kw_only=True)
class Unmeasured:
    """A call that says nothing about the skill. `cost_usd` is None when it may have cost something unreported."""

    cause: Cause
    detail: str
    cost_usd: float | None = 0.0

    @property
    def reason(self) -> str:
        """The detail on one line, fit for a log or a record."""
        return " ".join(masked(self.detail).split())[:400]


class SpoiltOpening(Unmeasured):
    """The model did more than answer the opening exchange, which would change what it does with the prompt."""


class CallFailed(Exception):
    """A model call cannot go on, as when its process has ended or hung. `outcome` says why."""

    def __init__(self, cause: Cause, detail: str, cost_usd: float | None = None) -> None:
        super().__init__(detail)
        self.outcome = Unmeasured(cause=cause, detail=detail, cost_usd=cost_usd)


Outcome = Measured[Answer] | Unmeasured
STOPPED = Unmeasured(cause="stopped", detail="the run was stopped")
Other = TypeVar("Other")


def holding(outcome: Measured[object], data: Other) -> Measured[Other]:
    """Return a measured outcome with other data."""
    return Measured(data=data, model=outcome.model, cost_usd=outcome.cost_usd, saved_at=outcome.saved_at)
