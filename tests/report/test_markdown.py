"""Markdown, workflow commands and the badge: what they say, and that other people's text stays text."""

import re
from xml.etree import ElementTree

import pyromark
import pytest

from skillgauge.catalog.discover import discover
from skillgauge.publish.before import scores_before
from skillgauge.report.badge import badge
from skillgauge.report.ci import github
from skillgauge.report.markdown import markdown
from skillgauge.score.offline import score
from skillgauge.score.record import Gate
from workshop import commit_all, make_plugin, make_skill, write

HOSTILE = "<img src=x> ![a](//b) @team #1 GH-2 www.a.example http://b.example :tada: |`\n::error::x ##[error]y \ufffe"


@pytest.fixture
def record(office):
    return score(discover(office), Gate(score=90))


def failing(row, *prompts):
    trigger = row["evidence"]["trigger"] | {"failed_prompts": list(prompts), "measured_at": "2020-01-01"}
    return row | {"evidence": row["evidence"] | {"trigger": trigger}}


def test_text_stays_text(record):
    record["skills"][0] = failing(record["skills"][0], HOSTILE, "Hello") | {"name": HOSTILE, "score": 91}
    record["evidence_warnings"] = [HOSTILE]
    html = pyromark.html(markdown(record), options=pyromark.Options.ENABLE_TABLES)
    assert set(re.findall(r"<(\w+)", html)) == {"h3", "p", "strong", "table", "thead", "tbody", "tr", "th", "td"}
    assert not re.search(r"@\w|#\d|GH-|www\.|://|:tada:", html)
    assert html.replace("\u200b", "").count("&lt;img src=x&gt; ![a](//b) @team #1 GH-2 www.a.example") == 5
    assert [line.split("::")[1] for line in github(record).split("\n") if line.startswith("::")] == ["warning"]
    assert "##[" not in github(record)
    drawn = ElementTree.fromstring(badge(record))
    assert {element.tag.partition("}")[2] for element in drawn.iter()} == {"svg", "title", "rect", "text"}
    assert "<img src=x>" in drawn[0].text


def test_a_huge_result_fits_a_comment_and_keeps_its_failures(record):
    row = record["skills"][0]
    record["skills"] = [failing(row, "語@" * 3000) | {"name": "<" * 900, "path": f"/{n}"} for n in range(300)]
    record["skills"].append(row | {"name": "worst", "score": 10})
    text = markdown(record)
    assert (len(text.encode()) < 65_000, "| 10 | worst |" in text, "more rows" in text) == (True, True, True)


def test_an_old_failure_is_not_new(record):
    before = {"commit": "a" * 40, "skills": [failing(record["skills"][0], "Old")]}
    record["skills"][0] = failing(record["skills"][0], "Old", "Fresh")
    assert re.findall(r"^\| (New failure|Failed before too|Old|Fresh) ", markdown(record, before), re.MULTILINE) == [
        *("New failure", "Fresh", "Failed before too", "Old")
    ]


def test_before_is_the_commit_with_what_lies_above_the_target(tmp_path):
    plugin = make_plugin(tmp_path / "plugins/kit", ["pdf", "gone", "hidden"])
    write(tmp_path / "skillgauge.yaml", "ignore: [hidden]")
    commit_all(tmp_path)
    (plugin / "skills/gone/SKILL.md").unlink()
    make_skill(plugin / "skills/pdf", body="")
    record = score(discover(plugin), Gate(score=90))
    text = markdown(record, scores_before(record, "HEAD"))
    assert re.findall(r"^\| (\w+) \| (\d+).*? \| (\w+)", text, re.MULTILINE) == [
        ("pdf", "100", "89"),
        ("gone", "100", "removed"),
    ]
    later = score(discover(make_plugin(tmp_path / "plugins/later", ["notes"])), Gate())
    assert scores_before(later, "HEAD")["skills"] == []


def test_the_badge_shows_the_lowest_score_and_says_what_is_not_measured(run, office, tmp_path, record):
    def value(svg):
        return ElementTree.fromstring(svg)[-1].text

    make_skill(office / "skills/hollow", body="")
    assert run("score", office, "--badge", "docs/badge.svg").code == 1
    assert value((tmp_path / "docs/badge.svg").read_text()) == "lowest 89, triggers not measured"
    assert value(badge(record | {"skills": [record["skills"][0] | {"score": 89.99, "provisional": False}]})) == "89"
    assert value(badge(record | {"skills": []})) == "no skills"


def test_github_gets_the_worst_ten_of_a_level_and_the_rest_is_in_the_log_and_the_summary(record):
    def finding(number, criterion):
        about = {"rule": "dead-link", "severity": "warning", "message": f"fault {number}", "fix": "\n::error::x"}
        return about | {
            "file": "SKILL.md",
            "line": number,
            "criterion": criterion,
            "known": False,
            "fails": number == 9,
        }

    record["skills"][0]["findings"] = [finding(number, "K10" if number > 140 else "N5") for number in range(1, 149)]
    lines = github(record | {"verdict": "unmeasured"}).split("\n")
    commands = [line for line in lines if line.startswith("::")]
    assert [re.search(r"fault (\d+)|Not measured", line)[1] for line in commands] == [
        "9",
        *map(str, range(141, 149)),
        None,
    ]
    assert len([line for line in lines if line.startswith("- warning at SKILL.md:")]) == 148 - 9
    assert len(re.findall(r"fault \d+", markdown(record))) == 148
