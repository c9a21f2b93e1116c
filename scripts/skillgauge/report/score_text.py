"""Scores in the terminal, for `score`, `evaluate` and `watch`."""

from collections.abc import Iterator

from skillgauge.records.change import ChangeResults
from skillgauge.records.common import label_of, told_apart
from skillgauge.records.conclusions import lacks_only_unpicked, run_conclusion, uplift_conclusion
from skillgauge.records.criteria import named
from skillgauge.records.grouping import grouped
from skillgauge.records.omitted import picking_flags
from skillgauge.records.saved import (
    alarms_in,
    benchmark_in,
    change_in,
    evaluation_in,
    gaps_in,
    left_by_the_cap,
    triggers_in,
)
from skillgauge.records.score import EvaluateRecord, FindingRow, Gap, ScoreRecord, ScoreRow, Scores, errors_outside
from skillgauge.records.tasks import BenchmarkResults
from skillgauge.records.trigger import TriggerResults, measured
from skillgauge.records.watch import alarm_details
from skillgauge.report.automatic_table import automatic_table
from skillgauge.report.benchmark_text import add_benchmark
from skillgauge.report.change_text import change_headline, change_lines, change_step, change_table
from skillgauge.report.failed_checks import explain_step
from skillgauge.report.first_look_text import add_first_look, first_look_headline, first_look_step
from skillgauge.report.lint_text import add_finding, causes_table
from skillgauge.report.omissions import add_dropped, measure_the_rest, omissions, unmeasured_siblings
from skillgauge.report.page import Page, place, whole
from skillgauge.report.rerun_text import add_since_last_run, listing_step, miss_step, tuning_step, whole_run_step
from skillgauge.report.score_table import add_scores, caveats, recall_of, tasks_step
from skillgauge.report.trigger_text import add_cost, add_failures, add_skipped_and_warnings, trigger_headline
from skillgauge.text.phrases import clipped, command, counted, listed, sentence

_MOST_ROWS, _WORST_ROWS = 24, 10
_DETAILED_SKILLS = 3
_IMPROVEMENTS = 2
_OVERLAPS = 3
_CLEAR_GAPS = "fix the causes under Not measured, then run this again."


def score_headline(record: ScoreRecord | EvaluateRecord) -> str:
    """Return one line that sums up the scores, with whatever decided the verdict first."""
    summary, gate = record["summary"], f"{record['gate']:g}"
    skills, parts = counted(summary["skills"], "skill"), []
    if below := summary["below_gate"]:
        excused = f", {summary['excused']} no worse than in the baseline" if summary["excused"] else ""
        parts.append(f"{below} of {skills} below {gate}{excused}")
    if unloaded := sum(bool(row["load_problem"]) for row in record["skills"]):
        parts.append(f"{unloaded} {'does' if unloaded == 1 else 'do'} not load")
    findings = (*record["findings"], *(finding for row in record["skills"] for finding in row["findings"]))
    triggers, benchmark = triggers_in(record), benchmark_in(record)
    if failing := len({(row["file"], row["line"], row["message"]) for row in findings if row["fails"]}):
        parts.append(counted(failing, "lint failure"))
    if errors := sum(not row["fails"] for row in errors_outside(record)):
        parts.append(f"{counted(errors, 'error')} outside the skills")
    if regressed := [str(alarm["skill"]) for alarm in alarms_in(record) if alarm["kind"] == "regression"]:
        parts.append(f"{listed(regressed)} regressed")
    if let_through := [label_of(row) for row in record["skills"] if row["meets_gate"] and "K1" in row["floors"]]:
        parts.append(f"triggers fail for {listed(let_through)}")
    left = left_by_the_cap(record)
    if change := change_in(record):
        has_other_cause = triggers and triggers["verdict"] == record["verdict"] == "fail" and not parts
        parts += [trigger_headline(triggers, left)] if triggers and has_other_cause else []
        parts = [*change_headline(change), *parts, *(_uplift_faults(benchmark) if benchmark else ())]
        return "; ".join(parts) or (
            "no case needed running" if summary["skills"] or change["skills"] else "no skill changed"
        )
    if triggers and (earlier := _resting_on_earlier_results(record, triggers)):
        parts.append(f"{trigger_headline(triggers, left)}, but the score still uses earlier results for {earlier}")
    elif triggers and (left or measured(triggers["summary"]) or record["verdict"] == "unmeasured"):
        parts.append(trigger_headline(triggers, left))
    elif (evaluation := evaluation_in(record)) and "first_look" in evaluation:
        parts.append(first_look_headline(evaluation["first_look"]))
    parts += _uplift_faults(benchmark) if benchmark else ()
    judged = {row["name"] for row in record["skills"] if row["judged"]}
    lacking = (name for gap in gaps_in(record) if gap["what"] == "judged criteria" for name in gap["skills"])
    if (unjudged := sum(name not in judged for name in lacking)) and not left:
        parts.append(f"{unjudged} could not be judged")
    if not below:
        passed = f"{skills} at {gate} or more" if summary["skills"] else _no_skills(record)
        parts.insert(0 if record["verdict"] == "pass" else len(parts), passed)
    if unpublished := sum(not row.get("published", True) for row in record["skills"]):
        parts.append(f"{unpublished} not published")
    return "; ".join([*parts, *caveats(record["skills"], has_first_look="first_look" in record)])


def _no_skills(record: Scores) -> str:
    return (
        "no skill changed" if any(row["by"] == "--since" for row in record.get("omitted", ())) else "no skill to score"
    )


def _resting_on_earlier_results(scores: Scores, triggers: TriggerResults) -> str:
    """Name the skills whose score does not rest on this run's cases: those were not measured, or were easier ones."""
    now = {row["path"]: row["cases"] for row in triggers["skills"] if row["status"]}
    saved = ((row, evidence["cases"]) for row in scores["skills"] if (evidence := row["evidence"]["trigger"]))
    return listed([label_of(row) for row, cases in saved if cases and cases != now.get(row["path"], cases)])


def _uplift_faults(benchmark: BenchmarkResults) -> Iterator[str]:
    faulty = (row for row in benchmark["skills"] if row["status"] != "pass")
    for label, rows in grouped(faulty, lambda row: uplift_conclusion(row, benchmark["min_uplift"])["label"]).items():
        names = listed(list(map(label_of, rows)))
        yield f"results are worse with {names}" if label == "hurts" else f"uplift of {names} {label}"


def score_page(record: ScoreRecord | EvaluateRecord) -> Page:
    page, evaluation, left = Page(), evaluation_in(record), {row["path"] for row in left_by_the_cap(record)}

    def can_wait(row: ScoreRow) -> bool:
        return row["meets_gate"] and row["path"] in left

    page.conclude(run_conclusion(record), score_headline(record))
    skills = sorted(worst_first(record), key=can_wait)  # what this run measured comes before what it left
    if change := change_in(record):
        skills = _add_change(page, change, skills)
    outside = [row for row in record["findings"] if not row["known"] and row["severity"] != "note"]
    has_outside_error = bool(errors_outside(record))
    _add_outside(page, outside if has_outside_error else [])
    add_dropped(page, record["dropped"])
    listed_skills = skills[:_WORST_ROWS] if page.shortens(len(skills), _MOST_ROWS) else skills
    rest = [row["score"] for row in skills[len(listed_skills) :]]
    add_scores(page, listed_skills, f"... and {len(rest):,} more, at {whole(min(rest))} or above" if rest else "")
    if evaluation and "first_look" in evaluation:
        add_first_look(page, evaluation["first_look"])
    flawed = [row for row in skills if row["improvements"] or _unscored(row)]
    if page.shortens(len(left), 3):
        flawed = [row for row in flawed if not can_wait(row)]
    alike = grouped(flawed, lambda row: row["load_problem"] if "broken-plugin" in row["floors"] else row["path"])
    is_brief = page.shortens(sum(1 + len(row["improvements"]) + len(_unscored(row)) for row, *_ in alike.values()), 20)
    for row, *others in list(alike.values())[: _DETAILED_SKILLS if is_brief else None]:
        _add_skill(page, row, others, most=_IMPROVEMENTS if is_brief and len(alike) > 1 else None)
    if is_brief:
        page.table(causes_table([finding for row in skills for finding in row["findings"] if not finding["known"]]))
    _add_overlaps(page, record)
    _add_outside(page, [] if has_outside_error else outside)
    automatic = record.get("automatic", [])
    page.table(automatic_table(automatic, 2 if page.shortens(len(automatic), 8) else None))
    if evaluation:
        _add_measurements(page, evaluation)
    page.section(*omissions(record))
    if evaluation:
        add_cost(page, evaluation, evaluation["trigger"])
    looking = first_look_step(evaluation) if evaluation else ""
    has_other_fault = (
        record["verdict"] == "fail" and not any(case["fails"] for case in change["cases"]) if change else False
    )
    of_the_change = change_step(change, triggers_in(record)) if change and not has_other_fault else ""
    of_tasks = tasks_step(skills) if record["verdict"] == "pass" and not benchmark_in(record) else ""
    step = "" if looking and record["verdict"] == "pass" else of_the_change or of_tasks or _next_step(record, flawed)
    page.next_step(f"{step} {looking}".strip() or "nothing is needed.")
    return page


def state_page(record: ScoreRecord) -> Page:
    """Show the scores, the worst skill's main faults and the one next step."""
    page, skills = Page(), worst_first(record)
    page.say(score_headline(record), bold=True)
    add_scores(
        page, skills[:_WORST_ROWS], f"... and {len(skills) - _WORST_ROWS:,} more" if skills[_WORST_ROWS:] else ""
    )
    failing = [row for row in skills if not row["meets_gate"]][:1]
    for row in failing:
        _add_skill(page, row, [], most=_IMPROVEMENTS)
    _add_outside(page, errors_outside(record)[:_IMPROVEMENTS])
    page.section(f"{command('score', record['target'])} shows more, and `skillgauge --help` lists the commands.")
    explaining = f"{command('explain', skills[0]['path'])} shows which of its instructions work."
    page.next_step(_next_step(record, failing) or explaining)
    return page


def _add_outside(page: Page, findings: list[FindingRow]) -> None:
    if findings:
        page.heading("Outside the skills")
    for finding in sorted(findings, key=lambda finding: finding["severity"] != "error"):
        add_finding(page, finding, indent=2)


def _add_change(page: Page, change: ChangeResults, skills: list[ScoreRow]) -> list[ScoreRow]:
    """Add what the change did, and return the skills that are worth showing after that."""
    page.gap()
    for label, text in change_lines(change):
        page.say(text, label=f"{label}: ")
    if not page.shortens(len(change["cases"]), 0):
        page.table(change_table(change))
    paths = {row["path"] for row in change["skills"]}
    concerned = [row for row in skills if row["path"] in paths or not row["meets_gate"]]
    return concerned if page.shortens(len(skills), len(concerned)) else skills


def add_alarms(page: Page, record: EvaluateRecord) -> None:
    for alarm in alarms_in(record):
        page.gap()
        page.say(alarm["text"], label=f"{alarm['kind']:<11}", tone="warn" if alarm["kind"] == "unmeasured" else "bad")
        for detail in alarm_details(alarm):
            page.say(detail, indent=11, label="- ")


def _add_measurements(page: Page, record: EvaluateRecord) -> None:
    add_alarms(page, record)
    add_since_last_run(page, record)
    if triggers := record["trigger"]:
        add_failures(page, triggers)
        add_skipped_and_warnings(page, triggers)
    if record["benchmark"]:
        add_benchmark(page, record["benchmark"])
    _add_gaps(page, record)


def worst_first(record: Scores) -> list[ScoreRow]:
    """Sort skills by score. A floor gives many the same score, so their recall decides among those."""

    def rank(row: ScoreRow) -> tuple[bool, float, float, float, str]:
        right, total = recall_of(row) or (1, 1)
        return not row["load_problem"], row["score"], right / max(total, 1), row["raw_score"], label_of(row)

    return sorted(record["skills"], key=rank)


def _unscored(row: ScoreRow) -> list[FindingRow]:
    """Return the findings that matter and that no improvement covers."""
    covered = {improvement["criterion"] for improvement in row["improvements"]}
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
    """Add a skill's lost points and findings. `others` are further skills that fail to load for the same cause."""
    if row["load_problem"]:
        page.heading(f"{listed([label_of(skill) for skill in (row, *others)])} {'do' if others else 'does'} not load")
    elif row["floored"] and row["raw_score"] > row["score"]:
        causes = listed([named(floor, with_code=page.shows_all) for floor in row["floors"]])
        otherwise = f"otherwise it would score {whole(row['raw_score'])}"
        page.heading(f"{label_of(row)}: limited to {whole(row['score'])} because of {causes}; {otherwise}")
    else:
        page.heading(f"{label_of(row)}: {whole(row['score'])}")
    for index, improvement in enumerate(row["improvements"]):
        if (most is None or index < most or improvement["floor"]) and (improvement["floor"] or not row["load_problem"]):
            more = f" (and {len(improvement['others'])} more)" if improvement["others"] else ""
            label = "" if row["load_problem"] else f"-{improvement['points_lost']:.1f}"
            name = named(improvement["criterion"], with_code=page.shows_all)
            page.say(f"{name} at {place(improvement)}", indent=2, label=f"{label:<8}", tone="bad")
            problem = clipped(improvement["problem"], 240).rstrip(".") + more
            page.say(f"{sentence(problem)} {improvement['fix']}", indent=10)
    for finding in _unscored(row)[:most]:
        add_finding(page, finding, indent=2)


def _add_overlaps(page: Page, record: Scores) -> None:
    overlaps = sorted(record["overlaps"], key=lambda overlap: (overlap["level"] != "floor", -overlap["similarity"]))
    if overlaps:
        page.heading("Siblings that claim the same requests")
    most = _OVERLAPS if page.shortens(len(overlaps), 2 * _OVERLAPS) else len(overlaps)
    labels = told_apart(record["skills"]) if overlaps else {}
    for overlap in overlaps[:most]:
        a, b = labels.get(overlap["a"], overlap["a_name"]), labels.get(overlap["b"], overlap["b_name"])
        misrouted = [
            f"{taker} took {taken['taken']} of {owner}'s {counted(taken['of'], 'prompt')}"
            for taker, owner, taken in ((a, b, overlap["a_took_from_b"]), (b, a, overlap["b_took_from_a"]))
            if taken
        ]
        is_floor = overlap["level"] == "floor"
        measured = f" Measured: {'; '.join(misrouted)}." if misrouted else ""
        page.say(
            f'{a} and {b}: "{overlap["claim"]}".{measured}', indent=2, label="serious " if is_floor else "warning "
        )
    if len(overlaps) > most:
        page.say(f"... and {len(overlaps) - most:,} more", indent=2)


def _add_gaps(page: Page, record: EvaluateRecord) -> None:
    def what(gap: Gap) -> str:
        is_of_all = len(gap["skills"]) == len(record["skills"])
        return gap["what"] if is_of_all else f"{gap['what']} of {listed(gap['skills'], 3)}"

    by_reason = grouped(record["not_measured"], lambda gap: gap["reason"]).items()
    page.bullets("Not measured", (f"{'; '.join(map(what, gaps))}: {sentence(reason)}" for reason, gaps in by_reason))
    if not record["trigger"]:  # otherwise they were shown with its results
        page.warn(*record["warnings"])


def _next_step(record: ScoreRecord | EvaluateRecord, flawed: list[ScoreRow]) -> str:
    triggers, explaining = triggers_in(record), explain_step(benchmark_in(record))
    missed = miss_step(triggers, is_partial=bool(picking_flags(record))) if triggers else ""
    if failing := [row for row in flawed if not row["meets_gate"] and not row["excused"]]:
        if liftable := next((row for row in failing if row.get("lifted_by_fix")), None):
            return f"{command('lint --fix', liftable['path'])} is enough to make {label_of(liftable)} pass."
        worst, evidence = failing[0], failing[0]["evidence"]["trigger"]
        if "K1" not in worst["floors"] or worst["load_problem"] or not evidence:
            return f"make the fixes listed for {label_of(worst)}, then run this again."
        if picking_flags(record):
            return missed or whole_run_step(record)
        if evidence["state"] == "stale" and record["command"] == "score":
            return f"{command('evaluate', record['target'])} measures {label_of(worst)} again, now that it has changed."
        if evidence["state"] == "stale":
            return measure_the_rest(record) if left_by_the_cap(record) else _CLEAR_GAPS
        if any(worst["name"] in row["skills"] for row in record["dropped"]):
            return listing_step(worst["path"])
        return tuning_step(worst["path"], (recall_of(worst) or (0, 0))[1])
    if errors := errors_outside(record):
        return f"mend the error at {place(errors[0])}, then run this again."
    if record["verdict"] == "fail":
        return explaining or missed or "mend the failures above, then run this again."
    if left_by_the_cap(record):
        return measure_the_rest(record)
    if step := explaining or missed or (whole_run_step(record) if lacks_only_unpicked(record) else ""):
        return step
    if gaps_in(record) or record["verdict"] == "unmeasured":
        return _CLEAR_GAPS
    if any(part and part["skipped"] for part in (triggers, benchmark_in(record))):
        return "the scores pass, but some cases were skipped. The list under Skipped says what they need."
    if unmeasured_siblings(record):
        return "run `skillgauge trigger` on the whole plugin or folder, to see if skills take each other's prompts."
    if record["summary"]["provisional"]:
        evaluating = command("evaluate", record["target"])
        return f"not all triggers are measured. {evaluating} measures whether the skills fire."
    return "the scores pass. The lost points above show what to improve." if flawed else ""
