"""An explanation in the terminal: what to change first."""

from collections import Counter
from collections.abc import Iterator, Sequence

from skillgauge.records.common import label_of
from skillgauge.records.conclusions import run_conclusion
from skillgauge.records.explain import (
    Adherence,
    EvidenceRow,
    ExplainedSkill,
    ExplainRecord,
    InstructionRow,
    UntestedCause,
)
from skillgauge.records.grouping import grouped
from skillgauge.report.files_table import files_table, never_read
from skillgauge.report.omissions import measure_the_rest, omissions
from skillgauge.report.page import Page
from skillgauge.report.run_text import add_spending
from skillgauge.report.table import Cell, Table, TextTone
from skillgauge.stats.adherence import State
from skillgauge.text.phrases import clipped, command, counted, listed, sentence

# In the order in which they are shown.
STATE_TONES: dict[State, TextTone] = {
    "stale": "bad",
    "ignored": "bad",
    "redundant": "warn",
    "untested": "plain",
    "effective": "good",
    "unclear": "plain",
}
UNTESTED: dict[UntestedCause, str] = {
    "no occasion": "no case leads here",
    "hindered": "the runs were hindered",
    "overridden": "the user overrode it",
    "unknown": "the runs do not show it",
    "other version": "it is newer than the uses",
    "no run": "no run was judged",
}
_MOST_LISTED = 3


def explain_headline(record: ExplainRecord) -> str:
    skills = record["skills"]
    if len(skills) == 1:
        return f"{label_of(skills[0])}: {_skill_headline(skills[0])}"
    measured = [skill for skill in skills if skill["status"] == "pass"]
    rest = f"; {counted(len(skills) - len(measured), 'skill')} not measured" * (len(measured) < len(skills))
    rows = [row for skill in measured for row in skill["instructions"]]
    return f"{_states(rows)}, in {counted(len(measured), 'skill')}{rest}" if measured else "no skill could be explained"


def _skill_headline(skill: ExplainedSkill) -> str:
    return skill["reason"] or _states(skill["instructions"])


def _states(rows: Sequence[InstructionRow]) -> str:
    counts = Counter(row["state"] for row in rows)
    states = ", ".join(f"{counts[state]} {state}" for state in STATE_TONES if counts[state])
    return f"of {counted(len(rows), 'instruction')}, {states}" if rows else "no instruction can be checked in a run"


def figures(row: InstructionRow, *, is_real: bool) -> str:
    """Return the counts that an instruction's state rests on."""

    def share(arm: Adherence) -> str:
        return f"{arm['followed']} of {arm['applied']}"

    loaded, baseline = row["with_skill"], row["without_skill"]
    if row["untested_because"]:
        return UNTESTED[row["untested_because"]].replace("case leads", "use led" if is_real else "case leads")
    if row["state"] == "stale":
        return f"proved wrong in {loaded['stale']} of {counted(loaded['applied'], 'use' if is_real else 'run')}"
    if is_real:
        return f"followed in {loaded['followed']} of {counted(loaded['applied'], 'use')}"
    return f"followed in {share(loaded)} with the skill" + f", {share(baseline)} without" * bool(baseline["applied"])


def explain_page(record: ExplainRecord) -> Page:
    page, skills = Page(), record["skills"]
    page.conclude(run_conclusion(record), explain_headline(record))
    for skill in sorted(skills, key=lambda skill: not any(_to_change(skill))):
        if len(skills) > 1:
            page.heading(f"{label_of(skill)}: {_skill_headline(skill)}")
        _add_skill(page, skill, is_real=record["real"], is_alone=len(skills) == 1)
    page.warn(*record["warnings"])
    page.section(*omissions(record))
    add_spending(page, record)
    page.next_step(_next_step(record))
    return page


def _add_skill(page: Page, skill: ExplainedSkill, *, is_real: bool, is_alone: bool) -> None:
    was_judged = any(run["loaded"] and not run["reason"] for run in skill["runs"])
    by_state = grouped(skill["instructions"] if was_judged else (), lambda row: row["state"])
    page.gap()
    for same_cause in _to_change(skill):
        _add_finding(page, skill, same_cause, is_real=is_real)
    if not is_alone and page.shortens(1, 0):
        return
    redundant = sorted(by_state.get("redundant", ()), key=lambda row: -row["tokens"])
    tokens = counted(sum(row["tokens"] for row in redundant), "token")
    _add_list(page, f"Redundant: {tokens} on what Claude does without the skill", redundant, is_real=is_real)
    is_counted = skill["files"][0]["runs"] and was_judged and page.shortens(len(skill["files"]), 1)
    page.table(never_read(skill["files"]) if is_counted else files_table(skill["files"]))
    titles: dict[State, str] = {"untested": "Untested", "effective": "Effective", "unclear": "Unclear"}
    for state, title in titles.items():
        _add_list(page, title, by_state.get(state, ()), is_real=is_real)
    page.section(*basis(skill, is_real=is_real))


def _to_change(skill: ExplainedSkill) -> Iterator[list[InstructionRow]]:
    """Yield the stale instructions, those that one event shows to be stale together, and then each ignored one."""

    def cause(row: InstructionRow) -> object:
        return row["evidence"][0]["run"], [proof["event"] for proof in row["evidence"][0]["proof"]][-1]

    yield from grouped((row for row in skill["instructions"] if row["state"] == "stale"), cause).values()
    ignored = (row for row in skill["instructions"] if row["state"] == "ignored")
    yield from (
        [row] for row in sorted(ignored, key=lambda row: row["with_skill"]["followed"] - row["with_skill"]["applied"])
    )


def _add_finding(page: Page, skill: ExplainedSkill, rows: Sequence[InstructionRow], *, is_real: bool) -> None:
    first, *others = rows
    page.say(f"{_place(first)}  {clipped(first['text'])}", label=f"{first['state']:8} ", tone="bad")
    unread = any(file["path"] == first["file"] and not file["read"] for file in skill["files"])
    remarks = [
        figures(first, is_real=is_real),
        *([f"{first['file']} was never read"] if unread else []),
        *([f"the same event concerns {listed(list(map(_place, others)))}"] if others else []),
    ]
    page.say("; ".join(remarks), indent=9)
    page.say(_described(first["evidence"][0]), indent=9)


def _described(evidence: EvidenceRow) -> str:
    proof = evidence["proof"][-1]
    quote = clipped(" ".join(proof["quote"].split()), 120)
    return f'{sentence(clipped(evidence["note"], 200))} In {clipped(evidence["case"], 40)}: "{quote}"'


def _add_list(page: Page, title: str, rows: Sequence[InstructionRow], *, is_real: bool) -> None:
    most = _MOST_LISTED if page.shortens(len(rows), _MOST_LISTED + 1) else len(rows)
    cells = [
        (
            _place(row),
            Cell(clipped(row["text"], 200 if page.shows_all else 60), aside=f"({figures(row, is_real=is_real)})"),
        )
        for row in rows[:most]
    ]
    if rows:
        page.table(Table((), cells, title, f"And {len(rows) - most} more." * (len(rows) > most)))


def _place(row: InstructionRow) -> str:
    return f"{row['file']}:{row['line']}"


def basis(skill: ExplainedSkill, *, is_real: bool) -> Iterator[str]:
    """Yield what the states rest on, and which runs do not count."""
    runs = skill["runs"]
    judged = Counter(run["arm"] for run in runs if not run["reason"])
    if is_real and judged:
        uses = counted(judged.total(), "real use")
        yield f"A model judged {uses}. With no runs to compare, no instruction is effective or redundant."
    elif judged:
        cases = f", on {counted(len(skill['drafted']), 'case')} that a model drafted" if skill["drafted"] else ""
        yield (
            f"A model judged {counted(judged['with_skill'], 'run')} with the skill and {judged['without_skill']} "
            f"without{cases}. Each state is a lead, and no proof."
        )
    for reason, number in Counter(run["reason"] for run in runs if run["reason"]).items():
        yield f"Not judged, {counted(number, 'run')}: {sentence(str(reason))}"
    hindered = [run["hindrances"][0] for run in runs if run["loaded"] and run["hindrances"]]
    for alike in grouped(hindered, lambda hindrance: hindrance["what"]).values():
        remedy = f" The remedy is {alike[0]['remedy']}." if alike[0]["remedy"] else ""
        yield f"In {counted(len(alike), 'run')}, {alike[0]['what']}, so no miss counts there.{remedy}"


def _next_step(record: ExplainRecord) -> str:
    skills = record["skills"]
    faulty = next((skill for skill in skills if any(_to_change(skill))), None)
    untested = (skill for skill in skills for row in skill["instructions"] if row["untested_because"] == "no occasion")
    if record.get("left"):
        return measure_the_rest(record)
    if faulty:
        return f"mend those lines and run this again. {command('report', faulty['path'])} shows each run."
    if record["status"] == "unmeasured":
        return "remove the cause named above and run this again. Finished runs are kept."
    if skill := next(untested, None):
        return f"{command('cases draft --untested', skill['path'])} writes cases that lead to what is untested."
    return f"{command('report', record['target'])} shows the skill's text with each instruction marked."
