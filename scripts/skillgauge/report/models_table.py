"""Models side by side: the two tables that the terminal, Markdown and HTML all show."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from skillgauge.records.common import model_name
from skillgauge.records.conclusions import NOT_MEASURED, uplift_conclusion
from skillgauge.records.tasks import BenchmarkRecord, BenchmarkSkillRow, TaskOnModel
from skillgauge.records.trigger import CaseOnModel, Tally, TriggerRecord, measured
from skillgauge.report.page import COLOURS, TONE_COLOURS, Cell, Page
from skillgauge.text.phrases import clipped, counted, dollars, fired_in_turn, sentence

_ABSENT = Cell("-")


@dataclass(frozen=True, kw_only=True)
class ModelTable:
    """A column for each model follows the first. A table with no rows is only its `note`."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""


def model_tables(record: TriggerRecord | BenchmarkRecord) -> list[ModelTable]:
    """Return nothing for a run on one model."""
    if "models" not in record:
        return []
    names = [model_name(one) for one in record["models"]]
    if record["command"] == "trigger":
        skills, cases = list(_trigger_skills(record)), list(_trigger_cases(record, names))
        about = "Cases right, of those measured."
        how = "Trials right, of those made. A difference in a few trials can be chance; --runs 10 shows if it holds."
    else:
        skills, cases = list(_task_skills(record)), list(_task_cases(record, names))
        about = f"Points gained with the skill, and their 95% interval. {record.get('judge_model')} judged every model."
        how = (
            "Each run's pass rate. With the skill or without, every run of one model beat every run of another. "
            "In a few runs that can be chance; more --runs show if it holds."
        )
    costs = [Cell("Cost"), *(Cell(dollars(one["cost_usd"])) for one in record["models"])]
    differ = f"The models differ on {counted(len(cases), 'case')}" if cases else "No difference found"
    return [
        ModelTable(title="Models side by side", header=("Skill", *names), rows=[*skills, costs], note=about),
        ModelTable(
            title=differ,
            header=("Case", *names),
            rows=cases,
            note=how if cases else "A case counts only where at least two models measured it.",
        ),
    ]


def add_models(page: Page, record: TriggerRecord | BenchmarkRecord) -> None:
    for table in model_tables(record):
        page.heading(table.title)
        if table.rows:
            page.table(table.header, table.rows)
        page.say(table.note, indent=2)
    for one in record.get("models", ()):
        if one["stopped"]:
            page.warn(f"{model_name(one)} stopped early: {sentence(one['stopped'])}")


def _status(status: str, text: str) -> Cell:
    return Cell(NOT_MEASURED if status == "unmeasured" else f"{status} {text}", COLOURS.get(status))


def _tally(status: str | None, tally: Tally) -> Cell:
    return _status(status, f"{tally['passed']}/{measured(tally)}") if status else _ABSENT


def _trigger_skills(record: TriggerRecord) -> Iterator[list[Cell]]:
    columns = [
        {(row["path"], row["name"]): _tally(row["status"], row["cases"]) for row in one["skills"]}
        for one in record["models"]
    ]
    for row in (row for row in record["skills"] if row["status"]):
        yield [Cell(row["name"]), *(column.get((row["path"], row["name"]), _ABSENT) for column in columns)]
    yield [Cell("All cases"), *(_tally(one["verdict"], one["summary"]) for one in record["models"])]


def _trigger_cases(record: TriggerRecord, names: Sequence[str]) -> Iterator[list[Cell]]:
    def cell(one: CaseOnModel) -> Cell:
        fired = f", {fired_in_turn(one['fired'])} fired" if one["status"] == "fail" else ""
        return _status(one["status"], f"{one['right']}/{one['trials']}{fired}")

    for case in record["differences"]:
        cells = {one["model"]: cell(one) for one in case["models"]}
        title = f'"{clipped(case["prompt"], 60)}" ({case["expected"]})'
        yield [Cell(title), *(cells.get(name, _ABSENT) for name in names)]


def _uplift(row: BenchmarkSkillRow, min_uplift: float | None) -> Cell:
    conclusion, uplift = uplift_conclusion(row, min_uplift), row["uplift"]
    mean, low, high = uplift["mean"], uplift["low"], uplift["high"]
    colour = TONE_COLOURS[conclusion["tone"]]
    if mean is None or conclusion["tone"] == "warn":
        return Cell(conclusion["label"], colour)
    interval = "" if low is None or high is None else f" ({100 * low:+.0f} to {100 * high:+.0f})"
    label = conclusion["label"] if colour else "inconclusive"
    return Cell(f"{label} {100 * mean:+.0f}{interval}, {counted(uplift['cases'], 'case')}", colour)


def _task_skills(record: BenchmarkRecord) -> Iterator[list[Cell]]:
    columns = [{row["path"]: _uplift(row, run["min_uplift"]) for row in run["skills"]} for run in record["models"]]
    for row in record["skills"]:
        yield [Cell(row["name"]), *(column.get(row["path"], _ABSENT) for column in columns)]


def _task_cases(record: BenchmarkRecord, names: Sequence[str]) -> Iterator[list[Cell]]:
    def cell(one: TaskOnModel) -> Cell:
        if one["difference"] is None:
            return _status("unmeasured", "")
        rates = {arm: " ".join(f"{rate:.0%}" for rate in rates) for arm, rates in one["pass_rates"].items()}
        return Cell(f"with {rates['with_skill']}; without {rates['without_skill']}")

    for case in record["differences"]:
        cells = {one["model"]: cell(one) for one in case["models"]}
        yield [Cell(f"{case['skill']}: {clipped(case['name'], 40)}"), *(cells.get(name, _ABSENT) for name in names)]
