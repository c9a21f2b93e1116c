"""What a team's pipeline uses: formats, levels, the baseline, --since and --fix."""

import json
import shutil
from xml.etree import ElementTree

import pyromark
import pytest

from workshop import commit_all, git, make_plugin, make_skill, write, write_cases

HOSTILE = "</script><b id=x> a|b [x](http://127.0.0.1) @team 50%\x01 {0}"
DEAD_LINK = "Read [the guide](references/gone.md).\n"
LONG = "Run the next step.\n" * 1000


def test_every_format_carries_the_failure_as_text(run, api, office):
    commit_all(office)
    make_skill(office / "skills/a, b", body=DEAD_LINK)
    write_cases(office, {HOSTILE: "pdf", "Add a pivot table": "sheets", "/pdf go": "pdf"})
    outputs = {
        name: run("evaluate", office, "--no-judge", "--format", name)
        for name in ("sarif", "github", "junit", "markdown")
    }
    assert {ran.code for ran in outputs.values()} == {1}

    (sarif,) = json.loads(outputs["sarif"].out)["runs"]
    places = {
        (result["ruleId"], result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"])
        for result in sarif["results"]
    }
    assert {
        ("dead-link", "skills/a%2C%20b/SKILL.md"),
        ("trigger-case-failed", "evals/cases.tsv"),
        ("score-below-gate", "skills/pdf/SKILL.md"),
    } <= places
    assert all(
        sarif["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] for result in sarif["results"]
    )

    assert "::warning file=skills/a%2C b/SKILL.md,line=5,title=dead-link::" in outputs["github"].out
    assert "50%25" in outputs["github"].out

    triggers = ElementTree.fromstring(outputs["junit"].out).find("testsuite[@name='triggers']")
    assert [triggers.get(count) for count in ("tests", "failures", "skipped")] == ["3", "1", "1"]
    assert triggers[0].get("name") == HOSTILE.replace("\x01", " ")

    html = pyromark.html(outputs["markdown"].out, options=pyromark.Options.ENABLE_TABLES)
    assert "&lt;b id=x&gt; a|b [x](" in html
    assert not any(mark in html for mark in ("<b ", "<a ", "@team"))


@pytest.mark.parametrize("format", ["text", "sarif", "github"])
def test_a_finding_that_asks_gets_no_full_stop(run, office, format):
    make_skill(office / "skills/pdf", extra="alowed-tools: Read")
    said = run("lint", office, "--no-validate", "--format", format).said
    assert "? " in said and "?." not in said


def test_levels_and_ignores_change_what_fails_and_never_the_score(run, office):
    make_skill(office / "skills/stray", body=DEAD_LINK)
    before = run("score", office, "--format", "json").json["skills"]
    assert run("lint", office, "--no-validate").code == 0
    write(office / "skillgauge.yaml", "rules:\n  dead-link: error\n")
    assert run("lint", office, "--no-validate").code == 1
    write(
        office / "skillgauge.yaml",
        "gate: 95\nrules: {dead-link: error}\nignore:\n  - {path: skills/stray, rules: [dead-link]}\n",
    )
    assert run("lint", office, "--no-validate", "--format", "json").json["findings"] == []
    after = run("score", office, "--format", "json")
    assert (after.code, [skill["score"] for skill in after.json["skills"]]) == (1, [skill["score"] for skill in before])


def test_lint_folds_in_the_validator(run, office):
    make_plugin(office, skills=(), commands=["./nowhere"])
    ran = run("lint", office, "--format", "json")
    assert (ran.code, [finding["rule"] for finding in ran.json["findings"]]) == (1, ["plugin-validate"])
    assert run("evaluate", office).code == 1


@pytest.mark.parametrize("command", [["score"], ["lint", "--no-validate"]])
def test_a_baseline_fails_only_what_is_new_or_worse(run, office, tmp_path, command):
    def code(root):
        return run(*command, "--baseline", "baseline.json", cwd=root).code

    make_skill(office / "skills/legacy", body=DEAD_LINK + LONG[: len(LONG) * 9 // 10])
    make_skill(office / "skills/hollow", body="")
    assert (run(*command, office).code, code(office)) == (1, 2)
    assert run(*command, "--baseline", "baseline.json", "--update-baseline", cwd=office).code == 0
    assert run(*command, "--baseline", "baseline.json", "--update-baseline", "--skill", "pdf", cwd=office).code == 0
    clone = shutil.copytree(office, tmp_path / "clone")
    make_skill(clone / "skills/legacy", body="A new first line.\n" + DEAD_LINK + LONG[: len(LONG) * 8 // 10])
    assert code(clone) == 0
    make_skill(clone / "skills/legacy", body=DEAD_LINK + LONG)
    assert code(clone) == (command == ["score"])
    make_skill(office / "skills/newcomer", body=DEAD_LINK)
    assert code(office) == 1


def test_since_keeps_changed_skills_and_the_siblings_that_they_affect(run, api, office):
    def chosen(command, *flags):
        record = run(command, office, "--since", "HEAD", *flags, "--format", "json").json
        return [skill["name"] for skill in record["skills"]]

    commit_all(office)
    assert (chosen("score"), run("trigger", office, "--since", "HEAD").code, api.requests) == ([], 0, [])
    with (office / "skills/sheets/SKILL.md").open("a") as skill:
        skill.write("One more step.\n")
    assert chosen("score") == chosen("trigger", "--runs", 1) == ["sheets"]
    commit_all(office)
    make_skill(
        office / "skills/twin", "Merges and splits PDF documents. Use when the user wants pages combined or extracted."
    )
    assert (chosen("score"), chosen("trigger", "--runs", 1)) == (["pdf", "twin"], ["pdf", "sheets", "twin"])
    ran = run("score", office, "--since", "--output=x")
    assert (ran.code, "knows no revision" in ran.err) == (2, True)


def test_diff_previews_exactly_what_fix_writes(run, office, tmp_path):
    file = write(
        office / "skills/bugs/SKILL.md",
        b"\xef\xbb\xbf---\r\nname: bugs\r\ndescription: Use when fixing issue #12\r\n---\r\nFix it.",
    )
    commit_all(office)
    preview = run("lint", "--diff", cwd=office)
    assert (preview.code, git(office, "status", "--porcelain")) == (1, "")
    assert '+description: "Use when fixing issue #12"' in preview.out
    assert run("lint", "--fix", "--no-validate", "--format", "json", cwd=office).json["findings"] == []
    assert (
        file.read_bytes()
        == b'\xef\xbb\xbf---\r\nname: bugs\r\ndescription: "Use when fixing issue #12"\r\n---\r\nFix it.'
    )
    assert run("lint", "--diff", cwd=office).code == 0


def test_explain(run):
    assert "Bad:" in run("lint", "--explain", "dead-link").out
    assert 'did you mean "dead-link"' in run("lint", "--explain", "dead-lnk").err
