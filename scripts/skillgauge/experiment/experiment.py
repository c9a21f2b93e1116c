"""An experiment as data: cases, arms, a rule for repeats and a grader. A command builds one and reads its rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, NamedTuple, Self, TypeVar

from skillgauge.catalog.skill import Skill
from skillgauge.experiment.options import Shard
from skillgauge.experiment.run import Run
from skillgauge.experiment.scheduler import Steps
from skillgauge.hosts.spec import TrialSpec
from skillgauge.records.common import Estimate
from skillgauge.records.outcome import Measured, Outcome, Unmeasured
from skillgauge.records.transcript import Trial
from skillgauge.records.verdicts import CaseRef

Source = TypeVar("Source")
Grade = TypeVar("Grade")


class Repeats(NamedTuple):
    """How many trials each arm of a case gets for certain, as a rule, and at the top of an estimate's range."""

    certain: int
    usual: int
    most: int

    @classmethod
    def fixed(cls, runs: int) -> "Repeats":
        return cls(runs, runs, runs)


ONCE = Repeats.fixed(1)


@dataclass(frozen=True, kw_only=True, eq=False)
class Case(Generic[Source]):
    """A prompt to be run in each arm.

    `source` is the command's own case, and `arms` has its first trial in each arm. With none, only a judge is asked.

    The case belongs to `skill`, and the verdict of each skill that it `concerns` needs it. Cases with the same
    `shard_by` go to the same shard. Trials are numbered from `first_ordinal`, so another one gives fresh trials.
    A case with no `ref` runs whatever is picked.
    """

    source: Source
    arms: Mapping[str, TrialSpec] = field(default_factory=dict)
    repeats: Repeats = ONCE
    skill: Skill | None = None
    concerns: frozenset[Skill] = frozenset()
    shard_by: Hashable = None
    first_ordinal: int = 0
    ref: CaseRef | None = None

    def trials(self, ordinals: Iterable[int]) -> list[tuple[str, TrialSpec]]:
        numbers = (self.first_ordinal + ordinal for ordinal in ordinals)
        return [(arm, replace(spec, ordinal=number)) for number in numbers for arm, spec in self.arms.items()]


class Attempt(NamedTuple):
    """A trial before it is graded."""

    arm: str
    spec: TrialSpec
    outcome: Outcome[Trial]


@dataclass(frozen=True, kw_only=True)
class Row(Generic[Grade]):
    """A trial with its grade. Where it is `missing`, the grade holds no more than what is known anyway."""

    grade: Grade
    missing: Unmeasured | None = None
    arm: str = ""
    ordinal: int = 0


class Grader(ABC, Generic[Source, Grade]):
    """Turns a case's trials into rows. It may ask a judge, or run further trials."""

    @abstractmethod
    def grade(self, case: Case[Source], attempts: Sequence[Attempt]) -> Steps[Sequence[Row[Grade]]]: ...

    @abstractmethod
    def estimate(self, case: Case[Source], trials: Mapping[TrialSpec, Measured[Trial] | None]) -> Iterable[Estimate]:
        """Estimate the grader's own calls. `trials` has those that are saved, and None for those still to be run."""


class RepeatRule(Generic[Source, Grade]):
    """Says which trials a case gets next. This one gives it its certain trials, and no more."""

    def next_ordinals(self, case: Case[Source], rows: Sequence[Row[Grade]]) -> Sequence[int]:
        return () if rows else range(case.repeats.certain)

    def reopened_by(self, case: Case[Source], rows: Sequence[Row[Grade]]) -> Iterable[Case[Source]]:
        """Return the other cases that may need more trials, now that a case has these rows."""
        return ()


class Skipped(NamedTuple):
    skill: Skill | None
    reason: str


@dataclass(frozen=True, kw_only=True, eq=False)
class Experiment(Generic[Source, Grade]):
    """Cases to be measured on one set-up.

    `what` names its calls, such as "task runs". `run` is the set-up: a host on one model.

    `shard_units` are all the values of `shard_by`, where the cases alone do not show them. With `replayed`, each row
    comes from there and no call is made. One that `is_optional` takes what the others leave of the cap.
    """

    what: str
    run: Run
    cases: Sequence[Case[Source]]
    grader: Grader[Source, Grade]
    rule: RepeatRule[Source, Grade] = field(default_factory=RepeatRule)
    skipped: Sequence[Skipped] = ()
    shard_units: Sequence[Hashable] = ()
    replayed: Callable[[Case[Source], int], Row[Grade]] | None = None

    is_optional: bool = False

    def only(self, skills: Collection[Skill]) -> Self:
        return replace(self, cases=[case for case in self.cases if not case.concerns.isdisjoint(skills)])

    def shard(self, shard: Shard) -> Self:
        mine = set(shard.of(self.shard_units or self.cases))
        cases = [case for case in self.cases if (case.shard_by or case) in mine]
        return replace(self, cases=cases, skipped=shard.of(self.skipped))

    def with_runs(self, runs: int) -> Self:
        """Return it with at most so many trials of each case, to estimate what that would save."""
        return replace(
            self, cases=[replace(case, repeats=Repeats.fixed(min(runs, case.repeats.usual))) for case in self.cases]
        )


AnyExperiment = Experiment[Any, Any]
# What a flag would do to an experiment.
Variation = Callable[[AnyExperiment], AnyExperiment]


def one_skill_only(experiment: AnyExperiment) -> dict[str, Variation]:
    """Return --skill, with the first skill that has a case, as a cheaper way."""
    skill = next((case.skill for case in experiment.cases if case.skill), None)
    return {f"--skill {skill.name}": lambda whole: whole.only([skill])} if skill else {}
