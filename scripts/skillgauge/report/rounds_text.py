"""The rounds of `tune` and `refine` in the terminal."""

from skillgauge.records.improve import RefineRecord, RefineRound, SearchRecord, TuneRecord
from skillgauge.records.trigger import Tally, measured
from skillgauge.report.page import Page
from skillgauge.report.run_text import add_spending
from skillgauge.stats.signs import FEWEST_WINS
from skillgauge.text.phrases import clipped, command, counted, sentence, shown


def tune_page(record: TuneRecord) -> Page:
    page, check = Page(), record["confirmation"]
    finding = "a better description was confirmed" if record["improved"] else "no reliable improvement"
    if record["status"] != "pass":
        page.verdict(record["status"], f"{record['name']}: {record['ending']}")
    else:
        page.say(f"{record['name']}: {finding}", bold=True)
    if record["rounds"]:
        page.gap()
        rows = [
            (
                str(number or "now"),
                _share(row["training"]),
                _share(row["choosing"]),
                (f"Rejected, {row['rejected']}: " if row["rejected"] else "") + clipped(row["description"], 120),
            )
            for number, row in enumerate(record["rounds"])
        ]
        page.table(("Round", "Training", "Choosing", "Description"), rows)
    page.gap()
    if record["status"] == "pass":
        page.say(f"The search ended because {record['ending']}.")
    if check:
        test = "" if check["p_value"] is None else f" (p = {check['p_value']:.2g}; 0.05 is needed)"
        page.say(
            f"On cases that played no part in the choice, {check['drafted']} of them drafted and model-labelled, the "
            f"original got {_share(check['original'])} and the best proposal {_share(check['candidate'])}: "
            f"{check['gained']} gained, {check['lost']} lost{test}."
        )
    if record["candidate"] and not record["improved"]:
        page.gap(whole=True)
        page.say(record["candidate"], label="Unconfirmed: ")
    _end_with_diff(page, record, _after_no_gain(record), _measure_it(record))
    return page


def _after_no_gain(record: TuneRecord) -> str:
    check = record["confirmation"]
    if record["capped"]:
        return "run this again with a higher --max-cost for more rounds. The saved ones are reused."
    if check and check["original"]["failed"] < FEWEST_WINS:
        return (
            f"the original missed only {check['original']['failed']} of the confirming cases, and proof takes "
            f"{FEWEST_WINS} gains. Add cases like those that fail, or try the proposal by hand."
        )
    if len(record["rounds"]) == 1:
        return "nothing is left to tune on. Add harder cases if the skill still misfires."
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
    if record["notes"]:
        page.heading("Notes given to the critic" + (" and the reviser" if rounds[1:] else ""))
    for note in record["notes"]:
        page.say(clipped(note, 480), indent=2, label="- ")
    for number, row in enumerate(rounds):
        page.heading(f"Round {number}: {row['score'] or '-'}, {_fate(row) if number else 'the original'}")
        if row["changes"]:
            page.say(row["changes"], indent=2)
        if wins := row.get("wins"):
            page.say(
                f"Blind, against the original: won {wins['new']}, lost {wins['old']}, tied {wins['tie']}.", indent=2
            )
        for point in row["feedback"]:
            page.say(f"{sentence(point['problem'])} {point['fix']}", indent=2, label="- ")
    if record["improved"]:
        uncompared = " The skill has no task case that can run, so the revision was not compared blind."
        unchecked = uncompared if record["compared"] is False else ""
        page.gap()
        page.say(f"The score is one critic's opinion, and the best of several reads high.{unchecked}")
    is_done = record["score"] and record["score"] >= record["goal"] and not (feedback and feedback["notes"])
    check = "Read it through." if record["compared"] is None else _measure_it(record)
    _end_with_diff(page, record, "nothing is needed." if is_done else "act on the feedback by hand.", check)
    return page


def _measure_it(record: SearchRecord) -> str:
    return f"Measure it with {command('evaluate', record['target'])}."


def _fate(row: RefineRound) -> str:
    return "kept" if row["kept"] else f"refused: {row['refused']}" if row["refused"] else "no better"


def _share(tally: Tally | None) -> str:
    return f"{tally['passed']}/{measured(tally)}" if tally else "-"


def _end_with_diff(page: Page, record: SearchRecord, otherwise: str, check: str) -> None:
    page.diff(record["diff"])
    add_spending(page, record)
    if record["applied"]:
        page.next_step(f"the change is written. {check}")
    elif record["diff"]:
        page.next_step("run this again with --apply to write the change. The saved rounds are reused.")
    else:
        page.next_step("remove the cause and run this again; it resumes." if record["status"] != "pass" else otherwise)
