"""The table of scores, and the words for what each score rests on."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from skillgauge.records.common import label_of
from skillgauge.records.conclusions import NO_TRIGGERS, score_conclusion
from skillgauge.records.score import EvidenceState, ScoreRow
from skillgauge.records.trigger import Tally, measured, share_of
from skillgauge.report.page import Page, whole
from skillgauge.report.table import Cell, Table
from skillgauge.stats.rates import LEAST_RECALL, reaches
from skillgauge.text.phrases import NOT_TRIED_ON_SIBLINGS, command, counted, listed

_AGED = '"Older set-up" means measured with another model, version or set of sibling skills.'
_WHY_IT_MOVES = (
    "Form is the score from the files alone. Triggers and the judge join the average once they are measured, which "
    "moves it by the points shown."
)


def shown_score(row: ScoreRow) -> str:
    """Return a score as text. A skill that does not load shows 0, whatever its saved record says."""
    return "0" if row["load_problem"] else whole(row["score"])


def recall_of(row: ScoreRow) -> tuple[int, int] | None:
    """Return how many of a skill's positive cases were right, and of how many, when it was last measured."""
    tally = evidence["positives"] if (evidence := row["evidence"]["trigger"]) else None
    return (tally["passed"], measured(tally)) if tally else None


def what_is_missing(row: ScoreRow) -> str:
    """Say why a score is provisional, or return "" if it is not."""
    trigger = row["evidence"]["trigger"]
    if not (trigger and row["provisional"] and row.get("published", True)):
        return ""
    if trigger["state"] == "stale" or not trigger["cases"]:
        return NO_TRIGGERS
    return "some trigger cases not measured" if trigger["cases"]["unmeasured"] else NOT_TRIED_ON_SIBLINGS


def caveats(skills: Sequence[ScoreRow], *, has_first_look: bool) -> Iterator[str]:
    """Yield, for a headline, what the scores leave out and how many skills have failing tasks."""
    counts = Counter(map(what_is_missing, skills))
    counts["tasks fail"] = sum(map(_has_failing_tasks, skills))
    for words, count in counts.items():
        if words == NO_TRIGGERS and has_first_look:
            yield "no verdict on triggers"
        elif words and count:
            yield words if count == len(skills) else f"{words} for {counted(count, 'skill')}"


def tasks_step(skills: Sequence[ScoreRow]) -> str:
    """Return the next step for the first skill whose saved tasks fail, if there is one."""
    failing = next(filter(_has_failing_tasks, skills), None)
    return f"{command('explain', failing['path'])} looks into its failing tasks." if failing else ""


def _has_failing_tasks(row: ScoreRow) -> bool:
    return bool((tally := _task_tally(row)) and tally["failed"])


def add_scores(page: Page, skills: Sequence[ScoreRow], more: str = "") -> None:
    """Add the table. A note that every skill has is given once, below it. `more` stands for the rows left out."""
    notes = [_notes(row) for row in skills]
    common = [note for note in notes[0] if all(note in others for others in notes)] if notes[1:] else []
    page.table(scores_table(skills, common))
    if common:
        page.say(f"Each of these: {', '.join(common)}.", indent=2)
    if more:
        page.say(more, indent=2)
    if any(any(_moves(row)) for row in skills):
        page.say(_WHY_IT_MOVES, indent=2)
    if legend := aged_legend(skills):
        page.say(legend, indent=2)


def aged_legend(skills: Sequence[ScoreRow]) -> str:
    return _AGED if any("older set-up" in remarks(row) for row in skills) else ""


def scores_table(skills: Sequence[ScoreRow], said_elsewhere: Collection[str] = ()) -> Table:
    notes = [", ".join(note for note in _notes(row) if note not in said_elsewhere) for row in skills]
    header = ("Score", "Skill", "Form", "Triggers", "Tasks", "Tokens")
    if not any(notes):
        return Table(header, list(map(_cells, skills)))
    return Table((*header, "Notes"), [(*_cells(row), note) for row, note in zip(skills, notes, strict=True)])


def _cells(row: ScoreRow) -> tuple[str | Cell, ...]:
    """Runs that an earlier release saved have no form score and no tokens."""
    triggers, tasks = _trigger_tally(row), _task_tally(row)
    return (
        Cell(shown_score(row), "warn" if row["excused"] else score_conclusion(row)["tone"]),
        label_of(row),
        whole(row["form_score"]) if "form_score" in row else "-",
        Cell(share_of(triggers), "bad" if "K1" in row["floors"] else "plain") if triggers else "-",
        Cell(share_of(tasks), "bad" if tasks["failed"] else "plain") if tasks else "-",
        f"{row['tokens']:,}" if "tokens" in row else "-",
    )


def _trigger_tally(row: ScoreRow) -> Tally | None:
    """Return the trigger result, if it is about the skill as it is today."""
    trigger = row["evidence"]["trigger"]
    if not trigger or row["load_problem"] or trigger["state"] == "stale" or trigger.get("predates_change"):
        return None
    return trigger["cases"]


def _task_tally(row: ScoreRow) -> Tally | None:
    return tasks["cases"] if (tasks := row["evidence"].get("tasks")) and not row["load_problem"] else None


def _notes(row: ScoreRow) -> list[str]:
    return [*_moves(row), *_remarks(row, with_counts=False)]


def _moves(row: ScoreRow) -> Iterator[str]:
    """Yield the points between the form and the score. They are differences of whole numbers, so that they add up."""
    if "points_from" not in row:
        return
    form = math.floor(row["form_score"])
    with_triggers = math.floor(round(row["form_score"] + row["points_from"]["triggers"], 6))
    if with_triggers != form:
        yield f"triggers {with_triggers - form:+}"
    if from_judge := math.floor(row["score"]) - with_triggers:
        yield f"judge {from_judge:+}"


def remarks(row: ScoreRow) -> str:
    """Return what a skill's score rests on, for a view that has no columns for it."""
    return ", ".join(_remarks(row, with_counts=True))


def _remarks(row: ScoreRow, *, with_counts: bool) -> Iterator[str]:
    if row["load_problem"]:
        yield "does not load"
        return
    trigger, judge, tasks = row["evidence"]["trigger"], row["evidence"]["judge"], row["evidence"].get("tasks")
    if not row.get("published", True):
        yield "not published"
    elif trigger is None:
        yield "only users start it"
    elif trigger.get("predates_change"):
        yield "triggers not measured since the change"
    elif not (cases := _trigger_tally(row)):
        since = "changed since it failed its triggers" if "K1" in row["floors"] else f"{NO_TRIGGERS} since an edit"
        yield NO_TRIGGERS if trigger["state"] == "missing" else f"{since}{_source(trigger)}"
    else:
        yield f"triggers {share_of(cases) if with_counts else 'measured'}{_source(trigger, with_model=True)}"
        if (own := recall_of(row)) and not reaches(*own, LEAST_RECALL):
            yield f"fired on {own[0]} of its {counted(own[1], 'prompt')}"
        if cases["unmeasured"]:
            yield f"{counted(cases['unmeasured'], 'trigger case')} not measured"
        elif trigger["unmeasured_siblings"]:
            yield NOT_TRIED_ON_SIBLINGS
    if trigger and (models := trigger["failed_on"]):
        yield f"triggers fail on {listed(models)}"
    yield {"stale": "changed since judged", "missing": "not judged"}.get(judge["state"], "judged") + _source(judge)
    if tasks and (tally := tasks["cases"]):
        yield f"tasks {share_of(tally) if with_counts else 'run'}{_source(tasks, with_model=True)}"
        if tally["unmeasured"]:
            yield f"{counted(tally['unmeasured'], 'task')} not measured"
    elif tasks:
        yield "changed since its benchmark"


def _source(evidence: EvidenceState, *, with_model: bool = False) -> str:
    """Return the brackets that follow a result. A shared one always has its model and date."""
    notes = [str(evidence["model"])] if with_model or evidence["shared"] else []
    notes += [f"shared {str(evidence['measured_at'])[:10]}"] if evidence["shared"] else []
    notes += ["mid-session"] if evidence.get("mid_session") else []
    notes += ["older set-up"] if evidence["state"] == "aged" else []
    return f" ({', '.join(notes)})" if notes else ""
