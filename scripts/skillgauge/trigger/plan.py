"""Which cases run where, which are skipped and why, and what it should cost."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

from skillgauge.cases.case import Suite, TriggerCase
from skillgauge.catalog.inline_shell import why_undelivered
from skillgauge.catalog.skill import Component, Group, Skill, Target
from skillgauge.experiment.costs import cold_cache_cost, follow_up_share, guess_for, trial_cost
from skillgauge.experiment.estimates import CostRange, estimate_from
from skillgauge.experiment.run import Run
from skillgauge.experiment.simulator import simulator_for
from skillgauge.experiment.trials import run_trial, sandboxed, saved_trial
from skillgauge.hosts.claude.installed import installed_groups
from skillgauge.hosts.claude.listing import SLASH_COMMAND, Listing, list_groups, why_not_sent
from skillgauge.hosts.claude.policy import OPENING
from skillgauge.hosts.spec import Arm, Host, Setup, TrialSpec, host_of
from skillgauge.records.common import Estimate
from skillgauge.records.outcome import Outcome, Unmeasured, holding
from skillgauge.records.transcript import Trial
from skillgauge.records.trigger import Choice
from skillgauge.scene.sandbox import answers_lie_in
from skillgauge.scene.staging import staged, why_not_allowed
from skillgauge.stats.rates import reaches
from skillgauge.stats.repeats import USUAL_TRIALS
from skillgauge.text.phrases import UNCONFINED
from skillgauge.trigger.choice import choice_in, is_cut_short, why_unfinished
from skillgauge.trigger.misrouted import known_misrouted
from skillgauge.trigger.options import TriggerOptions

_TIMEOUT_S = 120
_FOLLOW_UP_TURNS, _FOLLOW_UP_TIMEOUT_S = 10, 600
Fired = Outcome[Choice]


@dataclass(frozen=True, kw_only=True, eq=False)
class GroupCase:
    """A case in one group. `watched` are the skills whose firing decides it."""

    case: TriggerCase
    group: Group
    watched: frozenset[Skill]


@dataclass(frozen=True, kw_only=True)
class TriggerPlan:
    """A trigger run before its first trial. `listings` is empty when Claude Code does not start.

    `replayed` supplies every trial in place of the model, when shards are merged. The skills that were seen to
    fire `late` have their negative cases followed up too.
    """

    run: Run
    target: Target
    suite: Suite
    options: TriggerOptions
    listings: dict[Group, Listing]
    cases: tuple[GroupCase, ...]
    skipped: tuple[tuple[TriggerCase, str], ...]
    always_repeated: frozenset[Group] = frozenset()
    replayed: Callable[[GroupCase, int], Fired] | None = None
    mid_session: bool = False
    late: frozenset[Skill] = frozenset()

    def certain_trials(self, one: GroupCase) -> int:
        """Return how many trials a case gets whatever they show."""
        if self.options.runs:
            return self.options.runs
        may_stop = (
            self.options.shortcut and one.group not in self.always_repeated and self._can_spare_a_case(one.watched)
        )
        return 1 if may_stop else USUAL_TRIALS

    @cached_property
    def _can_spare_a_case(self) -> Callable[[frozenset[Skill]], bool]:
        """Tell whether the gate of each of some skills allows one failed case. All `none` cases ask of the same."""
        owners = {one.case.skill for one in self.cases}
        counts = Counter[Skill]()
        for watched, cases in Counter(one.watched for one in self.cases).items():
            counts.update(dict.fromkeys(watched, cases))

        def can_spare(watched: frozenset[Skill]) -> bool:
            return all(
                reaches(counts[skill] - 1, counts[skill], self.options.threshold)
                for skill in watched & owners or watched
            )

        return cache(can_spare)

    def trial(self, one: GroupCase, ordinal: int) -> Fired:
        """Run a trial and, if we cut it short, a follow-up with a task's tools and more turns."""
        if self.replayed is not None:
            return self.replayed(one, ordinal)
        spec = replace(self.spec(one), ordinal=ordinal)
        outcome = run_trial(self.run, spec)
        if isinstance(outcome, Unmeasured) or not self._goes_on(one, outcome.data):
            return self._fired(spec, one, outcome)
        spec = self._follow_up(one, spec)
        outcome = run_trial(self.run, spec)
        fired = self._fired(spec, one, outcome)
        if isinstance(outcome, Unmeasured) or isinstance(fired, Unmeasured):
            return fired
        if outcome.data.transcript.ending == "decided" and fired.data["fired"]:
            return holding(fired, {**fired.data, "late": True})
        # A negative case has then been silent for as long as any skill took to fire.
        is_open = one.case.should_trigger and not fired.data["fired"]
        if is_open and (why := why_unfinished(outcome.data.transcript, spec.setup.max_turns)):
            return Unmeasured(cause="unusable", detail=why)
        return fired

    def _goes_on(self, one: GroupCase, trial: Trial) -> bool:
        """A shard cannot know which skills fire late in another, so it follows up every case of a split group."""
        could_fire = (
            one.case.should_trigger or not self.late.isdisjoint(one.watched) or one.group in self.always_repeated
        )
        return could_fire and is_cut_short(trial.transcript)

    def _fired(self, spec: TrialSpec, one: GroupCase, outcome: Outcome[Trial]) -> Fired:
        if isinstance(outcome, Unmeasured):
            return outcome
        if outcome.data.ran_unconfined:
            self.run.warnings[UNCONFINED] = None
        agents = {*spec.setup.stop_at, *(each.listed_name for each in one.group.components)}
        return holding(outcome, choice_in(outcome.data.transcript, agents))

    def spec(self, one: GroupCase) -> TrialSpec:
        """Return a case's first trial."""
        listing, case = self.listings.get(one.group), one.case
        scene = staged(case.scene, self.run.options, one.group.skills)
        setup = self._setups(one.group, one.watched, case.alternatives)
        if scene.needs_simulator:
            setup = replace(setup, players=simulator_for(scene, self.run, self.options.judging))
        if scene.setup or scene.scaffold:
            setup = replace(setup, hidden=answers_lie_in(next(iter(one.watched)), case.file))
        arm = listing.arm if listing else Arm()
        spec = TrialSpec(prompt=case.prompt, scene=scene, arm=arm, setup=setup, should_fire=case.should_trigger)
        return sandboxed(self.run, spec)

    @cached_property
    def _setups(self) -> Callable[[Group, frozenset[Skill], tuple[str, ...]], Setup]:
        """A `none` case stops at every skill of its group, so all of them share one set-up, and its key."""
        return cache(self._setup)

    def _setup(self, group: Group, watched: frozenset[Skill], alternatives: tuple[str, ...]) -> Setup:
        listing = self.listings.get(group)
        others = [skill for skill in group.skills if skill.listed_name in alternatives] if alternatives else []
        names = (name for skill in (*watched, *others) for name in listing.names_of(skill)) if listing else ()
        return Setup(
            host=self._host,
            tools="refused",
            max_turns=self.options.max_turns,
            stop_at=tuple(sorted({*names, *alternatives})),
            opening=OPENING if self.mid_session else "",
            timeout_s=self.run.options.timeout_s or _TIMEOUT_S,
        )

    def _follow_up(self, one: GroupCase, first: TrialSpec) -> TrialSpec:
        granted = tuple(sorted(self.options.allow_tools))
        setup = replace(
            first.setup,
            tools="workspace",
            granted=granted,
            max_turns=max(_FOLLOW_UP_TURNS, first.setup.max_turns),
            timeout_s=self.run.options.timeout_s or _FOLLOW_UP_TIMEOUT_S,
            hidden=answers_lie_in(next(iter(one.watched)), one.case.file) if granted else first.setup.hidden,
        )
        return sandboxed(
            self.run, replace(first, arm=replace(first.arm, agents_key=first.arm.whole_agents_key), setup=setup)
        )

    def check_sandbox(self) -> None:
        """Stop the run before it begins if any trial, or its follow-up, would need a sandbox that is not there."""
        for one in self.cases:
            if self.options.allow_tools or one.case.scene.has_workspace:
                self._follow_up(one, self.spec(one))

    def estimate(self) -> Estimate:
        """Count the usual two trials a case, less those that are saved, and allow for follow-ups.

        A group's first trial fills the cache.
        """
        calls, reused, cost, cold = 0, 0, CostRange(), dict[Group, CostRange]()
        for one in (one for one in self.cases if not one.case.scene.problem):
            spec, wanted = self.spec(one), range(self.options.runs or USUAL_TRIALS)
            saved = {ordinal: saved_trial(self.run, replace(spec, ordinal=ordinal)) for ordinal in wanted}
            unsaved = [ordinal for ordinal, trial in saved.items() if not trial]
            reused += len(wanted) - len(unsaved)
            for ordinal in (ordinal for ordinal, trial in saved.items() if trial and self._goes_on(one, trial.data)):
                if not saved_trial(self.run, due := self._follow_up(one, replace(spec, ordinal=ordinal))):
                    calls, cost = calls + 1, cost + trial_cost(self.run, due)
            if unsaved and (certain := sum(ordinal < self.certain_trials(one) for ordinal in unsaved)):
                each, most = trial_cost(self.run, spec), len(unsaved) + (0 if self.options.runs else 1)
                if one.case.should_trigger:
                    follow_up = self._follow_up(one, spec)
                    more_usd = trial_cost(self.run, follow_up).usual_usd
                    each += CostRange(0.0, follow_up_share(self.run, spec, follow_up) * more_usd, more_usd)
                cost += CostRange(certain * each.low_usd, len(unsaved) * each.usual_usd, most * each.high_usd)
                calls += len(unsaved)
                cold[one.group] = cold_cache_cost(self.run, spec)
        return estimate_from("trigger trials", calls, sum(cold.values(), cost), reused)

    @cached_property
    def trial_cost_usd(self) -> float:
        """The mean cost of a trial, without what past runs would correct, so that it is the same in a second run."""
        return sum(guess_for(self.run, self.spec(one)).cost_usd for one in self.cases) / max(len(self.cases), 1)

    def only(self, skills: Iterable[Skill]) -> "TriggerPlan":
        """Return the plan for some of the skills, with the siblings' cases that they were last seen to take."""
        kept = set(skills)
        taken = {(case.skill, case.situation) for skill in kept for case in self._misrouted.get(skill, ())}
        cases = (one for one in self.cases if kept & one.watched or (one.case.skill, one.case.situation) in taken)
        return replace(
            self,
            target=replace(self.target, skills=tuple(skill for skill in self.target.skills if skill in kept)),
            cases=tuple(cases),
        )

    @cached_property
    def _misrouted(self) -> dict[Skill, list[TriggerCase]]:
        return known_misrouted(self.run, self.target)

    @cached_property
    def _host(self) -> Host:
        return host_of(self.run.claude)


def plan_triggers(
    run: Run,
    target: Target,
    suite: Suite,
    options: TriggerOptions,
    *,
    list_all: bool = False,
    recall_misrouted: bool = True,
) -> TriggerPlan:
    """Mount the groups that have cases, or with `list_all` every group that has a skill to list.

    Shards do not `recall_misrouted`, since each machine's store would give them another plan.
    """
    cases = [*suite.triggers, *(_cases_taken_before(run, target) if recall_misrouted else ())]
    target = _with_components(target, cases)
    listable = [skill for skill in target.skills if not _why_not_offered(skill)]
    tested = frozenset().union(*set(map(_scope, cases)))
    groups = list(dict.fromkeys(target.group_of[skill] for skill in listable if list_all or skill in tested))
    installed = installed_groups() if options.with_installed else None
    claude, only_to_read = run.claude, list_all and not run.logged_in
    listings = (
        list_groups(claude, run.scratch, groups, installed, only_to_read=only_to_read) if groups and claude else {}
    )

    planned: list[GroupCase] = []
    skipped: list[tuple[TriggerCase, str]] = []
    chosen = frozenset(target.skills)

    @cache
    def offered_in(scope: frozenset[Skill], has_files: bool) -> dict[Group, frozenset[Skill]]:
        offered = defaultdict(set)
        for skill, group in ((skill, target.group_of[skill]) for skill in scope):
            if not _why_not_offered(skill, listings.get(group), has_files):
                offered[group].add(skill)
        return {group: frozenset(skills) for group, skills in offered.items()}

    chosen_in = cache(chosen.intersection)
    for case in cases:
        has_files = case.scene.has_workspace or bool(case.scene.problem) or run.options.project is not None
        if not (offered := offered_in(_scope(case) if case.skill else chosen_in(case.scope), has_files)):
            reason = case.skill and _why_not_offered(case.skill, listings.get(target.group_of[case.skill]), has_files)
            skipped.append((case, reason or "the model is offered none of the skills"))
        elif reason := _why_not_tested(case, run, set(offered)):
            skipped.append((case, reason))
        else:
            planned += (GroupCase(case=case, group=group, watched=skills) for group, skills in offered.items())
    order = {group: index for index, group in enumerate(target.groups)}
    planned.sort(key=lambda one: order[one.group])
    plan = TriggerPlan(
        run=run,
        target=target,
        suite=suite,
        options=options,
        listings=listings,
        cases=tuple(planned),
        skipped=tuple(skipped),
        mid_session=run.options.mid_session,
    )
    plan.check_sandbox()
    return plan


def _with_components(target: Target, cases: Sequence[TriggerCase]) -> Target:
    """Count as skills the commands and agents that a case names, and all of those that have no skill beside them."""
    named = dict.fromkeys(case.skill for case in cases if isinstance(case.skill, Component))
    named |= dict.fromkeys(
        one for group in target.groups if not group.skills for one in group.components if one in target.components
    )
    return replace(target, skills=tuple(dict.fromkeys((*target.skills, *named)))) if named else target


def _scope(case: TriggerCase) -> frozenset[Skill]:
    return frozenset([case.skill]) if case.skill else case.scope


def _why_not_offered(skill: Skill, listing: Listing | None = None, has_files: bool = False) -> str | None:
    if problem := why_undelivered(skill):
        return f"{skill.name} does not load: {problem}"
    if skill.unscanned:
        return f"{skill.name} is not listed: {skill.unscanned}. Link or move it into .claude/skills"
    if not skill.model_invocable:
        return f"{skill.name} has disable-model-invocation, so the model cannot choose it"
    if listing and listing.reach(skill) == "unlisted" and not (listing.seen and listing.seen.plugin_errors):
        if not skill.front.fields.get("paths"):
            return f"Claude Code does not list {skill.name}"
        if not has_files:
            return f"Claude Code does not list {skill.name} until a file in its `paths` is read; give the case `files`"
    return None


def _why_not_tested(case: TriggerCase, run: Run, groups: set[Group]) -> str | None:
    if command := SLASH_COMMAND.match(case.prompt):
        name = command[1]
        skills = (skill for group in groups for skill in group.skills)
        commands = (file.stem for group in groups for file in group.component_files("commands"))
        if (
            ":" in name.strip(":")
            or (run.claude and name in run.claude.commands)
            or any(name in (skill.name, skill.folder.name) for skill in skills)
            or name in commands
        ):
            return "a slash command runs without the model's choice, so it tests no description"
    return why_not_allowed(case.flags, run.options) or why_not_sent(case.prompt, case.scene, run)


def _cases_taken_before(run: Run, target: Target) -> Iterable[TriggerCase]:
    """Return the cases that a chosen skill was last seen to take from a sibling which is not chosen."""
    chosen = set(target.skills)
    misrouted = known_misrouted(run, target) if len(chosen) < len(target.group_of) else {}
    taken = (case for skill in target.skills for case in misrouted.get(skill, ()) if case.skill not in chosen)
    return {(case.skill, case.situation): case for case in taken}.values()
