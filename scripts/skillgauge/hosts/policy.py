"""What a trial's model may do."""

import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from skillgauge.hosts.spec import WORDING, TrialSpec
from skillgauge.records.scene import is_settings
from skillgauge.records.transcript import GRANTABLE_TOOLS, READING_TOOLS
from skillgauge.scene.mocks import mocked_tools

# Takes a tool's name and input, and returns what the model reads in place of the result, or None to allow the call.
Policy = Callable[[str, Mapping[str, object]], str | None]

_WRITING_TOOLS = ("Write", "Edit", "NotebookEdit")
# A subagent's own calls come to the same policy.
_HARMLESS_TOOLS = (
    *("Skill", "Agent", "Task", "ToolSearch"),
    *("TodoWrite", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate"),
)


def refuse_all(tool: str, arguments: Mapping[str, object]) -> str:
    return WORDING["skill" if tool == "Skill" else "tool"]


def only_looking(workspace: Path | None, *, has_mocks: bool) -> Policy:
    """Return a trigger trial's policy: the model may read its workspace, and look up a mocked tool."""

    def refusal(tool: str, arguments: Mapping[str, object]) -> str | None:
        if workspace and tool in READING_TOOLS and _place(workspace, tool, arguments).is_relative_to(workspace):
            return None
        return None if has_mocks and tool == "ToolSearch" else refuse_all(tool, arguments)

    return refusal


def policy_of(spec: TrialSpec, workspace: Path | None, is_long_result: Callable[[Path], bool]) -> Policy:
    if workspace is None or spec.setup.tools != "workspace":
        return only_looking(workspace, has_mocks=bool(spec.scene.mocks))
    return Confinement(
        workspace=workspace,
        mount=spec.arm.root,
        granted=spec.setup.granted,
        mocked=mocked_tools(spec.scene),
        commands=spec.scene.commands,
        loads_skills=spec.has_output,
        runs_hooks=spec.arm.runs_hooks,
        is_long_result=is_long_result,
    ).refusal


@dataclass(frozen=True, kw_only=True)
class Confinement:
    """A task may work in `workspace` and read `mount`. `mocked` are tools that we answer.

    Without `loads_skills`, a call of a skill is noted and refused, as in a trigger trial. With `runs_hooks`, nothing
    may be written in .claude, where a new skill could bring a hook that our sandbox does not cover.
    `is_long_result` knows the files in which the host puts a tool's long result for the model to read.
    """

    workspace: Path
    mount: Path | None
    granted: Sequence[str]
    mocked: Collection[str] = ()
    commands: Collection[str] = ()
    loads_skills: bool = True
    runs_hooks: bool = False
    is_long_result: Callable[[Path], bool] = lambda place: False

    def refusal(self, tool: str, arguments: Mapping[str, object]) -> str | None:
        """Return why a call is refused, or None. A skill's own `allowed-tools` grants nothing here."""
        if tool == "Skill" and not self.loads_skills:
            return WORDING["skill"]
        if tool == "Bash" and (name := self._called_by_path(str(arguments.get("command")))):
            return WORDING["stand-in"].format(name=name)
        if tool in self.granted or tool in self.mocked or (tool in _HARMLESS_TOOLS and not arguments.get("isolation")):
            return None
        if tool not in (*READING_TOOLS, *_WRITING_TOOLS):
            return WORDING["not granted" if tool in GRANTABLE_TOOLS else "unknown"].format(tool=tool)
        place = _place(self.workspace, tool, arguments)
        if tool in _WRITING_TOOLS:
            # Claude Code would load settings written there.
            is_inside = place.is_relative_to(self.workspace) and not is_settings(
                place.relative_to(self.workspace).as_posix()
            )
            could_add_hook = self.runs_hooks and place.is_relative_to(self.workspace / ".claude")
            return None if is_inside and not could_add_hook else WORDING["writes outside"]
        if place.is_relative_to(self.workspace) or (self.mount and place.is_relative_to(self.mount)):
            return None
        return None if self.is_long_result(place) else WORDING["reads outside"]

    def _called_by_path(self, command: str) -> str | None:
        names = "|".join(map(re.escape, self.commands))
        found = names and re.search(rf"/s?bin/({names})(?![\w./-])", command)
        return found[1] if found else None


def _place(workspace: Path, tool: str, arguments: Mapping[str, object]) -> Path:
    path = arguments.get("file_path") or arguments.get("notebook_path") or arguments.get("path") or "."
    place = workspace / os.path.expanduser(str(path))
    if tool == "Glob":
        pattern = os.path.expanduser(str(arguments.get("pattern", "")))
        place = Path("/") if ".." in pattern.replace("{", "*").partition("*")[2] else place / pattern
    return Path(os.path.realpath(str(place).replace("\0", "")))
