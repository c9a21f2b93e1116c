"""Real use, and the cases that are mined from it, in the terminal."""

import shlex
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from skillgauge.records.conclusions import NOT_MEASURED
from skillgauge.records.usage import (
    RETENTION,
    MineRecord,
    MissingSkill,
    Proposal,
    TranscriptsRead,
    UsageRecord,
    UsageRow,
    uses_in,
)
from skillgauge.report.files_table import files_table, unread_files
from skillgauge.report.page import Page
from skillgauge.report.table import Cell, Row, Table
from skillgauge.text.phrases import clipped, command, counted, listed, shown

_MOST_NAMED = 10
_CAUSES = {
    "unknown": "no skill had that name",
    "user-only": "disable-model-invocation forbids the call",
    "built-in": "it is a built-in command",
    "not-approved": "approval was not given",
    "refused": "the user refused it",
    "shell": "its inline shell command was refused",
    "bad-input": "the call was malformed",
    "other": "another error",
}
_KINDS = {
    "miss": "probable misses, which should fire",
    "false-fire": "probable false fires, which should not",
    "kept": "should keep firing",
    "near": "near the description, and should not fire",
}
_DROPPED = {
    "duplicates": "seen before",
    "existing": "already among the cases",
    "contradictory": "seen with both labels",
    "unusable": "not replayable as text",
    "over_limit": "over --limit",
}
_READ_IT = (
    "Credentials, e-mail addresses and home folders are masked, and tool results are left out. Names, code and other "
    "private matter are not, so read the rest before you commit or share it."
)


def usage_headline(record: UsageRecord) -> str:
    summary, days = record["summary"], record["transcripts"]["days"]
    if days and not summary["last"]:
        return f"No conversation in the last {counted(days, 'day')}, so nothing is known about use in that time"
    used = sum(bool(uses_in(row)) for row in record["skills"])
    span = f", from {summary['first'][:10]} to {summary['last'][:10]}" if summary["first"] and summary["last"] else ""
    conversations = counted(summary["conversations"], "conversation")
    return f"{used} of {counted(len(record['skills']), 'skill')} used in {conversations}{span}"


def usage_actions(record: UsageRecord) -> list[Table]:
    """Return a table for each thing to act on. Its rows are the skills concerned, and its note is the advice."""

    def having(concern: str) -> list[UsageRow]:
        return [row for row in record["skills"] if concern in row["concerns"]]

    unused = sorted(having("unused"), key=lambda row: (not row["installed"], -(row["tokens"] or 0)))
    saved = sum(row["tokens"] or 0 for row in unused if row["installed"])
    saving = (
        f"Removing the installed ones would save about {counted(saved, 'token')} in each conversation that lists them."
    )
    actions = {
        "Never used": (
            [(row["name"], _idleness(row)) for row in unused],
            saving if saved else "Removing them would save no tokens.",
        ),
        "Used without a call": (
            [(row["name"], how) for row in record["skills"] if (how := _loads(row))],
            "These reached the model with no Skill call, so the counts below do not show them.",
        ),
        "Only ever started by hand": (
            [(row["name"], f"typed {counted(row['by_user'], 'time')}") for row in having("by-hand")],
            "The description may not fire. `skillgauge cases mine PATH` finds the requests that it missed.",
        ),
        "Calls that fail": (
            [(row["name"], _failures(row)) for row in having("failing")],
            "Each costs a request, and the work goes on without the skill.",
        ),
        "Calls to skills that do not exist": (
            [(row["name"], _missed_calls(row)) for row in record["missing"]],
            "Look for the name in CLAUDE.md and in other skills.",
        ),
        "Files never read": (
            [(row["name"], unread) for row in record["skills"] if (unread := _unread(row))],
            "Their text has no effect. `skillgauge explain PATH --real` judges the instructions in these uses.",
        ),
        "Used often and never measured": (
            [(row["name"], counted(row["by_model"] + row["by_user"], "use")) for row in having("unmeasured")],
            "`skillgauge evaluate PATH` measures whether it fires when it should.",
        ),
    }
    return [Table((), rows, title, advice) for title, (rows, advice) in actions.items() if rows]


def usage_notes(record: UsageRecord) -> Iterator[str]:
    summary = record["summary"]
    nameless = f" ({summary['nameless_calls']:,} with no valid name)" if summary["nameless_calls"] else ""
    yield (
        f"Over all skills: {counted(summary['skill_calls'], 'call')} by the model{nameless} and "
        f"{counted(summary['slash_commands'], 'slash command')}, in {counted(summary['prompts'], 'prompt')}. "
        "Tokens are an estimate of what a description adds to every conversation."
    )
    yield f"{_reading(record['transcripts'])} {RETENTION}, so earlier uses are not seen."


def usage_page(record: UsageRecord) -> Page:
    page = Page()
    page.say(usage_headline(record), bold=True)
    if record["transcripts"]["days"] and not record["summary"]["last"]:
        page.next_step("raise --days, or leave it out.")
        return page
    for action in usage_actions(record):
        more = len(action.rows) - _MOST_NAMED
        note = f"And {more:,} more. {action.note}" if more > 0 else action.note
        page.table(replace(action, rows=action.rows[:_MOST_NAMED], note=note))
    page.table(uses_table(record))
    with_files = [row for row in record["skills"] if "files" in row]
    for row in () if page.shortens(len(with_files), 1) else with_files:
        page.table(replace(files_table(row["files"], "use"), title=f"The files of {row['name']}"))
    page.section(*usage_notes(record))
    page.warn(*record["warnings"])
    page.next_step("`skillgauge cases mine PATH` proposes trigger cases from these conversations.")
    return page


def uses_table(record: UsageRecord) -> Table:
    header = ("Skill", "By model", "By hand", "Failed", "Last used", "Tokens", "Installed")
    return Table(header, [_use_row(row) for row in record["skills"]])


def _use_row(row: UsageRow) -> Row:
    name, time = Cell(row["name"], ref=("skill", row["path"] or "")), row["last_used"]
    counts = (f"{count:,}" for count in (row["by_model"], row["by_user"], row["failed"]))
    last = Cell(time[:10], ref=("time", time)) if time else "unknown" if uses_in(row) else "never"
    tokens = Cell(note=NOT_MEASURED) if row["tokens"] is None else f"{row['tokens']:,}"
    installed = {True: "yes", False: "no" if row["path"] else "not on disk", None: "unknown"}[row["installed"]]
    return name, *counts, last, tokens, installed


def _missed_calls(row: MissingSkill) -> str:
    return counted(row["calls"], "call") + (f"; {row['similar']} may be meant" if row["similar"] else "")


def _loads(row: UsageRow) -> str:
    agents = listed(row["preloaded_by"] or ["an agent"])
    ways = {f"preloaded by {agents}": row["preloaded"], "opened with Read or the shell": row["read"]}
    return "; ".join(f"{how}, {counted(count, 'time')}" for how, count in ways.items() if count)


def _unread(row: UsageRow) -> str:
    files = unread_files(row.get("files", ()))
    names = [file["path"] + (f" ({counted(file['tokens'], 'token')})" if file["tokens"] else "") for file in files]
    return f"{listed(names)}, in {counted(files[0]['runs'], 'use')}" if files else ""


def _idleness(row: UsageRow) -> str:
    cost = "not installed" if row["installed"] is False else counted(row["tokens"] or 0, "token")
    if not row["tokens"] or row["offered"] is None:
        return cost
    if row["offered"]:
        return f"{cost}; offered in {counted(row['offered'], 'conversation')}"
    return f"{cost}; in no skill list that was seen, so it may have had no chance"


def _failures(row: UsageRow) -> str:
    return "; ".join(f"{counted(failure['calls'], 'call')}: {_CAUSES[failure['cause']]}" for failure in row["failures"])


def _reading(read: TranscriptsRead) -> str:
    files = read["damaged_files"]
    counts = {"damaged line": read["damaged_lines"], "unknown event": read["unknown_events"]}
    skipped = [counted(count, noun) for noun, count in counts.items() if count]
    skipped += [f"{counted(len(files), 'damaged file')} ({listed(list(map(shown, files)), 1)})"] if files else []
    period = f", for the last {counted(read['days'], 'day')}" if read["days"] else ""
    text = f"Read {counted(read['files'], 'file')} in {shown(read['folder'])}{period}."
    return f"{text} Skipped {listed(skipped)}." if skipped else text


def mine_page(record: MineRecord, flags: str) -> Page:
    """Return the page of `cases mine`. `flags` are those that a second run needs to make the same proposals."""
    page, proposals, accepted = Page(whole=True), record["proposals"], record["accepted"]
    if accepted is None:
        found = counted(len(proposals), "case") if proposals else "No case"
        page.say(f"{found} proposed from {counted(record['prompts'], 'prompt')}; nothing is written", bold=True)
    elif accepted:
        page.say(f"Added {counted(len(accepted), 'case')} to {shown(record['file'])}", bold=True)
    else:
        page.say(f"No new case to add, so {shown(record['file'])} is unchanged", bold=True)
    for (skill, kind), alike in groupby(proposals, key=lambda proposal: (proposal["skill"], proposal["kind"])):
        page.heading(f"{skill}: {_KINDS[kind]}")
        for proposal in alike:
            _add_proposal(page, proposal)
    page.gap()
    dropped = [f"{count:,} {_DROPPED[why]}" for why, count in record["dropped"].items() if count]
    page.say(_reading(record["transcripts"]) + (f" Not proposed: {listed(dropped, 5)}." if dropped else ""))
    if proposals:
        page.say(_READ_IT)
    page.warn(*record["warnings"])
    if accepted is not None:
        page.next_step(f"{command('trigger', record['target'])} runs the cases, and `tune` learns from them.")
    elif proposals:
        again = f"skillgauge cases mine {shlex.quote(shown(record['target']))} {flags}".strip()
        page.next_step(f"the model may have chosen wrongly then, so check each label. Then `{again} --accept ID...`.")
    else:
        page.next_step(f"{command('cases draft', record['target'])} has a model write cases.")
    return page


def _add_proposal(page: Page, proposal: Proposal) -> None:
    label = f"{proposal['id']}  {proposal['date'] or 'no date':10}  "
    page.say(f'"{proposal["prompt"]}"', indent=2, label=label, tone="info")
    if history := proposal["history"]:
        last = clipped(history[-1]["content"][::-1], 120)[::-1]
        page.say(f'After {counted(len(history), "message")}, ending "{last}"', indent=2 + len(label))
    seen = f" Seen {proposal['seen']:,} times." if proposal["seen"] > 1 else ""
    page.say(proposal["reason"] + seen, indent=2 + len(label))
