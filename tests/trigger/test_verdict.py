"""From trials to verdicts, with each trial written as a letter: the skill that fired, or - for none."""

from pathlib import Path

import pytest

from skillgauge.cases.case import TriggerCase
from skillgauge.catalog.discover import discover
from skillgauge.trigger.verdict import CaseResult, TriggerTrial, by_skill, suite_verdict, tally_of
from workshop import make_plugin


@pytest.fixture(scope="module")
def skills(tmp_path_factory):
    return {skill.name: skill for skill in discover(make_plugin(tmp_path_factory.mktemp("p"), "abc")).skills}


@pytest.fixture
def case(skills):
    def case(expected, fired, cut_short=None, prompt=None):
        """`expected` is "a", "not a" or "none"."""
        skill = skills.get(expected.removeprefix("not "))
        asked = TriggerCase(
            prompt=prompt or expected, skill=skill, should_trigger=expected in skills, file=Path("x"), line=1
        )
        trials = (
            TriggerTrial(fired=(skills[one],) if one in skills else (), model="m", group="p", cost_usd=0)
            for one in fired
        )
        watched = frozenset([skill] if skill else skills.values())
        return CaseResult(case=asked, watched=watched, trials=tuple(trials), cut_short=cut_short)

    return case


@pytest.mark.parametrize(
    ("expected", "fired", "cut_short", "status"),
    [
        ("a", "a", None, "pass"),
        ("a", "a-a", "outage", "pass"),
        ("a", "a-", None, "fail"),
        ("a", "a-a-", None, "fail"),
        ("none", "a-", None, "fail"),
        ("a", "a-", "outage", "unmeasured"),
        ("a", "-", "outage", "unmeasured"),
        ("a", "--", "outage", "fail"),
        ("a", "", None, "unmeasured"),
        ("not a", "bb", None, "pass"),
        ("not a", "aa", None, "fail"),
    ],
)
def test_a_case_needs_a_majority_and_a_tie_is_none(case, expected, fired, cut_short, status):
    assert case(expected, fired, cut_short).status == status


@pytest.mark.parametrize(
    ("expected", "fired", "takers"),
    [("a", "b-", "b"), ("a", "b--", ""), ("a", "aab", ""), ("not a", "aa", ""), ("none", "aabcc", "ac")],
)
def test_who_took_a_case(case, expected, fired, takers):
    assert "".join(sorted(skill.name for skill in case(expected, fired).takers)) == takers


@pytest.mark.parametrize(
    ("positives", "negatives", "status"),
    [
        ("aaaa-", "-----", "pass"),
        ("aaaa-", "----", "fail"),
        ("aaa-", "-" * 20, "fail"),
        ("aaaaa", "----?", "pass"),
        ("aaaaa", "---??", "unmeasured"),
        ("aaaa-", "---??", "unmeasured"),
        ("aaa--", "---??", "fail"),
        ("?", "-" * 20, "unmeasured"),
        ("", "a", None),
    ],
)
def test_a_skill_needs_its_threshold_and_its_recall(case, skills, positives, negatives, status):
    both = (("a", positives), ("not a", negatives))
    results = [case(expected, one.strip("?")) for expected, letters in both for one in letters]
    assert by_skill([skills["a"]], results, 0.9)[0].status == status


def test_a_theft_counts_against_both_and_against_the_taker_once(case, skills):
    results = [case("a", "bb", prompt="x"), case("none", "c"), case("none", "")]
    tallies = [[*one.cases.values()] for one in by_skill(skills.values(), results, 0.9)]
    assert tallies == [[1, 1, 1], [1, 1, 1], [0, 1, 1]]
    assert by_skill([skills["b"]], [*results, case("not b", "bb", prompt="x")], 0.9)[0].cases["failed"] == 1


def test_the_suite_fails_with_any_skill_or_as_a_whole(case, skills):
    def verdict(*results):
        return suite_verdict(tally_of(one.status for one in results), by_skill(skills.values(), results, 0.9), 0.9)

    right = [case("a", "a")] * 20
    assert [verdict(*right), verdict(*right, case("b", "-"))] == ["pass", "fail"]
    assert [verdict(case("none", fired)) for fired in ("-", "a", "")] == ["pass", "fail", "unmeasured"]
