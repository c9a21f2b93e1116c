"""A blind comparison in the terminal."""

from skillgauge.records.compare import Analysis, CompareRecord, PairRow
from skillgauge.records.conclusions import lacks_only_unpicked, run_conclusion
from skillgauge.report.arms import VERSION_LABELS, arms_table
from skillgauge.report.benchmark_text import add_notes
from skillgauge.report.omissions import measure_the_rest, omissions
from skillgauge.report.page import Page
from skillgauge.report.rerun_text import whole_run_step
from skillgauge.report.run_text import add_skipped, add_spending
from skillgauge.report.table import Cell, Row, Table, TextTone
from skillgauge.text.phrases import clipped

_MEANINGS = {
    "old": "the old version is better",
    "new": "the new version is better",
    "leans-old": "the old version looks better, but it is not proven",
    "leans-new": "the new version looks better, but it is not proven",
    "inconclusive": "neither version is shown to be better",
}
_WINNER_TONES: dict[str, TextTone] = {"old": "bad", "new": "good", "tie": "plain"}
_MORE_PROMPTS = "proof takes at least six clear wins. Choose a larger set of prompts first, then compare once."
_NEXT_STEPS = {
    "old": "keep the old version, or revise the new one and compare again.",
    "new": "ship it.",
    "leans-old": "hold the change back and read the outputs; --export DIR writes them out.",
    "leans-new": _MORE_PROMPTS,
    "inconclusive": _MORE_PROMPTS,
}


def compare_headline(record: CompareRecord) -> str:
    wins = record["wins"]
    test = "" if record["p_value"] is None else f", p = {record['p_value']:.2g}"
    unmeasured = f", {wins['unmeasured']} unmeasured" if wins["unmeasured"] else ""
    tally = f"old won {wins['old']}, new won {wins['new']}, {wins['tie']} tied{unmeasured}{test}"
    if record["status"] == "unmeasured":
        return f"{run_conclusion(record)['reason'] or 'too few prompts were judged for a verdict'} ({tally})"
    return f"{_MEANINGS[record['verdict']]} ({tally})"


def quality_fell_unseen(record: CompareRecord) -> bool:
    """Tell whether the blind judge preferred the old version although the assertions did not."""
    old, new = (record["arms"][side]["pass_rate"]["mean"] for side in ("old", "new"))
    fell = record["status"] != "unmeasured" and record["verdict"] in ("old", "leans-old")
    return fell and old is not None and new is not None and new >= old


def compare_page(record: CompareRecord) -> Page:
    page = Page()
    page.conclude(run_conclusion(record), compare_headline(record))
    if quality_fell_unseen(record):
        old, new = (f"{record['arms'][side]['passed']}/{record['arms'][side]['checked']}" for side in ("old", "new"))
        how = "tie" if old == new else "do not favour the old version"
        page.say(f"The assertions {how} (old {old}, new {new}) while quality fell: they miss what got worse.")
    if record["cases"]:
        page.table(Table(("Prompt", "Old", "New", "Gap", "Winner"), [_row(case) for case in record["cases"]]))
        page.table(arms_table(record["arms"], VERSION_LABELS))
    add_notes(page, record["notes"], record["cases"])
    add_skipped(page, record["skipped"])
    if record["analysis"]:
        _add_analysis(page, record["analysis"])
    page.section(*omissions(record))
    add_spending(page, record)
    page.say(
        f"Scores are out of 10. The judge saw each pair in both orders, and this is the mean. Seed {record['seed']}."
    )
    if record["status"] == "unmeasured" and "least_cap_usd" in record:
        page.next_step(measure_the_rest(record))
    elif record["status"] == "unmeasured" and lacks_only_unpicked(record):
        page.next_step(whole_run_step(record))
    elif record["status"] == "unmeasured":
        page.next_step("remove the cause named above and run this again.")
    elif all(case["winner"] and case["scores"]["old"] is None for case in record["cases"]):
        page.next_step("every output was the same, so check that OLD and NEW differ and that the skill loaded.")
    else:
        page.next_step(_NEXT_STEPS[record["verdict"]])
    return page


def _row(case: PairRow) -> Row:
    old, new = case["scores"]["old"], case["scores"]["new"]
    if old is None or new is None or case["winner"] is None:
        return clipped(case["name"], 36), "-", "-", "-", "tie: the same output" if case["winner"] else "unmeasured"
    disagree = ": it depends on which is shown first" if len({order["winner"] for order in case["orders"]}) > 1 else ""
    winner = Cell(case["winner"] + disagree, _WINNER_TONES[case["winner"]])
    return clipped(case["name"], 36), f"{old:.1f}", f"{new:.1f}", f"{new - old:+.1f}", winner


def _add_analysis(page: Page, analysis: Analysis) -> None:
    page.heading("What made the difference, in the analyzer's opinion")
    if analysis["reason"]:
        page.say(f"Not analysed: {analysis['reason']}", indent=2)
        return
    if analysis["instruction"]:
        page.say(f'"{analysis["instruction"]}"', indent=2)
    page.say(analysis["explanation"], indent=2)
    for number, suggestion in enumerate(analysis["suggestions"], start=1):
        page.say(f"({suggestion['priority']}) {suggestion['suggestion']}", indent=2, label=f"{number}. ")
