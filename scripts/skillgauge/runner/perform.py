"""One trial, from its spec to its transcript and the files that it left."""

import re
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import msgspec

from skillgauge.claude.driver import Policy, Steering, drive
from skillgauge.claude.session import Launch
from skillgauge.records.outcome import Measured, Outcome, Unmeasured, holding
from skillgauge.records.transcript import Transcript, Trial
from skillgauge.runner.launch import in_workspace, logged_in_launch
from skillgauge.runner.mocks import mocked_tools, servers_of
from skillgauge.runner.players import Cast
from skillgauge.runner.policy import WORDING, Confinement, only_looking, refuse_all
from skillgauge.runner.run import Run
from skillgauge.runner.spec import Arm, TrialSpec
from skillgauge.runner.stand_ins import StandIns
from skillgauge.runner.trusted import TrustedShell, sandbox_program
from skillgauge.runner.workspace import contents, fill, keep


def perform(run: Run, spec: TrialSpec) -> Outcome[Trial]:
    assert run.claude is not None
    scene, tools = spec.scene, spec.setup.tools
    if run.claude.unsafe and tools != "none":
        return Unmeasured(cause="setup", detail=run.claude.unsafe)
    if spec.arm.load_error:
        return Unmeasured(cause="unusable", detail=spec.arm.load_error)
    if tools == "refused" and not scene.has_workspace:
        launch = _launch(run, spec, spec.arm.project or run.scratch)
        return _as_trial(_drive(run, spec, launch, only_looking(None, has_mocks=bool(scene.mocks))))
    with tempfile.TemporaryDirectory(dir=run.scratch, ignore_cleanup_errors=True) as folder:
        if tools != "none":
            return _in_scene(run, spec, Path(folder))
        outcome = _drive(run, spec, replace(_launch(run, spec, Path(folder)), flags=("--tools=",)), refuse_all)
    if isinstance(outcome, Measured) and not outcome.data.reply:  # without tools, the text is all that a trial gives
        return Unmeasured(cause="unusable", detail="the model gave no text", cost_usd=outcome.cost_usd)
    return _as_trial(outcome)


def _in_scene(run: Run, spec: TrialSpec, folder: Path) -> Outcome[Trial]:
    scene = spec.scene
    shell = TrustedShell(
        workspace=folder / "workspace",
        home=folder / "home",
        variables=scene.environment,
        stopping=run.stopping,
        readable=[scene.scaffold.folder] if scene.scaffold else [],
    )
    fill(scene, shell)
    if spec.setup.tools == "refused":
        launch = in_workspace(_launch(run, spec, shell.workspace), scene)
        outcome = _as_trial(_drive(run, spec, launch, only_looking(shell.workspace, has_mocks=bool(scene.mocks))))
    else:
        outcome = _task(run, replace(spec, arm=_own_copy(spec.arm, folder / "arm")), shell)
    if isinstance(outcome, Measured) and (scene.setup or scene.scaffold or spec.setup.check_commands):
        return holding(outcome, msgspec.structs.replace(outcome.data, ran_unconfined=not sandbox_program()))
    return outcome


def _task(run: Run, spec: TrialSpec, shell: TrustedShell) -> Outcome[Trial]:
    workspace, scene, arm = shell.workspace, spec.scene, spec.arm
    stand_ins = StandIns(workspace.with_name("stand-ins"), scene.commands) if scene.commands else None
    bounds = Confinement(
        workspace=workspace,
        mount=arm.root,
        hidden=spec.setup.hidden,
        granted=spec.setup.granted,
        mocked=mocked_tools(scene),
        commands=scene.commands,
        stand_ins=stand_ins.folder if stand_ins else None,
    )
    launch = in_workspace(_launch(run, spec, workspace), scene)
    settings = {**launch.settings, "disableAllHooks": not (arm.hooks or arm.inline_shell)}
    settings |= {"disableSkillShellExecution": not arm.inline_shell}
    settings |= {"sandbox": bounds.sandbox} if "Bash" in bounds.granted or arm.inline_shell else {}
    environment = {**launch.environment, **scene.environment, "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}
    environment |= {"CLAUDE_ENV_FILE": str(stand_ins.start_script)} if stand_ins else {}
    environment |= {"CLAUDE_CODE_PLUGIN_CACHE_DIR": str(workspace.with_name("plugins"))} if arm.hooks else {}
    launch = replace(launch, settings=settings, environment=environment, inline_shell=bool(arm.inline_shell))
    before = contents(workspace)
    outcome = _drive(run, spec, launch, bounds.refusal, stand_ins)
    if isinstance(outcome, Unmeasured):
        return outcome
    trial = keep(workspace, before, arm.root, outcome.data)
    checked = {line: shell.run("bash", "-c", line) for line in spec.setup.check_commands}
    if run.stopping.is_set() and run.halted and checked:
        return replace(run.halted, cost_usd=outcome.cost_usd)
    return holding(outcome, msgspec.structs.replace(trial, checked=checked))


def _own_copy(arm: Arm, folder: Path) -> Arm:
    """Hooks may write in their plugin, and nothing of one trial may reach the next."""
    if not (arm.hooks and arm.project):
        return arm
    shared = arm.project.parent
    shutil.copytree(shared, folder, symlinks=True)
    plugins = tuple(folder / plugin.relative_to(shared) for plugin in arm.plugins)
    return replace(arm, project=folder / arm.project.name, plugins=plugins)


def _launch(run: Run, spec: TrialSpec, folder: Path) -> Launch:
    assert run.claude is not None
    appended = "\n\n".join(filter(None, (spec.scene.instructions, _forced_skill(spec))))
    launch = logged_in_launch(run.claude, spec.arm, folder)
    return replace(launch, max_turns=spec.setup.max_turns, appended_prompt=appended, servers=servers_of(spec.scene))


def _drive(
    run: Run, spec: TrialSpec, launch: Launch, policy: Policy, stand_ins: StandIns | None = None
) -> Outcome[Transcript]:
    cast, command = Cast(run, spec), _slash_command(spec.arm)
    steering = Steering(
        policy=policy,
        timeout_s=spec.setup.timeout_s,
        prices=run.prices,
        account=run,
        stop_at=spec.setup.stop_at,
        history=spec.scene.history,
        as_command=bool(command),
        user=cast.user,
        serve=cast.serve,
        commands_run=stand_ins.new_calls if stand_ins else tuple,
    )
    # A process that has read no file and run no tool is as new once it is rewound.
    is_warm = spec.setup.tools == "refused" and not spec.scene.has_workspace and run.traits.lists_after_rewind
    with run.sessions.borrow(launch, warm=is_warm) as session:
        run.wait_out_limit()
        return run.halted or drive(session, command + spec.prompt, steering)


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
