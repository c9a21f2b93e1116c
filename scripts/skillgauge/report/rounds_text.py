"""The rounds of `tune` and `refine` in the terminal."""

from collections.abc import Sequence
from pathlib import Path

from skillgauge.records.improve import RefineRecord, RefineRound, SearchRecord, TuneRecord, TuneRound
from skillgauge.records.trigger import share_of
from skillgauge.report.page import Page
from skillgauge.report.run_text import add_spending
from skillgauge.report.search_text import RESULTS, SEEN_CASES, add_change
from skillgauge.report.table import Row, Table
from skillgauge.text.phrases import clipped, command, counted, listed, sentence, shown


def tune_headline(record: TuneRecord) -> str:
    names = listed([skill["name"] for skill in record.get("skills", ())]) or record["name"]
    result = record.get("result") or ("proven" if record["improved"] else "no-better")
    return f"{names}: {RESULTS[result] if record['status'] == 'pass' else record['ending']}"


def tune_page(record: TuneRecord) -> Page:
    page, check = Page(), record["confirmation"]
    if record["status"] != "pass":
        page.verdict(record["status"], tune_headline(record))
    else:
        page.say(tune_headline(record), tone="good" if record["improved"] else "plain", bold=True)
    rows = [
        _tune_row(number, row, [skill["name"] for skill in record.get("skills", ())])
        for number, row in enumerate(record["rounds"])
    ]
    page.table(Table(("Round", "Training", "Picking", "Description"), rows, note=SEEN_CASES))
    page.gap()
    if record["status"] == "pass":
        page.say(f"The search ended because {record['ending']}.")
    if check:
        test = "" if check["p_value"] is None else f" (p = {check['p_value']:.2g}; 0.05 or less is proof)"
        page.say(
            f"In the final test on unseen cases, {check['drafted']} of them drafted and model-labelled, the "
            f"original got {share_of(check['original'])} and the best proposal {share_of(check['candidate'])}: "
            f"{check['gained']} gained, {check['lost']} lost{test}."
        )
    add_change(page, record, otherwise=_after_no_gain(record), check=_measure_it(record))
    return page


def _tune_row(number: int, row: TuneRound, names: Sequence[str]) -> Row:
    shares = (share_of(tally) if tally else "-" for tally in (row["training"], row["choosing"]))
    rejection = f"Rejected, {row['rejected']}: " if row["rejected"] else ""
    texts = list(zip(names, row.get("descriptions", ()), strict=False))
    both = " ".join(f"{name}: {clipped(text, 60)}" for name, text in texts) if len(texts) > 1 else None
    return str(number or "now"), *shares, rejection + (both or clipped(row["description"], 120))


def _after_no_gain(record: TuneRecord) -> str:
    if len(record["rounds"]) == 1:
        return "every case that was tried passes. If the skill still misfires, add cases that show it."
    return "add cases like the failing ones, or check that their labels are right."


def refine_page(record: RefineRecord) -> Page:
    page, rounds = Page(), record["rounds"]
    change = f"{rounds[0]['score']} to {record['score']}" if record["improved"] else f"unchanged at {record['score']}"
    headline = f"{shown(record['file'])}: {f'{change} out of 10; ' if rounds else ''}{record['ending']}"
    if record["status"] == "pass":
        page.say(headline, bold=True)
    else:
        page.verdict(record["status"], headline)
    if feedback := record["feedback"]:
        page.say(f"{shown(feedback['file'])} held {counted(feedback['notes'], 'note')}.")
    readers = "the critic and the reviser" if rounds[1:] else "the critic"
    page.bullets(f"Notes given to {readers}", (clipped(note, 480) for note in record["notes"]))
    for number, row in enumerate(rounds):
        page.heading(f"Round {number}: {row['score'] or '-'}, {_fate(row) if number else 'the original'}")
        if row["changes"]:
            page.say(row["changes"], indent=2)
        if wins := row.get("wins"):
            tally = f"won {wins['new']}, lost {wins['old']}, tied {wins['tie']}"
            page.say(f"Against the original, with a judge that did not know which was which: {tally}.", indent=2)
        for point in row["feedback"]:
            page.say(f"{sentence(point['problem'])} {point['fix']}", indent=2, label="- ")
    if record["improved"]:
        uncompared = " The skill has no task case that can run, so the revision was not tried against the original."
        unchecked = uncompared if record["compared"] is False else ""
        page.section(
            f"The score is one critic's opinion, and the best of several scores tends to be too high.{unchecked}"
        )
    is_done = record["score"] and record["score"] >= record["goal"] and not (feedback and feedback["notes"])
    check = "Read it through." if record["compared"] is None else _measure_it(record)
    otherwise = "nothing is needed." if is_done else "act on the feedback by hand."
    if record.get("has_failed_runs"):
        page.warn("This skill has failed runs, and the critic has not seen them.")
        otherwise = f"{command('improve', Path(record['file']).parent)} edits the skill from its failed runs."
        page.section(*([otherwise] if record["diff"] else []))
    _end_with_diff(page, record, otherwise, check)
    return page


def _measure_it(record: SearchRecord) -> str:
    return f"Measure it with {command('evaluate', record['target'])}."


def _fate(row: RefineRound) -> str:
    return "kept" if row["kept"] else f"refused: {row['refused']}" if row["refused"] else "no better"


def _end_with_diff(page: Page, record: SearchRecord, otherwise: str, check: str) -> None:
    page.diff(record["diff"])
    add_spending(page, record)
    if record["applied"]:
        page.next_step(f"the change is written. {check}")
    elif record["diff"]:
        page.next_step("run this again with --apply to write the change. The saved rounds are reused.")
    else:
        page.next_step("remove the cause and run this again; it resumes." if record["status"] != "pass" else otherwise)
