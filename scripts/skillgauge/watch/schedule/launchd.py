"""A schedule as a launchd agent, in the user's desktop session, where the Keychain is open."""

import os
import plistlib
import time
import zlib
from pathlib import Path

from skillgauge.settings.files import replace_file
from skillgauge.watch.schedule import job
from skillgauge.watch.schedule.programs import call, refusal
from skillgauge.watch.schedule.registry import Schedule, root

_NO_SUCH_SERVICE = 113
# `bootout` returns before the label is free, and until then `bootstrap` fails with EIO. A job gets 20 s to end.
_LABEL_IN_USE = 5
_RELEASE_TIMEOUT_S = 30


def entry(schedule: Schedule) -> str:
    day = {} if schedule.weekday is None else {"Weekday": schedule.weekday}
    agent = {
        "Label": _label(schedule.name),
        "ProgramArguments": job.arguments(schedule.name),
        "StartCalendarInterval": {"Hour": schedule.at.hour, "Minute": schedule.at.minute, **day},
    }
    return plistlib.dumps(agent).decode()


def add(schedule: Schedule) -> None:
    """Write the agent and load it. If launchd refuses it, the earlier file comes back."""
    file, service = _file(schedule.name), _service(schedule.name)
    earlier = file.read_bytes() if file.exists() else None
    was_loaded = not call("launchctl", "print", service).returncode
    new = entry(schedule).encode()
    if was_loaded and new == earlier:
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    replace_file(file, new)
    file.chmod(0o644)  # launchd refuses a file that others can write
    if was_loaded:
        call("launchctl", "bootout", service)
    call("launchctl", "enable", service)
    deadline = time.monotonic() + (_RELEASE_TIMEOUT_S if was_loaded else 0)
    while (done := call("launchctl", "bootstrap", _domain(), str(file))).returncode:
        if done.returncode != _LABEL_IN_USE or time.monotonic() >= deadline:
            if earlier is None:
                file.unlink()
            else:
                replace_file(file, earlier)
            raise refusal(done, "An agent needs a desktop login; on a Mac without one, use --scheduler cron.")
        time.sleep(0.25)


def remove(name: str) -> bool:
    file = _file(name)
    had_file, was_loaded = file.exists(), not call("launchctl", "print", _service(name)).returncode
    if was_loaded:
        call("launchctl", "bootout", _service(name))
    file.unlink(missing_ok=True)
    return had_file or was_loaded


def holds(name: str) -> bool:
    done = call("launchctl", "print", _service(name))
    if done.returncode not in (0, _NO_SUCH_SERVICE):
        raise refusal(done, "Ask again from a desktop login.")
    return not done.returncode and _file(name).exists()


def start(name: str, timeout_s: float) -> None:
    """Have launchd start the job, so that macOS grants it what it grants a scheduled run. This does not wait."""
    if (done := call("launchctl", "kickstart", "-k", _service(name))).returncode:
        raise refusal(done, "launchd did not start the job.")


def _label(name: str) -> str:
    """Return the agent's label. It has a hash of the state folder, since two of those can hold the same name."""
    return f"skillgauge.{name}.{zlib.crc32(os.fsencode(root())):08x}"


def _file(name: str) -> Path:
    return Path.home() / "Library/LaunchAgents" / f"{_label(name)}.plist"


def _domain() -> str:
    return f"gui/{os.getuid()}"


def _service(name: str) -> str:
    return f"{_domain()}/{_label(name)}"
