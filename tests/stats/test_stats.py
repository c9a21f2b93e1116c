import random

import pytest
from scipy import stats

from skillgauge.stats.rates import reaches, wilson
from skillgauge.stats.regression import Stratum, holm, p_worse
from skillgauge.stats.repeats import is_settled
from skillgauge.stats.signs import chance_better, lean, sign_flip_test, sign_test
from skillgauge.stats.uplift import t_quantile, uplift


@pytest.mark.parametrize("total", [5, 20, 333])
def test_wilson_agrees_with_scipy(total):
    for hits in range(0, total + 1, max(1, total // 20)):
        assert wilson(hits, total) == pytest.approx(tuple(stats.binomtest(hits, total).proportion_ci(method="wilson")))


def test_no_interval_for_a_handful():
    assert wilson(4, 4) is None


def test_an_exact_share_reaches_its_threshold():
    assert all(reaches(9 * n, 10 * n, 0.9) and not reaches(9 * n - 1, 10 * n, 0.9) for n in range(1, 500))


def test_repeats_give_a_coin_flip_no_advantage():
    draw, passes = random.Random(1), 0
    for _ in range(20_000):
        outcomes = []
        while not is_settled(outcomes):
            outcomes.append(draw.random() < 0.5)
        passes += 2 * sum(outcomes) > len(outcomes)
    assert passes / 20_000 == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("degrees", [1, 2, 3, 4, 9, 30, 399])
def test_the_t_quantile_agrees_with_scipy(degrees):
    assert t_quantile(0.975, degrees) == pytest.approx(stats.t.ppf(0.975, degrees))


def test_uplift_is_scipys_t_interval_unless_the_floor_or_the_clip_applies():
    spread_out = [0.9, -0.2, 0.6, 0.1, 0.8, 0.4, 0.7, 0.0]
    result = uplift(spread_out)
    assert (result["low"], result["high"]) == pytest.approx(
        tuple(stats.ttest_1samp(spread_out, 0).confidence_interval())
    )
    assert result["verdict"] == "helps"
    assert uplift([0.1] * 5)["high"] == pytest.approx(0.1 + stats.t.ppf(0.975, 4) * 0.1)
    assert (uplift([-1] * 5)["low"], uplift([-1] * 5)["verdict"]) == (-1, "hurts")


def test_no_verdict_below_five_prompts_and_the_advised_number_settles_it():
    assert (uplift([1] * 4)["verdict"], uplift([1] * 4)["low"], uplift([1] * 4)["cases_to_settle"]) == (
        "inconclusive",
        None,
        5,
    )
    enough = uplift([0.1] * 5)["cases_to_settle"]
    assert [uplift([0.1] * n)["verdict"] for n in (enough - 1, enough)] == ["inconclusive", "helps"]
    assert uplift([0] * 5)["cases_to_settle"] is None


def test_the_sign_test_and_the_posterior_agree_with_scipy():
    for wins in range(13):
        for losses in range(1, 13):
            assert sign_test(wins, losses) == pytest.approx(stats.binomtest(wins, wins + losses).pvalue)
            assert chance_better(wins, losses) == pytest.approx(stats.beta.sf(0.5, wins + 1, losses + 1))
    tallies = [(0, 0), (2, 0), (0, 3), (5, 0), (6, 0), (0, 6)]
    assert [lean(*tally) for tally in tallies] == [
        "inconclusive",
        "inconclusive",
        "leans-old",
        "leans-new",
        "new",
        "old",
    ]


def test_one_stratum_is_fishers_test_and_several_are_convolved():
    case = Stratum(right_before=7, before=8, right_now=1, now=4)
    assert p_worse([case]) == pytest.approx(stats.fisher_exact([[1, 3], [7, 1]], alternative="less").pvalue)
    flipped = Stratum(right_before=2, before=2, right_now=0, now=2)
    assert p_worse([flipped] * 2) == pytest.approx(1 / 36)
    assert p_worse([flipped, Stratum(right_before=1, before=2, right_now=1, now=2)]) == pytest.approx(9 / 36)


def test_holm_steps_down_and_stops_at_the_first_that_misses():
    assert holm({"a": 0.025, "b": 0.05}, 0.05) == {"a", "b"}
    assert holm({"a": 0.01, "b": 0.03, "c": 0.04}, 0.05) == {"a"}


def test_repeats_stop_at_a_lead_of_two_or_at_five():
    runs = ("", "1", "11", "00", "10", "101", "1011", "1010", "10101")
    assert [run for run in runs if is_settled([one == "1" for one in run])] == ["11", "00", "1011", "10101"]


def test_one_prompt_has_a_mean_and_no_variance():
    assert (uplift([0.5])["mean"], uplift([0.5])["verdict"]) == (0.5, "inconclusive")


def test_the_advised_number_is_never_too_few_for_a_verdict():
    assert uplift([1] * 2)["cases_to_settle"] == 5


@pytest.mark.parametrize("seed", range(6))
def test_the_sign_flip_test_is_scipys_exact_one(seed):
    rng = random.Random(seed)
    differences = [rng.randint(-3, 6) / rng.choice((6, 8, 13)) for _ in range(10)]
    exact = stats.permutation_test((differences,), sum, permutation_type="samples", alternative="greater")
    assert sign_flip_test(differences) == pytest.approx(exact.pvalue)
