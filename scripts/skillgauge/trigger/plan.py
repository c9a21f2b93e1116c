"""Which cases run where, which are skipped and why, and what it should cost."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from skillgauge.cases.case import Suite, TriggerCase
from skillgauge.catalog.inline_shell import why_undelivered
from skillgauge.catalog.installed import installed_groups
from skillgauge.catalog.skill import Component, Group, Skill, Target
from skillgauge.records.common import Estimate
from skillgauge.records.outcome import Outcome, Unmeasured, holding
from skillgauge.records.transcript import Trial
from skillgauge.records.trigger import Choice
from skillgauge.runner.budget import CostRange, estimate_from
from skillgauge.runner.costs import cold_cache_cost, guess_for, trial_cost
from skillgauge.runner.listing import SLASH_COMMAND, Listing, list_groups, why_not_sent
from skillgauge.runner.players import players_for
from skillgauge.runner.policy import OPENING
from skillgauge.runner.run import Run
from skillgauge.runner.spec import Arm, Host, Setup, TrialSpec, host_of
from skillgauge.runner.staging import staged, why_not_allowed
from skillgauge.runner.trials import run_trial, run_trials, saved_trial
from skillgauge.settings.phrases import UNCONFINED
from skillgauge.stats.rates import reaches
from skillgauge.stats.repeats import USUAL_TRIALS
from skillgauge.trigger.choice import choice_in
from skillgauge.trigger.options import TriggerOptions
from skillgauge.trigger.thefts import known_thefts

_TIMEOUT_S = 120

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

    `replayed` supplies every trial in place of the model, when shards are merged.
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

    def certain_trials(self, one: GroupCase) -> int:
        """Return how many trials a case gets whatever they show."""
        if self.options.runs:
            return self.options.runs
        owners = [skill for skill in one.watched if skill in self._owners] or one.watched
        counts = (self._case_counts[skill] for skill in owners)
        may_stop = (
            self.options.shortcut
            and one.group not in self.always_repeated
            and all(reaches(n - 1, n, self.options.threshold) for n in counts)
        )
        return 1 if may_stop else USUAL_TRIALS

    def trials(self, wanted: Sequence[tuple[GroupCase, int]]) -> list[Fired]:
        """Run cases, each with the ordinal of its trial, side by side."""
        if self.replayed is not None:
            return [self.replayed(*item) for item in wanted]
        specs = [self._spec(*item) for item in wanted]
        return list(map(self._fired, specs, (one for one, _ in wanted), run_trials(self.run, "Trigger trials", specs)))

    def trial(self, one: GroupCase, ordinal: int) -> Fired:
        if self.replayed is not None:
            return self.replayed(one, ordinal)
        spec = self._spec(one, ordinal)
        return self._fired(spec, one, run_trial(self.run, spec))

    def _fired(self, spec: TrialSpec, one: GroupCase, outcome: Outcome[Trial]) -> Fired:
        if isinstance(outcome, Unmeasured):
            return outcome
        if outcome.data.ran_unconfined:
            self.run.cautions[UNCONFINED] = None
        agents = {*spec.setup.stop_at, *(each.listed_name for each in one.group.components)}
        return holding(outcome, choice_in(outcome.data.transcript, agents))

    def _spec(self, one: GroupCase, ordinal: int) -> TrialSpec:
        listing, case = self.listings.get(one.group), one.case
        scene = staged(case.scene, self.run.options, one.group.skills)
        others = (
            [skill for skill in one.group.skills if skill.listed_name in case.alternatives] if case.alternatives else []
        )
        names = (name for skill in (*one.watched, *others) for name in listing.names_of(skill)) if listing else ()
        setup = Setup(
            host=self._host,
            tools="refused",
            max_turns=self.options.max_turns,
            stop_at=tuple(sorted({*names, *case.alternatives})),
            players=players_for(scene, self.run, self.options.judging),
            opening=OPENING if self.mid_session else "",
            timeout_s=self.run.options.timeout_s or _TIMEOUT_S,
        )
        arm = listing.arm if listing else Arm()
        return TrialSpec(
            prompt=case.prompt, scene=scene, arm=arm, setup=setup, ordinal=ordinal, should_fire=case.should_trigger
        )

    def estimate(self) -> Estimate:
        """Count the usual two trials a case, less those that are saved. A group's first trial fills the cache."""
        calls, reused, cost, cold = 0, 0, CostRange(), dict[Group, CostRange]()
        for one in self.cases:
            if one.case.scene.problem:
                continue
            spec, wanted = self._spec(one, 0), range(self.options.runs or USUAL_TRIALS)
            unsaved = [ordinal for ordinal in wanted if not saved_trial(self.run, replace(spec, ordinal=ordinal))]
            reused += len(wanted) - len(unsaved)
            if certain := sum(ordinal < self.certain_trials(one) for ordinal in unsaved):
                each, most = trial_cost(self.run, spec), len(unsaved) + (0 if self.options.runs else 1)
                cost += CostRange(certain * each.low_usd, len(unsaved) * each.usual_usd, most * each.high_usd)
                calls += len(unsaved)
                cold[one.group] = cold_cache_cost(self.run, spec)
        return estimate_from("trigger trials", calls, sum(cold.values(), cost), reused)

    @cached_property
    def trial_cost_usd(self) -> float:
        """The mean cost of a trial, without what past runs would correct, so that it is the same in a second run."""
        return sum(guess_for(self.run, self._spec(one, 0)).cost_usd for one in self.cases) / max(len(self.cases), 1)

    def only(self, skills: Iterable[Skill]) -> "TriggerPlan":
        """Return the plan for some of the skills, with the siblings' cases that they were last seen to take."""
        kept = set(skills)
        taken = {(case.skill, case.situation) for skill in kept for case in self._thefts.get(skill, ())}
        cases = (one for one in self.cases if kept & one.watched or (one.case.skill, one.case.situation) in taken)
        return replace(
            self,
            target=replace(self.target, skills=tuple(skill for skill in self.target.skills if skill in kept)),
            cases=tuple(cases),
        )

    @cached_property
    def _thefts(self) -> dict[Skill, list[TriggerCase]]:
        return known_thefts(self.run, self.target)

    @cached_property
    def _owners(self) -> set[Skill]:
        return {one.case.skill for one in self.cases if one.case.skill}

    @cached_property
    def _case_counts(self) -> Counter[Skill]:
        return Counter(skill for one in self.cases for skill in one.watched)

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
    recall_thefts: bool = True,
) -> TriggerPlan:
    """Mount the groups that have cases, or with `list_all` every group that has a skill to list.

    Shards do not `recall_thefts`, since each machine's store would give them another plan.
    """
    cases = [*suite.triggers, *(_cases_taken_before(run, target) if recall_thefts else ())]
    target = _with_components(target, cases)
    listable = [skill for skill in target.skills if not _why_not_offered(skill)]
    tested = {skill for case in cases for skill in ([case.skill] if case.skill else case.scope)}
    groups = list(dict.fromkeys(target.group_of[skill] for skill in listable if list_all or skill in tested))
    installed = installed_groups() if options.with_installed else None
    claude, only_to_read = run.claude, list_all and not run.logged_in
    listings = (
        list_groups(claude, run.scratch, groups, installed, only_to_read=only_to_read) if groups and claude else {}
    )

    planned: list[GroupCase] = []
    skipped: list[tuple[TriggerCase, str]] = []
    for case in cases:
        skills = [case.skill] if case.skill else [skill for skill in target.skills if skill in case.scope]
        has_files = case.scene.has_workspace or bool(case.scene.problem) or run.options.project is not None
        reasons = {one: _why_not_offered(one, listings.get(target.group_of[one]), has_files) for one in skills}
        offered = [skill for skill in skills if not reasons[skill]]
        if not offered:
            skipped.append((case, (case.skill and reasons[case.skill]) or "the model is offered none of the skills"))
        elif reason := _why_not_tested(case, run, {target.group_of[skill] for skill in offered}):
            skipped.append((case, reason))
        else:
            planned += _by_group(case, offered, target)
    order = {group: index for index, group in enumerate(target.groups)}
    planned.sort(key=lambda one: order[one.group])
    return TriggerPlan(
        run=run,
        target=target,
        suite=suite,
        options=options,
        listings=listings,
        cases=tuple(planned),
        skipped=tuple(skipped),
        mid_session=run.options.mid_session,
    )


def _with_components(target: Target, cases: Sequence[TriggerCase]) -> Target:
    """Count as skills the commands and agents that a case names, and all of those that have no skill beside them."""
    named = dict.fromkeys(case.skill for case in cases if isinstance(case.skill, Component))
    named |= dict.fromkeys(
        one for group in target.groups if not group.skills for one in group.components if one in target.components
    )
    return replace(target, skills=tuple(dict.fromkeys((*target.skills, *named)))) if named else target


def _by_group(case: TriggerCase, skills: Sequence[Skill], target: Target) -> Iterator[GroupCase]:
    for group in dict.fromkeys(target.group_of[skill] for skill in skills):
        yield GroupCase(
            case=case, group=group, watched=frozenset(one for one in skills if target.group_of[one] is group)
        )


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
    thefts = known_thefts(run, target) if len(chosen) < len(target.group_of) else {}
    taken = (case for skill in target.skills for case in thefts.get(skill, ()) if case.skill not in chosen)
    return {(case.skill, case.situation): case for case in taken}.values()
