"""What a trial should cost: from figures of public transcripts, corrected by the user's own past trials."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from skillgauge.experiment.run import Run
from skillgauge.hosts.prices import Prices
from skillgauge.hosts.spec import TrialSpec
from skillgauge.records.common import Estimate
from skillgauge.records.model_names import bytes_per_token
from skillgauge.records.scene import NO_SCENE
from skillgauge.settings.digest import digest
from skillgauge.store.trials import Guess, past_costs, share_beside

# Measured on 1,090 public transcripts. A skill was called in the first, second and third request in 73%, 9% and 1% of
# the prompts, and 83% of the prompts with no skill took three requests or more.
REPLY_TOKENS = 619
_FIRING_REQUESTS = (0.73 + 2 * 0.09 + 3 * 0.01) / 0.83
_SILENT_SHARE_AT_LIMIT = 0.83
_LATE_SHARE = 1 - 0.83
_FOLLOW_UP_REQUESTS = 5
_CALL_TOKENS = 150
_PROMPT_TOKENS = 100
_LEAST_PAST, _MOST_PAST = 10, 200


# The range of a cost for which there are no figures, as shares of the guess.
_GUESSED_RANGE = (0.5, 2.0)


@dataclass(frozen=True)
class CostRange:
    low_usd: float = 0.0
    usual_usd: float = 0.0
    high_usd: float = 0.0

    @classmethod
    def around(cls, usd: float) -> Self:
        return cls(_GUESSED_RANGE[0] * usd, usd, _GUESSED_RANGE[1] * usd)

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.low_usd + other.low_usd, self.usual_usd + other.usual_usd, self.high_usd + other.high_usd
        )

    def __mul__(self, factor: float) -> Self:
        return type(self)(self.low_usd * factor, self.usual_usd * factor, self.high_usd * factor)


def estimate_from(what: str, calls: int, cost: CostRange, reused: int) -> Estimate:
    return Estimate(
        what=what, calls=calls, cost_usd=cost.usual_usd, low_usd=cost.low_usd, high_usd=cost.high_usd, reused=reused
    )


def estimate_of(what: str, costs_usd: Sequence[float], reused: int = 0) -> Estimate:
    """Return the estimate for calls that are expected to cost these amounts."""
    return estimate_from(what, len(costs_usd), CostRange.around(sum(costs_usd)), reused)


def trial_cost(run: Run, spec: TrialSpec) -> CostRange:
    """Return the cost on a warm cache."""
    kind = _kind(spec)
    if kind not in run.cost_ratios:
        past = past_costs(run.store, kind, _MOST_PAST)
        run.cost_ratios[kind] = _ratio(past) if len(past) >= _LEAST_PAST else 1.0
    return _from_figures(run, spec) * run.cost_ratios[kind]


def follow_up_share(run: Run, first: TrialSpec, follow_up: TrialSpec) -> float:
    """Return the share of positive trials that go on: the user's own, once there are enough to tell."""
    key = f"follow-ups of {_kind(first)}"
    if key not in run.cost_ratios:
        is_known = len(past_costs(run.store, _kind(first), _LEAST_PAST)) == _LEAST_PAST
        own = share_beside(run.store, _kind(first), _kind(follow_up), _MOST_PAST)
        run.cost_ratios[key] = min(own, 1.0) if is_known else _LATE_SHARE
    return run.cost_ratios[key]


def guess_for(run: Run, spec: TrialSpec) -> Guess:
    return Guess(_kind(spec), _from_figures(run, spec).usual_usd)


def cold_cache_cost(run: Run, spec: TrialSpec) -> CostRange:
    """Return what the first of some trigger trials pays on top, to write what the others read."""
    tokens = spec.arm.request_tokens - (0 if spec.setup.opening else spec.arm.message_tokens)
    usual, high = (prices.estimate(new=tokens, cached=-tokens, output=0) for prices in _prices(run))
    return CostRange(0.0, usual, high)


def opening_cost(run: Run, spec: TrialSpec) -> CostRange:
    """Return what a process pays for its opening exchange, on a warm cache."""
    usd = _prices(run)[0].estimate(new=0, cached=spec.arm.request_tokens, output=_CALL_TOKENS)
    return CostRange(0.0, usd, usd)


def trials_per_opening(run: Run, spec: TrialSpec) -> int:
    """Return how many trials save twice what an opening costs, or 0 for a trial that has none.

    It is at least two, since a lone trial would wait as long for its opening as for a busy process.
    """
    if not spec.setup.opening:
        return 0
    tokens = max(spec.arm.message_tokens - _PROMPT_TOKENS, _PROMPT_TOKENS)
    saved_usd = _prices(run)[0].estimate(new=tokens, cached=-tokens, output=0)
    return max(2, math.ceil(2 * opening_cost(run, spec).usual_usd / saved_usd))


def _ratio(past: Sequence[tuple[float, float]]) -> float:
    return sum(cost for _, cost in past) / sum(guess for guess, _ in past)


def _kind(spec: TrialSpec) -> str:
    is_follow_up = spec.setup.tools == "workspace" and spec.setup.stop_at
    return digest(
        "follow-up" if is_follow_up else spec.setup.tools,
        spec.setup.host.model,
        spec.setup.host.effort,
        spec.setup.host.endpoint,
        *filter(None, [spec.setup.host.scope]),
        *(["mid-session"] if spec.setup.opening else []),
    )


def _prices(run: Run) -> tuple[Prices, Prices]:
    """Return the usual prices and the dearest. A subscription to Claude gets the one-hour cache."""
    usual = run.prices_of(run.connection)
    hourly = usual.for_an_hour()
    return hourly if run.is_on_claude and "subscription" in (run.routing.get("payer") or "") else usual, hourly


def _from_figures(run: Run, spec: TrialSpec) -> CostRange:
    usual, dearest = _prices(run)
    scene = CostRange.around(_scene_usd(spec, usual))
    match spec.setup.tools:
        case "refused":
            most = spec.setup.max_turns
            requests = (
                min(_FIRING_REQUESTS, most) if spec.should_fire else 1 + _SILENT_SHARE_AT_LIMIT * (min(most, 3) - 1)
            )
            last = _CALL_TOKENS if spec.should_fire else REPLY_TOKENS
            return scene + CostRange(
                _trigger_usd(spec, run.prices_of(run.connection), 1, _CALL_TOKENS),
                _trigger_usd(spec, usual, requests, last),
                _trigger_usd(spec, dearest, most, REPLY_TOKENS),
            )
        case "workspace" if spec.setup.stop_at:  # a follow-up, which passes the turns of its first trial
            return scene + CostRange.around(_trigger_usd(spec, usual, _FOLLOW_UP_REQUESTS, _CALL_TOKENS))
        case "workspace":  # half a dozen turns
            return scene + CostRange.around(usual.estimate(new=12_000, cached=90_000, output=2500))
    tokens = len((spec.arm.system_prompt or "").encode()) / bytes_per_token(spec.setup.host.model)
    return CostRange.around(usual.estimate(new=tokens + REPLY_TOKENS, output=REPLY_TOKENS))


def _trigger_usd(spec: TrialSpec, prices: Prices, requests: float, last_tokens: int) -> float:
    """After an opening the skill list is cached, unless the trial has a folder, and so an opening, of its own."""
    whole, is_shared = spec.arm.request_tokens, spec.setup.opening and not spec.scene.has_workspace
    new = _PROMPT_TOKENS if is_shared else spec.arm.message_tokens
    further = prices.estimate(new=2 * _CALL_TOKENS, cached=whole, output=_CALL_TOKENS)
    openings = 1 if spec.setup.opening and not is_shared else 0
    return prices.estimate(new=new, cached=whole - new, output=last_tokens) + (requests - 1 + openings) * further


def _scene_usd(spec: TrialSpec, prices: Prices) -> float:
    """Guess what a scene adds: its history, a request for each reply, and two calls to the model that plays a part."""
    scene = spec.scene
    if scene is NO_SCENE:
        return 0.0
    played = 2 if scene.needs_simulator else 0
    tokens = sum(len(str(turn.blocks)) for turn in scene.history) / bytes_per_token(spec.setup.host.model)
    further = (len(scene.user_replies) + played) * prices.estimate(new=500, cached=spec.arm.request_tokens, output=400)
    return prices.estimate(new=tokens + played * 2000, output=played * 100) + further
