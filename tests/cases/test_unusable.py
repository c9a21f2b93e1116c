"""A case with a key that cannot be used is unmeasured, at the command line."""

import json

from skillgauge.cases.load import load_tasks
from skillgauge.catalog.discover import discover
from skillgauge.report.ci import github, junit, sarif
from skillgauge.report.markdown import markdown
from workshop import commit_all, make_plugin, write

CASES = """\
- query: Make slides
  should_trigger: true
- query: Make slides
  should_trigger: false
  history: [{role: bot, content: Hi}]
- query: Put this on slides
  should_trigger: true
  files: [gone.csv]
"""


def test_a_trigger_case_is_unmeasured_in_every_format_and_costs_nothing(api, run, plugin):
    write(plugin / "skills/slides/evals/cases.yaml", CASES)
    estimate = run("trigger", plugin, "--runs", 1, "--dry-run", "--format", "json").json["estimate"]
    ran = run("trigger", plugin, "--runs", 1, "--save-json", "record.json")
    record = json.loads((plugin / "record.json").read_text())
    assert (ran.code, estimate["calls"], len(api.requests), record["skipped"]) == (3, 1, 1, [])
    assert [case["status"] for case in record["cases"]] == ["pass", "unmeasured", "unmeasured"]
    evaluated = run("evaluate", plugin, "--runs", 1, "--no-judge")
    assert evaluated.code == 3
    for text in (ran.said, evaluated.said, *(view(record) for view in (github, junit, sarif, markdown))):
        assert all(part in text for part in ("cases.yaml:5", "history", "cases.yaml:8", "files")), text


def test_a_task_is_unmeasured_and_costs_nothing(api, run, plugin):
    tasks = "- {prompt: Chart it, files: [gone.csv], assertions: [Good]}\n- {prompt: Go, history: [{role: bot}]}\n"
    write(plugin / "skills/slides/evals/evals.yaml", tasks)
    assert run("benchmark", plugin, "--dry-run", "--format", "json").json["estimate"]["calls"] == 0
    ran = run("benchmark", plugin, "--runs", 1, "--format", "json")
    reasons = [case["runs"]["with_skill"][0]["reason"] for case in ran.json["skills"][0]["cases"]]
    assert 'evals.yaml:1: "files" cannot be used' in reasons[0] and 'evals.yaml:2: "history"' in reasons[1]
    compared = run("compare", plugin / "skills/slides", plugin / "skills/slides", "--format", "json")
    assert compared.json["wins"]["unmeasured"] == 2
    assert (ran.code, compared.code, ran.json["skipped"], api.requests) == (3, 3, [], [])


def test_deleting_an_input_keeps_its_skill_under_since(run, tmp_path):
    plugin = make_plugin(tmp_path / "kit", ["slides", "notes"])
    write(plugin / "evals/cases.json", [{"query": "Chart it", "expected_skill": "slides", "files": ["sales.txt"]}])
    sales = write(plugin / "evals/sales.txt", "1")
    commit_all(plugin)
    sales.unlink()
    ran = run("trigger", plugin, "--since", "HEAD", "--format", "json")
    assert (ran.code, [case["status"] for case in ran.json["cases"]]) == (3, ["unmeasured"])


def test_what_another_harness_would_set_up_makes_a_case_unusable(plugin, home):
    evals, grader = plugin / "skills/slides/evals", "graders: [{type: llm, criteria: Good}]"
    write(evals / "evals.json", [{"prompt": "A", "system_prompt": "Be rude"}, {"prompt": "B", "env": {"A": "1"}}])
    write(evals / "eval.yaml", "defaults: {docker: {setup: apt-get install jq}}\ntasks: [{instruction: C}]")
    write(evals / "own/case.yaml", f"prompt: D\nplugins: [../../../..]\n{grader}")
    write(evals / "other/case.yaml", f"prompt: E\nplugins: [../../../.., {home}]\n{grader}")
    problems = {case.prompt: case.scene.problem for case in load_tasks(discover(plugin)).tasks}
    named = {prompt: problem.split('"')[1] for prompt, problem in problems.items() if problem}
    assert (len(problems), named) == (5, {"A": "system_prompt", "B": "env", "C": "docker", "E": "plugins"})
