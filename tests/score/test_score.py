"""The arithmetic, the floors, and what saved evidence counts for."""

import re

import pytest

from responders import by_prompt
from workshop import REPOSITORY, make_plugin, make_skill, write, write_cases


def scored(run, *arguments):
    return {skill["name"]: skill for skill in run("score", *arguments, "--format", "json").json["skills"]}


def value(skill, criterion):
    return next(one["value"] for one in skill["criteria"] if one["id"] == criterion)


def test_a_long_body_alone_scores_thirteen_fourteenths(run, tmp_path):
    make_skill(tmp_path / "long", body="Run the next step.\n" * 750)
    skill = scored(run, "long")["long"]
    assert skill["score"] == pytest.approx(100 * 13 / 14)
    assert (skill["provisional"], skill["judged"], skill["floored"], skill["meets_target"]) == (
        True,
        False,
        False,
        True,
    )
    assert [(one["criterion"], round(one["points_lost"], 2)) for one in skill["improvements"]] == [("K3", 7.14)]
    assert [run("score", "long", *gate).code for gate in ([], ["--gate", "93"])] == [0, 1]


def test_a_score_just_under_ninety_is_not_shown_as_ninety(run, tmp_path):
    make_skill(tmp_path / "long", body="Run the next step.\n" * 855)
    ran = run("score", "long")
    assert ran.code == 1
    assert re.search(r"^  89 +long", ran.out, re.MULTILINE)


def test_floors_and_the_order_of_improvements(run, tmp_path):
    same = "Converts invoices to ledger entries. Use when the user uploads an invoice."
    make_plugin(tmp_path, {"first": same, "second": same})
    make_skill(tmp_path / "skills/empty", body="")
    make_skill(tmp_path / "skills/manual", same, extra="disable-model-invocation: true")
    make_skill(tmp_path / "skills/untidy", body="See [the guide](references/gone.md).\n" + "Step.\n" * 1000)
    write(tmp_path / "skills/broken/SKILL.md", '---\ndescription: "Quoted" more\n---\nGo.')
    skills = scored(run)
    assert (skills["first"]["floors"], value(skills["first"], "K10")) == (["K10"], 0)
    assert (skills["empty"]["score"], skills["empty"]["raw_score"]) == (89, 100)
    assert (skills["manual"]["score"], skills["manual"]["provisional"]) == (100, False)
    assert [one["criterion"] for one in skills["untidy"]["improvements"]] == ["K3", "K6"]
    assert skills["broken"]["score"] == 0
    assert re.search(r"Tokens +Notes\n  0 +broken +0 +- +- +\d+ +does not load", run("score").out)


def test_a_failed_skill_stays_below_ninety_until_it_is_measured_again(run, api, office):
    good = (office / "skills/pdf/SKILL.md").read_text()
    make_skill(office / "skills/pdf", "Helps with things. Use when the user needs help.")
    assert run("trigger", office).code == 1
    assert value(scored(run, office)["pdf"], "K1") == pytest.approx(2 / 3)
    write(office / "skills/pdf/SKILL.md", good)
    pdf = scored(run, office)["pdf"]
    assert (pdf["score"], value(pdf, "K1"), pdf["provisional"]) == (89, None, True)
    assert "measure it again" in pdf["improvements"][0]["fix"]
    assert run("trigger", office).code == 0
    assert scored(run, office)["pdf"]["score"] == 100


def test_evidence_ages_with_a_sibling_and_goes_stale_with_the_skills_own_cases(run, api, office):
    def states(*arguments):
        return {name: skill["evidence"]["trigger"]["state"] for name, skill in scored(run, *arguments).items()}

    run("trigger", office)
    assert states(office / "skills/pdf") == {"pdf": "fresh"}
    make_skill(office / "skills/newcomer")
    with (office / "evals/cases.tsv").open("a") as cases:
        cases.write("Another pivot table\tsheets\n")
    assert states(office) == {"pdf": "aged", "sheets": "stale", "newcomer": "missing"}
    assert '"Older set-up" means measured with another' in run("score", office).out
    assert not scored(run, office)["pdf"]["provisional"]


def test_evidence_from_a_named_case_file_counts_until_that_file_changes(run, api, office, tmp_path):
    file = write(tmp_path / "other.tsv", "Pages combined again\tpdf\n")
    run("trigger", office, "--cases", "other.tsv")
    assert value(scored(run, office)["pdf"], "K1") == 1
    file.unlink()
    assert value(scored(run, office)["pdf"], "K1") is None


def test_who_answers_for_a_failed_case(run, api, office):
    make_skill(office / "skills/bystander")
    cases = {
        "Pages combined": "pdf",
        "A pivot table": "sheets",
        "A bystander": "bystander",
        "Hello": "none",
        "Mine": "sheets",
    }
    write_cases(office, cases)
    api.respond = by_prompt({"Hello": {"skill": "demo:pdf"}, "Mine": {"skill": "demo:pdf"}})
    run("trigger", office)
    values = {name: value(skill, "K1") for name, skill in scored(run, office).items()}
    assert values == pytest.approx({"pdf": 1 / 3, "sheets": 2 / 3, "bystander": 1})


def test_measuring_a_greedy_skill_alone_does_not_clear_it(run, api, office):
    api.respond = by_prompt({"Add a pivot table": {"skill": "demo:pdf"}})
    run("trigger", office)
    assert run("trigger", office, "--skill", "pdf").code == 1
    assert scored(run, office)["pdf"]["floors"] == ["K1"]


def test_easy_negatives_cannot_hide_a_skill_that_never_fires(run, api, office):
    write_cases(office, {"Nothing it knows": "pdf"} | {f"Hello {n}": "none" for n in range(12)})
    assert run("trigger", office, "--runs", 1).code == 1


def test_an_overlap_shows_how_often_one_took_the_others_prompts(run, api, tmp_path):
    same = "Converts invoices to ledger entries. Use when the user uploads an invoice."
    write_cases(
        make_plugin(tmp_path, {"first": same, "second": same}), {"This invoice": "first", "That invoice": "second"}
    )
    assert "first took 1 of second's 1 prompt" in run("evaluate", "--no-judge").said


def test_logged_out_evaluate_gives_a_provisional_score(run, office):
    ran = run("evaluate", office)
    assert ran.code == 0
    assert "triggers not measured" in ran.out and "not logged in. Run `claude auth login`" in ran.said
    assert run("evaluate", office, "--strict").code == 3


def test_evaluate_spends_nothing_on_a_skill_that_cannot_load(run, api, office):
    write(office / "skills/pdf/SKILL.md", '---\ndescription: "Quoted" more\n---\nUnloadable body.')
    ran = run("evaluate", office)
    assert ran.code == 1
    assert "pdf does not load" in ran.out
    assert not any("pages combined" in request.prompt or "Unloadable" in request.raw for request in api.requests)


def test_an_outage_during_evaluate_is_neither_a_pass_nor_a_failure(run, api, office):
    api.respond = lambda request: {"status": 401}
    ran = run("evaluate", office, "--format", "json")
    assert ran.code == 3
    assert [skill["score"] for skill in ran.json["skills"]] == [100, 100]


@pytest.mark.pristine
def test_doctor(run, api, monkeypatch):
    assert run("doctor").code == 0
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    checks = run("doctor", "--format", "json", SKILLGAUGE_HOME="/dev/null/state").json["checks"]
    assert [check["name"] for check in checks if not check["ok"]] == ["Login", "State folder"]
    assert api.requests == []


def test_the_example_has_one_flawed_skill(run, api):
    skills = run("evaluate", REPOSITORY / "examples/release-kit", "--format", "json").json["skills"]
    assert [skill["name"] for skill in skills if not skill["meets_target"]] == ["announce"]


def test_our_own_skills_pass_and_have_cases(run):
    skills = scored(run, REPOSITORY)
    assert all(skill["score"] >= 90 and not skill["findings"] for skill in skills.values())
    cases = run("cases", "list", REPOSITORY, "--format", "json").json
    assert {case["skill"] for case in cases["cases"]} == {*skills, None}
    assert cases["warnings"] == []
    assert run("lint", REPOSITORY, "--fail-on", "note").code == 0


def test_easier_cases_and_a_lower_threshold_do_not_lift_a_floor(run, api, office, tmp_path):
    write_cases(office, {f"Pages combined {n}": "pdf" for n in range(5)} | {"Nothing it knows": "pdf"})
    easy = ("trigger", office, "--cases", write(tmp_path / "easy.tsv", "Pages combined 0\tpdf\n"))
    assert [run(*easy).code, run("trigger", office, "--threshold", 50).code] == [0, 0]
    assert scored(run, office)["pdf"]["score"] == 89
    assert [run("trigger", office).code, run(*easy).code] == [1, 0]
    assert scored(run, office)["pdf"]["score"] == 89
