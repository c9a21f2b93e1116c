"""The verdict of an evaluation, on records that hold only the keys which it reads."""

from types import SimpleNamespace

import pytest

from skillgauge.score.criteria import FLOORED_SCORE
from skillgauge.score.record import Gate
from skillgauge.score.verdict import evaluation_verdict, excused_cases
from skillgauge.trigger.verdict import tally_of

BASELINED = Gate(score=90, baseline=SimpleNamespace(knows=lambda case: False))


def verdict(gate=BASELINED, strict=False, logged_in=True, **parts):
    record = {"verdict": "pass", "trigger": None, "benchmark": None, "not_measured": [], "omitted": [], "skills": []}
    return evaluation_verdict(record | parts, gate, strict=strict, logged_in=logged_in)


def triggers(sibling="pass", unmeasured=0):
    """Skill a fails its one case. Its sibling b has all the others."""
    statuses = [("a", "fail"), *[("b", "pass")] * 40, *[("b", "unmeasured")] * unmeasured]
    return {
        "verdict": "fail",
        "threshold": 0.9,
        "summary": tally_of(status for _, status in statuses) | {"cases": len(statuses)},
        "cases": [{"path": path, "status": status, "fired": []} for path, status in statuses],
        "skills": [{"name": "a", "path": "a", "status": "fail"}, {"name": "b", "path": "b", "status": sibling}],
    }


def scored(excused, floor="K1"):
    return [{"path": "a", "excused": excused, "floors": [floor]}]


@pytest.mark.parametrize("what", ["triggers", "judged criteria"])
def test_a_gap_counts_only_when_strict(what):
    gaps = [{"what": what, "reason": "not logged in"}]
    assert [verdict(not_measured=gaps, strict=strict) for strict in (False, True)] == ["pass", "unmeasured"]


def test_being_logged_out_excuses_no_failure():
    assert [verdict(verdict=one, logged_in=False) for one in ("unmeasured", "fail")] == ["pass", "fail"]


def test_failed_triggers_pass_only_a_gate_that_a_floored_score_meets():
    gates = (Gate(score=FLOORED_SCORE), Gate(score=FLOORED_SCORE + 1))
    assert [verdict(gate, trigger=triggers()) for gate in gates] == ["pass", "fail"]


@pytest.mark.parametrize("outage", [{"sibling": "unmeasured"}, {"unmeasured": 10}])
def test_a_low_gate_accepts_no_outage(outage):
    assert verdict(Gate(score=FLOORED_SCORE), trigger=triggers(**outage)) == "unmeasured"


def test_a_baseline_excuses_a_failed_skill_only_if_it_records_it():
    assert [verdict(trigger=triggers(), skills=scored(excused)) for excused in (True, False)] == ["pass", "fail"]


@pytest.mark.parametrize(("excused", "floor", "count"), [(True, "K1", 1), (True, "K2", 0), (False, "K1", 0)])
def test_a_skills_cases_are_excused_only_by_its_recorded_trigger_floor(excused, floor, count):
    assert len(excused_cases({"trigger": triggers(), "skills": scored(excused, floor)}, BASELINED)) == count


def test_a_low_gate_leaves_an_open_trigger_verdict_open():
    assert verdict(Gate(score=FLOORED_SCORE), trigger=triggers() | {"verdict": "unmeasured"}) == "unmeasured"
