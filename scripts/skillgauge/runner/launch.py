"""How Claude Code is started on an arm."""

from dataclasses import replace
from pathlib import Path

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
    return replace(
        bare_launch(claude, arm, folder),
        environment={**claude.setup.environment, **arm.listing_environment},
        settings={**claude.setup.settings, **arm.listing_settings},
    )
