import re

import click

from skillgauge.cli import COMMANDS, skillgauge
from skillgauge.cli.help import HEADINGS
from workshop import make_plugin, make_skill


def test_every_option_under_a_heading_exists_and_the_everyday_ones_are_few(run):
    commands = [skillgauge.get_command(click.Context(skillgauge), name) for name in COMMANDS]
    flags = {option.opts[0] for command in commands for option in command.params}
    assert {f"--{name}" for names in HEADINGS.values() for name in names.split()} <= flags
    everyday = run("evaluate", "--help").out.partition("Options:")[2].partition("\n\n")[0]
    assert re.findall(r"(?m)^  (--[\w-]+)", everyday) == [
        "--skill",
        "--deep",
        "--quick",
        "--save",
        "--model",
        "--max-cost",
        "--dry-run",
    ]


def test_with_no_command_it_shows_the_state_of_the_skills_or_else_the_help(run, tmp_path):
    ran = run()
    assert (ran.code, "Start here" in ran.err) == (2, True)
    make_skill(make_plugin(tmp_path, ["rates"]) / "skills/hollow", body="")
    for folder, count in ((tmp_path, "2 skills"), (tmp_path / "skills/hollow", "1 skill")):
        ran = run(cwd=folder)
        assert (ran.code, ran.out.count("Next:")) == (0, 1)
        assert ran.out.startswith(f"1 of {count} below 90")


def test_score_writes_a_report_of_the_skills_that_it_scored(run, office, tmp_path):
    run("score", office, "--skill", "pdf", "--html", "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert (f'"path":"{office}/skills/pdf"' in page, f'"path":"{office}/skills/sheets"' in page) == (True, False)
