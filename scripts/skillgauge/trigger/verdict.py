"""From trials to verdicts on cases, skills and the suite. Pure."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from skillgauge.cases.case import TriggerCase
from skillgauge.catalog.skill import Skill
from skillgauge.experiment.status import gate_status, too_few
from skillgauge.records.trigger import Choice, Tally, TriggerResults, measured
from skillgauge.stats.rates import LEAST_RECALL, Status, reaches, worst


@dataclass(frozen=True, kw_only=True)
class TriggerTrial:
    """A measured trial. `fired` is every call in order: a skill of the group, or the name of any other.

    One that `may_go_on` was cut short, and has not been followed up.
    """

    fired: tuple[Skill | str, ...]
    model: str
    group: str
    cost_usd: float
    saved_at: str | None = None
    choice: Choice = field(default_factory=lambda: Choice(fired=[]))
    may_go_on: bool = False


@dataclass(frozen=True, kw_only=True, eq=False)
class CaseResult:
    """A case's measured trials in one group. `watched` are the skills whose firing decides it.

    `cut_short` says why the case did not get all the trials that it should have, and `lost` is how many it lacks.
    """

    case: TriggerCase
    watched: frozenset[Skill]
    trials: tuple[TriggerTrial, ...]
    cut_short: str | None = None
    lost: int = 0

    @cached_property
    def outcomes(self) -> list[bool]:
        hits = (not self.watched.isdisjoint(trial.fired) or self._is_as_right(trial) for trial in self.trials)
        return [hit == self.case.should_trigger for hit in hits]

    @cached_property
    def went_to_another(self) -> bool:
        """Tell whether an acceptable alternative passed the case, which then says nothing of its own skill."""
        own = sum(not self.watched.isdisjoint(trial.fired) for trial in self._deciding)
        return bool(self.case.alternatives) and self.status == "pass" and 2 * own < len(self._deciding)

    def _is_as_right(self, trial: TriggerTrial) -> bool:
        if not self.case.alternatives:
            return False
        names = {fired.listed_name if isinstance(fired, Skill) else fired for fired in trial.fired}
        is_silent = not any(isinstance(fired, Skill) for fired in trial.fired)
        return not names.isdisjoint(self.case.alternatives) or (is_silent and "none" in self.case.alternatives)

    @cached_property
    def status(self) -> Status:
        """The majority. A miss that an outage kept from being repeated is noise, and so unmeasured."""
        if self._lead > 0:
            return "pass"
        could_pass = self.cut_short and (self._lead > -2 or self._lead + self.lost > 0)
        return "unmeasured" if not self.trials or could_pass else "fail"

    @cached_property
    def is_open(self) -> bool:
        """Tell whether the trials that are missing could still fail the case, or lay it on another skill."""
        return not self.trials or bool(self.cut_short and self._lead <= max(self.lost, 1))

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
        return self.case.should_trigger and self.case.skill is skill and not self.went_to_another

    def status_for(self, skill: Skill) -> Status | None:
        """Return how the case counts for a skill, or None when it is not one of that skill's cases."""
        if self.case.skill is skill:
            return None if self.went_to_another else self.status
        if skill in self.takers:
            return "fail"
        if skill in self.watched:
            return "unmeasured" if self.status == "unmeasured" else "pass"
        return None

    def first_trial(self) -> "CaseResult":
        """Return the result as one trial alone gives it. Rates use these, since repeats go to the hard cases."""
        return CaseResult(case=self.case, watched=self.watched, trials=self.trials[:1])

    @property
    def _lead(self) -> int:
        return 2 * sum(self.outcomes) - len(self.outcomes)

    @property
    def _deciding(self) -> list[TriggerTrial]:
        wanted = self.status == "pass"
        return [trial for trial, right in zip(self.trials, self.outcomes, strict=True) if right == wanted]


def tally_of(statuses: Iterable[Status | None]) -> Tally:
    counts = Counter(statuses)
    return Tally(passed=counts["pass"], failed=counts["fail"], unmeasured=counts["unmeasured"])


def count_of(tally: Tally) -> int:
    return measured(tally) + tally["unmeasured"]


def has_too_few(tally: Tally) -> bool:
    return too_few(measured(tally), count_of(tally))


def _against(tally: Tally, share: float, *, is_short: bool, unsure: int = 0, suspected: int = 0) -> Status:
    """Gate the skill at a threshold.

    A pass must hold even if the unmeasured cases, the `unsure` passes and the `suspected` others all failed.
    """
    return gate_status(
        is_short=is_short,
        fails=not reaches(tally["passed"], measured(tally), share),
        fails_anyway=not reaches(tally["passed"] + tally["unmeasured"], count_of(tally), share),
        could_fail=not reaches(tally["passed"] - unsure, count_of(tally) + suspected, share),
    )


@dataclass(frozen=True, kw_only=True)
class SkillResult:
    """Criterion K1 for one skill. `results` are its cases: its own, the `none` cases, and those that it took.

    `unmeasured_siblings` have cases that it may take unseen, of which it took `suspected_misrouted` when last measured.
    """

    skill: Skill
    results: tuple[CaseResult, ...]
    threshold: float
    unmeasured_siblings: tuple[Skill, ...] = ()
    suspected_misrouted: int = 0

    @cached_property
    def cases(self) -> Tally:
        return tally_of(result.status_for(self.skill) for result in self.results)

    @cached_property
    def positives(self) -> Tally:
        return tally_of(result.status for result in self.results if result.is_positive_for(self.skill))

    @cached_property
    def status(self) -> Status | None:
        """None without a positive case, when there is no K1."""
        if not count_of(self.positives):
            return None
        is_short = has_too_few(self.cases) or not measured(self.positives)
        unsure = [result for result in self.results if result.is_open and result.status_for(self.skill) == "pass"]
        unsure_positives = sum(result.is_positive_for(self.skill) for result in unsure)
        overall = _against(
            self.cases, self.threshold, is_short=is_short, unsure=len(unsure), suspected=self.suspected_misrouted
        )
        return worst((overall, _against(self.positives, LEAST_RECALL, is_short=is_short, unsure=unsure_positives)))

    @property
    def is_failing_so_far(self) -> bool:
        """Tell whether the measured cases alone would fail the gate."""
        shares = ((self.cases, self.threshold), (self.positives, LEAST_RECALL))
        return any(tally["failed"] and not reaches(tally["passed"], measured(tally), share) for tally, share in shares)

    @property
    def is_provisional(self) -> bool:
        return self.status == "pass" and bool(self.unmeasured_siblings)


def by_skill(skills: Iterable[Skill], results: Sequence[CaseResult], threshold: float) -> list[SkillResult]:
    """Return each skill's share of the results."""
    shares: dict[Skill, list[CaseResult]] = {skill: [] for skill in skills}
    own_prompts = {(result.case.skill, result.case.situation) for result in results}
    for result in results:
        # A sibling's prompt that is also the taker's own negative counts against it once.
        takers = {skill for skill in result.takers if (skill, result.case.situation) not in own_prompts}
        for skill in () if result.went_to_another else (result.watched | takers) & shares.keys():
            shares[skill].append(result)
    return [SkillResult(skill=skill, results=tuple(share), threshold=threshold) for skill, share in shares.items()]


def suite_verdict(suite: Tally, skills: Sequence[SkillResult], threshold: float) -> Status:
    """Return the worst of each skill's status and that of the suite as a whole."""
    statuses = (skill.status for skill in skills if skill.status)
    return worst((_against(suite, threshold, is_short=has_too_few(suite)), *statuses))


def apart_from(results: TriggerResults, left: Collection[str]) -> TriggerResults:
    """Return the results without the skills in the `left` folders, with the verdict of the others. A failure stays."""
    if not left:
        return results
    cases = [
        case
        for case in results["cases"]
        if case["status"] != "unmeasured" or (case["path"] and case["path"] not in left)
    ]
    skills = [row for row in results["skills"] if row["path"] not in left or row["status"] != "unmeasured"]
    whole = tally_of(case["status"] for case in cases if case["path"] not in left)
    statuses = [suite_verdict(whole, (), results["threshold"]), *(row["status"] or "pass" for row in skills)]
    verdict = "fail" if results["verdict"] == "fail" else worst(statuses)
    summary = results["summary"].copy()
    summary["unmeasured"] = whole["unmeasured"]
    return {**results, "verdict": verdict, "cases": cases, "skills": skills, "summary": summary}
