"""From trials to verdicts on cases, skills and the suite. Pure."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from skillgauge.cases.case import TriggerCase
from skillgauge.catalog.skill import Skill
from skillgauge.stats.rates import LEAST_RECALL, MOST_UNMEASURED, Status, reaches, worst


@dataclass(frozen=True, kw_only=True)
class Trial:
    """A measured trial. `fired` is every call in order: a skill of the group, or the name of any other."""

    fired: tuple[Skill | str, ...]
    model: str
    group: str
    cost_usd: float
    saved_at: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class CaseResult:
    """A case's measured trials in one group. `watched` are the skills whose firing decides it.

    `cut_short` says why the case did not get all the trials that it should have.
    """

    case: TriggerCase
    watched: frozenset[Skill]
    trials: tuple[Trial, ...]
    cut_short: str | None = None

    @cached_property
    def outcomes(self) -> list[bool]:
        return [self.watched.isdisjoint(trial.fired) != self.case.should_trigger for trial in self.trials]

    @cached_property
    def status(self) -> Status:
        """The majority. A miss that an outage kept from being repeated is noise, and so unmeasured."""
        lead = 2 * sum(self.outcomes) - len(self.outcomes)
        if lead > 0:
            return "pass"
        return "unmeasured" if not self.trials or (self.cut_short and lead > -2) else "fail"

    @cached_property
    def fired(self) -> tuple[Skill | str, ...]:
        """The most common calls among the trials that agree with the verdict."""
        agreeing = Counter(trial.fired for trial in self._deciding)
        return agreeing.most_common(1)[0][0] if agreeing else ()

    @cached_property
    def takers(self) -> frozenset[Skill]:
        """The skills that took this case: they fired in at least half of the trials that failed it."""
        if self.status != "fail" or (self.case.skill and not self.case.should_trigger):
            return frozenset()
        counts = Counter(skill for trial in self._deciding for skill in trial.fired if isinstance(skill, Skill))
        least = len(self._deciding) / 2
        if self.case.skill is None:  # some skill fired in every failed trial, so the most frequent one answers for it
            least = min(least, max(counts.values()))
        return frozenset(skill for skill, count in counts.items() if count >= least)

    def is_positive_for(self, skill: Skill) -> bool:
        return self.case.should_trigger and self.case.skill is skill

    def status_for(self, skill: Skill) -> Status | None:
        """Return how the case counts for a skill, or None when it is not one of that skill's cases."""
        if self.case.skill is skill:
            return self.status
        if skill in self.takers:
            return "fail"
        if skill in self.watched:
            return "unmeasured" if self.status == "unmeasured" else "pass"
        return None

    def first_trial(self) -> "CaseResult":
        """Return the result as one trial alone gives it. Rates use these, since repeats go to the hard cases."""
        return CaseResult(case=self.case, watched=self.watched, trials=self.trials[:1])

    @property
    def _deciding(self) -> list[Trial]:
        wanted = self.status == "pass"
        return [trial for trial, right in zip(self.trials, self.outcomes, strict=True) if right == wanted]


@dataclass(frozen=True, kw_only=True)
class Tally:
    passed: int
    failed: int
    unmeasured: int

    @classmethod
    def of(cls, statuses: Iterable[Status | None]) -> "Tally":
        counts = Counter(statuses)
        return cls(passed=counts["pass"], failed=counts["fail"], unmeasured=counts["unmeasured"])

    @property
    def measured(self) -> int:
        return self.passed + self.failed

    @property
    def total(self) -> int:
        return self.measured + self.unmeasured

    @property
    def has_too_few(self) -> bool:
        return not reaches(self.measured, self.total, 1 - MOST_UNMEASURED)

    def verdict(self, share: float, *, too_few: bool) -> Status:
        """With too few measured, fail only what would fail even if every unmeasured case passed."""
        if too_few:
            return "unmeasured" if reaches(self.passed + self.unmeasured, self.total, share) else "fail"
        return "pass" if reaches(self.passed, self.measured, share) else "fail"


@dataclass(frozen=True, kw_only=True)
class SkillResult:
    """Criterion K1 for one skill. `results` are its cases: its own, the `none` cases, and those that it took."""

    skill: Skill
    results: tuple[CaseResult, ...]
    threshold: float

    @cached_property
    def cases(self) -> Tally:
        return Tally.of(result.status_for(self.skill) for result in self.results)

    @cached_property
    def positives(self) -> Tally:
        return Tally.of(result.status for result in self.results if result.is_positive_for(self.skill))

    @cached_property
    def status(self) -> Status | None:
        """None without a positive case, when there is no K1."""
        if not self.positives.total:
            return None
        too_few = self.cases.has_too_few or not self.positives.measured
        return worst(
            [self.cases.verdict(self.threshold, too_few=too_few), self.positives.verdict(LEAST_RECALL, too_few=too_few)]
        )


def by_skill(skills: Iterable[Skill], results: Sequence[CaseResult], threshold: float) -> list[SkillResult]:
    """Return each skill's share of the results."""
    shares: dict[Skill, list[CaseResult]] = {skill: [] for skill in skills}
    own_prompts = {(result.case.skill, result.case.prompt) for result in results}
    for result in results:
        # A sibling's prompt that is also the taker's own negative counts against it once.
        takers = {skill for skill in result.takers if (skill, result.case.prompt) not in own_prompts}
        for skill in (result.watched | takers) & shares.keys():
            shares[skill].append(result)
    return [SkillResult(skill=skill, results=tuple(share), threshold=threshold) for skill, share in shares.items()]


def suite_verdict(suite: Tally, skills: Sequence[SkillResult], threshold: float) -> Status:
    """Fail if any skill does, or the suite as a whole is under the threshold."""
    if any(skill.status == "fail" for skill in skills):
        return "fail"
    return suite.verdict(threshold, too_few=suite.has_too_few)
