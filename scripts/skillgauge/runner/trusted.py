"""A case's commands, which only --trust runs: with no credentials, a scratch home, and any sandbox that works."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from skillgauge.claude.reaper import guarded
from skillgauge.records.transcript import CommandResult
from skillgauge.settings.paths import claude_config_folder, state_folder

TIMEOUT_S = 300
_KEPT_VARIABLES = ("PATH", "LANG", "LC_ALL", "TZ", "SSL_CERT_FILE", "SSL_CERT_DIR")
_KEPT_BYTES = 2000
_POLL_S = 0.01
_BUBBLEWRAP = ("bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--unshare-pid", "--proc", "/proc", "--die-with-parent")


@dataclass(frozen=True, kw_only=True)
class TrustedShell:
    """Commands may write in `workspace` and `home`, and read `readable` and all that lies outside the user's home."""

    workspace: Path
    home: Path
    variables: Mapping[str, str]
    stopping: threading.Event
    readable: Sequence[Path] = ()

    def run(self, *command: str) -> CommandResult:
        """Run a command, and end all that it started."""
        self.home.mkdir(exist_ok=True)
        kept = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        deadline = time.monotonic() + TIMEOUT_S
        with tempfile.TemporaryFile() as output:
            process = subprocess.Popen(
                [*self._sandbox(), *command],
                cwd=self.workspace,
                env={**kept, **self.variables, "HOME": str(self.home), "TMPDIR": str(self.home)},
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
            output.seek(max(0, output.seek(0, os.SEEK_END) - _KEPT_BYTES))
            text = output.read().decode(errors="replace").strip()
        return CommandResult(exit=code, output=text.replace(str(self.workspace), "."))

    def _sandbox(self) -> list[str]:
        """Of two rules for one path, the later holds."""
        home = Path.home().resolve()
        hidden = [folder for folder in (home, self.workspace.parent.parent) if folder != folder.parent]
        private = [Path(folder).resolve() for folder in (claude_config_folder(), state_folder())]
        rules = [
            *(("hide", folder) for folder in hidden),
            *(("read", folder) for folder in _programs_in(home)),
            *(("hide", folder) for folder in private),
            *(("read", folder.resolve()) for folder in self.readable),
            *(("write", folder) for folder in (self.workspace, self.home)),
        ]
        return list(sandbox_command(sandbox_program(), [(how, str(path)) for how, path in rules if path.is_dir()]))


@cache
def sandbox_program() -> str | None:
    """Return the sandbox that works here. In a container, bubblewrap is often installed and unable to start."""
    for program in filter(shutil.which, ("bwrap", "sandbox-exec")):
        if not subprocess.run([*sandbox_command(program, ()), "true"], capture_output=True, check=False).returncode:
            return program
    return None


def sandbox_command(program: str | None, rules: Sequence[tuple[str, str]]) -> Iterator[str]:
    if program == "bwrap":
        yield from _BUBBLEWRAP
        for how, path in rules:
            yield from ("--tmpfs", path) if how == "hide" else ("--bind" if how == "write" else "--ro-bind", path, path)
    elif program:
        verbs = {
            "hide": "deny file-read-data",
            "read": "allow file-read-data",
            "write": "allow file-read-data file-write*",
        }
        own = (f"({verbs[how]} (subpath {json.dumps(path, ensure_ascii=False)}))" for how, path in rules)
        base = '(version 1)(allow default)(deny file-write*)(allow file-write* (subpath "/dev"))'
        keychain = '(deny mach-lookup (global-name "com.apple.SecurityServer"))'
        yield from (program, "-p", "".join((base, keychain, *own)))


def _programs_in(home: Path) -> Iterator[Path]:
    """Yield the installations on PATH that lie in the home folder, such as pyenv's or a virtual environment."""
    for entry in os.environ.get("PATH", "").split(os.pathsep):
        folder = Path(entry).resolve()
        if os.path.isabs(entry) and home in folder.parents:
            yield folder if folder.parent == home else folder.parent
