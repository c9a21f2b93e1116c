"""A trigger run in the terminal."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import cast

from skillgauge.records.common import LeftSkill, RunRecord, model_name
from skillgauge.records.conclusions import NOT_MEASURED, has_rates, run_conclusion, trigger_conclusion
from skillgauge.records.score import DroppedDescriptions
from skillgauge.records.trigger import (
    MatrixCell,
    OtherWork,
    Rate,
    SkippedTriggerRow,
    TriggerCaseRow,
    TriggerRecord,
    TriggerResults,
    measured,
)
from skillgauge.report.models_table import add_models
from skillgauge.report.omissions import MEASURE_THE_REST, add_dropped, add_omissions
from skillgauge.report.page import COLOURS, TONE_COLOURS, Cell, Page, whole
from skillgauge.report.run_text import spending
from skillgauge.text.phrases import clipped, command, counted, fired_in_turn, listed, shown

_GRID_COLUMNS = 12


def trigger_headline(record: TriggerResults, left: Sequence[LeftSkill] = ()) -> str:
    if models := cast(TriggerRecord, record).get("models"):
        return ". ".join(f"{model_name(one)}: {trigger_headline(one)}" for one in models)
    summary = record["summary"]
    total = measured(summary)
    if not total:
        return f"none of {counted(summary['cases'] + summary['skipped'], 'trigger case')} was measured"
    if left:
        right = f"{summary['passed']} of {counted(total, 'trigger case')} right"
        return f"{right}; the cap left {len(left)} of {counted(len(record['skills']), 'skill')} not measured"
    caveats = f", {summary['unmeasured']} unmeasured" if summary["unmeasured"] else ""
    caveats += f", {summary['skipped']} skipped" if summary["skipped"] else ""
    share = whole(100 * summary["passed"] / total)
    if short := [row["name"] for row in record["skills"] if row["status"] == "unmeasured"]:
        caveats += f"; too little was measured of {listed(short)}"
    if provisional := [row["name"] for row in record["skills"] if row.get("provisional")]:
        caveats += f"; provisional for {listed(provisional)}"
    return f"{summary['passed']} of {counted(total, 'trigger case')} right ({share}%){caveats}"


def trigger_page(record: TriggerRecord) -> Page:
    page = Page()
    failing = [row["name"] for row in record["skills"] if row["status"] == "fail" or row["load_problem"]]
    blame = (
        f"; {listed(failing)} {'fails' if len(failing) == 1 else 'fail'}"
        if failing and record["verdict"] == "fail"
        else ""
    )
    if models := record.get("models"):
        worst = [model_name(one) for one in models if one["verdict"] == "fail"]
        blame = f". It fails on {listed(worst)}" if worst else ""
    page.conclude(run_conclusion(record), trigger_headline(record, record.get("left", ())) + blame)
    if models:
        add_dropped(page, (row for one in models for row in _dropped(one, f" on {model_name(one)}")))
        add_models(page, record)
        add_failures(page, record)
    else:
        add_dropped(page, _dropped(record))
        _add_skills(page, record)
        add_failures(page, record)
        _add_matrix(page, record)
    if late := [case for case in record["cases"] if case.get("late") and case["status"] == "pass"]:
        page.heading("Fired late, in a follow-up trial with more turns and tools")
        for case in late:
            page.say(f'"{clipped(case["prompt"])}": {fired_in_turn(case["fired"])}', indent=2, label="- ")
    is_short = record["verdict"] == "unmeasured"  # then a case that lacks only its repeats may be why
    unmeasured = [case for case in record["cases"] if case["status"] == "unmeasured" or (is_short and case["reason"])]
    _add_by_reason(page, "Not measured", unmeasured)
    add_skipped_and_warnings(page, record)
    add_omissions(page, record)
    add_cost(page, record, record)
    if record["summary"]["failed"]:
        page.next_step("change the descriptions so that they tell the failing prompts apart, then run this again.")
    elif record.get("left"):
        page.next_step(MEASURE_THE_REST)
    elif unmeasured:
        page.next_step("remove the cause and run this again. Finished trials are kept.")
    elif is_short and record["cases"]:
        page.next_step("run the skills with their siblings, since cases that they took before were not repeated.")
    elif models and record["verdict"] == "pass":
        page.next_step(f"{command('score', record['target'])} counts one model's result; name it with --model.")
    else:
        page.next_step(
            "see Skipped above."
            if record["verdict"] != "pass"
            else f"{command('score', record['target'])} gives each score, with the trigger result that it rests on."
        )
    return page


def _dropped(record: TriggerResults, where: str = "") -> Iterator[DroppedDescriptions]:
    for group in dict.fromkeys(row["group"] for row in record["skills"] if row["listing"] == "dropped"):
        rows = [row for row in record["skills"] if row["group"] == group and row["listing"] != "unlisted"]
        names = [row["name"] for row in rows if row["listing"] == "dropped"]
        yield {"group": group + where, "skills": names, "of": len(rows), "measured": True}


def describe_failure(case: TriggerCaseRow) -> str:
    wrong = sum(not trial["right"] for trial in case["trials"])
    fired = fired_in_turn(case["fired"])
    late = " late" if case.get("late") else ""
    expected = " or ".join((case["expected"], *case.get("alternatives", ())))
    first, *others = case.get("failed_on") or [""]
    on, also = first and f" on {first}", f", and it fails on {listed(others)} too" if others else ""
    trials = f"{wrong} of {counted(len(case['trials']), 'trial')} wrong"
    return f"expected {expected}, but {fired} fired{late}{on} ({trials}){also}"


def describe_other_work(instead: OtherWork) -> str:
    tried = (
        f"tried {listed(list(dict.fromkeys(instead['refused'])))}, which a trial refuses" if instead["refused"] else ""
    )
    ended = "ran out of turns" if instead["ending"] == "turn-limit" else f'answered "{clipped(instead["reply"], 120)}"'
    looked = f"used {listed(list(dict.fromkeys(instead['read'])))}" if "read" in instead else ""
    return f"Instead, the model {', and '.join(filter(None, (looked, tried, ended)))}."


def add_failures(page: Page, record: TriggerResults) -> None:
    failures = [case for case in record["cases"] if case["status"] == "fail"]
    if failures:
        page.heading("Failing prompts")
    for case in failures:
        page.say(f'"{clipped(case["prompt"])}"', indent=2, label="- ")
        for line in case.get("history", [])[-1:]:
            page.say(f'after the {line["role"]} said "{clipped(line["text"])}"', indent=4)
        page.say(f"{describe_failure(case)}; {shown(case['source'])}", indent=4)
        if instead := next((trial["instead"] for trial in case["trials"] if "instead" in trial), None):
            page.say(describe_other_work(instead), indent=4)


def add_skipped_and_warnings(page: Page, record: TriggerResults) -> None:
    _add_by_reason(page, "Skipped", record["skipped"])
    for warning in record["warnings"]:
        page.warn(warning)


def add_cost(page: Page, record: RunRecord, triggers: TriggerResults | None) -> None:
    count, reused = (triggers["summary"]["trials"], triggers["summary"]["reused"]) if triggers else (0, 0)
    if not (count or record["cost_usd"]):
        return
    trials = f"{counted(count, 'trial')} ({reused} reused), " if count else ""
    page.gap()
    page.say(f"{trials}{spending(record)}")


def _add_by_reason(page: Page, heading: str, cases: Sequence[SkippedTriggerRow | TriggerCaseRow]) -> None:
    by_reason: dict[str | None, list[str]] = defaultdict(list)
    for case in cases:
        by_reason[case["reason"]].append(case["prompt"])
    if cases:
        page.heading(heading)
    for reason, same in by_reason.items():
        which = f'"{clipped(same[0], 60)}"' if len(same) == 1 else counted(len(same), "case")
        page.say(f"{which}: {reason}", indent=2, label="- ")


def _add_skills(page: Page, record: TriggerResults) -> None:
    rows, untested = list[tuple[str | Cell, ...]](), []
    for row in record["skills"]:
        cases = row["cases"]
        if row["status"] is None:
            untested.append(row["name"])
        elif has_rates(row):
            conclusion = trigger_conclusion(row)
            status = Cell(
                f"{conclusion['label']} {cases['passed']}/{measured(cases)}", TONE_COLOURS[conclusion["tone"]]
            )
            rows.append((row["name"], status, *map(_rate, (row["accuracy"], row["recall"], row["precision"]))))
        elif measured(record["summary"]):
            rows.append((row["name"], Cell(NOT_MEASURED, COLOURS["unmeasured"]), "-", "-", "-"))
    if rows:
        page.gap()
        page.table(("Skill", "Cases", "Accuracy", "Recall", "Precision"), rows)
        page.gap()
        page.say(
            f"A skill needs {record['threshold']:.0%} of its cases and {record['least_recall']:.0%} of its positive "
            "ones, each by majority. The rates count each case's first trial, with a 95% interval from five cases up."
        )
    if untested and rows:
        page.say(f"No positive case ran for {listed(untested)}.")


def _rate(rate: Rate) -> str:
    interval = "" if rate["low"] is None else f" {100 * rate['low']:.0f}-{rate['high']:.0%}"
    return f"{rate['hits']}/{rate['total']}{interval}" if rate["total"] else "-"


def _add_matrix(page: Page, record: TriggerResults) -> None:
    """Draw a grid with numbered columns, or for many skills a line for each expectation."""
    if not record["matrix"]:
        return
    lost = Counter(case["expected"] for case in record["cases"] if case["status"] == "unmeasured")
    cells = record["matrix"] + [
        MatrixCell(expected=name, fired=NOT_MEASURED, status="unmeasured", cases=count) for name, count in lost.items()
    ]
    counts: dict[str, dict[str, MatrixCell]] = defaultdict(dict)
    for cell in sorted(cells, key=lambda cell: (cell["expected"] == "none", cell["expected"].removeprefix("not "))):
        before = counts[cell["expected"]].get(cell["fired"])
        counts[cell["expected"]][cell["fired"]] = {**cell, "cases": cell["cases"] + (before["cases"] if before else 0)}
    fired = sorted({cell["fired"] for cell in cells}, key=lambda name: (name == NOT_MEASURED, name == "none", name))
    page.heading("Expected against fired")
    if len(fired) > _GRID_COLUMNS:
        lines = [
            (name, ", ".join(f"{other} {cell['cases']}" for other, cell in row.items())) for name, row in counts.items()
        ]
        page.table(("Expected", "Fired"), lines)
        return
    keys = {
        name: name if name in ("none", NOT_MEASURED) or sum(map(len, fired)) < 36 else chr(ord("A") + i)
        for i, name in enumerate(fired)
    }
    grid: list[list[str | Cell]] = [
        [name, *(Cell(str(row[one]["cases"]), COLOURS[row[one]["status"]]) if one in row else "." for one in fired)]
        for name, row in counts.items()
    ]
    page.table(("", *keys.values()), grid)
    if legend := [f"{key} {name}" for name, key in keys.items() if key != name]:
        page.say(", ".join(legend), indent=2, label="Fired: ")
