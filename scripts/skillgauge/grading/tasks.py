"""Task cases as trials, and finished trials as runs to grade."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from skillgauge.cases.case import TaskCase
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Group, Target
from skillgauge.checks.output import Output
from skillgauge.experiment.experiment import Attempt, Case, Experiment, Grader, Repeats, Row
from skillgauge.experiment.judge import Judge
from skillgauge.experiment.plan import trials_key
from skillgauge.experiment.run import Run, model_setup
from skillgauge.experiment.scheduler import Steps
from skillgauge.experiment.simulator import simulator_for
from skillgauge.experiment.trials import sandboxed
from skillgauge.grading.grader import grade, grading_estimates
from skillgauge.grading.hindrances import NO_INLINE_SHELL, foreseen, hindrances_of
from skillgauge.grading.options import TaskOptions
from skillgauge.grading.task_run import TaskRun
from skillgauge.hosts.arm import baseline_arm, task_arm
from skillgauge.hosts.spec import Arm, Setup, TrialSpec
from skillgauge.records.common import Estimate
from skillgauge.records.model_names import are_different_models
from skillgauge.records.outcome import STOPPED, Measured, Outcome, Unmeasured
from skillgauge.records.tasks import RefusalRow, TaskCaseRef, TaskFacts, TaskRunRow
from skillgauge.records.transcript import Answered, Called, Said, Transcript, Trial, conversation
from skillgauge.records.verdicts import CaseRef
from skillgauge.scene.mocks import mocked_tools
from skillgauge.scene.sandbox import answers_lie_in
from skillgauge.scene.staging import staged, why_not_allowed, without_installed
from skillgauge.settings.digest import digest
from skillgauge.store.outputs import TRANSCRIPT, WORKSPACE, output_folder
from skillgauge.text.phrases import clipped

WITH, WITHOUT = "with_skill", "without_skill"
_MAX_TURNS = 40
_TIMEOUT_S = 900


class TaskGrader(Grader[TaskCase, TaskRunRow]):
    """Grades each run on its case's checks."""

    def __init__(self, judge: Judge) -> None:
        self.judge = judge

    def grade(self, case: Case[TaskCase], attempts: Sequence[Attempt]) -> Steps[Sequence[Row[TaskRunRow]]]:
        runs = [read_task(case.source, spec, outcome) for _, spec, outcome in attempts]
        graded = yield from grade(self.judge, runs)
        return [
            replace(row, arm=attempt.arm, ordinal=attempt.spec.ordinal)
            for row, attempt in zip(graded, attempts, strict=True)
        ]

    def estimate(self, case: Case[TaskCase], trials: Mapping[TrialSpec, Measured[Trial] | None]) -> list[Estimate]:
        return grading_estimates(
            self.judge, [read_task(case.source, spec, saved or STOPPED) for spec, saved in trials.items()]
        )


def why_not_run(case: TaskCase, run: Run, options: TaskOptions) -> str | None:
    if problem := run.why_undelivered(case.skill):
        return f"{case.skill.name} does not load: {problem}"
    if case.skill.unscanned and run.is_on_claude and not options.force_skill:
        state = "published" if case.skill.is_unpublished else "listed"
        return f"{case.skill.name} is not {state}: {case.skill.unscanned}; --force-skill loads it anyway"
    unsupported = run.connection.why_unsupported(case.prompt, case.scene) if run.connection else None
    return why_not_allowed(case.flags, options.allow_tools, trust=run.options.trust) or unsupported


def mounted(run: Run, skill: Skill, group: Group, withheld: Collection[Path], options: TaskOptions) -> Arm:
    """Return the arm that has a skill, as the run's flags ask for it."""
    trust = run.options.trust and run.host.runs_hooks
    return task_arm(run.scratch, skill, group, withheld, force=options.force_skill, trust=trust)


def with_and_without(
    run: Run, target: Target, skill: Skill, case_files: Sequence[Path], options: TaskOptions, *, is_run: bool = True
) -> dict[str, Arm]:
    """Return a skill's two arms. To check that the model is offered it takes a start of the host, if it `is_run`."""
    group = target.group_of[skill]
    arm = mounted(run, skill, group, case_files, options)
    arm = offered(run, arm) if is_run else arm
    return {WITH: arm, WITHOUT: replace(baseline_arm(run.scratch, skill, group, case_files), load_error=arm.load_error)}


def offered(run: Run, arm: Arm) -> Arm:
    """Return a task's arm, with a `load_error` unless the model is offered its skill or is handed it."""
    if not (run.connection and (skill := arm.skill)):
        return arm
    listing = run.connection.listing_of(Group(root=skill.folder, skills=(skill,), plugin=skill.plugin), arm)
    is_listed_later = run.is_on_claude and skill.front.text("paths")
    if listing.reach(skill) == "unlisted" and not (arm.is_forced or is_listed_later or listing.arm.load_error):
        return replace(arm, load_error=f"{listing.not_listed(run.host.title, skill)}; --force-skill loads it anyway")
    return listing.arm


def task_case(run: Run, case: TaskCase, arms: Mapping[str, Arm], options: TaskOptions, runs: int = 1) -> Case[TaskCase]:
    """Turn a task into a case. Of its checks, only `command` ones are in the key, so others rerun nothing."""
    scene = staged(case.scene, [arm.skill for arm in arms.values() if arm.skill], run.options.project, run.options.user)
    scene = without_installed(scene, case.skill)
    setup = Setup(
        host=model_setup(run.connection, run.options.scope),
        tools="workspace",
        granted=tuple(sorted(options.allow_tools)),
        max_turns=options.max_turns or case.max_turns or _MAX_TURNS,
        timeout_s=run.options.timeout_s or case.timeout_s or _TIMEOUT_S,
        hidden=answers_lie_in(case.skill, case.file),
        simulator=simulator_for(scene, run),
        check_commands=case.check_commands,
    )
    specs = {
        name: sandboxed(run, TrialSpec(prompt=case.prompt, scene=scene, arm=arm, setup=setup))
        for name, arm in arms.items()
    }
    run.warnings |= dict.fromkeys(warning for spec in specs.values() for warning in foreseen(spec))
    ref = CaseRef(
        kind="task",
        key=case.name,
        owners=frozenset([str(case.skill.folder)]),
        name=case.name,
        prompt=case.prompt,
        file=case.file,
        flags=_trial_flags(run, options),
    )
    return Case(
        source=case,
        arms=specs,
        repeats=Repeats.fixed(runs),
        skill=case.skill,
        concerns=frozenset([case.skill]),
        ref=ref,
    )


def _trial_flags(run: Run, options: TaskOptions) -> str:
    given = {
        "--force-skill": options.force_skill,
        f"--max-turns {options.max_turns}": options.max_turns,
        "--trust": run.options.trust,
        "--user": run.options.user,
        **{f"--allow-tools {tool}": True for tool in sorted(options.allow_tools)},
    }
    return " ".join(flag for flag, is_given in given.items() if is_given)


def tasks_key(experiment: Experiment[Any, Any], *settings: object) -> str:
    """Return the `shard_key` of an experiment on task cases."""
    checks = [(case.source.name, repr(case.source.checks)) for case in experiment.cases]
    return digest(trials_key(experiment), checks, experiment.run.options.judging.model, settings)


def about(case: TaskCase) -> TaskCaseRef:
    return {"name": case.name, "prompt": case.prompt, "source": f"{case.file}:{case.line}"}


def read_task(case: TaskCase, spec: TrialSpec, outcome: Outcome[Trial]) -> TaskRun:
    if isinstance(outcome, Unmeasured):
        return TaskRun(prompt=case.prompt, checks=case.checks, output=outcome)
    arm, transcript, saved = spec.arm, outcome.data.transcript, outcome.data.output
    assert saved is not None
    folder, calls = output_folder(saved.name), transcript.calls
    loaded = arm.is_forced or bool(load_calls(transcript, arm)) if arm.skill else None
    refused = [
        RefusalRow(tool=call["name"], input=clipped(json.dumps(call["input"], ensure_ascii=False), 200))
        for call in calls
        if call["refused"]
    ]
    hindrances = hindrances_of(spec, outcome.data, loaded=bool(loaded))
    if NO_INLINE_SHELL in hindrances:
        refused.append(RefusalRow(tool="inline shell", input="in SKILL.md"))
    facts = TaskFacts(
        seconds=transcript.usage.seconds,
        tokens=transcript.usage.tokens,
        cost_usd=transcript.usage.cost_usd,
        model=transcript.model,
        loaded=loaded,
        sandboxed=transcript.sandboxed,
        reused=outcome.saved_at is not None,
        hit_turn_limit=transcript.ending == "turn-limit",
        refused=refused,
        hindrances=hindrances,
        reply=None,
        folder=None,
        files=[],
        transcript=str(folder / TRANSCRIPT),
    )
    output = Output(
        folder=folder / WORKSPACE,
        reply=transcript.reply,
        calls=calls,
        created=saved.created,
        changed=saved.changed,
        history=spec.scene.earlier_lines,
        conversation=conversation(transcript.events),
        exchanges=transcript.exchanges,
        mocked=mocked_tools(spec.scene),
        checked=outcome.data.checked,
        aborted=transcript.aborted,
    )
    if output.history:
        facts["history"] = list(output.history)
    if earlier_calls := spec.scene.earlier_calls:
        facts["history_calls"] = earlier_calls
    if output.is_dialogue:
        facts["conversation"] = list(output.conversation)
    if skill_model := _skill_model(transcript, spec):
        facts["skill_model"] = skill_model
    if outcome.data.ran_unconfined:
        facts["ran_unconfined"] = True
    return TaskRun(prompt=case.prompt, checks=case.checks, output=output, facts=facts)


def _skill_model(transcript: Transcript, spec: TrialSpec) -> str | None:
    """Return the model that ran the skill, if the skill chose it: a fork or a slash command may name its own."""
    if not (skill := spec.arm.skill):
        return None
    answers = [event for event in transcript.events if isinstance(event, Said | Called)]
    loads = load_calls(transcript, spec.arm)
    forked = next((answer.model for answer in answers if answer.subagent in loads), None)
    if forked and skill.front.text("model") not in ("", "inherit"):
        return forked
    model = forked or transcript.model
    return model if are_different_models(spec.setup.host.model, model) else None


def load_calls(transcript: Transcript, arm: Arm) -> set[str]:
    """Return the ids of the calls that loaded an arm's skill."""
    assert arm.skill is not None
    names = {*arm.skill.call_names, arm.skill.name, arm.folder_of(arm.skill).name}
    failed = {event.id for event in transcript.events if isinstance(event, Answered) and event.failed}
    return {load.id for load in transcript.loads if load.name in names} - failed
