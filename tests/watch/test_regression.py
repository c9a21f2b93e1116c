"""The regression alarm, against SciPy and in seeded simulation."""

import random

import pytest
from scipy import stats

from skillgauge.stats.regression import Stratum, holm, p_worse
from skillgauge.watch.regression import regressed


def sample(draw, recalls, negatives=()):
    rates = [(True, rate) for rate in recalls] + [(False, rate) for rate in negatives]
    return {
        "cases": [
            {"prompt": str(n), "positive": positive, "first": [draw.random() < rate for _ in range(2)]}
            for n, (positive, rate) in enumerate(rates)
        ]
    }


def alarm_rate(before, now, *, baseline_runs, negatives=(), skills=1, rounds=2000):
    """Return how often any alarm opens when the first skill's recalls go from `before` to `now`."""
    draw, alarms = random.Random(1), 0
    for _ in range(rounds):
        pasts = {str(n): [sample(draw, before, negatives) for _ in range(baseline_runs)] for n in range(skills)}
        alarms += bool(
            regressed({name: sample(draw, now if name == "0" else before, negatives) for name in pasts}, pasts, ())
        )
    return alarms / rounds


def test_one_case_is_fishers_exact_test():
    expected = stats.fisher_exact([[2, 6], [11, 1]], alternative="less").pvalue
    assert p_worse([Stratum(right_before=11, before=12, right_now=2, now=8)]) == pytest.approx(expected)


def test_holm_steps_down():
    assert holm({"a": 0.01, "b": 0.02, "c": 0.3}, 0.05) == {"a", "b"}
    assert holm({"a": 0.02, "b": 0.02, "c": 0.02}, 0.05) == set()


@pytest.mark.parametrize(
    "rates", [[0.95] * 10, [0.98] * 7 + [0.5] * 3, [0.5] * 10], ids=["healthy", "marginal", "coins"]
)
@pytest.mark.parametrize(("baseline_runs", "skills"), [(1, 1), (3, 1), (3, 5)])
def test_an_unchanged_skill_seldom_raises_the_alarm(rates, baseline_runs, skills):
    assert (
        alarm_rate(rates, rates, baseline_runs=baseline_runs, negatives=rates, skills=skills, rounds=1000 // skills)
        <= 0.05
    )


@pytest.mark.parametrize("baseline_runs", [1, 3])
def test_a_fall_in_recall_to_a_half_is_detected(baseline_runs):
    assert alarm_rate([0.95] * 10, [0.5] * 10, baseline_runs=baseline_runs) >= 0.85


def test_an_edited_case_is_not_tested():
    draw = random.Random(1)
    now = sample(draw, [0] * 10)
    for case in now["cases"]:
        case["prompt"] += " reworded"
    assert regressed({"a": now}, {"a": [sample(draw, [1] * 10)]}, ()) == {}
