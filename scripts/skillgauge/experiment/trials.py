"""From a `TrialSpec` to a `Trial`, whatever the command: estimated, reused or run."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from skillgauge.experiment.costs import guess_for, trial_cost
from skillgauge.experiment.estimates import CostRange, estimate_from
from skillgauge.experiment.run import Run
from skillgauge.hosts.claude.trial import perform
from skillgauge.hosts.spec import TrialSpec
from skillgauge.records.common import Estimate
from skillgauge.records.outcome import Measured, Outcome, Unmeasured
from skillgauge.records.transcript import Trial
from skillgauge.scene.sandbox import why_no_sandbox
from skillgauge.settings.keys import key_of
from skillgauge.store.outputs import TRANSCRIPT, output_folder
from skillgauge.store.trials import AnswerKey


def sandboxed(run: Run, spec: TrialSpec) -> TrialSpec:
    """Return a trial with the sandbox that its commands need. Where there is none, the run stops before it begins."""
    if not spec.runs_commands:
        return spec
    if not run.options.no_sandbox and (why := why_no_sandbox(for_shell=spec.has_shell)):
        detail = f"commands may run only in a sandbox, and {why}. On a throwaway machine, pass --no-sandbox"
        run.halted = run.halted or Unmeasured(cause="setup", detail=detail)
    return replace(spec, setup=replace(spec.setup, sandbox="optional" if run.options.no_sandbox else "required"))


def estimate_trials(run: Run, what: str, specs: Iterable[TrialSpec]) -> Estimate:
    distinct = _by_address(spec for spec in specs if not spec.scene.problem).values()
    costs = [trial_cost(run, spec) for spec in distinct if not saved_trial(run, spec)]
    return estimate_from(what, len(costs), sum(costs, CostRange()), reused=len(distinct) - len(costs))


def saved_trial(run: Run, spec: TrialSpec) -> Measured[Trial] | None:
    """A trial whose files were deleted cannot be graded again, so it no longer counts as saved."""
    saved = run.saved(_address(spec), spec.setup.host.model, run.options.reuse_since_run)
    output = saved.data.output if saved else None
    return None if output and not (output_folder(output.name) / TRANSCRIPT).exists() else saved


def run_trials(run: Run, label: str, specs: Sequence[TrialSpec]) -> list[Outcome[Trial]]:
    """Return an outcome for each spec, in order. Specs that are alike share one trial."""
    distinct = _by_address(specs)
    done = dict(zip(distinct, run.each(label, list(distinct.values()), lambda one: run_trial(run, one)), strict=True))
    return [done[_address(spec)] for spec in specs]


def run_trial(run: Run, spec: TrialSpec) -> Outcome[Trial]:
    if spec.scene.problem:
        return Unmeasured(cause="unusable", detail=spec.scene.problem)
    with run.only_one_at(_address(spec)):
        outcome: Outcome[Trial] | None = saved_trial(run, spec) or run.obstacle
        if outcome is None:
            cost_usd, call = trial_cost(run, spec).usual_usd, partial(perform, run, spec)
            outcome = run.make(_address(spec), spec.setup.host.model, cost_usd, call, guess_for(run, spec))
    if isinstance(outcome, Measured):
        run.answered_by.add(outcome.model)
    return outcome


def _address(spec: TrialSpec) -> AnswerKey[Trial]:
    return AnswerKey(Trial, key_of(spec), spec.ordinal)


def _by_address(specs: Iterable[TrialSpec]) -> dict[AnswerKey[Trial], TrialSpec]:
    return {_address(spec): spec for spec in specs}
