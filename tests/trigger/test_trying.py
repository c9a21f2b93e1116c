"""Trying a prompt or a description, and keeping the prompt."""

import pytest

from skillgauge.cases.load import load_suite
from skillgauge.catalog.discover import discover
from skillgauge.settings.errors import BadInput
from skillgauge.trigger.options import Trying
from skillgauge.trigger.trying import set_up
from workshop import make_skill, write

FILE = "evals/trigger-cases.jsonl"
TEXTS = ['# "Join"\tthem,\nplease \\n', "none", "42", "日本語\u2028です", "file://a {{b}} ${c}", "--help: [x]"]


def save(path, prompt, expect):
    return set_up(discover(path), Trying(prompt=prompt, expect=expect, save=True), ())[2]["saved_in"]


def cases_at(path):
    return [(case.prompt, case.skill and case.skill.name) for case in load_suite(discover(path)).triggers]


def test_a_tried_prompt_and_wording_are_measured_and_are_no_evidence(run, api, office):
    text = (office / "skills/pdf/SKILL.md").read_text()
    asked = ("trigger", office, "--prompt", "Join these scans", "--expect", "pdf", "--runs", 1)
    ran = run(*asked, "--save")
    assert ran.code == 1 and ran.out.startswith("FAIL: expected pdf, but nothing fired")
    assert "Next: `skillgauge tune office/skills/pdf`" in ran.said
    wording = "Joins scans: pages combined # all"
    ran = run("trigger", office, "--skill", "pdf", "--description", wording, "--runs", 1, "--format", "json")
    assert (ran.code, ran.json["summary"]["passed"], ran.json["tried"]["description"]) == (0, 4, wording)
    assert "since_last_run" not in ran.json
    assert (office / "skills/pdf/SKILL.md").read_text() == text
    scored = run("score", office, "--format", "json").json["skills"]
    assert {row["evidence"]["trigger"]["state"] for row in scored} == {"missing"}


@pytest.mark.parametrize("expect", ["pdf", "none"])
def test_any_text_is_saved_once_and_found_by_any_path(office, expect):
    for text in TEXTS * 2:
        file = save(office, text, expect)
    with open(file, "rb") as lines:
        assert len(list(lines)) == len(TEXTS)
    for path in (office, office / "skills/pdf"):
        assert {(text, "pdf" if expect == "pdf" else None) for text in TEXTS} <= set(cases_at(path))


def test_saving_keeps_every_byte_of_a_file(office):
    before = b'\xef\xbb\xbf{"query":"One",  "should_trigger":true}\r\n{"query": "Two", "should_trigger": false}'
    file = write(office / "skills/pdf" / FILE, before)
    save(office / "skills/sheets", "Three", "pdf")
    assert file.read_bytes() == before + b'\r\n{"query": "Three", "should_trigger": true}\r\n'


def test_a_prompt_that_cannot_be_a_case_leaves_nothing_behind(office):
    with pytest.raises(BadInput, match=r"not saved: .*says that no skill may"):
        save(office, "Say hello", "pdf")
    assert not (office / "skills/pdf/evals").exists()
    file = write(office / "skills/pdf" / FILE, '[{"query": "One", "should_trigger": true},\n{"q": "b", ')
    before = file.read_bytes()
    with pytest.raises(BadInput):
        save(office, "Three", "pdf")
    assert file.read_bytes() == before


def test_a_wording_is_for_the_chosen_skill_or_else_the_expected_one(office, tmp_path):
    target, suite, _ = set_up(discover(office), Trying(prompt="Go", expect="sheets", description="New"), ())
    assert suite.triggers[0].skill in target.skills and suite.triggers[0].skill.description == "New"
    alone = discover(make_skill(tmp_path / "alone"))
    target, suite, _ = set_up(alone, Trying(prompt="Go", expect="none", description="New"), ())
    assert [skill.description for skill in suite.triggers[0].scope] == ["New"]
    with pytest.raises(BadInput, match="choose it with --skill"):
        set_up(discover(office), Trying(description="New"), ())
    with pytest.raises(BadInput, match='did you mean "sheets"'):
        set_up(discover(office), Trying(prompt="Go", expect="sheet"), ())


@pytest.mark.parametrize("arguments", [["--prompt", "Go"], ["--save"], ["--description", " "]])
def test_half_a_try_is_refused(run, office, arguments):
    assert run("trigger", office, *arguments).code == 2
