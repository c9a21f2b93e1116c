"""What code makes of the judge's claims."""

import pytest

from explaining import JudgeInMemory, instruction, run_of
from skillgauge.explain.events import Event
from skillgauge.explain.verdicts import RunJudge, guessed_cost_usd, verified
from skillgauge.records.outcome import Measured

EVENTS = (
    Event(kind="user", text="Ship it, and skip the linter"),
    Event(kind="call", title="Bash", text="command: make test", result="3 passed", message="a"),
    Event(kind="call", title="Bash", text="command: git push", result="rejected", message="a"),
    Event(kind="call", title="Bash", text="command: make docs"),
    Event(kind="assistant", text="I ran **all** the\ntests. 完了しました。"),
)
GAP = Event(kind="note", text="[cut: 9 events]", is_gap=True)
OTHER_WORK = Event(kind="user", text="Now write a poem")


def verdict(outcome, kind, *proof, events=EVENTS, last_event=0, **facts):
    proofs = [{"event": event, "quote": quote} for event, quote in proof]
    claim = {"outcome": outcome, "note": "", "proof": proofs, "last_event": last_event}
    return verified(claim, instruction(kind, reads="tone.md"), run_of(*events, **facts)).outcome


@pytest.mark.parametrize("proof", [(2, "make test"), (2, "3 passed"), (5, "ran all the tests"), (5, "完了")])
def test_a_true_quote_stands_without_its_marks_and_line_breaks(proof):
    assert verdict("not-followed", "output", proof) == "not-followed"


@pytest.mark.parametrize(
    "proofs",
    [
        [],
        [(2, "make lint")],
        [(3, "make test")],
        [(0, "tests")],
        [(-1, "make docs")],
        [(6, "tests")],
        [(2, "")],
        [(2, " ")],
        [(2, "make test"), (3, "made up")],
    ],
)
@pytest.mark.parametrize("outcome", ["followed", "not-followed", "stale"])
def test_a_verdict_with_a_missing_or_false_quote_is_unknown(outcome, proofs):
    assert verdict(outcome, "output", *proofs) == "unknown"


@pytest.mark.parametrize(
    ("outcome", "kind", "weak", "sound"),
    [
        ("followed", "action", [(5, "I ran")], [(2, "make test")]),
        ("followed", "action", [(4, "make docs")], [(2, "make test")]),
        ("stale", "action", [(5, "I ran")], [(3, "rejected")]),
        ("overridden", "action", [(5, "I ran")], [(1, "skip the linter")]),
        ("followed", "order", [(2, "make test")], [(2, "make test"), (4, "make docs")]),
        ("followed", "order", [(2, "make test"), (3, "git push")], [(2, "make test"), (5, "I ran")]),
    ],
)
def test_each_outcome_needs_its_kind_of_event(outcome, kind, weak, sound):
    assert (verdict(outcome, kind, *weak), verdict(outcome, kind, *sound)) == ("unknown", outcome)


@pytest.mark.parametrize(("outcome", "kind"), [("followed", "prohibition"), ("not-followed", "action")])
def test_an_absence_needs_a_whole_record_of_the_task_and_of_nothing_else(outcome, kind):
    early_gap = Event(kind="note", text="[cut]", is_gap=True, is_early=True)
    assert verdict(outcome, kind, (2, "make"), events=(*EVENTS, GAP)) == "unknown"
    assert verdict(outcome, kind, (2, "make"), events=(early_gap, *EVENTS[1:])) == outcome
    assert verdict(outcome, kind, (2, "make"), events=(*EVENTS, OTHER_WORK, GAP), last_event=5) == outcome


def test_only_the_user_can_start_other_work():
    left = Event(kind="file", title="a.txt", text="as the run left it", result="a poem")
    assert verdict("not-followed", "output", (6, "poem"), events=(*EVENTS, left), last_event=5) == "not-followed"
    assert verdict("not-followed", "output", (6, "poem"), events=(*EVENTS, OTHER_WORK), last_event=5) == "did-not-apply"


def test_code_decides_whether_a_file_was_read():
    assert verdict("followed", "read", (1, "Ship it")) == "not-followed"
    assert verdict("not-followed", "read", (1, "Ship it"), read={"tone.md"}) == "followed"


def test_no_fault_is_found_before_the_load_or_in_files_that_the_baseline_lacks():
    early = Event(kind="assistant", text="Sure thing", is_early=True)
    assert verdict("not-followed", "output", (1, "Sure thing"), events=[early]) == "did-not-apply"
    assert verdict("stale", "action", (3, "rejected"), arm="without_skill") == "did-not-apply"


def test_only_new_instructions_are_asked_about_and_a_rambling_note_is_cut():
    judge, run, old, new = JudgeInMemory(), run_of(*EVENTS), instruction(), instruction(rule="Say bye.")
    row = {"number": 1, "outcome": "not-followed", "note": "Well. " * 999, "proof": [{"event": 5, "quote": "I ran"}]}
    reply = Measured(data={"last_event": 5, "verdicts": [row], "did_not_apply": []}, model="m", cost_usd=0.0)
    assert len(RunJudge(judge, run, [old]).verdicts(iter([reply]))[old.id].note) <= 400
    assert RunJudge(judge, run, [old]).questions == []
    (question,) = RunJudge(judge, run, [old, new]).questions
    assert "1. (output) Say bye." in question.text and old.rule not in question.text


def test_a_long_list_is_asked_about_in_parts_and_the_estimate_sends_the_run_with_each():
    judge, run = JudgeInMemory(), run_of(Event(kind="user", text="x" * 100_000))
    questions = RunJudge(judge, run, [instruction(rule=f"Say {n}.") for n in range(150)]).questions
    assert len(questions) == 2
    assert guessed_cost_usd(judge, 150, run) >= sum(len(question.text) for question in questions)
