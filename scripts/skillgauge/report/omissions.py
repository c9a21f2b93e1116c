"""What a result does not cover, in the same sentences for every format."""

from collections.abc import Iterable, Iterator, Mapping
from typing import cast

from skillgauge.records.common import SkillRef, label_of, told_apart
from skillgauge.records.omitted import UNREADABLE, Omitted, picking_flags
from skillgauge.records.saved import ResultRecord, left_by_the_cap, scores_in, tried_in
from skillgauge.records.score import DroppedDescriptions, EvaluateRecord, LintRecord, ScoreRecord
from skillgauge.records.trigger import TriggerRecord
from skillgauge.report.page import Page
from skillgauge.text.host_names import host_flags, host_of, host_title
from skillgauge.text.phrases import NOT_TRIED_ON_SIBLINGS, counted, listed, shown

WARNING = "Warning: "
# What the formats of CI systems can show.
CheckedRecord = LintRecord | ScoreRecord | EvaluateRecord | TriggerRecord


def omissions(record: ResultRecord) -> Iterator[str]:
    """Yield what was left out and why, then which passes are provisional because a sibling's cases did not run."""
    yield from names_only_notes(record)
    yield from map(_sentence, cast(list[Omitted], record.get("omitted", ())))
    if picking_flags(record):
        yield "A run of only some cases cannot pass, and its results do not count in a score."
    if tried := tried_in(record):
        what = f"The description of {shown(tried['path'])}" if "path" in tried else "The prompt"
        edited = " No skill was edited." if "path" in tried else ""
        yield f"{what} was only tried, so this run is not saved as evidence about a skill.{edited}"
    if left := left_by_the_cap(record):
        labels = told_apart((*left, *cast(list[SkillRef], record.get("skills", ()))))
        names, urgent = [labels[row["path"]] for row in left], [labels[row["path"]] for row in left if row["urgent"]]
        among = f" Of those, {listed(urgent)} changed or failed before." if urgent else ""
        yield f"The cap left {counted(len(left), 'skill')} not measured: {listed(names)}.{among} {how_to_go_on(record)}"
    if strays := cast(list[str], record.get("left_out")):
        yield (
            f"Left out {counted(len(strays), 'SKILL.md file')} that no plugin or project loads, such as "
            f"{shown(strays[0])}. Give that folder as PATH to check it."
        )
    if scores := scores_in(record):
        yield from (f"{WARNING}{text}." for text in scores["evidence_warnings"])
    if not picking_flags(record) and (unseen := unmeasured_siblings(record)):
        siblings = list(dict.fromkeys(name for names in unseen.values() for name in names))
        yield (
            f"{listed(list(unseen))} passed, but {'were' if len(unseen) > 1 else 'was'} {NOT_TRIED_ON_SIBLINGS}: cases "
            f"of {listed(siblings)} were not measured, so a misfire on them could not be seen. To settle it, "
            "give the whole plugin or skills folder as PATH."
        )


def names_only_notes(record: Mapping[str, object]) -> Iterator[str]:
    """Say once of each host that it showed the model no descriptions."""
    setups = cast(list[Mapping[str, object]], record.get("models", [record]))
    for host in dict.fromkeys(host_of(setup) for setup in setups if setup.get("names_only")):
        yield (
            f"{host_title(host)} shows the model only the skills' names, as it does for its users, so the descriptions "
            "play no part here. --show-descriptions shows them."
        )


def how_to_go_on(record: ResultRecord) -> str:
    """Return the sentence that follows what the cap left out."""
    if "least_cap_usd" in record:
        return "A rerun with the same --max-cost would measure nothing more."
    return "Run this again to go on from there."


def measure_the_rest(record: ResultRecord) -> str:
    """Return the next step when the cap has left something out."""
    if least_usd := record.get("least_cap_usd"):
        return f"raise --max-cost to {least_usd:.2f} or more, to measure what is left."
    return "run this again, or raise --max-cost, to measure what is left."


def unmeasured_siblings(record: ResultRecord) -> dict[str, list[str]]:
    """Return, by a passing skill's name, the siblings on whose prompts it might fire without a run showing it."""
    if record["command"] == "trigger":
        return {row["name"]: names for row in record["skills"] if (names := row["unmeasured_siblings"])}
    scores = scores_in(record)
    states = ((label_of(row), row["evidence"]["trigger"]) for row in (scores["skills"] if scores else ()))
    return {name: names for name, state in states if state and (names := state["unmeasured_siblings"])}


def add_dropped(
    page: Page, rows: Iterable[DroppedDescriptions], setup: Mapping[str, object] | None = None, *, advise: bool = True
) -> None:
    """Warn of descriptions that the model does not get. Pages put this first, since it makes all else moot."""
    host = host_title(host_of(setup or {}))
    advice = f" `skillgauge listing{host_flags(setup or {})}` shows what to shorten." if advise else ""
    for row in (row for row in rows if row["skills"]):
        drops = "drops" if row["measured"] else "will drop about"
        page.warn(
            f"{host} {drops} {len(row['skills']):,} of {counted(row['of'], 'description')} in {row['group']} for "
            f"lack of room, so the model sees only the name of {listed(row['skills'])}.{advice}"
        )


def _sentence(entry: Omitted) -> str:
    where = listed([shown(path) for path in entry["paths"]], 2)
    which = f": {where}" if entry["what"].endswith(("skill", "file")) else f", in {where}"
    if entry["by"] == UNREADABLE:
        return f"Left out {counted(entry['count'], entry['what'])} that could not be used{which}."
    verb = "Excused" if entry["what"] in ("failing skill", "known finding", "failed trigger case") else "Left out"
    return f"{verb} {counted(entry['count'], entry['what'])} by {shown(entry['by'])}{which}."
