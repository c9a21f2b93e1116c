"""From a `TrialSpec` to a `Trial`, whatever the command: estimated, reused or run."""

import re
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from skillgauge.claude.driver import Policy, Steering, drive
from skillgauge.claude.prices import BYTES_PER_TOKEN, Prices
from skillgauge.claude.session import Launch
from skillgauge.records.common import Estimate
from skillgauge.records.outcome import Measured, Outcome, Unmeasured, holding
from skillgauge.records.transcript import Transcript, Trial
from skillgauge.runner.budget import estimate_of
from skillgauge.runner.launch import logged_in_launch
from skillgauge.runner.policy import WORDING, Confinement, refuse_all
from skillgauge.runner.run import Run
from skillgauge.runner.spec import Arm, TrialSpec, key_of
from skillgauge.runner.workspace import fill, keep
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


def trial_usd(spec: TrialSpec, prices: Prices) -> float:
    match spec.setup.tools:
        case "refused":
            return trigger_usd(spec.arm, prices)
        case "workspace":
            return task_usd(prices)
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
    return run.make(_address(spec), trial_usd(spec, run.prices), lambda: _perform(run, spec))


def _address(spec: TrialSpec) -> Address[Trial]:
    return Address(Trial, key_of(spec), spec.ordinal)


def _by_address(specs: Iterable[TrialSpec]) -> dict[Address[Trial], TrialSpec]:
    return {_address(spec): spec for spec in specs}


def _perform(run: Run, spec: TrialSpec) -> Outcome[Trial]:
    assert run.claude is not None
    if run.claude.unsafe and spec.setup.tools != "none":
        return Unmeasured(cause="setup", detail=run.claude.unsafe)
    if spec.arm.load_error:
        return Unmeasured(cause="unusable", detail=spec.arm.load_error)
    if spec.setup.tools == "refused":
        return _as_trial(_drive(run, spec, _launch(run, spec, spec.arm.project or run.scratch), refuse_all))
    with tempfile.TemporaryDirectory(dir=run.scratch, ignore_cleanup_errors=True) as folder:
        if spec.setup.tools == "workspace":
            return _task(run, spec, Path(folder))
        outcome = _drive(run, spec, replace(_launch(run, spec, Path(folder)), flags=("--tools=",)), refuse_all)
    if isinstance(outcome, Measured) and not outcome.data.reply:  # without tools, the text is all that a trial gives
        return Unmeasured(cause="unusable", detail="the model gave no text", cost_usd=outcome.cost_usd)
    return _as_trial(outcome)


def _task(run: Run, spec: TrialSpec, workspace: Path) -> Outcome[Trial]:
    fill(workspace, spec.scene)
    bounds = Confinement(workspace=workspace, mount=spec.arm.root, hidden=spec.setup.hidden, granted=spec.setup.granted)
    launch = _launch(run, spec, workspace)
    launch = replace(
        launch,
        settings={**launch.settings, **bounds.settings},
        environment={**launch.environment, "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"},
        # Unless they are named, the CLI leaves searching to the shell. They still come to the policy.
        flags=("--allowedTools=Glob,Grep",),
    )
    outcome = _drive(run, spec, launch, bounds.refusal)
    return outcome if isinstance(outcome, Unmeasured) else holding(outcome, keep(workspace, spec, outcome.data))


def _launch(run: Run, spec: TrialSpec, folder: Path) -> Launch:
    assert run.claude is not None
    appended = "\n\n".join(filter(None, (spec.scene.instructions, _forced_skill(spec))))
    launch = logged_in_launch(run.claude, spec.arm, folder)
    return replace(launch, max_turns=spec.setup.max_turns, appended_prompt=appended)


def _drive(run: Run, spec: TrialSpec, launch: Launch, policy: Policy) -> Outcome[Transcript]:
    steering = Steering(
        policy=policy,
        timeout_s=spec.setup.timeout_s,
        prices=run.prices,
        account=run,
        stop_at=spec.setup.stop_at,
    )
    # A process in which no tool ran is as new once it is rewound.
    with run.sessions.borrow(launch, warm=spec.setup.tools == "refused" and run.traits.lists_after_rewind) as session:
        run.wait_out_limit()
        return run.halted or drive(session, spec.scene.prompt, steering)


def _as_trial(outcome: Outcome[Transcript]) -> Outcome[Trial]:
    return outcome if isinstance(outcome, Unmeasured) else holding(outcome, Trial(transcript=outcome.data))


def _forced_skill(spec: TrialSpec) -> str:
    """Return the skill's body as Claude Code would hand it over, where the arm forces it."""
    arm = spec.arm
    if not (arm.skill and arm.is_forced):
        return ""
    folder = arm.folder_of(arm.skill)
    values = {"${CLAUDE_SKILL_DIR}": folder, "${CLAUDE_PLUGIN_ROOT}": arm.root, "$ARGUMENTS": spec.scene.prompt}
    body = re.sub("|".join(map(re.escape, values)), lambda match: str(values[match[0]]), arm.skill.front.body)
    return WORDING["forced"].format(folder=folder, body=body)
