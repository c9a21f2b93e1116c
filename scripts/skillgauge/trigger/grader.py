"""Reading trigger trials: following up those that we cut short, and repeating each case as far as it needs."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from skillgauge.cases.case import TriggerCase
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Group
from skillgauge.experiment.costs import CostRange, estimate_from, follow_up_share, trial_cost
from skillgauge.experiment.experiment import Attempt, Case, Grader, RepeatRule, Row
from skillgauge.experiment.run import Run
from skillgauge.experiment.scheduler import Steps
from skillgauge.experiment.trials import run_trials, sandboxed, saved_trial
from skillgauge.hosts.listing import Listing
from skillgauge.hosts.spec import TrialSpec
from skillgauge.records.common import Estimate
from skillgauge.records.outcome import Measured, Outcome, Unmeasured, holding
from skillgauge.records.transcript import Trial
from skillgauge.records.trigger import Choice
from skillgauge.stats.rates import reaches
from skillgauge.stats.repeats import is_settled
from skillgauge.text.phrases import UNCONFINED
from skillgauge.trigger.choice import choice_in, is_cut_short, why_unfinished
from skillgauge.trigger.options import TriggerOptions
from skillgauge.trigger.verdict import CaseResult, TriggerTrial

TRIGGER_TRIALS = "trigger trials"
_FOLLOW_UP_TURNS, _FOLLOW_UP_TIMEOUT_S = 10, 600

TriggerRow = Row[TriggerTrial | None]


@dataclass(frozen=True, kw_only=True, eq=False)
class GroupCase:
    """A case in one group. `watched` are the skills whose firing decides it."""

    case: TriggerCase
    group: Group
    watched: frozenset[Skill]

    def result(self, rows: Sequence[TriggerRow]) -> CaseResult:
        lost = [row.missing for row in rows if row.missing]
        return CaseResult(
            case=self.case,
            watched=self.watched,
            trials=tuple(row.grade for row in rows if row.grade),
            cut_short=lost[0].reason if lost else None,
            lost=len(lost),
        )

    def row(
        self, listing: Listing | None, ordinal: int, outcome: Outcome[Choice], *, may_go_on: bool = False
    ) -> TriggerRow:
        """Turn the names that were called into the group's skills."""
        if isinstance(outcome, Unmeasured):
            return Row(grade=None, missing=outcome, ordinal=ordinal)
        trial = TriggerTrial(
            fired=tuple(dict.fromkeys(self._called(listing, name) for name in outcome.data["fired"])),
            choice=outcome.data,
            may_go_on=may_go_on,
            model=outcome.model,
            group=self.group.name,
            cost_usd=outcome.cost_usd,
            saved_at=outcome.saved_at,
        )
        return Row(grade=trial, ordinal=ordinal)

    def _called(self, listing: Listing | None, name: str) -> Skill | str:
        """Return the skill that a called name means. A listed name wins over another skill's `name` field."""
        skills = (*self.watched, *self.group.skills, *self.group.components)
        return (
            next((skill for skill in skills if skill.listed_name == name), None)
            or next((skill for skill in skills if listing and name in listing.names_of(skill)), None)
            or (f"{name} (outside the target)" if any(skill.name == name for skill in skills) else name)
        )


class TriggerGrader(Grader[GroupCase, TriggerTrial | None]):
    """A positive trial that we cut short is always followed up, and a negative one if its skill has fired `late`.

    A shard cannot know which skills fire late in another, so it follows up every case of a `split` group.
    """

    def __init__(
        self, run: Run, options: TriggerOptions, listings: Mapping[Group, Listing], split: Collection[Group]
    ) -> None:
        self.run, self.options, self.listings, self.split = run, options, listings, split
        self.late: set[Skill] = set()

    def could_fire_late(self, grouped: GroupCase) -> bool:
        return grouped.case.should_trigger or grouped.group in self.split or not grouped.watched.isdisjoint(self.late)

    def follow_up(self, first: TrialSpec) -> TrialSpec:
        setup = replace(
            first.setup,
            tools="workspace",
            granted=tuple(sorted(self.options.allow_tools)),
            max_turns=max(_FOLLOW_UP_TURNS, first.setup.max_turns),
            timeout_s=self.run.options.timeout_s or _FOLLOW_UP_TIMEOUT_S,
        )
        return sandboxed(self.run, replace(first, arm=first.arm.with_agents_run, setup=setup))

    def grade(self, case: Case[GroupCase], attempts: Sequence[Attempt]) -> Steps[Sequence[TriggerRow]]:
        grouped = case.source
        cut = [
            spec
            for _, spec, outcome in attempts
            if isinstance(outcome, Measured) and is_cut_short(outcome.data.transcript)
        ]
        due = {spec: self.follow_up(spec) for spec in cut if self.could_fire_late(grouped)}
        followed = dict(zip(due, (yield from run_trials(self.run, list(due.values()))), strict=True))
        rows = []
        for _, spec, outcome in attempts:
            choice = self._choice(grouped, due.get(spec, spec), followed.get(spec, outcome))
            may_go_on = spec in cut and spec not in due
            rows.append(grouped.row(self.listings.get(grouped.group), spec.ordinal, choice, may_go_on=may_go_on))
        return rows

    def _choice(self, grouped: GroupCase, spec: TrialSpec, outcome: Outcome[Trial]) -> Outcome[Choice]:
        if isinstance(outcome, Unmeasured):
            return outcome
        if outcome.data.ran_unconfined:
            self.run.warnings[UNCONFINED] = None
        transcript, is_follow_up = outcome.data.transcript, spec.setup.tools == "workspace"
        choice = choice_in(transcript, {*spec.setup.stop_at, *(part.listed_name for part in grouped.group.components)})
        if is_follow_up and transcript.ending == "decided" and choice["fired"]:
            choice["late"] = True
        # A negative case that is still at work has been silent for as long as any skill took to fire.
        is_open = is_follow_up and grouped.case.should_trigger and not choice["fired"]
        if is_open and (why := why_unfinished(transcript, spec.setup.max_turns, spec.setup.granted)):
            return Unmeasured(cause="unusable", detail=why)
        return holding(outcome, choice)

    def estimate(self, case: Case[GroupCase], trials: Mapping[TrialSpec, Measured[Trial] | None]) -> Iterator[Estimate]:
        """Count the follow-ups that are due, and allow for a share of the trials that are still to be run."""
        for spec, saved in trials.items() if self.could_fire_late(case.source) else ():
            if saved is None and case.source.case.should_trigger:
                each_usd = trial_cost(self.run, follow_up := self.follow_up(spec)).usual_usd
                allowance = CostRange(0.0, follow_up_share(self.run, spec, follow_up) * each_usd, each_usd)
                yield estimate_from(TRIGGER_TRIALS, 0, allowance, reused=0)
            elif (
                saved
                and is_cut_short(saved.data.transcript)
                and not saved_trial(self.run, follow_up := self.follow_up(spec))
            ):
                yield estimate_from(TRIGGER_TRIALS, 1, trial_cost(self.run, follow_up), reused=0)


class LeadByTwo(RepeatRule[GroupCase, TriggerTrial | None]):
    """Repeat a case until one outcome leads by two.

    A right first trial is enough while none of the case's skills is in doubt. A skill is in doubt once a first trial
    has gone against it, or its gate can no longer spare a failed case.
    """

    def __init__(self, grader: TriggerGrader, planned: Sequence[GroupCase]) -> None:
        self.grader, self.options = grader, grader.options
        self.cases: Sequence[Case[GroupCase]] = ()
        self._owners = {grouped.case.skill for grouped in planned}
        self._with_positives = {grouped.case.skill for grouped in planned if grouped.case.should_trigger}
        self._case_counts = Counter[Skill]()
        for watched, count in Counter(grouped.watched for grouped in planned).items():
            self._case_counts.update(dict.fromkeys(watched, count))
        self._can_spare: dict[frozenset[Skill], bool] = {}
        self._in_doubt: set[Skill] = set()
        self._seen: set[Case[GroupCase]] = set()

    def can_spare_a_case(self, watched: frozenset[Skill]) -> bool:
        if watched not in self._can_spare:
            self._can_spare[watched] = all(map(self._can_spare_one, watched & self._owners or watched))
        return self._can_spare[watched]

    def _can_spare_one(self, skill: Skill) -> bool:
        return reaches(self._case_counts[skill] - 1, self._case_counts[skill], self.options.threshold)

    def next_ordinals(self, case: Case[GroupCase], rows: Sequence[TriggerRow]) -> Sequence[int]:
        if not rows:
            return range(case.repeats.certain)
        if self.grader.could_fire_late(case.source) and (
            cut := [row.ordinal for row in rows if row.grade and row.grade.may_go_on]
        ):
            return cut
        result = case.source.result(rows)
        if self.options.runs or result.lost or is_settled(result.outcomes):
            return ()
        is_enough = len(rows) == 1 and all(result.outcomes) and case.source.watched.isdisjoint(self._in_doubt)
        return () if is_enough else [len(rows)]

    def reopened_by(self, case: Case[GroupCase], rows: Sequence[TriggerRow]) -> Iterable[Case[GroupCase]]:
        result = case.source.result(rows)
        late_calls = (called for trial in result.trials if trial.choice.get("late") for called in trial.fired)
        late = {skill for skill in late_calls if isinstance(skill, Skill)} - self.grader.late
        in_doubt = self._put_in_doubt(case, result.first_trial()) & self._with_positives - self._in_doubt
        self.grader.late |= late
        self._in_doubt |= in_doubt
        changed = late | in_doubt
        return [other for other in self.cases if not changed.isdisjoint(other.source.watched)] if changed else ()

    def _put_in_doubt(self, case: Case[GroupCase], first: CaseResult) -> set[Skill]:
        if first.status == "fail":
            return {*first.takers, *filter(None, [case.skill])}
        if (first.status == "pass" and not first.went_to_another) or case in self._seen:
            return set()
        self._seen.add(case)  # it does not count for its skills
        self._case_counts.subtract(case.source.watched)
        return {skill for skill in case.source.watched if not self._can_spare_one(skill)}
