"""The main job: validate, lint, trigger, judge, score and gate."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Literal

from skillgauge.benchmark.command import plan_benchmark, results_in
from skillgauge.cases.case import Suite, unreadable
from skillgauge.cases.load import load_suite, load_tasks
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Target
from skillgauge.experiment.estimates import estimate_usd, whole_skills_within
from skillgauge.experiment.execute import execute
from skillgauge.experiment.experiment import AnyExperiment, one_skill_only
from skillgauge.experiment.measure import Results
from skillgauge.experiment.options import RunOptions
from skillgauge.experiment.plan import Plan, Summary
from skillgauge.experiment.run import Run, model_setup
from skillgauge.grading.options import TaskOptions
from skillgauge.lint.findings import Inspection
from skillgauge.lint.inspection import inspect_target
from skillgauge.records.common import DryRunRecord, Missing
from skillgauge.records.omitted import UNREADABLE, omitted
from skillgauge.records.outcome import Unmeasured
from skillgauge.records.score import EvaluateRecord, Gap, Scores
from skillgauge.records.trigger import TriggerResults
from skillgauge.score.change.check import ChangeCheck, Since
from skillgauge.score.change.triggers import NOT_DUE
from skillgauge.score.judged import plan_reviews
from skillgauge.score.listing import listing_findings
from skillgauge.score.needs import stalest_first
from skillgauge.score.record import Gate, scores_of
from skillgauge.score.verdict import NEVER_FITS, evaluation_verdict, excused_cases
from skillgauge.stats.rates import worst
from skillgauge.store.runs import ModelUse
from skillgauge.text.phrases import HOW_TO_ADD_TASKS, NO_POSITIVE_CASE
from skillgauge.trigger.command import omitted_cases, read_triggers
from skillgauge.trigger.options import TriggerOptions
from skillgauge.trigger.plan import TriggerPlan, cheaper_triggers, plan_triggers

_NO_TASKS = f"no task cases. {HOW_TO_ADD_TASKS}"
_NO_ROOM_TO_JUDGE = Unmeasured(cause="cap", detail="the trigger cases leave no room under the cap; raise --max-cost")
_MISROUTED_NOT_REPEATED = "siblings' cases that it took before were not measured; run it with its siblings"


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """Without `judge`, the judged criteria are left alone. With `deep`, the benchmark runs too.

    With `since`, only what a change can break is measured.
    """

    gate: Gate
    run: RunOptions
    trigger: TriggerOptions
    judge: bool
    validate: bool = True
    deep: TaskOptions | None = None
    since: Since | None = None


def evaluate(
    target: Target, options: Evaluation, command: Literal["evaluate", "watch"] = "evaluate"
) -> EvaluateRecord | DryRunRecord:
    """Return the log of an evaluation. An unattended one judges only changed skills, and keeps to what fits."""
    suite = load_suite(target, options.trigger.case_files)
    tasks = load_tasks(target) if options.deep or options.since else None
    return execute(command, target.root, options.run, lambda run: _Stages(run, target, suite, tasks, options).plan())


def form_plan(run: Run, target: Target, options: Evaluation) -> Plan[EvaluateRecord]:
    """Return an evaluation with no cases and no judge, to which `--quick` adds its own trials."""
    return _Stages(run, target, Suite(), None, replace(options, judge=False)).plan()


class _Stages:
    def __init__(self, run: Run, target: Target, suite: Suite, tasks: Suite | None, options: Evaluation) -> None:
        self.run, self.target, self.suite, self.tasks, self.options = run, target, suite, tasks, options
        with ThreadPoolExecutor(1) as meanwhile:
            validate = options.validate and not run.options.dry_run
            inspecting = meanwhile.submit(inspect_target, target, validate=validate, answers=run.scheduler.answers)
            self.triggers = plan_triggers(run, target, suite, options.trigger, list_all=True)
            self.change = ChangeCheck(self.triggers, target, tasks, options.since) if tasks and options.since else None
            self.triggers = self.change.triggers.plan if self.change else self.triggers
            judged = self.change.edited if self.change else target.skills
            self.reviews = plan_reviews(run, judged if options.judge else (), only_changed=run.options.unattended)
            self.deep = (
                plan_benchmark(run, target, tasks, options.deep) if tasks and tasks.tasks and options.deep else None
            )
        self.inspection = _with_listing(inspecting.result(), self.triggers)
        self.deferred: dict[Skill, str] = {}
        self.unjudged: dict[Skill, Unmeasured] = {}
        if run.options.unattended and run.logged_in:
            self._keep_to_what_fits()

    def plan(self) -> Plan[EvaluateRecord]:
        def no_judge(experiment: AnyExperiment) -> AnyExperiment:
            return replace(experiment, cases=()) if experiment is self.reviews else experiment

        required: list[AnyExperiment] = [
            self.triggers.experiment,
            *([self.deep.experiment] if self.deep else []),
            self.reviews,
        ]
        tasks = [self.change.tasks.experiment] if self.change else []
        # Under --fit nothing is promised, and a task tells more about a change than a benchmark or the judge does.
        return Plan(
            experiments=[required[0], *tasks, *required[1:]] if self.run.options.fit else [*required, *tasks],
            summarise=self._summary,
            cheaper={
                **cheaper_triggers(self.triggers),
                "--no-judge": no_judge,
                **one_skill_only(self.triggers.experiment),
            },
        )

    def _keep_to_what_fits(self) -> None:
        """Nobody is there to raise the cap, so take whole skills in turn. Judging gets what the trigger cases leave."""
        cap_usd, triggers = self.run.budget.cap_usd, self.triggers.experiment
        if estimate_usd(triggers) > cap_usd:
            skills = stalest_first(self.run, dict.fromkeys(case.skill for case in triggers.cases if case.skill))
            chosen = whole_skills_within(cap_usd, triggers, skills)
            for skill in (skill for skill in skills if skill not in chosen):
                never_fits = estimate_usd(triggers.only([skill])) > cap_usd
                self.deferred[skill] = (
                    NEVER_FITS if never_fits else "the cost cap leaves no room, so a later run will measure it"
                )
            self.triggers = self.triggers.only(chosen)
        due = sorted((case.source.skill for case in self.reviews.cases), key=lambda skill: skill in self.deferred)
        judged = whole_skills_within(cap_usd - estimate_usd(self.triggers.experiment), self.reviews, due)
        self.unjudged = {
            skill: _NO_ROOM_TO_JUDGE for skill in due if skill not in judged and skill not in self.deferred
        }
        self.reviews = self.reviews.only(judged)

    def _summary(self, rows: Results) -> Summary[EvaluateRecord]:
        run, options = self.run, self.options
        has_triggers = self.change.triggers.due if self.change else self.suite.triggers
        found = read_triggers(self.triggers, rows) if has_triggers else None
        triggers, benchmark = found.results if found else None, self.deep.read(rows) if self.deep else None
        unjudged = self.unjudged | {
            case.source.skill: row.missing for case, (row,) in rows.of(self.reviews).items() if row.missing
        }
        gate = replace(options.gate, threshold=options.trigger.threshold, model=run.options.model)
        if triggers and gate.baseline and gate.baseline.update:
            gate.baseline.accept_cases(triggers["cases"])
        gaps = [*_gaps(self.target, triggers, self.triggers, unjudged, self.deferred), *self._untasked()]
        gaps = [gap for gap in gaps if gap["reason"] != NOT_DUE.reason]
        log: EvaluateRecord = {
            **self._scores(gate),
            **run.head(),  # type: ignore[typeddict-item]  # `change` is added below
            "command": "watch" if run.command == "watch" else "evaluate",
            "trigger": triggers,
            "benchmark": results_in(benchmark) if benchmark else None,
            "warnings": triggers["warnings"] if triggers else list(self.suite.warnings),
            "deferred": [self.target.labels[skill] for skill in self.deferred],
            "not_measured": gaps,
        }
        excused = (case["source"].rpartition(":")[0] for case in excused_cases(log, gate))
        tasks = self.tasks or Suite()
        log["omitted"] += (entry for entry in omitted_cases(self.triggers) if entry["by"] != UNREADABLE)
        log["omitted"] += unreadable(self.suite, tasks)
        log["warnings"] = list(dict.fromkeys((*log["warnings"], *tasks.first_faults)))
        log["omitted"] += omitted("failed trigger case", gate.baseline and gate.baseline.file.absolute(), excused)
        parts = [part for part in (found, benchmark) if part]
        left = (
            {*(skill for part in parts for skill in part.left), *rows.capped_skills(self.reviews)}
            if run.options.fit
            else set()
        )
        statuses = [row["status"] for part in (triggers, log["benchmark"]) if part for row in part["skills"]]
        logged_in = run.logged_in or run.is_too_old  # one that is too old cannot say, and is no excuse
        unfinished = {*left, *(self.change.triggers.unfinished(rows) if self.change else ())}
        paths = {str(skill.folder) for skill in unfinished}
        summary = Summary(
            log=log,
            status=evaluation_verdict(log, gate, paths, strict=run.options.strict, logged_in=logged_in),
            left=left,
            failing=[skill for part in parts for skill in part.failing],
            has_verdict=bool({"pass", "fail"} & set(statuses))
            if statuses
            else any(row["judged"] for row in log["skills"]),
            missing=list(self._never_planned(gaps)),
        )
        if not self.change:
            return summary
        status, changed = worst([summary.status, self.change.add_to(log, rows, gate)]), self.change.triggers
        left_in_order, failing = changed.in_order(left), changed.barely_measured(rows)
        return replace(summary, status=status, left=left_in_order, failing=failing, has_verdict=True)

    def _scores(self, gate: Gate) -> Scores:
        setup = model_setup(self.run.connection)
        now = (
            ModelUse(model=setup.model, named=gate.model, cli_version=setup.cli_version)
            if self.run.connection
            else None
        )
        reach = {
            skill: listing.reach(skill) for group, listing in self.triggers.listings.items() for skill in group.skills
        }
        return scores_of(self.target, self.inspection, self.run.store, gate, now, reach)

    def _never_planned(self, gaps: Sequence[Gap]) -> Iterator[Missing]:
        """Yield the gaps that no row shows, since the skill has no cases or had no room."""
        for gap in gaps:
            lacks_cases = gap["reason"] in (NO_POSITIVE_CASE, _NO_TASKS)
            if lacks_cases or gap["reason"] in (_NO_ROOM_TO_JUDGE.reason, *self.deferred.values()):
                cause: Literal["no cases", "cap"] = "no cases" if lacks_cases else "cap"
                yield Missing(what=gap["what"], cause=cause, reason=gap["reason"], count=0, skills=gap["skills"])

    def _untasked(self) -> Iterator[Gap]:
        if self.tasks and self.options.deep:
            tested = {case.skill for case in self.tasks.tasks}
            if names := [self.target.labels[skill] for skill in self.target.skills if skill not in tested]:
                yield {"what": "uplift", "reason": _NO_TASKS, "skills": names}


def _with_listing(inspection: Inspection, plan: TriggerPlan) -> Inspection:
    forms = {
        skill: replace(
            form, findings=(*form.findings, *listing_findings(skill, plan.listings.get(plan.target.group_of[skill])))
        )
        for skill, form in inspection.forms.items()
    }
    return replace(inspection, forms=forms)


def _gaps(
    target: Target,
    triggers: TriggerResults | None,
    plan: TriggerPlan,
    unjudged: Mapping[Skill, Unmeasured],
    deferred: Mapping[Skill, str],
) -> Iterator[Gap]:
    """Say what was not measured and how to get it, once for each reason."""
    names: dict[tuple[str, str], list[str]] = defaultdict(list)
    statuses = {row["path"]: row["status"] for row in triggers["skills"]} if triggers else {}
    lost = [case for case in (triggers["cases"] if triggers else ()) if case["reason"]]
    outages = {case["path"]: case["reason"] for case in reversed(lost)}
    unpicked = {owner for ref in plan.run.left_out if ref.kind == "trigger case" for owner in ref.owners}
    planned = {skill for skill in plan.target.skills if str(skill.folder) not in unpicked}
    skipped = {case.skill: reason for case, reason in plan.skipped if case.should_trigger}
    for skill in target.skills:
        status = statuses.get(str(skill.folder))
        if skill in deferred:
            names["triggers", deferred[skill]].append(target.labels[skill])
        elif status == "unmeasured":
            outage = outages.get(str(skill.folder)) or (lost[0]["reason"] if lost else None)
            names["triggers", outage or _MISROUTED_NOT_REPEATED].append(target.labels[skill])
        elif (
            status is None
            and skill in planned
            and skill.model_invocable
            and not (skill.load_problem or skill.is_unpublished)
        ):
            names["triggers", skipped.get(skill) or NO_POSITIVE_CASE].append(target.labels[skill])
        if skill in unjudged:
            names["judged criteria", unjudged[skill].reason].append(target.labels[skill])
    for (what, reason), skills in names.items():
        yield {"what": what, "reason": reason, "skills": skills}
