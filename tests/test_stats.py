import random

import pytest
from scipy import stats

from skillgauge.stats.rates import reaches, wilson
from skillgauge.stats.repeats import first_trials_suffice, is_settled


@pytest.mark.parametrize("total", [5, 20, 333])
def test_wilson_agrees_with_scipy(total):
    for hits in range(0, total + 1, max(1, total // 20)):
        assert wilson(hits, total) == pytest.approx(tuple(stats.binomtest(hits, total).proportion_ci(method="wilson")))


def test_no_interval_for_a_handful():
    assert wilson(4, 4) is None


def test_an_exact_share_reaches_its_threshold():
    assert all(reaches(9 * n, 10 * n, 0.9) and not reaches(9 * n - 1, 10 * n, 0.9) for n in range(1, 500))


def test_the_shortcut_needs_a_gate_that_can_spare_a_case():
    assert first_trials_suffice([True] * 10, 0.9)
    assert not first_trials_suffice([True] * 9, 0.9)
    assert not first_trials_suffice([True] * 19 + [False], 0.9)


def test_repeats_give_a_coin_flip_no_advantage():
    draw, passes = random.Random(1), 0
    for _ in range(20_000):
        outcomes = []
        while not is_settled(outcomes):
            outcomes.append(draw.random() < 0.5)
        passes += 2 * sum(outcomes) > len(outcomes)
    assert passes / 20_000 == pytest.approx(0.5, abs=0.01)
