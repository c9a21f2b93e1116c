"""Real use, and the cases that are mined from it, in the terminal."""

import shlex
from collections.abc import Iterator
from itertools import groupby
from typing import TypedDict

from skillgauge.records.usage import RETENTION, MineRecord, Proposal, TranscriptsRead, UsageRecord, UsageRow, uses_in
from skillgauge.report.page import Page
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
_SIGHTINGS = {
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


class UsageAction(TypedDict):
    """Something to act on, with a name and a remark for each skill that it concerns."""

    title: str
    advice: str
    rows: list[tuple[str, str]]


def usage_headline(record: UsageRecord) -> str:
    summary, days = record["summary"], record["transcripts"]["days"]
    if days and not summary["last"]:
        return f"No conversation in the last {counted(days, 'day')}, so nothing is known about use in that time"
    used = sum(bool(uses_in(row)) for row in record["skills"])
    span = f", from {summary['first'][:10]} to {summary['last'][:10]}" if summary["first"] and summary["last"] else ""
    conversations = counted(summary["conversations"], "conversation")
    return f"{used} of {counted(len(record['skills']), 'skill')} used in {conversations}{span}"


def usage_actions(record: UsageRecord) -> list[UsageAction]:
    def having(concern: str) -> list[UsageRow]:
        return [row for row in record["skills"] if concern in row["concerns"]]

    unused = sorted(having("unused"), key=lambda row: (not row["installed"], -(row["tokens"] or 0)))
    saved = sum(row["tokens"] or 0 for row in unused if row["installed"])
    saving = (
        f"Removing the installed ones would save about {counted(saved, 'token')} in each conversation that lists them."
    )
    missing = [
        (one["name"], counted(one["calls"], "call") + (f"; {one['similar']} may be meant" if one["similar"] else ""))
        for one in record["missing"]
    ]
    actions = [
        UsageAction(
            title="Never used",
            advice=saving if saved else "Removing them would save no tokens.",
            rows=[(row["name"], _idleness(row)) for row in unused],
        ),
        UsageAction(
            title="Used without a call",
            advice="These reached the model with no Skill call, so the counts below do not show them.",
            rows=[(row["name"], how) for row in record["skills"] if (how := _loads(row))],
        ),
        UsageAction(
            title="Only ever started by hand",
            advice="The description may not fire. `skillgauge cases mine PATH` finds the requests that it missed.",
            rows=[(row["name"], f"typed {counted(row['by_user'], 'time')}") for row in having("by-hand")],
        ),
        UsageAction(
            title="Calls that fail",
            advice="Each costs a request, and the work goes on without the skill.",
            rows=[(row["name"], _failures(row)) for row in having("failing")],
        ),
        UsageAction(
            title="Calls to skills that do not exist",
            advice="Look for the name in CLAUDE.md and in other skills.",
            rows=missing,
        ),
        UsageAction(
            title="Used often and never measured",
            advice="`skillgauge evaluate PATH` measures whether it fires when it should.",
            rows=[(row["name"], counted(row["by_model"] + row["by_user"], "use")) for row in having("unmeasured")],
        ),
    ]
    return [action for action in actions if action["rows"]]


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
        page.heading(action["title"])
        page.table((), action["rows"][:_MOST_NAMED])
        more = len(action["rows"]) - _MOST_NAMED
        page.say(f"And {more:,} more. {action['advice']}" if more > 0 else action["advice"], indent=2)
    if record["skills"]:
        page.gap()
        heads = ("Skill", "By model", "By hand", "Failed", "Last used", "Tokens", "Installed")
        page.table(heads, [_cells(row) for row in record["skills"]])
    page.gap()
    for note in usage_notes(record):
        page.say(note)
    for warning in record["warnings"]:
        page.warn(warning)
    page.next_step("`skillgauge cases mine PATH` proposes trigger cases from these conversations.")
    return page


def _cells(row: UsageRow) -> tuple[str, ...]:
    last = (row["last_used"] or ("unknown" if uses_in(row) else "never"))[:10]
    installed = {True: "yes", False: "no" if row["path"] else "not on disk", None: "unknown"}[row["installed"]]
    counts = (f"{count:,}" for count in (row["by_model"], row["by_user"], row["failed"]))
    return row["name"], *counts, last, "-" if row["tokens"] is None else f"{row['tokens']:,}", installed


def _loads(row: UsageRow) -> str:
    agents = listed(row.get("preloaded_by") or ["an agent"])
    ways = {f"preloaded by {agents}": row.get("preloaded"), "opened with Read or the shell": row.get("read")}
    return "; ".join(f"{how}, {counted(count, 'time')}" for how, count in ways.items() if count)


def _idleness(row: UsageRow) -> str:
    cost = "not installed" if row["installed"] is False else counted(row["tokens"] or 0, "token")
    if not row["tokens"] or row["offered"] is None:
        return cost
    if row["offered"]:
        return f"{cost}; offered in {counted(row['offered'], 'conversation')}"
    return f"{cost}; in no skill list that was seen, so it may have had no chance"


def _failures(row: UsageRow) -> str:
    return "; ".join(f"{counted(one['calls'], 'call')}: {_CAUSES[one['cause']]}" for one in row["failures"])


def _reading(read: TranscriptsRead) -> str:
    files = read["damaged_files"]
    counts = {"damaged line": read["damaged_lines"], "unknown event": read["unknown_events"]}
    skipped = [counted(count, noun) for noun, count in counts.items() if count]
    skipped += [f"{counted(len(files), 'damaged file')} ({listed(list(map(shown, files)), 1)})"] if files else []
    period = f", for the last {counted(read['days'], 'day')}" if read["days"] else ""
    text = f"Read {counted(read['files'], 'file')} in {shown(read['folder'])}{period}."
    return f"{text} Skipped {listed(skipped)}." if skipped else text


def mine_page(record: MineRecord, flags: str) -> Page:
    """`flags` are those that a second command needs to arrive at the same proposals."""
    page, proposals, accepted = Page(whole=True), record["proposals"], record["accepted"]
    if accepted is None:
        found = counted(len(proposals), "case") if proposals else "No case"
        page.say(f"{found} proposed from {counted(record['prompts'], 'prompt')}; nothing is written", bold=True)
    elif accepted:
        page.say(f"Added {counted(len(accepted), 'case')} to {shown(record['file'])}", bold=True)
    else:
        page.say(f"No new case to add, so {shown(record['file'])} is unchanged", bold=True)
    for (skill, kind), alike in groupby(proposals, key=lambda one: (one["skill"], one["kind"])):
        page.heading(f"{skill}: {_SIGHTINGS[kind]}")
        for proposal in alike:
            _add_proposal(page, proposal)
    page.gap()
    dropped = [f"{count:,} {_DROPPED[why]}" for why, count in record["dropped"].items() if count]
    page.say(_reading(record["transcripts"]) + (f" Not proposed: {listed(dropped, 5)}." if dropped else ""))
    if proposals:
        page.say(_READ_IT)
    for warning in record["warnings"]:
        page.warn(warning)
    if accepted is not None:
        page.next_step(f"{command('trigger', record['target'])} runs the cases, and `tune` learns from them.")
    elif proposals:
        again = f"skillgauge cases mine {shlex.quote(shown(record['target']))} {flags}".strip()
        page.next_step(f"what the model did is not ground truth, so judge each label. Then `{again} --accept ID...`.")
    else:
        page.next_step(f"{command('cases draft', record['target'])} has a model write cases.")
    return page


def _add_proposal(page: Page, proposal: Proposal) -> None:
    label = f"{proposal['id']}  {proposal['date'] or 'no date':10}  "
    page.say(f'"{proposal["prompt"]}"', indent=2, label=label, colour="cyan")
    if history := proposal["history"]:
        last = clipped(history[-1]["content"][::-1], 120)[::-1]
        page.say(f'After {counted(len(history), "message")}, ending "{last}"', indent=2 + len(label))
    seen = f" Seen {proposal['seen']:,} times." if proposal["seen"] > 1 else ""
    page.say(proposal["reason"] + seen, indent=2 + len(label))
