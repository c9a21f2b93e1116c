"""Past runs in the terminal."""

from datetime import datetime
from itertools import groupby
from pathlib import Path

from skillgauge.records.common import told_apart
from skillgauge.records.history import (
    Figures,
    HistoryCompareRecord,
    HistoryRecord,
    PruneRecord,
    ReportRecord,
    RunRow,
    TrendPoint,
)
from skillgauge.report.page import COLOURS, TONE_COLOURS, Cell, Page, whole
from skillgauge.text.phrases import clipped, counted, dollars, fired_in_turn, shown

_POINTS_SHOWN = 8


def history_page(record: HistoryRecord) -> Page:
    page, runs = Page(whole=True), record["runs"]
    where = f" for {Path(record['target']).name}" if "target" in record else ""
    page.say(f"The last {counted(len(runs), 'run')}{where}" if runs else f"No run is saved{where} yet.", bold=True)
    if not runs:
        page.next_step("`skillgauge evaluate PATH` makes one.")
        return page
    page.gap()
    page.table(("Run", "Started", "Command", "Result", "Cost", "Target"), [_run_row(run) for run in runs])
    page.gap()
    for run in runs:
        if (conclusion := run.get("conclusion")) and conclusion["reason"]:
            state = "has no verdict" if run["no_verdict"] else f"is {conclusion['label']}"
            page.say(f"Run {run['id']} {state}: {conclusion['reason']}.")
    if skills := [skill for skill in record["skills"] if skill["points"][1:]]:
        labels = told_apart(record["skills"])
        page.heading("Trend, oldest first")
        page.table((), [(labels[skill["path"]], _trend(skill["points"])) for skill in skills])
        page.gap()
        page.say("A step shows the score and (the trigger cases right). | marks a new model or Claude Code.")
    page.next_step("--show RUN prints one run, and --compare RUN RUN what differs between two.")
    return page


def difference_page(record: HistoryCompareRecord) -> Page:
    page, (before, after) = Page(), record["runs"]
    page.say(
        f"Run {before['run']} against run {after['run']}: {counted(len(record['flipped']), 'case')} flipped", bold=True
    )
    for name, then, now in (
        ("The model", before["model"], after["model"]),
        ("Claude Code", before["cli_version"], after["cli_version"]),
        ("The target", before["target"], after["target"]),
    ):
        if then != now:
            page.say(f"{name} changed from {then} to {now}.")
    if before["model"] and before["model"] == after["model"]:
        page.say(f"Both ran on {before['model']}.")
    page.gap()
    pairs = [(one, skill) for skill in record["skills"] if (one := skill["before"] or skill["after"])]
    labels = told_apart(one for one, _ in pairs)
    rows = [(labels[one["path"]], _figures(skill["before"]), _figures(skill["after"])) for one, skill in pairs]
    page.table(("Skill", f"Run {before['run']}", f"Run {after['run']}"), rows)
    page.gap()
    for case in record["flipped"]:
        fired = fired_in_turn(case["fired"])
        text = f'"{clipped(case["prompt"])}": expected {case["expected"]}, and {fired} fired'
        page.say(text, indent=2, label=f"now {case['status']}  ", colour=COLOURS[case["status"]])
    if record["flipped"]:
        page.next_step("one flipped case can be chance; `skillgauge watch` tests whether a fall is real.")
    else:
        page.next_step(f"`skillgauge history --show {after['run']}` prints the second run in full.")
    return page


def prune_page(record: PruneRecord) -> Page:
    page = Page()
    verb = "Deleted" if record["deleted"] else "Would delete"
    page.say(
        f"{verb} {counted(record['outputs'], 'task output')}, {record['bytes'] / 1024**2:.1f} MB. Runs and scores stay."
    )
    if record["outputs"] and not record["deleted"]:
        page.next_step("run this without --dry-run to delete them.")
    return page


def _run_row(run: RunRow) -> tuple[str | Cell, ...]:
    started = datetime.fromisoformat(run["started_at"]).astimezone().strftime("%Y-%m-%d %H:%M")
    conclusion = run.get("conclusion")
    result = Cell(conclusion["label"], TONE_COLOURS[conclusion["tone"]]) if conclusion else Cell("unfinished")
    cost = "-" if run["cost_usd"] is None else dollars(run["cost_usd"])
    return str(run["id"]), started, run["command"], result, cost, shown(run["target"])


def _trend(points: list[TrendPoint]) -> str:
    by_setup = groupby(points[-_POINTS_SHOWN:], key=lambda point: (point["model"], point["cli_version"]))
    return " | ".join(
        " -> ".join(map(_figures, alike)) + (f" on {model}" if model else "") for (model, _), alike in by_setup
    )


def _figures(point: Figures | None) -> str:
    """A score is followed by the trigger result that it rests on, which need not be this run's."""
    if point is None:
        return "-"
    if "load_problem" in point:
        return "does not load"
    parts, conclusions = [] if point["score"] is None else [whole(point["score"])], point["conclusions"]
    if (basis := point.get("rests_on")) and basis["is_earlier"]:
        parts.append(f"({basis['passed']}/{basis['measured']} on {basis['model']}, measured earlier)")
    elif point["measured"] is not None:
        parts.append(f"({point['passed']}/{point['measured']}{' of other cases' if point['other_cases'] else ''})")
    elif "trigger" in conclusions:
        parts.append(f"({conclusions['trigger']['label']})")
    elif "score" in conclusions and conclusions["score"]["tone"] == "warn":
        parts.append(f"({conclusions['score']['label']})")
    if benchmark := conclusions.get("benchmark"):
        figure = "" if point["uplift"] is None else f"{100 * point['uplift']:+.0f} "
        parts.append(f"uplift {figure}({benchmark['label']})")
    return " ".join(parts)


def report_page(record: ReportRecord) -> Page:
    page = Page()
    held = f"{counted(record['skills'], 'skill')} and {counted(len(record['runs']), 'run')}"
    page.say(f"Wrote {shown(record['file'])}: {held}", bold=True)
    page.next_step("open it in a browser." if record["runs"] else "`skillgauge evaluate` adds measurements to it.")
    return page
