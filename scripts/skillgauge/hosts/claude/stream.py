"""Claude Code's stream-json, read into a transcript. Pure."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import PurePath

from skillgauge.catalog.skill import SKILL_FILE
from skillgauge.hosts.claude.failures import failure_inside, model_failure, result_failure
from skillgauge.hosts.prices import Prices
from skillgauge.records.model_names import bytes_per_token
from skillgauge.records.outcome import Measured, Outcome, Unmeasured
from skillgauge.records.transcript import Answered, AnyEvent, Called, Refused, Said, SkillLoaded, Transcript, Usage
from skillgauge.settings.schemas import Json
from skillgauge.text.phrases import AGENT

# An entry of the skill list: its name, perhaps another name in brackets, and its description unless that was dropped.
LISTED_ENTRY = re.compile(r"^- ([^\n]+?)(?: \([^\s()]+\))?(?:: (.*(?:\n(?!- ).*)*))?$", re.MULTILINE)
_TOKEN_KEYS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_UNREPORTED_OUTPUT_TOKENS = 200
STARTS_A_SUBAGENT = ("Agent", "Task")
CALLS_THE_MODEL = (*STARTS_A_SUBAGENT, "Skill", "WebFetch", "WebSearch")


def events_in(line: Json) -> Iterator[Said | Called | Answered | Refused]:
    """Yield what one line of the stream says happened."""
    message, subagent = line.get("message"), line.get("parent_tool_use_id")
    if not isinstance(message, dict) or not isinstance(message.get("content"), list) or _is_made_up(line):
        return
    model = message.get("model") or ""
    for block in message["content"]:
        match line.get("type"), block:
            case "assistant", {"type": "text", "text": str(text)}:
                yield Said(text=text, model=model, subagent=subagent)
            case "assistant", {"type": "tool_use", "name": str(tool)}:
                arguments = block["input"] if isinstance(block.get("input"), dict) else {}
                yield Called(
                    id=block.get("id", ""),
                    tool=tool,
                    input=arguments,
                    model=model,
                    subagent=subagent,
                    message=str(message.get("id") or ""),
                )
            case "user", {"type": "tool_result", "tool_use_id": str(call_id)}:
                content = block.get("content") or ""
                parts = (
                    [content] if isinstance(content, str) else [block.get("text", "[not text]") for block in content]
                )
                text = "\n".join(parts)
                yield Answered(id=call_id, text=text, failed=bool(block.get("is_error")), subagent=subagent)
                if "<sandbox_violations>" in text:
                    yield Refused(id=call_id, subagent=subagent)


def chosen_in(call: Called) -> str:
    """Return the skill or command that a call asks for, or `agent:NAME`, or "" for a call of another tool."""
    if call.tool in ("Agent", "Task") and (agent := call.input.get("subagent_type")):
        return f"{AGENT}{str(agent).strip().lower()}"
    return str(call.input.get("skill", "")).strip().removeprefix("/") if call.tool == "Skill" else ""


def load_in(call: Called) -> SkillLoaded | None:
    if name := chosen_in(call):
        return SkillLoaded(id=call.id, name=name, subagent=call.subagent)
    file = PurePath(str(call.input.get("file_path", "")))
    if call.tool == "Read" and file.name == SKILL_FILE:
        return SkillLoaded(id=call.id, name=file.parent.name, by_reading=True, subagent=call.subagent)
    return None


def _is_made_up(line: Json) -> bool:
    """Claude Code reports an API error as a message from the assistant."""
    return bool(line.get("error")) or line["message"].get("model") == "<synthetic>"


class StreamReader:
    """Collects the lines of one trial on a `model`. `is_first` says that the process has had no earlier one.

    `failure` is what has already spoilt the turn, although the main conversation goes on. `renamed` are the values of
    the user's `modelOverrides`.
    """

    def __init__(self, model: str, prices: Prices, *, is_first: bool = True, renamed: Collection[str] = ()) -> None:
        self.events: list[AnyEvent] = []
        self._prices, self._is_first = prices, is_first
        self._usage_by_message: dict[str, Json] = {}
        self._streaming, self._streamed_bytes = "", 0
        self._asked, self._renamed, self._model, self._first_model = model, renamed, "", ""
        self._answering_models: dict[str, None] = {}
        self.failure: Unmeasured | None = None
        self._results: list[Json] = []

    def note(self, line: Json) -> list[AnyEvent]:
        """Take a line, and return its events."""
        events: list[AnyEvent] = list(events_in(line))
        events += [load for call in events if isinstance(call, Called) and (load := load_in(call))]
        self.events += events
        match line:
            case {"type": "assistant", "message": dict(message)} if not _is_made_up(line):
                self._usage_by_message.setdefault(message.get("id", ""), message.get("usage") or {})
                self._first_model = self._first_model or message.get("model") or ""
                self._model = self._model if line.get("parent_tool_use_id") else message.get("model") or self._model
                self._answering_models[message.get("model") or ""] = None
            case {"type": "assistant", "parent_tool_use_id": str(), "message": {"content": [{"text": str(text)}, *_]}}:
                self.failure = self.failure or failure_inside(text)
            case {"subtype": "task_notification", "failure": {"message": str(text)}}:
                self.failure = self.failure or failure_inside(text)
            case {"type": "stream_event", "event": dict(streamed)}:
                self._note_streamed(streamed)
            case {"type": "system", "subtype": "model_refusal_fallback"}:
                self.failure = Unmeasured(cause="unusable", detail="the model refused the prompt")
            case {"type": "system", "subtype": "model_fallback"}:
                self.failure = Unmeasured(cause="model", detail="Claude Code fell back to another model")
            case {"type": "result"}:
                self._results.append(line)
                for denial in line.get("permission_denials") or ():
                    self.note_refusal(str(denial.get("tool_use_id")))
        for event in events:
            if isinstance(event, Answered) and self.tool_of(event.id) in CALLS_THE_MODEL:
                self.failure = self.failure or failure_inside(event.text[:500])
        return events

    def _note_streamed(self, event: Json) -> None:
        """Count streamed output. Only the main conversation is streamed, and its tokens come at a message's end."""
        match event:
            case {"type": "message_start", "message": {"id": str(message_id), "usage": dict(usage)}}:
                self._streaming, self._usage_by_message[message_id] = message_id, usage
            case {"type": "content_block_delta", "delta": dict(delta)}:
                text = delta.get("text") or delta.get("partial_json") or delta.get("thinking") or ""
                self._streamed_bytes += len(text.encode(errors="replace"))
            case {"type": "message_delta", "usage": dict(usage)} if self._streaming:
                self._usage_by_message[self._streaming] |= {kind: count for kind, count in usage.items() if count}
                self._streamed_bytes = 0

    def tool_of(self, call_id: str) -> str | None:
        return call.tool if (call := self._call(call_id)) else None

    def caller_of(self, call_id: str) -> str | None:
        """Return the subagent that made a call, or None for the main conversation."""
        return call.subagent if (call := self._call(call_id)) else None

    def _call(self, call_id: str) -> Called | None:
        return next((event for event in self.events if isinstance(event, Called) and event.id == call_id), None)

    def note_refusal(self, call_id: str) -> None:
        if not any(isinstance(event, Refused) and event.id == call_id for event in self.events):
            self.events.append(Refused(id=call_id, subagent=self.caller_of(call_id)))

    @property
    def cost_so_far_usd(self) -> float:
        """The cost of the tokens that the stream has reported. It lacks a subagent's output."""
        return sum(map(self._prices.of, self._usage_by_message.values()))

    @property
    def streaming_usd(self) -> float:
        """The cost of the output that has come and is not yet reported."""
        return self._prices.estimate(new=0, output=self._streamed_bytes / bytes_per_token(self._asked))

    def outcome(self, *, decided: bool = False, sandboxed: bool | None = None) -> Outcome[Transcript]:
        """Return the transcript of a turn that has ended. One that we ended ourselves, being `decided`, cannot fail."""
        result, usage = self._results[-1], self._usage()
        if not decided and (failure := result_failure(result, usage.cost_usd)):
            return failure
        # A skill or an agent may choose its own model, and Claude Code files its usage under the one that it asked.
        asked = [self._asked, *(result.get("modelUsage") or ())]
        if failure := self.failure or model_failure(asked, self._answering_models, None, self._renamed):
            return replace(failure, cost_usd=usage.cost_usd)
        if not self._answering_models:
            detail = "the turn ended with no answer from the model"
            return Unmeasured(cause="crash", detail=detail, cost_usd=usage.cost_usd)
        structured, is_cut = result.get("structured_output"), result.get("subtype") == "error_max_turns"
        transcript = Transcript(
            events=tuple(self.events),
            reply=json.dumps(structured) if structured else result.get("result") or "",
            model=self._model,
            usage=usage,
            ending="decided" if decided else "turn-limit" if is_cut else "completed",
            sandboxed=sandboxed,
        )
        return Measured(data=transcript, model=self._first_model, cost_usd=usage.cost_usd)

    def _usage(self) -> Usage:
        """Return the usage, priced from the tokens seen where the result omits an interrupted request."""
        result = self._results[-1]
        # `modelUsage` is the total of the process, and all that older versions give.
        uses = [use for result in self._results for use in (result.get("model_usage_since_last_result") or {}).values()]
        uses = uses or list(((self._is_first and result.get("modelUsage")) or {}).values())
        cost_usd = float(sum(use.get("costUSD", 0) for use in uses))
        if not cost_usd or result.get("terminal_reason") == "aborted_streaming":
            unseen_usd = self._prices.estimate(new=0, output=_UNREPORTED_OUTPUT_TOKENS if self._usage_by_message else 0)
            cost_usd = max(cost_usd, self.cost_so_far_usd + max(unseen_usd, self.streaming_usd))
        tokens = sum(use.get(key, 0) for use in uses for key in _TOKEN_KEYS)
        seconds = sum(result.get("duration_ms", 0) for result in self._results) / 1000
        cached_tokens = sum(use.get("cacheReadInputTokens", 0) for use in uses)
        return Usage(tokens=tokens, cached_tokens=cached_tokens, cost_usd=cost_usd, seconds=seconds)
