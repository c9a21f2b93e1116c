"""What a trial's model may do, and our own words to it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from skillgauge.claude.user_setup import LOGIN_VARIABLES
from skillgauge.settings.paths import claude_config_folder

# All that we say to a trial's model, and so a part of every trial's key.
WORDING = {
    # A bare refusal would send the model looking for another way, and a skill picked as a way round is no trigger.
    "skill": "That skill counts as loaded, and has no further instructions here. Do not load another in its place.",
    "tool": "This call gives no output in this session. Do not retry it. Go on as you would have done after it.",
    "not granted": "{tool} is not allowed in this run. Do the task with the other tools.",
    "unknown": "{tool} is not available, and nobody is here to answer questions. Go on with your best judgement.",
    "writes outside": "Files may be written only in the working directory.",
    "reads outside": "That path is outside the working directory.",
    "forced": "Follow this skill, which is already loaded. Its files are in {folder}.\n\n{body}",
}
GRANTABLE_TOOLS = ("Bash", "WebFetch", "WebSearch")
_READING_TOOLS = ("Read", "Glob", "Grep")
_WRITING_TOOLS = ("Write", "Edit", "NotebookEdit")
# A subagent's own calls come to the same policy.
_HARMLESS_TOOLS = (
    *("Skill", "Agent", "Task", "ToolSearch"),
    *("TodoWrite", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate"),
)


def refuse_all(tool: str, arguments: Mapping[str, object]) -> str:
    return WORDING["skill" if tool == "Skill" else "tool"]


@dataclass(frozen=True, kw_only=True)
class Confinement:
    """A task may work in `workspace` and read `mount`. `hidden` is what a shell must not read, these two apart."""

    workspace: Path
    mount: Path | None
    hidden: Sequence[Path]
    granted: Sequence[str]

    def refusal(self, tool: str, arguments: Mapping[str, object]) -> str | None:
        """Return why a call is refused, or None. A skill's own `allowed-tools` grants nothing here."""
        if tool in self.granted or (tool in _HARMLESS_TOOLS and not arguments.get("isolation")):
            return None
        if tool not in (*_READING_TOOLS, *_WRITING_TOOLS):
            return WORDING["not granted" if tool in GRANTABLE_TOOLS else "unknown"].format(tool=tool)
        place = self._place(tool, arguments)
        if tool in _WRITING_TOOLS:
            # Claude Code would load settings written there.
            is_inside = place.is_relative_to(self.workspace) and not is_settings(place.relative_to(self.workspace))
            return None if is_inside else WORDING["writes outside"]
        spilled = Path(claude_config_folder(), "projects").resolve()  # where a long tool result is put
        is_own_result = place.is_relative_to(spilled) and "tool-results" in place.parts and "-sg-" in str(place)
        if place.is_relative_to(self.workspace) or (self.mount and place.is_relative_to(self.mount)) or is_own_result:
            return None
        return WORDING["reads outside"]

    @property
    def settings(self) -> dict[str, object]:
        """Claude Code's settings for a sandbox round the shell, if the task has one."""
        own = [str(folder) for folder in (self.workspace, self.mount) if folder]
        sandbox = {
            "enabled": True,
            "allowUnsandboxedCommands": False,
            "filesystem": {"denyRead": [str(path) for path in self.hidden], "allowRead": own, "denyWrite": own[1:]},
            "credentials": {"envVars": [{"name": name, "mode": "deny"} for name in LOGIN_VARIABLES]},
        }
        return {"sandbox": sandbox} if "Bash" in self.granted else {}

    def _place(self, tool: str, arguments: Mapping[str, object]) -> Path:
        path = arguments.get("file_path") or arguments.get("notebook_path") or arguments.get("path") or "."
        place = self.workspace / os.path.expanduser(str(path))
        if tool == "Glob":
            pattern = os.path.expanduser(str(arguments.get("pattern", "")))
            place = Path("/") if ".." in pattern.replace("{", "*").partition("*")[2] else place / pattern
        return Path(os.path.realpath(str(place).replace("\0", "")))


def is_settings(path: Path) -> bool:
    """Tell whether Claude Code takes a path in its working directory for configuration that can start a program."""
    parts = [part.lower() for part in path.parts]
    return ".git" in parts or (parts[:1] == [".claude"] and parts[-1].endswith(".json"))
