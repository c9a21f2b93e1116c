"""How Claude Code is started on an arm."""

from dataclasses import replace
from pathlib import Path

from skillgauge.hosts.claude.capture import traits_of
from skillgauge.hosts.claude.identity import ClaudeIdentity
from skillgauge.hosts.claude.session import Launch
from skillgauge.hosts.spec import Arm
from skillgauge.records.scene import Scene

_INSTRUCTIONS = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/CLAUDE.md", ".claude/rules/**")


def bare_launch(claude: ClaudeIdentity, arm: Arm, folder: Path) -> Launch:
    """Return a launch with all that shapes the skill list, and without the login."""
    return Launch(
        binary=claude.binary,
        folder=folder,
        model=claude.model,
        plugins=arm.plugins,
        project=arm.project if arm.project and (arm.project / ".claude").is_dir() else None,
        system_prompt=arm.system_prompt,
        environment=arm.listing_environment,
        settings=arm.listing_settings,
    )


def logged_in_launch(claude: ClaudeIdentity, arm: Arm, folder: Path, scratch: Path | None = None) -> Launch:
    """A text in place of the system prompt needs no skill list, so its prompts can always go as they stand."""
    needs_no_list = arm.system_prompt is not None
    unexpanded = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"} if needs_no_list and not claude.knows_verbatim_prompts else {}
    return replace(
        bare_launch(claude, arm, folder),
        scratch=scratch,
        verbatim=needs_no_list or traits_of(claude.binary, claude.model, claude.answers).lists_verbatim,
        environment={**claude.setup.environment, **arm.listing_environment, **unexpanded},
        settings={**claude.setup.settings, **arm.listing_settings},
    )


def in_workspace(launch: Launch, scene: Scene) -> Launch:
    """Let the model search the launch's folder, and load the CLAUDE.md there and none from above it."""
    folder = launch.folder
    environment = {name: value for name, value in launch.environment.items() if not name.startswith("GIT_")}
    # A case's files could pass for a bare repository, whose configuration would make `git status` run a program.
    environment |= {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": "safe.bareRepository",
        "GIT_CONFIG_VALUE_0": "explicit",
    }
    environment |= {"GIT_CEILING_DIRECTORIES": str(folder if launch.own_workspace else folder.parent)}
    # Unless they are named, the CLI leaves searching to the shell. They still come to the policy.
    launch = replace(launch, environment=environment, flags=("--allowedTools=Glob,Grep",))
    if launch.own_workspace or not scene.has_workspace:
        return launch
    del environment["CLAUDE_CODE_DISABLE_CLAUDE_MDS"]
    above = [str(parent / name) for parent in folder.parents for name in _INSTRUCTIONS]
    return replace(
        launch,
        environment=environment | {"CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "1"},
        settings={**launch.settings, "claudeMdExcludes": above},
        flags=(*launch.flags, f"--add-dir={folder}"),
    )
