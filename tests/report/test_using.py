"""Finding one's way round the HTML report: what comes first, searches, Back, and the tabs."""

import json
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

import fake_hosts
from outcomes import benchmark_of
from saved import save, saved_records
from skillgauge.catalog.discover import discover
from skillgauge.history.overview import gather
from skillgauge.report.html.document import write_report
from skillgauge.report.html.excerpts import _round_the_fault
from skillgauge.report.lint_text import by_cause
from workshop import REPOSITORY, make_plugin, make_skill, write, write_cases

PHONE = {"width": 375, "height": 740}
LONG = "I have a long request, which starts just as another one does, and ends with"


def background(page):
    return page.evaluate("getComputedStyle(document.body).backgroundColor")


def test_a_catalog_on_a_phone(run, show, page, tmp_path):
    kit = make_plugin(tmp_path / "kit")
    write(kit / "skillgauge.yaml", "hosts: [claude, codex]")
    for number in range(4):
        make_skill(kit / f"skills/vague-{number}", f"Holds thing{number}.")
    make_skill(kit / "skills/tax", "確定申告の書類を作る。ユーザーが税金について尋ねたときに使う。")
    make_skill(kit / "skills/linked", body=f"{'Read on. ' * 60}See [it](references/gone.md). {'And on. ' * 60}\n")
    make_skill(kit / "skills/asking", "Asks things. Use when unsure.", "Call AskUserQuestion with $ARGUMENTS.\n")
    write(kit / "skills/broken/SKILL.md", b"\xff\xfe\0broken")
    scores = run("score", kit, "--format", "json").json
    findings = [*scores["findings"], *(finding for row in scores["skills"] for finding in row["findings"])]
    page.set_viewport_size(PHONE)
    show(kit)

    expect(page.locator("h1 + section h2")).to_have_text("✕ 1 of 8 skills needs work")
    steps = page.locator("h1 + section + section li")
    expect(steps).to_have_count(3)
    expect(steps.first).to_contain_text("broken")
    assert steps.last.bounding_box()["y"] < PHONE["height"]
    page.get_by_role("button", name="Show more").first.press("Enter")
    expect(steps.nth(3)).to_be_focused()
    expect(steps.filter(has_text="does not say when")).to_have_text(re.compile(r"vague-\d and 3 more skills"))

    search, rows = page.get_by_label("Filter skills"), page.locator(".skills tbody tr")
    search.fill("確定申告")
    expect(rows).to_have_text([re.compile("^tax確定申告の書類")])
    rows.get_by_role("link").press("Enter")
    page.get_by_role("link", name="Skills", exact=True).press("Enter")
    search.fill("VAGUE")
    expect(rows).to_have_count(4)
    page.evaluate("history.go(-2)")
    for _ in ("after Back", "after a reload"):
        expect(search).to_have_value("確定申告")
        expect(rows).to_have_count(1)
        before = background(page)
        page.get_by_label("Switch between light and dark").press("Enter")
        chosen = background(page)
        page.reload()
        assert background(page) == chosen != before
    page.locator(".tile", has_text="below the gate").get_by_role("button").press("Enter")
    expect(search).to_be_empty()
    expect(page.get_by_role("status")).to_have_text("1 of 8 skills")
    expect(page.get_by_role("heading", name="Every skill")).to_be_focused()

    page.get_by_role("link", name="Findings", exact=True).press("Enter")
    causes = page.locator(".causes summary")
    expect(causes).to_have_count(len(by_cause(findings)))
    drawn = [re.search(r"(\d+) (error|warning|note)", text).groups() for text in causes.all_inner_texts()]
    assert drawn == [(str(len(alike)), alike[0]["severity"]) for alike in by_cause(findings)]
    for label, value, count in (
        ("Level", "error", sum(row["severity"] == "error" for row in findings)),
        ("Host", "codex", sum("codex" in row.get("hosts", ()) for row in findings)),
        ("Rule", "description-lacks-when", 4),
    ):
        page.get_by_label(label, exact=True).select_option(value)
        assert 0 < count < len(findings)
        expect(page.get_by_role("status")).to_have_text(f"{count} of {len(findings)} findings")
        page.get_by_label(label, exact=True).select_option("")
    page.get_by_label("Search findings").fill("linked gone")
    expect(page.locator(".marked mark")).to_have_text("references/gone.md")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.locator(".causes").get_by_role("link", name="linked").press("Enter")
    page.get_by_text("Every criterion").press("Enter")
    expect(page.locator("main")).to_contain_text("Forward slashes")
    assert not re.search(r"\b[KN]\d+\b", page.locator("main").inner_text())

    for tab, command in {"Tasks": "--without", "Explain": "explain", "Improve": "tune", "Hosts": "--host"}.items():
        page.get_by_role("link", name=tab, exact=True).press("Enter")
        expect(page.locator(".notice code", has_text=command)).to_be_visible()
    page.get_by_role("row", name="Codex").get_by_role("link").press("Enter")
    expect(page.get_by_label("Host", exact=True)).to_have_value("codex")


@pytest.mark.parametrize(
    ("message", "fault"),
    [
        ("SKILL.md names a.md, which does not exist (the file is data.md)", "a.md"),
        ('it says "always do so…", and gives no reason', "always do so"),
        ("refs\\api.md has a backslash", "refs\\api.md"),
    ],
)
def test_an_excerpt_is_cut_round_what_the_message_names(message, fault):
    line = f"SKILL.md data.md {'x ' * 500}then {fault} now{' y' * 500}"
    before, found, after = _round_the_fault(line, message)
    assert (before[0], before[-5:], found, after[:4], after[-1]) == ("…", "then ", fault, " now", "…")
    assert _round_the_fault(line, "it quotes nothing") == (line,)


def test_hosts_and_parts_have_tabs_and_long_prompts_open(page, office, monkeypatch, tmp_path):
    fake_hosts.register(monkeypatch).codex.misses = ["pivot", "pages"]
    write_cases(office, {f"{LONG} a pivot": "sheets", f"{LONG} some pages": "pdf", "Say hello": "none"})
    fake_hosts.run("trigger", office, "--host", "claude,codex", "--runs", 1)
    save(benchmark_of(discover(office).skills[0], "++++++") | {"without": {"parts": ["Examples"], "tokens": 420}})
    save(benchmark_of(discover(office).skills[0], "=="))
    write_report(tmp_path / "report.html", gather(office))
    page.goto((tmp_path / "report.html").as_uri() + "#hosts")
    expect(page.locator("section", has_text="Listing budget on same in Codex")).to_contain_text("only the names")
    prompts = page.locator(".across").get_by_role("button")
    expect(prompts).to_have_text([f"{LONG} a pivot", f"{LONG} some pages", "Say hello"])
    prompts.first.press("Enter")
    expect(page.locator("#detail .badge")).to_have_text(["✓ right", "✕ wrong"])
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Tasks").click()
    part = page.locator("section", has_text="With and without a part")
    part.locator("summary").press("Enter")
    expect(part).to_contain_text('Without "Examples" (420 tokens), trial 1')
    page.get_by_role("link", name="Skills", exact=True).click()
    expect(page.locator(".steps li").first).to_contain_text("on same in Codex")
    page.locator(".skills").get_by_role("link", name="pdf").click()
    expect(prompts).to_have_text([f"{LONG} some pages"])
    expect(page.locator(".models").first).not_to_contain_text("sheets")


def test_calls_are_readable_and_a_change_and_a_first_look_are_shown(show, page, tmp_path):
    shutil.copytree(REPOSITORY / "examples/release-kit", tmp_path / "release-kit")
    records = saved_records(tmp_path, tmp_path / "output")
    task, evaluation = records["benchmark"]["skills"][0]["cases"][0], records["evaluate"]
    trial, secret = task["runs"]["with_skill"][0], "q7Zr2Lx9Vb4Nw8Kd"
    trial["history"] = [{"role": "user", "text": "It broke"}]
    trial["history_calls"] = [{"after": 1, "name": "Grep", "input": '{"pattern": "oops"}', "result": "log:3"}]
    asked = {"questions": [{"question": "Which team?", "options": [{"label": "Web", "description": "The site"}]}]}
    call = {"result": "Web", "failed": False, "refused": False, "said_before": ""}
    calls = [call | {"name": "AskUserQuestion", "input": asked}, call | {"name": "In", "input": {"password": secret}}]
    write(Path(trial["transcript"]), {"calls": calls})
    case = next(case for case in evaluation["trigger"]["cases"] if case["status"] == "fail")
    broke = {"kind": "trigger", "name": case["prompt"], "outcome": "broke", "detail": "nothing fired", "fails": True}
    evaluation["first_look"] = {"cases": [case | {"prompt": "A drafted one"}], "skipped": [], "files": []}
    evaluation["change"] = {
        "commit": "abc1234",
        "skills": [{"name": "announce", "path": case["path"], "parts": ["description"]}],
        "cases": [broke | {"skill": "announce", "path": case["path"], "source": case["source"]}],
        "triggers": {"due": 9, "measured": 8, "reason": "the cap was reached"},
        "tasks": {"due": 0, "measured": 0, "reason": None},
        "untested": [],
    }
    save(records["benchmark"], evaluation)
    page.set_viewport_size(PHONE)
    assert secret not in Path(show("--run", 1, "--run", 2)["file"]).read_text()
    expect(page.locator(".steps li").first).to_contain_text(re.compile("Mend what the change broke announce"))
    change = page.locator("section", has_text="What the change did")
    expect(change).to_contain_text(re.compile("the description of announce.*Not checked: 1 of 9 trigger cases"))
    change.locator("summary", has_text="Broke").click()
    expect(change.locator("tbody .badge").first).to_have_text("✕ wrong")
    expect(page.locator("section", has_text="A first look").locator("summary")).to_contain_text("A drafted one")

    page.locator(".skills").get_by_role("button", name=re.compile("^[+−]")).press("Enter")
    dialog, title = page.locator("dialog"), page.locator("#detail-title")
    expect(page.get_by_role("button", name="← Back")).to_be_hidden()
    figure = dialog.locator("tr", has_text="With the skill").get_by_role("button").first
    figure.press("Enter")
    dialog.locator("summary", has_text=f"{task['name']}, trial 1").press("Enter")
    dialog.locator("summary", has_text="Transcript").press("Enter")
    expect(dialog.locator(".turn, .call")).to_contain_text(["It broke", "Grepoops", task["prompt"], "Which team?"])
    expect(dialog.locator(".call", has_text="Ask")).to_have_text("AskUserQuestionWhich team?Web: The siteAnswerWeb")
    page.evaluate("history.back()")
    expect(title).to_contain_text("with the skill and without it")
    expect(figure).to_be_focused()
    page.evaluate("history.back()")
    expect(dialog).to_be_hidden()

    page.get_by_role("link", name="Triggers").click()
    expect(page.locator(".heat tbody tr").last).to_have_css("border-top-width", "1px")


def test_the_tool_calls_of_a_history_are_saved_with_their_results(office, monkeypatch):
    use = {"type": "tool_use", "id": "t", "name": "Read", "input": {"file_path": "a.pdf"}}
    result = {"type": "tool_result", "tool_use_id": "t", "content": [{"type": "text", "text": "Two pages"}]}
    turns = zip(("user", "assistant") * 2, ("Open it", [use], [result], "It is open"), strict=True)
    case = {"prompt": "Join these pages", "history": [{"role": role, "content": said} for role, said in turns]}
    task = case | {"name": "join", "assertions": [{"type": "regex", "pattern": "done"}]}
    write(office / "skills/pdf/evals/evals.json", {"evals": [task]})
    write(office / "skills/pdf/evals/triggers.json", [case | {"should_trigger": True}])
    fake_hosts.register(monkeypatch)
    flags = (office / "skills/pdf", "--runs", 1, "--format", "json")
    trial = fake_hosts.run("benchmark", *flags).json["skills"][0]["cases"][0]["runs"]["with_skill"][0]
    (row,) = (row for row in fake_hosts.run("trigger", *flags).json["cases"] if "history" in row)
    (call,) = trial["history_calls"]
    assert (call["after"], call["result"], json.loads(call["input"])) == (1, "Two pages", use["input"])
    assert row["history_calls"] == [call]
