"""The frame and the scheduler, on a host that makes up its answers and has no skill tool, process or price."""

import json
import threading
import time
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest

from skillgauge.catalog.discover import discover
from skillgauge.experiment import pace
from skillgauge.experiment.costs import CostRange
from skillgauge.experiment.execute import execute
from skillgauge.experiment.experiment import Case, Experiment, Grader, Row
from skillgauge.experiment.options import Fit, RunOptions, Shard
from skillgauge.experiment.plan import Plan, Summary
from skillgauge.experiment.status import exit_code, gate_status, too_few
from skillgauge.hosts import HOSTS
from skillgauge.hosts.arm import listing_arm
from skillgauge.hosts.base import Connection, Host, Identity
from skillgauge.hosts.listing import Listing
from skillgauge.hosts.spec import Arm, ModelSetup, Setup, TrialSpec
from skillgauge.records.outcome import Measured, Unmeasured
from skillgauge.records.transcript import SkillLoaded, Transcript, Trial
from skillgauge.settings.errors import CannotMeasure
from skillgauge.store.database import Store
from skillgauge.trigger.command import trigger
from skillgauge.trigger.options import TriggerOptions


def answered(*events):
    return Measured(data=Trial(transcript=Transcript(reply="yes", events=events)), model="m", cost_usd=0.25)


ANSWER, OUTAGE = answered(), Unmeasured(cause="outage", detail="down")


class MadeUp(Host, Connection):
    title, identity = "Made up", Identity(binary=Path(), version="1", model="m", logged_in=True)
    find_binary = not_logged_in = listing_of = None

    def connect(self, model, scratch, answers, timeout_s=None):
        self.scratch = scratch
        return self

    def list_groups(self, groups, installed=None, *, only_to_read=False):
        return {group: Listing(group=group, arm=listing_arm(self.scratch, [group])) for group in groups}

    def run_trial(self, spec, context):
        context.account.wait_for_room()
        outcome = MadeUp.answer(spec.prompt, context)
        context.account.note_cost(outcome.cost_usd, outcome.cost_usd)
        return outcome


class Counting(Grader):
    def grade(self, case, attempts):
        yield []
        return [
            Row(grade=None, missing=outcome if isinstance(outcome, Unmeasured) else None) for *_, outcome in attempts
        ]

    def estimate(self, case, trials):
        return []


@pytest.fixture(autouse=True)
def host(monkeypatch):
    monkeypatch.setitem(HOSTS, "claude", f"{__name__}:MadeUp")


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.setattr("skillgauge.experiment.costs._from_figures", lambda run, spec: CostRange.around(0.25))
    setup = Setup(host=ModelSetup(model="m"), tools="none", max_turns=1, timeout_s=1)

    def command(count, answer=lambda case: ANSWER, jobs=1, status="fail", log=(), **options):
        def respond(prompt, context):
            command.calls.append(int(prompt))
            return answer(int(prompt))

        def plan_for(run):
            specs = [TrialSpec(prompt=str(number), arm=Arm(), setup=setup) for number in range(count)]
            cases = [Case(source=spec, arms={"only": spec}) for spec in specs]
            experiment = Experiment(what="calls", run=run, cases=cases, grader=Counting())

            def summarise(rows):
                measured = [not row.missing for (row,) in rows.of(experiment).values()]
                return Summary(log={"verdict": "fail", "measured": measured, **dict(log)}, status=status)

            return Plan(experiments=[experiment], summarise=summarise)

        command.calls, MadeUp.answer = [], respond
        return execute("trigger", tmp_path, RunOptions(jobs=jobs, **options), plan_for)

    return command


def test_a_trigger_run_needs_no_more_of_a_host_than_its_interface(office):
    def choose(prompt, context):
        names = [f"demo:{name}" for word, name in (("pages", "pdf"), ("pivot", "sheets")) if word in prompt]
        return answered(*(SkillLoaded(id="1", name=name) for name in names))

    MadeUp.answer = choose
    record = trigger(discover(office), TriggerOptions(), RunOptions())
    assert (record["status"], record["summary"]["passed"], record["gaps"]) == ("pass", 4, [])


def test_the_pace_grows_while_the_api_answers_and_halves_on_a_rate_limit(monkeypatch):
    monkeypatch.setattr(pace, "spare_bytes", lambda: 10**12)
    own, fixed, seen = pace.Pace(None), pace.Pace(5), []
    for step in ("answer", "answer", "answer", "rate_limit", "rate_limit", *["answer"] * 13):
        seen.append(own.jobs)
        for each in (own, fixed):
            getattr(each, f"note_{step}")()
    assert (seen[:7], own.jobs, fixed.jobs) == ([8, 16, 24, 24, 12, 12, 12], 13, 5)
    monkeypatch.setattr(pace, "spare_bytes", lambda: 0)
    (short := pace.Pace(None)).note_answer()
    assert short.jobs == 8


def test_the_pace_grows_while_no_call_is_refused_and_not_after(monkeypatch):
    clock = count(1)
    monkeypatch.setattr(pace, "spare_bytes", lambda: 10**12)
    monkeypatch.setattr(pace, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    (own := pace.Pace(None)).note_waiting()
    grown = own.jobs
    own.note_rate_limit()
    own.note_waiting()
    assert (grown, own.jobs) == (16, 8)


def test_calls_that_meet_a_rate_limit_try_again_at_the_lower_pace(command, monkeypatch):
    monkeypatch.setattr(pace, "spare_bytes", lambda: 0)
    monkeypatch.setattr(pace, "_ONE_LIMIT_S", 600)
    eight, refused, trying, most = threading.Barrier(8), set(), set(), []

    def answer(case):
        if case and case not in refused:
            eight.wait(60)
            refused.add(case)
            return Unmeasured(cause="rate", detail="429")
        trying.add(case)
        time.sleep(0.1)
        most.append(len(trying))
        trying.remove(case)
        return ANSWER

    assert all(command(9, answer, jobs=None, max_cost_usd=100)["measured"])
    assert max(most) <= 4


def test_with_no_jobs_given_more_than_eight_calls_run_at_once(command, monkeypatch):
    monkeypatch.setattr(pace, "spare_bytes", lambda: 10**12)
    twelve = threading.Barrier(12)

    def answer(case):
        if case:
            twelve.wait(60)
        return ANSWER

    assert all(command(13, answer, jobs=None, max_cost_usd=100)["measured"])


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


def test_a_cap_with_no_room_for_the_first_case_names_one_that_has_and_promises_nothing(command, capsys):
    fit = Fit(order=(), urgent=frozenset())
    estimate = command(4, max_cost_usd=0.2, fit=fit, dry_run=True)["estimate"]
    assert (estimate["calls"], estimate["least_cap_usd"]) == (0, 0.25)
    with pytest.raises(CannotMeasure) as refusal:
        command(4, max_cost_usd=0.2)
    assert "--fit" not in str(refusal.value)

    record = command(4, max_cost_usd=0.2, fit=fit)
    assert "no room for even the first case. That takes --max-cost 0.25" in capsys.readouterr().err
    assert (command.calls, record["least_cap_usd"]) == ([], 0.25)
    assert record["stopped"].endswith("raise --max-cost to 0.25 or more")

    record = command(4, max_cost_usd=0.25, fit=fit)
    assert (command.calls, "least_cap_usd" in record, "run again to go on" in record["stopped"]) == ([0], False, True)


def test_a_failure_is_tried_once_more_never_saved_and_five_in_a_row_stop_the_run(command):
    record = command(14, lambda case: ANSWER if case == 4 else OUTAGE)
    assert command.calls == [0, 0, 1, 1, 2, 2, 3, 3, 4, 5, 5, 6, 6, 7, 7, 8, 8, 9, 9]
    assert record["stopped"] == "down"
    assert record["gaps"] == [{"what": "calls", "cause": "outage", "reason": "down", "count": 13, "skills": []}]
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


def test_an_unreadable_file_is_a_gap_and_counts_only_when_strict(command):
    log = {"omitted": [{"what": "case file", "by": "unreadable", "count": 1, "paths": ["a.json"]}]}
    records = [command(1, status="pass", log=log, strict=strict) for strict in (False, True)]
    assert [(record["verdict"], record["gaps"][0]["cause"]) for record in records] == [
        ("pass", "unreadable"),
        ("unmeasured", "unreadable"),
    ]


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


def test_a_call_that_waited_is_not_charged_for_the_one_that_stopped_the_run(command, monkeypatch):
    both_began = threading.Barrier(2, timeout=30)

    def run_trial(self, spec, context):
        is_first = spec.prompt == "0"
        if is_first:
            context.wait_turn("same start")
        both_began.wait()
        return (
            Unmeasured(cause="limit", detail="used up", cost_usd=0.25) if is_first else context.wait_turn("same start")
        )

    monkeypatch.setattr(MadeUp, "run_trial", run_trial)
    assert command(2, jobs=2)["cost_usd"] == 0.25
