"""What a trial is: a prompt in a scene, an arm and a set-up. Its key covers every field not marked `UNKEYED`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from skillgauge.catalog.skill import Skill
from skillgauge.experiment.options import JudgeOptions
from skillgauge.experiment.skill_files import mounted_folder
from skillgauge.hosts.claude.identity import Identity
from skillgauge.hosts.claude.policy import WORDING
from skillgauge.records.scene import NO_SCENE, Scene
from skillgauge.settings.digest import digest
from skillgauge.settings.keys import KEYED_IF_SET, UNKEYED

SandboxNeed = Literal["", "required", "optional"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Arm:
    """What is mounted: a copy of skills, commands and agents, or a text in place of the system prompt, or nothing.

    The two keys cover all of the copy that the model can get to see. Where agents are only listed, `whole_agents_key`
    covers their bodies too. `skill` is the one that a task's arm is for, and
    a forced one is in the system prompt from the start. The `listing_` pair is how the user has tuned the skill list.
    `hooks` and `inline_shell` are the commands that --trust lets it run. Of a first request's tokens, the
    `message_tokens` lie after the part that every prompt shares.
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
    request_tokens: int = field(default=15_000, metadata=UNKEYED)
    message_tokens: int = field(default=3000, metadata=UNKEYED)
    left_out: tuple[Path, ...] = field(default=(), metadata=UNKEYED)
    load_error: str | None = field(default=None, metadata=UNKEYED)

    @property
    def runs_hooks(self) -> bool:
        """Inline shell needs a hook of ours, and hooks cannot be switched on one by one."""
        return bool(self.hooks or self.inline_shell)

    @property
    def root(self) -> Path | None:
        """The first plugin, or else the folder that holds .claude."""
        return self.plugins[0] if self.plugins else self.project

    def folder_of(self, skill: Skill) -> Path:
        """Return the copy of a skill of the first group."""
        home = self.plugins[0] if skill.plugin else Path(self.project or "", ".claude")
        return home / mounted_folder(skill)


@dataclass(frozen=True, kw_only=True, eq=False)
class Host:
    """The Claude Code and model that answer."""

    model: str = ""
    effort: str = ""
    endpoint: str = ""
    cli_version: str = ""


@dataclass(frozen=True, kw_only=True, eq=False)
class SimulatorSetup:
    """The model that plays the user and agent mocks, and the key of our prompts for them."""

    host: Host
    wording: str
    judging: JudgeOptions = field(metadata=UNKEYED)


@dataclass(frozen=True, kw_only=True, eq=False)
class Setup:
    """How a trial is run. Its `tools` are refused but for reading, or work within a workspace, or are not offered.

    It stops at the first call of a skill in `stop_at`. `hidden` is what a granted shell must not read.
    `check_commands` run in the finished workspace. An `opening` is said, and answered, before all else. `sandbox` is
    empty for a trial in which no command can run.
    """

    host: Host
    tools: Literal["refused", "workspace", "none"]
    max_turns: int
    granted: tuple[str, ...] = ()
    stop_at: tuple[str, ...] = ()
    players: SimulatorSetup | None = None
    check_commands: tuple[str, ...] = ()
    opening: str = ""
    sandbox: SandboxNeed = field(default="", metadata=KEYED_IF_SET)
    wording: str = digest(WORDING)
    timeout_s: float = field(metadata=UNKEYED)
    hidden: tuple[Path, ...] = field(default=(), metadata=UNKEYED)


@dataclass(frozen=True, kw_only=True, eq=False)
class TrialSpec:
    """`ordinal` counts the repeats of one key from 0, and is saved beside it. A trial that `should_fire` ends early."""

    prompt: str
    scene: Scene = NO_SCENE
    arm: Arm
    setup: Setup
    ordinal: int = field(default=0, metadata=UNKEYED)
    should_fire: bool = field(default=False, metadata=UNKEYED)

    @property
    def has_shell(self) -> bool:
        return "Bash" in self.setup.granted or bool(self.arm.inline_shell)

    @property
    def runs_commands(self) -> bool:
        scene = self.scene
        return bool(self.has_shell or self.arm.hooks or scene.setup or scene.scaffold or self.setup.check_commands)


def host_of(claude: Identity | None) -> Host:
    if claude is None:
        return Host()
    return Host(model=claude.model, effort=claude.effort, endpoint=claude.endpoint, cli_version=claude.version)
