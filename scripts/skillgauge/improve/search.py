"""The search of `improve` and `tune`: gepa's loop, with our experiments as its evaluator and our prompts proposing.

The search may be as greedy as it likes, because only the sealed test decides. It has no state of its own: a run that
was killed makes the same steps again, and finds their calls saved.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar, cast

from skillgauge.records.improve import EditRow
from skillgauge.records.outcome import Outcome, Unmeasured
from skillgauge.stats.rates import Status

if TYPE_CHECKING:
    from gepa.core.adapter import EvaluationBatch

SearchCase = TypeVar("SearchCase", bound=Hashable)
Reply = TypeVar("Reply")
NO_ROOM = "the cost cap leaves no room for another round"
_ROUNDING = 1e-9


class Stop(Exception):
    """The search or its test cannot go on. The message says why."""

    def __init__(self, reason: str, status: Status = "unmeasured") -> None:
        super().__init__(reason)
        self.status = status


class NoProposal(Exception):
    """The proposer has nothing more, so the best so far goes to the test. With none, an `invalid` reply is a `Stop`."""

    def __init__(self, reason: str, *, invalid: bool = False) -> None:
        super().__init__(reason)
        self.invalid = invalid


def or_stop(answer: Reply | Unmeasured, lead: str = "") -> Reply:
    """Return an answer that the search cannot go on without. `lead` comes before the reason why there is none."""
    if isinstance(answer, Unmeasured):
        raise Stop(lead + answer.reason)
    return answer


def proposed(outcome: Outcome[Reply], proposer: str) -> Reply:
    """Return a proposer's reply."""
    if isinstance(outcome, Unmeasured) and outcome.cause == "invalid":
        raise NoProposal(outcome.reason.replace("the judge's", f"the {proposer}'s", 1), invalid=True)
    return or_stop(outcome).data


@dataclass(kw_only=True, eq=False)
class Candidate:
    """A version of the `texts`, made by some `edits` to its `parent`. `gains` are over the original, by case."""

    texts: Mapping[str, str]
    parent: "Candidate | None" = None
    edits: Sequence[EditRow] = ()
    rejected: str | None = None
    gains: dict[Hashable, float] = field(default_factory=dict)

    @property
    def gain(self) -> float:
        return sum(self.gains.values())

    @property
    def all_edits(self) -> list[EditRow]:
        return [*self.parent.all_edits, *self.edits] if self.parent else []


class Subject(Protocol[SearchCase]):
    """What is searched. A proposer sees only the `training` cases. Any method may raise `Stop`."""

    training: list[SearchCase]
    choosing: list[SearchCase]

    def gains(self, candidate: Candidate, cases: Sequence[SearchCase]) -> Sequence[float]:
        """Measure how much better than the original a candidate does. A case that cannot tell is a tie."""

    def has_failures(self, candidate: Candidate) -> bool:
        """Tell whether a measured candidate leaves anything to learn from."""

    def propose(self, parent: Candidate, earlier: Sequence[Candidate]) -> Candidate:
        """Return the next candidate, which may be `rejected` already, or raise `NoProposal`."""

    def harm(self, candidate: Candidate) -> str | None:
        """Say why a candidate that has taken the lead must be rejected all the same."""

    def has_room(self) -> bool:
        """Tell whether the cap holds another round and then the sealed test."""


class Search(Generic[SearchCase]):
    """Also gepa's adapter. `candidates` has the original, and then one for each round."""

    def __init__(self, subject: Subject[SearchCase], original: Mapping[str, str]) -> None:
        self.subject, self.best = subject, Candidate(texts=original)
        self.candidates, self.ending = [self.best], ""
        self._error: Exception | None = None

    @property
    def finalist(self) -> Candidate | None:
        return self.best if self.best.parent else None

    def run(self, most_rounds: int) -> None:
        from gepa.api import optimize

        training = self.subject.training
        optimize(
            seed_candidate=dict(self.best.texts),
            trainset=training,
            valset=[*training, *self.subject.choosing],
            adapter=cast(Any, self),
            candidate_selection_strategy="current_best",
            module_selector="all",
            reflection_minibatch_size=len(training),
            skip_perfect_score=False,
            stop_callbacks=lambda gepa_state: self._is_over(most_rounds),
            logger=self,
        )

    def _is_over(self, most_rounds: int) -> bool:
        if self._error:
            raise self._error
        if self.ending:
            return True
        if not self.subject.has_failures(self.best):
            self.ending = "every training case passes"
        elif len(self.candidates) > most_rounds:
            self.ending = "the last round was reached"
        elif len(self.candidates) > 1 and not self.subject.has_room():
            self.ending = NO_ROOM
        return bool(self.ending)

    def evaluate(
        self, batch: list[SearchCase], candidate: dict[str, str], capture_traces: bool = False
    ) -> "EvaluationBatch[SearchCase, SearchCase]":
        """Score a candidate by its gains. A rejected one scores less than any other can."""
        from gepa.core.adapter import EvaluationBatch

        version = self._known(candidate)
        if due := [case for case in batch if case not in version.gains]:
            gains = self.subject.gains(version, due) if version.parent else [0.0] * len(due)
            version.gains.update(zip(due, gains, strict=True))
            self._rank(version)
        scores = [-2.0 if version.rejected else version.gains[case] for case in batch]
        return EvaluationBatch(outputs=batch, scores=scores, trajectories=batch)

    def _rank(self, version: Candidate) -> None:
        """Reject a candidate that is no better, so that gepa's best is always ours."""
        if not version.parent:
            return
        training, choosing = self.subject.training, self.subject.choosing
        if sum(version.gains[case] - version.parent.gains[case] for case in training) <= _ROUNDING:
            version.rejected = "it did no better on the training cases"
        elif all(case in version.gains for case in choosing):
            is_ahead = version.gain > self.best.gain + _ROUNDING
            version.rejected = self.subject.harm(version) if is_ahead else "it lost as much on other cases as it gained"
            self.best = self.best if version.rejected else version

    def make_reflective_dataset(self, *_: object) -> dict[str, list[dict[str, object]]]:
        """The subject keeps the runs, and words them itself."""
        return {}

    def propose_new_texts(self, candidate: dict[str, str], *_: object) -> dict[str, str]:
        """gepa would hide an error here and ask again, so it is kept until gepa asks whether to stop."""
        try:
            proposal = self.subject.propose(self._known(candidate), self.candidates[1:])
        except NoProposal as end:
            self.ending, self._error = str(end), Stop(str(end)) if end.invalid and not self.finalist else None
            return {}
        except Exception as error:
            self._error = error
            return {}
        if not proposal.rejected and any(proposal.texts == other.texts for other in self.candidates):
            proposal.rejected = "it was tried already"
        self.candidates.append(proposal)
        return {} if proposal.rejected else dict(proposal.texts)

    def log(self, message: str) -> None:
        """The scheduler shows the progress."""

    def _known(self, texts: Mapping[str, str]) -> Candidate:
        return next(version for version in self.candidates if version.texts == texts)
