"""The script of reaper.py's second process. It starts beside every run and seldom has work, so it imports little.

Each line of its input is + or -, then a process's id or a folder's path in hexadecimal after an x.
"""

import os
import sys
import time

# Between SIGTERM and SIGKILL. Claude Code may be refreshing the login, and an unsaved token logs the user out.
GRACE_S = 35


def _reap(pids: list[int], folders: list[bytes]) -> None:
    import shutil
    import signal

    # SIGTERM first: after SIGKILL the CLI leaves a socket and registry files behind.
    pids = _wait_for(_signal(pids, signal.SIGTERM), 1)
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
    _signal(_wait_for(pids, GRACE_S), getattr(signal, "SIGKILL", signal.SIGTERM))


def _signal(pids: list[int], number: int) -> list[int]:
    """Signal processes and return those that still exist."""
    alive = []
    for pid in pids:
        try:
            os.kill(pid, number)
        except OSError:
            continue
        alive.append(pid)
    return alive


def _wait_for(pids: list[int], seconds: float) -> list[int]:
    deadline = time.monotonic() + seconds
    while (pids := _signal(pids, 0)) and time.monotonic() < deadline:
        time.sleep(0.05)
    return pids


if __name__ == "__main__":
    left = set[str]()
    for line in sys.stdin:
        (left.add if line[0] == "+" else left.discard)(line[1:].strip())
    if left:
        _reap([int(one) for one in left if one[0] != "x"], [bytes.fromhex(one[1:]) for one in left if one[0] == "x"])
