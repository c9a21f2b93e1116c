"""The start-up line stays true as files and evidence change."""

import json
import shutil
import sqlite3
import subprocess
import sys
from datetime import datetime

import pytest

from measuring import measure
from skillgauge.watch import startup
from skillgauge.watch.schedule.registry import Overdue
from workshop import REPOSITORY, make_skill, write


@pytest.fixture
def line(state):
    write(state / "environments/current", f"{sys.executable}\n")

    def line(project):
        event = json.dumps({"cwd": str(project), "hook_event_name": "SessionStart", "source": "startup"})
        command = ["sh", REPOSITORY / "hooks/session-start.sh"]
        done = subprocess.run(command, input=event, capture_output=True, encoding="utf-8", check=True, timeout=30)
        return json.loads(done.stdout)["systemMessage"] if done.stdout else ""

    return line


def test_the_count_follows_edits_to_project_and_personal_skills(line, home, tmp_path):
    assert line(tmp_path) == ""
    make_skill(tmp_path / ".claude/skills/fine")
    assert line(tmp_path) == ""
    make_skill(tmp_path / ".claude/skills/hollow", body="")
    write(home / ".claude/skills/mine/SKILL.md", "In UTF-16".encode("utf-16"))
    expected = "skillgauge: 2 skills below 90%: mine (does not load) and hollow (89). "
    expected += "In mine, SKILL.md is binary or UTF-16; save it as UTF-8 text. Run /evaluate-skill."
    assert line(tmp_path) == line(tmp_path) == expected
    make_skill(tmp_path / ".claude/skills/hollow")
    assert "1 skill below 90%" in line(tmp_path)
    shutil.rmtree(home / ".claude/skills/mine")
    assert line(tmp_path) == ""


def test_only_the_worst_few_are_named(line, tmp_path):
    for name in ("bills", "cars", "dogs", "eggs", "fish"):
        make_skill(tmp_path / ".claude/skills" / name, body="")
    assert "5 skills below 90%: bills (89), cars (89), dogs (89) and 2 more." in line(tmp_path)


def test_it_follows_evidence_and_calls_no_model(line, run, api, office):
    assert line(office) == ""
    api.respond = lambda request: {"skill": "demo:pdf"}
    run("trigger", office, "--runs", 1)
    requests = len(api.requests)
    assert "2 skills below 90%" in line(office)
    with (office / "evals/cases.tsv").open("a") as cases:
        cases.write("One more\tpdf\n")
    assert "1 skill changed since it was measured." in line(office)
    assert len(api.requests) == requests


def test_an_edit_to_the_body_outdates_only_the_judge(office):
    measure(office, "pdf", True, 10)
    write(office / "skills/pdf/SKILL.md", (office / "skills/pdf/SKILL.md").read_text() + "One more step.\n")
    assert "skillgauge: 1 skill changed since it was judged. " in startup.startup_line(office, datetime.now())[0]


def test_it_neither_waits_for_a_writer_nor_fails_on_a_damaged_store(line, run, office, state):
    run("doctor")
    make_skill(office / "skills/hollow", body="")
    writer = sqlite3.connect(state / "store.sqlite3", isolation_level=None)
    writer.execute("BEGIN EXCLUSIVE")
    assert "1 skill below 90%" in line(office)
    writer.close()
    write(state / "store.sqlite3", b"not a database" * 100)
    make_skill(office / "skills/hollow")
    assert "could not check your skills" in line(office)


def test_a_schedule_that_has_stopped_is_named(monkeypatch, tmp_path):
    late = Overdue(name="weekly", targets=(), last_ran=datetime(2026, 3, 2), due=datetime(2026, 3, 9))
    monkeypatch.setattr(startup, "overdue", lambda now: [late])
    assert "The schedule weekly has not run since 2026-03-02" in startup.startup_line(tmp_path, datetime(2026, 4, 1))[0]


def test_it_follows_shared_evidence(line, run, api, office, tmp_path):
    api.respond, elsewhere = lambda request: {}, {"SKILLGAUGE_HOME": str(tmp_path / "elsewhere")}
    run("trigger", office, "--runs", 1, "--skill", "pdf", **elsewhere)
    assert line(office) == ""
    run("evidence", "export", office, **elsewhere)
    assert "1 skill below 90%: pdf (89). In pdf, 1 of 3 trigger cases failed. For 1 of them, the" in line(office)
    with (office / ".skillgauge/evidence.jsonl").open("r+") as file:
        file.write("x")
    assert line(office).startswith("skillgauge: Some shared evidence cannot be read")
