"""From a `TrialSpec` to a `Trial`, whatever the command: estimated, reused or run."""

from collections.abc import Iterable, Sequence

from skillgauge.claude.prices import BYTES_PER_TOKEN, Prices
from skillgauge.records.common import Estimate
from skillgauge.records.outcome import Measured, Outcome
from skillgauge.records.scene import NO_SCENE
from skillgauge.records.transcript import Trial
from skillgauge.runner.budget import estimate_of
from skillgauge.runner.perform import perform
from skillgauge.runner.run import Run
from skillgauge.runner.spec import Arm, TrialSpec
from skillgauge.settings.keys import key_of
from skillgauge.store.outputs import TRANSCRIPT, output_folder
from skillgauge.store.trials import Address

REPLY_TOKENS = 600
# Tools and the system prompt are four fifths of a request, and the API caches them across prompts.
_CACHED_SHARE = 0.8


def trigger_usd(arm: Arm, prices: Prices, *, is_cached: bool = True) -> float:
    cached = arm.request_tokens * _CACHED_SHARE if is_cached else 0
    return prices.estimate(new=arm.request_tokens - cached, cached=cached, output=400)


def task_usd(prices: Prices) -> float:
    """A guess: half a dozen turns. The budget corrects it as runs end."""
    return prices.estimate(new=12_000, cached=90_000, output=2500)


def scene_usd(spec: TrialSpec, prices: Prices) -> float:
    """Guess what a scene adds: its history, a request for each reply, and two calls to the model that plays a part."""
    scene = spec.scene
    if scene is NO_SCENE:
        return 0.0
    played = 2 if scene.has_players else 0
    tokens = sum(len(str(turn.blocks)) for turn in scene.history) / BYTES_PER_TOKEN
    further = (len(scene.user_replies) + played) * prices.estimate(new=500, cached=spec.arm.request_tokens, output=400)
    return prices.estimate(new=tokens + played * 2000, output=played * 100) + further


def trial_usd(spec: TrialSpec, prices: Prices) -> float:
    match spec.setup.tools:
        case "refused":
            return trigger_usd(spec.arm, prices) + scene_usd(spec, prices)
        case "workspace":
            return task_usd(prices) + scene_usd(spec, prices)
    tokens = len((spec.arm.system_prompt or "").encode()) / BYTES_PER_TOKEN
    return prices.estimate(new=tokens + REPLY_TOKENS, output=REPLY_TOKENS)


def estimate_trials(run: Run, what: str, specs: Iterable[TrialSpec]) -> Estimate:
    distinct = _by_address(specs).values()
    costs_usd = [trial_usd(spec, run.prices) for spec in distinct if not saved_trial(run, spec)]
    return estimate_of(what, costs_usd, reused=len(distinct) - len(costs_usd))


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
    if known := saved_trial(run, spec) or run.obstacle:
        return known
    return run.make(_address(spec), trial_usd(spec, run.prices), lambda: perform(run, spec))


def _address(spec: TrialSpec) -> Address[Trial]:
    return Address(Trial, key_of(spec), spec.ordinal)


def _by_address(specs: Iterable[TrialSpec]) -> dict[Address[Trial], TrialSpec]:
    return {_address(spec): spec for spec in specs}
