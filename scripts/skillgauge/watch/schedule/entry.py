"""Loads a schedule's variables, finds the current copy of skillgauge, and becomes its `schedule run NAME`.

`schedule install` copies this file into the schedule's folder, where it outlives the release that it came with. It
runs on any Python from 3.8, with the standard library alone. The arguments are a kind of installation and its place.
"""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path

VARIABLES = "variables.json"
LAUNCHER = "scripts/start.py"
CANNOT_START = 3


def plugin_copies(versions: Path) -> list[Path]:
    """Return a plugin's cached versions: those that Claude Code lists as installed first, and then by age."""
    try:
        index = json.loads((versions.parents[2] / "installed_plugins.json").read_bytes())
        listed = {Path(row["installPath"]).resolve() for rows in index["plugins"].values() for row in rows}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        listed = set()  # the format is Claude Code's own, and may change
    return sorted(versions.glob("*"), key=lambda copy: (copy.resolve() in listed, copy.lstat().st_mtime), reverse=True)


def command(kind: str, place: Path) -> list[str]:
    if kind == "wheel":
        return [str(place), "-E", "-P", "-X", "utf8", "-m", "skillgauge"]
    for copy in plugin_copies(place) if kind == "plugin" else [place]:
        if (copy / LAUNCHER).is_file():
            return [sys.executable, "-I", "-X", "utf8", str(copy / LAUNCHER)]
    raise FileNotFoundError(f"skillgauge is no longer in {place}")


def main(kind: str, place: str) -> None:
    folder = Path(__file__).parent
    try:
        os.environ.update(json.loads((folder / VARIABLES).read_bytes()))
        program = command(kind, Path(place))
        os.execv(program[0], [*program, "schedule", "run", folder.name])
    except (OSError, ValueError) as error:
        print(f"The job cannot start: {error}. Run `skillgauge schedule install` again.", file=sys.stderr)
        sys.exit(CANNOT_START)


if __name__ == "__main__":
    main(*sys.argv[1:])
