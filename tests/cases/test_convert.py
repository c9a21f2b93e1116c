"""`cases list` and `cases convert`, as a user runs them."""

import json
import os
import shutil
import subprocess

import pytest

from skillgauge.cases.load import load_all
from skillgauge.catalog.discover import discover
from workshop import make_plugin, write, write_cases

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
    write(evals / "evals.json", {"evals": [chart, {"id": 2, "prompt": "Ask me", "user_replies": ["Yes"]}]})
    write(write_cases(plugin, {}), "A deck\tslides\nA poem\tnone\nA form\tslides\tfalse\n")
    return plugin


def triggers(suite):
    return {(case.prompt, case.skill and case.skill.name, case.should_trigger) for case in suite.triggers}


def test_list_shows_both_kinds(run, source):
    chart, stuck = [case for case in run("cases", "list", source, "--format", "json").json["cases"] if case["name"]]
    assert (chart["kind"], chart["should_trigger"], chart["inputs"]) == ("task", None, ["a.csv", "lib/b.txt"])
    assert chart["checks"][0] == {"type": "llm", "text": "It is polite", "weight": 1, "scored": True}
    said = run("cases", "list", source).said
    assert "3 trigger cases, 2 of them negative; 2 task cases" in said and f"cannot run: {stuck['problem']}" in said


def test_a_round_trip_keeps_what_it_can_and_claude_runs_the_result(run, api, source, tmp_path):
    there, back = (make_plugin(tmp_path / name, ["pdf-forms", "slides"]) for name in ("there", "back"))
    record = run("cases", "convert", source, "--to=plugin-eval", "--output", there / "evals", "--format=json").json
    stuck, length = sorted((loss["what"] for loss in record["not_carried"]), reverse=True)
    assert record["cases"] == 4 and "replies" in stuck and "At least 5 characters" in length
    assert triggers(load_all(discover(there))) == triggers(load_all(discover(source)))

    assert run("cases", "convert", there, "--to", "skill-creator", "--output", back / "evals").code == 0
    before, after = load_all(discover(source)).tasks[0], load_all(discover(back))
    [task] = after.tasks
    assert (task.name, task.prompt, task.runs, task.skill.name) == ("chart", before.prompt, 1, "slides")
    assert {name: file.read_text() for name, file in task.inputs.items()} == {"a.csv": "1e3", "lib/b.txt": "b"}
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
    assert [case.name for case in suite.tasks] == ["chart", "eval-2"] and "it repeats" in suite.warnings[0]
    shutil.rmtree(source / "evals/triggering")
    ran = run(*command)
    assert ran.code == 2 and "exists, so nothing was written" in ran.err
    assert not (source / "evals/triggering").exists()
