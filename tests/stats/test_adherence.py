"""An instruction's state."""

import pytest

from explaining import share_called
from skillgauge.stats.adherence import Occasion, state_of

# A run that followed or missed, in capitals if it was hindered. "?" is a "followed" whose proof failed.
RUNS = {"y": (True, False), "n": (False, False), "Y": (True, True), "N": (False, True), "?": (True, False, False)}


def arm(cases):
    return [Occasion(case, *RUNS[run]) for case, runs in enumerate(cases.split()) for run in runs]


@pytest.mark.parametrize(
    ("with_skill", "without", "state"),
    [
        ("", "y y y y y", "untested"),
        ("n n y", "y y y y y", "ignored"),
        ("n n y y", "", "unclear"),
        ("nnn", "", "unclear"),
        ("yyyyyy n n", "", "ignored"),
        ("y", "y y y y yn", "redundant"),
        ("y", "y y y y n", "unclear"),
        ("y", "y y y y", "unclear"),
        ("y y yn", "n n y", "effective"),
        ("y y y", "n y y", "unclear"),
        ("y y", "n n n", "unclear"),
        ("N N N", "", "untested"),
        ("N N y", "", "unclear"),
        ("y y y N N N N", "n n n n n n n", "effective"),
        ("Y Y Y N N N N", "n n n n n n n", "unclear"),
        ("y", "Y Y Y Y Y N N", "unclear"),
        ("? ? ?", "n n n", "untested"),
        ("? ? n n", "", "unclear"),
        ("? ? y", "n n n", "unclear"),
    ],
)
def test_the_first_state_that_fits(with_skill, without, state):
    assert state_of(arm(with_skill), arm(without)) == state


def test_stale_comes_first():
    assert state_of(arm("n n"), [], is_stale=True) == "stale"


@pytest.mark.parametrize(
    ("state", "treated", "baseline", "low", "high"),
    [
        ("effective", 0.95, 0.1, 0.8, 0.95),
        ("ignored", 0.15, 0.1, 0.91, 0.98),
        ("redundant", 0.98, 0.98, 0.58, 0.78),
        ("redundant", 0.95, 0.6, 0.0, 0.11),
        ("ignored", 0.95, 0.1, 0.0, 0.02),
    ],
)
def test_five_cases_with_one_run_each_mostly_give_the_true_state(state, treated, baseline, low, high):
    assert low <= share_called(state, treated, baseline, cases=5, runs=1, suites=600) <= high
