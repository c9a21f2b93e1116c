"""From grades to pass rates, uplift and status."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from skillgauge.benchmark.summary import benchmark_results, skill_row
from skillgauge.checks.kinds import Prose
from skillgauge.checks.output import Grade
from skillgauge.grading.contrast import difference
from skillgauge.grading.grader import on_common_checks, run_row
from skillgauge.grading.task_run import no_facts
from skillgauge.records.tasks import counts


def graded(outcomes, checks=None, reason=None, **facts):
    checks = checks or [Prose(text=f"check {n}") for n in range(len(outcomes))]
    grades = [Grade(passed=one, evidence="") for one in outcomes]
    return run_row(checks, grades, no_facts() | {"tokens": 100} | facts, reason)


def case(with_skill, without, **facts):
    """Each arm is a list of runs, with one check each."""
    runs = {
        "with_skill": [graded([one], **facts) for one in with_skill],
        "without_skill": [graded([one]) for one in without],
    }
    return {"name": "c", "runs": runs, "difference": difference(*runs.values())}


def summary(cases, min_uplift=None):
    return skill_row({"cases": cases}, min_uplift)


GAIN, LOSS, SAME, LOST = case([True], [False]), case([False], [True]), case([True], [True]), case([None], [True])


def test_checks_count_by_weight_and_only_where_scored_and_made():
    checks = [Prose(text="a", weight=3), Prose(text="b"), Prose(text="c", scored=False), Prose(text="d", weight=9)]
    row = graded([True, False, True, None], checks)
    assert (row["pass_rate"], row["passed"], row["checked"]) == (0.75, 1, 2)
    assert graded([True], reason="the grader failed")["pass_rate"] is None


@pytest.mark.parametrize(
    ("cases", "min_uplift", "status"),
    [
        ([LOSS] * 4, None, "pass"),
        ([LOSS] * 5, None, "fail"),
        ([GAIN, SAME], 0.5, "pass"),
        ([GAIN, SAME], 0.51, "fail"),
        ([GAIN, SAME, LOST], 0.51, "unmeasured"),
        ([GAIN] * 8 + [LOST], None, "unmeasured"),
        ([GAIN] * 9 + [LOST], None, "pass"),
        ([LOSS] * 5 + [LOST], None, "fail"),
    ],
)
def test_status(cases, min_uplift, status):
    assert summary(cases, min_uplift)["status"] == status


@settings(max_examples=50)
@given(st.lists(st.integers(-3, 3), min_size=10, max_size=22), st.integers(1, 2), st.sampled_from([None, -0.2, 0.1]))
@example([-1] * 4 + [0] * 6, 1, None)
@example([-3, 3] + [0] * 8, 1, 0.1)
def test_no_outage_turns_a_failure_into_a_pass(gains, lost, min_uplift):
    cases = [case([n < gain for n in range(3)], [n < -gain for n in range(3)]) for gain in gains]
    if summary(cases, min_uplift)["status"] == "fail":
        assert summary([LOST] * lost + cases[lost:], min_uplift)["status"] != "pass"


def test_a_check_counts_only_where_both_arms_made_it():
    runs = {"with_skill": [graded([True, True, True, None])], "without_skill": [graded([True, True, True, False])]}
    assert difference(*runs.values()) == 0
    assert [arm[0]["pass_rate"] for arm in on_common_checks(runs).values()] == [1, 1]
    assert [counts(one) for one in on_common_checks(runs)["without_skill"][0]["grades"]] == [True] * 3 + [False]
    runs["with_skill"].append(graded([True, True, True, False]))
    assert difference(*runs.values()) == 0, "a run in which it could not be made is no better than one that failed it"
    apart = on_common_checks({"old": [graded([True, None])], "new": [graded([None, False])]})
    assert [arm[0]["reason"] for arm in apart.values()] == ["none of its checks could be made"] * 2
    assert graded([])["reason"] is None


def test_the_difference_is_weighted():
    checks = [Prose(text="a", weight=3), Prose(text="b")]
    assert difference([graded([True, False], checks)], [graded([False] * 2)]) == 0.75


def test_a_hindered_run_that_passed_excuses_nothing_and_a_hindered_baseline_is_named():
    asked = {"hindrances": [{"kind": "asked", "what": "it asked", "remedy": "`user_replies`"}]}
    runs = {"with_skill": [graded([True], **asked), graded([False])], "without_skill": [graded([True])]}
    assert summary([{"name": "c", "runs": runs, "difference": -0.5}] * 9)["status"] == "fail"
    runs = {"with_skill": [graded([True])], "without_skill": [graded([False], **asked)]}
    row = summary([{"name": "c", "runs": runs, "difference": 1}] * 5)
    assert (row["uplift"]["verdict"], [note["kind"] for note in row["notes"]]) == (
        "helps",
        ["asked", "hindered-baseline"],
    )


def test_the_worst_skill_decides_and_nothing_run_is_no_pass():
    def verdict(skills, skipped=()):
        return benchmark_results([{"cases": cases} for cases in skills], skipped, None, [])["verdict"]

    assert [verdict([[GAIN], [LOSS] * 5]), verdict([[GAIN]], [{"loads": False}])] == ["fail", "fail"]
    assert [verdict([], [{"loads": True}]), verdict([[GAIN]], [{"loads": True}])] == ["unmeasured", "pass"]


def test_a_loss_that_comes_from_refused_tools_is_not_held_against_the_skill():
    refused = case([False], [True], hindrances=[{"kind": "refused", "what": "Bash was refused", "remedy": None}])
    hindered = summary([refused] * 5)
    assert (hindered["status"], hindered["uplift"]["verdict"]) == ("unmeasured", "inconclusive")
    assert summary([refused, *[LOSS] * 4])["status"] == "fail"
    assert summary([refused] * 20 + [LOSS, SAME])["status"] == "fail"
    assert summary([refused] * 20 + [LOSS, SAME, SAME])["status"] == "unmeasured"
    assert [summary([refused, one], 0.1)["status"] for one in (GAIN, SAME, LOSS)] == ["unmeasured"] * 2 + ["fail"]
    assert summary([refused, *[SAME] * 19], 0.1)["status"] == "fail"


def test_flaky_cases_and_costly_gains_are_pointed_out():
    notes = summary([case([True, False], [False, False], tokens=400)])["notes"]
    assert [(note["kind"], note["text"]) for note in notes] == [
        ("flaky", "from 0% to 100% with the skill"),
        ("costly", "The gain takes 4.0 times as many tokens"),
    ]


def test_the_notes_on_a_part_do_not_say_that_the_skill_was_absent():
    (flaky,) = skill_row({"cases": [case([True], [True, False])]}, None, of_part=True)["notes"]
    assert flaky["text"] == "from 0% to 100% without the part"
