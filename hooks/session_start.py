"""Tells the user, as a session starts, how many of their skills score below 90%.

The line is saved with the size and times of every file that it depends on. While those are the same, printing it
needs only the standard library and no store.
"""

from __future__ import annotations

import json
import os
import sys
import zlib

sys.path.insert(0, os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "scripts"))

from skillgauge.settings.paths import claude_config_folder, state_folder


def stamp(path: str) -> str:
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def saved_line(file: str, about: list[str]) -> str | None:
    try:
        with open(file, encoding="utf-8") as stream:
            saved = json.load(stream)
    except (OSError, ValueError):
        return None
    is_current = saved["about"] == about and all(stamp(path) == old for path, old in saved["stamps"].items())
    return str(saved["line"]) if is_current else None


def new_line(file: str, about: list[str], project: str) -> str:
    from contextlib import suppress
    from pathlib import Path

    from skillgauge.settings.errors import BadInput
    from skillgauge.settings.files import replace_file
    from skillgauge.watch.startup import startup_line, watched_paths

    # Stamped before they are read, so that an edit made meanwhile is seen next time.
    stamps = {path: stamp(path) for path in watched_paths(Path(project))}
    line, case_files = startup_line(Path(project))
    stamps = {**{path: stamp(path) for path in case_files}, **stamps}
    with suppress(OSError, BadInput):
        os.makedirs(os.path.dirname(file), exist_ok=True)
        replace_file(Path(file), json.dumps({"about": about, "stamps": stamps, "line": line}).encode())
    return line


def main() -> None:
    event = json.loads(sys.stdin.read() or "{}")
    project = os.path.abspath(event.get("cwd") or os.environ.get("CLAUDE_PROJECT_DIR") or ".")
    about = [project, claude_config_folder(), __file__]
    file = os.path.join(state_folder(), "startup", f"{zlib.crc32(os.fsencode(project)):08x}.json")
    line = saved_line(file, about)
    if line is None:
        line = new_line(file, about, project)
    if line:
        print(json.dumps({"systemMessage": line}))


if __name__ == "__main__":
    main()
