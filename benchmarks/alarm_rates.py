"""How often the regression alarm opens, in a seeded simulation of the code that `watch` runs.

Usage: python benchmarks/alarm_rates.py
"""

import timing  # noqa: F401 - puts the package and the tests on the path

# isort: split
from watch.test_regression import alarm_rate

ROUNDS = 5000
HEALTHY = [0.95] * 10

print("| Ten positive and ten negative cases | One baseline run | Three |\n|---|---|---|")
for label, before, now, skills in (
    ("Unchanged, recall 0.95", HEALTHY, HEALTHY, 1),
    ("Unchanged, every case a coin flip", [0.5] * 10, [0.5] * 10, 1),
    ("Recall 0.95 to 0.5", HEALTHY, [0.5] * 10, 1),
    ("The same, in one of ten skills", HEALTHY, [0.5] * 10, 10),
    ("Recall 0.95 to 0.8", HEALTHY, [0.8] * 10, 1),
):
    rates = (
        alarm_rate(before, now, baseline_runs=runs, negatives=before, skills=skills, rounds=ROUNDS // skills)
        for runs in (1, 3)
    )
    print("| {} | {:.1%} | {:.1%} |".format(label, *rates))
