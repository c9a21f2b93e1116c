"""Grading runs: by code where it can, and by the grader for prose."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import partial

from skillgauge.checks.by_code import focused_text, run_check
from skillgauge.checks.kinds import Check, Prose
from skillgauge.checks.output import Grade, Output
from skillgauge.experiment.costs import estimate_of
from skillgauge.experiment.experiment import Row
from skillgauge.experiment.judge import Judge, Question
from skillgauge.experiment.prompts import enclosed
from skillgauge.experiment.scheduler import Steps
from skillgauge.grading.material import Material, deliverables, unmade_grade
from skillgauge.grading.task_run import TaskRun, no_facts
from skillgauge.records.common import Estimate
from skillgauge.records.grouping import grouped
from skillgauge.records.outcome import Unmeasured
from skillgauge.records.replies import GraderReply
from skillgauge.records.tasks import GradeRow, TaskFacts, TaskRunRow, counts
from skillgauge.records.transcript import calls_as_text

USUAL_OUTPUT_BYTES = 12_000
_PASSED = {"pass": True, "fail": False, "unknown": None}


def grading_estimates(judge: Judge, runs: Sequence[TaskRun]) -> list[Estimate]:
    """Estimate the judge's calls: from a saved output's real questions, or else from their usual size."""
    known = judge.estimate("grader calls", [question for *_, question in _questions(runs)])
    unseen = (
        group
        for task_run in runs
        if isinstance(task_run.output, Unmeasured)
        for group in _prose_groups(task_run.checks)
    )
    return [known, estimate_of("grader calls", [judge.cost_usd(GraderReply, USUAL_OUTPUT_BYTES) for _ in unseen])]


def _questions(runs: Sequence[TaskRun]) -> list[tuple[TaskRun, list[Prose], Question[GraderReply]]]:
    return [
        (task_run, group, _question(task_run.task, group, task_run.output))
        for task_run in runs
        if isinstance(task_run.output, Output) and not task_run.output.aborted
        for group in _prose_groups(task_run.checks)
        if not unmade_grade(group[0], task_run.output)
    ]


def grade(judge: Judge, runs: Sequence[TaskRun]) -> Steps[list[Row[TaskRunRow]]]:
    """Return a row for each run. A run whose grader failed is unmeasured, whatever code could check."""
    asked = _questions(runs)
    prose: dict[TaskRun, dict[int, Grade]] = defaultdict(dict)
    failures: dict[TaskRun, Unmeasured] = {}
    outcomes = yield from judge.ask([question for *_, question in asked])
    for (task_run, group, _), outcome in zip(asked, outcomes, strict=True):
        if isinstance(outcome, Unmeasured):
            failures[task_run] = outcome
            continue
        for row in outcome.data["grades"]:
            grade = Grade(passed=_PASSED[row["verdict"]], evidence=row["evidence"])
            prose[task_run][id(group[row["number"] - 1])] = grade
    rows = []
    for run in runs:
        graded = _row(run, prose[run], failures.get(run))
        failure = run.output if isinstance(run.output, Unmeasured) else failures.get(run)
        unchecked = Unmeasured(cause="unusable", detail=graded["reason"]) if graded["reason"] else None
        rows.append(Row(grade=graded, missing=failure or unchecked))
    return rows


def _row(task_run: TaskRun, prose: dict[int, Grade], failure: Unmeasured | None) -> TaskRunRow:
    output = task_run.output
    if isinstance(output, Unmeasured):
        return run_row((), (), no_facts(), output.reason)
    unasked = Grade(passed=None, evidence=failure.reason if failure else "")
    grades = [
        prose.get(id(check)) or unmade_grade(check, output) or unasked
        if isinstance(check, Prose)
        else run_check(check, output)
        for check in task_run.checks
    ]
    if output.aborted:  # as in `claude plugin eval`, such a run scores nothing
        grades = [Grade(passed=False, evidence=f"{output.aborted}.")] * len(grades)
    files = [*output.created, *output.changed]
    facts: TaskFacts = {**task_run.facts, "reply": output.reply, "folder": str(output.folder), "files": files}
    return run_row(task_run.checks, grades, facts, failure.reason if failure else None)


def run_row(
    checks: Sequence[Check], grades: Sequence[Grade], facts: TaskFacts, reason: str | None = None
) -> TaskRunRow:
    rows = [
        GradeRow(
            text=check.text, weight=check.weight, scored=check.scored, passed=grade.passed, evidence=grade.evidence
        )
        for check, grade in zip(checks, grades, strict=True)
    ]
    row: TaskRunRow = {**facts, "grades": rows, "passed": 0, "checked": 0, "pass_rate": None, "reason": reason}
    return _rated(row, made_checks([row]))


def made_checks(runs: Sequence[TaskRunRow]) -> set[int]:
    """Return the places of the scored checks that could be made in any of the runs."""
    graded = (enumerate(run["grades"]) for run in runs if not run["reason"])
    return {index for grades in graded for index, grade in grades if counts(grade)}


def on_common_checks(arms: Mapping[str, Sequence[TaskRunRow]]) -> dict[str, list[TaskRunRow]]:
    """Rate a case's runs on the checks that were made in every arm. An arm with none leaves the others as they are."""
    made = list(filter(None, map(made_checks, arms.values())))
    common = set.intersection(*made) if made else set()
    return {arm: [_rated(run, common & made_checks([run])) for run in runs] for arm, runs in arms.items()}


def _rated(run: TaskRunRow, counted: Collection[int]) -> TaskRunRow:
    made = [run["grades"][index] for index in sorted(counted)]
    passed = [row for row in made if row["passed"]]
    alone = made_checks([run]).difference(counted)
    return {
        **run,
        "grades": [{**row, "one_sided": True} if index in alone else row for index, row in enumerate(run["grades"])],
        "passed": len(passed),
        "checked": len(made),
        "pass_rate": sum(row["weight"] for row in passed) / sum(row["weight"] for row in made) if made else None,
        "reason": run["reason"] or (None if made or not run["grades"] else "none of its checks could be made"),
    }


def _prose_groups(checks: Sequence[Check]) -> list[list[Prose]]:
    """Statements about the same material share one question."""
    statements = (check for check in checks if isinstance(check, Prose))
    return list(grouped(statements, lambda check: (check.focus, check.reference)).values())


def _question(task: Sequence[tuple[str, str]], group: Sequence[Prose], output: Output) -> Question[GraderReply]:
    focus, reference = group[0].focus, group[0].reference
    if focus.kind in ("all", "file"):
        material = deliverables(output, [focus.path] if focus.kind == "file" else None)
    else:
        material = Material(texts=() if focus.kind == "trace" else ((focus.kind, focused_text(focus, output) or ""),))
    parts = [*task, *material.texts]
    if focus.kind in ("all", "trace") or reference:
        parts.append(("transcript", calls_as_text(output.calls, output.exchanges)))
    if focus.kind == "trace":
        parts.append(("final reply", output.reply))
    if reference:
        parts.append(("reference transcript", reference))
    statements = "\n".join(f"{number}. {check.text}" for number, check in enumerate(group, start=1))
    return Question(
        reply=GraderReply,
        text=enclosed([*parts, ("assertions", statements)]),
        images=material.image_blocks(),
        check=partial(_fault_in, count=len(group)),
    )


def _fault_in(reply: GraderReply, count: int) -> str | None:
    if sorted(row["number"] for row in reply["grades"]) != list(range(1, count + 1)):
        return f"it must grade each assertion from 1 to {count} exactly once"
    return None if all(row["evidence"].strip() for row in reply["grades"]) else "every grade needs evidence"
