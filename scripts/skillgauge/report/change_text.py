"""What a change did, in the few lines that open the terminal's page and the pull request's comment."""

from collections.abc import Iterator, Sequence

from skillgauge.records.change import ChangedCase, ChangedSkill, ChangeResults, Coverage
from skillgauge.records.grouping import grouped
from skillgauge.records.trigger import TriggerResults
from skillgauge.report.rerun_text import tuning_step
from skillgauge.report.table import Cell, Table, TextTone
from skillgauge.text.phrases import clipped, command, counted, listed, sentence

# Each outcome in words, in the order in which they are shown.
_OUTCOMES: dict[str, tuple[str, TextTone]] = {
    "broke": ("Broke", "bad"),
    "unsure": ("May have broken, but had too few trials", "warn"),
    "mended": ("Mended", "good"),
    "new": ("New and wrong", "warn"),
    "varies": ("Varies from trial to trial", "plain"),
    "wrong-before": ("Wrong before too", "plain"),
}
_IN_THE_OPENING = ("broke", "unsure", "mended", "new")
_PARTS = {
    "added": "{} added",
    "removed": "{} removed",
    "description": "the description of {}",
    "body": "the body or files of {}",
    "cases": "cases of {}",
}


def change_headline(change: ChangeResults) -> Iterator[str]:
    """Yield the parts of the first line that are about the change."""
    by_outcome = grouped(change["cases"], lambda case: case["outcome"])
    measured = [counted(part["measured"], noun) for noun, part in _coverages(change) if part["measured"]]
    if broke := by_outcome.get("broke"):
        yield f"the change broke {_counted(broke)}"
    elif unsure := by_outcome.get("unsure"):
        yield f"the change may have broken {_counted(unsure)}"
    elif measured:
        yield f"nothing broke in {listed(measured)}"
    elif change["triggers"]["due"] or (change["tasks"]["due"] and not change["untested"]):
        yield "no case was measured"
    if new := by_outcome.get("new"):
        yield f"{_counted(new)} of a new skill wrong"
    if change["untested"]:
        yield f"the body of {listed(change['untested'])} changed and no task ran on it"


def _counted(cases: Sequence[ChangedCase]) -> str:
    by_kind = grouped(cases, lambda case: "task" if case["kind"] == "task" else "trigger case")
    return listed([counted(len(alike), noun) for noun, alike in by_kind.items()])


def _coverages(change: ChangeResults) -> list[tuple[str, Coverage]]:
    return [("trigger case", change["triggers"]), ("task", change["tasks"])]


def change_lines(change: ChangeResults, most: int = 3) -> Iterator[tuple[str, str]]:
    """Yield labelled lines: what changed, what broke or was mended, and what was not checked. Each names the `most`."""
    if change["skills"]:
        yield "Changed", f"{'; '.join(_changed(change['skills'], most))}."
    by_outcome = grouped(change["cases"], lambda case: case["outcome"])
    for outcome in (outcome for outcome in _IN_THE_OPENING if outcome in by_outcome):
        yield _OUTCOMES[outcome][0], _examples(by_outcome[outcome], most if outcome == "broke" else min(most, 1))
    if gaps := list(_not_checked(change, most)):
        yield "Not checked", " ".join(gaps)


def _changed(skills: Sequence[ChangedSkill], most: int) -> Iterator[str]:
    for part, words in _PARTS.items():
        if names := [skill["name"] for skill in skills if part in skill["parts"]]:
            yield words.format(listed(names, max(most, 1)))


def _examples(cases: Sequence[ChangedCase], most: int) -> str:
    shown = [f'"{clipped(case["name"], 60)}" ({clipped(case["detail"], 80)})' for case in cases[:most]]
    rest = [f"and {len(cases) - most} more"] if len(cases) > most else []
    return f"{'; '.join([*shown, *rest])}." if most else f"{_counted(cases)}."


def _not_checked(change: ChangeResults, most: int) -> Iterator[str]:
    for noun, part in _coverages(change):
        if part["measured"] < part["due"]:
            why = f": {clipped(part['reason'], 140)}" if part["reason"] and most else ""
            yield sentence(f"{part['due'] - part['measured']:,} of {counted(part['due'], noun)}{why}")
    if change["untested"] and change["tasks"]["measured"] == change["tasks"]["due"]:
        yield "There is no task case for the new body."


def change_table(change: ChangeResults) -> Table:
    cases = sorted(change["cases"], key=lambda case: list(_OUTCOMES).index(case["outcome"]))
    rows = [(Cell(*_OUTCOMES[case["outcome"]]), clipped(case["name"], 120), case["detail"]) for case in cases]
    return Table(("Since the base", "Case", "Now"), rows)


def change_step(change: ChangeResults, triggers: TriggerResults | None) -> str | None:
    """Return the command that helps most with what broke: for a prompt, one on the skill that changed."""
    worst_first = sorted(change["cases"], key=lambda case: list(_OUTCOMES).index(case["outcome"]))
    broke = next((case for case in worst_first if case["outcome"] in ("broke", "unsure")), None)
    if broke and broke["outcome"] == "unsure":
        return "run this again to settle what may have broken. Finished trials are kept."
    if not broke and change["untested"]:
        return "fix the causes under Not checked, since nothing shows yet that the new body works."
    if broke and broke["kind"] == "task":
        return f"{command('explain', str(broke['path']))} shows which instructions are no longer followed."
    redescribed = (skill for skill in change["skills"] if {"description", "added"}.intersection(skill["parts"]))
    if broke and (skill := next(redescribed, None)):
        own = [case for case in (triggers["cases"] if triggers else ()) if case["path"] == skill["path"]]
        return tuning_step(skill["path"], sum(case["should_trigger"] for case in own))
    return None
