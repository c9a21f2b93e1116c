from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from skillgauge.experiment.budget import Budget
from skillgauge.experiment.costs import CostRange, estimate_of
from skillgauge.experiment.estimates import total
from skillgauge.records.outcome import CallFailed


def begun(budget, estimate_usd=0.0, request_usd=0.0):
    """Return a call with a request under way, after one that cost `request_usd`."""
    claim = budget.open("task", estimate_usd)
    claim.wait_for_room()
    claim.note_cost(request_usd, request_usd)
    return claim


def test_a_lone_call_fits_up_to_the_cap_exactly():
    budget = Budget(1)
    budget.close(begun(budget, 0.5, 0.25), 0.25)
    budget.charge(0.25)
    with pytest.raises(CallFailed, match=r"cost cap of \$1.00"):
        budget.open("task", 0.51).may_request(1)
    assert budget.open("task", 0.5).may_request(1)


def test_an_interrupted_request_counts_as_the_dearest_or_else_as_estimated():
    budget = Budget(20)
    assert budget.close(begun(budget, 0.25), None) == 0.25
    claim = begun(budget, 0.25, 1)
    assert claim.may_request(3)
    assert (budget.close(claim, None), budget.spent_usd) == (4, 4.25)


def test_calls_that_cost_more_than_estimated_raise_later_reservations():
    budget = Budget(5.5)
    for cost_usd in (3, 0, 1):
        budget.close(budget.open("task", 1), cost_usd)
    assert budget.overrun("task") == 2
    with pytest.raises(CallFailed):
        budget.open("task", 1).may_request(1)


def test_each_request_reserves_room_for_one_that_follows_unasked():
    budget = Budget(9)
    claim = begun(budget, request_usd=1)
    assert (claim.may_request(4), claim.may_request(3)) == (False, True)
    claim.note_cost(2)
    claim.check_cap(is_unasked=True)
    claim.note_cost(0.5)
    claim.check_cap()
    with pytest.raises(CallFailed):
        claim.check_cap(is_unasked=True)


def test_near_the_cap_a_call_waits_for_those_under_way():
    budget = Budget(6)
    first = begun(budget, request_usd=1)
    with ThreadPoolExecutor() as threads:
        second = threads.submit(begun, budget)
        assert not wait([second], timeout=0.05).done
        budget.close(first, 1)
        assert second.result(timeout=30).requests == 1


def test_the_first_subagent_goes_alone_until_its_cost_is_known():
    budget = Budget(100)
    first, second = begun(budget), begun(budget)
    assert [claim.may_request(2, starts_subagent=True) for claim in (first, second)] == [True, False]
    first.note_cost(1, 1, in_subagent=True)
    assert second.may_request(2, starts_subagent=True)


def test_estimates_add_up():
    both = total("calls", [estimate_of("calls", [1, 2], reused=1), estimate_of("", [4], reused=2)])
    assert both == {"what": "calls", "calls": 3, "cost_usd": 7, "low_usd": 3.5, "high_usd": 14, "reused": 3}


def test_ranges_add_and_scale_at_both_ends():
    assert (CostRange(1, 2, 4) + CostRange.around(2)) * 3 == CostRange(6, 12, 24)


def test_a_call_that_outgrows_the_whole_cap_is_not_promised_a_rerun():
    claim = begun(Budget(1), 0.1, 0.6)
    claim.note_requests(0)
    with pytest.raises(CallFailed, match=r"raise --max-cost to 1.20 or more"):
        claim.may_request(1)
