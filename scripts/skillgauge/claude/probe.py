"""One trigger trial: send a prompt, refuse every tool, and note which skills the model asks for."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from skillgauge.claude.outcome import Measured, Outcome, Unmeasured, result_failure
from skillgauge.claude.prices import Prices
from skillgauge.claude.session import Session, SessionLost
from skillgauge.settings.schemas import Json

# What the model reads in place of a tool's result. A bare refusal would send it looking for another way, and a skill
# picked only as a way round is no trigger. Both are part of a trial's key.
REFUSALS = {
    "Skill": "That skill counts as loaded, and has no further instructions here. Do not load another in its place.",
    "other": "This call gives no output in this session. Do not retry it. Go on as you would have done after it.",
}
_UNREPORTED_OUTPUT_TOKENS = 200


@dataclass(kw_only=True)
class _Seen:
    """What the events of one turn have shown so far."""

    skills: list[str] = field(default_factory=list)
    usage_by_message: dict[str, Json] = field(default_factory=dict)
    model: str = ""

    def note(self, event: Json) -> None:
        message = event.get("message") or {}
        if event.get("parent_tool_use_id") or event.get("error") or message.get("model") == "<synthetic>":
            return
        self.model = message.get("model") or self.model
        self.usage_by_message[message.get("id", "")] = message.get("usage") or {}
        for block in message.get("content") or []:
            if (
                block.get("type") == "tool_use"
                and block.get("name") == "Skill"
                and isinstance(block.get("input"), dict)
            ):
                name = str(block["input"].get("skill", "")).strip().removeprefix("/")
                if name and name not in self.skills:
                    self.skills.append(name)

    def cost_usd(self, result: Json, prices: Prices) -> float:
        """An interrupted request is billed and yet missing from the result, so price the tokens that were seen."""
        reported = sum(use.get("costUSD", 0) for use in (result.get("model_usage_since_last_result") or {}).values())
        if reported and result.get("terminal_reason") != "aborted_streaming":
            return float(reported)
        guess = {"output_tokens": _UNREPORTED_OUTPUT_TOKENS}
        return max(float(reported), sum(prices.of(usage | guess) for usage in self.usage_by_message.values()))


def probe(
    session: Session,
    prompt: str,
    decisive: Collection[str],
    timeout_s: float,
    prices: Prices,
    back_off: Callable[[float], None],
) -> Outcome:
    """Run one trial, stopping as soon as a skill named in `decisive` is called.

    A measured trial's data is `{"fired": [names in the order called]}`. `back_off` hears of each rate limit,
    with the seconds to wait. Raises `SessionLost`.
    """
    seen, decided, result = _Seen(), False, {}
    for event in session.ask(prompt, timeout_s):
        match event:
            case {"type": "assistant"}:
                seen.note(event)
                if not decided and any(name in decisive for name in seen.skills):
                    decided = True
                    session.interrupt()
            case {"type": "control_request", "request": {"tool_name": str(tool)}}:
                session.refuse(event, REFUSALS.get(tool, REFUSALS["other"]), interrupt=decided)
            case {"subtype": "init", "plugin_errors": [_, *_] as errors}:
                detail = "; ".join(f"{error.get('plugin')}: {error.get('message')}" for error in errors)
                raise SessionLost("setup", f"a plugin failed to load ({detail})")
            case {"subtype": "api_retry", "error_status": 429, "retry_delay_ms": delay_ms}:
                if delay_ms > timeout_s * 1000:
                    raise SessionLost("limit", f"a rate limit holds for another {delay_ms / 1000:.0f} s", 0.0)
                back_off(delay_ms / 1000)
            case {"type": "result"}:
                result = event
    cost_usd = seen.cost_usd(result, prices)
    if not decided and (failure := result_failure(result, cost_usd)):
        return failure
    if not seen.usage_by_message:
        return Unmeasured(cause="crash", detail="the turn ended with no answer from the model", cost_usd=cost_usd)
    return Measured(data={"fired": seen.skills}, model=seen.model, cost_usd=cost_usd)
