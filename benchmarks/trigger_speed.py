"""Twenty passing cases through `skillgauge trigger` and `claude plugin eval`, each at its default repeats.

Both send each case as the first prompt.

Usage: python benchmarks/trigger_speed.py
"""

import tempfile
from pathlib import Path

from timing import SKILLGAUGE, environment, medians, timed

# isort: split
from responders import by_description
from stand_in import StandIn
from workshop import make_plugin, write, write_cases

ROUNDS = 3
TOPICS = ("invoices", "recipes", "posters", "tickets")


def plugins(folder, skills):
    """Write the same twelve positive and eight negative cases in each tool's format."""
    topics = TOPICS[:skills]
    cases = {f"Number {n}: sort my {topics[n % skills]}": topics[n % skills] for n in range(12)}
    cases |= {f"Number {n}: hello": "none" for n in range(8)}
    write_cases(make_plugin(folder / "ours", topics), cases)
    make_plugin(folder / "theirs", topics)
    for n, (prompt, skill) in enumerate(cases.items()):
        check = "min: 0\nmax: 0" if skill == "none" else f"input_match: {skill}"
        # One turn, so that the peer pays for no answer after the skill has loaded.
        write(folder / f"theirs/evals/c{n}/prompt.md", f"---\nmax_turns: 1\nallowed_tools: [Skill]\n---\n{prompt}")
        write(folder / f"theirs/evals/c{n}/graders/g.md", f"---\ntype: tool_used\ntool: Skill\n{check}\n---\n")


def one_round(skills, latency_s):
    row = []
    with tempfile.TemporaryDirectory() as name, StandIn(lambda r: by_description(r) | {"delay": latency_s}) as api:
        folder = Path(name)
        plugins(folder, skills)
        variables = environment(folder / "home", api.url)
        peer = [variables["SKILLGAUGE_CLAUDE"], "plugin", "eval", folder / "theirs", "--trust-plugin", "--no-publish"]
        for command in (
            [*SKILLGAUGE, "trigger", folder / "ours", "--no-mid-session"],
            [*peer, "--ablation", "none", "-j", "8"],
        ):
            api.requests = []
            row += [timed(command, variables)[0], len(api.requests)]
    return row


print("| Skills | Latency | skillgauge | Requests | plugin eval | Requests | Ratio |\n|---|---|---|---|---|---|---|")
for skills in (1, 4):
    for latency_s in (0, 2):
        ours, our_requests, theirs, their_requests = medians(one_round(skills, latency_s) for _ in range(ROUNDS))
        print(
            f"| {skills} | {latency_s} s | {ours:.1f} s | {our_requests} | {theirs:.1f} s | {their_requests} "
            f"| {theirs / ours:.1f} |",
            flush=True,
        )
