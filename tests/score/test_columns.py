"""The evidence beside each score."""

from types import SimpleNamespace

import pytest

from measuring import measure
from skillgauge.benchmark.evidence import TaskRecorder, task_passed
from skillgauge.cases.load import load_tasks
from skillgauge.catalog.discover import discover
from skillgauge.experiment.options import RunOptions
from skillgauge.report.score_table import caveats, remarks, scores_table
from skillgauge.report.score_text import score_page
from skillgauge.score.offline import score
from skillgauge.score.record import Gate
from skillgauge.store.database import Store
from workshop import make_skill, write


def cells(root, **gate):
    table = scores_table(score(discover(root), Gate(**gate))["skills"])
    return dict(zip(table.header, map(str, table.rows[0]), strict=True))


def benchmarked(root, model="claude-sonnet-5", **pass_rates):
    """Save what a benchmark of some of the skill's tasks would have."""
    tasks = [task for task in load_tasks(discover(root)).tasks if task.name in pass_rates]
    cases = [
        {
            "name": task.name,
            "source": f"{task.file}:{task.line}",
            "runs": {"with_skill": [{"pass_rate": pass_rates[task.name]}]},
        }
        for task in tasks
    ]
    with Store() as store:
        run = SimpleNamespace(
            store=store, model_name=model, measured_with={"cli_version": "2.1.0"}, id=1, options=RunOptions()
        )
        TaskRecorder(run, tasks).save({"skills": [{"path": str(root), "cases": cases}]})


@pytest.fixture
def pdf(office):
    skill = office / "skills/pdf"
    write(skill / "evals/evals.json", {"evals": [{"name": n, "prompt": n, "assertions": ["Done"]} for n in "abc"]})
    return skill


@pytest.mark.parametrize(
    ("passed", "shown", "moves"), [(True, "95", "triggers +2, judge +1"), (False, "82", "triggers -16, judge +6")]
)
def test_the_points_between_form_and_score_add_up(office, passed, shown, moves):
    make_skill(office / "skills/pdf", "Merges and splits PDF documents.")
    assert [cells(office)[column] for column in ("Score", "Form", "Triggers", "Tokens")] == ["92", "92", "-", "40"]
    measure(office, "pdf", passed, 10)
    row = next(row for row in scores_table(score(discover(office), Gate())["skills"]).rows if row[1] == "pdf")
    assert (str(row[0]), row[2], str(row[3])) == (shown, "92", f"{passed:d}/1") and row[-1].startswith(moves)
    assert "Form is the score from the files alone" in str(score_page(score(discover(office), Gate())))


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (None, "triggers not measured"),
        ({"cases": {"passed": 19, "failed": 0, "unmeasured": 1}}, "trigger case"),
        ({"unmeasured_siblings": ["sheets"]}, "not tried on siblings' prompts"),
    ],
)
def test_each_meaning_of_provisional_has_its_own_words(office, pdf, data, words):
    if data:
        measure(office, "pdf", True, 10, **data)
    (row,) = score(discover(pdf), Gate())["skills"]
    (caveat,) = caveats([row], has_first_look=False)
    assert row["provisional"] and words in remarks(row) and words in caveat


@pytest.mark.parametrize("file", ["SKILL.md", "scripts/merge.py", "evals/evals.json"])
def test_tasks_show_until_an_edit_and_leave_the_score_alone(pdf, file):
    write(pdf / "scripts/merge.py", "print()")
    benchmarked(pdf, a=1.0, b=0.5, c=0.0)
    assert (cells(pdf)["Tasks"], cells(pdf)["Score"]) == ("1/3", "100")
    first, *_, last = str(score_page(score(discover(pdf), Gate()))).splitlines()
    assert "tasks fail" in first and "`skillgauge explain" in last
    write(pdf / file, (pdf / file).read_text() + "\n")
    assert cells(pdf)["Tasks"] == "-" and "changed since its benchmark" in cells(pdf)["Notes"]


def test_a_part_an_outage_or_another_model_hides_no_failing_task(pdf):
    benchmarked(pdf, a=1.0, b=0.0)
    benchmarked(pdf, a=1.0, b=None, c=None)
    assert cells(pdf)["Tasks"] == "1/2" and "1 task not measured" in cells(pdf)["Notes"]
    benchmarked(pdf, "claude-opus-5", a=1.0, b=1.0)
    assert [cells(pdf, model=model)["Tasks"] for model in ("sonnet", "opus", "haiku")] == ["1/2", "2/2", "-"]


def test_a_task_passes_in_most_of_the_runs_that_could_tell():
    good, bad, hindered = {"pass_rate": 1.0}, {"pass_rate": 0.9}, {"pass_rate": 0.0, "hindrances": [{}]}
    runs = ([good, good, bad], [good, bad], [good, hindered], [hindered, {"pass_rate": None}])
    assert list(map(task_passed, runs)) == [True, False, True, None]
