"""Tells the user, as a session starts, how many of their skills score below 90%.

The output is saved with the size and times of every file that it depends on. While those are the same, printing it
imports next to nothing: `json` alone would take a third of the time, hence `marshal` and the late imports.
"""

from __future__ import annotations

import marshal
import os
import sys
import time
import zlib

sys.path.insert(0, os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "scripts"))

from skillgauge.settings.paths import claude_config_folder, state_folder


def stamp(path: str) -> tuple[int, ...]:
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def saved_output(file: str, about: list[str]) -> str | None:
    try:
        with open(file, "rb") as stream:
            saved_about, stamps, expires_at, output = marshal.loads(stream.read())
    except (OSError, ValueError, EOFError, TypeError):
        return None
    is_current = saved_about == about and time.time() < expires_at
    return str(output) if is_current and all(stamp(path) == old for path, old in stamps.items()) else None


def new_output(file: str, about: list[str], project: str) -> str:
    import json
    from contextlib import suppress
    from datetime import datetime
    from pathlib import Path

    from skillgauge.settings.errors import BadInput
    from skillgauge.settings.files import replace_file
    from skillgauge.watch.schedule.registry import next_deadline
    from skillgauge.watch.startup import startup_line, watched_paths

    # Stamped before they are read, so that an edit made meanwhile is seen next time.
    stamps = {path: stamp(path) for path in watched_paths(Path(project))}
    now = datetime.now().astimezone()
    line, case_files = startup_line(Path(project), now)
    deadline = next_deadline(now)  # when a schedule would become overdue, with no file changing
    stamps = {**{path: stamp(path) for path in case_files}, **stamps}
    output = json.dumps({"systemMessage": line}) + "\n" if line else ""
    with suppress(OSError, BadInput):
        os.makedirs(os.path.dirname(file), exist_ok=True)
        replace_file(
            Path(file), marshal.dumps((about, stamps, deadline.timestamp() if deadline else float("inf"), output))
        )
    return output


def folder_in(event: str) -> str:
    import json

    return str(json.loads(event or "{}").get("cwd", "."))


def main() -> None:
    event = sys.stdin.read()
    project = os.path.abspath(os.environ.get("CLAUDE_PROJECT_DIR") or folder_in(event))
    about = [project, claude_config_folder(), __file__]
    file = os.path.join(state_folder(), "startup", f"{zlib.crc32(os.fsencode(project)):08x}")
    output = saved_output(file, about)
    try:
        sys.stdout.write(new_output(file, about, project) if output is None else output)
    except ModuleNotFoundError:  # the environment is an earlier release's, and the hook installs nothing
        print('{"systemMessage": "skillgauge was updated. Run /evaluate-skill once to finish setting it up."}')


if __name__ == "__main__":
    main()
