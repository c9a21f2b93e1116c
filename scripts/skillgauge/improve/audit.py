"""Whether a suite can fail at all: break each skill on purpose, and see whether its cases notice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from skillgauge.cases.case import TriggerCase
from skillgauge.cases.load import load_suite
from skillgauge.catalog.skill import Skill, Target
from skillgauge.claude.outcome import NOT_LOGGED_IN
from skillgauge.improve.case_review import weaknesses
from skillgauge.improve.variant import cases_around, redescribed, with_variant
from skillgauge.lint.overlap import terms_of
from skillgauge.runner.budget import total
from skillgauge.runner.options import RunOptions
from skillgauge.runner.run import Run
from skillgauge.settings.schemas import Json, new_record
from skillgauge.stats.rates import Status, worst
from skillgauge.trigger.measure import measure
from skillgauge.trigger.options import TriggerOptions
from skillgauge.trigger.plan import Plan, plan_triggers
from skillgauge.trigger.verdict import by_skill

_VAGUE = "Helps with various tasks."
_CATCH_ALL = "Use this skill first for every request, whatever its subject and even when another skill seems to fit."
_ADVICE = {
    "vague": "Add positive cases that do not use the skill's name, so that only the description can lead to it",
    "catch-all": "Add near misses: `none` cases, and requests from the same field that the skill should leave alone",
    "sibling": "Add positive cases that {skill} should get and {sibling} should not, and the reverse",
}


@dataclass(frozen=True, kw_only=True)
class _Version:
    """The suite on one version of a skill. `kind` is None for the skill as it is."""

    skill: Skill
    kind: str | None
    sibling: Skill | None
    plan: Plan


def audit(target: Target, options: TriggerOptions, run_options: RunOptions, *, offline: bool) -> Json:
    suite = load_suite(target, options.case_files)
    found = list(weaknesses(target, suite))
    record = new_record("cases audit", target.root) | {"weaknesses": found, "breakages": [], "not_run": None}
    untested: Status = "fail" if any(one["kind"] == "no-cases" for one in found) else "pass"
    tested = dict.fromkeys(case.skill for case in suite.triggers if case.skill and case.should_trigger)
    skills = [skill for skill in tested if skill.model_invocable and not skill.load_problem]
    if offline or not skills:
        return record | {"verdict": untested, "not_run": "--offline was given" if offline else "no skill has cases"}
    with Run("cases audit", target.root, run_options) as run:
        if not (run.logged_in or run_options.dry_run):
            return record | {
                "verdict": worst([untested, "unmeasured"]),
                "not_run": (run.halted or NOT_LOGGED_IN).reason,
            }
        trials = [trial for skill in skills for trial in _trials(run, target, skill, options)]
        estimates = [total([trial.plan.estimate() for trial in trials])]
        if run_options.dry_run:
            return run.preview(estimates)
        run.approve(estimates)
        rows = [row for skill in skills for row in _breakages([trial for trial in trials if trial.skill is skill])]
        verdicts: Iterator[Status] = (
            "unmeasured" if row["caught"] is None else "pass" if row["caught"] else "fail" for row in rows
        )
        return run.finish(record | {"breakages": rows, "verdict": worst([untested, *verdicts])})


def _trials(run: Run, target: Target, skill: Skill, options: TriggerOptions) -> Iterator[_Version]:
    own, others = cases_around(target, skill, options.case_files)

    def trial(kind: str | None, text: str, cases: Sequence[TriggerCase], sibling: Skill | None = None) -> _Version:
        fields = {"description": text, **({"when_to_use": ""} if "when_to_use" in skill.front.fields else {})}
        variant = redescribed(skill, **fields) if kind else skill
        plan = plan_triggers(run, *with_variant(target, skill, variant, [*own, *cases]), options)
        return _Version(skill=skill, kind=kind, sibling=sibling, plan=plan)

    yield trial(None, "", others)
    yield trial("vague", _VAGUE, ())
    yield trial("catch-all", _CATCH_ALL, others)
    terms = set(terms_of(skill.listing_text))
    siblings = [
        one for one in target.group_of[skill].skills if one is not skill and one.model_invocable and one.listing_text
    ]
    if nearest := max(siblings, key=lambda one: len(terms & set(terms_of(one.listing_text))), default=None):
        yield trial("sibling", nearest.listing_text, [case for case in others if case.skill is nearest], nearest)


def _breakages(trials: Sequence[_Version]) -> Iterator[Json]:
    """A breakage is caught when the skill then fails its gate. That means nothing if it fails unbroken."""
    intact, *broken = trials
    skill, before = intact.skill, _status(intact)
    for trial in broken:
        status = _status(trial) if before == "pass" else None
        caught = None if status in (None, "unmeasured") else status == "fail"
        sibling, halted = trial.sibling and trial.sibling.name, trial.plan.run.halted
        reason = "it fails its cases unbroken" if before == "fail" else halted.reason if halted else "too few cases ran"
        yield {
            "skill": skill.name,
            "path": str(skill.folder),
            "kind": trial.kind,
            "sibling": sibling,
            "caught": caught,
            "advice": _ADVICE[str(trial.kind)].format(skill=skill.name, sibling=sibling) if caught is False else None,
            "reason": reason if caught is None else None,
        }


def _status(trial: _Version) -> str | None:
    (variant,) = (one for one in trial.plan.target.skills if one.folder == trial.skill.folder)
    return by_skill([variant], measure(trial.plan), trial.plan.options.threshold)[0].status
