"""A long run, kills at random moments, a full disk, and `history` on a large store.

Usage: python benchmarks/endurance.py [FOLDER]

FOLDER is an empty file system of about 1 MB that may be filled, such as a tmpfs. Without it, the full disk is left out.
Memory is read from /proc, so this runs on Linux.
"""

import json
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from timing import SKILLGAUGE, environment, medians, timed

# isort: split
from responders import by_description
from stand_in import StandIn
from workshop import make_office, processes_mentioning, wait_until, write_cases


def start(folder, variables, *flags):
    command = [*SKILLGAUGE, "trigger", folder / "office", "--max-cost", "1000", "--format", "json", *flags]
    return subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def saved_trials(state):
    with closing(sqlite3.connect(state / "store.sqlite3")) as store:
        assert store.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        return store.execute("SELECT count(*) FROM trials").fetchone()[0]


def begun_trials(requests):
    """Claude Code may send a trial's second request before it is ended, so count first requests only."""
    return sum(not request.results for request in requests)


def resident_mb(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1024**2


def long_run(folder, api, variables, state):
    process, sizes = start(folder, variables, "--runs", "20", "--jobs", "1"), []
    for mark in (200, 1000, 1990):
        wait_until(lambda mark=mark: len(api.requests) >= mark, 900)
        children = " ".join(file.read_text() for file in Path(f"/proc/{process.pid}/task").glob("*/children"))
        sizes.append(f"{resident_mb(process.pid):.0f} + {max(map(resident_mb, children.split())):.0f} MB at {mark}")
    summary = json.loads(process.communicate()[0])["summary"]
    left = len(processes_mentioning(folder))
    print(f"{summary['trials']} trials; skillgauge + Claude Code: {', '.join(sizes)}; {left} processes left")


def kills(folder, api, variables, state):
    """With one job, each trial that begins shows that the one before it has ended, so only the last may be unsaved."""
    draw, lost = random.Random(1), 0
    subprocess.run([*SKILLGAUGE, "doctor"], env=variables, capture_output=True, check=True)
    for number in range(20):
        asked, saved = len(api.requests), saved_trials(state)
        process = start(folder, variables, "--runs", "20", "--jobs", "1")
        if number % 4:  # three kills in four land among the trials, and the rest during start-up
            wait_until(lambda asked=asked: len(api.requests) > asked)
        time.sleep(draw.uniform(0, 1.5))
        process.kill()
        process.communicate()
        wait_until(lambda: not processes_mentioning(folder), 20)
        lost += max(0, begun_trials(api.requests[asked:]) - 1 - (saved_trials(state) - saved))
    print(f"20 kills: {saved_trials(state)} trials saved, {lost} finished ones lost, and the store opens")


def full_disk(folder, api, variables, state):
    state = Path(sys.argv[1], "state")
    variables = variables | {"SKILLGAUGE_HOME": str(state)}
    with open(state.with_name("ballast"), "wb") as ballast:
        ballast.write(bytes(600_000))
    process = start(folder, variables, "--runs", "2", "--jobs", "1")
    said = process.communicate()[1].decode().splitlines()[-1]
    os.remove(ballast.name)
    begun, saved = begun_trials(api.requests), saved_trials(state)
    print(f"A full disk: exit {process.returncode} after {begun} trials, with {saved} saved. {said}")


def large_history(folder, api, variables, state):
    start(folder, variables, "--runs", "1").communicate()
    with closing(sqlite3.connect(state / "store.sqlite3")) as store, store:
        columns = "command, target, started_at, ended_at, model, cli_version, verdict, cost_usd, record"
        for _ in range(999):
            store.execute(f"INSERT INTO runs ({columns}) SELECT {columns} FROM runs WHERE id = 1")
    seconds = medians(timed([*SKILLGAUGE, "history", folder / "office"], variables) for _ in range(7))[0]
    print(f"history with 1,000 runs of 100 cases: {seconds:.2f} s")


for experiment in (large_history, *[full_disk] * (len(sys.argv) > 1), kills, long_run):
    with tempfile.TemporaryDirectory() as name, StandIn(by_description) as stand_in:
        root = Path(name)
        write_cases(make_office(root / "office"), {f"Pages combined {n}": "pdf" for n in range(100)})
        experiment(root, stand_in, environment(root / "home", stand_in.url), root / "home/.local/state/skillgauge")
