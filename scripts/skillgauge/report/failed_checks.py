"""The checks that fail with a skill, each once, for the terminal and the HTML report. Pure."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

from skillgauge.records.common import label_of
from skillgauge.records.grouping import grouped
from skillgauge.records.saved import models_in, removed_parts
from skillgauge.records.tasks import BenchmarkCaseRow, BenchmarkResults, BenchmarkSkillRow, GradeRow, TaskRunRow, counts
from skillgauge.report.page import Page
from skillgauge.report.table import Cell, Row, Table
from skillgauge.text.host_names import host_flags
from skillgauge.text.phrases import clipped, command, counted, listed, sentence, shown

_NAMED_TASKS = 3
_SHORT_REPLY_CHARS = 80


class _Made(NamedTuple):
    """A check that was made in a measured run. `model` is empty unless there are several."""

    skill: BenchmarkSkillRow
    model: str
    case: BenchmarkCaseRow
    arm: str
    run: TaskRunRow
    grade: GradeRow

    @property
    def task(self) -> tuple[str, str]:
        return self.case["source"], self.case["name"]


class FailedCheck(NamedTuple):
    """One check of one skill, whichever tasks have it. `failures` are with the skill, and `made` in either arm."""

    failures: Sequence[_Made]
    made: Sequence[_Made]

    @property
    def skill(self) -> BenchmarkSkillRow:
        return self.failures[0].skill

    @property
    def tasks(self) -> list[tuple[str, str]]:
        return list(dict.fromkeys(failure.task for failure in self.failures))


def failed_checks(results: BenchmarkResults) -> list[FailedCheck]:
    """Return the checks that fail in some run with the skill, on any model. Those with the most tasks come first."""
    checks = []
    for made in grouped(_made(results), lambda check: (check.skill["path"], check.grade["text"])).values():
        if failures := [check for check in made if check.arm == "with_skill" and not check.grade["passed"]]:
            checks.append(FailedCheck(failures, made))
    return sorted(checks, key=lambda check: (-len(check.tasks), -len(check.failures)))


def _made(results: BenchmarkResults) -> Iterator[_Made]:
    by_model = cast(dict[str, BenchmarkResults], models_in(results)) or {"": results}
    for model, own in by_model.items():
        for skill in own["skills"]:
            runs = ((case, arm, run) for case in skill["cases"] for arm in case["runs"] for run in case["runs"][arm])
            for case, arm, run in runs:
                made = (grade for grade in run["grades"] if grade["passed"] is not None and not run["reason"])
                yield from (_Made(skill, model, case, arm, run, grade) for grade in made)


def failures_table(results: BenchmarkResults, *, names_every_task: bool = True) -> Table:
    rows = [_row(results, check, names_every_task) for check in failed_checks(results)]
    return Table(("Check", "Where", "Evidence", "Transcript"), rows, "Checks that fail with the skill")


def _row(results: BenchmarkResults, check: FailedCheck, names_every_task: bool) -> Row:
    """The evidence is from a run that loaded the skill and was not hindered, if one of those failed."""
    names = [clipped(name, 40) for _, name in check.tasks]
    owner = f" of {label_of(check.skill)}" if results["skills"][1:] else ""
    example = min(
        check.failures, key=lambda failure: (failure.run["loaded"] is False, bool(failure.run.get("hindrances")))
    )
    fail, transcript = "fail" if names[1:] else "fails", example.run["transcript"]
    where = listed(names, len(names) if names_every_task else _NAMED_TASKS)
    remarks = _remarks(check, "the part" if removed_parts(results) else "the skill")
    return (
        f'{counted(len(names), "task")}{owner} {fail} "{clipped(example.grade["text"], 120)}"',
        f"{where}: {'; '.join(remarks)}.",
        _evidence(example),
        Cell(shown(transcript), ref=("path", transcript)) if transcript else "none was saved",
    )


def _remarks(check: FailedCheck, tested: str) -> Iterator[str]:
    """Yield how often the check fails in its failing tasks, and what else than the skill may be the cause."""
    failures, tasks = check.failures, set(check.tasks)
    by_arm = grouped((made for made in check.made if made.task in tasks), lambda made: made.arm)
    models = list(dict.fromkeys(failure.model for failure in failures if failure.model))
    on = f", on {listed(models)}" if models else ""
    yield f"{len(failures)} of {counted(len(by_arm['with_skill']), 'run')}{on}"
    if also := list(dict.fromkeys(made.task for made in by_arm.get("without_skill", ()) if not made.grade["passed"])):
        which = "" if len(also) == len(tasks) else f", in {listed([clipped(name, 40) for _, name in also])}"
        yield f"it fails without {tested} too{which}"
    if hindered := [hindrances[0]["what"] for failure in failures if (hindrances := failure.run.get("hindrances"))]:
        yield f"the test set-up got in the way in {counted(len(hindered), 'failing run')} ({clipped(hindered[0], 80)})"
    if unloaded := sum(failure.run["loaded"] is False for failure in failures):
        yield f"the skill never loaded in {counted(unloaded, 'failing run')}"
    if not any(counts(failure.grade) for failure in failures):
        yield "it does not count in the pass rate"


def _evidence(failure: _Made) -> str:
    evidence, reply = failure.grade["evidence"], (failure.run["reply"] or "").strip()
    is_quoted = reply and (not evidence or (len(reply) <= _SHORT_REPLY_CHARS and reply not in evidence))
    parts = (evidence and sentence(clipped(evidence)), f'The reply was "{clipped(reply)}"' if is_quoted else "")
    return f"{clipped(failure.case['name'], 40)}: {' '.join(filter(None, parts)) or 'no reply'}"


def add_failed_checks(page: Page, results: BenchmarkResults) -> None:
    """Add the table as a list, since its cells are too long to stand side by side."""
    most_tasks = max((len(check.tasks) for check in failed_checks(results)), default=0)
    table = failures_table(results, names_every_task=not page.shortens(most_tasks, _NAMED_TASKS + 1))
    if table.rows:
        page.heading(table.title)
    for check, *details in table.rows:
        page.say(str(check), indent=2, tone="bad")
        for title, detail in zip(table.header[1:], details, strict=True):
            page.say(str(detail), indent=4, label=f"{title:<12}")


def explain_step(results: BenchmarkResults | None) -> str:
    """Return the next step, or "" if no check fails. It names the first check, which a full screen may leave out."""
    if not (checks := failed_checks(results) if results else []):
        return ""
    text = clipped(checks[0].failures[0].grade["text"], 60)
    explaining = command(f"explain{host_flags(results or {})}", checks[0].skill["path"])
    return f'{explaining} looks into failures such as "{text}".'
