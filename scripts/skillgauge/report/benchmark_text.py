"""A benchmark in the terminal."""

from collections import Counter
from collections.abc import Sequence
from typing import cast

from skillgauge.records.common import LeftOut, label_of, model_name
from skillgauge.records.conclusions import NO_VERDICT, run_conclusion, uplift_conclusion
from skillgauge.records.tasks import (
    ArmSummary,
    BenchmarkCaseRow,
    BenchmarkModelRow,
    BenchmarkRecord,
    BenchmarkResults,
    BenchmarkSkillRow,
    NoteRow,
    RunsByArm,
    Spread,
    TaskRunRow,
)
from skillgauge.report.models_table import add_models
from skillgauge.report.omissions import MEASURE_THE_REST, add_omissions
from skillgauge.report.page import Page
from skillgauge.report.run_text import add_skipped, add_spending
from skillgauge.stats.uplift import Uplift
from skillgauge.text.phrases import clipped, command, counted, dollars

_SHOWN_NOTES = 5
_GROUPED_NOTES = {
    "passes-in-both": "These assertions pass in every run of both arms, so they do not show that the skill helps",
    "flaky": "These cases are flaky",
}


def uplift_figures(uplift: Uplift) -> str:
    mean, low, high = uplift["mean"] or 0.0, uplift["low"], uplift["high"]
    interval = "" if low is None or high is None else f" (95% interval {100 * low:+.0f} to {100 * high:+.0f})"
    return f"{100 * mean:+.0f} points{interval} over {counted(uplift['cases'], 'case')}"


def describe_uplift(row: BenchmarkSkillRow, min_uplift: float | None) -> str:
    """A skill that was not measured has the reason in place of a figure."""
    conclusion = uplift_conclusion(row, min_uplift)
    if conclusion["tone"] == "warn":
        return f"{conclusion['label']} ({conclusion['reason']})"
    cause = f"; {conclusion['reason']}" if conclusion["tone"] == "bad" and conclusion["reason"] else ""
    return f"{row['uplift']['verdict']}, {uplift_figures(row['uplift'])}{cause}"


def benchmark_headline(record: BenchmarkRecord | BenchmarkModelRow) -> str:
    if models := cast(BenchmarkRecord, record).get("models"):
        return ". ".join(f"On {model_name(one)}, {benchmark_headline(one)}" for one in models)
    skills, min_uplift = record["skills"], record["min_uplift"]
    labels = Counter(uplift_conclusion(row, min_uplift)["label"].replace(NO_VERDICT, "inconclusive") for row in skills)
    parts = [f"{count} {label}" for label, count in labels.items()]
    if len(skills) == 1:
        parts = [f"{skills[0]['name']}: {describe_uplift(skills[0], min_uplift)}"]
    parts += dict.fromkeys(f"{case['skill']} does not load" for case in record["skipped"] if not case["loads"])
    return "; ".join(parts) or "no task case ran"


def benchmark_page(record: BenchmarkRecord) -> Page:
    page, skills, conclusion = Page(), record["skills"], run_conclusion(record)
    page.conclude(conclusion, benchmark_headline(record))
    if "models" in record:
        _add_each_model(page, record)
    else:
        add_benchmark(page, record, with_headings=len(skills) > 1)
    add_omissions(page, record)
    add_spending(page, record)
    if record.get("left") and record["verdict"] != "fail":
        page.next_step(MEASURE_THE_REST)
    elif record["verdict"] == "unmeasured":
        page.next_step("remove the cause named above and run this again. Finished runs are kept.")
    elif record["verdict"] == "fail":
        page.next_step("read the outputs of the cases that lost points; --export DIR writes them out.")
    elif conclusion["label"] == NO_VERDICT:
        page.next_step("for a verdict, add task cases that Claude gets wrong without the skill.")
    else:
        comparing = command("compare HEAD", skills[0]["path"] if skills else record["target"])
        page.next_step(f"after your next edit, {comparing} shows what assertions can miss.")
    return page


def _add_each_model(page: Page, record: BenchmarkRecord) -> None:
    add_models(page, record)
    for one in record["models"]:
        for skill in (skill for skill in one["skills"] if skill["status"] != "pass" or skill["notes"]):
            page.heading(f"{skill['name']} on {model_name(one)}: {describe_uplift(skill, record['min_uplift'])}")
            _add_advice(page, skill)
            add_notes(page, skill["notes"], skill["cases"])
    add_skipped(page, record["skipped"])
    for warning in record["warnings"]:
        page.warn(warning)
    page.gap()
    runs = ", ".join(f"{one['run']} for {model_name(one)}" for one in record["models"])
    page.say(f"`skillgauge history --show RUN` has every case of one model: {runs}.")


def add_benchmark(page: Page, record: BenchmarkResults, *, with_headings: bool = True) -> None:
    for skill in record["skills"]:
        if with_headings:
            page.heading(f"{label_of(skill)}, with and without: {describe_uplift(skill, record['min_uplift'])}")
        page.gap()
        add_arms(page, {"with": skill["arms"]["with_skill"], "without": skill["arms"]["without_skill"]})
        page.gap()
        page.table(("Case", "With", "Without", "Points"), [_case_row(case) for case in skill["cases"]])
        _add_advice(page, skill)
        add_notes(page, skill["notes"], skill["cases"])
    add_skipped(page, record["skipped"])
    for warning in record["warnings"]:
        page.warn(warning)


def add_arms(page: Page, arms: dict[str, ArmSummary]) -> None:
    rows = [
        (
            label,
            _figure(arm["pass_rate"], "{:.0%}"),
            f"{arm['passed']}/{arm['checked']}" if arm["checked"] else "-",
            _figure(arm["seconds"], "{:.1f}"),
            _figure(arm["tokens"], "{:,.0f}"),
            "-" if arm["cost_usd"]["mean"] is None else dollars(arm["cost_usd"]["mean"]),
            str(arm["runs"] - arm["unmeasured"]),
        )
        for label, arm in arms.items()
    ]
    page.table(("Per run", "Pass rate", "Checks", "Seconds", "Tokens", "Cost", "n"), rows)


def add_notes(page: Page, notes: Sequence[NoteRow], cases: Sequence[RunsByArm]) -> None:
    for note in (note for note in notes if note["kind"] not in _GROUPED_NOTES):
        page.warn(f"{note['text']}.")
    for kind, title in _GROUPED_NOTES.items():
        if alike := [note for note in notes if note["kind"] == kind]:
            page.gap()
            page.say(f"{title}:")
            most = _SHOWN_NOTES if page.shortens(len(alike), _SHOWN_NOTES) else len(alike)
            for note in alike[:most]:
                page.say(f"{note['case']}: {clipped(note['text'])}", indent=2, label="- ")
            if len(alike) > most:
                page.say(f"... and {len(alike) - most} more", indent=2)
    unmeasured = [
        LeftOut(name=case["name"], reason=str(reason))
        for case in cases
        for reason in dict.fromkeys(
            (case.get("reason"), *(run["reason"] for runs in case["runs"].values() for run in runs))
        )
        if reason
    ]
    add_skipped(page, unmeasured, "Not measured, in some runs or all")


def _add_advice(page: Page, skill: BenchmarkSkillRow) -> None:
    uplift = skill["uplift"]
    is_open = uplift["verdict"] == "inconclusive" and skill["status"] != "unmeasured"
    page.gap()
    if skill["handicapped"]:
        page.say("The loss is not held against the skill: it mostly goes away without the hindered cases.")
    elif is_open and uplift["cases_to_settle"]:
        page.say(f"If this difference is real, about {uplift['cases_to_settle']} cases in all would settle it.")
    elif is_open:
        page.say("These cases show next to no difference, and more of the same kind would not settle it.")


def _case_row(case: BenchmarkCaseRow) -> tuple[str, ...]:
    def rates(runs: Sequence[TaskRunRow]) -> str:
        return " ".join("-" if run["pass_rate"] is None else f"{run['pass_rate']:.0%}" for run in runs)

    points = "-" if case["difference"] is None else f"{100 * case['difference']:+.0f}"
    return clipped(case["name"], 30), rates(case["runs"]["with_skill"]), rates(case["runs"]["without_skill"]), points


def _figure(spread: Spread, form: str) -> str:
    if spread["mean"] is None:
        return "-"
    return form.format(spread["mean"]) + ("" if spread["stddev"] is None else f" ±{form.format(spread['stddev'])}")
