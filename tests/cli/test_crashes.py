"""A bug is one line and exit 70 by every way in, and nobody's text steers the terminal."""

import os
import pty
import subprocess
import sys

import pytest

import launcher
from workshop import REPOSITORY, make_skill, write

SCRIPTS = str(REPOSITORY / "scripts")
BREAK = "import threading, skillgauge.catalog.discover as finding\ndef fail(*_, **__): raise {}('two\\nlines')\n"
IN_A_THREAD = """
real = finding.load_config
def start(folder):
    (thread := threading.Thread(target=fail)).start()
    thread.join()
    return real(folder)
finding.load_config = start
"""
IN_A_RULE = "import skillgauge.lint.inspection as rules; rules.SKILL_CHECKS['dead-link'] = fail"


def broken(fault, arguments, folder, error="KeyError", **variables):
    """Run the launcher's own entry, with a bug planted first."""
    command = [sys.executable, "-c", f"{BREAK.format(error)}{fault}\n{launcher.RUN_CLI}", SCRIPTS, *arguments.split()]
    environment = os.environ | {"PYTHONPATH": SCRIPTS, **variables}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8", check=False)


@pytest.mark.parametrize(
    ("fault", "arguments", "error"),
    [
        ("finding.load_config = fail", "score", "EOFError"),
        ("finding.load_config = fail", "watch", "KeyError"),
        (IN_A_THREAD, "score", "KeyError"),
        (IN_A_RULE, "lint --no-validate", "KeyError"),
        ("import sys; sys.modules['click'] = None", "lint", "ModuleNotFoundError"),
    ],
    ids=["command", "watch", "thread", "rule", "import"],
)
def test_a_bug_is_one_line_and_exit_70(office, state, fault, arguments, error):
    done = broken(fault, arguments, office, error)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, error in line, "SKILLGAUGE_TRACEBACK=1" in line) == (70, True, True)
    assert arguments != "watch" or "internal error" in (state / "watch.log").read_text()


def test_the_traceback_is_there_for_the_asking(office):
    done = broken("finding.load_config = fail", "lint", office, SKILLGAUGE_TRACEBACK="1")
    assert (done.returncode, "in fail\n" in done.stderr) == (70, True)


def test_a_closed_pipe_is_no_failed_gate(start, office):
    with start("lint", "--no-validate", office) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)


def test_a_terminal_gets_a_diff_escaped_and_a_pipe_gets_a_patch(run, tmp_path):
    hostile = "\x1b]0;title\x07 \x9b2J \u202e"
    skill = make_skill(tmp_path / "pdf", body=f"{hostile}\nRead `references\\a.md`.\n")
    write(skill / "references/a.md", "A fact.\n")
    ours, terminal = pty.openpty()
    command = [sys.executable, "-m", "skillgauge", "lint", "--diff"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": SCRIPTS}, stdout=terminal, check=False)
    assert r" \x1b]0;title\x07 \x9b2J \u202e" in os.read(ours, 4096).decode()
    os.close(ours)
    os.close(terminal)
    subprocess.run(["git", "apply"], cwd=tmp_path, input=run("lint", "--diff").out.encode(), check=True)
    assert f"{hostile}\nRead `references/a.md`" in (skill / "SKILL.md").read_text()


@pytest.mark.parametrize("format", ["text", "json", "sarif", "github", "junit", "markdown"])
def test_no_format_prints_a_control_character(run, tmp_path, format):
    make_skill(tmp_path / "skills/a\x1b[2J\x9b\u202eb")
    printed = run("score", "--format", format).out
    assert printed and not {"\x1b", "\x9b", "\u202e"} & set(printed)
