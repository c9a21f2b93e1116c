"""Other tools' case files, and files that are not understood."""

import subprocess
import sys

import pytest

from skillgauge.cases.load import load_all, load_suite, load_tasks
from skillgauge.catalog.discover import discover
from skillgauge.checks.kinds import Command, Prose
from skillgauge.checks.on_calls import ToolUsed
from skillgauge.checks.on_text import MinLength, Regex
from skillgauge.checks.on_workspace import FileExists
from workshop import make_plugin, write

YES, NO = "Make a deck", "Fix my bike"
FIRES, SILENT, NONE = (YES, "slides", True), (NO, "slides", False), (NO, None, False)
GOOD = ("Sign this", "pdf-forms", True)

WAZA = f"skill: slides\nshould_trigger_prompts:\n  - prompt: {YES}\nshould_not_trigger_prompts:\n  - prompt: {NO}\n"
ROUTES = f"cases:\n  - prompt: {YES}\n    expect: slides\n  - prompt: {NO}\n    expect: null\n"
DOTNET = f"scenarios:\n  - prompt: {YES}\n  - prompt: {NO}\n    expect_activation: false\n"
CALIPER = f"tasks:\n  - prompt: {YES}\n    activates: [slides]\n  - prompt: {NO}\n    activates: []\n"
PROMPTFOO = f"""prompts: ["{{{{ask}}}}"]
tests:
  - vars: {{ask: {YES}}}
    assert: [{{type: skill-used, value: slides}}]
  - vars: {{ask: {NO}}}
    assert: [{{type: not-skill-used, value: [slides]}}]
"""
ROUTER = "".join(
    f"- vars: {{prompt: {prompt}, tone: dry}}\n  assert: [{{type: equals, value: {name}}}]\n"
    for prompt, name in ((YES, "slides"), (NO, "none"))
)
SETS = [
    ("skills/slides/trigger_tests.yaml", WAZA, [FIRES, SILENT]),
    ("evals/triggers.yaml", ROUTES, [FIRES, NONE]),
    ("tests/which.yaml", ROUTES, [FIRES, NONE]),
    ("skills/pdf-forms/evals/which.yaml", ROUTES.replace("expect: null", "expected: none"), [FIRES, NONE]),
    ("tests/demo/slides/eval.yaml", DOTNET, [FIRES, SILENT]),
    ("tests/slides/eval.yaml", DOTNET.replace("scenarios", "stimuli"), [FIRES, SILENT]),
    ("skills/slides/slides.eval.yaml", CALIPER, [FIRES, NONE]),
    ("promptfooconfig.yaml", PROMPTFOO, [FIRES, SILENT]),
    ("evals/tests/slides/trigger-tests.yaml", ROUTER, [FIRES, NONE]),
    ("tests/triggers.tsv", f"{YES}\tslides\n{NO}\tnone\n", [FIRES, NONE]),
    ("evals/turned.tsv", f"slides\t{YES}\nnone\t{NO}\n", [FIRES, NONE]),
    ("evals/smoke.tsv", "Folien\tslides\nWetter\tnone\n", [("Folien", "slides", True), ("Wetter", None, False)]),
]


def only_task(path):
    suite = load_tasks(discover(path))
    [task] = suite.tasks
    return task, "\n".join(suite.warnings)


def passes(check, folder):
    return subprocess.run(["sh", "-c", check.run], cwd=folder, capture_output=True, check=False).returncode == 0


@pytest.mark.parametrize(("place", "text", "expected"), SETS, ids=[sample[0] for sample in SETS])
def test_each_format_is_found_and_read_however_it_was_saved(plugin, cases, warnings, place, text, expected):
    file = write(plugin / place, text)
    assert cases(plugin) == cases(plugin / "skills/slides") == cases(plugin, file) == expected
    file.write_bytes(("\ufeff# mine\n\n" + text.replace("\n", "  \n") + "\n").replace("\n", "\r\n").encode())
    assert (cases(plugin), warnings(plugin)) == (expected, [])


def test_a_route_to_an_absent_skill_is_left_out_and_counted(plugin, cases):
    file = write(plugin / "evals/triggers.yaml", ROUTES + "  - prompt: Test the soil\n    expect: soil\n")
    suite = load_suite(discover(plugin))
    assert cases(plugin) == [FIRES, NONE]
    assert suite.warnings == ('evals/triggers.yaml:6: 1 case left out: unknown skill "soil"',)
    assert suite.omitted == ({"what": "case", "by": "unreadable", "count": 1, "paths": [str(file)]},)


def test_a_waza_task_gets_its_skill_graders_and_fixtures_from_the_suite(plugin, cases):
    shared = [{"type": "text", "weight": 4, "config": {"contains_cs": ["A"], "regex_not_match": ["b+"]}}]
    suite = {"skill": "slides", "graders": [*shared, {"type": "code"}], "tasks": ["tasks/*.yaml"]}
    file, notes = write(plugin / "qa/eval.yaml", suite), write(plugin / "qa/fixtures/in/a.md", "")
    inputs = {"prompt": YES, "files": [{"path": "in/a.md"}, {"path": "b.md", "content": "b"}], "context": {"a": 1}}
    expected = {"should_trigger": True, "output_not_contains": ["1.5"]}
    task = write(plugin / "qa/tasks/a.yaml", {"id": "deck", "inputs": inputs, "expected": expected})
    write(plugin / "qa/tasks/b.yaml", {"id": "off", "enabled": False, "inputs": {"prompt": NO}})
    assert cases(plugin) == cases(plugin, file) == cases(plugin, task) == [FIRES]
    task, said = only_task(plugin)
    assert (task.name, task.scene.files) == ("deck", {"in/a.md": notes, "b.md": b"b"})
    checks = [(check.pattern, check.flags, check.max, check.weight) for check in task.checks]
    assert checks == [(r"1\.5", "i", 0, 1), ("A", "", None, 2), ("b+", "", 0, 2)]
    assert all(part in said for part in ('"inputs.context" is ignored', '"code" is left out', "enabled: false"))
    write(plugin / "qa/.skillgaugeignore", "tasks/a.yaml\n")
    assert cases(plugin) == []


@pytest.mark.parametrize(
    ("kind", "value", "expected"),
    [
        ("skill-used", ["slides", "demo:pdf-forms"], [("slides", True), ("pdf-forms", True)]),
        ("skill-used", {"name": "slides", "max": 0}, [("slides", False)]),
        ("skill-used", {"pattern": "SL*", "min": 1}, [("slides", True)]),
        ("skill-used", {"name": "slides", "max": 2}, []),
        ("not-skill-used", {"pattern": "*"}, [(None, False)]),
        ("not-equals", "slides", [("slides", False)]),
        ("contains", "slides", []),
    ],
)
def test_what_a_promptfoo_assertion_says_of_a_skill(plugin, cases, kind, value, expected):
    write(plugin / "evals/mine.yaml", [{"vars": {"ask": YES}, "assert": [{"type": kind, "value": value}]}])
    assert cases(plugin) == [(YES, *label) for label in expected]


def test_promptfoo_tests_in_other_files_fill_the_template_and_share_the_default(plugin, cases, warnings):
    default = {"vars": {"what": "deck"}, "assert": [{"type": "skill-used", "value": "slides"}]}
    tests = ["file://more/*.yaml", "file://rows.csv", "file://make.py", "file://../out.yaml"]
    write(plugin / "evals/promptfooconfig.yaml", {"prompts": ["file://p.txt"], "defaultTest": default, "tests": tests})
    write(plugin / "evals/p.txt", "Make a {{ what }} on {{topic}}\n")
    checks = [{"type": "icontains-any", "value": ["{{topic}}", "b"]}, {"type": "llm-rubric", "value": "Short"}]
    write(plugin / "evals/more/a.yaml", [{"vars": {"topic": "bees"}, "assert": [*checks, {"type": "javascript"}]}])
    write(plugin / "evals/rows.csv", 'topic,__expected\n"ants, red",not-skill-used: pdf-forms\n')
    bees, ants = "Make a deck on bees", "Make a deck on ants, red"
    assert cases(plugin) == [(bees, "slides", True), (ants, "slides", True), (ants, "pdf-forms", False)]
    assert ["make.py" in text or "leads outside" in text for text in warnings(plugin)] == [True, True]
    task, said = only_task(plugin)
    assert (task.checks[0].pattern, task.checks[0].flags, task.checks[1].text) == ("bees|b", "i", "Short")
    assert '"javascript" is left out' in said


@pytest.mark.parametrize("skills", [{"skills": ["../skills/slides/SKILL.md"]}, {"skill": {"path": "../skills/slides"}}])
def test_a_caliper_task_runs_nothing_without_trust_and_expect_is_no_label(plugin, cases, tmp_path, skills):
    task = {"prompt": YES, "expect": "pdf-forms", "setup": "touch a", "assert": "open('made')", "cleanup": "rm a"}
    write(plugin / "evals/mine.eval.yaml", skills | {"tasks": [task]})
    task, said = only_task(plugin)
    assert (cases(plugin), task.skill.name, task.scene.setup, task.flags) == ([], "slides", ("touch a",), ["--trust"])
    assert task.checks[0] == Prose(text="pdf-forms") and '"tasks.cleanup" is ignored' in said
    assert not passes(task.checks[1], tmp_path)
    assert passes(task.checks[1], write(tmp_path / "made", "").parent)


def test_what_caliper_activates_is_the_exact_set(plugin, cases):
    skills = ["../skills/pdf-forms/SKILL.md", "../skills/slides/SKILL.md"]
    task = {"prompt": YES, "activates": ["slides"], "expect": "A deck"}
    write(plugin / "evals/both.eval.yaml", {"skills": skills, "tasks": [task]})
    assert cases(plugin) == [FIRES, (YES, "pdf-forms", False)]
    assert only_task(plugin)[0].skill.name == "slides"


def test_a_dotnet_scenario_keeps_its_files_limits_and_checks(plugin):
    assertions = [
        {"type": "output_contains", "value": "a.b"},
        {"type": "file_not_contains", "path": "x.md", "value": "B"},
        {"type": "file_not_exists", "path": "*.tmp"},
        {"type": "exit_success"},
        {"type": "file_contains", "path": "*.md", "value": "B"},
        {"type": "file_exists", "path": "src/a.cs"},
    ]
    setup = {"copy_test_files": True, "files": [{"path": "b.cs", "source": "src/a.cs"}], "commands": ["make"]}
    row = {"prompt": YES, "setup": setup, "assertions": assertions, "rubric": ["Clear"], "reject_tools": ["bash"]}
    write(plugin / "tests/demo/slides/eval.yaml", {"scenarios": [row | {"timeout": 90, "max_turns": 4}]})
    source = write(plugin / "tests/demo/slides/src/a.cs", "")
    task, said = only_task(plugin)
    assert (task.scene.files, task.scene.setup) == ({"src/a.cs": source, "b.cs": source}, ("make",))
    assert (task.timeout_s, task.max_turns) == (90, 4)
    assert list(map(type, task.checks)) == [Regex, Regex, FileExists, MinLength, Prose, ToolUsed]
    reply, file, gone, *_, tool = task.checks
    assert (reply.pattern, reply.flags, file.flags, file.max, file.focus.path) == (r"a\.b", "i", "", 0, "x.md")
    assert (gone.exists, tool.call.tool, tool.max) == (False, "Bash", 0)
    assert "its path is a glob" in said and "that file is an input" in said


@pytest.mark.parametrize(
    ("keys", "passed"),
    [
        ({}, False),
        ({"expected_exit_code": 3, "stdout_contains": "IT'S", "stderr_matches": r"\d{2}"}, True),
        ({"expected_exit_code": 3, "stdout_contains": "42"}, False),
    ],
)
def test_a_dotnet_command_is_checked_as_its_keys_say(plugin, tmp_path, keys, passed):
    config = {"command": "sh", "args": ["-c", 'echo "it\'s"; echo 42 >&2; exit 3'], **keys}
    row = {"prompt": YES, "graders": [{"type": "run-command", "config": config}, {"type": "prompt"}]}
    write(plugin / "tests/slides/eval.yaml", {"defaults": {"timeout": "2m"}, "stimuli": [row]})
    task, said = only_task(plugin)
    assert (said, task.timeout_s, task.flags) == ("", 120, ["--trust"])
    assert [passes(check, tmp_path) for check in task.checks] == [passed]


def test_a_dotnet_folder_names_an_agent_or_a_skill_that_is_gone(tmp_path, cases, warnings):
    write(make_plugin(tmp_path, ["slides"]) / "agents/critic.md", "---\nname: critic\ndescription: Judges\n---\nJudge")
    write(tmp_path / "tests/demo/gone/eval.yaml", DOTNET)
    write(tmp_path / "tests/demo/agent.critic/eval.yaml", DOTNET)
    suite = load_suite(discover(tmp_path, components=True))
    assert [case.skill.listed_name for case in suite.triggers] == ["agent:demo:critic"] * 2
    assert 'unknown skill "gone"' in suite.warnings[0]


@pytest.mark.parametrize(("score", "passed"), [("1", True), ("1.00", True), ("0.5", False), ("0.1", False)])
def test_a_skillgrade_script_passes_on_a_full_score_alone(plugin, cases, tmp_path, score, passed):
    skill = plugin / "skills/slides"
    graders = [
        {"type": "deterministic", "run": "bash graders/check.sh", "weight": 0.7},
        {"type": "llm_rubric", "rubric": "rubric.md", "weight": "0.3"},
    ]
    task = {"instruction": "ask.md", "workspace": [{"src": "old/a.js", "dest": "app.js"}], "graders": graders}
    write(skill / "eval.yaml", {"version": "1", "defaults": {"agent": "claude"}, "tasks": [task]})
    write(skill / "graders/check.sh", f"""echo '{{"score": {score}, "details": ""}}'\n""")
    source, *_ = (write(skill / name, text) for name, text in {"old/a.js": "", "ask.md": YES}.items())
    write(skill / "rubric.md", "Tidy")
    task, said = only_task(plugin)
    assert (cases(plugin), said, task.prompt, task.scene.files) == ([], "", YES, {"app.js": source})
    assert [(type(check), check.weight) for check in task.checks] == [(Command, 0.7), (Prose, 0.3)]
    assert passes(task.checks[0], tmp_path) is passed
    assert {skill / "rubric.md", skill / "graders/check.sh"} < set(load_tasks(discover(plugin)).files), "withheld"


@pytest.mark.parametrize(
    "keys",
    [
        {"workspace": [{"src": "../pdf-forms/SKILL.md", "dest": "a"}]},
        {"workspace": [{"src": "link.md", "dest": "a"}]},
        {"workspace": [{"src": "SKILL.md", "dest": "a"}]},
        {"workspace": [{"src": "a.md", "dest": "../a"}]},
        {"instruction": "link.md"},
        {"instruction": "../../outside.md"},
    ],
)
def test_no_path_of_another_format_leads_out(plugin, keys):
    skill = plugin / "skills/slides"
    write(skill / "a.md", "")
    (skill / "link.md").symlink_to(write(plugin / "outside.md", "private"))
    file = write(skill / "eval.yaml", {"tasks": [{"instruction": YES} | keys, {"instruction": NO}]})
    suite = load_tasks(discover(plugin))
    assert [task.prompt for task in suite.tasks] == [NO]
    assert "is refused" in suite.warnings[0]
    assert load_tasks(discover(plugin), [file]).faults == suite.faults


@pytest.mark.parametrize(
    ("place", "content", "cause"),
    [
        ("evals/triggers.yaml", [{"query": YES, "fires": True}], "no case has a label"),
        ("evals/cases.json", {"version": 2}, "no known shape"),
        ("evals/mine.json", {"cases": [{"say": YES, "wants": "slides"}]}, "looks like cases"),
        ("evals/mine.yaml", {"slides": [YES]}, "looks like cases"),
        ("evals/mine.jsonl", {"rows": [{"prompt": YES, "ideal": "A deck"}]}, "looks like cases"),
        ("evals/old.tsv", f"{YES}\tdeck-maker\n{NO}\tnone\n", "no column names a skill"),
        ("skills/slides/trigger_tests.yaml", WAZA + "  - [", "not valid YAML"),
        ("tests/slides/eval.yaml", DOTNET + "\tx: 1", "not valid YAML"),
        ("tests/slides.json", '[{"query": "a", "should_trigger": true},', "not valid JSON"),
    ],
)
def test_a_file_that_is_not_understood_is_named_and_blocks_no_other(plugin, cases, faults, place, content, cause):
    file = write(plugin / place, content)
    write(plugin / "evals/cases.tsv", "Sign this\tpdf-forms\n")
    assert cases(plugin) == [GOOD]
    for suite in (load(discover(plugin)) for load in (load_suite, load_all)):
        assert suite.warnings[0].startswith(f"{place}:") and cause in suite.warnings[0]
        assert suite.omitted == ({"what": "case file", "by": "unreadable", "count": 1, "paths": [str(file)]},)


def test_a_gate_never_passes_for_want_of_a_file_that_is_ours_or_the_only_one(plugin, faults):
    file = write(plugin / "skills/slides/trigger_tests.yaml", WAZA + "  - [")
    assert faults(plugin)[0].startswith("skills/slides/trigger_tests.yaml:")
    write(plugin / "evals/cases.tsv", "Sign this\tpdf-forms\n")
    assert "not valid YAML" in faults(plugin, file)[0]
    write(plugin / "skills/slides/evals/trigger-evals.json", [{"query": YES, "should_triger": True}])
    assert "no case has a label" in faults(plugin)[0]


@pytest.mark.parametrize(
    ("place", "content"),
    [
        ("evals/config.yaml", {"model": "a", "skills": ["slides"], "judge": {"prompt": "Grade this reply"}}),
        ("evals/last.json", [{"prompt": YES, "skill": "slides", "response": "Done", "score": 1}]),
        ("evals/costs.tsv", "run1\tslides\t0.9\nrun2\tslides\t0.8\n"),
        ("evals/owners.json", [{"name": "slides", "description": "Makes a deck"}]),
        ("tests/api.json", [{"query": "select 1 from a", "expected_output": "1"}]),
        ("skills/slides/tests/cases.json", [{"input": "a b", "expected_output": "A B"}]),
        ("action.yml", {"name": "a", "inputs": {"prompt": {"description": "What activates: it"}}}),
        ("evals/deploy.yaml", {"tasks": [{"name": "copy it", "copy": "a"}], "vars": {"a": 1}}),
    ],
)
def test_settings_data_and_results_get_no_warning(plugin, place, content):
    write(plugin / place, content)
    suite = load_all(discover(plugin))
    assert (suite.triggers, suite.tasks, suite.warnings) == ((), (), ())


def test_our_own_rows_stay_ours_under_another_tools_list_name(plugin, cases, warnings):
    rows = [{"prompt": YES, "should_trigger": True}, {"prompt": NO, "should_trigger": False, "mustInclude": ["a"]}]
    write(plugin / "evals/slides/eval.yaml", {"scenarios": rows})
    assert cases(plugin) == [FIRES, SILENT]
    assert [text.partition(": ")[2] for text in warnings(plugin)] == ['the key "mustInclude" is ignored']


def test_expected_output_is_graded_only_where_nothing_else_is(plugin):
    rows = [{"prompt": YES, "expected_output": "A deck"}, {"prompt": NO, "expected_output": "B", "assertions": ["C"]}]
    file = write(plugin / "testing/slides/evals/evals.json", {"evals": rows[:1]})
    assert only_task(plugin)[0].graded_checks[0].text.endswith("expected_output: A deck")
    write(file, {"evals": rows[1:]})
    assert only_task(plugin)[0].graded_checks == (Prose(text="C"),)


def test_a_mock_with_old_line_ends_and_a_padded_block_type_are_read(plugin):
    history = [{"role": "user", "content": [{"type": " Text ", "text": "Hello"}]}]
    write(plugin / "evals/slides.json", [{"query": YES, "should_trigger": True, "history": history}])
    write(plugin / "evals/mocks/wiki/find.md", "").write_bytes(b"---\rerror: true\r---\rGone\r")
    [case] = load_suite(discover(plugin)).triggers
    mock = case.scene.mocks["wiki"]["find"]
    assert (mock.body, mock.is_error, case.scene.history[0].text) == ("Gone", True, "Hello")


def test_a_reader_is_imported_only_for_a_file_that_may_need_it(plugin, monkeypatch, cases):
    for name in [name for name in sys.modules if name.startswith("skillgauge.cases.formats.")]:
        monkeypatch.delitem(sys.modules, name)
    write(plugin / "evals/triggers.yaml", ROUTES)
    assert cases(plugin) == [FIRES, NONE]
    assert not any(name.startswith("skillgauge.cases.formats.") for name in sys.modules)
