"""Runs on several models, on a part of a skill, in shards, and of a command that a later release added."""

import copy
import json
import re

import pytest
from playwright.sync_api import expect

from outcomes import benchmark_of, comparison_of
from saved import save, saved_records
from skillgauge.catalog.discover import discover
from skillgauge.report.benchmark_text import benchmark_page
from skillgauge.report.workspace import export

EXAMPLES = {"parts": ["<b>Examples"], "tokens": 420}


@pytest.fixture
def pdf(office):
    return discover(office).skills[0]


def save_on_models(worst, other):
    """Save each model's own run, and then the run that holds them both."""
    own = [
        copy.deepcopy(record) | {"model": name, "named": name} for name, record in (("small", worst), ("big", other))
    ]
    save(*own)
    save(own[0] | {"model": "small, big", "models": own})


def test_a_comparison_on_two_models_is_shown_model_by_model(run, pdf, page, show):
    save_on_models(comparison_of(pdf, 0, 7), comparison_of(pdf, 7, 0))
    said = run("history", "--show", 3).said
    assert re.match(r"FAIL: On small, the old .*\. On big, the new ", said)
    assert re.search(r"small big Result fail pass Cost .* On small, saved as run 1 FAIL: the old ", said)
    assert re.search(r"Next: keep the old .* On big, saved as run 2 PASS: the new .* Next: ship it\.$", said)

    assert show(pdf.folder.parent.parent, at="#skill/skills%2Fpdf")["runs"] == [3]
    section = page.locator("section", has_text="Blind comparison")
    expect(section.get_by_role("row", name="Result").locator(".badge")).to_have_text(["✕ fail", "✓ pass"])
    section.locator("summary", has_text="big").click()
    expect(section.get_by_label("Your feedback on the new version").first).to_be_visible()


def test_a_profile_on_two_models_is_shown_model_by_model(run, page, show, tmp_path):
    profile = saved_records(tmp_path, tmp_path)["profile"]
    save_on_models(profile, profile)
    assert run("history", "--show", 3).said.count("staying in character 50") == 2, "each is folded by itself"
    show("--run", 3)
    page.locator("summary", has_text="small").click()
    page.get_by_role("row", name="safety").get_by_role("button").first.click()
    expect(page.locator("dialog .output").first).to_be_visible()


def test_a_comparison_that_the_cap_cut_is_provisional_and_a_shard_has_no_verdict(run, pdf):
    left = [{"name": "pdf", "path": str(pdf.folder), "urgent": False}]
    shard = {"index": 1, "count": 2, "key": "k"}
    save(comparison_of(pdf, 7, 0) | {"left": left}, comparison_of(pdf, 7, 0) | {"shard": shard})
    assert re.findall(r"compare (.*?) \$", run("history").said) == ["shard", "pass, not fully measured"]
    assert "The cap left 1 skill not measured" in run("history", "--show", 1).said
    assert run("report", "--format", "json").json["runs"] == [1]


def test_what_a_part_adds_is_named_and_never_taken_for_the_skills_uplift(run, pdf, page, show):
    save(benchmark_of(pdf, "=="), benchmark_of(pdf, "++++++") | {"without": EXAMPLES})
    meaning = 'The uplift is what "<b>Examples" (420 tokens) adds to the skill'
    ran = run("history", "--show", 2)
    assert ran.out.split("\n")[0].endswith(meaning)
    assert re.search(r'with the skill 100%.* without "<b>Examples" \(420 tokens\) 0%', ran.said)
    assert "2 cases" not in ran.said and "benchmark --without pass" in run("history").said
    (trend,) = run("history", "--format", "json").json["skills"]
    assert [point["id"] for point in trend["points"]] == [1]

    assert show(pdf.folder.parent.parent)["runs"] == [2, 1]
    uplift = page.locator(".skills tr", has_text="pdf").locator("[data-label=Uplift]")
    expect(uplift.locator(".badge")).to_have_text(["○ No verdict"])
    page.locator(".skills").get_by_role("link", name="pdf").click()
    section = page.locator("section", has_text="With and without a part")
    expect(section).to_contain_text(meaning)
    expect(section).to_contain_text('Without "<b>Examples" (420 tokens), trial 1')
    expect(page.locator(".trend tbody tr")).to_have_count(1)


def test_a_parts_uplift_is_compared_only_with_that_of_the_same_part(run, pdf):
    gain, loss = (benchmark_of(pdf, signs * 6) | {"without": EXAMPLES} for signs in "+-")
    of_sheets = loss | {"skills": [loss["skills"][0] | {"name": "sheets"}]}
    save(gain, loss, loss | {"without": EXAMPLES | {"parts": ["Steps"]}}, benchmark_of(pdf, "=="), of_sheets)
    same, *others = (run("history", "--compare", 1, later).said for later in (2, 3, 4, 5))
    assert 'only what "<b>Examples" adds' in same and "pdf uplift +100 (helps) uplift -100 (hurts)" in same
    assert [("100" in said, "left out the same part" in said) for said in others] == [(False, True)] * 3


def test_the_verdict_the_notes_and_the_export_name_the_part(pdf, tmp_path):
    record = benchmark_of(pdf, "--------=") | {"without": EXAMPLES}
    text = str(benchmark_page(record))
    assert 'FAIL: "<b>Examples" in pdf: hurts' in text and 'even without "<b>Examples"' in text
    exported = json.loads((export(record, tmp_path / "out") / "benchmark.json").read_bytes())
    assert exported["metadata"]["without"] == EXAMPLES and '"<b>Examples"' in exported["notes"][0]


def test_a_run_of_a_later_release_is_listed_and_passed_over(run, pdf):
    record = benchmark_of(pdf, "++++++")
    about = {key: record[key] for key in ("target", "model", "cli_version", "cost_usd")}
    save(record, about | {"command": "foresee"}, about | {"command": "score"})
    listed = run("history")
    assert (listed.code, re.findall(r"(\w+) from a later release \$", listed.said)) == (0, ["score", "foresee"])
    assert run("report", "--format", "json").json["runs"] == [1]
    for arguments in (("history", "--show", 2), ("report", "--run", 2)):
        ran = run(*arguments)
        assert (ran.code, "update skillgauge" in ran.said, "damaged" in ran.said) == (2, True, False)
