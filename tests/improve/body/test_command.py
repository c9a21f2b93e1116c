"""`improve` from end to end, on a simulated host."""

import re

import pytest

from responders import material
from simulated import BODY, FIX, WORDS, World, append, make_subject, run_improve
from skillgauge.hosts import HOSTS
from skillgauge.records.outcome import Unmeasured
from skillgauge.records.schemas import schema
from skillgauge.records.transcript import Called, Refused
from skillgauge.report.pages import page_of
from skillgauge.settings.errors import BadInput, CannotMeasure
from skillgauge.settings.schemas import violation
from workshop import write

OUTAGE = Unmeasured(cause="limit", detail="the usage limit was reached")


@pytest.fixture(autouse=True)
def host(monkeypatch):
    monkeypatch.setitem(HOSTS, "claude", "simulated:Simulated")


@pytest.fixture
def skill(tmp_path):
    return make_subject(tmp_path / "plugin")


def mendable(helps=lambda prompt: True, **keys):
    """The model fails two checks of four, unless the skill has the fix and that `helps` with the prompt."""

    def rates(text, prompt, model):
        return {"hello": 1, "alpha": 1, "bravo": 1} | dict.fromkeys(WORDS[2:], int(FIX in text and helps(prompt)))

    return World(rates, agents={"editor": lambda request: append(FIX), **keys.pop("agents", {})}, **keys)


def sealed_prompts(record):
    return {case["prompt"] for case in record["cases"] if case["part"] == "sealed"}


def is_sealed(spec):
    return spec.ordinal >= 1000


def test_a_proven_edit_is_shown_and_then_written_at_no_cost(skill):
    file, world = skill / "SKILL.md", mendable()
    before = write(file, b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n")).read_bytes()
    record = run_improve(skill, world)
    assert violation(record, schema("improve")) is None
    assert (record["result"], record["improved"], file.read_bytes()) == ("proven", True, before)
    assert [record["sealed"][key] for key in ("cases", "mean", "p")] == [10, 0.5, 1 / 1024]
    assert (len(record["fixed"]), record["broken"], record["edits"][0]["reason"]) == (20, [], "It was missing")
    assert record["tokens"]["after"] > record["tokens"]["before"] and f"+{FIX}" in record["diff"]
    assert sum(map(is_sealed, world.trials)) == 40
    assert not any(prompt in question.prompt for prompt in sealed_prompts(record) for question in world.questions)
    assert "reply: proven better" in str(page_of(record))

    again = run_improve(skill, unused := mendable(), apply=True, max_cost_usd=0.01)
    assert (again["applied"], again["diff"], unused.trials, unused.questions) == (True, record["diff"], [], [])
    assert file.read_bytes() == before + f"\r\n{FIX}\r\n".encode()


@pytest.mark.parametrize(
    ("breaks", "result", "is_written"), [(0, "unproven", True), (1, "unproven", False), (3, "no-better", False)]
)
def test_an_unproven_edit_needs_the_flag_and_no_worse_case(skill, breaks, result, is_written):
    sealed = sorted(
        sealed_prompts(run_improve(make_subject(skill.parents[2] / "other", body=f"{BODY}\nAnother."), mendable()))
    )
    world, mended = mendable(lambda prompt: prompt not in sealed[2:]), None
    mended, world.rates = (
        world.rates,
        lambda *about: {} if FIX in about[0] and about[1] in sealed[10 - breaks :] else mended(*about),
    )
    record = run_improve(skill, world, apply=True)
    assert (record["result"], record["improved"], record["applied"]) == (result, False, False)
    assert bool(record["diff"]) == (result == "unproven")
    assert run_improve(skill, world, apply=True, unproven=True)["applied"] is is_written
    assert (FIX in (skill / "SKILL.md").read_text()) is is_written


def test_a_file_that_changed_meanwhile_is_not_overwritten(skill):
    file = skill / "SKILL.md"
    mine = file.read_text() + "My own line.\n"

    def edit_by_hand(spec):
        file.write_text(mine) if is_sealed(spec) else None

    with pytest.raises(BadInput, match="was edited during the run"):
        run_improve(skill, mendable(before_trial=edit_by_hand), apply=True)
    assert file.read_text() == mine


@pytest.mark.parametrize("trials_before", [3, 13, 35])
def test_an_outage_gives_no_result_and_a_rerun_pays_for_nothing_twice(skill, trials_before):
    first = mendable(before_trial=lambda spec: OUTAGE if len(first.trials) >= trials_before else None)
    record = run_improve(skill, first, apply=True, unproven=True)
    assert [record[key] for key in ("status", "result", "sealed", "diff", "applied")] == [
        "unmeasured",
        None,
        None,
        "",
        False,
    ]
    assert OUTAGE.detail in record["ending"]
    record = run_improve(skill, second := mendable())
    assert (record["result"], record["warnings"], len(first.trials) + len(second.trials)) == ("proven", [], 60)
    assert len(first.asked("editor") + second.asked("editor")) == 1


def test_a_failing_editor_is_asked_once_and_gives_no_result(skill):
    world = mendable(agents={"editor": lambda request: Unmeasured(cause="unusable", detail="no answer")})
    assert (run_improve(skill, world)["status"], len(world.asked("editor"))) == ("unmeasured", 1)


@pytest.mark.parametrize("is_fresh", [False, True])
def test_sealed_cases_decide_once_for_a_text(skill, tmp_path, is_fresh):
    first, feedback = run_improve(skill, mendable()), write(tmp_path / "feedback.json", {"case-3": "Too curt"})
    world = mendable(agents={} if is_fresh else {"editor": lambda request: append(f"{FIX} Then go on.")})
    second = run_improve(skill, world, fresh=is_fresh, asked={} if is_fresh else {"feedback": feedback})
    assert sealed_prompts(first).isdisjoint(sealed_prompts(second))
    assert (second["sealed"]["drafted"] >= 9, second["result"]) == (True, "proven")
    assert second["warnings"] == [
        "this is test 2 of this text, so it uses other unseen cases than the earlier tests did"
    ]


@pytest.mark.parametrize("change", ["script", "blank line", "model"])
def test_no_small_change_gives_the_same_cases_another_try(skill, change):
    first = run_improve(skill, mendable())
    if change != "model":
        with (skill / ("go.py" if change == "script" else "SKILL.md")).open("a") as file:
            file.write("\n")
    second = run_improve(skill, mendable(), model="other" if change == "model" else None)
    assert sealed_prompts(first).isdisjoint(sealed_prompts(second))


def test_a_yes_to_one_diff_never_writes_another(skill):
    run_improve(skill, mendable())
    with pytest.raises(BadInput, match="run 1 proved a change with other flags"):
        run_improve(skill, mendable(), apply=True, model="other")
    write(skill / "SKILL.md", (skill / "SKILL.md").read_text() + "My own line.\n")
    with pytest.raises(BadInput, match="was edited since run 1 showed its diff"):
        run_improve(skill, mendable(), apply=True)


def test_a_timeout_of_the_new_version_alone_leaves_no_result(skill):
    slow = []

    def time_out(spec):
        slow.append(spec.prompt) if is_sealed(spec) else None
        is_slow = slow and spec.prompt == slow[0] and FIX in spec.arm.skill.text
        return Unmeasured(cause="timeout", detail="too slow") if is_slow else None

    record = run_improve(skill, mendable(before_trial=time_out), apply=True)
    assert (record["result"], record["applied"], "the new version timed out" in record["ending"]) == (None, False, True)


@pytest.mark.parametrize(
    ("later", "ending"),
    [({"diagnosis": "Check 1 is wrong", "edits": []}, "Check 1 is wrong"), ({}, "the editor's reply")],
)
def test_an_editor_that_gives_up_leaves_the_best_so_far_to_the_test(skill, later, ending):
    world = mendable(agents={"editor": lambda request: later if "Proposal 1" in request.prompt else append(FIX)})
    world.rates = lambda *about, inner=world.rates: inner(*about) | {"alpha": 0}
    record = run_improve(skill, world)
    assert record["result"] == "proven" and ending in record["ending"]


def test_feedback_on_no_known_case_seals_only_drafts_and_a_repeated_prompt_keeps_its_checks(skill, tmp_path):
    rows = [
        {"prompt": f"Job {n}", "assertions": [{"type": "regex", "pattern": word}]} for word in WORDS for n in range(20)
    ]
    write(skill / "evals/evals.json", {"evals": rows})
    record = run_improve(skill, mendable(), asked={"feedback": write(tmp_path / "notes.json", {"eval-7": "Curt"})})
    assert [record["sealed"][key] for key in ("cases", "drafted", "mean")] == [10, 10, 0.5]


def test_the_same_finalist_gets_the_same_test(skill):
    first, world = run_improve(skill, mendable()), mendable()
    second = run_improve(skill, world, asked={"rounds": 2})
    assert (sealed_prompts(second), second["warnings"], world.trials) == (sealed_prompts(first), [], [])


def test_with_no_cases_it_drafts_them_and_measures_the_instructions(tmp_path, capsys):
    skill = make_subject(tmp_path / "plugin", cases=0, body="# Steps\n\n- Say alpha.\n- Say delta.\n")
    record = run_improve(skill, world := mendable())
    assert (record["result"], record["measure"], record["split"]["drafted"]) == ("proven", "instructions", 13)
    assert "a model will draft 13" in capsys.readouterr().err
    assert "ignored, in SKILL.md: Say delta." in world.asked("editor")[0]
    assert not (skill / "evals").exists()


def test_a_cap_too_small_for_the_test_is_refused_with_the_price(skill, capsys):
    with pytest.raises(CannotMeasure, match="nothing was spent"):
        run_improve(skill, world := mendable(), max_cost_usd=2)
    assert re.search(r"too small for a test that could succeed.* cost about \$\d", capsys.readouterr().err)
    assert world.trials == world.questions == []


def test_the_search_leaves_the_cap_room_for_the_test(skill):
    cap_usd = run_improve(skill, mendable(), dry_run=True)["estimate"]["cost_usd"]
    world = mendable(cost_usd=cap_usd / 65)
    world.rates = lambda *about, inner=world.rates: inner(*about) | {"alpha": 0}
    record = run_improve(skill, world, max_cost_usd=cap_usd)
    assert (record["capped"], record["result"]) == (True, "proven")
    assert record["cost_usd"] <= cap_usd


def test_runs_that_are_dearer_than_estimated_stop_it_before_the_search(skill):
    cap_usd = run_improve(skill, mendable(), dry_run=True)["estimate"]["cost_usd"]
    record = run_improve(skill, world := mendable(cost_usd=cap_usd / 30), max_cost_usd=cap_usd)
    assert (record["status"], len(world.trials)) == ("unmeasured", 10)
    assert "raise --max-cost to" in record["ending"]


@pytest.mark.parametrize(
    ("events", "remedy"),
    [
        (
            lambda load: [*load, Called(id="2", tool="Bash", input={}, model="sim"), Refused(id="2")],
            "--allow-tools Bash",
        ),
        (lambda load: [], "--force-skill"),
    ],
)
def test_a_failure_that_is_not_the_texts_fault_is_never_mended(skill, events, remedy):
    record = run_improve(skill, world := mendable(before_trial=lambda spec: events))
    assert (record["status"], world.asked("editor")) == ("unmeasured", [])
    assert remedy in record["ending"]


def test_a_failure_among_the_unseen_cases_is_found_and_then_not_sealed(skill):
    sealed = sealed_prompts(run_improve(make_subject(skill.parents[2] / "other", body=f"{BODY}\nAnother."), mendable()))
    failing = min(sealed)
    world = World(lambda text, prompt, model: dict.fromkeys(WORDS, int(prompt != failing or FIX in text)))
    world.agents = {"editor": lambda request: append(FIX)}
    record = run_improve(skill, world)
    assert (record["result"], failing in sealed_prompts(record)) == ("unproven", False)
    assert failing in world.asked("editor")[0]


def test_a_case_with_feedback_is_never_sealed(skill, tmp_path):
    feedback = write(tmp_path / "feedback.json", {f"case-{number}-with_skill": "Too curt" for number in range(14)})
    record = run_improve(skill, world := mendable(), asked={"feedback": feedback})
    assert "Too curt" in world.asked("editor")[0]
    assert not any(prompt in world.asked("editor")[0] for prompt in sealed_prompts(record))
    assert record["sealed"]["drafted"] == 4


def test_a_reference_file_is_edited_and_a_script_is_not(tmp_path):
    skill = make_subject(tmp_path / "plugin", body=f"{BODY}\nRead [more](references/more.md) and run scripts/go.py.\n")
    write(skill / "references/more.md", "# More\n"), write(skill / "scripts/go.py", "print()\n")

    def editor(request):
        file = "references/more.md" if "earlier reply was rejected" in request.prompt else "scripts/go.py"
        return {"diagnosis": "", "edits": [{"file": file, "old": "", "new": FIX, "reason": "Why"}]}

    assert run_improve(skill, mendable(agents={"editor": editor}), apply=True)["applied"]
    assert [(skill / name).read_text() for name in ("references/more.md", "scripts/go.py")] == [
        f"# More\n\n{FIX}\n",
        "print()\n",
    ]


@pytest.mark.parametrize(
    ("body", "edit", "reason"),
    [
        (BODY, append(f"{FIX} Please answer customer number 104."), "quotes a case"),
        (BODY, append(f"{FIX} See [this](references/gone.md)."), "lowers the score"),
        (BODY, append(f"{FIX} Today is !`date`."), "adds a command"),
        (
            "- Say alpha.\n- Say delta.\n",
            {"diagnosis": "", "edits": [{"file": "SKILL.md", "old": "- Say delta.\n", "new": "", "reason": "Hard"}]},
            "deletes one",
        ),
    ],
)
def test_a_refused_proposal_is_never_run(tmp_path, body, edit, reason):
    skill = make_subject(tmp_path / "plugin", body=body, **({} if body == BODY else {"checks": lambda number: []}))
    record = run_improve(skill, world := mendable(agents={"editor": lambda request: edit}), asked={"rounds": 2})
    assert (record["result"], len(world.trials)) == ("no-better", 10)
    assert reason in record["candidates"][0]["rejected"]
    assert reason in material(world.questions[-1], "earlier proposals")


def polite(text, prompt, model):
    """Every model says hello unasked, but "small" only where it is told to."""
    return dict.fromkeys(WORDS, 1) | {"hello": int(model != "small" or "Say hello" in text), "thanks": 1}


def test_a_trim_cuts_what_is_redundant_on_every_model(tmp_path):
    rare = "## Refunds\n\n- Say if-refund.\n\n" + "A refund has a long story. " * 30 + "\n"
    skill = make_subject(tmp_path / "plugin", body=f"{BODY}\n- Say thanks.\n- Say if-angry.\n\n{rare}")
    record = run_improve(skill, World(polite), asked={"trim": True}, models=("big", "small"), apply=True)
    assert violation(record, schema("improve")) is None
    assert (record["result"], [cut["text"] for cut in record["cuts"]]) == ("proven", ["Say thanks."])
    assert record["tokens"]["after"] < record["tokens"]["before"] / 2
    pointer = "## Refunds\n\nIf so, read [references/refunds.md](references/refunds.md).\n"
    assert (skill / "SKILL.md").read_text().endswith(f"{BODY}\n- Say if-angry.\n\n{pointer}")
    assert (skill / "references/refunds.md").read_text() == f"{rare.rstrip()}\n"
    assert all(f"On {model}, in fresh runs" in str(page_of(record)) for model in ("big", "small"))


@pytest.mark.parametrize("lost", ["alpha", "hello"])
def test_a_trim_that_loses_on_one_model_is_not_written(skill, lost):
    def rates(text, prompt, model):
        is_hurt = model == "small" and text and "Say hello" not in text
        return dict.fromkeys((*WORDS, "hello"), 1) | {lost: int(not is_hurt)}

    record = run_improve(skill, World(rates), asked={"trim": True}, models=("big", "small"), apply=True, unproven=True)
    assert (record["result"], record["applied"], record["diff"]) == ("no-better", False, "")
    assert not any(own["improved"] for own in record["models"])
