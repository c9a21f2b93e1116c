"""What a trial is: a prompt in a scene, an arm and a set-up. Its key covers every field not marked `UNKEYED`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from skillgauge.catalog.skill import Skill
from skillgauge.catalog.skill_files import mounted_folder
from skillgauge.records.scene import NO_SCENE, Scene
from skillgauge.settings.digest import digest
from skillgauge.settings.keys import KEYED_IF_SET, UNKEYED, keyed_as

# All that we say to a trial's model, and so a part of every trial's key.
WORDING = {
    # A bare refusal would send the model looking for another way, and a skill picked as a way round is no trigger.
    "skill": "That skill counts as loaded, and has no further instructions here. Do not load another in its place.",
    "tool": "This call gives no output in this session. Do not retry it. Go on as you would have done after it.",
    "not granted": "{tool} is not allowed in this run. Do the task with the other tools.",
    "unknown": "{tool} is not available, and nobody is here to answer questions. Go on with your best judgement.",
    "writes outside": "Files may be written only in the working directory.",
    "reads outside": "That path is outside the working directory.",
    "stand-in": "Call {name} by its name alone, with no path.",
    "forced": "Follow this skill, which is already loaded. Its files are in {folder}.\n\n{body}",
}
OPENING = "Hello. My request follows in the next message. For now, only say that you are ready."

SandboxNeed = Literal["", "required", "optional"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Arm:
    """What is mounted: a copy of skills, commands and agents, a text in place of the system prompt, or nothing.

    The two keys cover all of the copy that the model can see. Where agents are only listed, `whole_agents_key` covers
    their bodies too. `skill` is the one that a task is for; if it `is_forced`, it is loaded from the start. `hooks` and
    `inline_shell` are the commands that --trust lets run. The `listing_` pair is how the user has tuned the skill list.

    For estimates, `request_tokens` is the size of a first request, and `message_tokens` the part that is never cached.
    `withheld` files are missing from the copy on purpose, and those `left_out` could not be copied.
    `copies` has the folder of each skill's copy.
    """

    skills_key: str = ""
    agents_key: str = ""
    is_forced: bool = False
    hooks: tuple[str, ...] = ()
    inline_shell: tuple[str, ...] = ()
    system_prompt: str | None = None
    listing_environment: Mapping[str, str] = field(default_factory=dict)
    listing_settings: Mapping[str, object] = field(default_factory=dict)
    whole_agents_key: str = field(default="", metadata=UNKEYED)
    skill: Skill | None = field(default=None, metadata=UNKEYED)
    project: Path | None = field(default=None, metadata=UNKEYED)
    plugins: tuple[Path, ...] = field(default=(), metadata=UNKEYED)
    copies: Mapping[Skill, Path] = field(default_factory=dict, metadata=UNKEYED)
    request_tokens: int = field(default=15_000, metadata=UNKEYED)
    message_tokens: int = field(default=3000, metadata=UNKEYED)
    withheld: tuple[Path, ...] = field(default=(), metadata=UNKEYED)
    left_out: tuple[Path, ...] = field(default=(), metadata=UNKEYED)
    load_error: str | None = field(default=None, metadata=UNKEYED)

    @cached_property
    def with_agents_run(self) -> "Arm":
        """The same copy, for a trial in which its agents can start, and so their bodies matter."""
        return replace(self, agents_key=self.whole_agents_key)

    @property
    def runs_hooks(self) -> bool:
        """Inline shell needs a hook of ours, and hooks cannot be switched on one by one."""
        return bool(self.hooks or self.inline_shell)

    @property
    def root(self) -> Path | None:
        """The first plugin, or else the folder that holds .claude."""
        return self.plugins[0] if self.plugins else self.project

    @property
    def copied_files(self) -> dict[Skill, Path]:
        """The copy of each skill's SKILL.md."""
        return {skill: folder / skill.file_name for skill, folder in self.copies.items()}

    @property
    def skills_folders(self) -> list[str]:
        """The folders that hold the copies."""
        return sorted({str(folder.parent) for folder in self.copies.values()})

    def folder_of(self, skill: Skill) -> Path:
        """Return the copy of a skill of the first group."""
        home = self.plugins[0] if skill.plugin else Path(self.project or "", ".claude")
        return home / mounted_folder(skill)


@dataclass(frozen=True, kw_only=True, eq=False)
class ModelSetup:
    """The version of the host, and the model that answers. `scope` tells hosts apart, and is empty for Claude Code."""

    model: str = ""
    effort: str = ""
    endpoint: str = ""
    cli_version: str = ""
    scope: str = field(default="", metadata=KEYED_IF_SET)


@dataclass(frozen=True, kw_only=True, eq=False)
class SimulatorSetup:
    """The model that plays the user and agent mocks, and the key of our prompts for them."""

    host: ModelSetup
    wording: str


@dataclass(frozen=True, kw_only=True, eq=False)
class Setup:
    """How a trial is run. Its `tools` are refused but for reading, or work within a workspace, or are not offered.

    It stops at the first call of a skill in `stop_at`. `hidden` is what a granted shell must not read.
    `check_commands` run in the finished workspace. An `opening` is said, and answered, before all else. `sandbox` is
    empty for a trial in which no command can run.
    """

    host: ModelSetup
    tools: Literal["refused", "workspace", "none"]
    max_turns: int
    granted: tuple[str, ...] = ()
    stop_at: tuple[str, ...] = ()
    simulator: SimulatorSetup | None = field(default=None, metadata=keyed_as("players"))
    check_commands: tuple[str, ...] = ()
    opening: str = ""
    sandbox: SandboxNeed = field(default="", metadata=KEYED_IF_SET)
    wording: str = digest(WORDING)
    timeout_s: float = field(metadata=UNKEYED)
    hidden: tuple[Path, ...] = field(default=(), metadata=UNKEYED)


@dataclass(frozen=True, kw_only=True, eq=False)
class TrialSpec:
    """All that decides a trial's result.

    `ordinal` counts the repeats of one key from 0, and is saved beside it. A trial that `should_fire` ends early.
    """

    prompt: str
    scene: Scene = NO_SCENE
    arm: Arm
    setup: Setup
    ordinal: int = field(default=0, metadata=UNKEYED)
    should_fire: bool = field(default=False, metadata=UNKEYED)

    @property
    def has_output(self) -> bool:
        """A trial that waits for a skill to be called leaves nothing to grade."""
        return self.setup.tools == "workspace" and not self.setup.stop_at

    @property
    def has_shell(self) -> bool:
        return "Bash" in self.setup.granted or bool(self.arm.inline_shell)

    @property
    def runs_commands(self) -> bool:
        scene = self.scene
        return bool(self.has_shell or self.arm.hooks or scene.setup or scene.scaffold or self.setup.check_commands)
