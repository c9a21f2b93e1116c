"""Twenty passing trigger cases on each host, at the default settings. Codex and Copilot must be on PATH.

Usage: python benchmarks/host_speed.py
"""

import tempfile
from pathlib import Path

from timing import SKILLGAUGE, environment, medians, timed

# isort: split
from other_hosts import logged_in
from stand_in import StandIn
from workshop import make_plugin, write_cases

ROUNDS = 3
TOPICS = ("invoices", "recipes", "posters", "tickets")
USES = {
    "claude": lambda topic: {"skill": f"demo:{topic}"},
    "codex": lambda topic: {"skill": topic},
    "copilot": lambda topic: {"tool": "skill", "input": {"skill": topic}},
}


def measure(host, folder, api, variables, latency_s):
    def respond(request):
        topic = next((topic for topic in TOPICS if f"sort my {topic}" in request.raw), None)
        return (USES[host](topic) if topic else {"text": "Hello"}) | {"delay": latency_s}

    cases = {f"Number {n}: sort my {TOPICS[n % 4]}": TOPICS[n % 4] for n in range(12)}
    write_cases(make_plugin(folder / "kit", TOPICS), cases | {f"Number {n}: hello": "none" for n in range(8)})
    api.respond = respond
    seconds, _ = timed([*SKILLGAUGE, "trigger", folder / "kit", "--host", host, "--max-cost", "20"], variables)
    return seconds, len(api.requests) + len(api.openings)


def one_round(host, cache, latency_s):
    with tempfile.TemporaryDirectory() as name:
        home = Path(name, "home")
        if host == "claude":
            with StandIn() as api:
                return measure(host, Path(name), api, environment(home, api.url), latency_s)
        with logged_in(host, home, cache) as (api, variables):
            return measure(host, Path(name), api, environment(home) | variables, latency_s)


print("| Host | Latency | Time | Requests |\n|---|---|---|---|")
with tempfile.TemporaryDirectory() as cache:
    for host in USES:
        for latency_s in (0, 2):
            seconds, requests = medians(one_round(host, cache, latency_s) for _ in range(ROUNDS))
            print(f"| {host} | {latency_s} s | {seconds:.1f} s | {requests} |", flush=True)
