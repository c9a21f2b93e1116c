"""The result of `improve` in the terminal."""

from collections.abc import Iterator

from skillgauge.records.improve import ALL_PASS, CandidateRow, ImproveRecord, SearchResult
from skillgauge.report.page import Page
from skillgauge.report.search_text import RESULTS, SEEN_CASES, add_change
from skillgauge.report.table import Cell, Row, Table
from skillgauge.text.phrases import clipped, command, counted, sentence, shown

_TRIMMED: dict[SearchResult, str] = {
    "proven": "proven shorter at no measured loss",
    "unproven": "shorter, but not proven to work as well",
    "no-better": "no better",
}
_MEASURES = {
    "checks": "Pass rates count the cases' checks.",
    "instructions": "The cases have no checks, so pass rates count the original's instructions that were followed.",
    "both": "Pass rates count a case's checks or, where it has none, the original's instructions that were followed.",
}


def improve_headline(record: ImproveRecord) -> str:
    if not (result := record["result"]):
        return f"{record['name']}: {record['ending']}"
    return f"{record['name']}: {(_TRIMMED if record['trim'] else RESULTS)[result]}"


def improve_page(record: ImproveRecord) -> Page:
    page = Page()
    if record["status"] == "pass":
        page.say(improve_headline(record), tone="good" if record["improved"] else "plain", bold=True)
    else:
        page.verdict(record["status"], improve_headline(record))
    page.section(*findings(record))
    page.table(cuts_table(record))
    if not record["trim"]:
        page.table(candidates_table(record))
    check = f"See what it does now with {command('explain', record['path'])}, and the same flags for tools."
    add_change(page, record, otherwise=_after_no_gain(record), check=check)
    return page


def findings(record: ImproveRecord) -> Iterator[str]:
    """Yield what the sealed test found, and what it rests on."""
    tokens, models = record["tokens"], record.get("models")
    for own in models if isinstance(models, list) else [record]:
        yield from _test_sentence(own)
    if tokens["before"] != tokens["after"]:
        change = tokens["after"] - tokens["before"]
        yield f"Tokens: {tokens['before']:,} before and {tokens['after']:,} after ({change:+,})."
    if record["status"] == "pass" and not (record["trim"] and record["sealed"]):
        yield sentence(f"The search ended because {record['ending']}")
    if record["sealed"]:
        yield _MEASURES[record["measure"]]
    if feedback := record["feedback"]:
        yield f"{shown(feedback['file'])} held {counted(feedback['notes'], 'note')} for the editor."
    if drafted := record["split"]["drafted"]:
        yield f"A model drafted {counted(drafted, 'case')} because the skill has too few. Nobody has checked them."
        yield f"They are not added to the skill. `skillgauge report --run {record['run']}` shows them."
    if excused := [case for case in record["cases"] if case["reason"]]:
        yield f"Not counted, {counted(len(excused), 'case')}: {sentence(str(excused[0]['reason']))}"


def _test_sentence(record: ImproveRecord) -> Iterator[str]:
    if test := record["sealed"]:
        drafted = f", {test['drafted']} of them drafted" if test["drafted"] else ""
        bound = f"at worst {_points(test['low'])}, with 90% confidence; proof needs that to be above -10"
        evidence = bound if record["trim"] else f"p = {test['p']:.2g}; 0.05 or less is proof"
        yield (
            f"On {record['model']}, in fresh runs of {test['cases']} cases that the search never saw{drafted}, "
            f"the pass rate changed by {_points(test['mean'])} points ({evidence})."
        )


def cuts_table(record: ImproveRecord) -> Table:
    rows = [
        (Cell(f"{cut['followed']} of {cut['applied']}", "good" if cut["holds"] else "bad"), clipped(cut["text"]))
        for cut in record["cuts"]
    ]
    lacking = sum(not cut["holds"] for cut in record["cuts"])
    note = f"Of these, {lacking} came up in too few runs, or were followed too seldom once cut." if lacking else ""
    return Table(("Still followed", "Instruction that was cut"), rows, note=note)


def candidates_table(record: ImproveRecord) -> Table:
    rows = [_candidate_row(number, row) for number, row in enumerate(record["candidates"], start=1)]
    note = f"Points gained over the original. {SEEN_CASES}"
    return Table(("Round", "Training", "Picking", "Proposal"), rows, note=note)


def _candidate_row(number: int, row: CandidateRow) -> Row:
    gains = ("-" if gain is None else _points(gain) for gain in (row["training"], row["choosing"]))
    fate = (
        f"Rejected, since {row['rejected']}"
        if row["rejected"]
        else "The best candidate"
        if row["is_finalist"]
        else "Kept"
    )
    return str(number), *gains, f"{sentence(clipped(fate, 120))} {clipped(row['edits'][0]['reason'], 100)}"


def _points(change: float) -> str:
    return f"{round(100 * change):+d}"


def _after_no_gain(record: ImproveRecord) -> str:
    if record["trim"]:
        return f"keep the skill as it is. {command('explain', record['path'])} shows what each instruction does."
    if record["ending"] == ALL_PASS:
        return "add task cases that the skill fails, or checks for what you miss in its outputs."
    return f"{command('explain', record['path'])} shows what fails. Check that the cases ask for the right thing."
