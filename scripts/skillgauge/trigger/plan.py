"""A trigger run as an experiment: which cases run in which group, and which are skipped and why."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from skillgauge.cases.case import Suite, TriggerCase
from skillgauge.catalog.other_hosts import OTHER_HOSTS, is_manual_only
from skillgauge.catalog.skill import Component, Skill
from skillgauge.catalog.target import Group, Target
from skillgauge.experiment.experiment import AnyExperiment, Case, Experiment, Repeats, Skipped, Variation
from skillgauge.experiment.measure import Results
from skillgauge.experiment.run import Run, model_setup
from skillgauge.experiment.simulator import simulator_for
from skillgauge.experiment.trials import sandboxed
from skillgauge.hosts.listing import Listing
from skillgauge.hosts.spec import OPENING, Arm, Setup, TrialSpec
from skillgauge.records.trigger import Reach, reach_as_shown
from skillgauge.records.verdicts import CaseRef, trigger_key
from skillgauge.scene.sandbox import answers_lie_in
from skillgauge.scene.staging import staged, why_not_allowed
from skillgauge.stats.repeats import USUAL_TRIALS
from skillgauge.text.phrases import SLASH_COMMAND
from skillgauge.trigger.grader import TRIGGER_TRIALS, GroupCase, LeadByTwo, TriggerGrader
from skillgauge.trigger.misrouted import known_misrouted
from skillgauge.trigger.options import TriggerOptions
from skillgauge.trigger.verdict import CaseResult, TriggerTrial

_TIMEOUT_S = 120


@dataclass(frozen=True, kw_only=True)
class TriggerPlan:
    """A trigger run before its first trial. `listings` is empty when the host does not start."""

    target: Target
    suite: Suite
    options: TriggerOptions
    listings: dict[Group, Listing]
    skipped: Sequence[tuple[TriggerCase, str]]
    experiment: Experiment[GroupCase, TriggerTrial | None]

    @property
    def run(self) -> Run:
        return self.experiment.run

    def results(self, rows: Results) -> list[CaseResult]:
        return [case.source.result(its_rows) for case, its_rows in rows.of(self.experiment).items()]

    def reach(self, skill: Skill) -> Reach | None:
        if listing := self.listings.get(self.target.group_of[skill]):
            return reach_as_shown(listing.reach(skill), self.run.measured_with)
        return "unlisted" if self.run.is_on_claude and (skill.load_problem or skill.unscanned) else None

    def only(self, skills: Iterable[Skill]) -> "TriggerPlan":
        kept = set(skills)
        target = replace(self.target, skills=tuple(skill for skill in self.target.skills if skill in kept))
        return replace(self, target=target, experiment=self.experiment.only(kept))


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

    Shards do not `recall_misrouted` cases, since each machine's store would give them another plan.
    """
    cases = [*suite.triggers, *(_cases_taken_before(run, target) if recall_misrouted else ())]
    target = _with_components(target, cases)
    tested = frozenset().union(*set(map(_scope, cases)))
    listable = (skill for skill in target.skills if not _why_not_offered(run, skill) and (list_all or skill in tested))
    groups = list(dict.fromkeys(target.group_of[skill] for skill in listable))
    listings = {}
    if groups and run.connection:
        installed = run.host.installed_groups() if options.with_installed else None
        if installed == [] and not run.is_on_claude:
            run.warnings[f"no skill was found installed for {run.host.title}, so --with-installed adds none"] = None
        listings = run.connection.list_groups(groups, installed, only_to_read=list_all and not run.logged_in)
    planned, skipped = _by_group(run, target, cases, listings)
    experiment = _experiment(run, target, options, listings, planned)
    experiment = replace(experiment, skipped=[Skipped(case.skill, reason) for case, reason in skipped])
    return TriggerPlan(
        target=target, suite=suite, options=options, listings=listings, skipped=skipped, experiment=experiment
    )


def in_arm(plan: TriggerPlan, arm: Arm) -> TriggerPlan:
    """Return the plan of one group, with its trials in another copy of that group."""
    listings = {group: replace(listing, arm=arm) for group, listing in plan.listings.items()}
    planned = [case.source for case in plan.experiment.cases]
    return replace(
        plan, listings=listings, experiment=_experiment(plan.run, plan.target, plan.options, listings, planned)
    )


def cheaper_triggers(plan: TriggerPlan) -> dict[str, Variation]:
    """Return the flags that make trigger trials cheaper. They leave any other experiment as it is."""
    options = plan.run.options

    def once(experiment: AnyExperiment) -> AnyExperiment:
        return experiment.with_runs(1) if experiment.what == TRIGGER_TRIALS else experiment

    def other_kind(experiment: AnyExperiment) -> AnyExperiment:
        opening = "" if options.mid_session else OPENING
        opened = cache(lambda setup: replace(setup, opening=opening) if setup.stop_at else setup)
        arms = (
            {arm: replace(spec, setup=opened(spec.setup)) for arm, spec in case.arms.items()}
            for case in experiment.cases
        )
        return replace(
            experiment, cases=[replace(case, arms=its) for case, its in zip(experiment.cases, arms, strict=True)]
        )

    if options.mid_session:  # an opening saves nothing where each case has a workspace
        return {"--no-mid-session": other_kind, "--runs 1": once}
    if options.first_prompt_because or (plan.run.connection and not plan.run.connection.can_open):
        return {"--runs 1": once}
    ways: dict[str, Variation] = {"--mid-session": other_kind, "--runs 1": once}
    if plan.options.runs != 1:
        ways["--mid-session --runs 1"] = lambda experiment: other_kind(once(experiment))
    return ways


def _by_group(
    run: Run, target: Target, cases: Sequence[TriggerCase], listings: dict[Group, Listing]
) -> tuple[list[GroupCase], list[tuple[TriggerCase, str]]]:
    """Return each case in each group that it runs in, and the cases that run nowhere, with the reason."""
    chosen_in = cache(frozenset(target.skills).intersection)

    @cache  # all `none` cases of a file have one scope, which may hold thousands of skills
    def offered_in(scope: frozenset[Skill], has_files: bool) -> dict[Group, frozenset[Skill]]:
        offered = defaultdict(set)
        for skill in scope:
            if not _why_not_offered(run, skill, listings.get(target.group_of[skill]), has_files):
                offered[target.group_of[skill]].add(skill)
        return {group: frozenset(skills) for group, skills in offered.items()}

    planned, skipped = list[GroupCase](), list[tuple[TriggerCase, str]]()
    for case in cases:
        has_files = case.scene.has_workspace or bool(case.scene.problem) or run.options.project is not None
        if not (offered := offered_in(_scope(case) if case.skill else chosen_in(case.scope), has_files)):
            listing = listings.get(target.group_of[case.skill]) if case.skill else None
            reason = case.skill and _why_not_offered(run, case.skill, listing, has_files)
            skipped.append((case, reason or "the model is offered none of the skills"))
        elif reason := _why_not_tested(case, run, set(offered)):
            skipped.append((case, reason))
        else:
            planned += (GroupCase(case=case, group=group, watched=skills) for group, skills in offered.items())
    order = {group: place for place, group in enumerate(target.groups)}
    return sorted(planned, key=lambda grouped: order[grouped.group]), skipped


def _experiment(
    run: Run, target: Target, options: TriggerOptions, listings: dict[Group, Listing], planned: Sequence[GroupCase]
) -> Experiment[GroupCase, TriggerTrial | None]:
    shard = run.options.shard
    split = {grouped.group for grouped in set(planned) - set(shard.of(planned))} if shard else set()
    grader = TriggerGrader(run, options, listings, split)
    rule = LeadByTwo(grader, planned)
    takers = defaultdict(set)
    if run.options.fit or run.options.unattended:  # only they measure some skills before others
        for taker, cases in known_misrouted(run, target).items():
            for case in cases:
                takers[case.skill, case.situation].add(taker)

    @cache  # the `none` cases of a group share a set-up, whose key holds the name of every skill
    def setup_for(group: Group, watched: frozenset[Skill], alternatives: tuple[str, ...]) -> Setup:
        others = [skill for skill in group.skills if skill.listed_name in alternatives] if alternatives else []
        names = (
            (name for skill in (*watched, *others) for name in listings[group].names_of(skill))
            if group in listings
            else ()
        )
        return Setup(
            host=model_setup(run.connection, run.options.scope),
            tools="refused",
            max_turns=options.max_turns,
            stop_at=tuple(sorted({*names, *alternatives})),
            opening=OPENING if run.options.mid_session else "",
            timeout_s=run.options.timeout_s or _TIMEOUT_S,
        )

    chosen = frozenset(target.skills)
    owners_of = cache(lambda scope: frozenset(str(skill.folder) for skill in scope & chosen or scope))

    def as_case(grouped: GroupCase) -> Case[GroupCase]:
        case, group = grouped.case, grouped.group
        scene = staged(case.scene, group.skills, run.options.project)
        setup = setup_for(group, grouped.watched, case.alternatives)
        if scene.needs_simulator or scene.setup or scene.scaffold or options.allow_tools or run.host.always_granted:
            hidden = answers_lie_in(next(iter(grouped.watched)), case.file)
            setup = replace(setup, simulator=simulator_for(scene, run), hidden=hidden)
        arm = listings[group].arm if group in listings else Arm()
        spec = sandboxed(
            run, TrialSpec(prompt=case.prompt, scene=scene, arm=arm, setup=setup, should_fire=case.should_trigger)
        )
        if options.allow_tools:
            grader.follow_up(spec)  # so that a missing sandbox stops the run before it begins
        certain = (
            1 if options.shortcut and group not in split and rule.can_spare_a_case(grouped.watched) else USUAL_TRIALS
        )
        taken_by = takers.get((case.skill, case.situation))
        return Case(
            source=grouped,
            arms={"listed": spec},
            repeats=Repeats.fixed(options.runs) if options.runs else Repeats(certain, USUAL_TRIALS, USUAL_TRIALS + 1),
            first_ordinal=options.first_ordinal,
            skill=case.skill,
            concerns=grouped.watched | taken_by if taken_by else grouped.watched,
            ref=CaseRef(
                kind="trigger case",
                key=trigger_key(case.situation, should_trigger=case.should_trigger, is_none=not case.skill),
                owners=owners_of(_scope(case)),
                prompt=case.prompt,
                file=case.file,
                flags=_trial_flags(options),
            ),
        )

    rule.cases = [as_case(grouped) for grouped in planned]
    return Experiment(what=TRIGGER_TRIALS, run=run, cases=rule.cases, grader=grader, rule=rule)


def _trial_flags(options: TriggerOptions) -> str:
    flags = ["--with-installed"] if options.with_installed else []
    flags += [f"--max-turns {options.max_turns}"] if options.max_turns != TriggerOptions.max_turns else []
    return " ".join([*flags, *(f"--allow-tools {tool}" for tool in sorted(options.allow_tools))])


def _with_components(target: Target, cases: Sequence[TriggerCase]) -> Target:
    """Count as skills the commands and agents that a case names, and all of those that have no skill beside them."""
    named = dict.fromkeys(case.skill for case in cases if isinstance(case.skill, Component))
    named |= dict.fromkeys(
        component
        for group in target.groups
        if not group.skills
        for component in group.components
        if component in target.components
    )
    return replace(target, skills=tuple(dict.fromkeys((*target.skills, *named)))) if named else target


def _scope(case: TriggerCase) -> frozenset[Skill]:
    return frozenset([case.skill]) if case.skill else case.scope


def _why_not_offered(run: Run, skill: Skill, listing: Listing | None = None, has_files: bool = False) -> str | None:
    if problem := run.why_undelivered(skill):
        return f"{skill.name} does not load: {problem}"
    if (other := OTHER_HOSTS.get(run.options.host)) and is_manual_only(other, skill):
        return f"only users can start {skill.name} on {other.title}, so the model cannot choose it"
    if not run.is_on_claude:  # the rules below are Claude Code's, so only the host's own list can tell
        return listing.not_listed(run.host.title, skill) if listing and listing.reach(skill) == "unlisted" else None
    if skill.is_unpublished:
        return f"{skill.name} is not published: {skill.unscanned}"
    if skill.unscanned:
        return f"{skill.name} is not listed: {skill.unscanned}. Link it into .claude/skills"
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
            or (run.connection and name in run.connection.identity.commands)
            or any(name in (skill.name, skill.folder.name) for skill in skills)
            or name in commands
        ):
            return "a slash command runs without the model's choice, so it tests no description"
    unsupported = run.connection.why_unsupported(case.prompt, case.scene) if run.connection else None
    return why_not_allowed(case.flags, trust=run.options.trust) or unsupported


def _cases_taken_before(run: Run, target: Target) -> Iterable[TriggerCase]:
    """Return the cases that a chosen skill was last seen to take from a sibling which is not chosen."""
    chosen = set(target.skills)
    misrouted = known_misrouted(run, target) if len(chosen) < len(target.group_of) else {}
    taken = (case for skill in target.skills for case in misrouted.get(skill, ()) if case.skill not in chosen)
    return {(case.skill, case.situation): case for case in taken}.values()
