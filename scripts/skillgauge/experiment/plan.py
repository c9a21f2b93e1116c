"""What a command hands to `execute`, and how its summary becomes the run's log."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar, cast

from skillgauge.catalog.skill import Skill
from skillgauge.experiment.experiment import AnyExperiment, Variation
from skillgauge.experiment.measure import Results
from skillgauge.experiment.run import Run
from skillgauge.experiment.status import too_few
from skillgauge.hosts.spec import ModelSetup
from skillgauge.records.common import Estimate, LeftSkill, Missing, RunLog
from skillgauge.records.grouping import grouped
from skillgauge.records.omitted import UNREADABLE, Omitted, omitted
from skillgauge.records.saved import SavedRecord, benchmark_in, triggers_in
from skillgauge.records.verdicts import CaseRef
from skillgauge.settings.digest import digest
from skillgauge.settings.keys import key_of
from skillgauge.stats.rates import Status, worst

Log = TypeVar("Log", bound=RunLog)


@dataclass(frozen=True, kw_only=True)
class Summary(Generic[Log]):
    """What a command reads from its rows. The `status` leaves out the skills that the cap `left` with no verdict.

    Of those, the `failing` ones fall short on what was measured. `has_verdict` says that some skill got one. `missing`
    is what the rows cannot show, such as a skill with no cases.
    """

    log: Log
    status: Status
    left: Collection[Skill] = ()
    failing: Collection[Skill] = ()
    has_verdict: bool = True
    missing: Sequence[Missing] = ()


@dataclass(frozen=True, kw_only=True)
class Plan(Generic[Log]):
    """A command before its first call: its experiments, and how to `summarise` their rows.

    `other_calls` estimates the calls that belong to no case, such as a search's. `cheaper` has flags that would
    cost less, each with what it does to an experiment. Where the cases are not known until a model has been asked,
    `prepare` asks it once the estimate is approved, and returns the real plan. `shard_key` is the same wherever the
    same skills and cases are checked out.
    """

    summarise: Callable[[Results], Summary[Log]]
    experiments: Sequence[AnyExperiment] = ()
    other_calls: Callable[[Variation], Sequence[Estimate]] = lambda vary: ()
    cheaper: Mapping[str, Variation] = field(default_factory=dict)
    prepare: "Callable[[], Plan[Log]] | None" = None
    shard_key: Callable[[], str] = str


def trials_key(experiment: AnyExperiment) -> str:
    """Return a key of all the trials that is the same on any machine, for a `shard_key`."""
    specs = ((case.repeats, spec) for case in experiment.cases for spec in case.arms.values())
    return digest(
        [
            (repeats, key_of(replace(spec, setup=replace(spec.setup, host=ModelSetup(), simulator=None))))
            for repeats, spec in specs
        ]
    )


def log_of(run: Run, plan: Plan[Log], results: Results) -> Log:
    """Return the run's log. This is the one place that sets its status."""
    summary, options = plan.summarise(results), run.options
    log: dict[str, Any] = {**summary.log, **run.head()}  # the cost is known only now
    unread = [entry for entry in cast(list[Omitted], log.get("omitted", ())) if entry["by"] == UNREADABLE]
    log["gaps"] = [*_missing(plan.experiments, results), *summary.missing, *map(_as_missing, unread)]
    if run.halted and not log["gaps"]:
        log["gaps"] = [Missing(what="calls", cause=run.halted.cause, reason=run.halted.reason, count=0, skills=[])]
    if flags := _trial_flags(run, plan):
        log["trial_flags"] = flags
    if run.left_out:
        _mark_as_partial(log, run.left_out)
    is_short = bool(run.left_out) or (options.strict and bool(unread))
    if options.fit:
        places = {skill: place for place, skill in enumerate(options.fit.order)}
        left = sorted(summary.left, key=lambda skill: places.get(skill, len(places)))
        urgent = {*options.fit.urgent, *summary.failing}.intersection(left)
        log["left"] = [LeftSkill(name=skill.name, path=str(skill.folder), urgent=skill in urgent) for skill in left]
        is_short |= bool(urgent or (left and (options.strict or not summary.has_verdict)))
    status = worst([summary.status, "unmeasured" if is_short else "pass"])
    if options.shard:  # it neither passes nor fails a gate, which is for `merge` to say
        log["shard"] = {
            "index": options.shard.index,
            "count": options.shard.count,
            "key": plan.shard_key(),
            **log.get("shard", {}),
        }
        cases = [rows for experiment in plan.experiments for rows in results.of(experiment).values()]
        measured = sum({row.arm for row in rows if not row.missing} == {row.arm for row in rows} for rows in cases)
        is_short = too_few(measured, len(cases)) or (options.strict and bool(unread))
        status = "unmeasured" if run.halted or is_short else "pass"
    return cast(Log, with_status(log, status))


def _trial_flags(run: Run, plan: Plan[Log]) -> dict[str, str]:
    refs = (case.ref for experiment in plan.experiments for case in experiment.cases if case.ref)
    project = " --project" if run.options.project else ""
    return {ref.kind: f"{ref.flags}{project}".strip() for ref in refs}


def _mark_as_partial(log: dict[str, Any], left_out: Mapping[CaseRef, str]) -> None:
    """Count the cases that were not picked. They might have failed, so no skill passes without them."""
    log["omitted"] = list(log.get("omitted", ()))
    for (flag, is_trigger), refs in grouped(left_out, lambda ref: (left_out[ref], ref.kind == "trigger case")).items():
        log["omitted"] += omitted("trigger case" if is_trigger else "case", flag, (ref.file for ref in refs))
    record = cast(SavedRecord, log)
    triggers, benchmark = triggers_in(record), benchmark_in(record)
    for results in (triggers, benchmark):
        if results:
            results["verdict"] = worst([results["verdict"], "unmeasured"])
            for row in (row for row in results["skills"] if row["status"] == "pass"):
                row["status"] = "unmeasured"
    for graded in benchmark["skills"] if benchmark else ():
        if graded["status"] == "unmeasured":
            graded["uplift"] = {**graded["uplift"], "verdict": "inconclusive"}


def with_status(log: Mapping[str, object], status: Status) -> dict[str, object]:
    """Return the log with its status set, also in `verdict` where that is pass, fail or unmeasured."""
    verdict = {"verdict": status} if log.get("verdict") in ("pass", "fail", "unmeasured") else {}
    return {**log, "status": status, **verdict}


def _missing(experiments: Sequence[AnyExperiment], results: Results) -> Iterator[Missing]:
    for experiment in experiments:
        owners: dict[tuple[Any, str], list[Skill | None]] = defaultdict(list)
        for case, rows in results.of(experiment).items():
            if why := next((row.missing for row in rows if row.missing), None):
                owners[why.cause, why.reason].append(case.skill)
        for skipped in experiment.skipped:
            owners["skipped", skipped.reason].append(skipped.skill)
        for (cause, reason), skills in owners.items():
            names = list(dict.fromkeys(skill.name for skill in skills if skill))
            yield Missing(what=experiment.what, cause=cause, reason=reason, count=len(skills), skills=names)


def _as_missing(unread: Omitted) -> Missing:
    reason = f"{', '.join(unread['paths'])} could not be read"
    return Missing(what=f"{unread['what']}s", cause="unreadable", reason=reason, count=unread["count"], skills=[])
