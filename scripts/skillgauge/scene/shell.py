"""The commands that only --trust runs, a case's own and a plugin's hooks: in a sandbox, with no credentials."""

import math
import os
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from skillgauge.records.transcript import CommandResult
from skillgauge.scene.reaper import guarded
from skillgauge.scene.sandbox import Rule, sandbox_command, sandbox_program, withheld_variables

TIMEOUT_S = 300
_KEPT_BYTES = 2000
_POLL_S = 0.01


@dataclass(frozen=True, kw_only=True)
class TrustedShell:
    """Commands may write in `workspace` and in a scratch `home`, and read all that the `rules` do not hide."""

    workspace: Path
    home: Path
    variables: Mapping[str, str]
    stopping: threading.Event
    rules: Sequence[Rule] = ()
    is_offline: bool = False

    def environment(self, *, without: Collection[str] = ()) -> dict[str, str]:
        """Return a command's variables: those of ours that can hold no credential, less some, and the scene's."""
        kept = os.environ.keys() - {*withheld_variables(os.environ), *without}
        home = dict.fromkeys(("HOME", "TMPDIR"), str(self.home))
        return {**{name: os.environ[name] for name in kept}, **self.variables, **home}

    def run(self, *command: str, kept_bytes: int = _KEPT_BYTES, deadline: float = math.inf) -> CommandResult:
        """Run a command, and end all that it started. Only the end of a long output is kept."""
        deadline = min(deadline, time.monotonic() + TIMEOUT_S)
        with tempfile.TemporaryFile() as output:
            process = subprocess.Popen(
                [*self._sandbox(), *command],
                cwd=self.workspace,
                env=self.environment(),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            with guarded(process.pid):
                while (code := process.poll()) is None and time.monotonic() < deadline:
                    if self.stopping.wait(_POLL_S):
                        break
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            output.seek(max(0, output.seek(0, os.SEEK_END) - kept_bytes))
            text = output.read().decode(errors="replace").strip()
        return CommandResult(exit=code, output=text.replace(str(self.workspace), "."))

    def hook_wrapper(self, withheld: Sequence[str], start_script: Path, rules: Sequence[Rule]) -> Path:
        """Write the program that Claude Code puts before every hook's command line, and return its path.

        The model's shell comes through it too, already inside Claude Code's own sandbox.
        """
        home, sandbox = shlex.quote(str(self.home)), shlex.join(self._sandbox(*rules, ("write", start_script)))
        lines = (
            "#!/bin/sh",
            '[ -z "$SANDBOX_RUNTIME" ] || exec bash -c "$1"',
            f'[ -z "$CLAUDE_ENV_FILE" ] || CLAUDE_ENV_FILE={shlex.quote(str(start_script))}',
            f'export HOME={home} TMPDIR={home} PATH={shlex.quote(str(start_script.with_name("bin")))}:"$PATH"',
            f'exec env {shlex.join(f"-u{name}" for name in withheld)} {sandbox} bash -c "$1"',
        )
        wrapper = self.home.with_name("hook-wrapper")
        wrapper.write_text("\n".join(lines) + "\n", encoding="utf-8")
        wrapper.chmod(0o755)
        return wrapper

    def _sandbox(self, *more: Rule) -> list[str]:
        self.home.mkdir(exist_ok=True)
        rules: list[Rule] = [*self.rules, *more, ("write", self.workspace), ("write", self.home)]
        return list(sandbox_command(sandbox_program(), rules, is_offline=self.is_offline))
