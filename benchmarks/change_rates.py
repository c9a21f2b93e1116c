"""How often `evaluate --since` fails a change, in a seeded simulation of its own code.

Usage: python benchmarks/change_rates.py
"""

import timing  # noqa: F401 - puts the package and the tests on the path

# isort: split
from flipping import share_failing

CHANGES, SIZES = 2000, (20, 60, 280, 1000)

print(f"| The change | Base | {' | '.join(f'{size:,} cases' for size in SIZES)} |\n" + "|---" * (2 + len(SIZES)) + "|")
for name, broken, rates in (
    ("Is harmless", 0, (0.98, 0.03)),
    ("Takes three cases from 98% to 3%", 3, (0.98, 0.03)),
    ("Takes three cases from 90% to 10%", 3, (0.9, 0.1)),
    ("Takes one case from 98% to 3%", 1, (0.98, 0.03)),
):
    for base, has_evidence in (("Run", False), ("From evidence", True)):
        shares = (share_failing(size, broken, CHANGES, rates=rates, has_evidence=has_evidence) for size in SIZES)
        print(f"| {name} | {base} | {' | '.join(f'{share:.1%}' for share in shares)} |")
