"""Scores in the terminal, for `score`, `evaluate` and `watch`."""

from collections.abc import Iterator
from typing import Literal

from skillgauge.records.common import label_of, told_apart
from skillgauge.records.conclusions import run_conclusion, score_conclusion, uplift_conclusion
from skillgauge.records.criteria import named
from skillgauge.records.saved import alarms_in
from skillgauge.records.score import EvaluateRecord, EvidenceState, FindingRow, Gap, ScoreRecord, ScoreRow, Scores
from skillgauge.records.tasks import BenchmarkResults
from skillgauge.records.trigger import TriggerResults, measured
from skillgauge.records.watch import alarm_details
from skillgauge.report.benchmark_text import add_benchmark
from skillgauge.report.lint_text import add_causes, add_finding
from skillgauge.report.omissions import (
    MEASURE_THE_REST,
    add_dropped,
    add_omissions,
    left_by_the_cap,
    unmeasured_siblings,
)
from skillgauge.report.page import TONE_COLOURS, Cell, Page, place, whole
from skillgauge.report.trigger_text import add_cost, add_failures, add_skipped_and_warnings, trigger_headline
from skillgauge.stats.rates import LEAST_RECALL, reaches
from skillgauge.stats.signs import FEWEST_WINS
from skillgauge.text.phrases import clipped, command, counted, listed, sentence

_MOST_ROWS, _WORST_ROWS = 24, 10
_DETAILED_SKILLS = 3
_IMPROVEMENTS = 2
_OVERLAPS = 3


def score_headline(record: ScoreRecord | EvaluateRecord) -> str:
    """Lead with what decided the verdict."""
    summary, gate = record["summary"], f"{record['gate']:g}"
    skills, parts = counted(summary["skills"], "skill"), []
    if below := summary["below_gate"]:
        excused = f", {summary['excused']} no worse than in the baseline" if summary["excused"] else ""
        parts.append(f"{below} of {skills} below {gate}{excused}")
    if unloaded := sum(bool(row["load_problem"]) for row in record["skills"]):
        parts.append(f"{unloaded} {'does' if unloaded == 1 else 'do'} not load")
    findings = (*record["findings"], *(finding for row in record["skills"] for finding in row["findings"]))
    triggers, benchmark = (None, None) if record["command"] == "score" else (record["trigger"], record["benchmark"])
    if failing := len({(row["file"], row["line"], row["message"]) for row in findings if row["fails"]}):
        parts.append(counted(failing, "lint failure"))
    alarms = [] if record["command"] == "score" else alarms_in(record)
    if regressed := [str(alarm["skill"]) for alarm in alarms if alarm["kind"] == "regression"]:
        parts.append(f"{listed(regressed)} regressed")
    if let_through := [label_of(row) for row in record["skills"] if row["meets_gate"] and "K1" in row["floors"]]:
        parts.append(f"triggers fail for {listed(let_through)}")
    left = left_by_the_cap(record)
    if triggers and (earlier := _resting_on_earlier_results(record, triggers)):
        parts.append(f"{trigger_headline(triggers, left)}, but earlier results stand for {earlier}")
    elif triggers and (left or measured(triggers["summary"]) or record["verdict"] == "unmeasured"):
        parts.append(trigger_headline(triggers, left))
    parts += _uplift_faults(benchmark) if benchmark else ()
    gaps = [] if record["command"] == "score" else record["not_measured"]
    judged = {row["name"] for row in record["skills"] if row["judged"]}
    lacking = (name for gap in gaps if gap["what"] == "judged criteria" for name in gap["skills"])
    if (unjudged := sum(name not in judged for name in lacking)) and not left:
        parts.append(f"{unjudged} could not be judged")
    if not below:
        passed = f"{skills} at {gate} or more" if summary["skills"] else "no skill changed"
        parts.insert(0 if record["verdict"] == "pass" else len(parts), passed)
    if provisional := summary["provisional"]:
        parts.append(f"{'all' if provisional == summary['skills'] > 1 else provisional} provisional")
    return "; ".join(parts)


def _resting_on_earlier_results(scores: Scores, triggers: TriggerResults) -> str:
    """Name the skills whose score does not rest on this run's cases: those were not measured, or were easier ones."""
    now = {row["path"]: row["cases"] for row in triggers["skills"] if row["status"]}
    saved = ((row, evidence["cases"]) for row in scores["skills"] if (evidence := row["evidence"]["trigger"]))
    return listed([label_of(row) for row, cases in saved if cases and cases != now.get(row["path"], cases)])


def _uplift_faults(benchmark: BenchmarkResults) -> Iterator[str]:
    names: dict[str, list[str]] = {}
    for row in (row for row in benchmark["skills"] if row["status"] != "pass"):
        names.setdefault(uplift_conclusion(row, benchmark["min_uplift"])["label"], []).append(label_of(row))
    for label, alike in names.items():
        yield f"results are worse with {listed(alike)}" if label == "hurts" else f"uplift of {listed(alike)} {label}"


def _tally(row: ScoreRow, kind: Literal["cases", "positives"]) -> tuple[int, int] | None:
    """Return how many of a skill's "cases" or "positives" were right, and of how many, when it was last measured."""
    tally = evidence[kind] if (evidence := row["evidence"]["trigger"]) else None
    return (tally["passed"], measured(tally)) if tally else None


def score_page(record: ScoreRecord | EvaluateRecord) -> Page:
    page = Page()
    page.conclude(run_conclusion(record), score_headline(record))
    add_dropped(page, record.get("dropped", ()))
    skills = worst_first(record)
    if left := {row["path"] for row in left_by_the_cap(record)}:  # what this run measured comes before what it left
        skills.sort(key=lambda row: row["meets_gate"] and row["path"] in left)
    if skills:
        page.gap()
        listed_skills = skills[:_WORST_ROWS] if page.shortens(len(skills), _MOST_ROWS) else skills
        rows = [(Cell(shown_score(row), _colour(row)), label_of(row), ", ".join(remarks(row))) for row in listed_skills]
        page.table(("Score", "Skill", "Evidence"), rows)
        if rest := skills[len(rows) :]:
            page.say(f"... and {len(rest):,} more, at {min(map(int, map(shown_score, rest)))} or above", indent=2)
    flawed = [row for row in skills if row["improvements"] or _unscored(row)]
    flawed = (
        [row for row in flawed if not (row["meets_gate"] and row["path"] in left)]
        if page.shortens(len(left), 3)
        else flawed
    )
    alike: dict[str, list[ScoreRow]] = {}
    for row in flawed:
        alike.setdefault(str(row["load_problem"]) if "broken-plugin" in row["floors"] else row["path"], []).append(row)
    is_brief = page.shortens(sum(1 + len(row["improvements"]) + len(_unscored(row)) for row, *_ in alike.values()), 20)
    for row, *others in list(alike.values())[: _DETAILED_SKILLS if is_brief else None]:
        _add_skill(page, row, others, most=_IMPROVEMENTS if is_brief and len(alike) > 1 else None)
    if is_brief:
        add_causes(page, [finding for row in skills for finding in row["findings"] if not finding["known"]])
    _add_overlaps(page, record)
    if shared := [row for row in record["findings"] if not row["known"] and row["severity"] != "note"]:
        page.heading("Outside the skills")
        for finding in shared:
            add_finding(page, finding, indent=2)
    if record["command"] != "score":
        _add_measurements(page, record)
    add_omissions(page, record)
    if record["command"] != "score":
        add_cost(page, record, record["trigger"])
    page.next_step(_next_step(record, flawed))
    return page


def add_alarms(page: Page, record: EvaluateRecord) -> None:
    for alarm in alarms_in(record):
        page.gap()
        colour = "yellow" if alarm["kind"] == "unmeasured" else "red"
        page.say(alarm["text"], label=f"{alarm['kind']:<11}", colour=colour)
        for detail in alarm_details(alarm):
            page.say(detail, indent=11, label="- ")


def _add_measurements(page: Page, record: EvaluateRecord) -> None:
    add_alarms(page, record)
    if triggers := record["trigger"]:
        add_failures(page, triggers)
        add_skipped_and_warnings(page, triggers)
    if record["benchmark"]:
        add_benchmark(page, record["benchmark"])
    _add_gaps(page, record)


def worst_first(record: Scores) -> list[ScoreRow]:
    """A floor gives many skills the same score, so the share of their own prompts that they get comes next."""

    def rank(row: ScoreRow) -> tuple[bool, float, float, float, str]:
        right, total = _tally(row, "positives") or (1, 1)
        return not row["load_problem"], row["score"], right / max(total, 1), row["raw_score"], label_of(row)

    return sorted(record["skills"], key=rank)


def shown_score(row: ScoreRow) -> str:
    return "0" if row["load_problem"] else whole(row["score"])  # 0.1.0 saved another score


def remarks(row: ScoreRow) -> Iterator[str]:
    """Yield what a skill's score rests on."""
    if row["load_problem"]:
        yield "does not load"
        return
    trigger, judge = row["evidence"]["trigger"], row["evidence"]["judge"]
    if trigger is None:
        yield "user-invoked"
    elif trigger["state"] == "stale" or not (cases := trigger["cases"]):
        change = "changed since it failed its triggers" if "K1" in row["floors"] else "changed since measured"
        yield "provisional" if trigger["state"] == "missing" else f"provisional: {change}{_source(trigger)}"
    else:
        yield f"triggers {cases['passed']}/{measured(cases)}{_source(trigger, with_model=True)}"
        if (own := _tally(row, "positives")) and not reaches(*own, LEAST_RECALL):
            yield f"recall {own[0]}/{own[1]}"
        if cases["unmeasured"]:
            yield f"provisional: {cases['unmeasured']} unmeasured"
        elif siblings := trigger.get("unmeasured_siblings"):
            yield f"provisional: cases of {counted(len(siblings), 'sibling')} unmeasured"
    if trigger and (models := trigger.get("failed_on")):
        yield f"triggers fail on {listed(models)}"
    yield {"stale": "changed since judged", "missing": "not judged"}.get(judge["state"], "judged") + _source(judge)


def _source(evidence: EvidenceState, *, with_model: bool = False) -> str:
    """Return the brackets that follow a result. A shared one always has its model and date."""
    notes = [str(evidence["model"])] if with_model or evidence.get("shared") else []
    notes += [f"shared {str(evidence['measured_at'])[:10]}"] if evidence.get("shared") else []
    notes += ["mid-session"] if evidence.get("mid_session") else []
    notes += ["aged"] if evidence["state"] == "aged" else []
    return f" ({', '.join(notes)})" if notes else ""


def _colour(row: ScoreRow) -> str | None:
    return "yellow" if row["excused"] else TONE_COLOURS[score_conclusion(row)["tone"]]


def _unscored(row: ScoreRow) -> list[FindingRow]:
    """Return the findings that matter and that no improvement covers."""
    covered = {one["criterion"] for one in row["improvements"]}
    return [
        finding
        for finding in row["findings"]
        if (finding["fails"] and finding["rule"] not in row["floors"])
        or (
            finding["severity"] != "note"
            and not finding["known"]
            and finding["rule"] != "description-dropped"  # those lead the page
            and covered.isdisjoint((finding["criterion"], finding["rule"]))
        )
    ]


def _add_skill(page: Page, row: ScoreRow, others: list[ScoreRow], most: int | None) -> None:
    """The `others` fail to load for the same cause."""
    if row["load_problem"]:
        page.heading(f"{listed([label_of(one) for one in (row, *others)])} {'do' if others else 'does'} not load")
    elif row["floored"] and row["raw_score"] > row["score"]:
        causes = listed([named(floor) for floor in row["floors"]])
        page.heading(f"{label_of(row)}: {whole(row['score'])}, held down from {whole(row['raw_score'])} by: {causes}")
    else:
        page.heading(f"{label_of(row)}: {whole(row['score'])}")
    for index, one in enumerate(row["improvements"]):
        if (most is None or index < most or one["floor"]) and (one["floor"] or not row["load_problem"]):
            more = f" (and {len(one['others'])} more)" if one["others"] else ""
            label = "" if row["load_problem"] else f"-{one['points_lost']:.1f}"
            page.say(f"{named(one['criterion'])} at {place(one)}", indent=2, label=f"{label:<8}", colour="red")
            problem = clipped(one["problem"], 240).rstrip(".") + more
            page.say(f"{sentence(problem)} {one['fix']}", indent=10)
    for finding in _unscored(row)[:most]:
        add_finding(page, finding, indent=2)


def _add_overlaps(page: Page, record: Scores) -> None:
    overlaps = sorted(record["overlaps"], key=lambda one: (one["level"] != "floor", -one["similarity"]))
    if overlaps:
        page.heading("Siblings that claim the same requests")
    most = _OVERLAPS if page.shortens(len(overlaps), 2 * _OVERLAPS) else len(overlaps)
    labels = told_apart(record["skills"]) if overlaps else {}
    for one in overlaps[:most]:
        a, b = labels.get(one["a"], one["a_name"]), labels.get(one["b"], one["b_name"])
        misrouted = [
            f"{taker} took {taken['taken']} of {owner}'s {counted(taken['of'], 'prompt')}"
            for taker, owner, taken in ((a, b, one["a_took_from_b"]), (b, a, one["b_took_from_a"]))
            if taken
        ]
        measured = f" Measured: {'; '.join(misrouted)}." if misrouted else ""
        page.say(f'{a} and {b}: "{one["claim"]}".{measured}', indent=2, label=f"{one['level']:<8}")
    if len(overlaps) > most:
        page.say(f"... and {len(overlaps) - most:,} more", indent=2)


def _add_gaps(page: Page, record: EvaluateRecord) -> None:
    by_reason: dict[str, list[Gap]] = {}
    for gap in record["not_measured"]:
        by_reason.setdefault(gap["reason"], []).append(gap)
    if by_reason:
        page.heading("Not measured")
    for reason, gaps in by_reason.items():
        everyone = len(record["skills"])
        parts = (
            gap["what"] + ("" if len(gap["skills"]) == everyone else f" of {listed(gap['skills'], 3)}") for gap in gaps
        )
        page.say(f"{'; '.join(parts)}: {sentence(reason)}", indent=2, label="- ")
    for warning in () if record["trigger"] else record["warnings"]:
        page.warn(warning)


def _next_step(record: ScoreRecord | EvaluateRecord, flawed: list[ScoreRow]) -> str:
    if failing := [row for row in flawed if not row["meets_gate"] and not row["excused"]]:
        worst = failing[0]
        if "K1" not in worst["floors"]:
            return f"make the fixes listed for {label_of(worst)}, then run this again."
        tuning = f"{command('tune', worst['path'])} searches for a better description"
        if (_tally(worst, "positives") or (0, 0))[1] < FEWEST_WINS:
            tuning = f"{command('cases draft', worst['path'])} writes the cases that `tune` needs to do it for you"
        measuring = command("evaluate", record["target"]) if record["command"] == "score" else "this again"
        return f"make the fixes listed for {label_of(worst)}, then run {measuring}. {tuning}."
    if record["verdict"] == "fail":
        return "mend the failures above, then run this again."
    gaps, triggers = ([], None) if record["command"] == "score" else (record["not_measured"], record["trigger"])
    if left_by_the_cap(record):
        return MEASURE_THE_REST
    if gaps or record["verdict"] == "unmeasured":
        return "clear what is under Not measured, then run this again."
    if triggers and triggers["summary"]["failed"]:
        return "the gate holds. The failing prompts above show what to improve."
    benchmark = record["benchmark"] if record["command"] != "score" else None
    if any(part and part["skipped"] for part in (triggers, benchmark)):
        return "the gate holds. Skipped, above, says what the remaining cases need."
    if unmeasured_siblings(record):
        return "measure the skills together with their siblings, to settle what is provisional."
    if record["summary"]["provisional"]:
        evaluating = command("evaluate", record["target"])
        return f"a provisional score rests on form alone. {evaluating} measures whether the skills fire."
    return "the gate holds. The points above show what to improve." if flawed else "nothing is needed."
