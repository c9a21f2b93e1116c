"""Cases with mocks and scaffolds, through the real `claude plugin eval`."""

import os
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from skillgauge.benchmark.handoff import hand_off, why_not_handed_off
from skillgauge.cases.load import load_tasks
from skillgauge.catalog.discover import discover
from skillgauge.claude.identity import Identity
from skillgauge.claude.user_setup import read_user_setup
from skillgauge.runner.options import RunOptions
from skillgauge.runner.run import Run
from workshop import make_plugin, processes_mentioning, wait_until, write

FIND = "mcp__plugin_demo_tracker__find"
GRADERS = [
    {"name": "seeded", "type": "regex", "pattern": "hello", "target": {"source": "file", "path": "seed.txt"}},
    {"name": "ticket", "type": "regex", "pattern": "Ticket 7"},
    {"name": "absent", "type": "regex", "pattern": "a", "target": {"source": "file", "path": "gone.txt"}},
    {"name": "broken", "type": "regex", "pattern": "("},
    {"name": "judged", "type": "llm", "criteria": "It is polite"},
]


@pytest.fixture
def case(tmp_path):
    plugin = make_plugin(tmp_path / "p", ["pdf"])
    evals = plugin / "skills/pdf/evals"
    write(plugin / ".mcp.json", {"mcpServers": {"tracker": {"command": "false"}}})
    write(evals / "mocks/tracker/find.md", "---\nexpect: {id: number}\n---\nTicket 7")
    write(evals / "a/seed.sh", 'echo hello > seed.txt; touch "$(dirname "$0")/ran"')
    execution = {"prompt": "Find it", "allowed_tools": ["Bash", "Write"]}
    keys = {"context": {"scaffold_script": "seed.sh"}, "execution": execution, "graders": GRADERS}
    write(evals / "a/case.yaml", {"schema_version": "1.1", "name": "a", **keys})
    return load_tasks(discover(plugin)).tasks[0]


@pytest.fixture
def session(api, tmp_path):
    """A run that already knows its CLI, which saves starting one to ask."""
    with Run("benchmark", tmp_path, RunOptions()) as run:
        run.claude = Identity(
            binary=Path(os.environ["SKILLGAUGE_CLAUDE"]),
            version="2",
            model="claude-sonnet-4-5",
            effort="",
            endpoint="",
            logged_in=True,
            commands=frozenset(),
            setup=read_user_setup(),
        )
        yield run


def handed(session, case):
    arms = hand_off(session, case, runs=1, allow_tools=["WebSearch"])
    return *arms["with_skill"], *arms["without_skill"]


def asking_for(ticket, judge):
    def respond(request):
        if not request.tools:
            return judge
        if request.results:
            return {"text": request.results[0], "model": "claude-haiku-4-5"}
        return {"tool": FIND, "input": {"id": ticket}}

    return respond


def test_results_are_merged_and_reused_and_the_target_is_untouched(session, api, case, tmp_path):
    api.respond, before = asking_for(7, {"text": "PASS"}), set(tmp_path.rglob("*"))
    assert why_not_handed_off(session, case, trust=True) is None
    helped, alone = handed(session, case)
    assert [grade["passed"] for grade in helped["grades"]] == [True, True, False, None, True]
    assert [grade["passed"] for grade in alone["grades"]] == [True, False, False, None, True]
    assert (helped["model"], helped["refused"]) == ("claude-haiku-4-5", [{"tool": "Bash", "input": ""}])
    assert "Write" in api.requests[0].tools and "WebSearch" in api.requests[0].raw
    assert 0 < helped["cost_usd"] + alone["cost_usd"] < session.budget.spent_usd
    assert set(tmp_path.rglob("*")) == before
    api.requests.clear()
    assert handed(session, case)[0] == helped | {"reused": True} and not api.requests

    write(case.skill.file, f"{case.skill.text}Be quick.")
    api.respond = asking_for("seven", {"text": "PASS"})
    aborted, alone = handed(session, case)
    assert "aborted the run" in aborted["reason"] and alone["grades"][0]["passed"]


def test_errors_are_unmeasured(session, api, case):
    api.respond = asking_for(7, {"status": 400})
    assert all("judge call failed" in run["reason"] for run in handed(session, case))
    api.respond = lambda request: {"status": 402, "message": "Your credit balance is too low"}
    assert all("a usage limit" in run["reason"] for run in handed(session, case))


def test_stopping_leaves_no_process(session, api, case):
    model = f"claude-test-{uuid.uuid4().hex}"  # the CLI and the agent that it starts both have it as an argument
    session.claude = replace(session.claude, model=model)
    api.respond = lambda request: {"delay": 60}
    with ThreadPoolExecutor() as threads:
        future = threads.submit(handed, session, case)
        try:
            wait_until(lambda: api.requests)
            assert len(processes_mentioning(model)) > 1
        finally:
            session.stopping.set()
        assert [run["reason"] for run in future.result()] == ["the run was stopped"] * 2
    wait_until(lambda: not processes_mentioning(model), 10)


def test_reasons_for_not_handing_off_and_never_publishing(session, case, tmp_path):
    assert "pass --trust" in why_not_handed_off(session, case, trust=False)
    loose = replace(case, skill=replace(case.skill, plugin=None))
    assert "not in a plugin" in why_not_handed_off(session, loose, trust=True)
    old = write(tmp_path / "claude", f'#!/bin/sh\necho "$@" > {tmp_path}/arguments; echo "Usage: claude plugin"')
    old.chmod(0o755)
    session.claude = replace(session.claude, binary=old)
    assert "has no such command" in why_not_handed_off(session, case, trust=True)
    assert all("no report" in run["reason"] for run in handed(session, case))
    assert "--no-publish" in (tmp_path / "arguments").read_text().split()
