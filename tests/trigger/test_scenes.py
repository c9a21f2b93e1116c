"""Trigger trials in a scene, through the real CLI."""

import pytest

from responders import by_prompt, call, in_steps
from workshop import commit_all, make_plugin, make_skill, write

HISTORY = [{"role": "user", "content": "Login is broken"}, {"role": "assistant", "content": "Shall I file it?"}]
FIRES = {"skill": "demo:tickets"}


@pytest.fixture
def plugin(tmp_path):
    return make_plugin(tmp_path / "p", ["tickets", "notes"])


@pytest.fixture
def trigger(run, plugin):
    def trigger(*rows, flags=()):
        write(plugin / "evals/triggers.json", [{"query": "Go on", "expected_skill": "tickets", **row} for row in rows])
        return run("trigger", plugin, "--runs", 1, "--jobs", 1, "--format", "json", *flags).json

    return trigger


def statuses(record):
    return [case["status"] for case in record["cases"]]


def test_a_history_costs_no_call_and_never_reaches_the_next_trial(api, trigger):
    used = [
        {"role": "user", "content": "Look"},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "toolu_1", "content": "A trace"}]},
        {"role": "assistant", "content": "It crashed."},
    ]
    api.respond = lambda request: FIRES
    record = trigger({"history": HISTORY}, {}, {"history": HISTORY[1:]}, {"query": "Again"}, {"messages": used})
    assert statuses(record) == ["pass"] * 5
    assert [[text for _, text in request.dialogue if text != "(no content)"] for request in api.requests] == [
        ["Login is broken", "Shall I file it?", "Go on"],
        ["Go on"],
        ["Shall I file it?", "Go on"],
        ["Again"],
        ["Look", "It crashed.", "Go on"],
    ]
    assert api.requests[4].results == ["A trace"]
    assert all("demo:tickets" in request.skills for request in api.requests)
    assert record["cases"][0]["history"][1] == {"role": "assistant", "text": "Shall I file it?"}


def test_a_skill_that_fires_after_the_user_has_answered_has_fired(api, trigger):
    api.respond = in_steps({"text": "Which team?"}, FIRES)
    assert statuses(trigger({"user_replies": ["Web"]}, {})) == ["pass", "fail"]


def test_a_workspace_can_be_read_and_nothing_else(api, trigger, tmp_path, home):
    secret = write(tmp_path / "secret.txt", "the secret")
    write(home / "tmp/CLAUDE.md", "From above")
    files = {"CLAUDE.md": "Our tracker is Linear.", "a.txt": "the needle"}
    looks = [call("Grep", pattern="needle"), call("Read", file_path=str(secret)), call("Bash", command="cat a.txt")]
    api.respond = in_steps(*looks)
    record = trigger(
        {"files": files, "git": {"branch": "topic-x", "changes": {"b.txt": "new"}}}, flags=["--max-turns", 4]
    )
    found, *refused = api.requests[3].results
    assert "a.txt" in found and all("gives no output" in text for text in refused)
    first = api.requests[0].raw
    assert "Our tracker is Linear." in first and "From above" not in first
    assert "topic-x" in first and "?? b.txt" in first
    assert not any("the secret" in request.raw for request in api.requests)
    assert "--allow-tools Bash" in record["cases"][0]["reason"]


def test_a_skill_with_paths_is_listed_once_a_file_of_the_project_is_read(api, run, tmp_path):
    project = tmp_path / "project"
    skill = make_skill(project / ".claude/skills/queries", extra="paths: ['**/*.sql']")
    write(skill / "evals/cases.tsv", "Tune it\tqueries\nTune more\tqueries\n")
    for name in ("db/a.sql", "CLAUDE.md", ".env"):
        write(project / name, f"Text of {name}")
    commit_all(project)
    write(project / "untracked.txt", "")
    looks = in_steps(call("Glob", pattern="**/*"), call("Read", file_path="db/a.sql"))
    api.respond = lambda request: {"skill": "queries"} if "queries" in request.skills else looks(request)
    ran = run("trigger", project, "--project", project, "--runs", 1, "--jobs", 1, "--format", "json")
    assert (statuses(ran.json), len(api.requests)) == (["pass"] * 2, 6)
    assert sorted(api.requests[1].results[0].split()) == ["CLAUDE.md", "db/a.sql"]
    assert "Text of CLAUDE.md" in api.requests[0].raw


def test_mocked_tools_are_named_as_the_real_ones_and_not_run(api, trigger, plugin):
    write(plugin / ".mcp.json", {"mcpServers": {"tracker": {"command": "false"}}})
    write(plugin / "evals/mocks/tracker/create.md", "Created")
    api.respond = in_steps(call("mcp__plugin_demo_tracker__create"), FIRES)
    assert statuses(trigger({}, {"query": "Again"})) == ["pass"] * 2
    assert all("mcp__plugin_demo_tracker__create" in request.raw for request in api.requests)
    assert "gives no output" in api.requests[1].results[0]


def test_a_case_that_an_alternative_takes_counts_for_neither_skill(api, trigger):
    api.respond = by_prompt({"Go on": {"skill": "demo:notes"}, "File it": FIRES})
    record = trigger({"acceptable_alternative": "notes"}, {"query": "File it"})
    assert (record["verdict"], statuses(record), len(api.requests)) == ("pass", ["pass"] * 2, 2)
    assert {skill["name"]: skill["positives"]["passed"] for skill in record["skills"]} == {"tickets": 1, "notes": 0}


def test_a_plugin_of_agents_and_commands_is_linted_and_tested(api, run, tmp_path):
    plugin = make_plugin(tmp_path / "bare")
    write(plugin / "agents/file.md", "---\nname: pricer\ndescription: Prices jobs. Use for quotes.\n---\nPrice it.")
    write(plugin / "commands/ship.md", "---\ndescription: Ships builds. Use when asked to deploy.\n---\nShip it.")
    write(plugin / "evals/cases.tsv", "Quote\tagent:pricer\nDeploy\tship\nHello\tnone\nWander\tnone\n")
    agent = call("Agent", subagent_type="demo:pricer", description="Price", prompt="Price it")
    api.respond = by_prompt({"Quote": agent, "Deploy": {"skill": "demo:ship"}, "Hello": {}, "Wander": agent})
    record = run("trigger", plugin, "--runs", 1, "--format", "json").json
    assert (statuses(record), len(api.requests)) == (["pass", "pass", "pass", "fail"], 4)
    assert {one["kind"]: one["status"] for one in record["skills"]} == {"agent": "fail", "command": "pass"}
    assert (run("lint", plugin).code, run("evaluate", plugin, "--runs", 1, "--no-judge").code) == (0, 1)
    write(plugin / "agents/file.md", "---\nname: pricer\n---\nPrice it.")
    assert "agents/file.md" in run("lint", plugin).out
