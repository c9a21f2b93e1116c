"""The HTML report, in real Chromium."""

import copy
import json
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from browser import CHROMIUM
from conversations import Chat, keep
from saved import save, saved_records
from skillgauge.benchmark.side_by_side import joined_benchmarks
from skillgauge.catalog.discover import discover
from skillgauge.improve.notes import author_notes
from skillgauge.records.schemas import schema
from skillgauge.report.workspace import export
from skillgauge.settings.schemas import violation
from skillgauge.trigger.side_by_side import joined_triggers
from workshop import REPOSITORY, make_skill, scrubbed_environment, write

HOSTILE = '</script><b id=x>a" data-x="1<!--'
PROSE = {"prompt", "reply", "text", "evidence", "description", "reasoning", "problem", "fix", "meaning", "explanation"}
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"><script>alert(1)</script></svg>'
OPEN_EVERYTHING = """async () => {
  for (let closed; (closed = document.querySelectorAll("details:not([open])")).length; )
    await Promise.all([...closed].map((one) => new Promise((done) => { one.ontoggle = done; one.open = true; })));
}"""


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("the report's browser tests need chromium or google-chrome on PATH")
    with sync_playwright() as playwright:
        # Chromium puts a socket in TMPDIR, and a socket's path has to be short.
        environment = scrubbed_environment(tmp_path_factory.mktemp("browser"))
        del environment["TMPDIR"]
        yield playwright.chromium.launch(executable_path=CHROMIUM, env=environment)


@pytest.fixture
def page(chromium):
    """A page on which an error, a breach of the policy or a request fails the test."""
    page, faults = chromium.new_page(), []
    page.set_default_timeout(15_000)
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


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


@pytest.fixture
def show(run, page, tmp_path):
    """Write a report, without Claude Code for the listing, and open it."""

    def show(*arguments, at=""):
        ran = run("report", *arguments, "--format", "json", SKILLGAUGE_CLAUDE=str(tmp_path / "absent"))
        page.goto("about:blank")
        page.goto(Path(ran.json["file"]).as_uri() + at)
        return ran.json

    return show


def first_trial(records):
    return records["benchmark"]["skills"][0]["cases"][0]["runs"]["with_skill"][0]


def poisoned(value, key=None):
    if isinstance(value, dict):
        return {name: poisoned(one, name) for name, one in value.items()}
    if isinstance(value, list):
        return [poisoned(one) for one in value]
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

    make_skill(office / "skills/pdf", "Joins PDF files. Use when the user has several.")
    show(office)
    expect(page.locator("tr", has_text="pdf")).to_contain_text("stale")
    expect(page.locator("tr", has_text="sheets")).to_contain_text("missing")
    page.get_by_label("Show").select_option("Stale evidence")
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
    for address in ("#skills", "#runs", "#triggers", *(f"#run/{n}" for n in range(1, 7)), "#skill/skills%2Fchangelog"):
        page.evaluate("to => new Promise((done) => { onhashchange = () => done(); location.hash = to; })", address)
        page.evaluate(OPEN_EVERYTHING)
        page.evaluate("""() => {
          const detail = document.getElementById("detail");
          const figures = [...document.querySelectorAll("main [aria-haspopup]")];
          const copies = figures.map((one) => (one.click(), detail.cloneNode(true)));
          document.querySelector("dialog").close();
          detail.replaceChildren(...copies.flatMap((copy) => [...copy.childNodes]));
        }""")
        text = page.locator("main").text_content() + page.locator("#detail").text_content()
        assert (HOSTILE in text) == (address != "#runs"), address
        assert not [word for word in ("undefined", "NaN", "[object", "null") if word in text], address
        assert page.locator("#x, [data-x]").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 360, address
        widths = page.locator("main .stacks").evaluate_all("tables => tables.map((one) => one.scrollWidth)")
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
    for word in ("inconclusive", "stale"):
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
    expect(page.locator("summary", has_text="minor")).to_contain_text("without 50%, unmeasured")
    page.get_by_text("1 more trial of each").click()
    expect(page.locator(".output", has_text="Overloaded")).to_contain_text("unmeasured")
    assert (card.locator("a").count(), page.locator("textarea").count()) == (0, 3)

    page.get_by_role("button", name="Export feedback.json").click()
    expect(page.locator("main")).to_contain_text("Every feedback box is still empty")
    card.get_by_label("Your feedback").fill("日付がない")
    page.reload()
    with page.expect_download() as download:
        page.get_by_role("button", name="Export feedback.json").click()
    iteration = export(records["benchmark"], tmp_path / "workspace")
    run_id = "-".join(min(iteration.glob("*/with_skill/run-*")).relative_to(iteration).parts)
    assert author_notes(download.value.path()) == [f"The author, on {run_id}: 日付がない"]


def test_the_trend_marks_a_new_model_and_a_removed_plugin_keeps_its_scores(records, show, page, tmp_path):
    later = copy.deepcopy(records["evaluate"]) | {"model": "next-model"}
    save(records["evaluate"], later)
    shutil.rmtree(tmp_path / "release-kit")
    assert show("release-kit/skills/announce", at="#skill/announce")["runs"] == [2]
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


def test_models_stand_side_by_side(page, show, records):
    joined = []
    records["trigger"] = {**records["benchmark"], **records["evaluate"]["trigger"], "command": "trigger"}
    for command, join in (("trigger", joined_triggers), ("benchmark", joined_benchmarks)):
        first, second = (copy.deepcopy(records[command]) | {"model": name, "named": name} for name in ("big", HOSTILE))
        if command == "trigger":
            next(case for case in second["cases"] if case["status"] == "pass").update(status="fail", prompt="Odd one")
            next(case for case in first["cases"] if case["status"] == "pass").update(prompt="Odd one")
        joined.append(join({"big": first, HOSTILE: second}))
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
