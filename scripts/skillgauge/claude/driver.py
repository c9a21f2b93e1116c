"""The one driver: send a prompt, rule on each tool call, and return the transcript."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Protocol

from skillgauge.claude.meter import Meter
from skillgauge.claude.prices import Prices
from skillgauge.claude.session import Content, Session, SessionLost
from skillgauge.claude.stream import CALLS_THE_MODEL, StreamReader
from skillgauge.records.outcome import Outcome
from skillgauge.records.transcript import Answered, Called, Transcript, skill_named_in
from skillgauge.settings.schemas import Json

# Takes a tool's name and input, and returns what the model reads in place of the result, or None to allow the call.
Policy = Callable[[str, Mapping[str, object]], str | None]
FINAL_TOOL = "StructuredOutput"


class Account(Protocol):
    """What the turns of one run share."""

    def may_spend(self, so_far_usd: float) -> bool:
        """Take the running call's cost, and tell whether the cap still holds."""

    def back_off(self, seconds: float) -> None:
        """Hear of a rate limit."""

    def note_overage(self) -> None:
        """Hear that a subscription has begun to pay for extra usage."""


@dataclass(frozen=True, kw_only=True)
class Steering:
    """The turn ends as soon as a skill in `stop_at` is called."""

    policy: Policy
    timeout_s: float
    prices: Prices
    account: Account
    stop_at: Collection[str] = ()


def drive(session: Session, prompt: Content, steering: Steering) -> Outcome[Transcript]:
    """Raises `SessionLost` when the process is of no more use. The account then knows what was spent."""
    sandboxed = None
    if "sandbox" in session.launch.settings:  # where it cannot start, Claude Code goes on without it
        sandboxed = bool(session.control("initialize", steering.timeout_s).get("sandbox_enabled"))
    trial = _Drive(session, steering)
    try:
        for line in session.ask(prompt, steering.timeout_s):
            trial.take(line)
    except SessionLost:
        steering.account.may_spend(trial.meter.read())
        raise
    return trial.reader.outcome(decided=trial.decided, sandboxed=sandboxed)


class _Drive:
    def __init__(self, session: Session, steering: Steering) -> None:
        self.session, self.steering = session, steering
        self.reader = StreamReader(session.launch.model or "", steering.prices, is_first=not session.prompts_sent)
        self.meter = Meter(session, self.reader)
        self.decided = False
        self._ruled_on: set[str] = set()

    def take(self, line: Json) -> None:
        for event in self.reader.note(line):
            if isinstance(event, Called) and not event.subagent and skill_named_in(event) in self.steering.stop_at:
                self._decide()
            elif isinstance(event, Answered) and self._cost_unseen(event.id):
                self._hold_to_cap(wait=False)
        if failure := self.reader.failure:
            raise SessionLost(failure.cause, failure.detail)
        match line:
            case {"type": "control_request", "request": {"tool_name": str(tool)} as request}:
                self._rule_on(line, tool, request)
            case {"type": "user", "isSynthetic": True} | {"subtype": "compact_boundary"}:
                self._hold_to_cap(wait=False)  # Claude Code goes on by itself, as after the output limit
            case {"subtype": "init", "plugin_errors": [_, *_] as errors}:
                detail = "; ".join(f"{error.get('plugin')}: {error.get('message')}" for error in errors)
                raise SessionLost("setup", f"a plugin failed to load ({detail})", 0.0)
            case {"subtype": "init", "tools": list(tools)} if self.steering.stop_at and "Skill" not in tools:
                raise SessionLost(
                    "setup", "Claude Code does not offer the model its Skill tool; check managed settings"
                )
            case {"subtype": "api_retry", "error_status": 429, "retry_delay_ms": delay_ms}:
                if delay_ms > self.steering.timeout_s * 1000:
                    raise SessionLost("limit", f"a rate limit holds for another {delay_ms / 1000:.0f} s", 0.0)
                self.steering.account.back_off(delay_ms / 1000)
            case {"type": "rate_limit_event", "rate_limit_info": {"isUsingOverage": True}}:
                self.steering.account.note_overage()

    def _decide(self) -> None:
        if not self.decided:
            self.decided = True
            self.session.interrupt()

    def _cost_unseen(self, call_id: str) -> bool:
        """A call that is invalid never comes to us, and one that calls the model costs more after it has."""
        return call_id not in self._ruled_on or self.reader.tool_of(call_id) in CALLS_THE_MODEL

    def _rule_on(self, line: Json, tool: str, request: Json) -> None:
        call_id = str(request.get("tool_use_id"))
        self._ruled_on.add(call_id)
        if tool != FINAL_TOOL:
            self._hold_to_cap(wait=True)
        refusal = self.steering.policy(tool, request.get("input") or {})
        if refusal is not None:
            self.reader.note_refusal(call_id)
        self.session.permit(line, refusal, interrupt=self.decided)

    def _hold_to_cap(self, *, wait: bool) -> None:
        """No request follows a call until it is answered, so this is where a turn is stopped."""
        if not self.decided and not self.steering.account.may_spend(self.meter.read(wait=wait)):
            raise SessionLost("cap", "the cost cap was reached in the middle of a trial; raise --max-cost to go on")
