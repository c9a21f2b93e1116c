"""The one driver: send a prompt, rule on each tool call, answer for the user and mocks, and return the transcript."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import cast

import msgspec

from skillgauge.hosts.base import CallContext, Content
from skillgauge.hosts.claude.meter import Meter
from skillgauge.hosts.claude.session import Session
from skillgauge.hosts.claude.stream import CALLS_THE_MODEL, STARTS_A_SUBAGENT, StreamReader
from skillgauge.hosts.policy import Policy
from skillgauge.hosts.prices import Prices
from skillgauge.records.outcome import CallFailed, Measured, Outcome
from skillgauge.records.scene import Turn
from skillgauge.records.transcript import ASK, Answered, AnyEvent, Called, Replied, SkillLoaded, Transcript
from skillgauge.settings.schemas import Json

FINAL_TOOL = "StructuredOutput"


@dataclass(frozen=True, kw_only=True)
class DriverOptions:
    """The turn ends as soon as a skill or agent in `stop_at` is called, or with `stops_at_any_call`, any tool.

    `commands_run` gives the calls that stand-in commands have had since it was last asked.
    """

    policy: Policy
    timeout_s: float
    prices: Prices
    context: CallContext
    stop_at: Collection[str] = ()
    history: Sequence[Turn] = ()
    as_command: bool = False
    commands_run: Callable[[], Sequence[AnyEvent]] = tuple
    stops_at_any_call: bool = False
    needs_sandbox: bool = False

    def ends_on(self, event: AnyEvent) -> bool:
        is_choice = isinstance(event, SkillLoaded) and not event.by_reading and event.name in self.stop_at
        return is_choice or (self.stops_at_any_call and isinstance(event, Called))


def drive(session: Session, prompt: Content, options: DriverOptions) -> Outcome[Transcript]:
    """Raises `CallFailed` when the process is of no more use. The account then knows what was spent."""
    sandboxed = None
    if "sandbox" in session.launch.settings or session.launch.inline_shell:
        sandboxed = bool(session.initialize(options.timeout_s).get("sandbox_enabled"))
    if options.needs_sandbox and not sandboxed:  # Claude Code would go on without it
        raise CallFailed("setup", "Claude Code could not start its sandbox; `claude doctor` says why", 0.0)
    trial = _Drive(session, options)
    session.seed(options.history, options.timeout_s)
    try:
        return trial.converse(prompt, sandboxed)
    except CallFailed:
        trial.meter.close(trial.running, trial.held)
        raise


class _Drive:
    def __init__(self, session: Session, options: DriverOptions) -> None:
        self.session, self.options, self.account = session, options, options.context.account
        launch = session.launch
        renamed = cast(Json, launch.settings.get("modelOverrides") or {}).values()
        self.reader = StreamReader(
            launch.model or "", options.prices, is_first=not session.prompts_sent, renamed=renamed
        )
        self.meter = Meter(session, self.reader, self.account)
        self.decided, self.aborted = False, ""
        self._asked_about: set[str] = set()
        self._last_speaker: dict[str | None, str] = {}
        self._subagents: dict[str, str] = {}  # by Claude Code's id for each, the call that started it
        self._unanswered: dict[str, Json] = {}
        self.held: dict[str, str | None] = {}  # calls that wait for room under the cap, with their callers
        self.running: dict[str, str | None] = {}  # allowed calls that call the model, such as subagents

    def converse(self, prompt: Content, sandboxed: bool | None) -> Outcome[Transcript]:
        as_command, timeout_s = self.options.as_command, self.options.timeout_s
        while True:
            self.account.wait_for_room()
            for line in self.session.ask(prompt, timeout_s, as_command=as_command, is_held=lambda: bool(self.held)):
                self._take(line)
                self._answer_held()
            self.account.note_requests(0)
            outcome = self.reader.outcome(decided=self.decided, sandboxed=sandboxed)
            self.meter.settle(outcome.cost_usd or 0.0)
            if not isinstance(outcome, Measured):
                return outcome
            answer = self._user_says(in_call=False) if outcome.data.ending == "completed" else None
            if answer is None:
                transcript = msgspec.structs.replace(outcome.data, aborted=self.aborted)
                # A skill that is started as a command may choose its own model from the first request on.
                model = self.session.launch.model if self.options.as_command else None
                return Measured(data=transcript, model=model or outcome.model, cost_usd=outcome.cost_usd)
            prompt, as_command = answer, False

    def _user_says(self, *, in_call: bool) -> str | None:
        simulator = self.options.context.simulator
        answer = simulator.user(self.reader.events, in_call) if simulator else None
        self.reader.events += [] if answer is None else [Replied(text=answer, in_call=in_call)]
        return answer

    def _take(self, line: Json) -> None:
        self.meter.note(line)
        if line.get("agent_id") and line.get("parent_tool_use_id"):
            self._subagents[line["agent_id"]] = line["parent_tool_use_id"]
        for event in self.reader.note(line):
            if self.options.ends_on(event):
                self._decide()
            elif isinstance(event, Answered):
                self._note_answer(event)
        if failure := self.reader.failure:
            raise CallFailed(failure.cause, failure.detail)
        match line:
            case {"type": "stream_event", "event": {"type": "message_start"}}:
                self.account.answer_begins()
            case {"type": "stream_event", "event": {"type": "content_block_delta"}} if not self.decided:
                self.meter.follow_stream()
            case {"type": "control_request", "request": {"tool_name": str(tool)} as request}:
                self._hold(line, tool, str(request.get("tool_use_id")))
            case {"type": "assistant" | "user", "message": dict(message)}:
                self._note_speaker(line["type"], line.get("parent_tool_use_id"), message.get("content"))
            case {"subtype": "compact_boundary"}:
                self._note_unasked_request()
            case {"type": "control_request", "request": {"server_name": server, "message": {"params": call}}}:
                self._serve(line, server, call)
            case {"subtype": "init", "plugin_errors": [_, *_] as errors}:
                detail = "; ".join(f"{error.get('plugin')}: {error.get('message')}" for error in errors)
                raise CallFailed("setup", f"a plugin failed to load ({detail})", 0.0)
            case {"subtype": "init", "tools": list(tools)} if self.options.stop_at and "Skill" not in tools:
                raise CallFailed("setup", "Claude Code does not offer the model its Skill tool; check managed settings")
            case {"subtype": "api_retry", "error_status": 429, "retry_delay_ms": delay_ms}:
                if delay_ms > self.options.timeout_s * 1000:
                    raise CallFailed("limit", f"a rate limit holds for another {delay_ms / 1000:.0f} s", 0.0)
                self.options.context.back_off(delay_ms / 1000)
            case {"type": "rate_limit_event", "rate_limit_info": {"isUsingOverage": True}}:
                self.options.context.note_overage()

    def _decide(self) -> None:
        if not self.decided:
            self.decided = True
            self.session.interrupt()

    def _serve(self, line: Json, server: str, call: Json) -> None:
        assert self.options.context.simulator is not None
        answer = self.options.context.simulator.serve(server, call["name"], call.get("arguments") or {})
        if answer.aborts:
            self.aborted = self.aborted or answer.text
            self._decide()
        content = [{"type": "text", "text": answer.text}]
        self.session.serve(line, {"content": content, "isError": answer.is_error or answer.aborts})

    def _note_answer(self, answer: Answered) -> None:
        self.reader.events += self.options.commands_run()
        if answer.id in self.running:
            del self.running[answer.id]
            self.meter.read(in_subagent=self.reader.tool_of(answer.id) in STARTS_A_SUBAGENT)
            if self._requests() and not self.decided:
                self.account.check_cap()
            self.account.note_requests(self._requests())
        elif answer.id not in self._asked_about:  # an invalid call never comes to us
            self._note_unasked_request()

    def _note_speaker(self, role: str, agent: str | None, content: object) -> None:
        """Claude Code answers the model by itself after the output limit, with a text in place of a tool's result."""
        is_result = isinstance(content, list) and any(block.get("type") == "tool_result" for block in content)
        if role == "user" and not is_result and self._last_speaker.get(agent) == "assistant":
            self._note_unasked_request()
        self._last_speaker[agent] = role

    def _note_unasked_request(self) -> None:
        if not self.decided:
            self.meter.read()
            self.account.check_cap(is_unasked=True)

    def _requests(self) -> int:
        return self.meter.requests_under_way(self.running, self.held)

    def _hold(self, line: Json, tool: str, call_id: str) -> None:
        """Delay the answer to a tool call until the cap has room for the request that will follow it."""
        self._asked_about.add(call_id)
        if tool == FINAL_TOOL or self.decided:
            self._rule_on(line)
            return
        caller = self._subagents.get(line["request"].get("agent_id")) or self.reader.caller_of(call_id)
        self.held[call_id], self._unanswered[call_id] = caller, line
        self.meter.read(wait=True, in_subagent=bool(caller))
        self.account.note_requests(self._requests())

    def _answer_held(self) -> None:
        """Subagents that have begun go on before another starts."""
        for call_id, caller in sorted(self.held.items(), key=lambda call: call[1] is None):
            request = self._unanswered[call_id]["request"]
            tool = request["tool_name"]
            runs = tool in CALLS_THE_MODEL and self.options.policy(tool, request.get("input") or {}) is None
            running = {**self.running, call_id: caller} if runs else self.running
            held = {other: its_caller for other, its_caller in self.held.items() if other != call_id}
            requests = self.meter.requests_under_way(running, held)
            if self.decided or self.account.may_request(requests, starts_subagent=runs and tool in STARTS_A_SUBAGENT):
                self.running, self.held = running, held
                self._rule_on(self._unanswered.pop(call_id))

    def _rule_on(self, line: Json) -> None:
        request = line["request"]
        tool, arguments = request["tool_name"], request.get("input") or {}
        if tool == ASK and not self.decided and (answer := self._user_says(in_call=True)) is not None:
            questions = [question.get("question") for question in arguments.get("questions", ())]
            self.session.permit(line, None, interrupt=False, added={"answers": dict.fromkeys(questions, answer)})
            return
        refusal = self.options.policy(tool, arguments)
        if refusal is not None:
            self.reader.note_refusal(str(request.get("tool_use_id")))
        self.session.permit(line, refusal, interrupt=self.decided)
