"""A trigger run in the terminal."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal, cast

from skillgauge.records.common import LeftSkill, RunLog, model_name
from skillgauge.records.conclusions import NOT_MEASURED, has_rates, outdated, run_conclusion, trigger_conclusion
from skillgauge.records.grouping import grouped
from skillgauge.records.omitted import picking_flags
from skillgauge.records.saved import is_partial, tried_in
from skillgauge.records.score import DroppedDescriptions
from skillgauge.records.trigger import (
    MatrixCell,
    OtherWork,
    SkippedTriggerRow,
    TriggerCaseRow,
    TriggerRecord,
    TriggerResults,
    TriggerSkillRow,
    measured,
    share_of,
)
from skillgauge.report.models_table import add_models
from skillgauge.report.omissions import add_dropped, measure_the_rest, omissions
from skillgauge.report.page import Page, whole
from skillgauge.report.rerun_text import add_since_last_run, miss_step, tuning_step, whole_run_step
from skillgauge.report.run_text import spending
from skillgauge.report.table import Cell, Row, Table, conclusion_cell, tone_of
from skillgauge.text.host_names import CLAUDE, host_flags, host_of, joins_hosts
from skillgauge.text.phrases import NOT_TRIED_ON_SIBLINGS, clipped, command, counted, fired_in_turn, listed, shown

_GRID_COLUMNS = 12


def trigger_headline(record: TriggerResults, left: Sequence[LeftSkill] = ()) -> str:
    if models := cast(TriggerRecord, record).get("models"):
        return ". ".join(f"{model_name(own)}: {trigger_headline(own)}" for own in models)
    summary = record["summary"]
    total = measured(summary)
    if not total:
        return f"none of {counted(summary['cases'] + summary['skipped'], 'trigger case')} was measured"
    if "prompt" in tried_in(record):
        case = record["cases"][0]
        if case["status"] == "fail":
            return describe_failure(case)
        right = f"{sum(trial['right'] for trial in case['trials'])} of {counted(len(case['trials']), 'trial')} right"
        return f"expected {case['expected']}, and {fired_in_turn(case['fired'])} fired ({right})"
    if left:
        right = f"{summary['passed']} of {counted(total, 'trigger case')} right"
        return f"{right}; the cap left {len(left)} of {counted(len(record['skills']), 'skill')} not measured"
    caveats = f", {summary['unmeasured']} unmeasured" if summary["unmeasured"] else ""
    caveats += f", {summary['skipped']} skipped" if summary["skipped"] else ""
    share = whole(100 * summary["passed"] / total)
    if flags := picking_flags(record):
        caveats += f", of those picked by {listed(flags)}"
    elif short := [row["name"] for row in record["skills"] if row["status"] == "unmeasured"]:
        caveats += f"; too little was measured of {listed(short)}"
    if not flags and (provisional := [row["name"] for row in record["skills"] if row["provisional"]]):
        caveats += f"; {listed(provisional)} {NOT_TRIED_ON_SIBLINGS}"
    caveats += ", with the tried description" if "description" in tried_in(record) else ""
    return f"{summary['passed']} of {counted(total, 'trigger case')} right ({share}%){caveats}"


def trigger_page(record: TriggerRecord) -> Page:
    page = Page()
    page.conclude(run_conclusion(record), trigger_headline(record, record.get("left", ())) + _blame(record))
    add_since_last_run(page, record)
    if "models" in record:
        for own in record["models"]:
            add_dropped(page, _dropped(own, f" on {model_name(own)}"), own)
        add_models(page, record)
        add_failures(page, record)
    else:
        add_dropped(page, _dropped(record), record)
        if not picking_flags(record):  # rates on picked cases would mislead
            _add_skills(page, record)
        add_failures(page, record)
        if "prompt" not in tried_in(record):
            _add_matrix(page, record)
    late = (case for case in record["cases"] if case.get("late") and case["status"] == "pass")
    prompts = (f'"{clipped(case["prompt"])}": {fired_in_turn(case["fired"])}' for case in late)
    page.bullets("Fired late, in a follow-up trial with more turns and tools", prompts)
    is_short = record["verdict"] == "unmeasured"  # then a case that lacks only its repeats may be why
    unmeasured = [case for case in record["cases"] if case["status"] == "unmeasured" or (is_short and case["reason"])]
    page.bullets("Not measured", _by_reason(unmeasured))
    add_skipped_and_warnings(page, record)
    page.section(*omissions(record))
    add_cost(page, record, record)
    scoring = command("score", record["target"])
    if tried_in(record) and record["verdict"] != "unmeasured":
        page.next_step(_after_a_try(record))
    elif record["summary"]["failed"]:
        on_hosts = (own for own in record.get("models", ()) if own["summary"]["failed"] and joins_hosts(record))
        step = miss_step(next(on_hosts, record), is_partial=is_partial(record))
        page.next_step(step or "run this on the whole plugin or folder, so that the siblings are included.")
    elif record.get("left"):
        page.next_step(measure_the_rest(record))
    elif unmeasured:
        page.next_step("remove the cause and run this again. Finished trials are kept.")
    elif picking_flags(record):
        page.next_step(_after_a_try(record) if tried_in(record) else whole_run_step(record))
    elif is_short and (hosts := ",".join(_hosts_that_skip_a_skill(record))):
        page.next_step(f"{command(f'lint --host {hosts}', record['target'])} looks for why a skill is not listed.")
    elif is_short and record["cases"]:
        page.next_step("run this on the whole plugin or folder. These skills took siblings' prompts before.")
    elif record["verdict"] != "pass":
        page.next_step("the list under Skipped says what those cases need.")
    elif host_of(record) != CLAUDE:
        page.next_step(
            f"{command('report', record['target'])} shows each host's results. Only Claude Code's are scored."
        )
    elif "models" in record:
        page.next_step(f"{scoring} counts one model's result; name it with --model.")
    else:
        page.next_step(f"{scoring} gives each score, with the trigger result that it rests on.")
    return page


def _hosts_that_skip_a_skill(record: TriggerRecord) -> list[str]:
    runs: Sequence[TriggerResults] = record.get("models") or [record]
    hosts = (host_of(run) for run in runs for row in run["skills"] if row["status"] and row["listing"] == "unlisted")
    return [host for host in dict.fromkeys(hosts) if host != CLAUDE]


def _after_a_try(record: TriggerRecord) -> str:
    tried, whole_run = tried_in(record), command(f"trigger{host_flags(record)}", record["target"])
    if host_of(record) != CLAUDE and record["verdict"] == "fail" and tried.keys() & {"path", "saved_in"}:
        return "try another description, with --description and --show-descriptions."
    if "path" in tried and record["verdict"] == "fail":
        return f"try another wording, or have {command('tune', tried['path'])} search for one."
    if "path" in tried:
        return f"put that description in the skill, then run {whole_run} on all the cases."
    case = record["cases"][0]
    if "saved_in" not in tried:
        return "run this again with --save, to keep the prompt as a case."
    if case["status"] == "fail" and case["path"]:
        return tuning_step(case["path"])
    return f"{whole_run} runs it with the other cases."


def _blame(record: TriggerRecord) -> str:
    """Return the end of the headline, which names the models or else the skills that failed."""
    if models := [model_name(own) for own in record.get("models", ()) if own["verdict"] == "fail"]:
        return f". It fails on {listed(models)}"
    failing = [row["name"] for row in record["skills"] if row["status"] == "fail" or row["load_problem"]]
    if failing and record["verdict"] == "fail":
        return f"; {listed(failing)} {'fails' if len(failing) == 1 else 'fail'}"
    return ""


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
    refused = list(dict.fromkeys(instead["refused"]))
    tried = f"tried {listed(refused)}, which a trial refuses" if refused else ""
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
    page.bullets("Skipped", _by_reason(record["skipped"]))
    page.warn(*record["warnings"])


def add_cost(page: Page, record: RunLog, triggers: TriggerResults | None) -> None:
    count, reused = (triggers["summary"]["trials"], triggers["summary"]["reused"]) if triggers else (0, 0)
    trials = f"{counted(count, 'trial')} ({reused} reused), " if count else ""
    if count or record["cost_usd"]:
        page.section(f"{trials}{spending(record)}")


def _by_reason(cases: Sequence[SkippedTriggerRow | TriggerCaseRow]) -> Iterator[str]:
    for reason, alike in grouped(cases, lambda case: case["reason"]).items():
        which = f'"{clipped(alike[0]["prompt"], 60)}"' if len(alike) == 1 else counted(len(alike), "case")
        yield f"{which}: {reason}"


def _add_skills(page: Page, record: TriggerResults) -> None:
    table = rates_table(record, {})
    if table.rows and (measured(record["summary"]) or any(map(has_rates, record["skills"]))):
        page.table(table)
        if untested := [row["name"] for row in record["skills"] if row["status"] is None]:
            page.say(f"No case that should fire {listed(untested)} was run.")


def rates_table(record: TriggerResults, changes: Mapping[str, str | None]) -> Table:
    """`changes` says, by path, which skills have been edited or removed since the run."""
    rows = [_rates_row(row, changes.get(row["path"])) for row in record["skills"] if row["status"]]
    note = (
        f"To pass, a skill needs {record['threshold']:.0%} of its cases right, and {record['least_recall']:.0%} of "
        "those that should fire it. A case is right if most of its trials are. Recall is how often it fired when it "
        "should, and precision how often it was right to fire. Rates count first trials, with a 95% interval."
    )
    return Table(("Skill", "Cases", "Accuracy", "Recall", "Precision"), rows, note=note)


def _rates_row(row: TriggerSkillRow, change: str | None) -> Row:
    cases = conclusion_cell(outdated(trigger_conclusion(row), change))
    if has_rates(row):
        unmeasured = f"+{row['cases']['unmeasured']} unmeasured" if row["cases"]["unmeasured"] else ""
        cases = replace(cases, text=share_of(row["cases"]), note=unmeasured, ref=("cases", row["path"]))
    name = Cell(row["name"], ref=("skill", row["path"]))
    return name, cases, _rate(row, "accuracy"), _rate(row, "recall"), _rate(row, "precision")


def _rate(row: TriggerSkillRow, name: Literal["accuracy", "recall", "precision"]) -> Cell:
    rate = row[name]
    if not (rate["total"] and has_rates(row)):
        return Cell(note="never fired" if name == "precision" and row["recall"]["total"] else NOT_MEASURED)
    interval = "" if rate["low"] is None else f"{100 * rate['low']:.0f}-{rate['high']:.0%}"
    return Cell(f"{rate['hits']}/{rate['total']}", aside=interval, ref=("rate", row["path"], name))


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
    title = "What should fire (rows) and what fired (columns)"
    if len(fired) > _GRID_COLUMNS:
        lines = [
            (name, ", ".join(f"{other} {cell['cases']}" for other, cell in row.items())) for name, row in counts.items()
        ]
        page.table(Table(("Expected", "Fired"), lines, "What should fire and what fired"))
        return
    keys = {
        name: name if name in ("none", NOT_MEASURED) or sum(map(len, fired)) < 36 else chr(ord("A") + column)
        for column, name in enumerate(fired)
    }
    grid: list[Row] = [[expected, *(_count(row.get(name)) for name in fired)] for expected, row in counts.items()]
    page.table(Table(("", *keys.values()), grid, title))
    if legend := [f"{key} {name}" for name, key in keys.items() if key != name]:
        page.say(", ".join(legend), indent=2, label="Fired: ")


def _count(cell: MatrixCell | None) -> Cell:
    return Cell(str(cell["cases"]), tone_of(cell["status"])) if cell else Cell(".")
