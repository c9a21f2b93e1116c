"""Which cases run where, which are skipped and why, and what it should cost."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from skillgauge.cases.case import Suite, TriggerCase
from skillgauge.catalog.installed import installed_groups
from skillgauge.catalog.skill import Group, Skill, Target
from skillgauge.claude.identity import Identity
from skillgauge.claude.outcome import STOPPED, Outcome, Unmeasured
from skillgauge.claude.probe import REFUSALS, probe
from skillgauge.claude.session import Launch
from skillgauge.runner.budget import Estimate
from skillgauge.runner.run import Call, Run
from skillgauge.runner.stage import Stage, stage_groups
from skillgauge.settings.digest import digest
from skillgauge.stats.rates import reaches
from skillgauge.stats.repeats import USUAL_TRIALS
from skillgauge.store.database import Store
from skillgauge.trigger.options import TriggerOptions
from skillgauge.trigger.thefts import known_thefts

_SLASH_COMMAND = re.compile(r"\s*/([\w:.-]+)(?:\s|$)")
_FILE_MENTION = re.compile(r"(?:^|\s)@\S")
# Tools and the system prompt are four fifths of a request, and the API caches them across prompts.
_CACHED_SHARE = 0.8
_OUTPUT_TOKENS = 400
_TIMEOUT_S = 120


@dataclass(frozen=True, kw_only=True, eq=False)
class Probe:
    """A case in one group. `watched` are the skills whose firing decides it."""

    case: TriggerCase
    group: Group
    watched: frozenset[Skill]


@dataclass(frozen=True, kw_only=True)
class Plan:
    """A trigger run before its first trial. `stages` is empty when Claude Code does not start.

    `replayed` supplies every trial in place of the model, when shards are merged.
    """

    run: Run
    target: Target
    suite: Suite
    options: TriggerOptions
    stages: dict[Group, Stage]
    probes: tuple[Probe, ...]
    skipped: tuple[tuple[TriggerCase, str], ...]
    always_repeated: frozenset[Group] = frozenset()
    replayed: Callable[[Probe, int], Outcome] | None = None

    def certain_trials(self, one: Probe) -> int:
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

    def trial(self, one: Probe, ordinal: int) -> Outcome:
        if self.replayed is not None:
            return self.replayed(one, ordinal)
        return self.run.trial(self._call(one, ordinal), since_run=self.options.reuse_since_run)

    def _call(self, one: Probe, ordinal: int) -> Call:
        stage = self.stages.get(one.group)
        if stage is None:
            return Call(key="", estimate_usd=0, make=lambda: self.run.halted or STOPPED)
        names = sorted(name for skill in one.watched for name in stage.names_of(skill))
        launch = self._launches[one.group]

        def make() -> Outcome:
            if stage.seen and stage.seen.plugin_errors:
                return Unmeasured(cause="unusable", detail=f"{one.group.name}: {stage.seen.plugin_errors[0]}")
            with self.run.sessions.borrow(launch) as session:
                self.run.wait_out_limit()
                return self.run.halted or probe(
                    session,
                    one.case.prompt,
                    names,
                    self.run.options.timeout_s or _TIMEOUT_S,
                    stage.prices,
                    self.run.back_off,
                )

        return Call(
            key=digest(self._stage_keys[one.group], one.case.prompt, names),
            ordinal=ordinal,
            estimate_usd=_trial_cost_usd(stage, _CACHED_SHARE),
            make=make,
        )

    def estimate(self) -> Estimate:
        """Count the usual two trials a case, less those that are saved."""
        calls, reused, cost_usd, cold = 0, 0, 0.0, set[Group]()
        for one in self.probes:
            wanted = [self._call(one, ordinal) for ordinal in range(self.options.runs or USUAL_TRIALS)]
            unsaved = [
                call for call in wanted if not self.run.saved(call.key, call.ordinal, self.options.reuse_since_run)
            ]
            reused += len(wanted) - len(unsaved)
            if unsaved and (unsaved[0].ordinal < self.certain_trials(one)):
                calls += len(unsaved)
                cost_usd += sum(call.estimate_usd for call in unsaved)
                cold |= {one.group} & self.stages.keys()
        for stage in (self.stages[group] for group in cold):
            cost_usd += _trial_cost_usd(stage, 0) - _trial_cost_usd(stage, _CACHED_SHARE)
        return Estimate(what="trigger trials", calls=calls, cost_usd=cost_usd, reused=reused)

    @property
    def trial_cost_usd(self) -> float:
        return max((_trial_cost_usd(stage, _CACHED_SHARE) for stage in self.stages.values()), default=0.0)

    def only(self, skills: Iterable[Skill]) -> "Plan":
        """Return the plan for some of the skills, with the siblings' cases that they were last seen to take."""
        kept = set(skills)
        taken = {(case.skill, case.prompt) for skill in kept for case in self._thefts.get(skill, ())}
        probes = (one for one in self.probes if kept & one.watched or (one.case.skill, one.case.prompt) in taken)
        return replace(
            self,
            target=replace(self.target, skills=tuple(skill for skill in self.target.skills if skill in kept)),
            probes=tuple(probes),
        )

    @cached_property
    def _thefts(self) -> dict[Skill, list[TriggerCase]]:
        return known_thefts(self.run.store, self.target)

    @cached_property
    def _owners(self) -> set[Skill]:
        return {one.case.skill for one in self.probes if one.case.skill}

    @cached_property
    def _case_counts(self) -> Counter[Skill]:
        return Counter(skill for one in self.probes for skill in one.watched)

    @cached_property
    def _launches(self) -> dict[Group, Launch]:
        return {group: replace(stage.launch, max_turns=self.options.max_turns) for group, stage in self.stages.items()}

    @cached_property
    def _stage_keys(self) -> dict[Group, str]:
        """All that a trial depends on but its case. A skill's body is not in it: the model chooses without it."""
        shared = (self.run.setup, self.options.max_turns, REFUSALS)
        return {
            group: digest(shared, stage.seen.listing if stage.seen else stage.snapshot.key, stage.snapshot.agents_key)
            for group, stage in self.stages.items()
        }


def plan_triggers(run: Run, target: Target, suite: Suite, options: TriggerOptions, *, stage_all: bool = False) -> Plan:
    """Stage the groups that have cases, or with `stage_all` every group that has a skill to list."""
    listable = [skill for skill in target.skills if not _why_not_offered(skill)]
    cases = [*suite.triggers, *(() if options.shard else _cases_taken_before(run.store, target))]
    tested = {skill for case in cases for skill in ([case.skill] if case.skill else case.scope)}
    groups = list(dict.fromkeys(target.group_of[skill] for skill in listable if stage_all or skill in tested))
    company = installed_groups() if options.with_installed else None
    stages = stage_groups(run.claude, run.scratch, groups, company) if groups and run.claude else {}

    probes: list[Probe] = []
    skipped: list[tuple[TriggerCase, str]] = []
    for case in cases:
        skills = [case.skill] if case.skill else [skill for skill in target.skills if skill in case.scope]
        reasons = {skill: _why_not_offered(skill, stages.get(target.group_of[skill])) for skill in skills}
        offered = [skill for skill in skills if not reasons[skill]]
        if not offered:
            skipped.append((case, (case.skill and reasons[case.skill]) or "the model is offered none of the skills"))
        elif reason := _why_not_sent(case.prompt, run.claude, {target.group_of[skill] for skill in offered}):
            skipped.append((case, reason))
        else:
            probes += _probes(case, offered, target)
    order = {group: index for index, group in enumerate(target.groups)}
    probes.sort(key=lambda one: order[one.group])
    return Plan(
        run=run,
        target=target,
        suite=suite,
        options=options,
        stages=stages,
        probes=tuple(probes),
        skipped=tuple(skipped),
    )


def _probes(case: TriggerCase, skills: Sequence[Skill], target: Target) -> Iterator[Probe]:
    for group in dict.fromkeys(target.group_of[skill] for skill in skills):
        yield Probe(case=case, group=group, watched=frozenset(one for one in skills if target.group_of[one] is group))


def _why_not_offered(skill: Skill, stage: Stage | None = None) -> str | None:
    if skill.load_problem:
        return f"{skill.name} does not load: {skill.load_problem}"
    if not skill.model_invocable:
        return f"{skill.name} has disable-model-invocation, so the model cannot choose it"
    if stage and stage.reach(skill) == "unlisted" and not (stage.seen and stage.seen.plugin_errors):
        cause = ": with `paths`, it is listed only once a matching file is read" if skill.front.text("paths") else ""
        return f"Claude Code does not list {skill.name}{cause}"
    return None


def _why_not_sent(prompt: str, claude: Identity | None, groups: set[Group]) -> str | None:
    if command := _SLASH_COMMAND.match(prompt):
        name = command[1]
        skills = (skill for group in groups for skill in group.skills)
        commands = (file.stem for group in groups for file in group.component_files("commands"))
        if (
            ":" in name.strip(":")
            or (claude and name in claude.commands)
            or any(name in (skill.name, skill.folder.name) for skill in skills)
            or name in commands
        ):
            return "a slash command runs without the model's choice, so it tests no description"
    if claude and not claude.sends_prompts_verbatim and _FILE_MENTION.search(prompt):
        return f"Claude Code {claude.version} would inline the @file in the prompt; update it to test this case"
    return None


def _trial_cost_usd(stage: Stage, cached_share: float) -> float:
    tokens = stage.request_tokens
    return stage.prices.estimate(new=tokens * (1 - cached_share), cached=tokens * cached_share, output=_OUTPUT_TOKENS)


def _cases_taken_before(store: Store, target: Target) -> Iterable[TriggerCase]:
    """Return the cases that a chosen skill was last seen to take from a sibling which is not chosen."""
    chosen = set(target.skills)
    thefts = known_thefts(store, target) if len(chosen) < len(target.group_of) else {}
    taken = (case for skill in target.skills for case in thefts.get(skill, ()) if case.skill not in chosen)
    return {(case.skill, case.prompt): case for case in taken}.values()
