"""Narrowing keeps its exit status, and every format counts what it left out."""

import pytest

from skillgauge.catalog.discover import NoSkills, discover
from workshop import commit_all, make_skill, write


@pytest.mark.parametrize("command", [["score"], ["lint", "--no-validate"]])
def test_every_format_counts_what_was_left_out(run, office, command):
    for name in ("bad", "accepted"):
        make_skill(office / "skills" / name, body="")
    make_skill(office / "skills/pdf", body="Read [this](gone.md).\n")
    write(office / "skillgauge.yaml", "ignore: [skills/bad, {path: skills/pdf, rules: [dead-link]}]")
    run(*command, "--baseline", "baseline.json", "--update-baseline", cwd=office)
    commit_all(office)
    for name in ("pdf", "accepted"):
        write(office / "skills" / name / "data.txt", "")
    flags = ("--baseline", "baseline.json", "--since", "HEAD", "--skill", "pdf", "--skill", "accepted")
    for format in ("text", "sarif", "github", "junit", "markdown"):
        ran = run(*command, *flags, "--format", format, cwd=office)
        counts = ("1 skill by skillgauge.yaml: skills/bad", "1 skill by --skill", "1 finding by", "1 known finding by")
        assert (ran.code, [text for text in counts if text not in ran.said]) == (0, []), format
    record = run(*command, *flags[:4], "--format", "json", cwd=office).json
    assert {"what": "skill", "by": "--since", "count": 1, "paths": [str(office / "skills/sheets")]} in record["omitted"]


@pytest.mark.parametrize("command", [["benchmark"], ["listing"], ["cases", "audit", "--offline"]])
def test_the_other_verdicts_count_an_ignored_skill(run, office, command):
    make_skill(office / "skills/bad", body="")
    write(office / "skillgauge.yaml", "ignore: [skills/bad]")
    write(office / "skills/pdf/evals/evals.json", {"evals": [{"prompt": "Bind it"}]})
    assert "Left out 1 skill by skillgauge.yaml: skills/bad" in run(*command, cwd=office).said


def test_the_report_counts_an_ignored_skill(run, office):
    write(office / "skillgauge.yaml", "ignore: [skills/pdf]")
    run("report", cwd=office)
    assert "Left out 1 skill by skillgauge.yaml" in (office / "skillgauge-report.html").read_text()


@pytest.mark.parametrize("pattern", ["skills/pdf", "pdf/", "skills/pdf/*", "skills/pdf/**", "**/pdf/SKILL.md"])
@pytest.mark.parametrize("file", [".gitignore", ".ignore", ".skillgaugeignore"])
def test_an_ignored_skill_is_counted_once_however_it_is_hidden(office, file, pattern):
    for skill in ("pdf", "sheets"):
        make_skill(office / "skills" / skill / "templates")
    write(office / file, f"{pattern}\nskills/sheets/templates\nbuild\n")
    write(office / "build/page.html", "")
    (entry,) = discover(office).omitted
    assert (entry["by"], entry["paths"]) == (str(office / file), [str(office / "skills/pdf")])


def test_ignoring_every_skill_is_an_error_that_names_the_file(office):
    write(office / ".skillgaugeignore", "skills")
    with pytest.raises(NoSkills, match="skillgaugeignore ignores 2 skills"):
        discover(office)
