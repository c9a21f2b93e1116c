"""Claude Code's stream-json, read into a transcript. Pure."""

import json
from collections.abc import Iterator
from dataclasses import replace

from skillgauge.claude.failures import failure_inside, model_failure, result_failure
from skillgauge.claude.prices import Prices
from skillgauge.records.outcome import Measured, Outcome, Unmeasured
from skillgauge.records.transcript import Answered, AnyEvent, Called, Refused, Said, Transcript, Usage
from skillgauge.settings.schemas import Json

_TOKEN_KEYS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_UNREPORTED_OUTPUT_TOKENS = 200
CALLS_THE_MODEL = ("Agent", "Task", "Skill", "WebFetch", "WebSearch")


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
                yield Called(id=block.get("id", ""), tool=tool, input=arguments, model=model, subagent=subagent)
            case "user", {"type": "tool_result", "tool_use_id": str(call_id)}:
                content = block.get("content") or ""
                parts = [content] if isinstance(content, str) else [one.get("text", "[not text]") for one in content]
                text = "\n".join(parts)
                yield Answered(id=call_id, text=text, failed=bool(block.get("is_error")), subagent=subagent)
                if "<sandbox_violations>" in text:
                    yield Refused(id=call_id, subagent=subagent)


def _is_made_up(line: Json) -> bool:
    """Claude Code reports an API error as a message from the assistant."""
    return bool(line.get("error")) or line["message"].get("model") == "<synthetic>"


class StreamReader:
    """Collects the lines of one trial on a `model`. `is_first` says that the process has had no earlier one.

    `failure` is what has already spoilt the turn, although the main conversation goes on.
    """

    def __init__(self, model: str, prices: Prices, *, is_first: bool = True) -> None:
        self.events: list[AnyEvent] = []
        self._prices, self._is_first = prices, is_first
        self._usage_by_message: dict[str, Json] = {}
        self._asked, self._model = model, ""
        self._answering_models: dict[str, None] = {}
        self.failure: Unmeasured | None = None
        self._results: list[Json] = []

    def note(self, line: Json) -> list[Said | Called | Answered | Refused]:
        """Take a line, and return its events."""
        events = list(events_in(line))
        self.events += events
        match line:
            case {"type": "assistant", "message": dict(message)} if not _is_made_up(line):
                self._usage_by_message[message.get("id", "")] = message.get("usage") or {}
                self._model = self._model if line.get("parent_tool_use_id") else message.get("model") or self._model
                self._answering_models[message.get("model") or ""] = None
            case {"type": "assistant", "parent_tool_use_id": str(), "message": {"content": [{"text": str(text)}, *_]}}:
                self.failure = self.failure or failure_inside(text, None)
            case {"subtype": "task_notification", "failure": {"message": str(text)}}:
                self.failure = self.failure or failure_inside(text, None)
            case {"type": "system", "subtype": "model_fallback"}:
                self.failure = Unmeasured(cause="model", detail="Claude Code fell back to another model")
            case {"type": "result"}:
                self._results.append(line)
                for denial in line.get("permission_denials") or ():
                    self.note_refusal(str(denial.get("tool_use_id")))
        for event in events:
            if isinstance(event, Answered) and self.tool_of(event.id) in CALLS_THE_MODEL:
                self.failure = self.failure or failure_inside(event.text[:500], None)
        return events

    def tool_of(self, call_id: str) -> str | None:
        return call.tool if (call := self._call(call_id)) else None

    def _call(self, call_id: str) -> Called | None:
        return next((event for event in self.events if isinstance(event, Called) and event.id == call_id), None)

    def note_refusal(self, call_id: str) -> None:
        if not any(isinstance(event, Refused) and event.id == call_id for event in self.events):
            call = self._call(call_id)
            self.events.append(Refused(id=call_id, subagent=call.subagent if call else None))

    @property
    def messages(self) -> int:
        return len(self._usage_by_message)

    @property
    def cost_so_far_usd(self) -> float:
        """A message is printed before its output is counted, so this is too low."""
        return sum(map(self._prices.of, self._usage_by_message.values()))

    def outcome(self, *, decided: bool = False, sandboxed: bool | None = None) -> Outcome[Transcript]:
        """Return the transcript of a turn that has ended. One that we ended ourselves, being `decided`, cannot fail."""
        result, usage = self._results[-1], self._usage()
        if not decided and (failure := result_failure(result, usage.cost_usd)):
            return failure
        # A skill or an agent may choose its own model, and Claude Code files its usage under the one that it asked.
        asked = [self._asked, *(result.get("modelUsage") or ())]
        if failure := self.failure or model_failure(asked, self._answering_models, None):
            return replace(failure, cost_usd=usage.cost_usd)
        if not self._usage_by_message:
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
        return Measured(data=transcript, model=self._model, cost_usd=usage.cost_usd)

    def _usage(self) -> Usage:
        """An interrupted request is billed and yet missing from the result, so price the tokens that were seen."""
        result = self._results[-1]
        # `modelUsage` is the total of the process, and all that older versions give.
        uses = [use for one in self._results for use in (one.get("model_usage_since_last_result") or {}).values()]
        uses = uses or list(((self._is_first and result.get("modelUsage")) or {}).values())
        cost_usd = float(sum(use.get("costUSD", 0) for use in uses))
        if not cost_usd or result.get("terminal_reason") == "aborted_streaming":
            guess = {"output_tokens": _UNREPORTED_OUTPUT_TOKENS}
            cost_usd = max(cost_usd, sum(self._prices.of(use | guess) for use in self._usage_by_message.values()))
        tokens = sum(use.get(key, 0) for use in uses for key in _TOKEN_KEYS)
        seconds = sum(one.get("duration_ms", 0) for one in self._results) / 1000
        return Usage(tokens=tokens, cost_usd=cost_usd, seconds=seconds)
