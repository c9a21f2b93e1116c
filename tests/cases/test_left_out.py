"""A bad row or another tool's file costs only itself, and no expectation is dropped in silence."""

import json

import pytest

from skillgauge.cases.load import load_all, load_suite
from skillgauge.catalog.discover import discover
from skillgauge.score.since import Reliance, changed_since
from skillgauge.settings.errors import BadInput
from workshop import commit_all, make_skill, write

YES, NO = "Make a deck", "Sign this form"
FIRES, SILENT = (YES, "slides", True), (NO, "slides", False)
GOOD = json.dumps({"query": YES, "should_trigger": True})
OWN = "skills/slides/evals/"
TASK = {"prompt": YES, "assertions": ["It has a title"]}


def checks(plugin):
    return [[check.text for check in task.checks] for task in load_all(discover(plugin)).tasks]


def counts(record):
    return {entry["what"]: entry["count"] for entry in record["omitted"]}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("cases.tsv", f"{YES}\tslides\n{NO}\tslids\n"),
        ("cases.csv", f"query,should_trigger\n{NO},maybe\n{YES},true\n"),
        ("trigger-eval.json", f'[{GOOD},\n{{"query": "{NO}"}}]'),
        ("set.jsonl", f'{GOOD}\n{{"query": "cut sho\n'),
        ("set.jsonl", f'// first\n{{"query": "cut sho\n{GOOD},\n'),
        ("set.jsonl", f'{GOOD}\n{{"query": "a", "query": "b"}}\n'),
        ("set.yaml", f"- {GOOD}\n- {{query: Yes, please, should_trigger: true}}\n"),
    ],
)
def test_a_bad_row_costs_only_itself_whether_found_or_given(plugin, name, text):
    file = write(plugin / OWN / name, text)
    for suite in (load_suite(discover(plugin)), load_all(discover(plugin), [file])):
        assert [case.prompt for case in suite.triggers] == [YES]
        assert suite.warnings[0].startswith(f"{OWN}{name}:2: 1 case left out: ")
        assert counts({"omitted": suite.omitted}) == {"case": 1}


def test_a_broken_file_of_ours_costs_only_itself_unless_nothing_is_left(plugin, cases):
    write(plugin / OWN / "trigger-eval.json", "[{")
    with pytest.raises(BadInput, match="not valid JSON"):
        cases(plugin)
    write(plugin / "evals/cases.tsv", f"{YES}\tslides\n")
    assert cases(plugin) == [FIRES]


def test_another_tools_file_hides_no_task(plugin):
    write(plugin / OWN / "evals.json", [TASK])
    write(
        plugin / OWN / "baseline.yaml", "task: Count the slides\nassertions:\n- {kind: field_equals, params: {a: 1}}\n"
    )
    suite = load_all(discover(plugin))
    assert (len(suite.tasks), counts({"omitted": suite.omitted})) == (1, {"case file": 1})
    assert "baseline.yaml:3: the file is left out: it may be another tool's" in suite.warnings[0]


def test_a_split_sentence_is_joined_and_a_task_never_runs_with_fewer_checks(plugin):
    rows = [{"prompt": YES, "expectations": [{"It ends with done": True}]}, {"prompt": NO, "assertions": ["A", 7]}]
    write(plugin / OWN / "evals.json", rows)
    assert checks(plugin) == [["It ends with done: true"]]


@pytest.mark.parametrize("nothing", [None, []])
def test_null_speaks_only_for_the_skill_whose_cases_they_are(plugin, cases, nothing):
    row = {"question": NO, "expected_skill": nothing}
    for place, content, case in [
        (OWN + "evals.json", [row], SILENT),
        ("evals/slides/evals.json", [row], SILENT),
        ("evals/routing.json", [row | {"owner": "slides"}], SILENT),
        ("evals/routing.json", [row], (NO, None, False)),
    ]:
        file = write(plugin / place, content)
        assert cases(plugin) == [case]
        file.unlink()


@pytest.mark.parametrize(
    "row",
    [
        {"expected_skill": "slides", "unexpected_skills": ["pdf-forms"]},
        {"skill": "pdf-forms", "expected_owner": "slides", "forbiddenSkills": "pdf-forms"},
        {"expected": ["slides"], "excluded": ["pdf-forms"]},
        {"expect": "slides", "should_not_trigger": ["pdf-forms"]},
        {"expected": {"skill": "slides", "not_skills": ["pdf-forms"]}},
    ],
)
def test_a_row_may_say_which_skill_fires_and_which_does_not(plugin, cases, warnings, row):
    write(plugin / "evals/routing.json", [{"prompt": YES, **row}])
    assert (set(cases(plugin)), warnings(plugin)) == ({FIRES, (YES, "pdf-forms", False)}, [])


def test_defaults_and_nested_keys_count_as_the_rows_own(plugin, cases):
    rows = [
        {"prompt": YES, "deterministic": {"expect_marker": "OK-1"}, "golden_checklist": ["Has a title"]},
        {"prompt": NO, "deterministic": {"expect_skill_activation": False}},
        {"prompt": "Hi", "expected_skill_load": "none", "deterministic": {"expect_skill_activation": False}},
    ]
    write(
        plugin / "evals/a/tasks.yaml", {"skill": "slides", "defaults": {"expected_skill_load": "slides"}, "tasks": rows}
    )
    assert cases(plugin) == [FIRES, SILENT, ("Hi", None, False)]
    assert sorted(checks(plugin)[0]) == ["Has a title", 'The reply holds "OK-1"']


def test_a_bar_parts_the_checks_in_a_cell(plugin):
    write(plugin / "skills/slides/eval.csv", f"should_trigger,prompt,expected_behaviors\ntrue,{YES},A | Runs `b|c`|\n")
    assert checks(plugin) == [["A", "Runs `b|c`"]]


@pytest.mark.parametrize(
    ("around", "keys", "said"),
    [
        ({}, {"expectedTone": "calm"}, 'the key "expectedTone" is ignored'),
        ({}, {"must_ask": False}, 'the key "must_ask" is ignored'),
        ({}, {"expected": "A short deck"}, 'the key "expected" is ignored'),
        ({}, {"expected": {"Slide_count": 3}}, 'the key "expected.Slide_count" is ignored'),
        ({}, {"expected_skill": "slides", "expected_owner": "Ann"}, 'the key "expected_owner" is ignored'),
        ({}, {"rubric": {"tone": 5}}, 'the key "rubric" is ignored'),
        ({"forbidden_tools": ["Bash"]}, {}, 'the key "forbidden_tools" is ignored'),
        ({}, {"should_trigger": False, "assertions": ["A"]}, "the checks are ignored"),
    ],
)
def test_an_expectation_that_is_not_read_is_named(plugin, warnings, around, keys, said):
    write(plugin / OWN / "set.json", {**around, "cases": [json.loads(GOOD) | keys]})
    [warning] = warnings(plugin)
    assert said in warning


def test_lists_by_skill_are_read_and_prompts_with_no_label_are_named(plugin, cases, warnings):
    write(plugin / "evals/triggers.json", {"skills": {"slides": {"should": [YES], "should_not": [NO]}}})
    write(plugin / "evals/routing.json", {"cases": [{"skill": "slides", "prompts": {"en": ["A new deck"]}}]})
    assert cases(plugin) == [FIRES, SILENT]
    assert "routing.json" in warnings(plugin)[0]


def test_comments_and_trailing_commas_keep_the_text_and_the_lines(plugin):
    text = (
        '// "ours"\n[ /* two\nlines */\n{"query": "See http://a/*b*/ ,]", "should_trigger": true,}, // [\n'
        + GOOD
        + ",\n]"
    )
    write(plugin / OWN / "trigger-eval.json", text)
    found = [(case.prompt, case.line) for case in load_suite(discover(plugin)).triggers]
    assert found == [("See http://a/*b*/ ,]", 4), (YES, 5)]


def test_every_command_counts_what_it_left_out_and_strict_makes_that_exit_3(api, run, plugin, tmp_path):
    skill = plugin / "skills/slides"
    write(plugin / "evals/cases.tsv", "Make slides\tslides\nNo label here\n")
    write(plugin / OWN / "evals.json", [TASK, {"prompt": NO, "assertions": [7]}])
    for command, lost in [
        (("cases", "list", plugin), 2),
        (("cases", "audit", skill, "--offline"), 1),
        (("trigger", plugin, "--runs", 1), 1),
    ]:
        lenient, strict = (run(*command, "--format", "json", *flag) for flag in ((), ("--strict",)))
        assert (lenient.code, strict.code, counts(lenient.json)) == (0, 3, {"case": lost}), command
    shard = run("trigger", plugin, "--runs", 1, "--shard", "1/1", "--format", "json").json
    file = write(tmp_path / "shard.json", shard)
    assert [run("merge", file, *flag).code for flag in ((), ("--strict",))] == [0, 3]
    convert = ("cases", "convert", plugin, "--to", "plugin-eval", "--output", "out")
    for command in (("tune", skill), ("improve", skill), convert):
        ran = run(*command, "--strict")
        assert (ran.code, "1 case left out" in ran.said) == (3, True), command
    for command, lost in [(("compare", skill, skill), 1), (("evaluate", skill, "--deep", "--runs", 1), 2)]:
        record = run(*command, "--format", "json").json
        assert counts(record) == {"case": lost} and "unreadable" in [gap["cause"] for gap in record["gaps"]]


def test_a_set_beside_skills_that_are_kept_in_an_evals_folder_is_not_passed_over(tmp_path, warnings):
    make_skill(tmp_path / "evals/decks/skills/slides")
    write(tmp_path / "evals/decks/tasks.yaml", {"skill": "slides", "tasks": [{"prompt": YES, "loads": "slides"}]})
    assert "tasks.yaml" in warnings(tmp_path)[0]


def test_since_keeps_the_skills_near_a_new_file_that_is_left_out(plugin):
    write(plugin / "evals/cases.tsv", f"{YES}\tslides\n")
    commit_all(plugin)
    write(plugin / "evals/more.json", f"[{GOOD}, oops]")
    assert len(changed_since(discover(plugin), "HEAD", Reliance(triggers=True)).skills) == 2
