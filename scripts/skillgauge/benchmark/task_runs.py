"""Task cases as trials, and finished trials as runs to grade."""

import json
from collections.abc import Mapping

from skillgauge.benchmark.options import TaskOptions
from skillgauge.cases.case import TaskCase
from skillgauge.catalog.inline_shell import why_undelivered
from skillgauge.catalog.skill import SKILL_FILE
from skillgauge.checks.output import Output
from skillgauge.experiment.judge import Judge
from skillgauge.experiment.run import Run
from skillgauge.experiment.simulator import simulator_for
from skillgauge.experiment.trials import run_trials, sandboxed, saved_trial
from skillgauge.grading.hindrances import NO_INLINE_SHELL, foreseen, hindrances_of
from skillgauge.grading.task_run import TaskRun
from skillgauge.hosts.claude.listing import why_not_sent
from skillgauge.hosts.spec import Arm, Setup, TrialSpec, host_of
from skillgauge.records.model_names import are_different_models
from skillgauge.records.outcome import STOPPED, Outcome, Unmeasured
from skillgauge.records.tasks import RefusalRow, TaskFacts
from skillgauge.records.transcript import Called, Said, ToolCall, Transcript, Trial, chosen_in, conversation
from skillgauge.scene.mocks import mocked_tools
from skillgauge.scene.sandbox import answers_lie_in
from skillgauge.scene.staging import staged, why_not_allowed
from skillgauge.scene.workspace import ARM_LABEL
from skillgauge.store.outputs import TRANSCRIPT, WORKSPACE, output_folder
from skillgauge.text.phrases import clipped

_MAX_TURNS = 40
_TIMEOUT_S = 900

# Each trial, in the order to run them, with the case that it is graded on.
TaskTrials = Mapping[TrialSpec, TaskCase]


def why_not_run(case: TaskCase, run: Run, options: TaskOptions) -> str | None:
    if problem := why_undelivered(case.skill):
        return f"{case.skill.name} does not load: {problem}"
    if case.skill.unscanned and not options.force_skill:
        return f"{case.skill.name} is not listed: {case.skill.unscanned}; --force-skill loads it anyway"
    return why_not_allowed(case.flags, run.options, options.allow_tools) or why_not_sent(case.prompt, case.scene, run)


def task_specs(
    judge: Judge, case: TaskCase, arms: list[Arm], options: TaskOptions, repeats: int = 1
) -> list[TrialSpec]:
    """Return a case's trials. Only its `command` checks are in them, so any other new check reruns nothing."""
    run = judge.run
    scene = staged(case.scene, run.options, [arm.skill for arm in arms if arm.skill], is_task=True)
    setup = Setup(
        host=host_of(run.claude),
        tools="workspace",
        granted=tuple(sorted(options.allow_tools)),
        max_turns=options.max_turns or case.max_turns or _MAX_TURNS,
        timeout_s=run.options.timeout_s or case.timeout_s or _TIMEOUT_S,
        hidden=answers_lie_in(case.skill, case.file),
        players=simulator_for(scene, run, judge.options),
        check_commands=case.check_commands,
    )
    specs = [
        sandboxed(run, TrialSpec(prompt=case.prompt, scene=scene, arm=arm, setup=setup, ordinal=n))
        for n in range(repeats)
        for arm in arms
    ]
    run.warnings |= dict.fromkeys(warning for spec in specs[: len(arms)] for warning in foreseen(spec))
    return specs


def run_tasks(run: Run, trials: TaskTrials) -> list[TaskRun]:
    outcomes = run_trials(run, "Task runs", list(trials))
    return [read_task(case, spec, one) for (spec, case), one in zip(trials.items(), outcomes, strict=True)]


def saved_tasks(run: Run, trials: TaskTrials) -> list[TaskRun]:
    """Return the runs as far as that needs no call, without those that will never be graded."""
    return [
        read_task(case, spec, saved_trial(run, spec) or STOPPED)
        for spec, case in trials.items()
        if not spec.scene.problem
    ]


def read_task(case: TaskCase, spec: TrialSpec, outcome: Outcome[Trial]) -> TaskRun:
    if isinstance(outcome, Unmeasured):
        return TaskRun(prompt=case.prompt, checks=case.checks, output=outcome)
    arm, transcript, saved = spec.arm, outcome.data.transcript, outcome.data.output
    assert saved is not None
    folder, calls = output_folder(saved.name), transcript.calls
    loaded = arm.is_forced or any(_loads(call, arm) for call in calls) if arm.skill else None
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
    names = {*skill.call_names, skill.name}
    loads = {answer.id for answer in answers if isinstance(answer, Called) and chosen_in(answer) in names}
    forked = next((answer.model for answer in answers if answer.subagent in loads), None)
    if forked and skill.front.text("model") not in ("", "inherit"):
        return forked
    model = forked or transcript.model
    return model if are_different_models(spec.setup.host.model, model) else None


def _loads(call: ToolCall, arm: Arm) -> bool:
    assert arm.skill and arm.root
    if call["failed"]:
        return False
    if call["name"] == "Skill":
        return str(call["input"].get("skill")).removeprefix("/") in {*arm.skill.call_names, arm.skill.name}
    return call["input"].get("file_path") == str(
        ARM_LABEL / arm.folder_of(arm.skill).relative_to(arm.root) / SKILL_FILE
    )
