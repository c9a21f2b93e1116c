"""The frame, round a command that makes up its own answers and starts no process."""

import json
from types import SimpleNamespace

import pytest

from skillgauge.experiment.costs import estimate_of
from skillgauge.experiment.execute import Plan, Sharding, conduct
from skillgauge.experiment.options import RunOptions, Shard
from skillgauge.experiment.status import exit_code, gate_status, too_few
from skillgauge.records.outcome import Measured, Unmeasured
from skillgauge.settings.errors import CannotMeasure
from skillgauge.store.database import Store
from skillgauge.store.trials import AnswerKey

ANSWER = Measured(data="yes", model="m", cost_usd=0.25)
OUTAGE = Unmeasured(cause="outage", detail="down")


@pytest.fixture
def command(tmp_path, monkeypatch):
    claude = SimpleNamespace(
        model="m", version="1", logged_in=True, effort="", endpoint_name="here", payer="", provider="firstParty"
    )
    monkeypatch.setattr("skillgauge.experiment.run.identify", lambda *_: claude)

    def command(cases, answer=lambda case: ANSWER, **options):
        def plan(run):
            def one(case):
                def call(claim):
                    claim.wait_for_room()
                    command.calls.append(case)
                    return answer(case)

                return run.saved(AnswerKey(str, str(case)), "m") or run.make(AnswerKey(str, str(case)), "m", 0.25, call)

            def measure(shard=None):
                return {"verdict": "fail", "measured": [isinstance(one(case), Measured) for case in mine]}

            mine = run.share(range(cases))
            return Plan(
                estimates=lambda: [estimate_of("calls", [0.25] * len(mine))],
                measure=measure,
                sharding=Sharding(key=str, measure=measure, measured=lambda record: record["measured"]),
            )

        command.calls = []
        return conduct("trigger", tmp_path, RunOptions(**options), plan)

    return command


def test_a_run_is_saved_with_its_cost_and_reused_until_fresh(command):
    record = command(4, max_cost_usd=1)
    assert (record["cost_usd"], exit_code(record), command.calls) == (1, 1, [0, 1, 2, 3])
    with Store() as store:
        assert [json.loads(row["record"]) for row in store.rows("SELECT record FROM runs")] == [record]
    assert (command(5)["cost_usd"], command.calls) == (0.25, [4])
    assert command(5, fresh=True)["cost_usd"] == 1.25


def test_a_dry_run_and_an_estimate_above_the_cap_make_no_call(command, state):
    assert command(4, dry_run=True)["estimate"]["cost_usd"] == 1
    assert (command.calls, state.exists()) == ([], False)
    with pytest.raises(CannotMeasure, match="above the cap"):
        command(4, max_cost_usd=0.99)
    assert command.calls == []


def test_an_unattended_run_goes_as_far_as_the_cap(command):
    record = command(4, max_cost_usd=0.6, unattended=True)
    assert (record["measured"], "cost cap" in record["stopped"]) == ([True, True, False, False], True)


def test_a_failure_is_tried_once_more_never_saved_and_five_in_a_row_stop_the_run(command):
    record = command(14, lambda case: ANSWER if case == 4 else OUTAGE)
    assert command.calls == [0, 0, 1, 1, 2, 2, 3, 3, 4, 5, 5, 6, 6, 7, 7, 8, 8, 9, 9]
    assert record["stopped"] == "down"
    command(5)
    assert command.calls == [0, 1, 2, 3]


def test_a_passing_rate_limit_is_waited_out(command, monkeypatch):
    monkeypatch.setattr("skillgauge.experiment.run._RATE_LIMIT_PAUSE_S", 0.001)
    limited = Unmeasured(cause="rate", detail="slow down")
    assert command(2, lambda case: limited if len(command.calls) <= 3 else ANSWER)["measured"] == [True, True]


def test_shards_cover_each_case_once_and_pass_no_judgement(command):
    seen = []
    for index in (1, 2, 3):
        assert command(10, shard=Shard(index, 3))["verdict"] == "pass"
        seen += command.calls
    assert seen == list(range(10))
    short = command(4, lambda case: OUTAGE if case else ANSWER, shard=Shard(1, 2), fresh=True)
    assert exit_code(short) == 3


def test_a_tenth_may_go_unmeasured():
    assert [too_few(*counts) for counts in ((9, 10), (63, 70), (0, 0), (8, 9), (0, 1))] == [False] * 3 + [True] * 2


@pytest.mark.parametrize(
    ("is_short", "fails", "fails_anyway", "status"),
    [
        (False, False, False, "pass"),
        (False, True, False, "fail"),
        (True, False, False, "unmeasured"),
        (True, True, False, "unmeasured"),
        (True, True, True, "fail"),
    ],
)
def test_with_too_few_measured_only_a_certain_failure_stands(is_short, fails, fails_anyway, status):
    assert gate_status(is_short=is_short, fails=fails, fails_anyway=fails_anyway, could_fail=False) == status
    assert gate_status(is_short=is_short, fails=fails, fails_anyway=fails_anyway, could_fail=True) != "pass"
