"""Grading runs: by code where it can, and by the grader for prose."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from skillgauge.benchmark.attempts import Attempt, Job
from skillgauge.benchmark.checks import focused_text, run_check
from skillgauge.benchmark.material import Material, deliverables, transcript
from skillgauge.benchmark.output import Grade, Output
from skillgauge.cases.checks import Check, Focus, Prose
from skillgauge.claude.outcome import Unmeasured
from skillgauge.runner.budget import Estimate, total
from skillgauge.runner.judge import Judge, Question
from skillgauge.runner.prompts import enclosed
from skillgauge.settings.schemas import Json

AGENT = "grader"
USUAL_OUTPUT_BYTES = 12_000

_PASSED = {"pass": True, "fail": False, "unknown": None}


@dataclass(frozen=True, kw_only=True, eq=False)
class Submission:
    """A run and what it is to be graded on."""

    prompt: str
    checks: Sequence[Check]
    attempt: Attempt | Unmeasured


def submitted(jobs: Sequence[Job], attempts: Iterable[Attempt | Unmeasured]) -> list[Submission]:
    done = zip(jobs, attempts, strict=True)
    return [Submission(prompt=job.case.prompt, checks=job.case.checks, attempt=attempt) for job, attempt in done]


def grading_estimate(judge: Judge, submissions: Sequence[Submission]) -> Estimate:
    """An output that exists gives its real questions, which may be saved. Any other has the usual size."""
    known = judge.estimate("grader calls", [question for *_, question in _questions(submissions)])
    calls = sum(len(_prose_groups(one.checks)) for one in submissions if not isinstance(one.attempt, Attempt))
    cost_usd = calls and calls * judge.cost_usd(AGENT, USUAL_OUTPUT_BYTES)
    return total([known, Estimate(what=known.what, calls=calls, cost_usd=cost_usd)])


def _questions(submissions: Sequence[Submission]) -> list[tuple[Submission, list[Prose], Question]]:
    return [
        (one, group, _question(one.prompt, group, one.attempt.output))
        for one in submissions
        if isinstance(one.attempt, Attempt)
        for group in _prose_groups(one.checks)
    ]


def grade(judge: Judge, submissions: Sequence[Submission]) -> list[Json]:
    """Return each run's row of a record. A run whose grader failed is unmeasured, whatever code could check."""
    asked = _questions(submissions)
    prose: dict[Submission, dict[int, Grade]] = defaultdict(dict)
    failures: dict[Submission, Unmeasured] = {}
    for (one, group, _), outcome in zip(asked, judge.ask("Grader", [question for *_, question in asked]), strict=True):
        if isinstance(outcome, Unmeasured):
            failures[one] = outcome
            continue
        for row in outcome.data["grades"]:
            grade = Grade(passed=_PASSED[row["verdict"]], evidence=row["evidence"])
            prose[one][id(group[row["number"] - 1])] = grade
    return [_row(one, prose[one], failures.get(one)) for one in submissions]


def _row(one: Submission, prose: dict[int, Grade], failure: Unmeasured | None) -> Json:
    if isinstance(one.attempt, Unmeasured):
        return run_row((), (), {}, one.attempt.reason)
    output = one.attempt.output
    unasked = Grade(passed=None, evidence=failure.reason if failure else "")
    grades = [
        prose.get(id(check), unasked) if isinstance(check, Prose) else run_check(check, output) for check in one.checks
    ]
    left = {"reply": output.reply, "folder": str(output.folder), "files": [*output.created, *output.changed]}
    return run_row(one.checks, grades, one.attempt.facts | left, failure.reason if failure else None)


def run_row(checks: Sequence[Check], grades: Sequence[Grade], facts: Json, reason: str | None = None) -> Json:
    """Return a run's row. `pass_rate` is the weighted share of the scored checks that could be made."""
    rows = [
        {"text": check.text, "weight": check.weight, "scored": check.scored, **vars(grade)}
        for check, grade in zip(checks, grades, strict=True)
    ]
    made = [row for row in rows if row["scored"] and row["passed"] is not None and not reason]
    unknown = dict.fromkeys(
        ("seconds", "tokens", "cost_usd", "model", "loaded", "sandboxed", "reply", "folder", "transcript")
    )
    return {
        **unknown,
        "reused": False,
        "hit_turn_limit": False,
        "refused": [],
        "files": [],
        **facts,
        "grades": rows,
        "passed": sum(row["passed"] for row in made),
        "checked": len(made),
        "pass_rate": sum(row["weight"] * row["passed"] for row in made) / sum(row["weight"] for row in made)
        if made
        else None,
        "reason": reason or (None if made or not checks else "none of its checks could be made"),
    }


def _prose_groups(checks: Sequence[Check]) -> list[list[Prose]]:
    """Statements about the same material share one question."""
    groups: dict[tuple[Focus, str], list[Prose]] = defaultdict(list)
    for check in checks:
        if isinstance(check, Prose):
            groups[check.focus, check.reference].append(check)
    return list(groups.values())


def _question(prompt: str, group: Sequence[Prose], output: Output) -> Question:
    focus, reference = group[0].focus, group[0].reference
    if focus.kind in ("all", "file"):
        material = deliverables(output, [focus.path] if focus.kind == "file" else None)
    else:
        material = Material(texts=((focus.kind, focused_text(focus, output) or ""),) * (focus.kind != "trace"))
    parts = [("task", prompt), *material.texts]
    if focus.kind in ("all", "trace") or reference:
        parts += [("transcript", transcript(output.calls)), *[("final reply", output.reply)] * (focus.kind == "trace")]
    parts += [("reference transcript", reference)] * bool(reference)
    statements = "\n".join(f"{number}. {check.text}" for number, check in enumerate(group, start=1))
    return Question(
        agent=AGENT,
        text=enclosed([*parts, ("assertions", statements)]),
        images=material.image_blocks(),
        check=partial(_fault_in, count=len(group)),
    )


def _fault_in(reply: Json, count: int) -> str | None:
    if sorted(row["number"] for row in reply["grades"]) != list(range(1, count + 1)):
        return f"it must grade each assertion from 1 to {count} exactly once"
    return None if all(row["evidence"].strip() for row in reply["grades"]) else "every grade needs evidence"
