"""The report of `improve` and `tune`, in real Chromium."""

import re

import pytest
from playwright.sync_api import expect

from saved import save, saved_records
from simulated import FIX, WORDS, World, append, idle_edit, make_subject, run_improve
from skillgauge.cli.html import write_html
from skillgauge.hosts import HOSTS
from skillgauge.records.outcome import Unmeasured
from workshop import make_plugin, make_skill

HOSTILE = "</script><b id=x>a"
SECRET = "ghp_" + "aB3dE5gH7" * 4


@pytest.fixture
def skill(tmp_path, monkeypatch):
    monkeypatch.setitem(HOSTS, "claude", "simulated:Simulated")
    monkeypatch.chdir(tmp_path)
    return make_subject(tmp_path / "plugin")


@pytest.fixture
def view(page, tmp_path):
    """Open what --html writes for a record, at the width of a phone."""

    def view(record):
        write_html({"html": (file := tmp_path / "run.html")}, record)
        page.set_viewport_size({"width": 360, "height": 700})
        page.goto("about:blank")
        page.goto(file.as_uri())
        assert not re.search(r"undefined|NaN|\[object|null", page.locator("main").text_content())
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        return file.read_text(encoding="utf-8")

    return view


def mendable(is_helped=lambda prompt: True):
    """The first proposal does nothing. The second makes the model say every word where it `is_helped`."""

    def editor(request):
        return append(FIX, f"{HOSTILE} {SECRET}") if "Proposal " in request.prompt else idle_edit(request)

    def rates(text, prompt, model):
        return dict.fromkeys(WORDS, int(FIX in text and is_helped(prompt))) | {"hello": 1}

    return World(rates, agents={"editor": editor})


def test_a_proven_change_has_its_test_its_diff_and_its_candidates(skill, view, page, run):
    assert SECRET not in view(run_improve(skill, mendable()))
    expect(page.get_by_role("heading", name="The change, which --apply writes")).to_be_visible()
    expect(page.locator("pre.diff .good").last).to_have_text(f"+{FIX}")
    page.get_by_role("link", name="Skills", exact=True).click()
    expect(page.locator(".steps")).to_contain_text("Apply the proven improvement")
    page.get_by_role("link", name="Improve", exact=True).click()
    expect(page.locator(".sealed .track.good")).to_have_count(1)
    page.locator(".sealed summary").first.press("Enter")
    cards = page.locator(".sealed .output > .row")
    expect(cards).to_contain_text(["The original, trial 1✕ 0/4 checks", "The best candidate, trial 1✓ 4/4 checks"])
    expect(page.get_by_role("row", name="Round 1")).to_contain_text("Rejected")
    page.get_by_role("button", name="Round 2").press("Enter")
    expect(page.locator("dialog")).to_contain_text(f"SKILL.md: {HOSTILE} [credential]")
    expect(page.locator("dialog ins")).to_contain_text(FIX)

    applied = run_improve(skill, mendable(), apply=True)
    assert applied["is_reused"] and view(applied)
    expect(page.get_by_role("heading", name="The change, which was applied")).to_be_visible()
    assert "improve improved" in run("history").said and "proven better" in run("history", "--show", 1).said


def test_what_is_unproven_or_unmeasured_is_not_drawn_as_good(skill, view, page):
    cut_off = mendable()
    cut_off.before_trial = lambda spec: Unmeasured(cause="timeout", detail="it hung") if spec.ordinal > 999 else None
    view(run_improve(skill, cut_off))
    expect(page.locator("main")).to_contain_text(re.compile("not measured.*it hung.*unseen cases has no result"))
    expect(page.locator(".good, .track, pre.diff")).to_have_count(0)

    seen = {spec.prompt for spec in cut_off.trials}
    view(run_improve(skill, mendable(seen.__contains__)))
    expect(page.get_by_role("heading", name="The unproven change, which was not applied")).to_be_visible()
    expect(page.locator("main")).to_contain_text("No case got worse, so --apply --unproven writes it")
    expect(page.locator(".good:not(.marked)")).to_have_count(0)


def test_a_trim_has_a_test_on_each_model_and_does_not_hide_an_improvement(skill, page, show):
    run_improve(skill, mendable())
    trim = run_improve(skill, mendable(), asked={"trim": True}, models=("small", "big"))
    assert show(skill.parent.parent, at="#skill/skills%2Freply")["runs"] == [trim["run"], 1]
    section = page.locator("section", has_text="proven shorter")
    expect(section.locator(".sealed h3")).to_have_text([re.compile("on small$"), re.compile("on big$")])
    expect(section.get_by_role("row", name="Say hello")).to_contain_text(["enough 20 of 20"] * 2)
    expect(section.locator("pre.diff")).to_have_count(1)


def test_a_tune_of_two_skills_is_on_the_page_of_each(tmp_path, page, show):
    plugin, record = make_plugin(tmp_path / "release-kit"), saved_records(tmp_path, tmp_path)["tune"]
    skills = [{"name": name, "path": str(make_skill(plugin / "skills" / name))} for name in ("announce", "files")]
    for number, row in enumerate(record["rounds"]):
        row["descriptions"] = [row["description"], f"Sorts files{f' {SECRET}' * number}"]
    edit = {"file": record["file"], "reason": HOSTILE, "at": 0, "old": "", "new": ""}
    record |= {"skills": skills, "result": "unproven", "improved": False, "edits": [edit], "diff": record["diff"] * 2}
    save(record | {"fixed": ["Tell them"], "broken": ["Sort these"], "warnings": ["only 3 were drafted"]})
    show(plugin, at="#skill/skills%2Ffiles")
    section = page.locator("section", has_text="Tuning the description")
    expect(section.locator("blockquote").nth(3)).to_have_text("Sorts files [credential]")
    expect(section.locator(".notice")).to_contain_text(["Only 3 were drafted.", "this cannot be applied"])
    expect(section.locator("li:visible")).to_contain_text([HOSTILE, "Sort these"])
    expect(section.locator("pre.diff")).to_have_count(2)
    expect(section.locator(".badge.good")).to_have_count(0)
