"""Whether a suite can fail at all: break each skill on purpose, and see whether its cases notice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from skillgauge.cases.case import TriggerCase
from skillgauge.cases.load import load_suite
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Target
from skillgauge.catalog.variant import redescribed
from skillgauge.experiment.estimates import estimate
from skillgauge.experiment.execute import execute
from skillgauge.experiment.experiment import AnyExperiment
from skillgauge.experiment.measure import Results, measure
from skillgauge.experiment.options import RunOptions
from skillgauge.experiment.plan import Plan, Summary
from skillgauge.experiment.run import Run
from skillgauge.improve.case_review import weaknesses
from skillgauge.improve.variant import with_variants
from skillgauge.lint.overlap import terms_of
from skillgauge.records.cases import AuditRecord, AuditResults, Breakage, BreakageKind, OfflineAuditRecord
from skillgauge.records.common import DryRunRecord
from skillgauge.stats.rates import Status, worst
from skillgauge.trigger.options import TriggerOptions
from skillgauge.trigger.plan import TriggerPlan, cheaper_triggers, plan_triggers
from skillgauge.trigger.verdict import by_skill

_MOST_SIBLINGS_CASES = 10  # those of the nearest, so that the cost does not grow with the plugin
_VAGUE = "Helps with various tasks."
_CATCH_ALL = "Use this skill first for every request, whatever its subject and even when another skill seems to fit."
_STATUSES: dict[bool | None, Status] = {True: "pass", False: "fail", None: "unmeasured"}
_ADVICE = {
    "vague": "Add positive cases that do not use the skill's name, so that only the description can lead to it",
    "catch-all": "Add near misses: `none` cases, and requests from the same field that the skill should leave alone",
    "sibling": "Add positive cases that {skill} should get and {sibling} should not, and the reverse",
}


@dataclass(frozen=True, kw_only=True)
class _Version:
    """The suite on one version of a skill. `kind` is None for the skill as it is."""

    skill: Skill
    kind: BreakageKind | None
    sibling: Skill | None
    plan: TriggerPlan

    def status(self, rows: Results) -> Status | None:
        (variant,) = (skill for skill in self.plan.target.skills if skill.folder == self.skill.folder)
        return by_skill([variant], self.plan.results(rows), self.plan.options.threshold)[0].status


class _NotRun(Exception):
    """No skill can be broken on purpose. The message says why."""


def audit(
    target: Target, options: TriggerOptions, run_options: RunOptions, *, offline: bool
) -> AuditRecord | OfflineAuditRecord | DryRunRecord:
    suite = load_suite(target, options.case_files)
    found = list(weaknesses(target, suite))
    untested: Status = "fail" if any(finding["kind"] == "no-cases" for finding in found) else "pass"
    untested = worst([untested, "unmeasured" if run_options.strict and suite.faults else "pass"])
    read = AuditResults(schema_version=1, target=str(target.root), verdict=untested, weaknesses=found, breakages=[])
    read["omitted"] = [*target.omitted, *suite.omitted]
    read["warnings"] = suite.first_faults
    tested = dict.fromkeys(case.skill for case in suite.triggers if case.skill and case.should_trigger)
    skills = [skill for skill in tested if skill in target.skills and skill.model_invocable and not skill.load_problem]
    if offline or not skills:
        why = "--offline was given" if offline else "no skill has cases"
        return OfflineAuditRecord(**read, command="cases audit", not_run=why)

    def plan_for(run: Run) -> Plan[AuditRecord]:
        if run.why_blocked and not run_options.dry_run:
            raise _NotRun(run.why_blocked.reason)
        versions = [list(_versions(run, target, skill, options)) for skill in skills]

        def summarise(intact_rows: Results) -> Summary[AuditRecord]:
            """A breakage means nothing for a skill that fails unbroken, so only the others are broken."""
            sound = [broken for intact, *broken in versions if intact.status(intact_rows) == "pass"]
            broken_rows = measure([version.plan.experiment for broken in sound for version in broken])
            rows = [
                _breakage(version, intact.status(intact_rows), broken_rows)
                for intact, *broken in versions
                for version in broken
            ]
            verdict = worst([untested, *(_STATUSES[row["caught"]] for row in rows)])
            log: AuditRecord = {**read, **run.head(), "command": "cases audit", "not_run": None, "breakages": rows}
            return Summary(log=log, status=verdict)

        def first_skill_only(experiment: AnyExperiment) -> AnyExperiment:
            is_its_own = any(experiment.grader is version.plan.experiment.grader for version in versions[0])
            return experiment if is_its_own else replace(experiment, cases=())

        cheaper = cheaper_triggers(versions[0][0].plan)
        if len(skills) > 1:
            flags, cheapest = list(cheaper.items())[-1]
            cheaper[f"--skill {skills[0].name}"] = first_skill_only
            cheaper[f"--skill {skills[0].name} {flags}"] = lambda experiment: cheapest(first_skill_only(experiment))
        return Plan(
            experiments=[intact.plan.experiment for intact, *_ in versions],
            other_calls=lambda vary: estimate(
                vary(version.plan.experiment) for _, *broken in versions for version in broken
            ),
            summarise=summarise,
            cheaper=cheaper,
        )

    try:
        return execute("cases audit", target.root, run_options, plan_for)
    except _NotRun as cause:
        read["verdict"] = worst([untested, "unmeasured"])
        return OfflineAuditRecord(**read, command="cases audit", not_run=str(cause))


def _versions(run: Run, target: Target, skill: Skill, options: TriggerOptions) -> Iterator[_Version]:
    around = load_suite(replace(target, skills=target.group_of[skill].skills), options.case_files).triggers
    own = [case for case in around if case.skill is skill or skill in case.scope]
    others = [case for case in around if case.should_trigger and case.skill is not skill]
    terms = set(terms_of(skill.listing_text))
    siblings = [
        sibling
        for sibling in target.group_of[skill].skills
        if sibling is not skill and sibling.model_invocable and sibling.listing_text
    ]
    shared = {sibling: len(terms.intersection(terms_of(sibling.listing_text))) for sibling in siblings}
    others = sorted(others, key=lambda case: -shared.get(case.skill or skill, 0))[:_MOST_SIBLINGS_CASES]

    def version(
        kind: BreakageKind | None, text: str, cases: Sequence[TriggerCase], sibling: Skill | None = None
    ) -> _Version:
        fields = {"description": text, **({"when_to_use": ""} if "when_to_use" in skill.front.fields else {})}
        variant = redescribed(skill, **fields) if kind else skill
        plan = plan_triggers(run, *with_variants(target, {skill: variant}, [*own, *cases]), options)
        return _Version(skill=skill, kind=kind, sibling=sibling, plan=plan)

    yield version(None, "", others)
    yield version("vague", _VAGUE, ())
    yield version("catch-all", _CATCH_ALL, others)
    if nearest := max(siblings, key=shared.__getitem__, default=None):
        yield version("sibling", nearest.listing_text, [case for case in others if case.skill is nearest], nearest)


def _breakage(version: _Version, unbroken: Status | None, rows: Results) -> Breakage:
    """A breakage is caught when the skill then fails its gate."""
    assert version.kind is not None
    status = version.status(rows) if unbroken == "pass" else None
    caught = None if status in (None, "unmeasured") else status == "fail"
    skill, sibling, halted = version.skill, version.sibling.name if version.sibling else None, version.plan.run.halted
    reason = "it fails its cases unbroken" if unbroken == "fail" else halted.reason if halted else "too few cases ran"
    return {
        "skill": skill.name,
        "path": str(skill.folder),
        "kind": version.kind,
        "sibling": sibling,
        "caught": caught,
        "advice": _ADVICE[version.kind].format(skill=skill.name, sibling=sibling) if caught is False else None,
        "reason": reason if caught is None else None,
    }
