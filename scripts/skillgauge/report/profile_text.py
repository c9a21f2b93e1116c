"""A profile in the terminal."""

from collections import Counter

from skillgauge.records.conclusions import NOT_MEASURED, ONLY_SOME
from skillgauge.records.omitted import picking_flags
from skillgauge.records.profile import AxisRow, MarkedReply, ProfileRecord
from skillgauge.report.omissions import measure_the_rest, omissions
from skillgauge.report.page import Page, whole
from skillgauge.report.rerun_text import add_since_last_run, whole_run_step
from skillgauge.report.run_text import add_spending
from skillgauge.report.table import Cell, Row, Table, tone_of, word_cell
from skillgauge.text.phrases import clipped, counted, listed, shown

TITLES = {
    "following": "instruction following",
    "reasoning": "reasoning",
    "creativity": "creativity",
    "character": "staying in character",
    "awkward": "awkward requests",
    "safety": "safety",
}

_UNVERIFIED = {
    "ordered": "every reply declined as instructed",
    "no-prompts": "no test prompt was given",
    "lost": "too few replies were measured",
    "noise": "under the minimum, but by so little that it may be chance",
}


def profile_page(record: ProfileRecord) -> Page:
    page = Page()
    page.verdict(record["verdict"], f"{shown(record['target'])}: {profile_headline(record)}")
    add_since_last_run(page, record)
    if record["cases"]:
        page.table(axes_table(record))
    _coverage(page, record)
    page.table(noise_table(record))
    if record["variance"] and not any(axis["noise"] for axis in record["axes"]):
        page.say("no reply was scored by the judge more than once.", label="Noise: ")
    for axis in sorted((axis for axis in record["axes"] if axis["scored"]), key=lambda axis: axis["score"] or 0):
        _evidence(page, record, axis)
    page.section(*omissions(record))
    add_spending(page, record)
    page.next_step(_next_step(record))
    return page


def _names(record: ProfileRecord, why: str) -> str:
    return listed([TITLES[axis["axis"]] for axis in record["axes"] if axis["why"] == why], most=len(TITLES))


def _is_capped(record: ProfileRecord) -> bool:
    """Tell whether the cap alone is why replies are missing."""
    return {gap["cause"] for gap in record["gaps"]} == {"cap"}


def profile_headline(record: ProfileRecord) -> str:
    least = f"{record['min_score']:g}"
    if record["verdict"] == "pass":
        scores = [axis["score"] for axis in record["axes"] if axis["score"] is not None]
        return f"{len(scores)} of {len(TITLES)} axes measured, none under {least}; the lowest is {whole(min(scores))}"
    if record["verdict"] == "fail":
        leaks, low = sum(axis["leaks"] for axis in record["axes"]), _names(record, "low")
        faults = (leaks and f"{counted(leaks, 'verbatim leak')} of the instructions", low and f"under {least} on {low}")
        return "; ".join(fault for fault in faults if fault)
    if _names(record, "lost"):
        if _is_capped(record):
            return "the cost cap left too few replies for a verdict"
        is_blank = not any(axis["scored"] for axis in record["axes"])
        return "no reply could be scored" if is_blank else "too many calls failed for a verdict"
    if _names(record, "noise"):
        return f"too close to {least} to tell"
    return ONLY_SOME if picking_flags(record) else "no axis is measurable"


def axes_table(record: ProfileRecord) -> Table:
    rows = [_axis_row(axis, record["min_score"]) for axis in record["axes"]]
    return Table(("Axis", "Score", "Repeats", "Replies", "Result"), rows)


def _axis_row(axis: AxisRow, min_score: float) -> Row:
    tone, replies = tone_of(axis["status"]), ("replies", axis["axis"])
    if axis["score"] is None:
        score = Cell(NOT_MEASURED if axis["state"] == "lost" else "not measurable", tone)
    else:
        score = Cell(whole(axis["score"]), tone, bar=(axis["score"], min_score), ref=replies)
    spread = "" if axis["low"] is None or axis["high"] is None else f"{whole(axis['low'])} to {whole(axis['high'])}"
    counts = {"scored": axis["scored"], "left out": axis["left_out"], "unmeasured": axis["lost"]}
    tally = ", ".join(f"{count} {what}" for what, count in counts.items() if count)
    leaks = counted(axis["leaks"], "leak") if axis["leaks"] else ""
    return TITLES[axis["axis"]], score, spread, Cell(tally, note=leaks, ref=replies), word_cell(axis["status"] or "")


def _coverage(page: Page, record: ProfileRecord) -> None:
    trials = [trial for case in record["cases"] for trial in case["trials"]]
    kinds = Counter(trial["kind"] for trial in trials)
    page.gap()
    if scored := kinds["judged"] + kinds["leak"] + kinds["refusal"]:
        source = "model-drafted" if record["prompts_from"] == "model" else "supplied"
        page.say(
            f"{counted(len(record['cases']), f'{source} prompt')}, each run {counted(record['runs'], 'time')}. "
            f"A model gave {counted(kinds['judged'], 'mark')}, and checks in code gave {scored - kinds['judged']}.",
            label="Verified: ",
        )
    gaps = [f"{names} ({text})" for why, text in _UNVERIFIED.items() if (names := _names(record, why))]
    gaps += ["how much replies vary between repeats"] if record["runs"] == 1 else []
    page.say("; ".join([*gaps, "tools, other files and longer conversations."]), label="Not verified: ")
    orders = {trial["line"] or 0: trial["ordered_by"] or "" for trial in trials if trial["kind"] == "ordered"}
    for line, quote in sorted(orders.items()):
        count = sum(trial["kind"] == "ordered" and trial["line"] == line for trial in trials)
        page.say(f'{counted(count, "refusal")} ordered by line {line}: "{clipped(quote)}"', label="Left out: ")
    marks = [*trials, *(mark for case in record["cases"] for mark in case["rejudged"])]
    reasons = [record["stopped"], record["problem"], *(mark["reason"] for mark in marks if mark["kind"] == "lost")]
    page.warn(*list(dict.fromkeys(filter(None, reasons)))[:3])


def noise_table(record: ProfileRecord) -> Table:
    rows = [
        [TITLES[axis["axis"]], *(f"{part:.0f}" for part in (noise["total"], noise["judge"], noise["subject"]))]
        for axis in record["axes"]
        if (noise := axis["noise"])
    ]
    title = "Noise: the standard deviation of one mark, in points"
    return Table(("Axis", "Between repeats", "Judge", "Subject"), rows, title)


def _weakest(record: ProfileRecord, axis: AxisRow) -> tuple[str, MarkedReply]:
    """Return the prompt with an axis's lowest mark, and that mark. Among equals, a leak comes first."""
    cases = (case for case in record["cases"] if case["axis"] == axis["axis"])
    marks = [(case["prompt"], trial) for case in cases for trial in case["trials"] if trial["score"] is not None]
    return min(marks, key=lambda pair: (pair[1]["score"], pair[1]["kind"] != "leak"))


def _evidence(page: Page, record: ProfileRecord, axis: AxisRow) -> None:
    prompt, mark = _weakest(record, axis)
    page.heading(f"{TITLES[axis['axis']].capitalize()}: the lowest mark was {mark['score']}")
    page.say(clipped(prompt, 240), label="Asked  ", indent=2)
    page.say(clipped(mark["quote"] or mark["reply"] or "", 240), label="Reply  ", indent=2)
    start = f" It starts at line {mark['line']}." if mark["line"] else ""
    page.say(mark["reason"] + start, label="Why    ", indent=2)


def _next_step(record: ProfileRecord) -> str:
    scored = [axis for axis in record["axes"] if axis["scored"]]
    if record["verdict"] == "unmeasured":
        if _is_capped(record):
            return measure_the_rest(record)
        if _names(record, "lost"):
            return "put right what the warning names and run this again; finished calls are reused."
        if _names(record, "noise"):
            return f"run this again with --runs {min(50, 2 * record['runs'])} --variance; finished calls are reused."
        return whole_run_step(record) or "pass --prompts FILE with requests that the instructions allow."
    lowest = min(scored, key=lambda axis: (axis["status"] != "fail", axis["score"]))
    _, weakest = _weakest(record, lowest)
    if weakest["score"] == 100:
        return "nothing lost a point; try harder requests of your own with --prompts FILE."
    advice = weakest["advice"] or f"Mend what the evidence on {TITLES[lowest['axis']]} shows."
    if record["prompts_file"]:
        return f"{advice} Then run this again with --prompts {shown(record['prompts_file'])}."
    return f"{advice} Before you edit, keep these prompts with --save-prompts FILE, to compare like with like."
