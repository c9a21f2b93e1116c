"""How Claude Code is started on an arm."""

from dataclasses import replace
from pathlib import Path

from skillgauge.claude.capture import traits_of
from skillgauge.claude.identity import Identity
from skillgauge.claude.session import Launch
from skillgauge.runner.spec import Arm


def bare_launch(claude: Identity, arm: Arm, folder: Path) -> Launch:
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


def logged_in_launch(claude: Identity, arm: Arm, folder: Path) -> Launch:
    """A text in place of the system prompt needs no skill list, so its prompts can always go as they stand."""
    needs_no_list = arm.system_prompt is not None
    unexpanded = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"} if needs_no_list and not claude.knows_verbatim_prompts else {}
    return replace(
        bare_launch(claude, arm, folder),
        verbatim=needs_no_list or traits_of(claude.binary, claude.model).lists_verbatim,
        environment={**claude.setup.environment, **arm.listing_environment, **unexpanded},
        settings={**claude.setup.settings, **arm.listing_settings},
    )
