"""From a `TrialSpec` to a `Trial`, whatever the command: reused if it is saved, and run if it is not."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from skillgauge.experiment.costs import guess_for, trial_cost, trials_per_opening
from skillgauge.experiment.judge import Judge
from skillgauge.experiment.run import Run
from skillgauge.experiment.scheduler import Call, Steps, outcomes_of
from skillgauge.experiment.simulator import SceneSimulator
from skillgauge.hosts.base import CallContext
from skillgauge.hosts.spec import TrialSpec
from skillgauge.records.outcome import Measured, Outcome, SpoiltOpening, Unmeasured
from skillgauge.records.transcript import Trial
from skillgauge.scene.sandbox import why_no_sandbox
from skillgauge.settings.digest import digest
from skillgauge.settings.keys import key_of
from skillgauge.store.outputs import TRANSCRIPT, output_folder
from skillgauge.store.trials import AnswerKey


def sandboxed(run: Run, spec: TrialSpec) -> TrialSpec:
    """Return a trial with the sandbox that its commands need. Where there is none, the run stops before it begins."""
    if always := run.host.always_granted:
        spec = replace(spec, setup=replace(spec.setup, granted=tuple(sorted({*spec.setup.granted, *always}))))
    if not spec.runs_commands:
        return spec
    if not run.options.no_sandbox and (why := why_no_sandbox(for_shell=spec.has_shell and run.is_on_claude)):
        detail = f"commands may run only in a sandbox, and {why}. On a throwaway machine, pass --no-sandbox"
        run.halt(Unmeasured(cause="setup", detail=detail))
    return replace(spec, setup=replace(spec.setup, sandbox="optional" if run.options.no_sandbox else "required"))


def answer_key(spec: TrialSpec) -> AnswerKey[Trial]:
    return AnswerKey(Trial, key_of(spec), spec.ordinal)


def saved_trial(run: Run, spec: TrialSpec) -> Measured[Trial] | None:
    """Return the saved trial, unless its files were deleted, since it could not be graded again."""
    saved = run.saved(answer_key(spec), spec.setup.host.model, run.options.reuse_since_run)
    output = saved.data.output if saved else None
    return None if output and not (output_folder(output.name) / TRANSCRIPT).exists() else saved


def known_spoilt_opening(run: Run, specs: Iterable[TrialSpec]) -> SpoiltOpening | None:
    """Return why an earlier run gave up the opening exchange among the same skills, if one did."""
    by_arm = {spec.arm: spec for spec in specs if spec.setup.opening}
    saved = (run.saved(_opening_key(spec), spec.setup.host.model) for spec in by_arm.values())
    return next((SpoiltOpening(cause="unusable", detail=why.data) for why in saved if why), None)


def _opening_key(spec: TrialSpec) -> AnswerKey[str]:
    return AnswerKey(str, digest(spec.setup.opening, key_of(spec.arm), key_of(spec.setup.host)), 0)


def run_trials(run: Run, specs: Sequence[TrialSpec]) -> Steps[list[Outcome[Trial]]]:
    outcomes = yield from outcomes_of([_known(run, spec) or _call(run, spec) for spec in specs])
    run.answered_by.update(outcome.model for outcome in outcomes if isinstance(outcome, Measured))
    return outcomes


def _known(run: Run, spec: TrialSpec) -> Outcome[Trial] | None:
    if spec.scene.problem:
        return Unmeasured(cause="unusable", detail=spec.scene.problem)
    known = saved_trial(run, spec) or run.why_blocked
    # With nobody to play the user, the trial would be paid for, fail, and stop the trials that need nobody.
    return known or (Judge(run).why_not_ready() if spec.setup.simulator and not run.is_on_claude else None)


def _call(run: Run, spec: TrialSpec) -> Call[Trial]:
    key, cost_usd, guess = answer_key(spec), trial_cost(run, spec).usual_usd, guess_for(run, spec)
    call = partial(_run, run, spec, trials_per_opening(run, spec))
    return Call(key=key, make=lambda: run.make(key, spec.setup.host.model, cost_usd, call, guess))


def _run(run: Run, spec: TrialSpec, per_opening: int, context: CallContext) -> Outcome[Trial]:
    assert run.connection is not None
    has_tools = spec.setup.tools != "none"
    if has_tools and (unsafe := run.connection.identity.unsafe):
        return Unmeasured(cause="setup", detail=unsafe)
    if spec.arm.load_error:
        return Unmeasured(cause="unusable", detail=spec.arm.load_error)
    context = replace(context, simulator=SceneSimulator(run, spec), trials_per_opening=per_opening)
    outcome = run.connection.run_trial(spec, context)
    if isinstance(outcome, SpoiltOpening):
        run.spoilt_openings[outcome] = _opening_key(spec)
    if isinstance(outcome, Measured) and not (has_tools or outcome.data.transcript.reply):
        return Unmeasured(cause="unusable", detail="the model gave no text", cost_usd=outcome.cost_usd)
    return outcome
