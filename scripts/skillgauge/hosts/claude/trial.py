"""One trial in Claude Code, in a warm process where that behaves as a new one would."""

import re
import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from skillgauge.hosts.base import CallContext
from skillgauge.hosts.claude.capture import Traits
from skillgauge.hosts.claude.commands import with_commands
from skillgauge.hosts.claude.driver import DriverOptions, drive
from skillgauge.hosts.claude.identity import ClaudeIdentity
from skillgauge.hosts.claude.launch import in_workspace, logged_in_launch
from skillgauge.hosts.claude.pool import SessionPool
from skillgauge.hosts.claude.reuse import leaves_nothing, may_run_warm
from skillgauge.hosts.claude.session import Launch, Session
from skillgauge.hosts.policy import Policy, policy_of, refuse_all
from skillgauge.hosts.spec import WORDING, Arm, TrialSpec
from skillgauge.hosts.trial_folder import TrialFolder
from skillgauge.records.outcome import Measured, Outcome, SpoiltOpening, Unmeasured, holding
from skillgauge.records.transcript import Transcript, Trial
from skillgauge.scene.mocks import servers_of
from skillgauge.scene.stand_ins import StandIns
from skillgauge.scene.workspace import empty
from skillgauge.settings.digest import digest
from skillgauge.settings.paths import claude_config_folder


@dataclass
class ClaudeTrial:
    identity: ClaudeIdentity
    traits: Traits
    scratch: Path
    sessions: SessionPool
    spec: TrialSpec
    context: CallContext

    def run(self) -> Outcome[Trial]:
        spec, can_rewind = self.spec, self.traits.lists_after_rewind
        if spec.setup.tools == "refused" and not spec.scene.has_workspace:
            # A process that has read no file and run no tool is as new once it is rewound.
            return self._without_workspace(self._launch(spec.arm.project or self.scratch), warm=can_rewind)
        if spec.setup.tools == "workspace" and can_rewind and may_run_warm(spec):
            return self._in_warm_process()
        with tempfile.TemporaryDirectory(dir=self.scratch, ignore_cleanup_errors=True) as folder:
            if spec.setup.tools == "none":
                return self._without_workspace(replace(self._launch(Path(folder)), flags=("--tools=",)), warm=False)
            self.spec = replace(spec, arm=_own_copy(spec.arm, Path(folder, "arm")))
            return self._in_new_process(self._folder(Path(folder, "workspace")))

    def _without_workspace(self, launch: Launch, *, warm: bool) -> Outcome[Trial]:
        with self.sessions.borrow(launch, warm=warm, trials_per_opening=self.context.trials_per_opening) as session:
            outcome = self._converse(session, self._policy(None))
        return outcome if isinstance(outcome, Unmeasured) else holding(outcome, Trial(transcript=outcome.data))

    def _in_warm_process(self) -> Outcome[Trial]:
        """Run a trial in a reused process. It cannot change its folder, so that is refilled for each trial."""
        launch = self._in_workspace(replace(self._launch(self.scratch), own_workspace=True))
        with self.sessions.borrow(launch, warm=True, trials_per_opening=self.context.trials_per_opening) as session:
            folder = self._folder(session.folder)
            outcome = folder.finish(self._converse(session, self._policy(session.folder)), self.spec.arm.root)
            if isinstance(outcome, Measured) and leaves_nothing(self.spec, outcome.data):
                empty(session.folder)
            else:
                session.retire()
            return outcome

    def _in_new_process(self, folder: TrialFolder) -> Outcome[Trial]:
        spec, stand_ins = self.spec, None
        launch = self._in_workspace(self._launch(folder.workspace))
        if spec.has_shell or spec.arm.hooks:
            launch, stand_ins = with_commands(launch, spec, folder.shell)
        with self.sessions.borrow(launch, warm=False) as session:
            outcome = self._converse(session, self._policy(folder.workspace), stand_ins)
        return folder.finish(outcome, spec.arm.root)

    def _folder(self, workspace: Path) -> TrialFolder:
        environment = self.identity.setup.environment
        return TrialFolder(self.spec, workspace, self.scratch, environment, self.context.stopping)

    def _launch(self, folder: Path) -> Launch:
        spec = self.spec
        appended = "\n\n".join(filter(None, (spec.scene.instructions, _forced_skill(spec))))
        launch = logged_in_launch(self.identity, spec.arm, folder, self.scratch)
        return replace(
            launch,
            max_turns=spec.setup.max_turns,
            appended_prompt=appended,
            servers=servers_of(spec.scene),
            opening=spec.setup.opening,
        )

    def _in_workspace(self, launch: Launch) -> Launch:
        launch = in_workspace(launch, self.spec.scene)
        if self.spec.setup.tools != "workspace":
            return launch
        variables = {**self.spec.scene.environment, "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}
        return replace(launch, environment={**launch.environment, **variables})

    def _policy(self, workspace: Path | None) -> Policy:
        return policy_of(self.spec, workspace, _is_long_result)

    def _converse(self, session: Session, policy: Policy, stand_ins: StandIns | None = None) -> Outcome[Transcript]:
        spec, launch, command = self.spec, session.launch, _slash_command(self.spec.arm)
        options = DriverOptions(
            policy=policy,
            timeout_s=spec.setup.timeout_s,
            prices=self.traits.prices,
            context=self.context,
            stop_at=spec.setup.stop_at,
            history=spec.scene.history,
            as_command=bool(command),
            commands_run=stand_ins.new_calls if stand_ins else tuple,
            needs_sandbox=spec.has_shell and spec.setup.sandbox == "required",
        )
        # Trials share their tools and system prompt in the API's cache. After an opening they share the skill list too.
        listing = spec.arm.skills_key if spec.setup.opening else ""
        prefix_key = digest(launch.model, launch.flags, launch.system_prompt, launch.appended_prompt, listing)
        if halted := self.context.wait_turn(prefix_key):
            return halted
        if not spec.setup.opening or session.is_opened:
            return drive(session, command + spec.prompt, options)
        if isinstance(opening := self._open(session, options), Unmeasured):
            return opening
        outcome = drive(session, command + spec.prompt, options)
        return outcome if outcome.cost_usd is None else replace(outcome, cost_usd=outcome.cost_usd + opening.cost_usd)

    def _open(self, session: Session, options: DriverOptions) -> Outcome[Transcript]:
        """Hold the opening exchange. A refused call spoils it, since that would change what the model does next."""
        context = replace(self.context, simulator=None)
        plain = replace(
            options, policy=refuse_all, context=context, history=(), as_command=False, stops_at_any_call=True
        )
        outcome = drive(session, self.spec.setup.opening, plain)
        if isinstance(outcome, Measured) and not outcome.data.calls:
            session.keep_opening()
            return outcome
        if isinstance(outcome, Measured):
            what = next(iter(outcome.data.fired), outcome.data.calls[0]["name"])
            detail = f"the model called {what} in the opening exchange"
        elif outcome.cause == "unusable":
            detail = f"the opening exchange failed ({outcome.detail})"
        else:
            return outcome
        return SpoiltOpening(cause="unusable", detail=detail, cost_usd=outcome.cost_usd)


def _is_long_result(place: Path) -> bool:
    is_in_projects = place.is_relative_to(Path(claude_config_folder(), "projects").resolve())
    return is_in_projects and "tool-results" in place.parts and "-sg-" in str(place)


def _own_copy(arm: Arm, folder: Path) -> Arm:
    """Hooks may write in their plugin, and nothing of one trial may reach the next."""
    if not (arm.runs_hooks and arm.project):
        return arm
    shared = arm.project.parent
    shutil.copytree(shared, folder, symlinks=True)
    plugins = tuple(folder / plugin.relative_to(shared) for plugin in arm.plugins)
    return replace(arm, project=folder / arm.project.name, plugins=plugins)


def _slash_command(arm: Arm) -> str:
    """Return the command that forces a skill with inline shell, which only Claude Code can run."""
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
