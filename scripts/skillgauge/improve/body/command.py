"""`improve`: search on the seen cases, then test one finalist against the original on sealed ones."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from skillgauge.cases.case import TaskCase
from skillgauge.cases.load import load_tasks
from skillgauge.cases.words import is_generic
from skillgauge.catalog.inline_shell import why_undelivered
from skillgauge.catalog.skill_files import working_files
from skillgauge.catalog.target import Target
from skillgauge.experiment.estimates import estimate_usd, total_usd
from skillgauge.experiment.experiment import Variation
from skillgauge.experiment.judge import Judge
from skillgauge.experiment.measure import Results
from skillgauge.experiment.options import RunOptions
from skillgauge.experiment.plan import Plan, Summary
from skillgauge.experiment.run import Run
from skillgauge.grading.options import TaskOptions
from skillgauge.grading.tasks import why_not_run
from skillgauge.improve.body.editing import Editing
from skillgauge.improve.body.editor import MOST_TEXT_BYTES
from skillgauge.improve.body.finder import Finder
from skillgauge.improve.body.measure import Instructions, TaskExperiment, VersionRunner, gain_in
from skillgauge.improve.body.original import Original
from skillgauge.improve.body.outcome import WORST_FIRST, SealedOutcome, sealed_outcome, token_change
from skillgauge.improve.body.pool import CasePool, case_key
from skillgauge.improve.body.trimming import Trimming
from skillgauge.improve.edits import PendingEdit, only_skill
from skillgauge.improve.notes import author_notes, usual_feedback_file
from skillgauge.improve.options import Improvement, Writing
from skillgauge.improve.proof import TestedCommand
from skillgauge.improve.search import NO_ROOM, Candidate, Stop
from skillgauge.records.common import DryRunRecord, Estimate
from skillgauge.records.grouping import grouped
from skillgauge.records.improve import ComparedCase, ImproveRecord
from skillgauge.settings.digest import sha256_of
from skillgauge.settings.errors import BadInput
from skillgauge.text.phrases import counted, dollars, shown


def improve(
    target: Target, asked: Improvement, tasks: TaskOptions, run_options: RunOptions, writing: Writing
) -> ImproveRecord | DryRunRecord:
    original = _original(target, asked, tasks)
    original.suite.require_whole(strict=run_options.strict)
    skill, cases = original.skill, original.suite.tasks
    pending = PendingEdit((skill.folder / name for name in original.texts), target.root, apply=writing.apply)
    files = {str(place): sha256_of(file) for place, file in working_files(skill, original.suite.files).files.items()}
    tested = TestedCommand[ImproveRecord](
        "improve",
        run_options,
        writing,
        texts=original.texts,
        cases=sorted((case_key(case), case.name, repr(case.checks)) for case in cases),
        setting=(skill.identity, files, repr(tasks), asked.sealed, asked.trim),
        inputs=([note.text for note in original.notes], asked.rounds),
    )
    improvement = _Improvement(original, tested, pending)
    return tested.execute(target.root, improvement.plan_for, pending, improvement.contents, _on_all_models)


def _original(target: Target, asked: Improvement, tasks: TaskOptions) -> Original:
    skill = only_skill(target)
    if problem := why_undelivered(skill):
        raise BadInput(f"{skill.name} does not load, so mend that first: {problem}")
    if len(skill.text.encode()) > MOST_TEXT_BYTES:
        raise BadInput(f"{shown(skill.file)} has over {MOST_TEXT_BYTES:,} bytes; move parts of it into reference files")
    suite = load_tasks(target, tasks.case_files)
    suite = replace(suite, tasks=tuple(replace(case, checks=case.graded_checks) for case in suite.tasks))
    feedback = None if asked.trim else asked.feedback or usual_feedback_file(skill)
    notes = author_notes(feedback, target, suite.tasks) if feedback else []
    return Original(
        target=target, skill=skill, suite=suite, notes=notes, tasks=tasks, asked=replace(asked, feedback=feedback)
    )


def _on_all_models(logs: Mapping[str, ImproveRecord]) -> dict[str, object]:
    worst = min(logs.values(), key=lambda log: log["sealed"]["low"] if log["sealed"] else -2)
    return {key: worst[key] for key in ("sealed", "cases", "cuts")}


def _label(case: ComparedCase) -> str:
    return case["prompt"] if is_generic(case["name"]) else case["name"]


class _Improvement:
    """One search for all of the command's models. Each model then has a sealed test of its own."""

    def __init__(self, original: Original, tested: TestedCommand[ImproveRecord], pending: PendingEdit) -> None:
        self._original, self._tested, self._pending = original, tested, pending
        self._runners: list[VersionRunner] = []
        self._warnings, self._sealed = list(original.suite.warnings), list[TaskCase]()
        self._finalist: Candidate | None = None
        self._stop: Stop | None = None

    def contents(self, record: ImproveRecord) -> dict[Path, bytes]:
        return self._pending.with_edits(record["edits"], self._original.skill.folder)

    def plan_for(self, run: Run) -> Plan[ImproveRecord]:
        if not self._runners:
            self._instructions = Instructions(Judge(run), self._original.skill)
            pool = CasePool(Judge(run), self._original, self._runnable(run))
        self._runners.append(runner := VersionRunner(run, self._original, self._instructions))
        if is_first := len(self._runners) == 1:
            self._finder: Finder = (Trimming if self._original.asked.trim else Editing)(
                self._runners, pool, self._tested.spent_for(None)
            )
        finder = self._finder
        test = finder.planned_test(runner)

        def other_calls(vary: Variation) -> list[Estimate]:
            calls = [
                self._instructions.estimate(),
                finder.pool.drafting_estimate(finder.spent),
                finder.writing_estimate(),
            ]
            return calls if is_first else []

        plan = Plan(
            experiments=[*finder.planned(runner), test],
            summarise=lambda rows: self._summary(run, rows),
            other_calls=other_calls,
            prepare=lambda: replace(plan, experiments=[self._tests[run]] if self._tests else [], prepare=None),
        )
        if is_first:
            self._announce(run, plan, test)
        return plan

    def _runnable(self, run: Run) -> list[TaskCase]:
        original = self._original
        by_reason = grouped(
            original.suite.tasks, lambda case: case.scene.problem or why_not_run(case, run, original.tasks)
        )
        for reason, cases in by_reason.items():
            if reason and None not in by_reason:
                self._stop = Stop(f"no task case can run: {reason}")
            if reason:
                self._warnings.append(f"{counted(len(cases), 'case')} cannot run: {reason}")
                run.warnings[self._warnings[-1]] = None
        return by_reason.get(None, [])

    def _announce(self, run: Run, plan: Plan[ImproveRecord], test: TaskExperiment) -> None:
        """Say before any spending what will be drafted, and whether the cap holds a test that could succeed."""
        pool, name = self._finder.pool, self._original.skill.name
        if pool.own and not all(note.task for note in self._original.notes):
            self._warnings.append("some feedback names no case, so the final test uses only newly drafted cases")
            run.warnings[self._warnings[-1]] = None
        if drafts := sum(case not in pool.own for case in (*pool.planned_seen(), *(c.source for c in test.cases))):
            run.warnings[f"{name} has too few task cases for a final test, so a model will draft {drafts}"] = None
        calls_usd = total_usd(plan.other_calls(lambda same: same))
        if (least_usd := calls_usd + sum(map(estimate_usd, plan.experiments))) > run.budget.cap_usd:
            run.warnings[
                f"the cap of {dollars(run.budget.cap_usd)} is too small for a test that could succeed. One proposal "
                f"and its test on {len(test.cases)} unseen cases cost about {dollars(least_usd)} on {run.model_name}"
            ] = None

    @cached_property
    def _tests(self) -> dict[Run, TaskExperiment]:
        """Search, and return each model's sealed test if there is a finalist."""
        finder = self._finder
        try:
            if self._stop:
                raise self._stop
            instructions = self._instructions.read()
            if not instructions and not any(case.has_checks for case in finder.pool.own):
                raise Stop("the skill has no instruction that a run could show, so give its task cases assertions")
            finder.pool.top_up_seen(instructions)
            if not (finalist := finder.find(instructions)):
                return {}
            spent = self._tested.spent_for(finalist.texts)
            self._warnings += spent.warnings
            self._finalist, self._sealed = finalist, finder.pool.sealed(instructions, spent)
        except Stop as stop:
            self._stop = stop
            return {}
        version = self._original.version(finalist.texts)
        return {runner.run: finder.test(runner, version, self._sealed) for runner in self._runners}

    def _outcomes(self, rows: Results) -> dict[Run, SealedOutcome]:
        if not self._tests:
            untested = (
                SealedOutcome(result=None, reason=str(self._stop)) if self._stop else SealedOutcome(result="no-better")
            )
            return {runner.run: untested for runner in self._runners}
        return {
            run: sealed_outcome(
                self._finder, {case.source: its for case, its in rows.of(test).items()}, was_halted=bool(run.halted)
            )
            for run, test in self._tests.items()
        }

    def _summary(self, run: Run, rows: Results) -> Summary[ImproveRecord]:
        original, finder, outcomes = self._original, self._finder, self._outcomes(rows)
        worst = min(outcomes.values(), key=lambda outcome: WORST_FIRST.index(outcome.result))
        own = outcomes[run] if worst.result else worst
        offered = self._finalist if worst.result in ("proven", "unproven") else None
        edits = offered.all_edits if offered else []
        seen, file = finder.seen_rows() if worst.result else [], original.asked.feedback
        compared = [*seen, *(case for outcome in outcomes.values() for case in outcome.cases if worst.result)]
        checked = {case.has_checks for case in (*finder.pool.planned_seen(), *self._sealed)}
        log: ImproveRecord = {
            **run.head(),
            **self._pending.settle(self._pending.with_edits(edits, original.skill.folder), write=False),
            "command": "improve",
            "name": original.skill.name,
            "path": str(original.skill.folder),
            "trim": original.asked.trim,
            "feedback": {"file": str(file.absolute()), "notes": len(original.notes)} if file else None,
            "result": worst.result,
            "improved": worst.result == "proven",
            "ending": worst.reason or finder.ending,
            "capped": finder.ending == NO_ROOM,
            "measure": "both" if len(checked) > 1 else "checks" if True in checked else "instructions",
            "split": {**finder.split(), "sealed": len(self._sealed), "drafted": len(finder.pool.drafted)},
            "candidates": finder.candidate_rows(),
            "edits": edits,
            "sealed": own.test,
            "cases": [*seen, *own.cases],
            "cuts": own.cuts,
            "fixed": list(dict.fromkeys(_label(case) for case in compared if gain_in(case) > 0)),
            "broken": list(dict.fromkeys(_label(case) for case in compared if gain_in(case) < 0)),
            "tokens": token_change(original.texts, (offered or Candidate(texts=original.texts)).texts, run.model_name),
            "warnings": self._warnings,
            "is_reused": False,
            "memo": self._tested.memo(self._finalist and self._finalist.texts, list(map(case_key, self._sealed))),
        }
        return Summary(log=log, status="pass" if worst.result else "unmeasured")
