"""Following up a case that is wrong: running it on the base, and again on both sides."""

from abc import abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic

from skillgauge.experiment.experiment import Attempt, Case, Experiment, Grade, Grader, Row, Source
from skillgauge.experiment.measure import graded
from skillgauge.experiment.scheduler import Steps, together
from skillgauge.hosts.spec import TrialSpec
from skillgauge.records.common import Estimate
from skillgauge.records.outcome import Measured
from skillgauge.records.transcript import Trial
from skillgauge.stats.flips import Flip, flip_of, trials_alone, trials_lacking

_SPARE_TRIALS = 2  # for those that tell nothing, as when the skill was not loaded


@dataclass(kw_only=True)
class Suspect:
    """A case that was wrong in its first trial, with the results of each failed check on both sides."""

    now: dict[Hashable, list[bool]]
    needed: int
    was_right: bool = False
    is_followed: bool = False
    had_an_outage: bool = False
    before: dict[Hashable, list[bool]] = field(default_factory=dict)

    @property
    def flips(self) -> dict[Hashable, Flip]:
        return {
            check: flip_of(now, self.before.get(check, ()), self.needed, was_right=self.was_right)
            for check, now in self.now.items()
        }

    @property
    def lacking(self) -> tuple[int, int]:
        counts = [
            trials_lacking(len(self.now[check]), len(self.before.get(check, ())), self.needed, was_right=self.was_right)
            for check, flip in self.flips.items()
            if flip == "unsure"
        ]
        return max((now for now, _ in counts), default=0), max((before for _, before in counts), default=0)

    @property
    def open_misses(self) -> int:
        """The wrong trials of a case that was right on the base, and could not be finished."""
        unsure = (check for check, flip in self.flips.items() if flip == "unsure")
        return max((len(self.now[check]) for check in unsure if self.was_right or self.before.get(check)), default=0)


class FollowingUp(Grader[Source, Grade], Generic[Source, Grade]):
    """Grades as the experiment `now` does, and follows up each miss before later cases can use up the cap.

    `on_base` has each case's counterpart with its experiment. `known` says if saved evidence has it right there.
    """

    def __init__(self, now: Experiment[Source, Grade], needed: int) -> None:
        self.now, self.needed = now, needed
        self.on_base: dict[Case[Source], tuple[Experiment[Source, Grade], Case[Source]]] = {}
        self.known: dict[Case[Source], bool] = {}
        self.suspects: dict[Case[Source], Suspect] = {}

    @abstractmethod
    def results_in(self, case: Case[Source], row: Row[Grade]) -> Mapping[Hashable, bool]:
        """Return whether each check was right, or nothing if the trial does not tell."""

    def grade(self, case: Case[Source], attempts: Sequence[Attempt]) -> Steps[Sequence[Row[Grade]]]:
        rows = yield from self.now.grader.grade(case, attempts)
        first = next((row for row in rows if row.ordinal == 0), None)
        if first and (wrong := [check for check, right in self.results_in(case, first).items() if not right]):
            suspect = Suspect(
                now={check: [False] for check in wrong}, needed=self.needed, was_right=self.known.get(case, False)
            )
            self.suspects[case] = suspect
            if self.known.get(case) is False:
                suspect.before = {check: [False] for check in wrong}
            elif case in self.on_base:
                suspect.is_followed = True
                yield from self._follow_up(case, suspect)
        return rows

    def _follow_up(self, case: Case[Source], suspect: Suspect) -> Steps[None]:
        sides = ((self.now, case), self.on_base[case])
        made, most = [1, 0], (trials_alone(self.needed) if suspect.was_right else self.needed) + _SPARE_TRIALS
        while True:
            ordinals = [
                range(start, min(start + more, most)) for start, more in zip(made, suspect.lacking, strict=True)
            ]
            if not any(ordinals):
                return
            steps = (graded(*side, numbers) for side, numbers in zip(sides, ordinals, strict=True))
            for (_, its_case), rows, results in zip(
                sides, (yield from together(steps)), (suspect.now, suspect.before), strict=True
            ):
                suspect.had_an_outage |= any(row.missing and row.missing.cause != "cap" for row in rows)
                for found in (self.results_in(its_case, row) for row in rows):
                    for check in found.keys() & suspect.now.keys():
                        results.setdefault(check, []).append(found[check])
            made = [start + len(numbers) for start, numbers in zip(made, ordinals, strict=True)]

    def estimate(self, case: Case[Source], trials: Mapping[TrialSpec, Measured[Trial] | None]) -> Iterable[Estimate]:
        return self.now.grader.estimate(case, trials)


def worst_flip(suspect: Suspect) -> Flip:
    order: tuple[Flip, ...] = ("broke", "unsure", "varies", "wrong-before")
    return min(suspect.flips.values(), key=order.index)
