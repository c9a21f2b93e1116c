"""Listed, converted and drafted cases in the terminal."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from skillgauge.records.cases import CaseRow, CasesRecord, ConvertRecord, DraftRecord
from skillgauge.records.common import LeftOut, label_of
from skillgauge.records.grouping import grouped
from skillgauge.records.replies import DraftedScene
from skillgauge.report.folding import MOST_LINES
from skillgauge.report.page import Page
from skillgauge.report.run_text import add_running_cost, add_skipped, add_spending
from skillgauge.report.table import Table
from skillgauge.text.phrases import HOW_TO_ADD_CASES, clipped, command, counted, shown


def cases_page(record: CasesRecord) -> Page:
    page, cases = Page(), record["cases"]
    negative = sum(case["should_trigger"] is False for case in cases)
    tasks = [case for case in cases if case["kind"] == "task"]
    triggers = len(cases) - len(tasks)
    kinds = [f"{counted(triggers, 'trigger case' if tasks else 'case')}, {negative} of them negative"]
    parts = [*(kinds if triggers or not tasks else []), *([counted(len(tasks), "task case")] if tasks else [])]
    page.say("; ".join(parts), bold=True)
    by_file = [(file, list(in_file)) for file, in_file in groupby(cases, key=_file_of)]
    if page.shortens(len(cases) + 2 * len(by_file), MOST_LINES - 8):
        _add_counts(page, cases)
    else:
        for file, in_file in by_file:
            rows = [(case["source"].rpartition(":")[2], _expected(case), _asked(case)) for case in in_file]
            page.table(Table((), rows, title=file))
    page.warn(*record["warnings"])
    counts = {"trigger": triggers, "benchmark": len(tasks)}
    commands = [command(name, record["target"]) for name, count in counts.items() if count]
    running = f"{' and '.join(commands)} run{'s' if len(commands) < 2 else ''} them."
    page.next_step(running if cases else f"{HOW_TO_ADD_CASES}.")
    return page


def _add_counts(page: Page, cases: Sequence[CaseRow]) -> None:
    """Count the cases of each skill. Those with the fewest come first, since their results say the least."""
    rows = []
    for name, own in sorted(grouped(cases, _skill_of).items(), key=lambda pair: len(pair[1])):
        kinds = Counter("task" if case["kind"] == "task" else case["should_trigger"] for case in own)
        first, *others = dict.fromkeys(map(_file_of, own))
        files = f"{first} and {len(others)} more" if others else first
        rows.append((name, str(kinds[True]), str(kinds[False]), str(kinds["task"]), files))
    page.table(Table(("Skill", "Should fire", "Should not", "Tasks", "In"), rows))
    flags = Counter(flag for case in cases for flag in case["flags"])
    page.section(*(f"Without {flag}, {counted(count, 'case')} will be skipped." for flag, count in flags.items()))


def _file_of(case: CaseRow) -> str:
    return shown(case["source"].rpartition(":")[0])


def _skill_of(case: CaseRow) -> str:
    return case.get("label") or case["skill"] or "none"


def _expected(case: CaseRow) -> str:
    if case["kind"] == "task":
        from skillgauge.checks.kinds import AS_EXPECTED  # slow to load, and the other pages here do not need it

        is_loose = any(check["text"].startswith(AS_EXPECTED) for check in case["checks"])
        checks = "graded against expected_output" if is_loose else counted(len(case["checks"]), "check")
        return f"{_skill_of(case)}: task {clipped(case['name'] or '', 40)}, {checks}"
    either = " or ".join((_skill_of(case), *case["alternatives"]))
    return either if case["should_trigger"] or case["skill"] is None else f"not {either}"


def _asked(case: CaseRow) -> str:
    parts = [*([counted(len(case["inputs"]), "file")] if case["inputs"] else []), *case["needs"]]
    notes = [f"with {', '.join(parts)}"] if parts else []
    notes += [f"skipped without {' and '.join(case['flags'])}"] if case["flags"] else []
    notes += ["cannot run"] if case["problem"] else []
    return clipped(case["prompt"]) + (f" ({'; '.join(notes)})" if notes else "")


def conversion_page(record: ConvertRecord) -> Page:
    page = Page()
    written = f"{counted(record['cases'], 'case')} in {counted(len(record['files']), 'file')}"
    page.say(f"Wrote {written} under {shown(record['output'])}", bold=True)
    page.table(Table((), [(shown(loss["source"]), loss["what"]) for loss in record["not_carried"]], "Not carried over"))
    page.warn(*record["warnings"])
    page.next_step("read the new files before you remove the old ones, which are unchanged.")
    return page


def _scene_of(case: DraftedScene) -> str:
    parts = ["a history"] if case.get("history") else []
    parts += [file["path"] for file in case.get("files", ())]
    parts += ["a simulated user"] if case.get("user") else []
    return f" (with {', '.join(parts)})" if parts else ""


def draft_page(record: DraftRecord) -> Page:
    page, skills = Page(whole=True), record["skills"]
    counts = [sum(len(skill["triggers"]) for skill in skills), sum(len(skill["tasks"]) for skill in skills)]
    if record["verdict"] == "unmeasured" and not any(counts):
        page.verdict("unmeasured", "no case was drafted")
    else:
        drafted = f"{counted(counts[0], 'trigger case')} and {counted(counts[1], 'task case')}"
        page.say(f"Drafted {drafted}, all model-labelled", bold=True)
    for skill in (skill for skill in skills if skill["files"]):
        rows = [
            ("+ fires" if case["should_trigger"] else "+ silent", case["query"] + _scene_of(case))
            for case in skill["triggers"]
        ]
        rows += [
            ("+ task", f"{clipped(task['prompt'])} ({counted(len(task['assertions']), 'assertion')}){_scene_of(task)}")
            for task in skill["tasks"]
        ]
        page.table(Table((), rows, title=f"{label_of(skill)}: {', '.join(map(shown, skill['files']))}"))
    for skill in skills:
        page.warn(*(f"a draft for {label_of(skill)} was left out: {cause}" for cause in skill.get("left_out", ())))
    failed = [LeftOut(name=label_of(skill), reason=skill["reason"]) for skill in skills if skill["reason"]]
    add_skipped(page, failed, "Not drafted")
    add_spending(page, record)
    add_running_cost(page, record.get("running_cost"))
    measuring = command("evaluate" if counts[0] else "explain", record["target"])
    checking = f"read the drafts and correct any wrong label, then run {measuring}."
    page.next_step(checking if any(counts) else "remove the cause named above and run this again.")
    return page
