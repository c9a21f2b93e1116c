from concurrent.futures import ThreadPoolExecutor, wait

from skillgauge.runner.budget import Budget, CostRange, estimate_of, total


def spend(budget, estimate_usd, cost_usd):
    budget.settle(budget.reserve(estimate_usd), estimate_usd, cost_usd)


def test_a_call_fits_up_to_the_cap_exactly():
    budget = Budget(1)
    budget.charge(0.25)
    spend(budget, 0.5, 0.25)
    assert (budget.spent_usd, budget.reserve(0.51), budget.reserve(0.5)) == (0.5, None, 0.5)


def test_a_call_that_reports_no_cost_keeps_its_reservation():
    budget = Budget(1)
    spend(budget, 0.25, None)
    assert budget.spent_usd == 0.25


def test_calls_that_cost_more_than_estimated_raise_later_reservations():
    budget = Budget(100)
    spend(budget, 1, 3)
    spend(budget, 1, 0)
    spend(budget, 1, 1)
    assert budget.reserve(1) == 2


def test_near_the_cap_a_call_waits_for_those_in_flight():
    budget = Budget(4)
    first = budget.reserve(1)
    with ThreadPoolExecutor() as threads:
        second = threads.submit(budget.reserve, 1)
        assert not wait([second], timeout=0.05).done
        budget.settle(first, 1, 1)
        assert second.result(timeout=30) == 1


def test_running_calls_count_together_and_what_was_seen_is_charged():
    budget = Budget(4)
    budget.charge(1)
    reserved = budget.reserve(0.25)
    with ThreadPoolExecutor(1) as other:
        assert [budget.may_spend(1), other.submit(budget.may_spend, 1).result()] == [True, True]
        assert not budget.may_spend(2)
    budget.settle(reserved, 0.25, None)
    assert (budget.spent_usd, budget.reserve(0.1)) == (3, None)


def test_estimates_add_up():
    both = total([estimate_of("calls", [1, 2], reused=1), estimate_of("", [4], reused=2)])
    assert both == {"what": "calls", "calls": 3, "cost_usd": 7, "low_usd": 3.5, "high_usd": 14, "reused": 3}


def test_ranges_add_and_scale_at_both_ends():
    assert (CostRange(1, 2, 4) + CostRange.around(2)) * 3 == CostRange(6, 12, 24)


def test_what_the_others_spent_counts_against_the_cap():
    budget, other = Budget(1), Budget(1)
    budget.others = [other]
    other.charge(0.75)
    assert budget.reserve(0.5) is None
    assert budget.reserve(0.25) == 0.25
