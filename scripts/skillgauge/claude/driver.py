"""The one driver: send a prompt, rule on each tool call, and return the transcript."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from skillgauge.claude.prices import Prices
from skillgauge.claude.session import Content, Session, SessionLost
from skillgauge.claude.stream import StreamReader
from skillgauge.records.outcome import Outcome
from skillgauge.records.transcript import Called, Transcript, skill_named_in

# Takes a tool's name and input, and returns what the model reads in place of the result, or None to allow the call.
Policy = Callable[[str, Mapping[str, object]], str | None]


@dataclass(frozen=True, kw_only=True)
class Steering:
    """The turn ends as soon as a skill in `stop_at` is called, or `may_spend` refuses its cost so far.

    `back_off` hears of each rate limit, with the seconds to wait.
    """

    policy: Policy
    timeout_s: float
    prices: Prices
    back_off: Callable[[float], None]
    stop_at: Collection[str] = ()
    may_spend: Callable[[float], bool] | None = None


def drive(session: Session, prompt: Content, steering: Steering) -> Outcome[Transcript]:
    """Raises `SessionLost` when the process is of no more use."""
    sandboxed = None
    if "sandbox" in session.launch.settings:  # where it cannot start, Claude Code goes on without it
        sandboxed = bool(session.control("initialize", steering.timeout_s).get("sandbox_enabled"))
    reader, decided = StreamReader(steering.prices, is_first=not session.prompts_sent), False
    for line in session.ask(prompt, steering.timeout_s):
        calls = (event for event in reader.note(line) if isinstance(event, Called) and not event.subagent)
        if any(skill_named_in(call) in steering.stop_at for call in calls) and not decided:
            decided = True
            session.interrupt()
        match line:
            case {"type": "assistant"} if steering.may_spend and not steering.may_spend(reader.cost_so_far_usd):
                raise SessionLost("cap", "the cost cap was reached mid-task", reader.cost_so_far_usd)
            case {"type": "control_request", "request": {"tool_name": str(tool)} as request}:
                refusal = steering.policy(tool, request.get("input") or {})
                if refusal is not None:
                    reader.note_refusal(str(request.get("tool_use_id")))
                session.permit(line, refusal, interrupt=decided)
            case {"subtype": "init", "plugin_errors": [_, *_] as errors}:
                detail = "; ".join(f"{error.get('plugin')}: {error.get('message')}" for error in errors)
                raise SessionLost("setup", f"a plugin failed to load ({detail})")
            case {"subtype": "api_retry", "error_status": 429, "retry_delay_ms": delay_ms}:
                if delay_ms > steering.timeout_s * 1000:
                    detail = f"a rate limit holds for another {delay_ms / 1000:.0f} s"
                    raise SessionLost("limit", detail, reader.cost_so_far_usd)
                steering.back_off(delay_ms / 1000)
    return reader.outcome(decided=decided, sandboxed=sandboxed)
