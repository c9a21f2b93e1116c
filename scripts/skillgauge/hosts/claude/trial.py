"""One trial, from its spec to its transcript and the files that it left."""

import re
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import msgspec

from skillgauge.experiment.budget import Claim
from skillgauge.experiment.run import Run
from skillgauge.experiment.simulator import Simulator
from skillgauge.hosts.claude.commands import with_commands
from skillgauge.hosts.claude.driver import DriverOptions, Policy, drive
from skillgauge.hosts.claude.launch import in_workspace, logged_in_launch
from skillgauge.hosts.claude.policy import WORDING, Confinement, only_looking, refuse_all
from skillgauge.hosts.claude.reuse import leaves_nothing, may_run_warm
from skillgauge.hosts.claude.session import Launch, Session
from skillgauge.hosts.spec import Arm, TrialSpec
from skillgauge.records.outcome import Measured, Outcome, Unmeasured, holding
from skillgauge.records.transcript import Transcript, Trial
from skillgauge.scene.mocks import mocked_tools, servers_of
from skillgauge.scene.sandbox import Rule, hiding_rules, sandbox_program
from skillgauge.scene.shell import TrustedShell
from skillgauge.scene.stand_ins import StandIns
from skillgauge.scene.workspace import contents, empty, fill, keep
from skillgauge.settings.digest import digest

_MOST_SPOILT_OPENINGS = 3


def perform(run: Run, spec: TrialSpec, claim: Claim) -> Outcome[Trial]:
    assert run.claude is not None
    scene, tools = spec.scene, spec.setup.tools
    if run.claude.unsafe and tools != "none":
        return Unmeasured(cause="setup", detail=run.claude.unsafe)
    if spec.arm.load_error:
        return Unmeasured(cause="unusable", detail=spec.arm.load_error)
    if tools == "refused" and not scene.has_workspace:
        launch = _launch(run, spec, spec.arm.project or run.scratch)
        return _as_trial(_drive(run, spec, claim, launch, only_looking(None, has_mocks=bool(scene.mocks))))
    if tools == "workspace" and run.traits.lists_after_rewind and may_run_warm(spec):
        return _warm_task(run, spec, claim)
    with tempfile.TemporaryDirectory(dir=run.scratch, ignore_cleanup_errors=True) as folder:
        if tools != "none":
            return _in_scene(run, spec, claim, Path(folder))
        outcome = _drive(run, spec, claim, replace(_launch(run, spec, Path(folder)), flags=("--tools=",)), refuse_all)
    if isinstance(outcome, Measured) and not outcome.data.reply:  # without tools, the text is all that a trial gives
        return Unmeasured(cause="unusable", detail="the model gave no text", cost_usd=outcome.cost_usd)
    return _as_trial(outcome)


def _in_scene(run: Run, spec: TrialSpec, claim: Claim, folder: Path) -> Outcome[Trial]:
    scene, shell = spec.scene, _shell(run, spec, folder / "workspace")
    fill(scene, shell)
    if spec.setup.tools == "refused":
        launch = in_workspace(_launch(run, spec, shell.workspace), scene)
        policy = only_looking(shell.workspace, has_mocks=bool(scene.mocks))
        outcome = _as_trial(_drive(run, spec, claim, launch, policy))
    else:
        outcome = _task(run, replace(spec, arm=_own_copy(spec.arm, folder / "arm")), claim, shell)
    if isinstance(outcome, Measured) and spec.runs_commands and not sandbox_program():
        return holding(outcome, msgspec.structs.replace(outcome.data, ran_unconfined=True))
    return outcome


def _shell(run: Run, spec: TrialSpec, workspace: Path) -> TrustedShell:
    assert run.claude is not None
    rules: list[Rule] = []
    if spec.runs_commands:
        rules += hiding_rules([*spec.setup.hidden, run.scratch], run.claude.setup.environment)
    return TrustedShell(
        workspace=workspace,
        home=workspace.with_name("home"),
        variables=spec.scene.environment,
        stopping=run.stopping,
        rules=rules,
    )


def _bounds(spec: TrialSpec, workspace: Path) -> Confinement:
    return Confinement(
        workspace=workspace,
        mount=spec.arm.root,
        granted=spec.setup.granted,
        mocked=mocked_tools(spec.scene),
        commands=spec.scene.commands,
        loads_skills=not spec.setup.stop_at,
        runs_hooks=spec.arm.runs_hooks,
    )


def _task_launch(spec: TrialSpec, launch: Launch) -> Launch:
    launch = in_workspace(launch, spec.scene)
    environment = {**launch.environment, **spec.scene.environment, "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}
    return replace(launch, environment=environment)


def _warm_task(run: Run, spec: TrialSpec, claim: Claim) -> Outcome[Trial]:
    """A process cannot change its folder, so it keeps one, which is filled and emptied for each task."""
    launch = _task_launch(spec, replace(_launch(run, spec, run.scratch), own_workspace=True))
    with run.sessions.borrow(launch, warm=True) as session:
        workspace = session.folder
        fill(spec.scene, _shell(run, spec, workspace))
        before = contents(workspace)
        outcome = _steer(run, spec, claim, session, _bounds(spec, workspace).refusal)
        if isinstance(outcome, Unmeasured):
            session.retire()
            return outcome
        trial = _finished(spec, workspace, before, outcome.data)
        if leaves_nothing(spec, trial):
            empty(workspace)
        else:
            session.retire()
        return holding(outcome, trial)


def _task(run: Run, spec: TrialSpec, claim: Claim, shell: TrustedShell) -> Outcome[Trial]:
    workspace = shell.workspace
    launch, stand_ins = _task_launch(spec, _launch(run, spec, workspace)), None
    if spec.has_shell or spec.arm.hooks:
        launch, stand_ins = with_commands(launch, spec, shell)
    before = contents(workspace)
    outcome = _drive(run, spec, claim, launch, _bounds(spec, workspace).refusal, stand_ins)
    if isinstance(outcome, Unmeasured):
        return outcome
    trial = _finished(spec, workspace, before, outcome.data)
    checked = {line: shell.run("bash", "-c", line) for line in spec.setup.check_commands}
    if run.stopping.is_set() and run.halted and checked:
        return replace(run.halted, cost_usd=outcome.cost_usd)
    return holding(outcome, msgspec.structs.replace(trial, checked=checked))


def _finished(spec: TrialSpec, workspace: Path, before: Mapping[str, str], transcript: Transcript) -> Trial:
    """A trial that waits for a skill to be called has no output to grade."""
    return Trial(transcript=transcript) if spec.setup.stop_at else keep(workspace, before, spec.arm.root, transcript)


def _own_copy(arm: Arm, folder: Path) -> Arm:
    """Hooks may write in their plugin, and nothing of one trial may reach the next."""
    if not (arm.runs_hooks and arm.project):
        return arm
    shared = arm.project.parent
    shutil.copytree(shared, folder, symlinks=True)
    plugins = tuple(folder / plugin.relative_to(shared) for plugin in arm.plugins)
    return replace(arm, project=folder / arm.project.name, plugins=plugins)


def _launch(run: Run, spec: TrialSpec, folder: Path) -> Launch:
    assert run.claude is not None
    appended = "\n\n".join(filter(None, (spec.scene.instructions, _forced_skill(spec))))
    launch = logged_in_launch(run.claude, spec.arm, folder, run.scratch)
    return replace(launch, max_turns=spec.setup.max_turns, appended_prompt=appended, servers=servers_of(spec.scene))


def _drive(
    run: Run, spec: TrialSpec, claim: Claim, launch: Launch, policy: Policy, stand_ins: StandIns | None = None
) -> Outcome[Transcript]:
    # A process that has read no file and run no tool is as new once it is rewound.
    is_warm = spec.setup.tools == "refused" and not spec.scene.has_workspace and run.traits.lists_after_rewind
    with run.sessions.borrow(launch, warm=is_warm) as session:
        return _steer(run, spec, claim, session, policy, stand_ins)


def _steer(
    run: Run, spec: TrialSpec, claim: Claim, session: Session, policy: Policy, stand_ins: StandIns | None = None
) -> Outcome[Transcript]:
    cast, command = Simulator(run, spec), _slash_command(spec.arm)
    options = DriverOptions(
        policy=policy,
        timeout_s=spec.setup.timeout_s,
        prices=run.prices,
        account=claim,
        back_off=run.back_off,
        note_overage=run.note_overage,
        needs_sandbox=spec.has_shell and spec.setup.sandbox == "required",
        stop_at=spec.setup.stop_at,
        history=spec.scene.history,
        as_command=bool(command),
        user=cast.user,
        serve=cast.serve,
        commands_run=stand_ins.new_calls if stand_ins else tuple,
    )
    prefix = _prefix_key(spec, session.launch)
    claim.follow_first(prefix)
    run.wait_out_limit()
    if run.halted or not spec.setup.opening or session.is_opened:
        return run.halted or drive(session, command + spec.prompt, options)
    spoilt = run.spoilt_openings.setdefault(prefix, [])
    if len(spoilt) >= _MOST_SPOILT_OPENINGS:  # no more are paid for
        return replace(spoilt[-1], cost_usd=0.0)
    opening = _open(session, spec.setup.opening, options)
    if isinstance(opening, Unmeasured):
        spoilt += [opening] if opening.cause == "unusable" else []
        return opening
    spoilt.clear()
    outcome = drive(session, command + spec.prompt, options)
    return outcome if outcome.cost_usd is None else replace(outcome, cost_usd=outcome.cost_usd + opening.cost_usd)


def _prefix_key(spec: TrialSpec, launch: Launch) -> str:
    """Trials share their tools and system prompt in the cache. After an opening they share the skill list too."""
    listing = spec.arm.skills_key if spec.setup.opening else ""
    return digest(launch.model, launch.flags, launch.system_prompt, launch.appended_prompt, listing)


def _open(session: Session, text: str, options: DriverOptions) -> Outcome[Transcript]:
    """A call that we refused in the opening would change what the model does next, so that is no opening."""
    plain = DriverOptions(
        policy=refuse_all,
        timeout_s=options.timeout_s,
        prices=options.prices,
        account=options.account,
        back_off=options.back_off,
        note_overage=options.note_overage,
        needs_sandbox=options.needs_sandbox,
        stops_at_any_call=True,
    )
    outcome = drive(session, text, plain)
    if isinstance(outcome, Measured) and (calls := outcome.data.calls):
        what = next(iter(outcome.data.fired), calls[0]["name"])
        detail = f"the model called {what} in the opening exchange; measure without --mid-session"
        return Unmeasured(cause="unusable", detail=detail, cost_usd=outcome.cost_usd)
    if isinstance(outcome, Measured):
        session.keep_opening()
    return outcome


def _as_trial(outcome: Outcome[Transcript]) -> Outcome[Trial]:
    return outcome if isinstance(outcome, Unmeasured) else holding(outcome, Trial(transcript=outcome.data))


def _slash_command(arm: Arm) -> str:
    """Only Claude Code can run a skill's inline shell, so such a skill is forced as a user would force it."""
    return f"/{arm.skill.listed_name} " if arm.skill and arm.is_forced and arm.inline_shell else ""


def _forced_skill(spec: TrialSpec) -> str:
    """Return the skill's body as Claude Code would hand it over, where the arm forces it."""
    arm = spec.arm
    if not (arm.skill and arm.is_forced) or _slash_command(arm):
        return ""
    folder = arm.folder_of(arm.skill)
    values = {"${CLAUDE_SKILL_DIR}": folder, "${CLAUDE_PLUGIN_ROOT}": arm.root, "$ARGUMENTS": spec.prompt}
    body = re.sub("|".join(map(re.escape, values)), lambda match: str(values[match[0]]), arm.skill.front.body)
    return WORDING["forced"].format(folder=folder, body=body)
