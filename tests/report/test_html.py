"""The HTML report, in a real browser."""

import copy
import json
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

import fake_hosts
from browser import go_to
from conversations import Chat, keep
from responders import by_prompt
from saved import save, saved_records
from skillgauge.benchmark.side_by_side import compare_benchmarks
from skillgauge.catalog.discover import discover
from skillgauge.improve.notes import author_notes
from skillgauge.records.schemas import schema
from skillgauge.report.workspace import export
from skillgauge.settings.schemas import violation
from skillgauge.store.migrations import upgrade_record
from skillgauge.trigger.side_by_side import compare_triggers
from workshop import REPOSITORY, make_plugin, make_skill, write, write_cases

HOSTILE = '</script><b id=x>a" data-x="1<!--'
PROSE = {"prompt", "reply", "text", "evidence", "description", "reasoning", "problem", "fix", "meaning", "explanation"}
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"><script>alert(1)</script></svg>'
OPEN_EVERYTHING = """async () => {
  for (let closed; (closed = document.querySelectorAll("details:not([open])")).length; )
    await Promise.all([...closed].map((fold) => new Promise((done) => { fold.ontoggle = done; fold.open = true; })));
}"""


@pytest.fixture
def records(tmp_path):
    shutil.copytree(REPOSITORY / "examples/release-kit", tmp_path / "release-kit")
    records = saved_records(tmp_path, tmp_path / "output")
    skill = records["benchmark"]["skills"][0]
    skill["text_key"] = discover(Path(skill["path"])).skills[0].text_key
    trial = first_trial(records)
    write(Path(trial["folder"], "changes.csv"), f"kind,entry\nAdded,{HOSTILE}\n")
    call = {"name": "Write", "input": {"to": HOSTILE}, "result": "Saved it", "said_before": ""}
    write(Path(trial["transcript"]), {"reply": "", "calls": [call | {"refused": False, "failed": False}]})
    return records


def first_trial(records):
    return records["benchmark"]["skills"][0]["cases"][0]["runs"]["with_skill"][0]


def poisoned(value, key=None):
    if isinstance(value, dict):
        return {name: poisoned(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [poisoned(item) for item in value]
    return f"{value} {HOSTILE}" if isinstance(value, str) and key in PROSE else value


def names(page):
    return page.locator(".skills td:first-child").all_inner_texts()


def test_the_saved_records_still_fit_their_schemas(records):
    assert [violation(record, schema(name)) for name, record in records.items()] == [None] * 6


def test_shared_evidence_has_its_date_and_model(run, api, office, page, show, tmp_path):
    elsewhere = {"SKILLGAUGE_HOME": str(tmp_path / "elsewhere")}
    model = run("trigger", office, "--runs", 1, "--skill", "pdf", "--format", "json", **elsewhere).json["model"]
    run("evidence", "export", office, **elsewhere)
    day = json.loads((office / ".skillgauge/evidence.jsonl").read_text())["measured_at"][:10]
    show(office)
    expect(page.locator(".skills").get_by_text(f"shared {day}, {model}")).to_have_count(1)
    page.get_by_role("link", name="Triggers").click()
    page.locator("section", has_text="Shared evidence").get_by_role("button", name="3/3").click()
    expect(page.locator("dialog")).to_contain_text("Measured elsewhere")


def test_a_measured_failure_leads_to_its_trials_and_goes_stale(run, api, office, page, show, tmp_path):
    write(office / "evals/cases.tsv", "Get these pages combined\tpdf\nAdd a pivot table\tpdf\n")
    assert run("trigger", office, "--runs", 1, "--html", "out.html").code == 1
    page.goto((tmp_path / "out.html").as_uri() + "#triggers")
    expect(page.locator("section", has_text="Listing budget")).to_contain_text("demo:pdf")
    page.get_by_role("button", name="Expected pdf, fired sheets: 1 case, wrong").press("Enter")
    page.locator("dialog summary", has_text="Add a pivot table").press("Enter")
    expect(page.locator("dialog tbody")).to_contain_text("✕ wrongsheets")
    page.keyboard.press("Escape")
    expect(page.locator(".heat :focus")).to_have_text("✕ 1")

    write(office / "skills/pdf/SKILL.md", (office / "skills/pdf/SKILL.md").read_text() + "One more step.\n")
    show(office)
    expect(page.locator("tr", has_text="pdf")).to_contain_text("1/2")
    expect(page.locator("tr", has_text="pdf")).not_to_contain_text("out of date")
    show(office, at="#triggers")
    expect(page.locator("main")).to_contain_text("Listing")
    expect(page.locator(".badge", has_text=re.compile("stale|out of date"))).to_have_count(0)

    make_skill(office / "skills/pdf", "Joins PDF files. Use when the user has several.")
    show(office)
    expect(page.locator("tr", has_text="pdf")).to_contain_text("out of date")
    expect(page.locator("tr", has_text="sheets")).to_contain_text("○ not measured○ not measured")
    page.get_by_label("Show").select_option("Out of date")
    assert names(page) == ["pdf"]


def test_usage_has_its_own_view_and_a_plugins_report_holds_no_other_skill(run, home, office, page, show, tmp_path):
    show(office, at="#usage")
    expect(page.locator("main")).to_contain_text("No use has been counted yet")
    make_skill(home / ".claude/skills/diary")
    keep(home, Chat().slash("demo:pdf").slash("demo:pdf").user("A private wish").fails(HOSTILE))
    assert run("usage", "--html", "all.html", SKILLGAUGE_CLAUDE=str(tmp_path / "absent")).code == 0
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((tmp_path / "all.html").as_uri())
    page.get_by_role("link", name="Usage").click()
    expect(page.locator("h1")).to_have_text("Usage")
    expect(page.locator("h3")).to_contain_text(["Never used", "by hand", "do not exist", "Every skill"])
    expect(page.locator(".uses td:first-child")).to_have_text(["demo:pdf", HOSTILE, "diary"])
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    text = Path(show(office, at="#usage")["file"]).read_text()
    expect(page.locator(".uses td")).to_contain_text(["demo:pdf", "0", "2", "0"])
    page.locator(".uses").get_by_role("link", name="demo:pdf").click()
    expect(page.locator("h1")).to_contain_text("pdf")
    assert [word for word in ("diary", "private wish", "data-x") if word in text] == []


def test_every_view_keeps_text_as_text_and_fits_a_phone(records, show, page):
    save(*poisoned(records).values())
    page.set_viewport_size({"width": 360, "height": 700})
    show(*(word for number in range(1, 7) for word in ("--run", number)))
    tabs = ("#skills", "#runs", "#triggers", "#findings", "#tasks", "#improve")
    for address in (*tabs, *(f"#run/{n}" for n in range(1, 7)), "#skill/skills%2Fchangelog"):
        go_to(page, address)
        page.evaluate(OPEN_EVERYTHING)
        page.evaluate("""() => {
          const detail = document.getElementById("detail");
          const figures = [...document.querySelectorAll("main [aria-haspopup]")];
          const copies = figures.map((figure) => (figure.click(), detail.parentNode.close(), detail.cloneNode(true)));
          detail.replaceChildren(...copies.flatMap((copy) => [...copy.childNodes]));
        }""")
        text = page.locator("main").text_content() + page.locator("#detail").text_content()
        assert (HOSTILE in text) == (address != "#runs"), address
        assert not [word for word in ("undefined", "NaN", "[object", "null") if word in text], address
        assert page.locator("#x, [data-x]").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, address
        widths = page.locator("main .stacks").evaluate_all("tables => tables.map((table) => table.scrollWidth)")
        assert max(widths, default=0) < 360, address
    expect(page.locator("section", has_text="Blind comparison")).to_contain_text("is not the new version of this run")


def test_skills_sort_and_filter_and_findings_stand_beside_their_lines(records, show, page):
    save(records["benchmark"])
    show()
    assert names(page) == ["announce", "changelog", "version-bump"]
    for _ in ("ascending", "descending"):
        page.get_by_role("button", name="Uplift").press("Enter")
        assert names(page)[0] == "changelog", "what is not measured comes last either way"
    page.get_by_label("Filter skills").fill("ANN")
    assert names(page) == ["announce"]
    page.locator(".skills").get_by_role("link").press("Enter")
    page.get_by_text("3 findings behind the points lost").press("Enter")
    expect(page.locator(".item", has_text="dead-link").locator(".marked")).to_contain_text("references/tone.md")
    page.emulate_media(color_scheme="dark")
    dark = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.get_by_label("Switch between light and dark").click()
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != dark


def test_an_uplift_goes_stale_with_its_text(records, show, page, tmp_path):
    save(records["benchmark"])
    for word in ("○ No verdict", "! No verdict, stale"):
        show()
        expect(page.locator("tr", has_text="changelog").locator("td").last).to_contain_text(word)
        make_skill(tmp_path / "release-kit/skills/changelog")


def test_outputs_are_inert_and_feedback_reaches_refine(records, show, page, tmp_path):
    trial = first_trial(records)
    trial["reply"] = "**Bold** [link](http://127.0.0.1/a) ![far](http://127.0.0.1/b.png) <img src=c>\n\n|h|\n|-|\n|d|"
    for name, content in {"chart.svg": PICTURE, "huge.png": b"0" * 3_000_000}.items():
        write(Path(trial["folder"], name), content)
        trial["files"].append(name)
    lost = records["benchmark"]["skills"][0]["cases"][0]["runs"]["without_skill"][1]
    lost.update(reason="Overloaded", pass_rate=None, reply=None, grades=[], checked=0, transcript=None)
    save(records["benchmark"])
    show("--run", 1)
    card = page.locator(".output").first
    expect(card.locator("strong")).to_have_text("Bold")
    expect(card.locator(".markdown td")).to_have_text("d")
    expect(card).to_contain_text("link (http://127.0.0.1/a) [image: far (http://127.0.0.1/b.png)] <img src=c>")
    expect(card).to_contain_text("over the limit of 2,048 KB")
    expect(card.locator("img")).to_have_js_property("naturalWidth", 7)
    expect(page.locator("summary", has_text="minor")).to_contain_text("without 50%, not measured")
    page.get_by_text("1 more trial of each").click()
    expect(page.locator(".output", has_text="Overloaded")).to_contain_text("not measured")
    assert (card.locator("a").count(), page.locator("textarea").count()) == (0, 3)

    page.get_by_role("button", name="Export feedback.json").click()
    expect(page.locator("main")).to_contain_text("Every feedback box is still empty")
    card.get_by_label("Your feedback").fill("日付がない")
    page.reload()
    with page.expect_download() as download:
        page.get_by_role("button", name="Export feedback.json").click()
    iteration = export(records["benchmark"], tmp_path / "workspace")
    run_id = "-".join(min(iteration.glob("*/with_skill/run-*")).relative_to(iteration).parts)
    (review,) = json.loads(download.value.path().read_bytes())["reviews"]
    assert (review["run_id"], review["feedback"]) == (run_id, "日付がない")


def test_the_trend_marks_a_new_model_and_a_removed_plugin_keeps_its_scores(records, show, page, tmp_path):
    later = copy.deepcopy(records["evaluate"]) | {"model": "next-model"}
    save(records["evaluate"], later)
    shutil.rmtree(tmp_path / "release-kit")
    assert show("release-kit/skills/announce", at="#skill/announce")["runs"] == [2, 1]
    expect(page.locator("main")).to_contain_text("as saved in run 2")
    expect(page.locator("section", has_text="Set-up")).to_contain_text("→ next-model")


def test_an_outage_does_not_hide_the_last_measurement(records, run):
    outage = copy.deepcopy(records["benchmark"])
    outage["skills"][0]["status"] = outage["verdict"] = "unmeasured"
    save(records["benchmark"], records["benchmark"], outage, outage)
    assert run("report", "--format", "json").json["runs"] == [4, 2]


def test_bad_input_is_refused_and_nothing_is_replaced(run, tmp_path):
    notes = write(tmp_path / "notes.json", {"mine": True})
    for arguments, message in {
        ("report",): "no skill and no saved run",
        ("report", "--run", "7"): "run 7 does not exist",
        ("report", "--output", "notes.json"): "is not replaced",
        ("watch", "--html", "absent/out.html"): "there is no folder absent",
    }.items():
        ran = run(*arguments)
        assert (ran.code, message in ran.said) == (2, True), ran.said
    assert (list(tmp_path.iterdir()), json.loads(notes.read_bytes())) == ([notes], {"mine": True})


def test_hosts_with_one_model_stand_side_by_side(page, show, office, monkeypatch):
    fake_hosts.register(monkeypatch).codex.misses = ["pivot"]
    fake_hosts.run("benchmark", fake_hosts.with_task(office), "--host", "claude,codex")
    both = fake_hosts.run("trigger", office, "--host", "claude,codex", "--runs", 1, "--format", "json").json
    show(office, at=f"#run/{both['run']}")
    expect(page.get_by_role("columnheader", name="Codex (same)")).to_have_count(2)
    expect(page.get_by_text("only the skills' names")).to_have_count(1)
    for prompt, results in (("Add a pivot", ["pass", "fail"]), ("Say hello", ["pass", "pass"])):
        expect(page.get_by_role("row", name=prompt).locator(".badge")).to_have_text(list(map(re.compile, results)))
    show(office)
    on_codex = page.get_by_role("row", name="sheets").locator(".other", has_text="same in Codex, names only")
    expect(on_codex.locator(".badge")).to_have_text(re.compile("fail"))
    page.get_by_role("link", name="sheets").first.click()
    page.evaluate(OPEN_EVERYTHING)
    expect(page.locator(".trend").get_by_text("trigger --host codex")).to_have_count(1)


def test_models_stand_side_by_side(page, show, records):
    joined = []
    records["trigger"] = {**records["benchmark"], **records["evaluate"]["trigger"], "command": "trigger"}
    for command, join in (("trigger", compare_triggers), ("benchmark", compare_benchmarks)):
        first, second = (copy.deepcopy(records[command]) | {"model": name, "named": name} for name in ("big", HOSTILE))
        if command == "trigger":
            next(case for case in second["cases"] if case["status"] == "pass").update(status="fail", prompt="Odd one")
            next(case for case in first["cases"] if case["status"] == "pass").update(prompt="Odd one")
        joined.append(first | join({"big": first, HOSTILE: second}) | {"models": [first, second]})
    save(*joined)
    show("--run", joined[0]["run"])
    expect(page.get_by_role("heading", name="The models differ on 1 case")).to_be_visible()
    expect(page.get_by_role("columnheader", name=HOSTILE)).to_have_count(2)
    expect(page.get_by_role("row", name="Odd one").locator(".badge")).to_have_text(
        [re.compile("pass"), re.compile("fail")]
    )
    page.evaluate(OPEN_EVERYTHING)
    expect(page.get_by_role("heading", name="Rates")).to_have_count(2)
    show("--run", joined[1]["run"])
    page.evaluate(OPEN_EVERYTHING)
    expect(page.get_by_role("heading", name="Cases, least gain first")).to_have_count(2)
    show(records["benchmark"]["target"])
    page.locator(".gauge button.drill", has_text=re.compile("^[+−]")).first.click()
    expect(page.locator("dialog").get_by_text("Your feedback").first).to_be_visible()


def test_an_inconclusive_run_has_no_verdict_and_says_why(records, show, page, run):
    helps = copy.deepcopy(records["benchmark"])
    helps["skills"][0]["uplift"]["verdict"] = "helps"
    save(records["benchmark"], records["compare"], helps)
    reasons = [
        "the wins could be chance (old won 2, new won 0, 0 tied)",
        "2 cases cannot tell a difference from chance",
    ]
    rows = run("history", "--format", "json").json["runs"]
    assert [(row["verdict"], row["no_verdict"]) for row in rows] == [("pass", why) for why in (None, *reasons)]
    said = run("history").said
    assert re.findall(r"(?:benchmark|compare) (.*?) \$", said) == ["pass", "No verdict", "No verdict"]
    assert f"Run 2 has no verdict: {reasons[0]}" in said

    show("--run", 1, "--run", 2, "--run", 3, at="#runs")
    expect(page.locator("td .badge")).to_have_text(["✓ pass", "○ No verdict", "○ No verdict"])
    for number, why in zip((2, 1), reasons, strict=True):
        page.get_by_role("link", name=f"run {number}").click()
        expect(page.locator("h1 + p")).to_contain_text(f"No verdict {why}", ignore_case=True)
        page.go_back()


def test_a_large_heat_map_keeps_every_failing_row(records, show, page):
    triggers = records["evaluate"]["trigger"]
    names = [f"a-skill-with-a-long-name-{n:02}" for n in range(40)]
    triggers["cases"] = [
        triggers["cases"][0]
        | {"expected": name, "fired": [names[n - (n < 30)]], "status": "fail" if n < 30 else "pass"}
        for n, name in enumerate(names)
    ]
    save(records["evaluate"])
    page.set_viewport_size({"width": 360, "height": 700})
    show("--run", 1, at="#run/1")
    expect(page.locator(".heat tbody th")).to_have_text(names[:30])
    assert page.locator(".heat").evaluate("table => table.scrollWidth <= table.parentNode.clientWidth")
    page.get_by_text("10 rows with no failure").click()
    expect(page.locator(".heat tbody th")).to_have_text(names)


def behind(page, figure):
    """Open a figure, and return the marks of what it lists."""
    figure.click()
    marks = page.locator("#detail .badge").all_inner_texts()
    page.keyboard.press("Escape")
    return "".join(mark[0] for mark in marks)


def assert_each_count_opens_its_trials(page):
    figures = page.locator("table", has_text="Precision").get_by_role("button").all()
    assert len(figures) >= 8
    for figure in figures:
        right, total = map(int, figure.inner_text().split("/"))
        assert behind(page, figure) == "✕" * (total - right) + "✓" * right


def test_misrouted_counts_and_namesakes_in_one_run(run, api, page, show, tmp_path):
    market = tmp_path / "market"
    make_plugin(market / "one", {"review": "Reviews prose.", "zip": "Packs archives.", "add": "Sums."}, name="alpha")
    make_plugin(market / "two", {"review": "Reviews pictures."}, name="beta")
    write_cases(market / "one", {"My prose": "review", "Look it over": "review", "Archives": "zip", "Hi": "none"})
    write_cases(market / "two", {"My pictures": "review"})
    takers = [{"skill": "alpha:zip"}, {"skill": "alpha:add"}]
    api.respond = by_prompt({"Look it over": takers, "Hi": {"skill": "alpha:zip"}})
    ran = run("evaluate", market, "--no-judge", "--no-validate", "--runs", 1, "--format", "json")
    matrix = ran.json["trigger"]["matrix"]
    assert {"expected": "alpha:review", "fired": "zip", "status": "fail", "cases": 1} in matrix
    said = run("score", market).said
    assert 'missed "Look it over" (zip fired instead)' in said
    assert set(re.findall(r"\d+ (\S*review) \d+ \d/\d ", said)) == {"alpha:review", "beta:review"}

    unrelated = {"target": str(tmp_path / "other"), "model": "another-model", "cli_version": "9.0.0"}
    save(saved_records(tmp_path, tmp_path)["profile"] | unrelated)
    show(market)
    assert sorted(names(page)) == ["add", "alpha:review", "beta:review", "zip"]
    expect(page.locator(".skills").get_by_text("● measured")).to_have_count(3)
    page.locator(".skills").get_by_role("link", name="beta:review").click()
    expect(page.locator("h1")).to_have_text("beta:review")
    page.get_by_role("link", name="Triggers").click()
    assert behind(page, page.get_by_role("button", name="Expected alpha:review, fired zip")) == "✕"
    assert_each_count_opens_its_trials(page)


def test_counts_of_an_earlier_release_open_their_trials_too(records, show, page):
    save(records["evaluate"], records["benchmark"])
    show("--run", 1, "--run", 2, at="#run/1")
    page.locator("tr", has_text="6/12").get_by_role("button").first.click()
    expect(page.locator("#detail .badge")).to_have_text(["✕ fail"] * 6 + ["✓ pass"] * 6)
    go_to(page, "#run/2")
    page.locator("tr", has_text="Without").get_by_role("button", name="4", exact=True).click()
    expect(page.locator("#detail summary")).to_have_count(4)


def test_namesakes_of_separate_runs_are_told_apart(records, show, page, run, tmp_path):
    twin = json.loads(json.dumps(records["benchmark"]).replace("/release-kit/", "/other-kit/"))
    save(records["benchmark"], twin, records["benchmark"], twin)
    labels = ["changelog (other-kit/skills/changelog)", "changelog (release-kit/skills/changelog)"]
    show("--run", 1, "--run", 2)
    assert sorted(names(page)) == labels
    assert all(label in run("history").said for label in labels)


def test_feedback_of_two_tabs_is_kept_with_its_version(records, show, page):
    save(records["compare"])
    show("--run", 1)
    other = page.context.new_page()
    other.goto(page.url)
    expect(other.get_by_label("Your feedback on the new version")).to_be_empty()
    page.get_by_label("Your feedback on the old version").fill("Clearer")
    other.get_by_label("Your feedback on the new version").fill("Too terse")
    expect(page.get_by_label("Your feedback on the new version")).to_have_value("Too terse")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export feedback.json").click()
    reviews = json.loads(download.value.path().read_bytes())["reviews"]
    assert [(review["version"], review["feedback"]) for review in reviews] == [("old", "Clearer"), ("new", "Too terse")]
    assert [note.text.partition(", made by ")[2] for note in author_notes(download.value.path())] == [
        "the old version of the skill (HEAD): Clearer",
        f"the new version of the skill ({records['compare']['new']}): Too terse",
    ]


def test_the_trend_marks_the_edit_and_its_alarm_until_that_closes(records, show, page):
    def watch(description, *kinds):
        record = copy.deepcopy(records["evaluate"]) | {"command": "watch"}
        row = record["trigger"]["skills"][0]
        row["description"] = description
        changes = [f"The description changed: Drafts [-news-] {{+{HOSTILE}+}}"]
        about = {"text": "announce does worse", "skill": row["name"], "path": row["path"], "flipped": []}
        return record | {"alarms": [{"kind": kind, "key": kind, "changes": changes, **about} for kind in kinds]}

    good, bad = "Drafts news 日本語", f"Drafts {HOSTILE} 日本人"
    save(watch(good), watch(bad, "regression"), watch(bad, "regression") | {"mid_session": True}, watch(good))
    show("--run", 3, at="#skills")
    page.locator(".notice", has_text="Open alarm").get_by_role("link").click()
    trend = page.locator("section", has_text="Set-up")
    expect(trend.locator(".notice")).to_contain_text("Open alarm, since run 2")
    expect(trend.locator(".notice ins")).to_have_text(HOSTILE)
    edited = trend.locator("tr", has_text="description edited")
    expect(edited).to_contain_text(re.compile("run 2.*regression alarm, open"))
    expect(edited.locator("del")).to_have_text(["news", "語"])
    expect(edited.locator("ins")).to_have_text([HOSTILE, "人"])
    expect(trend.locator("tr", has_text="run 3")).to_contain_text("--mid-session: off → on")
    expect(trend.locator("svg .alarmed")).to_have_count(2)
    show("--run", 4, at="#skill/skills%2Fannounce")
    expect(trend).to_contain_text("regression alarm, closed since")
    expect(page.locator("main")).not_to_contain_text("Open alarm")


def test_a_skill_that_does_not_load_has_its_cause_and_no_score(records, show, page, run):
    records["evaluate"]["skills"][0].update(load_problem="it has no description", score=89)
    upgrade_record(records["evaluate"])
    save(records["evaluate"], records["evaluate"])
    show("--run", 2)
    for address, place in (("#skills", ".skills"), ("#run/2", "table"), ("#skill/skills%2Fannounce", ".tiles")):
        go_to(page, address)
        expect(page.locator(place).first).to_contain_text("Does not loadIt has no description")
        assert not re.search(r"\b89\b", page.locator("main").inner_text())
    assert "announce does not load -> does not load" in run("history").said


def test_back_returns_to_the_same_place_and_closes_a_dialog(records, show, page):
    save(records["evaluate"])
    page.set_viewport_size({"width": 360, "height": 500})
    show("--run", 1, at="#run/1")
    page.get_by_text("All 18 cases").click()
    link = page.locator("table", has_text="Precision").get_by_role("link", name="version-bump")
    link.scroll_into_view_if_needed()
    top = page.evaluate("scrollY")
    link.click()
    expect(page.locator("h1")).to_have_text("version-bump")
    assert page.evaluate("scrollY") == 0 < top
    page.locator(".tiles .drill").first.click()
    page.go_back()
    expect(page.locator("dialog")).to_be_hidden()
    expect(page.locator("h1")).to_have_text("version-bump")
    page.locator(".tiles .drill").first.click()
    page.keyboard.press("Escape")
    page.go_back()
    expect(link).to_be_focused()
    assert page.evaluate("scrollY") == top
    expect(page.locator("details[open]")).to_contain_text("All 18 cases")


def test_a_task_is_shown_turn_by_turn_with_what_hindered_it(records, show, page):
    trial = first_trial(records)
    trial["history"] = [{"role": "user", "text": "It broke"}, {"role": "assistant", "text": HOSTILE}]
    trial["conversation"] = [{"role": "assistant", "text": "Which team?"}, {"role": "user", "text": "Web"}]
    trial["hindrances"] = [{"kind": "refused", "what": "Bash was refused", "remedy": "--allow-tools Bash"}]
    call = {"input": {}, "result": "", "failed": False, "refused": False, "said_before": ""}
    calls = [call | {"name": "Read"}, call | {"name": "Bash", "refused": True, "said_before": "Filing it"}]
    write(Path(trial["transcript"]), {"calls": calls, "exchanges": [{"after": 1, "said": "Which?", "answer": "Web"}]})
    trial["reply"], case = "Filed", records["benchmark"]["skills"][0]["cases"][0]
    case["difference"] = -1
    save(records["benchmark"])
    show("--run", 1)
    expect(page.locator("summary", has_text="set-up in the way")).to_contain_text(case["name"])
    steps = ["User: It broke", f"Claude: {HOSTILE}", f"User: {case['prompt']}", "Read", "Claude: Which?", "User: Web"]
    steps += ["Claude: Filing it", "Bash! refused", "Claude: Filed"]
    assert page.locator(".turn, .call").all_text_contents()[: len(steps)] == steps
    expect(page.locator(".output .notice")).to_have_text(
        "The test set-up got in the way: Bash was refused. To remove that, use --allow-tools Bash."
    )


def test_tiles_say_what_they_count_and_what_fit_left_is_named(records, show, page):
    record = records["evaluate"]
    left = record["trigger"]["skills"][1]
    left.update(status="unmeasured", cases={"passed": 0, "failed": 0, "unmeasured": 9})
    record["trigger"]["skills"][0]["cases"]["unmeasured"] = 1
    record["skills"][0]["provisional"] = True
    record |= {"left": [{"name": left["name"], "path": left["path"], "urgent": True}], "mid_session": True}
    save(record, records["tune"])
    page.set_viewport_size({"width": 320, "height": 700})
    show("--run", 1, "--run", 2, at="#skill/skills%2Fannounce")
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    page.get_by_role("link", name="Skills").click()
    expect(page.locator(".tile").nth(1)).to_have_text("Failing their triggers1 of 3of those measured")
    expect(page.locator(".tile").first).to_have_text("Skills below the gate1 of 3they score under 90")
    expect(page.locator("tr", has_text="left out by --fit in run 1")).to_contain_text("changelog")
    page.get_by_role("link", name="Triggers").click()
    expect(page.locator("section").first).to_contain_text("--fit left out 1 skill: changelog (changed or failing)")
    expect(page.locator("section").first).to_contain_text("sent mid-session")
    go_to(page, "#run/2")
    expect(page.locator("pre.diff .marked")).to_contain_text(["-description: I can help", '+description: "Drafts'])
    expect(page.locator("pre.diff del")).to_have_text("I can help with communication.")
