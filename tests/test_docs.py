"""The manual and the wheel, against the product."""

import os
import re
import shlex
import subprocess
import sys

import click
import pytest
from uv import find_uv_bin

import write_commands
from skillgauge.cli import skillgauge
from workshop import REPOSITORY

PAGES = [REPOSITORY / "README.md", REPOSITORY / "CONTRIBUTING.md", *sorted(REPOSITORY.glob("docs/*.md"))]


def test_the_command_reference_is_current():
    assert write_commands.PAGE.read_text() == write_commands.page()


def test_the_readme_shows_what_its_first_command_prints(run):
    readme = (REPOSITORY / "README.md").read_text()
    ran = run(*re.search(r"^bin/skillgauge (.*?) +#", readme, re.MULTILINE)[1].split(), cwd=REPOSITORY)
    assert ran.code == 1
    assert ran.out.startswith(re.search(r"```\n(FAIL.*?)```", readme, re.DOTALL)[1])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_documented_commands_parse_and_links_resolve(page):
    text = page.read_text()
    blocks = "".join(re.findall(r"^```\w*\n(.*?)^```", text, re.DOTALL | re.MULTILINE))
    for line in re.findall(r"^ *skillgauge ([^>\n]*)", blocks, re.MULTILINE):
        command, words = skillgauge, shlex.split(line, comments=True)
        while isinstance(command, click.Group):
            command = command.get_command(click.Context(command), words.pop(0))
        command.make_context("documented", words)
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text, flags=re.DOTALL)
    assert [link for link in re.findall(r"\]\((?!http)([^)#]+)", prose) if not (page.parent / link).exists()] == []


def test_completion(run):
    assert "_SKILLGAUGE_COMPLETE" in run("completion", "zsh").out
    assert (
        run(_SKILLGAUGE_COMPLETE="bash_complete", COMP_WORDS="skillgauge trigger --thr", COMP_CWORD="2").out
        == "plain,--threshold\n"
    )


def test_the_wheel_carries_its_prompts_and_schemas(api, office, tmp_path, installer_variables):
    install = [
        find_uv_bin(),
        "pip",
        "install",
        "--python",
        sys.executable,
        "--no-deps",
        "--target",
        tmp_path / "site",
        REPOSITORY,
    ]
    subprocess.run(install, env=os.environ | installer_variables, capture_output=True, check=True)

    def installed(*arguments):
        command, variables = (
            [tmp_path / "site/bin/skillgauge", *arguments],
            os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        )
        return subprocess.run(
            command, cwd=office, env=variables, capture_output=True, encoding="utf-8", check=True
        ).stdout

    assert "triggers 3/3, judged" in installed("evaluate", "--runs", "1")
