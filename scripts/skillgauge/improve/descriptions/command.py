"""`tune`: search for better descriptions, then test one finalist against the original on sealed cases."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from skillgauge.cases.case import TriggerCase
from skillgauge.cases.load import load_suite
from skillgauge.catalog.edit import editable_text, set_field
from skillgauge.catalog.target import Target
from skillgauge.experiment.judge import Judge
from skillgauge.experiment.options import RunOptions
from skillgauge.experiment.plan import Plan, Summary
from skillgauge.experiment.run import Run
from skillgauge.improve.descriptions.confirming import confirming_results, drafted_cases
from skillgauge.improve.descriptions.measure import DescriptionMeasurer, gain_on, tally_on
from skillgauge.improve.descriptions.split import case_key, split_cases
from skillgauge.improve.descriptions.tuning import Tuning
from skillgauge.improve.edits import PendingEdit
from skillgauge.improve.options import Writing
from skillgauge.improve.proof import SpentCases, TestedCommand, result_of
from skillgauge.improve.search import NO_ROOM, Candidate, Stop
from skillgauge.records.common import DryRunRecord
from skillgauge.records.improve import Confirmation, EditRow, SearchResult, TuneRecord
from skillgauge.settings.errors import BadInput
from skillgauge.stats.rates import Status
from skillgauge.stats.signs import FEWEST_WINS, sign_flip_test
from skillgauge.store.database import Store
from skillgauge.text.phrases import counted, listed
from skillgauge.trigger.evidence import history_of
from skillgauge.trigger.misrouted import known_misrouted
from skillgauge.trigger.options import TriggerOptions
from skillgauge.trigger.plan import cheaper_triggers
from skillgauge.trigger.shared import shared_with


@dataclass(kw_only=True)
class _SealedTest:
    """`gains` has the finalist's gain on each sealed case."""

    result: SearchResult | None = "no-better"
    confirmation: Confirmation | None = None
    gains: dict[TriggerCase, float] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def tune(
    target: Target, options: TriggerOptions, run_options: RunOptions, writing: Writing, *, rounds: int
) -> TuneRecord | DryRunRecord:
    _require_tunable(target)
    skills, group = target.skills, target.group_of[target.skills[0]]
    suite = load_suite(replace(target, skills=group.skills), options.case_files)
    suite.require_whole(strict=run_options.strict)
    cases = suite.triggers
    split_cases(skills, cases)  # too few cases are refused before the host is started
    pending = PendingEdit((skill.file for skill in skills), target.root, apply=writing.apply)
    tested = TestedCommand[TuneRecord](
        "tune",
        run_options,
        writing,
        texts={skill.listed_name: skill.description for skill in skills},
        cases=sorted((case.skill.name if case.skill else "", case.situation, case.should_trigger) for case in cases),
        setting=([(skill.identity, skill.text) for skill in group.skills], repr(options)),
        inputs=(rounds, list(_known_failures(target))),
    )

    def plan_for(run: Run) -> Plan[TuneRecord]:
        misrouted = known_misrouted(run, target)
        taken = {case.situation for skill in skills for case in misrouted.get(skill, ())}
        tuning = Tuning(
            DescriptionMeasurer(run, target, options), Judge(run), split_cases(skills, cases, taken), len(taken)
        )
        run.warnings |= dict.fromkeys((*suite.first_faults, *tuning.limits))
        return Plan(
            other_calls=tuning.estimates,
            summarise=lambda _: _summary(tuning, rounds, tested, pending),
            cheaper=cheaper_triggers(tuning.own_trials.plan),
        )

    return tested.execute(target.root, plan_for, pending, lambda record: pending.with_edits(record["edits"], Path()))


def _known_failures(target: Target) -> Iterator[list[str]]:
    """Yield the prompts that each skill of the group last failed, since the search learns from some of them."""
    with Store(create=False) as store:
        for skill in target.group_of[target.skills[0]].skills:
            latest = history_of(store, skill, shared_with(target))[:1]
            yield sorted(failure["prompt"] for evidence in latest for failure in evidence.data["failures"])


def _require_tunable(target: Target) -> None:
    skills = target.skills
    if len(skills) > 2:
        names = ", ".join(skill.name for skill in skills[:10])
        raise BadInput(f"this works on one skill, or on two that compete; choose with --skill NAME ({names})")
    if len({target.group_of[skill] for skill in skills}) > 1:
        raise BadInput(
            f"{listed([skill.name for skill in skills])} are not in one plugin or folder; tune each by itself"
        )
    for skill in skills:
        if skill.load_problem or not skill.model_invocable:
            raise BadInput(f"{skill.name} can never fire: {skill.load_problem or 'it has disable-model-invocation'}")


def _summary(
    tuning: Tuning, rounds: int, tested: TestedCommand[TuneRecord], pending: PendingEdit
) -> Summary[TuneRecord]:
    search, first, test = tuning.search, tuning.skills[0], _SealedTest()
    status: Status = "pass"
    try:
        tuning.run(rounds)
        ending = search.ending
        test = _confirmed(tuning, search.finalist, tested.spent_for(search.finalist.texts)) if search.finalist else test
    except Stop as stop:
        status, ending, test = stop.status, str(stop), _SealedTest(result=None)
    finalist = search.finalist
    edits = list(_edits(tuning, finalist, pending)) if finalist and test.result in ("proven", "unproven") else []
    seen = (
        {case: finalist.gains[case] for case in (*tuning.training, *tuning.choosing)}
        if finalist and test.result
        else {}
    )
    candidate = finalist.texts[first.listed_name] if finalist else None
    is_narrowed = not finalist and len(tuning.guard) < len(tuning.split.guard)
    log: TuneRecord = {
        **tuning.judge.run.head(),
        **pending.settle(pending.with_edits(edits, Path()), write=False),
        "command": "tune",
        "name": first.name,
        "skills": [{"name": skill.name, "path": str(skill.folder)} for skill in tuning.skills],
        "ending": ending,
        "capped": ending == NO_ROOM or is_narrowed,
        "result": test.result,
        "improved": test.result == "proven",
        "original": first.description,
        "candidate": candidate,
        "best": candidate if candidate and test.result == "proven" else first.description,
        "edits": edits,
        "confirmation": test.confirmation,
        "fixed": [case.prompt for case, gain in (seen | test.gains).items() if gain > 0],
        "broken": [case.prompt for case, gain in (seen | test.gains).items() if gain < 0],
        "split": {
            "training": len(tuning.training),
            "choosing": len(tuning.choosing),
            "confirming": len(tuning.split.confirming),
            "guard": len(tuning.guard),
        },
        "rounds": list(map(tuning.round_row, search.candidates if tuning.baseline else ())),
        "warnings": [*test.warnings, *tuning.limits] if test.result else [],
        "is_reused": False,
        "memo": tested.memo(finalist and finalist.texts, list(map(case_key, test.gains))),
    }
    return Summary(log=log, status=status)


def _confirmed(tuning: Tuning, finalist: Candidate, spent: SpentCases) -> _SealedTest:
    own = [case for case in tuning.split.confirming if case_key(case) not in spent.keys]
    lost_cases = (case for case in tuning.baseline if case.should_trigger and tuning.baseline[case].blamed)
    rivals = {case.skill.name for case in lost_cases if case.skill and tuning.baseline[case].result.takers}
    count = tuning.confirming_count
    drafted = drafted_cases(tuning.measurer, tuning.judge, own, tuning.known_prompts, sorted(rivals), spent, count)
    cases, warnings = [*own, *drafted], spent.warnings
    if len(cases) < count:
        warnings.append(
            f"the model drafted only {counted(len(drafted), 'usable case')}, so the test has {len(cases)} cases "
            f"and not {count}. Proof takes {FEWEST_WINS} gains, so a real one may go unproven"
        )
    old, new = confirming_results(tuning.measurer, finalist.texts, cases)
    gains, before, after = {case: gain_on(case, old, new) for case in cases}, tally_on(cases, old), tally_on(cases, new)
    if not (before and after):
        raise Stop("no case is left to test on; add some")
    differences = list(gains.values())
    confirmation = Confirmation(
        drafted=len(drafted),
        original=before,
        candidate=after,
        gained=differences.count(1),
        lost=differences.count(-1),
        p_value=sign_flip_test(differences) if sum(differences) > 0 else None,
    )
    return _SealedTest(result=result_of(differences), confirmation=confirmation, gains=gains, warnings=warnings)


def _edits(tuning: Tuning, finalist: Candidate, pending: PendingEdit) -> Iterator[EditRow]:
    """Yield one edit for each description that changes, with the reasons of all the rounds that led to it."""
    for skill in (skill for skill in tuning.skills if finalist.texts[skill.listed_name] != skill.description):
        data = pending.before[skill.file]
        old, new = map(editable_text, (data, set_field(data, "description", finalist.texts[skill.listed_name])))
        reason = " ".join(edit["reason"] for edit in finalist.all_edits if edit["file"] == str(skill.file))
        old, new = (text.removesuffix(skill.front.body) for text in (old, new))
        yield EditRow(file=str(skill.file), reason=reason, at=0, old=old, new=new)
