"""From a `TrialSpec` to a `Trial`, whatever the command: estimated, reused or run."""

from collections.abc import Iterable, Sequence

from skillgauge.records.common import Estimate
from skillgauge.records.outcome import Measured, Outcome, Unmeasured
from skillgauge.records.transcript import Trial
from skillgauge.runner.budget import CostRange, estimate_from
from skillgauge.runner.costs import guess_for, trial_cost
from skillgauge.runner.perform import perform
from skillgauge.runner.run import Run
from skillgauge.runner.spec import TrialSpec
from skillgauge.settings.keys import key_of
from skillgauge.store.outputs import TRANSCRIPT, output_folder
from skillgauge.store.trials import Address


def estimate_trials(run: Run, what: str, specs: Iterable[TrialSpec]) -> Estimate:
    distinct = _by_address(spec for spec in specs if not spec.scene.problem).values()
    costs = [trial_cost(run, spec) for spec in distinct if not saved_trial(run, spec)]
    return estimate_from(what, len(costs), sum(costs, CostRange()), reused=len(distinct) - len(costs))


def saved_trial(run: Run, spec: TrialSpec) -> Measured[Trial] | None:
    """A trial whose files were deleted cannot be graded again, so it no longer counts as saved."""
    saved = run.saved(_address(spec), run.options.reuse_since_run)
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
    if known := saved_trial(run, spec) or run.obstacle:
        return known
    return run.make(_address(spec), trial_cost(run, spec).usual_usd, lambda: perform(run, spec), guess_for(run, spec))


def _address(spec: TrialSpec) -> Address[Trial]:
    return Address(Trial, key_of(spec), spec.ordinal)


def _by_address(specs: Iterable[TrialSpec]) -> dict[Address[Trial], TrialSpec]:
    return {_address(spec): spec for spec in specs}
