"""A benchmark names the checks that fail with the skill."""

import pytest
from click import unstyle
from playwright.sync_api import expect

from outcomes import REFUSAL, benchmark_of
from saved import save, saved_records
from skillgauge.catalog.discover import discover
from skillgauge.report.failed_checks import failures_table
from skillgauge.report.pages import page_of


@pytest.fixture
def pdf(office):
    return discover(office).skills[0]


def grade(text, passed=False, **more):
    return {"text": text, "weight": 1, "scored": True, "passed": passed, "evidence": "It sleeps."} | more


def with_checks(record, *tasks):
    """Give each task its grades with the skill. Without it, the same checks pass."""
    for case, grades in zip(record["skills"][0]["cases"], tasks, strict=True):
        case["runs"]["with_skill"][0] |= {"grades": grades, "reply": "Done", "transcript": f"/{case['name']}.json"}
        case["runs"]["without_skill"][0] |= {"grades": [each | {"passed": True} for each in grades]}
    return record


def runs_of(record, arm="with_skill"):
    return [case["runs"][arm][0] for case in record["skills"][0]["cases"]]


def rows_of(record):
    return [list(map(str, row)) for row in failures_table(record).rows]


def test_each_check_is_named_once_with_the_most_tasks_first_and_what_else_may_be_the_cause(pdf):
    tasks = [[grade("rare", scored=False), grade("no sleep")], *[[grade("no sleep")]] * 2, [grade("no sleep", True)]]
    record = with_checks(benchmark_of(pdf, "++++"), *tasks)
    hindered, unloaded, *_ = runs_of(record)
    hindered["hindrances"], unloaded["loaded"] = [REFUSAL], False
    runs_of(record, "without_skill")[2]["grades"] = [grade("no sleep")]
    common, rare = rows_of(record)
    assert common == [
        '3 tasks fail "no sleep"',
        "task-0, task-1 and task-2: 3 of 3 runs; it fails without the skill too, in task-2; "
        "the test set-up got in the way in 1 failing run (Bash was refused); the skill never loaded in 1 failing run.",
        'task-2: It sleeps. The reply was "Done"',
        "/task-2.json",
    ]
    assert rare[0] == '1 task fails "rare"' and "does not count in the pass rate" in rare[1]


def test_an_unmeasured_run_and_a_check_that_could_not_be_made_are_no_failures(pdf):
    record = with_checks(benchmark_of(pdf, "++"), [grade("a")], [grade("b", None)])
    runs_of(record)[0]["reason"] = "the grader failed"
    text = str(page_of(record))
    assert (rows_of(record), "Checks that fail" in text, "explain" in text) == ([], False, False)


@pytest.mark.parametrize("kind", ["benchmark", "models", "evaluate"])
def test_many_long_failures_fit_one_screen_and_lead_to_explain(pdf, kind, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "80")
    grades = [grade(f"check {n} " + "word " * 50, evidence="long " * 200) for n in range(20)]
    record = with_checks(benchmark_of(pdf, "+" * 30), *[grades] * 30)
    if kind == "models":
        record |= {"models": [record | {"model": name, "named": name} for name in ("small", "big")], "differences": []}
    elif kind == "evaluate":
        record = saved_records(pdf.folder, pdf.folder)["evaluate"] | {"benchmark": record}
        record["skills"] = [row | {"meets_gate": True} for row in record["skills"]]  # or the gate would come first
    lines = unstyle(str(page_of(record))).split("\n")
    said = " ".join(" ".join(lines).split())
    assert len(lines) <= 60 and "--all" in said
    assert kind == "evaluate" or said.count('30 tasks fail "check 0') == 1
    assert f'`skillgauge explain {pdf.folder}` looks into failures such as "check 0' in said.partition("Next:")[2]
    assert ("on small and big" in said) == (kind == "models")


def test_a_deep_evaluation_names_them_too(pdf):
    benchmark = with_checks(benchmark_of(pdf, "++"), *[[grade("no sleep")]] * 2)
    record = saved_records(pdf.folder, pdf.folder)["evaluate"] | {"benchmark": benchmark}
    assert '2 tasks fail "no sleep"' in str(page_of(record))


def test_all_and_the_html_report_name_every_task(run, pdf, page, show):
    save(with_checks(benchmark_of(pdf, "+" * 6), *[[grade("<b>no sleep")]] * 6))
    assert "task-4 and task-5: 6 of 6 runs" in run("history", "--show", 1, "--all").said
    show("--run", 1)
    expect(page.get_by_role("row", name='6 tasks fail "<b>no sleep"')).to_contain_text("task-4 and task-5")
