"""How often an instruction gets each state, in a seeded simulation of the code that `explain` runs.

Usage: python benchmarks/instruction_states.py
"""

import timing  # noqa: F401 - puts the package and the tests on the path

# isort: split
from explaining import share_called

SUITES, DESIGNS = 20_000, ((5, 1), (5, 3), (10, 1))

print("| Truly followed, with and without | Called | 5 cases, 1 run | 5 cases, 3 runs | 10 cases, 1 run |")
print("|---" * 5 + "|")
for treated, baseline, state in (
    (0.95, 0.1, "effective"),
    (0.15, 0.1, "ignored"),
    (0.98, 0.98, "redundant"),
    (0.95, 0.6, "redundant"),
    (0.95, 0.1, "ignored"),
    (0.6, 0.6, "effective"),
):
    shares = (share_called(state, treated, baseline, cases, runs, SUITES) for cases, runs in DESIGNS)
    print(f"| {treated:.0%}, {baseline:.0%} | `{state}` | " + " | ".join(f"{share:.1%}" for share in shares) + " |")
