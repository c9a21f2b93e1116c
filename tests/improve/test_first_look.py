"""`evaluate --quick`, and the number and cost of drafts."""

from types import SimpleNamespace

import pytest

from responders import by_agent, by_description, material
from skillgauge.cases.load import load_suite
from skillgauge.catalog.discover import discover
from skillgauge.improve.draft import brief_drafting, new_prompts
from skillgauge.improve.first_look import usual_cap_usd
from workshop import make_plugin, make_skill, write_cases


def wordy_writer(request):
    """Write more than was asked for. The second prompt for boats will miss."""
    name = material(request, "SKILL.md").split()[2]
    second = "Fix my dinghy" if name == "boats" else f"More {name}"
    return {"positives": [f"Get {name}", second, "A third"], "negatives": [f"Nap {name[0]}", "Hum"], "tasks": []}


def files_in(root):
    return sorted(path for path in root.rglob("*") if path.is_file())


def test_a_first_look_fails_nobody_is_no_evidence_and_writes_only_when_asked(run, api, tmp_path):
    plugin = make_plugin(tmp_path / "kit", ["apples", "boats", "drums"])
    write_cases(plugin / "skills/drums", {"Get drums": "drums"})
    api.respond, before = by_agent(by_description, case_writer=wordy_writer), files_in(plugin)
    flags = ("evaluate", plugin, "--quick", "--no-validate", "--judge", "api")
    ran = run(*flags)
    assert (ran.code, files_in(plugin)) == (0, before)
    assert "first look: 5 of 6 drafted prompts went as expected; no verdict on triggers" in ran.said
    assert '"Fix my dinghy" expected boats; nothing fired' in ran.said and "cap $2.00" in ran.err
    assert "triggers of drums: --quick leaves out a skill that has cases" in ran.said
    asked = len(api.requests)
    record = run(*flags, "--save", "--format", "json").json
    assert (len(api.requests), record["trigger"], len(record["first_look"]["files"])) == (asked, None, 2)
    assert {(row["score"], row["evidence"]["trigger"]["state"]) for row in record["skills"]} == {(100, "missing")}
    saved = {case.prompt for case in load_suite(discover(plugin)).triggers}
    assert saved == {"Get drums", *(case["prompt"] for case in record["first_look"]["cases"])}
    assert "every skill has cases already" in run(*flags).err


def test_with_no_cases_it_is_the_next_step_and_with_no_usable_draft_there_is_no_pass(run, api, tmp_path):
    plugin, flags = make_plugin(tmp_path / "kit", ["apples"]), ("--no-validate", "--judge", "api")
    assert "Next: `skillgauge evaluate --quick kit`" in run("evaluate", plugin, *flags).said
    api.respond = by_agent(None, case_writer=lambda request: {"positives": ["One"], "negatives": [], "tasks": []})
    ran = run("evaluate", plugin, "--quick", "--save", *flags)
    assert (ran.code, list(plugin.rglob("evals"))) == (3, [])
    assert "no drafted prompt ran" in ran.said and "2 different positives and 1 different negative" in ran.said


def test_draft_keeps_to_a_count_and_says_what_running_it_costs(run, api, tmp_path):
    plugin = make_plugin(tmp_path / "kit", ["apples"])
    api.respond = by_agent(None, case_writer=wordy_writer)
    assert "`cases draft --count` drafts fewer" in run("cases", "draft", plugin, "--count", 100, "--dry-run").said
    record = run("cases", "draft", plugin, "--count", 4, "--judge", "api", "--format", "json").json
    assert [case["should_trigger"] for case in record["skills"][0]["triggers"]] == [True, True, False, False]
    assert record["running_cost"]["triggers_usd"] > 0 and "2 positives and 2 negatives" in api.requests[0].prompt


@pytest.mark.parametrize("flags", [["--save"], ["--quick", "--deep"], ["--quick", "--runs", 3]])
def test_flags_that_do_not_go_together(run, office, flags):
    assert run("evaluate", office, *flags).code == 2


def test_a_count_is_filled_past_prompts_that_are_known():
    reply = {"positives": ["a", "/b", "c", "d", "e"], "negatives": ["x", "y"]}
    assert list(new_prompts(reply, ["A"], 3)) == [("c", True), ("d", True), ("x", False)]


def test_the_cost_is_bounded_whatever_the_size_of_a_skill(tmp_path):
    (skill,) = discover(make_skill(tmp_path / "long", body="Step. " * 20_000)).skills
    assert len(brief_drafting(skill, 3).text) < 3000
    assert [usual_cap_usd(SimpleNamespace(skills=range(n))) for n in (1, 15, 30, 90)] == [2, 2, 4, 5]
