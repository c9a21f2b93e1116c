"""What a result says first and last, and how it fits a narrow terminal."""

import re
import shlex

import click
from rich.cells import cell_len

from skillgauge.report.page import Page
from skillgauge.report.table import Table
from workshop import commit_all, make_office, make_plugin, make_skill, write, write_cases


def lines_of(width, add):
    page = Page()
    page.width = width
    add(page)
    return click.unstyle(str(page)).split("\n")


def test_wrapping_keeps_commands_paths_and_latin_words_whole():
    text = "変更を日本語でConventional Commits形式にして、`skillgauge tune skills/pdf` を実行 skills/pdf/SKILL.md:3"
    for width in range(30, 60):
        lines = lines_of(width, lambda page: page.say(text))
        assert max(map(cell_len, lines)) <= width
        assert "".join(lines).replace(" ", "") == text.replace(" ", "")
        for whole in ("Conventional", "て、", "`skillgauge tune skills/pdf`", "skills/pdf/SKILL.md:3"):
            assert any(whole in line for line in lines), (width, whole)


def test_a_long_name_takes_a_line_of_its_own_so_that_the_table_fits():
    rows = [("short", "pass 9/9", "70-100%"), ("n" * 60, "fail 1/9", "2-43%")]
    lines = lines_of(64, lambda page: page.table(Table(("Skill", "Cases", "Recall"), rows)))
    assert max(map(len, lines)) <= 64
    assert (lines[2].strip(), lines[1].index("pass")) == ("n" * 60, lines[3].index("fail"))


def test_the_next_step_runs_as_printed_and_starts_with_the_skill_that_never_fires(run, api, tmp_path):
    office = make_office(tmp_path / "my office")
    cases = {f"Pages combined {n}": "pdf" for n in range(3)} | {f"Hello {n}": "none" for n in range(8)}
    write_cases(office, cases | {"Shrink it": "pdf", "Sum it": "sheets"})
    ran = run("evaluate", office, "--no-judge")
    rows = re.findall(r"^  89 +(\w+) .*fired on (\d+) of its (\d+)", ran.out, re.MULTILINE)
    assert rows == [("sheets", "0", "1"), ("pdf", "3", "4")]
    suggested = shlex.split(re.search(r"Next: .*`skillgauge (.*?)`", ran.out)[1])
    assert suggested == ["cases", "draft", "my office/skills/sheets"]
    assert run(*suggested, "--dry-run").code == 0


def test_the_headline_leads_with_the_cause_and_marks_earlier_results(run, api, office):
    assert run("evaluate", office, "--no-judge").code == 0
    api.respond = lambda request: {"status": 401}
    assert "still uses earlier results for pdf and sheets" in run("evaluate", office, "--fresh").out.split("\n")[0]
    write(office / "hooks/hooks.json", "{")
    assert re.match(r"FAIL: \d lint failure", run("evaluate", office, "--no-judge").out)


def test_a_skills_name_serves_as_its_path_and_a_typo_gets_a_guess(run, api, office):
    run("trigger", office, "--runs", 1)
    commit_all(office)
    make_skill(office / "skills/pdf", body="Join them.")
    history = run("history", "pdf", "--format", "json", cwd=office).json
    assert (len(history["runs"]), [skill["name"] for skill in history["skills"]]) == (1, ["pdf"])
    assert run("report", "pdf", "--format", "json", cwd=office).json["skills"] == 1
    for words in (("compare", "HEAD", "pdf", "--prompt", "Join"), ("refine", "pdf"), ("profile", "pdf")):
        assert "/skills/pdf" in run(*words, "--dry-run", "--format", "json", cwd=office).json["target"]
    assert 'did you mean "sheets"' in run("lint", "shets", cwd=office).err
    assert 'did you mean "evaluate"' in run("evalute").err


def test_a_criterion_can_be_explained(run):
    assert "description-lacks-when" in run("lint", "--explain", "k2").out


def test_skills_of_one_name_are_told_apart_where_cases_and_evidence_are_listed(run, tmp_path):
    for name, count in (("north", 40), ("south", 30)):
        make_plugin(tmp_path / name, ["pdf"], name=name)
        write_cases(tmp_path / name, {f"Fill form {n} of the {name}": "pdf" for n in range(count)})
    listed = run("cases", "list").said
    assert "south:pdf 30 0 0" in listed and "north:pdf 40 0 0" in listed
    assert run("evidence", "export", "--format", "json").json["unmeasured"] == ["north:pdf", "south:pdf"]
