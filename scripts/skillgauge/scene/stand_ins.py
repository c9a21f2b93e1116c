"""Stand-in commands: scripts that come first on the shell's PATH, give fixed answers, and note each call."""

import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from shlex import quote

from skillgauge.records.scene import CommandAnswer
from skillgauge.records.transcript import NO_STAND_IN, Answered, AnyEvent, Called

_NOT_FOUND = 127


class StandIns:
    """`start_script` is for Claude Code's shell alone, so that its own calls of a program such as git stay real.

    It also takes the `withheld` variables from that shell, for a machine on which no sandbox does so.
    """

    def __init__(self, folder: Path, commands: Mapping[str, Sequence[CommandAnswer]], withheld: Sequence[str]) -> None:
        self.folder, self.start_script = folder, folder / "start.sh"
        self._commands, self._log, self._calls_read = commands, folder / "calls", 0
        (folder / "bin").mkdir(parents=True)
        self._log.touch()
        for name, answers in commands.items():
            (folder / "bin" / name).write_text(_script(name, answers, self._log), encoding="utf-8")
            (folder / "bin" / name).chmod(0o755)
        # A function or an alias, the user's or Claude Code's, would win over PATH.
        forgotten = (f"{undo} {name} 2>/dev/null || :" for name in commands for undo in ("unset -f", "unalias"))
        path = f'export PATH={quote(str(folder / "bin"))}:"$PATH"'
        names = " ".join(name for name in withheld if name.isidentifier() and name.isascii())
        unset = f'[ -n "$SANDBOX_RUNTIME" ] || unset {names}'
        self.start_script.write_text("\n".join((*forgotten, path, unset, "")), encoding="utf-8")

    def new_calls(self) -> list[AnyEvent]:
        """Return each call since the last look, as a call of a tool with the command's name."""
        lines = self._log.read_bytes().decode(errors="replace").split("\0")[self._calls_read : -1]
        self._calls_read += len(lines)
        events: list[AnyEvent] = []
        for line in lines:
            name, call_id = line.partition(" ")[0], uuid.uuid4().hex
            answer = next((answer for answer in self._commands.get(name, ()) if answer.match in line), None)
            text = answer.stdout + answer.stderr if answer else NO_STAND_IN
            events.append(Called(id=call_id, tool=name, input={"command": line.strip()}, model=""))
            events.append(Answered(id=call_id, text=text, failed=not answer or answer.exit != 0))
        return events


def _script(name: str, answers: Sequence[CommandAnswer], log: Path) -> str:
    unmatched = CommandAnswer(stderr=f"{name}: {NO_STAND_IN}\n", exit=_NOT_FOUND)
    branches = (
        f"*{quote(answer.match)}*) printf %s {quote(answer.stdout)}; "
        f"printf %s {quote(answer.stderr)} >&2; exit {answer.exit};;"
        for answer in (*answers, unmatched)
    )
    lines = (f'line="{name} $*"', f"""printf '%s\\000' "$line" >>{quote(str(log))}""", 'case "$line" in', *branches)
    return "\n".join(("#!/bin/sh", *lines, "esac\n"))
