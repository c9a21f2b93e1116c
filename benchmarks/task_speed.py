"""Thirty-six task runs through `skillgauge benchmark` and `claude plugin eval`: six cases, two arms, three runs each.

Usage: python benchmarks/task_speed.py
"""

import tempfile
from pathlib import Path

from timing import SKILLGAUGE, environment, medians, timed

# isort: split
from responders import load_then
from stand_in import StandIn
from workshop import make_plugin, write

ROUNDS = 3


def one_round(latency_s):
    row, answer = [], load_then(lambda request: {"text": "Done."})
    with tempfile.TemporaryDirectory() as name, StandIn(lambda r: answer(r) | {"delay": latency_s}) as api:
        plugin = make_plugin(Path(name, "plugin"), ["invoices"])
        for n in range(6):
            write(plugin / f"evals/c{n}/prompt.md", f"---\nallowed_tools: [Skill]\n---\nSort invoice {n}")
            write(plugin / f"evals/c{n}/graders/g.md", "---\ntype: regex\npattern: Done\n---\n")
        variables = environment(Path(name, "home"), api.url)
        peer = [variables["SKILLGAUGE_CLAUDE"], "plugin", "eval", plugin, "--trust-plugin", "--no-publish", "-j", "8"]
        for command in ([*SKILLGAUGE, "benchmark", plugin, "--max-cost", "100"], peer):
            api.requests = []
            row += [timed(command, variables)[0], len(api.requests)]
    return row


print("| Latency | skillgauge | Requests | plugin eval | Requests | Ratio |\n|---|---|---|---|---|---|")
for latency_s in (0, 2):
    ours, our_requests, theirs, their_requests = medians(one_round(latency_s) for _ in range(ROUNDS))
    print(
        f"| {latency_s} s | {ours:.1f} s | {our_requests} | {theirs:.1f} s | {their_requests} | {theirs / ours:.1f} |"
    )
