"""The one driver: send a prompt, rule on each tool call, answer for the user and mocks, and return the transcript."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import msgspec

from skillgauge.claude.meter import Meter
from skillgauge.claude.prices import Prices
from skillgauge.claude.session import Content, Session, SessionLost
from skillgauge.claude.stream import CALLS_THE_MODEL, StreamReader
from skillgauge.records.outcome import Measured, Outcome, holding
from skillgauge.records.scene import Turn
from skillgauge.records.transcript import ASK, Answered, AnyEvent, Called, Replied, Transcript, chosen_in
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
class ToolAnswer:
    """With `aborts`, the text says why the run ends here."""

    text: str
    is_error: bool = False
    aborts: bool = False


@dataclass(frozen=True, kw_only=True)
class Steering:
    """The turn ends as soon as a skill or agent in `stop_at` is called.

    `user` takes the events so far and whether a question is open, and returns an answer or None. `serve` takes a
    server, a tool and its input. `commands_run` gives the calls that stand-in commands got since it was last asked.
    Each may raise `SessionLost`. `answer_begins` hears of the start of each answer.
    """

    policy: Policy
    timeout_s: float
    prices: Prices
    account: Account
    stop_at: Collection[str] = ()
    history: Sequence[Turn] = ()
    as_command: bool = False
    user: Callable[[Sequence[AnyEvent], bool], str | None] = lambda events, is_asked: None
    serve: Callable[[str, str, Json], ToolAnswer] | None = None
    commands_run: Callable[[], Sequence[AnyEvent]] = tuple
    answer_begins: Callable[[], None] = lambda: None
    stops_at_any_call: bool = False

    def ends_on(self, call: Called) -> bool:
        return self.stops_at_any_call or chosen_in(call) in self.stop_at


def drive(session: Session, prompt: Content, steering: Steering) -> Outcome[Transcript]:
    """Raises `SessionLost` when the process is of no more use. The account then knows what was spent."""
    sandboxed = None
    if "sandbox" in session.launch.settings:  # where it cannot start, Claude Code goes on without it
        sandboxed = bool(session.initialize(steering.timeout_s).get("sandbox_enabled"))
    trial = _Drive(session, steering)
    session.seed(steering.history, steering.timeout_s)
    try:
        return trial.converse(prompt, sandboxed)
    except SessionLost:
        steering.account.may_spend(trial.meter.read())
        raise


class _Drive:
    def __init__(self, session: Session, steering: Steering) -> None:
        self.session, self.steering = session, steering
        self.reader = StreamReader(session.launch.model or "", steering.prices, is_first=not session.prompts_sent)
        self.meter = Meter(session, self.reader)
        self.decided, self.aborted = False, ""
        self._ruled_on: set[str] = set()

    def converse(self, prompt: Content, sandboxed: bool | None) -> Outcome[Transcript]:
        as_command = self.steering.as_command
        while True:
            for line in self.session.ask(prompt, self.steering.timeout_s, as_command=as_command):
                self._take(line)
            outcome = self.reader.outcome(decided=self.decided, sandboxed=sandboxed)
            if not isinstance(outcome, Measured):
                return outcome
            self.steering.account.may_spend(outcome.cost_usd)
            answer = self._user_says(in_call=False) if outcome.data.ending == "completed" else None
            if answer is None:
                return holding(outcome, msgspec.structs.replace(outcome.data, aborted=self.aborted))
            self._hold_to_cap(wait=False)
            prompt, as_command = answer, False

    def _user_says(self, *, in_call: bool) -> str | None:
        answer = self.steering.user(self.reader.events, in_call)
        self.reader.events += [] if answer is None else [Replied(text=answer, in_call=in_call)]
        return answer

    def _take(self, line: Json) -> None:
        for event in self.reader.note(line):
            if isinstance(event, Called) and not event.subagent and self.steering.ends_on(event):
                self._decide()
            elif isinstance(event, Answered):
                self.reader.events += self.steering.commands_run()
                if self._cost_unseen(event.id):
                    self._hold_to_cap(wait=False)
        if failure := self.reader.failure:
            raise SessionLost(failure.cause, failure.detail)
        match line:
            case {"type": "stream_event"}:
                self.steering.answer_begins()
            case {"type": "control_request", "request": {"tool_name": str(tool)} as request}:
                self._rule_on(line, tool, request)
            case {"type": "user", "isSynthetic": True} | {"subtype": "compact_boundary"}:
                self._hold_to_cap(wait=False)  # Claude Code goes on by itself, as after the output limit
            case {"type": "control_request", "request": {"server_name": server, "message": {"params": call}}}:
                self._serve(line, server, call)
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

    def _serve(self, line: Json, server: str, call: Json) -> None:
        assert self.steering.serve is not None
        answer = self.steering.serve(server, call["name"], call.get("arguments") or {})
        if answer.aborts:
            self.aborted = self.aborted or answer.text
            self._decide()
        content = [{"type": "text", "text": answer.text}]
        self.session.serve(line, {"content": content, "isError": answer.is_error or answer.aborts})

    def _cost_unseen(self, call_id: str) -> bool:
        """A call that is invalid never comes to us, and one that calls the model costs more after it has."""
        return call_id not in self._ruled_on or self.reader.tool_of(call_id) in CALLS_THE_MODEL

    def _rule_on(self, line: Json, tool: str, request: Json) -> None:
        call_id = str(request.get("tool_use_id"))
        self._ruled_on.add(call_id)
        if tool != FINAL_TOOL:
            self._hold_to_cap(wait=True)
        arguments = request.get("input") or {}
        if tool == ASK and not self.decided and (answer := self._user_says(in_call=True)) is not None:
            questions = [one.get("question") for one in arguments.get("questions", ())]
            self.session.permit(line, None, interrupt=False, added={"answers": dict.fromkeys(questions, answer)})
            return
        refusal = self.steering.policy(tool, arguments)
        if refusal is not None:
            self.reader.note_refusal(call_id)
        self.session.permit(line, refusal, interrupt=self.decided)

    def _hold_to_cap(self, *, wait: bool) -> None:
        """No request follows a call until it is answered, so this is where a turn is stopped."""
        if not self.decided and not self.steering.account.may_spend(self.meter.read(wait=wait)):
            raise SessionLost("cap", "the cost cap was reached in the middle of a trial; raise --max-cost to go on")
