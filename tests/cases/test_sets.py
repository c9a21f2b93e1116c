"""The JSON and YAML sets that authors already have, and `claude plugin eval` cases."""

import pytest

from skillgauge.cases.load import load_suite
from skillgauge.catalog.discover import discover
from workshop import write

YES, NO = "Make a deck", "Fix my bike"
BOTH = [(YES, "slides", True), (NO, "slides", False)]
ROWS = [{"query": YES, "should_trigger": True}, {"query": NO, "should_trigger": False}]
TASK = {"prompt": "Build it", "assertions": ["It should trigger the build"]}


@pytest.mark.parametrize(
    "content",
    [
        {"skill": "slides", "queries": [{"q": YES, "expect": "trigger"}, {"q": NO, "expect": "no-trigger"}]},
        {"skill_path": "src/slides/SKILL.md", "trigger_evals": ROWS, "quality_evals": [TASK]},
        {"name": "slides", "testCases": [{"input": YES, "shouldTrigger": "Yes"}, {"input": NO, "shouldTrigger": 0}]},
        {"skill": "slides", "trigger_evals": {"about": "x", "should_trigger": [YES], "should_not_trigger": [NO]}},
        {"skill_name": "slides", "evals": [{"prompt": YES, "should_trigger": "slides"}, ROWS[1]]},
        {"skill_name": "demo", "evals": [row | {"skill": "slides"} for row in ROWS]},
        {"skill": "slides", "evals": [ROWS[0], ROWS[1] | {"expected_skill": "pdf-forms"}]},
        [{"prompt": YES, "expected_skills": ["slides"]}, {"prompt": NO, "should_not_trigger": ["slides"]}],
        [{"skill": "slides", "queries": ROWS}],
        [{"skill": "slides", "should_trigger": must, "prompts": [text]} for text, _, must in BOTH],
        {"slides": ROWS},
    ],
)
def test_each_shape_gives_the_same_cases(plugin, cases, warnings, content):
    write(plugin / "evals/anything.json", content)
    assert cases(plugin) == BOTH
    assert warnings(plugin) == []


def test_negatives_that_name_no_skill_are_none_cases(plugin, cases):
    rows = [ROWS[0] | {"expect_skill": "slides"}, ROWS[1], {"query": "Hello", "expect_skill": None}]
    write(plugin / "evals/trigger-eval.json", {"evals": rows})
    assert cases(plugin) == [BOTH[0], (NO, None, False), ("Hello", None, False)]


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("a.json", '[{"q": "a", "should_trigger": true},\n{"q": "b"}]', "2: the case has no label"),
        ("a.json", '[{"q": "a", "should_trigger": true},\n"b"]', "2: the case has no label"),
        ("a.json", '[{"q": "a", "should_trigger": true},\n{"q": "b",\n"should_trigger": null}]', "3: the case has no"),
        ("a.json", '[{"q": "a", "should_trigger": true},\n{"qq": "b", "should_trigger": true}]', "2: the case has no"),
        ("a.json", '[{"q": "a", "should_trigger": true},\n/* a\nb */ oops]', "3: not valid JSON"),
        ("a.json", '[{"q": "a", "should_trigger": true,\n"should_trigger": false}]', '2: the key "should_trigger"'),
        ("a.jsonl", '{"q": "a", "should_trigger": true}\n\n{"q": "b", "should_trigger": "ture"}', "3: cannot read"),
        ("a.yaml", "- q: a\n  should_trigger: yes\n- q: b\n  should_trigger: 7\n", "4: cannot read the label"),
        (
            "a.yaml",
            "- q: a\n  should_trigger: yes\n  q: b\n  should_trigger: no\n",
            '3: not valid YAML: the key "q" appears twice',
        ),
        ("a.yaml", "- should_trigger: yes\n  q: a: b\n", "2: not valid YAML"),
        ("a.yaml", "should_trigger: &a [*a]\n", "1: its aliases expand"),
        ("trigger-eval.json", '[\n{"query": "a", "fires": true}]', "2: no case has a label"),
        ("evals.json", '{"version": 2}', "1: no known shape"),
        ("evals.json", "[" * 5000, "1: it nests deeper"),
    ],
)
def test_a_fault_has_its_line(plugin, faults, name, text, fault):
    write(plugin / "skills/slides/evals" / name, text)
    [found] = faults(plugin)
    assert found.startswith(f"skills/slides/evals/{name}:{fault}")


def test_task_cases_are_passed_over(plugin, cases, warnings):
    file = write(plugin / "skills/slides/evals/evals.json", {"skill_name": "slides", "evals": [TASK]})
    assert (cases(plugin), warnings(plugin)) == ([], [])
    assert "only task cases" in warnings(plugin, file)[0]
    write(file, [*ROWS, TASK])
    assert cases(plugin) == BOTH
    assert "read as a task case" in warnings(plugin)[0]


def test_results_are_refused_when_given_as_cases(plugin, faults):
    file = write(plugin / "out.json", {"results": [ROWS[0] | {"trigger_rate": 1.0}]})
    assert "results of a run" in faults(plugin, file)[0]


def grader(pattern, **more):
    return {"type": "tool_used", "tool": "Skill", "input_match": pattern, **more}


@pytest.mark.parametrize(
    ("graders", "expected"),
    [
        ([grader("demo:slides"), grader("pdf\\-forms", max=0)], [("slides", True), ("pdf-forms", False)]),
        ([grader(r'"skill"\s*:\s*"(?:[\w-]+:)?slides"')], [("slides", True)]),
        ([grader('"skill":"(demo:)?(slides|pdf-forms)"', min=0, max=0)], [("slides", False), ("pdf-forms", False)]),
        ([grader(None, min=0, max=0)], [(None, False)]),
        ([grader("slides"), {"type": "regex", "pattern": "Done"}], []),
        ([grader("slides", min=2)], []),
    ],
)
def test_a_plugin_eval_case_counts_when_it_only_checks_skill_calls(plugin, cases, warnings, graders, expected):
    write(plugin / "evals/routing/reports/case.yaml", {"execution": {"prompt": f"{YES}\n"}, "graders": graders})
    assert cases(plugin) == [(YES, *label) for label in expected]
    assert warnings(plugin) == []


def test_a_grader_may_accept_either_skill_and_one_that_wants_both_is_left_out(plugin, cases, warnings):
    write(plugin / "evals/deck/case.yaml", {"execution": {"prompt": YES}, "graders": [grader("slides|pdf-forms")]})
    [case] = load_suite(discover(plugin)).triggers
    assert (case.skill.name, case.alternatives) == ("slides", ("demo:pdf-forms",))
    write(plugin / "evals/deck/case.yaml", {"execution": {"prompt": YES}, "graders": [grader("slides.*pdf-forms")]})
    assert cases(plugin) == []
    assert "does not name one skill" in warnings(plugin)[0]


def test_a_case_of_prompt_and_grader_files(plugin, cases, faults):
    prompt = write(plugin / "evals/deck/prompt.md", f"---\nmax_turns: 4\n---\n\n{YES}\n")
    check = write(plugin / "evals/deck/graders/a.md", "---\ntype: tool_used\ntool: Skill\ninput_match: slides\n---\n")
    assert cases(plugin) == cases(plugin, prompt) == cases(plugin, prompt.parent) == BOTH[:1]
    write(plugin / "evals/deck/case.yaml", "context:\n  history_file: before.jsonl\n")
    write(plugin / "evals/deck/before.jsonl", {"role": "user", "content": "Hello"})
    assert [turn.text for turn in load_suite(discover(plugin)).triggers[0].scene.history] == ["Hello"]
    write(check, "---\ntype: tool_used\n")
    assert faults(plugin)[0].startswith("evals/deck/graders/a.md:1: its frontmatter cannot be read")


def test_a_case_that_its_author_switched_off_is_left_out_and_named(plugin, cases, warnings):
    marks = [{"skip": "flaky"}, {"disabled": True}, {"enabled": "no"}, {"skip": False, "enabled": True}]
    rows = [{"query": f"Case {number}", "should_trigger": True, **mark} for number, mark in enumerate(marks)]
    write(plugin / "skills/slides/evals/trigger-evals.json", rows)
    assert (cases(plugin), len(warnings(plugin))) == ([("Case 3", "slides", True)], 3)
    write(plugin / "skills/slides/evals/trigger-evals.json", rows[:1])
    assert cases(plugin) == [] and "marked as skipped" in warnings(plugin)[0]
