"""Task outputs and transcripts, which lie beside the store in one folder for each trial."""

from pathlib import Path

from skillgauge.settings.paths import state_folder

WORKSPACE = "workspace"
TRANSCRIPT = "transcript.json"


def output_folder(name: str = "") -> Path:
    """Return a trial's folder, or with no name the one that holds them all."""
    return Path(state_folder(), "outputs", name)
