import pytest

from flipping import share_failing
from skillgauge.stats.flips import flip_of


@pytest.mark.parametrize(
    ("now", "before", "was_right", "flip"),
    [
        ("nnnn", "yyyy", False, "broke"),
        ("nnn", "yyyy", False, "unsure"),
        ("nnny", "yyyy", False, "varies"),
        ("nnnn", "yyyn", False, "varies"),
        ("n", "n", False, "wrong-before"),
        ("nnnn", "", True, "unsure"),
        ("nnnnnnnn", "", True, "broke"),
    ],
)
def test_a_case_broke_only_if_every_trial_says_so(now, before, was_right, flip):
    assert flip_of(*([mark == "y" for mark in side] for side in (now, before)), 4, was_right=was_right) == flip


@pytest.mark.parametrize("has_evidence", [False, True])
def test_harmless_changes_pass_and_three_broken_cases_fail(has_evidence):
    assert share_failing(60, 0, 600, has_evidence=has_evidence) <= 0.05
    assert share_failing(60, 3, 200, has_evidence=has_evidence) >= 0.8
