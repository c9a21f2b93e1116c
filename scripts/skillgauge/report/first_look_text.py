"""What `evaluate --quick` saw, and when to suggest it."""

from skillgauge.records.grouping import grouped
from skillgauge.records.score import EvaluateRecord, FirstLook
from skillgauge.report.page import Page
from skillgauge.report.run_text import add_skipped
from skillgauge.report.trigger_text import describe_other_work
from skillgauge.text.phrases import NO_POSITIVE_CASE, clipped, command, counted, fired_in_turn, listed, shown

_MOST_DETAILED = 3
_NO_VERDICT = (
    "A model wrote and labelled these prompts, and each ran once. So check a miss before you act on it. None of this "
    "counts in a score."
)


def first_look_headline(look: FirstLook) -> str:
    statuses = [case["status"] for case in look["cases"] if case["status"] != "unmeasured"]
    if not statuses:
        return "no drafted prompt ran"
    return f"first look: {statuses.count('pass')} of {counted(len(statuses), 'drafted prompt')} went as expected"


def add_first_look(page: Page, look: FirstLook) -> None:
    ran = [case for case in look["cases"] if case["status"] != "unmeasured"]
    if ran:
        page.heading("First look")
        page.say(_NO_VERDICT, indent=2)
    by_skill = grouped(ran, lambda case: case["expected"].removeprefix("not "))
    if right := [name for name, cases in by_skill.items() if all(case["status"] == "pass" for case in cases)]:
        page.say(f"All went as expected for {listed(right, len(right) if page.shows_all else 8)}.", indent=2)
    misses = sum(case["status"] == "fail" for case in ran)
    for case in (case for case in ran if case["status"] == "fail" or page.shows_all):
        page.say(f'"{clipped(case["prompt"])}"', indent=2, label="- " if case["status"] == "fail" else "+ ")
        page.say(f"expected {case['expected']}; {fired_in_turn(case['fired'])} fired", indent=4)
        instead = next((trial["instead"] for trial in case["trials"] if "instead" in trial), None)
        if instead and not page.shortens(misses, _MOST_DETAILED):
            page.say(describe_other_work(instead), indent=4)
    add_skipped(page, [{"name": f'"{clipped(row["prompt"], 40)}"', "reason": row["reason"]} for row in look["skipped"]])
    if files := look["files"]:
        page.section(f"The prompts are saved in {listed(list(map(shown, files)), 2)}.")


def first_look_step(record: EvaluateRecord) -> str:
    """Return the step that leads to a first look, or on from one. It is "" where there are cases."""
    path = record["target"]
    if (look := record.get("first_look")) is None:
        lacks_cases = not record["trigger"] and any(gap["reason"] == NO_POSITIVE_CASE for gap in record["not_measured"])
        drafts = f"{command('evaluate --quick', path)} drafts three cases a skill and tries them, and writes nothing."
        return drafts if lacks_cases and "change" not in record else ""
    if not any(case["status"] != "unmeasured" for case in look["cases"]):
        return ""
    if look["files"]:
        return f"{command('evaluate', path)} measures the saved cases in full. Correct any wrong label first."
    return f"{command('cases draft', path)} writes enough cases for a verdict. To keep just these, add --save."
