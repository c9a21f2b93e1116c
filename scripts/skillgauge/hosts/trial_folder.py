"""The part of a trial that is the same on every host: filling its workspace, and keeping and checking what it left."""

import threading
from collections.abc import Mapping
from pathlib import Path

import msgspec

from skillgauge.hosts.spec import TrialSpec
from skillgauge.records.outcome import CallFailed, Outcome, Unmeasured, holding
from skillgauge.records.transcript import Transcript, Trial
from skillgauge.scene.sandbox import hiding_rules, sandbox_program
from skillgauge.scene.shell import TrustedShell
from skillgauge.scene.workspace import contents, fill, keep


class TrialFolder:
    """A `workspace` with the scene in it. Commands must not see the `scratch` folder, nor the host's `environment`."""

    def __init__(
        self, spec: TrialSpec, workspace: Path, scratch: Path, environment: Mapping[str, str], stopping: threading.Event
    ) -> None:
        self._spec, self.workspace = spec, workspace
        self.shell = TrustedShell(
            workspace=workspace,
            home=workspace.with_name("home"),
            variables=spec.scene.environment,
            stopping=stopping,
            rules=hiding_rules([*spec.setup.hidden, scratch], environment) if spec.runs_commands else (),
        )
        fill(spec.scene, self.shell)
        self._before = contents(workspace) if spec.has_output else {}

    def finish(self, outcome: Outcome[Transcript], mount: Path | None) -> Outcome[Trial]:
        """Save the workspace for grading, and run the `command` checks in it. `mount` is where the arm lay."""
        spec = self._spec
        if isinstance(outcome, Unmeasured):
            return outcome
        trial = (
            keep(self.workspace, self._before, mount, outcome.data)
            if spec.has_output
            else Trial(transcript=outcome.data)
        )
        checked = {line: self.shell.run("bash", "-c", line) for line in spec.setup.check_commands}
        if checked and self.shell.stopping.is_set():
            raise CallFailed("stopped", "the run was stopped", outcome.cost_usd)
        ran_unconfined = spec.runs_commands and not sandbox_program()
        return holding(outcome, msgspec.structs.replace(trial, checked=checked, ran_unconfined=ran_unconfined))
