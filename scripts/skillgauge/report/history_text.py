"""Past runs in the terminal."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import groupby
from pathlib import Path

from skillgauge.records.common import told_apart
from skillgauge.records.grouping import grouped
from skillgauge.records.history import (
    Figures,
    HistoryCompareRecord,
    HistoryRecord,
    PruneRecord,
    ReportRecord,
    RunRow,
    TrendPoint,
)
from skillgauge.report.page import Page, whole
from skillgauge.report.table import Cell, Row, Table, conclusion_cell, tone_of
from skillgauge.text.host_names import CLAUDE, host_flags, host_of, host_title
from skillgauge.text.phrases import clipped, counted, dollars, fired_in_turn, quoted, shown

_POINTS_SHOWN = 8


def history_page(record: HistoryRecord) -> Page:
    page, runs = Page(whole=True), record["runs"]
    where = f" for {Path(record['target']).name}" if "target" in record else ""
    page.say(f"The last {counted(len(runs), 'run')}{where}" if runs else f"No run is saved{where} yet.", bold=True)
    if not runs:
        page.next_step("`skillgauge evaluate PATH` makes one.")
        return page
    page.table(runs_table(runs, {}))
    page.gap()
    for run in runs:
        if (conclusion := run.get("conclusion")) and conclusion["reason"]:
            state = "has no verdict" if run["no_verdict"] else f"is {conclusion['label']}"
            page.say(f"Run {run['id']} {state}: {conclusion['reason']}.")
    if skills := [skill for skill in record["skills"] if skill["points"][1:]]:
        labels = told_apart(record["skills"])
        by_host = ((skill, points) for skill in skills for points in grouped(skill["points"], host_flags).values())
        trends = [(labels[skill["path"]] + host_flags(points[0]), _trend(points)) for skill, points in by_host]
        page.table(Table((), trends, "Trend, oldest first"))
        page.section("95 (9/10) is a score of 95 with 9 of 10 trigger cases right. | marks a new model or version.")
    page.next_step("--show RUN prints one run, and --compare RUN RUN what differs between two.")
    return page


def difference_page(record: HistoryCompareRecord) -> Page:
    page, (before, after) = Page(), record["runs"]
    flipped = counted(len(record["flipped"]), "case")
    page.say(f"Run {before['run']} against run {after['run']}: {flipped} flipped", bold=True)
    is_one_host = host_flags(before) == host_flags(after)
    if not is_one_host:
        first, second = (host_flags(run).strip() or f"--host {CLAUDE}" for run in (before, after))
        page.say(f"One ran with {first} and the other with {second}, so a difference need not be the skill's.")
    for name, then, now in (
        ("The model", before["model"], after["model"]),
        *([(host_title(host_of(after)), before["cli_version"], after["cli_version"])] if is_one_host else []),
        ("The target", before["target"], after["target"]),
    ):
        if then != now:
            page.say(f"{name} changed from {then} to {now}.")
    if before["model"] and before["model"] == after["model"]:
        page.say(f"Both ran on {before['model']}.")
    for run in (run for run in (before, after) if "without" in run):
        page.say(f"Run {run['run']} measured only what {quoted(run['without'])} adds to the skill.")
    if ("without" in before or "without" in after) and not any(
        row["before"] and row["after"] for row in record["skills"]
    ):
        page.say("Such a run can be compared only with one that left out the same part.")
    pairs = [(ref, skill) for skill in record["skills"] if (ref := skill["before"] or skill["after"])]
    labels = told_apart(ref for ref, _ in pairs)
    rows = [(labels[ref["path"]], _figures(skill["before"]), _figures(skill["after"])) for ref, skill in pairs]
    page.table(Table(("Skill", f"Run {before['run']}", f"Run {after['run']}"), rows))
    page.gap()
    for case in record["flipped"]:
        fired = fired_in_turn(case["fired"])
        text = f'"{clipped(case["prompt"])}": expected {case["expected"]}, and {fired} fired'
        page.say(text, indent=2, label=f"now {case['status']}  ", tone=tone_of(case["status"]))
    if record["flipped"] and not (host_flags(before) or host_flags(after)):
        page.next_step("one flipped case can be chance; `skillgauge watch` tests whether a fall is real.")
    else:
        page.next_step(f"`skillgauge history --show {after['run']}` prints the second run in full.")
    return page


def prune_page(record: PruneRecord) -> Page:
    page = Page()
    verb = "Deleted" if record["deleted"] else "Would delete"
    outputs = counted(record["outputs"], "task output")
    page.say(f"{verb} {outputs}, {record['bytes'] / 1024**2:.1f} MB. Runs and scores stay.")
    if record["outputs"] and not record["deleted"]:
        page.next_step("run this without --dry-run to delete them.")
    return page


def runs_table(runs: Sequence[RunRow], summaries: Mapping[int, str]) -> Table:
    """`summaries` are by run id. Only the HTML report has room for them."""
    rows = [_run_row(run, summaries.get(run["id"], "")) for run in runs]
    return Table(("Run", "Started", "Command", "Result", "Cost", "Target"), rows)


def _run_row(run: RunRow, summary: str) -> Row:
    started = datetime.fromisoformat(run["started_at"]).astimezone()
    return (
        Cell(str(run["id"]), ref=("run", run["id"])),
        Cell(f"{started:%Y-%m-%d %H:%M}", ref=("time", run["started_at"])),
        " ".join([run["command"], *(f"--{flag}" for flag in ("without", "real") if flag in run)]) + host_flags(run),
        replace(conclusion_cell(run["conclusion"]), note=summary) if "conclusion" in run else "unfinished",
        "-" if run["cost_usd"] is None else dollars(run["cost_usd"]),
        Cell(shown(run["target"]), ref=("path", run["target"])),
    )


def _trend(points: list[TrendPoint]) -> str:
    by_setup = groupby(points[-_POINTS_SHOWN:], key=lambda point: (point["model"], point["cli_version"]))
    return " | ".join(
        " -> ".join(map(_figures, alike)) + (f" on {model}" if model else "") for (model, _), alike in by_setup
    )


def _figures(point: Figures | None) -> str:
    """Return one step of a trend. A score is followed by the trigger result that it rests on, from whichever run."""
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
