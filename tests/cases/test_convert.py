"""`cases list` and `cases convert`, as a user runs them."""

import json
import os
import shutil
import subprocess
from dataclasses import replace

import pytest

from skillgauge.cases.load import load_all
from skillgauge.catalog.discover import discover
from workshop import git, make_plugin, write, write_cases

CHECKS = [
    "It is polite",
    {"type": "regex", "pattern": "(?i)^1e3", "weight": 2},
    {"type": "regex", "pattern": "1e3", "match": "count:1"},
    {"type": "file_exists", "path": "*.tmp", "exists": False},
    {"type": "tool_used", "tool": "Read", "input_match": "a\\.csv"},
    {"type": "tool_order", "before": "Skill", "after": "Read", "arm": "with-only"},
    {"type": "baseline", "baseline_file": "evals/old.jsonl", "criteria": "As clear"},
    {"type": "min_length", "min": 5},
]


@pytest.fixture
def source(tmp_path):
    plugin = make_plugin(tmp_path / "source", ["pdf-forms", "slides"])
    evals = plugin / "skills/slides/evals"
    write(evals / "files/a.csv", "1e3")
    write(evals / "files/lib/b.txt", "b")
    write(evals / "old.jsonl", '{"type": "assistant", "message": {"content": []}}\n')
    files = ["evals/files/a.csv", "evals/files/lib"]
    chart = {"name": "chart", "prompt": "Chart: the #1\n---\n数据", "files": files, "assertions": CHECKS, "runs": 1}
    write(evals / "evals.json", {"evals": [chart, {"id": 2, "prompt": "Ask me", "fixture": "shop"}]})
    write(write_cases(plugin, {}), "A deck\tslides\nA poem\tnone\nA form\tslides\tfalse\n")
    return plugin


def triggers(suite):
    return {(case.prompt, case.skill and case.skill.name, case.should_trigger) for case in suite.triggers}


def test_list_shows_both_kinds(run, source):
    chart, stuck = [case for case in run("cases", "list", source, "--format", "json").json["cases"] if case["name"]]
    assert (chart["kind"], chart["should_trigger"], chart["inputs"]) == ("task", None, ["a.csv", "lib/b.txt"])
    assert chart["checks"][0] == {"type": "llm", "text": "It is polite", "weight": 1, "scored": True}
    said = run("cases", "list", source).said
    assert "3 trigger cases, 2 of them negative; 2 task cases" in said and stuck["problem"] in said


def test_a_round_trip_keeps_what_it_can_and_claude_runs_the_result(run, api, source, tmp_path):
    there, back = (make_plugin(tmp_path / name, ["pdf-forms", "slides"]) for name in ("there", "back"))
    record = run("cases", "convert", source, "--to=plugin-eval", "--output", there / "evals", "--format=json").json
    stuck, length = sorted((loss["what"] for loss in record["not_carried"]), reverse=True)
    assert record["cases"] == 4 and "fixture" in stuck and "At least 5 characters" in length
    assert triggers(load_all(discover(there))) == triggers(load_all(discover(source)))

    assert run("cases", "convert", there, "--to", "skill-creator", "--output", back / "evals").code == 0
    before, after = load_all(discover(source)).tasks[0], load_all(discover(back))
    [task] = after.tasks
    assert (task.name, task.prompt, task.runs, task.skill.name) == ("chart", before.prompt, 1, "slides")
    assert {name: file.read_text() for name, file in task.scene.files.items()} == {"a.csv": "1e3", "lib/b.txt": "b"}
    assert task.checks[2:] == before.checks[2:-1]
    assert (task.checks[0].text, task.checks[1].flags, task.checks[1].weight) == ("It is polite", "i", 2)
    negatives = {("A poem", "slides", False), ("A poem", "pdf-forms", False), ("A form", "slides", False)}
    assert triggers(after) == {("A deck", "slides", True), *negatives}
    written = json.loads((back / "evals/slides/evals.json").read_bytes())["evals"][0]
    assert written["expectations"] == [check.text for check in task.checks]

    def respond(request):
        turns = [{"skill": "demo:slides"}, {"tool": "Read", "input": {"file_path": "a.csv"}}]
        if not request.tools or "A poem" in request.prompt:
            return {"text": "PASS"}
        return turns[len(request.results)] if len(request.results) < 2 else {"text": request.results[1].split()[1]}

    api.respond = respond
    flags = "--no-publish --trust-plugin --scaffold --ablation none --runs 1 -j 2 --json"
    command = [os.environ["SKILLGAUGE_CLAUDE"], "plugin", "eval", there, *flags.split()]
    report = json.loads(subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, check=False).stdout)
    scores = {case["name"]: case["aggregates"]["score"] for case in report["cases"]}
    assert scores == {"chart": 1, "a-deck": 1, "a-poem": 1, "a-form": 0}


def test_nothing_is_overwritten_and_a_converted_copy_counts_once(run, source):
    command = ("cases", "convert", source / "skills/slides", "--to", "plugin-eval", "--output", source / "evals")
    assert "Not carried over" in run(*command).out
    suite = load_all(discover(source))
    assert [case.name for case in suite.tasks] == ["chart", "eval-2"] and "it repeats" in suite.warnings[1]
    shutil.rmtree(source / "evals/triggering")
    ran = run(*command)
    assert ran.code == 2 and "exists, so nothing was written" in ran.err
    assert not (source / "evals/triggering").exists()


CALL = {"type": "tool_use", "id": "t1", "name": "Read", "input": {"file_path": "a.md"}}
STAGE = {
    "history": [
        {"role": "system", "content": "Be brief"},
        {"role": "user", "content": "We had a good year"},
        {"role": "assistant", "content": [CALL]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t1", "content": "Sales rose"}]},
        {"role": "assistant", "content": "Want a deck?"},
    ],
    "files": {"docs/a.md": "old", "CLAUDE.md": "Use 16:9"},
    "git": {"branch": "fix/a", "changes": {"docs/a.md": "new"}},
    "setup": ["echo 'it is' \"#1\" >b.txt\ntouch c"],
}
PEOPLE = {"user_replies": ["Yes"], "user": "Terse", "max_user_turns": 2, "commands": {"gh": [{"exit": 1}], "jq": []}}
OWN_CHECKS = [{"type": "asked", "before": "Write", "weight": 2}, {"type": "command", "run": "test -f c"}]


def kit(root):
    make_plugin(root, ["pdf-forms", "slides"])
    write(root / ".mcp.json", {"mcpServers": {"tracker": {"command": "never-run"}}})
    write(root / "commands/git/ship.md", "---\ndescription: Ships\n---\nShip it")
    for name in ("pricer", "Buyer"):
        write(root / f"agents/{name}.md", f"---\nname: {name}\ndescription: Does sums\n---\nAdd up")
    return root


@pytest.fixture
def staged(tmp_path):
    plugin = kit(tmp_path / "staged")
    mocks = plugin / "evals/mocks"
    write(mocks / "tracker/file.md", "---\nexpect: {id: '1e3'}\nerror: true\n---\n{{file:fixtures/a.json}}")
    write(mocks / "tracker/fixtures/a.json", "{}")
    write(mocks / "tracker/_tools.json", [{"name": "file", "description": "Files", "inputSchema": {"type": "object"}}])
    write(mocks / "wiki/_server.md", "---\ntools: [find]\nabort_when: It edits\n---\nPlay a wiki")
    rows = [
        {"query": "Yes", "expected_skill": "slides|pdf-forms", **STAGE},
        {"query": "Yes", "expected_skill": "none", "git": True},
        {"query": "Ship", "expected_skill": "git:ship"},
        {"query": "Price", "expected_skill": "agent:pricer|agent:Buyer"},
        {"query": "Maybe", "expected_skill": "slides|none|agent:pricer"},
        {"name": "deck", "prompt": "Do it", "skill": "slides", "assertions": ["Good", *OWN_CHECKS], **STAGE},
        {"name": "ask", "prompt": "Ask me", "skill": "slides", "assertions": ["Good"], **PEOPLE},
    ]
    write(plugin / "evals/cases.json", rows)
    return plugin


def converted(run, source, to, name):
    """Return what was not carried, and the cases that the output gives in another copy of the plugin."""
    there = kit(source.with_name(name))
    record = run("cases", "convert", source, "--to", to, "--output", there / "evals", "--format=json").json
    return "\n".join([*(loss["what"] for loss in record["not_carried"]), *record["warnings"]]), load_all(
        discover(there)
    )


def by_situation(suite):
    return {(case.situation, case.skill and case.skill.name): case.alternatives for case in suite.triggers}


def test_list_shows_what_each_case_needs(run, staged):
    first, *_, ask = run("cases", "list", staged, "--format=json").json["cases"]
    assert (first["needs"], first["flags"], first["inputs"], first["alternatives"]) == (
        ["a history", "a git repository", "set-up commands", "MCP mocks"],
        ["--trust"],
        ["docs/a.md", "CLAUDE.md"],
        ["demo:pdf-forms"],
    )
    assert ask["flags"] == ["--allow-tools Bash"]
    said = run("cases", "list", staged).said
    assert (
        "slides or demo:pdf-forms Yes (with 2 files, a history, " in said and "mocks; skipped without --trust)" in said
    )


def test_scenes_go_to_plugin_eval_and_the_rest_is_named(run, staged):
    before, (lost, after) = load_all(discover(staged)), converted(run, staged, "plugin-eval", "there")
    maybe = (before.triggers[-1].situation, "slides")
    assert by_situation(after) == by_situation(before) | {maybe: ()}
    [task] = after.tasks
    assert (task.scene.key, task.checks[1].weight) == (before.tasks[0].scene.key, 2)
    assert task.checks[1].text == "The assistant asks the user a question before any call of Write"
    for words in ("Asks the user", "test -f c", "a simulated user or stand-in commands", '"none"', "agent:demo:pricer"):
        assert words in lost
    assert "does not load a case's CLAUDE.md" in lost


def test_the_written_scaffold_builds_the_workspace_and_is_known_only_as_it_was_written(run, staged, tmp_path):
    script = converted(run, staged, "plugin-eval", "there")[1].tasks[0].file.with_name("inputs.sh")
    work = tmp_path / "work"
    work.mkdir()
    subprocess.run(["bash", script], cwd=work, check=True)
    assert git(work, "status", "-sb").splitlines() == ["## fix/a", " M docs/a.md", "?? b.txt", "?? c"]
    assert (work / "b.txt").read_text() == "it is #1\n"
    write(script, script.read_text() + "rm c\n")
    [task] = load_all(discover(tmp_path / "there")).tasks
    assert (task.scene.parts(), task.flags) == (["a history", "a scaffold script", "MCP mocks"], ["--trust"])
    for to in ("plugin-eval", "skill-creator"):
        lost, after = converted(run, tmp_path / "there", to, to)
        assert "scaffold script" in lost and after.tasks == ()


def test_scenes_go_to_skill_creator_and_come_back(run, staged):
    before, (lost, after) = load_all(discover(staged)), converted(run, staged, "skill-creator", "there")
    was, now = ([(task.scene.key, set(task.checks)) for task in suite.tasks] for suite in (before, after))
    assert now == was
    yes, none, _, _, maybe = before.triggers
    negatives = (replace(none, skill=skill) for skill in discover(staged).skills)
    assert by_situation(after) == by_situation(replace(before, triggers=(yes, maybe, *negatives)))
    assert lost.count("tests no command or agent") == 2
    assert "not applied by skill-creator: workspace, history, git, setup, acceptable_alternative" in lost


def test_skill_creator_names_the_mocks_of_one_case_and_an_input_that_moves(run, tmp_path):
    plugin = kit(tmp_path / "source")
    row = {"prompt": "Read a.md", "assertions": ["Good"]}
    write(plugin / "skills/slides/evals/evals.json", [row | {"files": {"docs/a.md": ""}}])
    write(plugin / "skills/slides/evals/more/evals.json", [row | {"name": "mocked"}])
    write(plugin / "skills/slides/evals/more/mocks/wiki/find.md", "Nothing")
    lost, after = converted(run, plugin, "skill-creator", "there")
    assert "MCP mocks of its own" in lost and "docs/a.md, which now lands at a.md" in lost
    assert [(list(case.scene.files), case.scene.mocks) for case in after.tasks] == [(["a.md"], {})]
