"""An explanation in the terminal: what to change first."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from skillgauge.records.common import label_of
from skillgauge.records.conclusions import lacks_only_unpicked, run_conclusion
from skillgauge.records.explain import (
    Adherence,
    EvidenceRow,
    ExplainedSkill,
    ExplainRecord,
    InstructionRow,
    UntestedCause,
)
from skillgauge.records.grouping import grouped
from skillgauge.report.files_table import files_table, never_read, unread_files
from skillgauge.report.omissions import measure_the_rest, omissions
from skillgauge.report.page import Page
from skillgauge.report.rerun_text import whole_run_step
from skillgauge.report.run_text import add_spending
from skillgauge.report.table import Cell, Table, TextTone
from skillgauge.stats.adherence import State
from skillgauge.text.host_names import CLAUDE, host_of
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
    "hindered": "the test set-up got in the way",
    "overridden": "the user overrode it",
    "unknown": "the runs do not show it",
    "other version": "it was written after these uses",
    "no run": "no run was judged",
}
_MOST_LISTED, _MOST_FINDINGS = 3, 5
_CHECKS_ARE_NOT_GRADED = (
    "This judges the instructions that the skill has, and not the tasks' own checks. A task may fail for a "
    "missing instruction: `benchmark` shows that, and `improve` mends it."
)
_LOST_RUNS = re.compile(r"^\d+ of \d+ runs were not judged: ")


def explain_headline(record: ExplainRecord) -> str:
    skills = record["skills"]
    if len(skills) == 1:
        return f"{label_of(skills[0])}: {skill_headline(skills[0])}"
    measured = [skill for skill in skills if skill["status"] == "pass"]
    rest = f"; {counted(len(skills) - len(measured), 'skill')} not measured" if len(measured) < len(skills) else ""
    rows = [row for skill in measured for row in skill["instructions"]]
    if rest and not rows:
        return "no skill could be explained"
    return f"{_states(rows)}, in {counted(len(measured), 'skill')}{rest}"


def skill_headline(skill: ExplainedSkill) -> str:
    return skill["reason"] or _states(skill["instructions"])


def _word(state: State) -> str:
    return "wrong" if state == "stale" else state


def _states(rows: Sequence[InstructionRow]) -> str:
    counts = Counter(row["state"] for row in rows)
    states = ", ".join(f"{counts[state]} {_word(state)}" for state in STATE_TONES if counts[state])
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
    without = f", {share(baseline)} without" if baseline["applied"] else ""
    return f"followed in {share(loaded)} with the skill{without}"


def explain_page(record: ExplainRecord) -> Page:
    page, skills = Page(), record["skills"]
    page.conclude(run_conclusion(record), explain_headline(record))
    skills = sorted(skills, key=lambda skill: not any(to_change(skill)))
    if page.shortens(len(skills), 1):
        _add_briefly(page, skills, is_real=record["real"])
    else:
        for skill in skills:
            if len(skills) > 1:
                page.heading(f"{label_of(skill)}: {skill_headline(skill)}")
            _add_skill(page, skill, is_real=record["real"])
    page.warn(*record["warnings"])
    if not record["real"] and record["status"] == "pass" and not any(any(to_change(skill)) for skill in skills):
        page.section(_CHECKS_ARE_NOT_GRADED)
    page.section(*omissions(record))
    add_spending(page, record)
    page.next_step(_next_step(record))
    return page


def _add_briefly(page: Page, skills: Sequence[ExplainedSkill], *, is_real: bool) -> None:
    """Add what to change in each of several skills. Skills that were not measured for one reason share a line."""
    noun = "use" if is_real else "run"
    failed = [skill for skill in skills if skill["reason"] and not (any(to_change(skill)) or any(_waste(skill, noun)))]
    for skill in skills:
        if skill not in failed:
            page.heading(f"{label_of(skill)}: {skill_headline(skill)}")
            _add_findings(page, skill, _MOST_LISTED, is_real=is_real)
            for line in _waste(skill, noun):
                page.say(line)
    page.gap()
    for reason, alike in grouped(failed, lambda skill: _LOST_RUNS.sub("", str(skill["reason"]))).items():
        page.say(f"{listed(list(map(label_of, alike)))}: {reason}")


def _waste(skill: ExplainedSkill, noun: str) -> Iterator[str]:
    if tokens := sum(row["tokens"] for row in skill["instructions"] if row["state"] == "redundant"):
        yield f"Redundant: {counted(tokens, 'token')} on what the model does without the skill."
    if unread := unread_files(skill["files"]):
        yield f"Never read, in {counted(unread[0]['runs'], noun)}: {listed([file['path'] for file in unread])}."


def _add_skill(page: Page, skill: ExplainedSkill, *, is_real: bool) -> None:
    was_judged = any(run["loaded"] and not run["reason"] for run in skill["runs"])
    by_state = grouped(skill["instructions"] if was_judged else (), lambda row: row["state"])
    page.gap()
    _add_findings(page, skill, _MOST_FINDINGS, is_real=is_real)
    redundant = sorted(by_state.get("redundant", ()), key=lambda row: -row["tokens"])
    tokens = counted(sum(row["tokens"] for row in redundant), "token")
    _add_list(page, f"Redundant: {tokens} on what the model does without the skill", redundant, is_real=is_real)
    files, noun = skill["files"], "use" if is_real else "run"
    page.table(never_read(files, noun) if was_judged and page.shortens(len(files), 0) else files_table(files, noun))
    why = "mostly followed, or missed only once" if is_real else "too few cases, or too small a difference"
    titles: dict[State, str] = {
        "untested": "Untested",
        "effective": "Effective: followed far more often with the skill",
        "unclear": f"Unclear: {why}",
    }
    by_state.get("unclear", []).sort(key=_most_missed_first)
    for state, title in titles.items():
        _add_list(page, title, by_state.get(state, ()), is_real=is_real)
    page.section(*basis(skill, is_real=is_real))


def to_change(skill: ExplainedSkill) -> Iterator[list[InstructionRow]]:
    """Yield the stale instructions and then the ignored ones, grouped by cause.

    Stale ones share a cause if one event proves them wrong. Ignored ones do if they are in a file that no run read.
    """

    def event(row: InstructionRow) -> object:
        return row["evidence"][0]["run"], row["evidence"][0]["proof"][-1]["event"]

    yield from grouped((row for row in skill["instructions"] if row["state"] == "stale"), event).values()
    ignored = sorted((row for row in skill["instructions"] if row["state"] == "ignored"), key=_most_missed_first)
    yield from grouped(ignored, lambda row: row["file"] if _is_unread(row, skill) else row["id"]).values()


def _most_missed_first(row: InstructionRow) -> int:
    return row["with_skill"]["followed"] - row["with_skill"]["applied"]


def _is_unread(row: InstructionRow, skill: ExplainedSkill) -> bool:
    return any(file["path"] == row["file"] and not file["read"] for file in skill["files"])


def _add_findings(page: Page, skill: ExplainedSkill, most: int, *, is_real: bool) -> None:
    findings = list(to_change(skill))
    shown = findings[:most] if page.shortens(len(findings), most + 1) else findings
    for same_cause in shown:
        _add_finding(page, skill, same_cause, is_real=is_real)
    if rest := [_place(row) for rows in findings[len(shown) :] for row in rows]:
        page.say(f"Also to mend: {listed(rest)}.")


def _add_finding(page: Page, skill: ExplainedSkill, rows: Sequence[InstructionRow], *, is_real: bool) -> None:
    first, *others = rows
    page.say(f"{_place(first)}  {clipped(first['text'])}", label=f"{_word(first['state']):8} ", tone="bad")
    remarks = [
        figures(first, is_real=is_real),
        *([f"{first['file']} was never read"] if _is_unread(first, skill) else []),
        *([f"the same goes for {listed(list(map(_place, others)))}"] if others else []),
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
        page.table(Table((), cells, title, f"And {len(rows) - most} more." if len(rows) > most else ""))


def _place(row: InstructionRow) -> str:
    return f"{row['file']}:{row['line']}"


def basis(skill: ExplainedSkill, *, is_real: bool) -> Iterator[str]:
    """Yield what the states rest on, and which runs do not count."""
    runs = skill["runs"]
    judged = Counter(run["arm"] for run in runs if not run["reason"])
    if is_real and judged:
        uses = counted(judged.total(), "real use")
        yield f"A model judged {uses}. It takes runs without the skill to call an instruction effective or redundant."
    elif judged["with_skill"]:
        cases = f", on {counted(len(skill['drafted']), 'case')} that a model drafted" if skill["drafted"] else ""
        yield (
            f"A model judged {counted(judged['with_skill'], 'run')} with the skill and {judged['without_skill']} "
            f"without{cases}. Check each finding before you act on it."
        )
    for reason, number in Counter(run["reason"] for run in runs if run["reason"]).items():
        if str(reason) not in (skill["reason"] or ""):
            yield f"Not judged, {counted(number, 'run')}: {sentence(str(reason))}"
    hindered = [run["hindrances"][0] for run in runs if run["loaded"] and run["hindrances"]]
    for alike in grouped(hindered, lambda hindrance: hindrance["what"]).values():
        remedy = f" The remedy is {alike[0]['remedy']}." if alike[0]["remedy"] else ""
        yield f"In {counted(len(alike), 'run')}, {alike[0]['what']}, so no instruction counts as ignored there.{remedy}"


def _next_step(record: ExplainRecord) -> str:
    skills = record["skills"]
    faulty = next((skill for skill in skills if any(to_change(skill))), None)
    untested = (skill for skill in skills for row in skill["instructions"] if row["untested_because"] == "no occasion")
    if record.get("left"):
        return measure_the_rest(record)
    if faulty and host_of(record) != CLAUDE:  # `improve` runs only on Claude Code
        return "mend those lines, then run this again."
    if faulty:
        flags = re.findall(r"--(?:allow-tools \w+|force-skill|trust)", " ".join(record.get("trial_flags", {}).values()))
        improving = command(" ".join(["improve", *flags]), faulty["path"])
        return f"mend those lines, or have {improving} propose edits and test them."
    if lacks_only_unpicked(record):
        return whole_run_step(record)
    if record["status"] == "unmeasured":
        return "remove the cause named above and run this again. Finished runs are kept."
    if skill := next(untested, None):
        return f"{command('cases draft --untested', skill['path'])} writes cases that lead to what is untested."
    return f"{command('report', record['target'])} shows the skill's text with each instruction marked."
