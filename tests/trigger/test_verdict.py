"""From trials to verdicts, with each trial written as a letter: the skill that fired, or - for none."""

from dataclasses import replace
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
    def case(expected, fired, cut_short=None, prompt=None, lost=0, alternatives=()):
        """`expected` is "a", "not a" or "none"."""
        skill = skills.get(expected.removeprefix("not "))
        asked = TriggerCase(
            prompt=prompt or expected,
            skill=skill,
            should_trigger=expected in skills,
            file=Path("x"),
            line=1,
            alternatives=tuple(skills[one].listed_name if one in skills else one for one in alternatives),
        )
        trials = (
            TriggerTrial(fired=(skills[one],) if one in skills else (), model="m", group="p", cost_usd=0)
            for one in fired
        )
        watched = frozenset([skill] if skill else skills.values())
        return CaseResult(case=asked, watched=watched, trials=tuple(trials), cut_short=cut_short, lost=lost)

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


@pytest.mark.parametrize(
    ("fired", "lost", "status", "is_open"),
    [
        ("--", 2, "fail", True),
        ("--", 3, "unmeasured", True),
        ("a", 0, "pass", True),
        ("aa", 1, "pass", False),
        ("aa", 2, "pass", True),
    ],
)
def test_lost_trials_count_where_they_could_turn_a_case(case, fired, lost, status, is_open):
    result = case("a", fired, "outage", lost=lost)
    assert (result.status, result.is_open) == (status, is_open)


@pytest.mark.parametrize(
    ("alternative", "fired", "status", "counted"),
    [
        ("b", "aa", "pass", "pass"),
        ("b", "ab", "pass", "pass"),
        ("b", "abb", "pass", None),
        ("b", "cc", "fail", "fail"),
        ("b", "--", "fail", "fail"),
        ("none", "--", "pass", None),
        ("none", "bb", "fail", "fail"),
    ],
)
def test_an_alternative_passes_a_case_and_takes_it_out_of_the_rates(case, skills, alternative, fired, status, counted):
    result = case("a", fired, alternatives=[alternative])
    assert (result.status, result.status_for(skills["a"])) == (status, counted)


def test_a_pass_must_survive_its_open_cases_and_suspected_thefts(case, skills):
    def result(*more, **doubts):
        return replace(by_skill([skills["a"]], [case("a", "aa")] * 9 + [*more], 0.9)[0], **doubts)

    unsure = case("a", "a", "outage", lost=1)
    assert [result(*[unsure] * count).status for count in (1, 2)] == ["pass", "unmeasured"]
    assert [result(suspected_misrouted=count).status for count in (1, 2)] == ["pass", "unmeasured"]
    sibling, misses = (skills["b"],), [case("a", "--")] * 2
    results = (result(), result(unmeasured_siblings=sibling), result(*misses, unmeasured_siblings=sibling))
    assert [one.is_provisional for one in results] == [False, True, False]
