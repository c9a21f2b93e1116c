"""A benchmark in the terminal."""

from collections import Counter
from collections.abc import Sequence

from skillgauge.records.common import LeftOut, label_of, model_name
from skillgauge.records.conclusions import HINDERED, NO_VERDICT, lacks_only_unpicked, run_conclusion, uplift_conclusion
from skillgauge.records.tasks import (
    BenchmarkCaseRow,
    BenchmarkRecord,
    BenchmarkResults,
    BenchmarkSkillRow,
    NoteRow,
    RunsByArm,
    TaskRunRow,
)
from skillgauge.report.arms import arm_wording, arms_table, subject_of
from skillgauge.report.failed_checks import add_failed_checks, explain_step
from skillgauge.report.models_table import add_models
from skillgauge.report.omissions import measure_the_rest, omissions
from skillgauge.report.page import Page
from skillgauge.report.rerun_text import add_since_last_run, whole_run_step
from skillgauge.report.run_text import add_skipped, add_spending
from skillgauge.report.table import Table
from skillgauge.stats.uplift import Uplift
from skillgauge.text.host_names import host_flags, joins_hosts, who_answers
from skillgauge.text.phrases import clipped, command, counted

_SHOWN_NOTES = 5
_GROUPED_NOTES = {
    "passes-in-both": "These assertions pass in every run, even without {tested}, so they do not show its effect",
    "flaky": "These cases are flaky",
}


def uplift_figures(uplift: Uplift) -> str:
    mean, low, high = uplift["mean"] or 0.0, uplift["low"], uplift["high"]
    interval = "" if low is None or high is None else f" (95% interval {100 * low:+.0f} to {100 * high:+.0f})"
    return f"{100 * mean:+.0f} points{interval} over {counted(uplift['cases'], 'case')}"


def describe_uplift(row: BenchmarkSkillRow, min_uplift: float | None) -> str:
    """Return a skill's verdict with its figures or, if it was not measured, with the reason."""
    conclusion = uplift_conclusion(row, min_uplift)
    if conclusion["tone"] == "warn":
        return f"{conclusion['label']} ({conclusion['reason']})"
    cause = f"; {conclusion['reason']}" if conclusion["tone"] == "bad" and conclusion["reason"] else ""
    return f"{row['uplift']['verdict']}, {uplift_figures(row['uplift'])}{cause}"


def benchmark_headline(record: BenchmarkRecord) -> str:
    by_model = ". ".join(f"On {model_name(own)}, {_uplifts(own)}" for own in record.get("models", ()))
    return (by_model or _uplifts(record)) + arm_wording(record)["meaning"]


def _uplifts(record: BenchmarkResults) -> str:
    skills, min_uplift = record["skills"], record["min_uplift"]
    labels = Counter(uplift_conclusion(row, min_uplift)["label"].replace(NO_VERDICT, "inconclusive") for row in skills)
    parts = [f"{count} {label}" for label, count in labels.items()]
    if len(skills) == 1:
        parts = [f"{subject_of(record, skills[0]['name'])}: {describe_uplift(skills[0], min_uplift)}"]
    parts += dict.fromkeys(f"{case['skill']} does not load" for case in record["skipped"] if not case["loads"])
    return "; ".join(parts) or "no task case ran"


def benchmark_page(record: BenchmarkRecord) -> Page:
    page, skills = Page(), record["skills"]
    page.conclude(run_conclusion(record), benchmark_headline(record))
    add_since_last_run(page, record)
    if "models" in record:
        _add_each_model(page, record)
    else:
        add_benchmark(page, record, with_headings=len(skills) > 1)
    page.section(*omissions(record))
    add_spending(page, record)
    page.next_step(_next_step(record))
    return page


def _next_step(record: BenchmarkRecord) -> str:
    if explaining := explain_step(record):
        return explaining
    if record["verdict"] == "fail":
        return "read the outputs of the cases that lost points; --export DIR writes them out."
    if record.get("left"):
        return measure_the_rest(record)
    if lacks_only_unpicked(record):
        return whole_run_step(record)
    if record["verdict"] == "unmeasured":
        return "remove the cause named above and run this again. Finished runs are kept."
    if run_conclusion(record)["label"] == NO_VERDICT:
        tested = arm_wording(record)["tested"]
        return f"for a verdict, add task cases that {who_answers(record)} gets wrong without {tested}."
    comparing = command(
        f"compare{host_flags(record)} HEAD", record["skills"][0]["path"] if record["skills"] else record["target"]
    )
    return f"after your next edit, {comparing} has a judge compare the two versions' outputs."


def _add_each_model(page: Page, record: BenchmarkRecord) -> None:
    add_failed_checks(page, record)
    add_models(page, record)
    for own in record["models"]:
        for skill in (skill for skill in own["skills"] if skill["status"] != "pass" or skill["notes"]):
            subject = subject_of(record, skill["name"])
            page.heading(f"{subject} on {model_name(own)}: {describe_uplift(skill, record['min_uplift'])}")
            _add_advice(page, skill, arm_wording(record)["tested"])
    add_skipped(page, record["skipped"])
    page.warn(*record["warnings"])
    column = "host" if joins_hosts(record) else "model"
    runs = ", ".join(f"{own['run']} for {model_name(own)}" for own in record["models"])
    page.section(f"`skillgauge history --show RUN` has every case of one {column}: {runs}.")


def add_benchmark(page: Page, record: BenchmarkResults, *, with_headings: bool = True) -> None:
    add_failed_checks(page, record)
    for skill in record["skills"]:
        if with_headings:
            page.heading(f"{label_of(skill)}, with and without: {describe_uplift(skill, record['min_uplift'])}")
        page.table(arms_table(skill["arms"], arm_wording(record)["labels"]))
        page.table(Table(("Case", "With", "Without", "Points"), [_case_row(case) for case in skill["cases"]]))
        _add_advice(page, skill, arm_wording(record)["tested"])
    add_skipped(page, record["skipped"])
    page.warn(*record["warnings"])


def add_notes(page: Page, notes: Sequence[NoteRow], cases: Sequence[RunsByArm], tested: str = "the skill") -> None:
    page.warn(*(f"{note['text']}." for note in notes if note["kind"] not in _GROUPED_NOTES))
    for kind, title in _GROUPED_NOTES.items():
        if alike := [note for note in notes if note["kind"] == kind]:
            page.section(f"{title.format(tested=tested)}:")
            most = _SHOWN_NOTES if page.shortens(len(alike), _SHOWN_NOTES) else len(alike)
            for note in alike[:most]:
                page.say(f"{note['case']}: {clipped(note['text'])}", indent=2, label="- ")
            if len(alike) > most:
                page.say(f"... and {len(alike) - most} more", indent=2)
    unmeasured = []
    for case in cases:
        reasons = [case.get("reason"), *(run["reason"] for runs in case["runs"].values() for run in runs)]
        unmeasured += [LeftOut(name=case["name"], reason=str(reason)) for reason in dict.fromkeys(reasons) if reason]
    add_skipped(page, unmeasured, "Not measured, in some runs or all")


def _add_advice(page: Page, skill: BenchmarkSkillRow, tested: str) -> None:
    uplift = skill["uplift"]
    is_open = uplift["verdict"] == "inconclusive" and skill["status"] != "unmeasured"
    if skill["handicapped"]:
        page.section(f"This does not count against {tested}: {HINDERED}.")
    elif is_open and uplift["cases_to_settle"]:
        page.section(f"If this difference is real, about {uplift['cases_to_settle']} cases in all would settle it.")
    elif is_open:
        page.section("These cases show next to no difference, and more of the same kind would not settle it.")
    add_notes(page, skill["notes"], skill["cases"], tested)


def _case_row(case: BenchmarkCaseRow) -> tuple[str, ...]:
    def rates(runs: Sequence[TaskRunRow]) -> str:
        return " ".join("-" if run["pass_rate"] is None else f"{run['pass_rate']:.0%}" for run in runs)

    points = "-" if case["difference"] is None else f"{100 * case['difference']:+.0f}"
    return clipped(case["name"], 30), rates(case["runs"]["with_skill"]), rates(case["runs"]["without_skill"]), points
