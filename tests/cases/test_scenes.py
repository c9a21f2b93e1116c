"""The keys of a scene, as they are read. Nothing here starts Claude Code."""

import json
import re
from pathlib import Path

import pytest
import yaml

from skillgauge.cases import project
from skillgauge.cases.load import load_all
from skillgauge.cases.project import read_project
from skillgauge.catalog.discover import discover
from skillgauge.records.scene import NO_SCENE
from skillgauge.settings.errors import BadInput
from workshop import commit_all, make_plugin, write, write_cases

HISTORY = [{"role": "user", "content": "We had a good year"}, {"role": "assistant", "content": "Want a deck?"}]
EVERY_KEY = {
    "history": [{"role": "system", "content": "Be brief"}, *HISTORY],
    "files": [{"path": "CLAUDE.md", "content": "Use 16:9"}],
    "workspace": "evals/files/app",
    "git": {"branch": "fix/title", "changes": [{"path": "CLAUDE.md", "content": "Use 4:3"}]},
    "setup": ["touch a"],
    "user_replies": ["The board", 12],
    "user": "You are in a hurry",
    "max_user_turns": 2,
    "commands": {"gh": [{"match": "pr list", "stdout": "none", "exit": 1}]},
}
KINDS = {"triggers": {"should_trigger": True}, "tasks": {"assertions": ["It is a deck"]}}


@pytest.fixture
def evals(plugin):
    return plugin / "skills/slides/evals"


def suite_of(evals, content, name="cases.json"):
    write(evals / name, yaml.safe_dump(content) if name.endswith("yaml") and not isinstance(content, str) else content)
    return load_all(discover(Path.cwd(), components=True))


def said(case):
    return [{"role": turn.role, "content": turn.text} for turn in case.scene.history]


@pytest.mark.parametrize("at_top", [False, True])
@pytest.mark.parametrize("name", ["cases.json", "cases.yaml"])
@pytest.mark.parametrize("kind", KINDS)
def test_every_key_is_read(evals, kind, name, at_top):
    source, row = write(evals / "files/app/src/a.py", ""), {"prompt": "Yes", **KINDS[kind]}
    suite = suite_of(evals, EVERY_KEY | {"cases": [row]} if at_top else [row | EVERY_KEY], name)
    [case] = getattr(suite, kind)
    scene, [answer] = case.scene, case.scene.commands["gh"]
    assert len(suite.triggers + suite.tasks) == 1
    assert (case.prompt, said(case), scene.instructions) == ("Yes", HISTORY, "Be brief")
    assert scene.files == {"src/a.py": source, "CLAUDE.md": b"Use 16:9"}
    assert (scene.git.branch, scene.git.changes, scene.setup) == ("fix/title", {"CLAUDE.md": b"Use 4:3"}, ("touch a",))
    assert (scene.user_replies, scene.user, scene.max_user_turns) == (("The board", "12"), "You are in a hurry", 2)
    assert (answer.match, answer.stdout, answer.exit) == ("pr list", "none", 1)
    assert case.flags == (["--trust"] if kind == "triggers" else ["--trust", "--allow-tools Bash"])


def test_a_row_adds_files_and_commands_and_replaces_the_rest(evals):
    top = {"files": {"a.md": "top", "b.md": "top"}, "commands": {"gh": {}}, "history": HISTORY, "git": True}
    own = {"files": {"b.md": "own"}, "commands": {"jq": {"stdout": {"n": 1}}}, "messages": [], "git": False}
    [case] = suite_of(evals, top | {"cases": [{"prompt": "Go", **own}]}).tasks
    assert (case.scene.files, case.scene.history, case.scene.git) == ({"a.md": b"top", "b.md": b"own"}, (), None)
    assert (list(case.scene.commands), case.scene.commands["jq"][0].stdout) == (["gh", "jq"], '{"n": 1}')


def test_a_scene_at_the_top_reaches_lists_of_bare_prompts(evals):
    suite = suite_of(evals, {"history": HISTORY, "should_trigger": ["Yes"], "should_not_trigger": ["No"]})
    assert [(case.should_trigger, said(case)) for case in suite.triggers] == [(True, HISTORY), (False, HISTORY)]
    [case] = suite_of(evals, {"history": HISTORY, "should_trigger": True, "queries": ["Yes"]}).triggers
    assert (case.prompt, said(case)) == ("Yes", HISTORY)


def test_one_prompt_in_two_scenes_is_two_cases(evals):
    rows = [{"query": "Yes", "should_trigger": True, "history": HISTORY}, {"query": "Yes", "should_trigger": False}]
    assert [case.scene is NO_SCENE for case in suite_of(evals, rows).triggers] == [False, True]


@pytest.mark.parametrize("kind", KINDS)
def test_with_no_prompt_the_last_user_message_is_the_prompt(evals, kind):
    messages = [*HISTORY, {"role": "user", "content": "Yes"}, {"role": "assistant", "content": "The answer"}]
    [case] = getattr(suite_of(evals, [{"messages": messages, **KINDS[kind]}]), kind)
    assert (case.prompt, said(case)) == ("Yes", HISTORY)


def test_a_task_may_be_nothing_but_messages(evals):
    rows = [{"id": 1, "messages": [*HISTORY, {"role": "user", "content": "Yes"}]}]
    assert [case.prompt for case in suite_of(evals, {"evals": rows}, "evals.json").tasks] == ["Yes"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_path_names_a_transcript(evals, kind):
    call = {"type": "tool_use", "id": "t1", "name": "Read", "input": {"query": "a"}}
    lines = [
        {"type": "summary", "summary": "A year"},
        {"type": "user", "message": HISTORY[0]},
        {"type": "assistant", "message": {"content": [{"type": "thinking", "thinking": "Hm"}, call]}},
        {"type": "api-request-blob", "message": HISTORY[0]},
        {"type": "user", "isSidechain": True, "message": {"role": "user", "content": "To a subagent"}},
        {"type": "user", "message": {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t1"}]}},
        {"type": "assistant", "message": HISTORY[1]},
    ]
    write(evals / "before.jsonl", "\n".join(map(json.dumps, lines)))
    [case] = getattr(suite_of(evals, [{"prompt": "Yes", "history": "before.jsonl", **KINDS[kind]}]), kind)
    assert [turn.blocks[0]["type"] for turn in case.scene.history] == ["text", "tool_use", "tool_result", "text"]
    assert case.scene.history[1].blocks == (call,)


def test_a_fault_in_a_transcript_has_its_own_place(evals):
    write(evals / "before.jsonl", f'{json.dumps(HISTORY[0])}\n{{"role": "bot", "content": "Hi"}}\n')
    [case] = suite_of(evals, [{"prompt": "Yes", "history": "before.jsonl"}]).tasks
    assert case.scene.problem.startswith('skills/slides/evals/before.jsonl:2: "history" cannot be used: unknown role')


@pytest.mark.parametrize(
    "label",
    [
        {"expected_skill": "slides", "acceptable_alternative": "pdf-forms"},
        {"expected_skill": "slides", "any_of": ["slides", "pdf-forms"]},
        {"any_of": ["slides", "pdf-forms"]},
        {"any_of": "slides|pdf-forms"},
        {"expected_skill": "slides | pdf-forms"},
        {"skill": "slides", "should_trigger": True, "any_of": ["pdf-forms"]},
    ],
)
def test_alternatives(plugin, label):
    [case] = suite_of(plugin / "evals", [{"query": "A handout", **label}]).triggers
    assert (case.skill.name, case.should_trigger, case.alternatives) == ("slides", True, ("demo:pdf-forms",))


def test_alternatives_commands_and_agents_in_a_table(plugin):
    write(plugin / "commands/git/ship.md", "---\ndescription: Ships\n---\nShip it")
    write(plugin / "agents/a.md", "---\nname: pricer\ndescription: Prices jobs\n---\nPrice it")
    labels = ["pdf-forms|slides", "none|slides", "agent:pricer", "/git:ship", "slides|agent:pricer|slids"]
    write_cases(plugin, {f"Case {n}": label for n, label in enumerate(labels)})
    suite = load_all(discover(plugin))
    assert [(case.skill.listed_name, *case.alternatives) for case in suite.triggers] == [
        ("demo:pdf-forms", "demo:slides"),
        ("demo:slides", "none"),
        ("agent:demo:pricer",),
        ("demo:git:ship",),
        ("demo:slides", "agent:demo:pricer", "slids"),
    ]
    assert 'cases.tsv:5: the alternative "slids" is no skill here; did you mean "slides"?' in suite.warnings[0]


UNUSABLE = [
    ("history: {user: Hi}", 3, "a history is a list of turns"),
    ("history:\n    - Hi", 4, "a turn needs a role and its content"),
    ("history:\n    - {role: asistant, content: Hi}", 4, 'unknown role "asistant"; did you mean "assistant"'),
    ("history:\n    - {role: user, content: ''}", 4, "must be text that is not empty"),
    ("history:\n    - {role: user, content: [{type: tool_use}]}", 4, 'a tool_use block needs "id"'),
    ("messages: gone.jsonl", 3, "gone.jsonl is not in"),
    ("files:\n    - {path: a.md, content: x}\n    - gone.csv", 5, "gone.csv is not in"),
    ("workspace: gone", 3, "gone is not in"),
    ("input_files: [7]", 3, "write an input as a path"),
    ("setup: {db: 1}", 3, "shell commands"),
    ("append_system_prompt: [a]", 3, "must be text"),
    ("fixture: shop", 3, "its own harness"),
    ("repo: a/b", 3, "another repository"),
    ("files: {a.b: x, a.b/c.md: x}", 3, "both a file and a folder"),
    ("git: {brnch: a}", 3, 'did you mean "branch"'),
    ("git: {branch: --force}", 3, "cannot name a branch"),
    ("user_replies: [{a: b}]", 3, "must be text"),
    ("user: [a]", 3, "must be text"),
    ("max_user_turns: 0", 3, "from 1 to 50"),
    ("commands: {../gh: []}", 3, "bare name"),
    ("commands: {gh: [{exit: 300}]}", 3, "from 0 to 255"),
]


@pytest.mark.parametrize("key, line, cause", UNUSABLE)
def test_an_unusable_key_is_named_with_its_line_in_both_kinds_of_case(evals, key, line, cause):
    suite = suite_of(evals, f"- prompt: Go\n  should_trigger: true\n  {key}\n  assertions: [Good]\n", "cases.yaml")
    start = f'skills/slides/evals/cases.yaml:{line}: "{key.partition(":")[0]}" cannot be used: '
    for message in (suite.triggers[0].scene.problem, suite.tasks[0].scene.problem, suite.warnings[0]):
        assert message.startswith(start) and cause in message


@pytest.mark.parametrize(
    "key", ["history: ../../pdf-forms/SKILL.md", "files: [{path: ../a, content: x}]", "git: {changes: [/a.md]}"]
)
def test_a_path_that_leads_out_is_a_fault_in_a_task(evals, key):
    suite = suite_of(evals, f"- prompt: Go\n  assertions: [Good]\n  {key}\n", "cases.yaml")
    [fault] = suite.faults
    assert not suite.tasks and fault.place.endswith("cases.yaml:3") and "leads outside" in fault.cause
    [case] = suite_of(evals, f"- prompt: Go\n  should_trigger: true\n  {key}\n", "cases.yaml").triggers
    assert "leads outside" in case.scene.problem


def test_an_unusable_case_repeats_and_contradicts_no_other_and_keeps_its_key_from_any_folder(evals, monkeypatch):
    rows = [{"query": "Yes", "should_trigger": False}, {"query": "Yes", "should_trigger": True, "files": ["a.csv"]}]
    rows.append({"query": "Yes", "should_trigger": False, "files": ["b.csv"], "setup": "touch a"})
    cases = suite_of(evals, rows).triggers
    assert (len({case.situation for case in cases}), cases[2].flags) == (3, [])
    monkeypatch.chdir(evals.parent)
    assert [case.situation for case in suite_of(evals, rows).triggers] == [case.situation for case in cases]


@pytest.mark.parametrize("messages", [[{"role": "bot", "content": "Hi"}], HISTORY[1:], "gone.jsonl"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_case_whose_prompt_is_in_an_unusable_history_is_a_fault(evals, kind, messages):
    suite = suite_of(evals, [{"messages": messages, **KINDS[kind]}])
    assert (suite.triggers, suite.tasks, len(suite.faults)) == ((), (), 1)


def test_settings_are_left_out_and_an_input_in_git_makes_the_case_unusable(evals):
    rows = [{"prompt": "Go", "files": {name: "{}", "a.md": ""}} for name in (".claude/settings.json", ".git/config")]
    suite = suite_of(evals, rows)
    assert list(suite.tasks[0].scene.files) == ["a.md"] and "settings.json is left out" in suite.warnings[1]
    assert not suite.tasks[0].scene.problem and ".git/config is refused" in suite.tasks[1].scene.problem


def test_a_nearer_mock_wins_file_by_file_and_a_plugins_server_has_its_name(plugin, evals):
    write(plugin / ".mcp.json", {"mcpServers": {"tracker": {"command": "never-run"}}})
    for folder, tools in ((plugin / "evals", "abc"), (evals, "bc"), (evals / "triggers", "c")):
        for tool in tools:
            write(folder / f"mocks/tracker/{tool}.md", str(folder.relative_to(plugin)))
    write(plugin / "evals/mocks/wiki/_server.md", "---\ntools: [find, edit]\n---\nPlay a wiki")
    write(plugin / "evals/mocks/wiki/edit.md", "---\nerror: true\nexpect: {page: string}\n---\nLocked")
    write(plugin / "evals/mocks/wiki/_tools.json", {"tools": [{"name": "find", "description": "Finds"}]})
    suite = suite_of(evals / "triggers", [{"prompt": "Go", **KINDS["triggers"], **KINDS["tasks"]}])
    for case in (suite.triggers[0], suite.tasks[0]):
        bodies = [mock.body for mock in case.scene.mocks["plugin:demo:tracker"].values()]
        assert bodies == ["evals", "skills/slides/evals", "skills/slides/evals/triggers"]
        find, edit = case.scene.mocks["wiki"].values()
        assert (find.is_agent, find.description, edit.is_agent, edit.is_error) == (True, "Finds", False, True)
        assert edit.expect == {"page": "string"}


@pytest.mark.parametrize(
    "name, text, place",
    [
        ("a.md", "---\ntype: fixed\n", r"\d: its frontmatter cannot be read"),
        ("a.md", "---\nerror: true\ntype: live\n---\n", '3: "type" must be fixed or agent'),
        ("a.md", "---\nexpects: {a: b}\n---\n", '2: "expects" is unknown; did you mean "expect"'),
        ("a.md", "---\nexpect: {a: /(/}\n---\n", "2: the pattern"),
        ("a.md", "---\nerror: true\n---\n\n{{file:../../cases.json}}", "5: .* leads outside"),
        ("a.md", "One\n{{file:fixtures/gone.json}}", "2: fixtures/gone.json is not in"),
        ("_server.md", "Play it", '1: _server.md needs "tools"'),
        ("_server.md", "---\ntools: [../a]\n---\n", '2: _server.md needs "tools"'),
        ("_tools.json", "{\n,", "2: not valid JSON"),
    ],
)
def test_a_broken_mock_makes_both_kinds_of_case_unusable(evals, name, text, place):
    write(evals / "mocks/wiki" / name, text)
    suite = suite_of(evals, [{"prompt": "Go", **KINDS["tasks"], **KINDS["triggers"]}])
    line, _, cause = place.partition(": ")
    wanted = f"skills/slides/evals/mocks/wiki/{name}:{line}: the mock cannot be used: {cause}"
    assert re.match(wanted, suite.triggers[0].scene.problem) and re.match(wanted, suite.tasks[0].scene.problem)


def test_a_project_is_its_tracked_files_less_settings_secrets_and_cases(tmp_path):
    root = make_plugin(tmp_path / "app", ["slides"])
    kept = ["CLAUDE.md", ".env.example", "run.sh", "src/a.py"]
    for name in (*kept, ".env", "certs/a.pem", ".mcp.json", ".claude/settings.json", "evals/notes.md", "mine.json"):
        write(root / name, "x")
    for name in ("token.json", "web/cookies.txt", "client_secret_12.json", "secrets/db", "prod.tfvars", ".envrc"):
        write(root / name, "x")
    write(root / "deploy.txt", "-----BEGIN PRIVATE KEY-----\n" + "A" * 40)
    write(root / "qa/slides.json", [{"query": "A deck", "should_trigger": True}])
    (root / "run.sh").chmod(0o755)
    links = {"inner": "src/a.py", "to-secret": ".env", "outer": write(tmp_path / "private.txt", "mine")}
    for name, to in links.items():
        (root / name).symlink_to(to)
    commit_all(root)
    write(root / "untracked.md", "x")
    copy = read_project(root, [root / "mine.json"])
    assert set(copy.files) == {*kept, "inner", ".claude-plugin/plugin.json", "skills/slides/SKILL.md"}
    assert copy.executable == ("run.sh",)


def test_a_project_that_is_empty_or_over_the_limit_is_refused(tmp_path, monkeypatch):
    root = write(tmp_path / "app/.env", "x").parent
    with pytest.raises(BadInput, match="no tracked file"):
        read_project(root, [])
    write(root / "a.txt", "12345")
    monkeypatch.setattr(project, "_MOST_BYTES", 4)
    with pytest.raises(BadInput, match="over the limit"):
        read_project(root, [])
