"""What the views claim after runs that differ, fail in part or go out of date."""

import json
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from browser import go_to
from conversations import Chat, keep
from outcomes import benchmark_of, comparison_of
from responders import by_description, by_prompt, call, in_steps
from saved import save
from skillgauge.catalog.discover import discover
from skillgauge.hosts.claude.binary import bundled_binary
from skillgauge.improve.notes import author_notes
from skillgauge.report.pages import page_of
from workshop import make_plugin, make_skill, write, write_cases

ONCE = ("--runs", 1)
QUICK = ("--no-judge", "--no-validate")
SMALL = "claude-haiku-4-5"


@pytest.fixture
def pdf(office):
    return discover(office).skills[0]


def cell(page, skill, column):
    return page.locator(".skills tr", has=page.get_by_role("link", name=skill)).locator(f"[data-label={column}]")


def test_the_figure_beside_a_score_is_the_one_that_it_rests_on(run, api, office, page, show, tmp_path):
    write_cases(office, {"Get these pages combined": "pdf", "Shrink it": "pdf", "Sign it": "pdf"})
    model = run("trigger", office, *ONCE, "--format", "json").json["model"]
    write(tmp_path / "easy.tsv", "Pages combined\tpdf\n")
    easy = run("evaluate", office, *ONCE, *QUICK, "--cases", "easy.tsv")
    assert "1 of 1 trigger case right (100%), but the score still uses earlier results for pdf" in easy.said
    api.respond = lambda request: {"skill": "demo:pdf"}
    assert "now counts" not in run("trigger", office, *ONCE, "--model", SMALL).said
    trend = rf"pdf \(1/3\) -> \d+ \(1/3 on {model}, measured earlier\) on {model} \| \(3/3\) on {SMALL}"
    assert re.search(trend, run("history").said)
    run("score", office, "--badge", "badge.svg")
    assert f"triggers 1/3 ({model}" in (tmp_path / "badge.svg").read_text()

    show(office)
    expect(cell(page, "pdf", "Triggers")).to_have_text(
        re.compile(rf"^1/3 ✕ fail.*on {model}.*✓ pass 3/3 on {SMALL}, mid-session, run 3$")
    )
    page.get_by_role("link", name="pdf").first.click()
    floor = page.locator(".row", has_text="keeps the score under 90")
    expect(floor).to_contain_text(f"1/3 on {model}")
    floor.get_by_role("button").click()
    expect(page.locator("#detail .badge")).to_have_text(["✕ fail", "✕ fail", "✓ pass"])


def test_each_model_has_its_own_figure_and_its_own_listing(run, api, page, tmp_path):
    plugin = make_plugin(tmp_path / "p", {f"s{n}": f"Use when topic{n} comes up.{' word' * 190}" for n in range(4)})
    write_cases(plugin, {"A topic": "s0"})
    api.respond = lambda request: {"text": "No."} if request.body["model"] == SMALL else {"skill": "demo:s0"}
    ran = run("trigger", plugin, *ONCE, "--models", f"{SMALL},opus", "--html", "out.html", "--format", "json")
    large = ran.json["models"][1]["model"]
    page.goto((tmp_path / "out.html").as_uri() + "#skills")
    expect(cell(page, "s0", "Triggers")).to_have_text(re.compile(rf"^1/1 .*on {large}.*✕ fail 0/1 on {SMALL}"))
    go_to(page, "#triggers")
    expect(page.locator("section", has_text=f"Listing budget on {SMALL}")).to_contain_text("of 8,000 characters")
    expect(page.locator("section", has_text=f"Listing budget on {large}")).to_contain_text("of 30,000 characters")


def test_a_validator_error_leads_the_overview_until_it_is_mended(run, office, page, show):
    make_plugin(office, commands=["./nowhere"])
    assert run("evaluate", office).code == 1
    run("evaluate", office, "--no-validate")
    for claude in ("absent", bundled_binary()):
        page.goto(Path(run("report", office, "--format", "json", SKILLGAUGE_CLAUDE=claude).json["file"]).as_uri())
        expect(page.locator(".verdict.bad")).to_contain_text("There is 1 error outside the skills")
        expect(page.locator(".steps li").first).to_contain_text("nowhere")
        expect(page.locator("main")).to_contain_text(re.compile("✕ errorplugin-validate.*nowhere"))
    make_plugin(office)
    assert "nowhere" not in Path(run("report", office, "--format", "json").json["file"]).read_text()


def test_a_low_gate_a_misfire_an_outage_an_edit_and_a_removal_are_each_marked(run, api, office, page, show):
    for name in ("slides", "notes"):
        make_skill(office / "skills" / name)
    own = {"Shrink it": "pdf", "Get these pages combined": "pdf", "Add a pivot table": "sheets", "Hello": "none"}
    misrouted = {f"Pages combined {n}": "none" for n in range(3)}
    write_cases(office, own | misrouted | {"Make slides": "slides"})
    write(office / "skills/notes/evals/trigger-eval.json", [{"query": "Take notes", "should_trigger": True}])
    write(office / "skillgauge.yaml", "gate: 80")
    api.respond = by_prompt({"Add a pivot table": {"status": 400}})
    said = run("trigger", office, *ONCE).said
    assert "sheets not measured - - -" in said and re.search(r"none not measured .* sheets (\. )+1 ", said)
    scored = run("score", office)
    assert (scored.code, "triggers fail for pdf" in scored.said) == (0, True)
    assert re.search(r'fired on "Pages combined 0" \(and 3 more\)\. Narrow', scored.said)
    make_skill(office / "skills/slides", "Prepares slides. Use when the user asks for slides or a deck.")
    shutil.rmtree(office / "skills/notes")

    show(office)
    expect(cell(page, "pdf", "Score").locator(".badge")).to_have_text("✕ triggers fail")
    expect(cell(page, "pdf", "Score").locator(".mark")).to_have_attribute("style", "left: 80%;")
    expect(page.locator("section", has_text="Do these first")).to_contain_text("Narrow the description")
    go_to(page, "#skill/skills%2Fpdf")
    expect(page.get_by_text('Fired on "Pages combined 2"')).to_be_visible()
    go_to(page, "#triggers")
    rates = page.locator("table", has_text="Precision")
    expect(rates.locator(".badge")).to_have_text(
        [re.compile(text) for text in ("! .*gone", "✕ fail", "! not measured", "! .*stale")]
    )
    expect(rates.locator("tr", has_text="sheets").locator("td .soft")).to_have_text(["not measured"] * 3)
    expect(page.locator(".heat thead th").last).to_have_text("not measured")
    expect(page.get_by_role("button", name="Expected sheets, not measured: 1 case")).to_be_visible()


@pytest.mark.parametrize(
    ("outcomes", "min_uplift", "headline", "badge", "cause"),
    [
        ("++++++???", None, "NOT MEASURED: pdf: not measured (", "! not measured", "6 of 9 cases could be measured"),
        ("++++++==", 0.9, "FAIL: pdf: helps, +75 points", "✕ below --min-uplift", "below --min-uplift, +90 points"),
        (
            "hhhhhh",
            None,
            "NOT MEASURED: pdf: not measured, the test set-up got in the way",
            "! not measured, the test set-up got in the way",
            "in which the test set-up got in the way",
        ),
    ],
)
def test_a_benchmark_shows_its_status_and_cause(run, pdf, page, show, outcomes, min_uplift, headline, badge, cause):
    record = benchmark_of(pdf, outcomes, min_uplift)
    save(record, record)
    lead = run("history", "--show", 1).out.split("\n")[0]
    assert (lead.startswith(headline), cause in lead) == (True, True)
    assert f"({badge[2:]})" in run("history").said
    show(pdf.folder.parent.parent)
    expect(cell(page, "pdf", "Uplift")).to_contain_text(cause)
    for address in ("#skills", "#skill/skills%2Fpdf", "#run/2"):
        go_to(page, address)
        expect(page.get_by_text(badge, exact=True).first).to_be_visible()
        text = page.locator("main").inner_text()
        assert "✓ helps" not in text and not re.search(r"[+−]100(?! points| hurts)\s", text.replace("helps +100", ""))


def test_a_comparison_shows_what_was_found_and_not_its_exit_code(run, pdf, page, show):
    records = [comparison_of(pdf, 3, 0), comparison_of(pdf, 0, 7, fail_on=()), comparison_of(pdf, 7, 0)]
    records += [comparison_of(pdf, 7, 0, unmeasured=3)]
    save(*records)
    words = [re.search("[A-Z][A-Z ]+", str(page_of(record)))[0] for record in records]
    assert words == ["NOT PROVEN", "OLD IS BETTER", "PASS", "NOT MEASURED"]
    assert re.findall(r"compare (.*?) \$", run("history").said) == [
        "not measured",
        "pass",
        "old is better",
        "not proven, new looks better",
    ]
    assert run("history", "--format", "json").json["runs"][-1]["conclusion"]["label"] == "leans new"
    show(*(f"--run={number}" for number in range(1, 5)), at="#runs")
    expect(page.locator("td .badge")).to_have_text(
        ["! not measured", "✓ pass", "✕ old is better", "○ not proven, new looks better"]
    )


def test_usage_says_what_it_did_not_cover(run, home, office, page, show):
    keep(home, Chat().slash("demo:pdf").slash("demo:sheets"))
    run("usage", office, "--skill", "pdf", "--days", 36_500, SKILLGAUGE_CLAUDE="absent")
    show(office, at="#usage")
    expect(page.locator(".notice").first).to_contain_text("covers sheets")
    expect(page.locator("section")).to_contain_text("! partial It covers only the last 36,500 days")
    run("usage", office, "--skill", "sheets", SKILLGAUGE_CLAUDE="absent")
    show(office, at="#usage")
    expect(page.locator(".uses td:first-child")).to_have_text(["sheets", "pdf"])
    expect(page.locator("main")).not_to_contain_text("Partial: ")


def test_the_trend_keeps_a_regressions_cause_and_an_outage(run, api, office, page, show):
    def watch(respond):
        api.respond = respond
        return run("watch", office, *QUICK).code

    def binder_takes_them(request):
        return {"text": "Done."} if request.results else {"skill": "demo:binder"}

    write_cases(office, {f"Pages combined {n}": "pdf" for n in range(4)})
    assert watch(by_description) == 0
    make_skill(office / "skills/binder")
    assert (watch(binder_takes_them), watch(lambda request: {"status": 401})) == (1, 3)
    make_skill(office / "skills/pdf", "Joins PDF documents. Use when the user wants pages combined.")
    assert watch(binder_takes_them) == 1
    show(office, at="#skill/skills%2Fpdf")
    trend = page.locator("section", has_text="Set-up")
    expect(trend.locator(".notice").first).to_contain_text(re.compile("since run 2.*A sibling was added: binder"))
    expect(trend.locator(".notice").first).not_to_contain_text("The description changed")

    assert watch(by_description) == 0
    show(office, at="#skill/skills%2Fpdf")
    expect(trend.locator("tr", has_text="A sibling was added: binder")).to_contain_text(re.compile("run 2.*closed"))
    expect(trend.locator("tr", has_text="run 3")).to_contain_text(re.compile("! not measured.*login was refused"))
    assert "(0/4) -> (not measured) ->" in run("history").said
    assert re.search("pdf regressed.*A sibling was added: binder", run("history", "--show", 2).said)


def test_a_subagent_speaks_under_its_own_name_and_feedback_follows_a_reused_output(run, api, pdf, page, show):
    write(
        pdf.folder / "evals/evals.json",
        {"evals": [{"prompt": "Bind it", "assertions": [{"type": "regex", "pattern": "x"}]}]},
    )
    start = call("Agent", subagent_type="general-purpose", description="Find pages", prompt="Look")
    main = in_steps({"text": "Delegating"} | start, {"text": "Checking"} | call("Glob", pattern="*"), {"text": "Bound"})
    subagent = in_steps({"text": "Searching"} | call("Glob", pattern="*.pdf"), {"text": "None found"})
    api.respond = lambda request: subagent(request) if request.prompt == "Look" else main(request)
    run("benchmark", pdf.folder, *ONCE)
    show("--run", 1)
    card, name = page.locator(".output").first, "Subagent general-purpose: Find pages"
    card.get_by_text("Transcript").click()
    expect(card.locator(".turn")).to_have_text(
        ["Claude: Delegating", f"{name}: Searching", f"{name}: None found", "Claude: Checking", "Claude: Bound"]
    )

    card.get_by_label("Your feedback").fill("Too brief")
    run("benchmark", pdf.folder, *ONCE)
    show("--run", 2)
    assert [box.input_value() for box in page.get_by_label("Your feedback").all()] == ["Too brief", ""]


def test_feedback_reaches_refine_with_its_prompt_even_from_an_earlier_report(pdf, page, show):
    record = comparison_of(pdf, 1, 0)
    record["cases"][0] |= {"name": "prompt-1", "prompt": "Join the scans"}
    save(record)
    show("--run", 1)
    started_at = json.loads(page.locator("#data").text_content())["runs"][0]["started_at"]
    earlier = {"eval-1-prompt-1-new_skill-run-1": {"feedback": "Too terse", "timestamp": "2020-01-01"}}
    store = "([key, value]) => localStorage.setItem(JSON.stringify(key), JSON.stringify(value))"
    page.evaluate(store, [["skillgauge", 1, started_at, record["target"]], earlier])
    page.reload()
    with page.expect_download() as download:
        page.get_by_role("button", name="Export feedback.json").click()
    assert json.loads(download.value.path().read_bytes())["skill_name"] == "pdf"
    (note,) = author_notes(download.value.path())
    assert note.text.startswith('The author, on the output for "Join the scans"') and "Too terse" in note.text
