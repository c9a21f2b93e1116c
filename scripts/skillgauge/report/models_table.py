"""The models or hosts of one run side by side."""

from collections.abc import Iterator, Mapping, Sequence

from skillgauge.records.conclusions import NOT_MEASURED, run_conclusion, uplift_conclusion
from skillgauge.records.saved import ResultRecord, SavedRecord, models_in
from skillgauge.records.tasks import BenchmarkCaseRow, BenchmarkRecord, BenchmarkSkillRow, TaskCaseRef
from skillgauge.records.trigger import CaseOnModel, Tally, TriggerCaseRef, TriggerDifference, TriggerRecord, share_of
from skillgauge.records.verdicts import verdicts_in
from skillgauge.report.arms import arm_wording
from skillgauge.report.page import Page
from skillgauge.report.table import Cell, Row, Table, conclusion_cell, tone_of
from skillgauge.text.host_names import joins_hosts
from skillgauge.text.phrases import clipped, counted, dollars, fired_in_turn, sentence

_TITLE = "Models side by side"
_ABSENT, _SKIPPED = Cell("-"), Cell(verdict="skipped", tone="warn")
_NO_RANKING = "Hosts prompt for skills in different ways, so this does not rank them."
_CASE_NOTES = {
    "trigger": "Trials that were right, out of all trials.",
    "benchmark": "Each run's pass rate.",
    "compare": "The version that the judge preferred.",
    "explain": "Runs in which no instruction was ignored or wrong, out of those judged.",
}


def model_tables(record: ResultRecord) -> list[Table]:
    """Return the tables of a run with --models, which have a column for each model. Any other run has none."""
    if not (models := models_in(record)):
        return []
    if joins_hosts(record):
        return _host_tables(record, models)
    names, costs = list(models), ["Cost", *(dollars(own["cost_usd"]) for own in models.values())]
    if record["command"] == "trigger":
        skills, cases = list(_trigger_skills(record)), list(_trigger_cases(record, names))
        about = "Cases that were right, out of those measured."
        how = "Trials that were right, out of all. A small difference can be chance; --runs 10 shows if it holds."
    elif record["command"] == "benchmark":
        skills, cases = list(_task_skills(record)), list(_task_cases(record, names))
        tested, judge = arm_wording(record)["tested"], record.get("judge_model")
        about = (
            f"Points gained with {tested}, and their 95% interval.{f' {judge} judged every model.' if judge else ''}"
        )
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


def _host_tables(record: ResultRecord, hosts: Mapping[str, SavedRecord]) -> list[Table]:
    """Give every case a row, those on which the hosts differ first. Nothing says which host did better."""
    names, runs = list(hosts), list(hosts.values())
    if record["command"] == "trigger":
        skills, about = list(_trigger_skills(record)), "Cases that were right, out of those measured."
    elif record["command"] == "benchmark":
        tested = arm_wording(record)["tested"]
        skills, about = list(_task_skills(record)), f"Points gained with {tested}, and their 95% interval."
    else:
        skills, about = [["Result", *(conclusion_cell(run_conclusion(own)) for own in runs)]], ""
    skills += [["Version", *map(_version, runs)], ["Cost", *(dollars(own["cost_usd"]) for own in runs)]]
    cases: dict[object, tuple[str, dict[str, Cell]]] = {}
    for name, own in hosts.items():
        for key, title, cell in _each_case(own):
            cases.setdefault(key, (title, {}))[1][name] = cell
    by_agreement = sorted(cases.values(), key=lambda case: len({cell.verdict for cell in case[1].values()}) == 1)
    rows = [_across(title, cells, names) for title, cells in by_agreement]
    absent = (f"{name} did not run: {sentence(why)}" for name, own in hosts.items() if (why := _why_absent(own)))
    overall = Table(("", *names), skills, "Hosts side by side", " ".join([about, _NO_RANKING, *absent]).strip())
    return [overall, Table(("Case", *names), rows, "Each case", _CASE_NOTES[record["command"]])] if rows else [overall]


def _why_absent(run: SavedRecord) -> str | None:
    if run["model"] is None:
        return run["stopped"]
    return next((gap["reason"] for gap in run["gaps"] if gap["cause"] == "login" and not run["cost_usd"]), None)


def _version(run: SavedRecord) -> Cell:
    if _why_absent(run):
        return Cell("not logged in" if run["model"] else "did not start", "warn")
    return Cell(str(run["cli_version"]), aside="(names only)" if run.get("names_only") else "")


def _each_case(run: SavedRecord) -> Iterator[tuple[object, str, Cell]]:
    """Yield each case of one host's run with what tells it from the others, its title and its result."""
    if run["command"] == "trigger":
        for case in run["cases"]:
            right = sum(trial["right"] for trial in case["trials"])
            yield *_trigger_heading(case), _trials_right(case["status"], right, len(case["trials"]), case["fired"])
        yield from ((*_trigger_heading(case), _SKIPPED) for case in run["skipped"])
    elif run["command"] == "benchmark":
        for skill, task in ((row["name"], case) for row in run["skills"] for case in row["cases"]):
            rates = {arm: [its["pass_rate"] for its in runs] for arm, runs in task["runs"].items()}
            yield *_task_heading(skill, task), _pass_rates(task["difference"], rates)
        yield from ((*_task_heading(task["skill"], task), _SKIPPED) for task in run["skipped"])
    elif run["command"] == "compare":
        for pair in run["cases"]:
            cell = Cell(verdict=pair["winner"]) if pair["winner"] else _status("unmeasured")
            yield pair["name"], clipped(pair["name"], 40), cell
        yield from ((left["name"], clipped(left["name"], 40), _SKIPPED) for left in run["skipped"])
    else:
        for verdict in verdicts_in(run):
            wrong, runs = verdict.trials["wrong"], verdict.trials["of"]
            cell = _status("fail" if wrong else "pass" if runs else "unmeasured", f"{runs - wrong}/{runs}")
            yield (*verdict.failed_for, verdict.key), clipped(verdict.name, 40), cell


def _trigger_heading(case: TriggerCaseRef | TriggerDifference) -> tuple[object, str]:
    key = case["source"], case["prompt"], case["expected"], case.get("scene")
    return key, f'"{clipped(case["prompt"], 60)}" ({case["expected"]})'


def _task_heading(skill: str, case: TaskCaseRef | BenchmarkCaseRow) -> tuple[object, str]:
    return (skill, case["source"], case["name"]), f"{skill}: {clipped(case['name'], 40)}"


def _trials_right(status: str, right: int, trials: int, fired: Sequence[str]) -> Cell:
    return _status(status, f"{right}/{trials}" + (f", {fired_in_turn(fired)} fired" if status == "fail" else ""))


def _pass_rates(difference: float | None, by_arm: Mapping[str, Sequence[float | None]]) -> Cell:
    if difference is None:
        return _status("unmeasured")
    rates = {arm: " ".join(f"{rate:.0%}" for rate in rates if rate is not None) for arm, rates in by_arm.items()}
    return Cell(f"with {rates['with_skill']}; without {rates['without_skill']}")


def add_models(page: Page, record: ResultRecord) -> None:
    for table in model_tables(record):
        page.table(table)
    for name, own in models_in(record).items():
        if own["stopped"] and not (joins_hosts(record) and _why_absent(own)):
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
        return _trials_right(result["status"], result["right"], result["trials"], result["fired"])

    for case in record["differences"]:
        _, title = _trigger_heading(case)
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
    for case in record["differences"]:
        cells = {own["model"]: _pass_rates(own["difference"], own["pass_rates"]) for own in case["models"]}
        yield _across(_task_heading(case["skill"], case)[1], cells, names)
