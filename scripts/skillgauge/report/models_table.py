"""The models of one run side by side."""

from collections.abc import Iterator, Mapping, Sequence

from skillgauge.records.conclusions import NOT_MEASURED, run_conclusion, uplift_conclusion
from skillgauge.records.saved import ResultRecord, models_in
from skillgauge.records.tasks import BenchmarkRecord, BenchmarkSkillRow, TaskOnModel
from skillgauge.records.trigger import CaseOnModel, Tally, TriggerRecord, share_of
from skillgauge.report.arms import arm_wording
from skillgauge.report.page import Page
from skillgauge.report.table import Cell, Row, Table, conclusion_cell, tone_of
from skillgauge.text.phrases import clipped, counted, dollars, fired_in_turn, sentence

_TITLE = "Models side by side"
_ABSENT = Cell("-")


def model_tables(record: ResultRecord) -> list[Table]:
    """Return the tables of a run with --models, which have a column for each model. Any other run has none."""
    if not (models := models_in(record)):
        return []
    names, costs = list(models), ["Cost", *(dollars(own["cost_usd"]) for own in models.values())]
    if record["command"] == "trigger":
        skills, cases = list(_trigger_skills(record)), list(_trigger_cases(record, names))
        about = "Cases right, of those measured."
        how = "Trials right, of those made. A difference in a few trials can be chance; --runs 10 shows if it holds."
    elif record["command"] == "benchmark":
        skills, cases = list(_task_skills(record)), list(_task_cases(record, names))
        tested, judge = arm_wording(record)["tested"], record.get("judge_model")
        about = f"Points gained with {tested}, and their 95% interval. {judge} judged every model."
        how = (
            f"Each run's pass rate. With {tested} or without, every run of one model beat every run of another. "
            "In a few runs that can be chance; more --runs show if it holds."
        )
    else:
        results = [conclusion_cell(run_conclusion(own)) for own in models.values()]
        return [Table(("", *names), [["Result", *results], costs], _TITLE)]
    if not cases:
        differences = Table((), [], "No difference found", "A case counts only where at least two models measured it.")
    else:
        differences = Table(("Case", *names), cases, f"The models differ on {counted(len(cases), 'case')}", how)
    return [Table(("Skill", *names), [*skills, costs], _TITLE, about), differences]


def add_models(page: Page, record: ResultRecord) -> None:
    for table in model_tables(record):
        page.table(table)
    for name, own in models_in(record).items():
        if own["stopped"]:
            page.warn(f"{name} stopped early: {sentence(own['stopped'])}")


def _across(title: str, cells: Mapping[str, Cell], names: Sequence[str]) -> Row:
    return [title, *(cells.get(name, _ABSENT) for name in names)]


def _status(status: str, figure: str = "") -> Cell:
    if status == "unmeasured":
        return Cell(verdict=NOT_MEASURED, tone="warn")
    return Cell(figure, tone_of(status), verdict=status)


def _tally(status: str | None, tally: Tally) -> Cell:
    return _status(status, share_of(tally)) if status else _ABSENT


def _trigger_skills(record: TriggerRecord) -> Iterator[Row]:
    columns = [
        {(row["path"], row["name"]): _tally(row["status"], row["cases"]) for row in own["skills"]}
        for own in record["models"]
    ]
    for row in (row for row in record["skills"] if row["status"]):
        yield [row["name"], *(column.get((row["path"], row["name"]), _ABSENT) for column in columns)]
    yield ["All cases", *(_tally(own["verdict"], own["summary"]) for own in record["models"])]


def _trigger_cases(record: TriggerRecord, names: Sequence[str]) -> Iterator[Row]:
    def cell(result: CaseOnModel) -> Cell:
        fired = f", {fired_in_turn(result['fired'])} fired" if result["status"] == "fail" else ""
        return _status(result["status"], f"{result['right']}/{result['trials']}{fired}")

    for case in record["differences"]:
        title = f'"{clipped(case["prompt"], 60)}" ({case["expected"]})'
        yield _across(title, {result["model"]: cell(result) for result in case["models"]}, names)


def _uplift(row: BenchmarkSkillRow, min_uplift: float | None) -> Cell:
    conclusion, uplift = uplift_conclusion(row, min_uplift), row["uplift"]
    mean, low, high = uplift["mean"], uplift["low"], uplift["high"]
    if mean is None or conclusion["tone"] == "warn":
        return conclusion_cell(conclusion)
    interval = "" if low is None or high is None else f" ({100 * low:+.0f} to {100 * high:+.0f})"
    figure = f"{100 * mean:+.0f}{interval}, {counted(uplift['cases'], 'case')}"
    return (
        Cell(figure, verdict="inconclusive") if conclusion["tone"] == "plain" else conclusion_cell(conclusion, figure)
    )


def _task_skills(record: BenchmarkRecord) -> Iterator[Row]:
    columns = [{row["path"]: _uplift(row, own["min_uplift"]) for row in own["skills"]} for own in record["models"]]
    for row in record["skills"]:
        yield [row["name"], *(column.get(row["path"], _ABSENT) for column in columns)]


def _task_cases(record: BenchmarkRecord, names: Sequence[str]) -> Iterator[Row]:
    def cell(result: TaskOnModel) -> Cell:
        if result["difference"] is None:
            return _status("unmeasured")
        rates = {arm: " ".join(f"{rate:.0%}" for rate in rates) for arm, rates in result["pass_rates"].items()}
        return Cell(f"with {rates['with_skill']}; without {rates['without_skill']}")

    for case in record["differences"]:
        title = f"{case['skill']}: {clipped(case['name'], 40)}"
        yield _across(title, {result["model"]: cell(result) for result in case["models"]}, names)
