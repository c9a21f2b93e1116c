"""Questions put straight to the Messages API with an API key, one by one or as a Message Batch."""

import json
import threading
from collections.abc import Sequence
from typing import Any

import anthropic
from anthropic.types import Message
from anthropic.types.messages import MessageBatchResult

from skillgauge.hosts.base import JudgeRequest
from skillgauge.hosts.claude.failures import api_failure, model_failure
from skillgauge.hosts.claude.identity import ClaudeIdentity
from skillgauge.hosts.prices import BATCH_PRICE_SHARE, Prices
from skillgauge.records.outcome import STOPPED, Measured, Outcome, Unmeasured

_MAX_TOKENS = 16_000
_LONGEST_POLL_S = 30.0
_FREE_RETRIES = 2
_MOST_IMAGE_TOKENS = 5000
_CUT_OFF = (
    f"the judge's reply was cut off at {_MAX_TOKENS:,} tokens, thinking included; lower the effort, or leave out "
    "--judge api and --batch"
)
# A batch gives an error's type where a single request has a status.
_STATUSES = {"invalid_request_error": 400, "billing_error": 402, "permission_error": 403, "not_found_error": 404}


class Api:
    """Each answer's data is the text of the reply."""

    def __init__(self, claude: ClaudeIdentity, prices: Prices, timeout_s: float) -> None:
        variables = claude.setup.environment
        self._model = claude.model.partition("[")[0]  # a suffix such as [1m] is Claude Code's, not the API's
        self._prices, self._effort = prices, claude.effort
        headers = (line.partition(":") for line in variables.get("ANTHROPIC_CUSTOM_HEADERS", "").splitlines())
        self._client = anthropic.Anthropic(
            api_key=variables.get("ANTHROPIC_API_KEY"),
            auth_token=variables.get("ANTHROPIC_AUTH_TOKEN"),
            base_url=variables.get("ANTHROPIC_BASE_URL"),
            default_headers={name.strip(): value.strip() for name, colon, value in headers if colon},
            timeout=timeout_s,
            max_retries=0,  # the run retries, and counts what that costs
        )

    def _parameters(self, request: JudgeRequest) -> Any:
        """Return a question's parameters. The system prompt is the same for many questions, so it is cached."""
        output = {"format": {"type": "json_schema", "schema": anthropic.transform_schema(request.schema)}}
        return {
            "model": self._model,
            "max_tokens": _MAX_TOKENS,
            "system": [{"type": "text", "text": request.system, "cache_control": {"type": "ephemeral"}}],
            "messages": [{"role": "user", "content": request.content}],
            "output_config": {**output, "effort": self._effort} if self._effort else output,
        }

    def most_in_batch_usd(self, request: JudgeRequest) -> float:
        """Return the most that a batched request can cost, taking each byte for a token."""
        blocks = [{"text": request.content}] if isinstance(request.content, str) else request.content
        texts = [request.system, json.dumps(request.schema), *(block.get("text") for block in blocks)]
        tokens = sum(_MOST_IMAGE_TOKENS if text is None else len(str(text).encode(errors="replace")) for text in texts)
        return self._prices.estimate(new=tokens, output=_MAX_TOKENS) * BATCH_PRICE_SHARE

    def ask(self, request: JudgeRequest) -> Outcome[str]:
        try:
            return self._answer(self._client.messages.create(**self._parameters(request)), 1.0)
        except anthropic.APIError as error:
            return _failure(error)

    def submit(self, requests: Sequence[JudgeRequest]) -> Outcome[str]:
        try:
            batch = self._client.messages.batches.create(
                requests=[
                    {"custom_id": f"q{index}", "params": self._parameters(request)}
                    for index, request in enumerate(requests)
                ]
            )
        except anthropic.APIError as error:
            return _failure(error)
        return Measured(data=batch.id, model=self._model, cost_usd=0.0)

    def collect(self, batch_id: str, stopping: threading.Event) -> dict[int, Outcome[str]] | Unmeasured:
        batches, pause_s = self._client.with_options(max_retries=_FREE_RETRIES).messages.batches, 0.5
        try:
            while (batch := batches.retrieve(batch_id)).processing_status != "ended":
                if stopping.wait(pause_s):
                    return STOPPED
                pause_s = min(pause_s * 2, _LONGEST_POLL_S)
            rows = batches.results(batch_id) if batch.results_url else ()
            return {int(row.custom_id.removeprefix("q")): self._in_batch(row.result) for row in rows}
        except anthropic.NotFoundError:
            return {}
        except anthropic.APIError as error:
            return _failure(error)

    def _in_batch(self, result: MessageBatchResult) -> Outcome[str]:
        if result.type == "succeeded":
            return self._answer(result.message, BATCH_PRICE_SHARE)
        if result.type == "errored":
            error = result.error.error
            return api_failure(_STATUSES.get(error.type), f"the batch request failed: {error.message}")
        return Unmeasured(cause="outage", detail=f"the batch request was not run: it is {result.type}")

    def _answer(self, message: Message, price_share: float) -> Outcome[str]:
        cost_usd = self._prices.of(message.usage.model_dump()) * price_share
        if message.stop_reason == "refusal":
            return Unmeasured(cause="unusable", detail="the model refused the prompt", cost_usd=cost_usd)
        if message.stop_reason == "max_tokens":
            return Unmeasured(cause="unusable", detail=_CUT_OFF, cost_usd=cost_usd)
        reply = "".join(block.text for block in message.content if block.type == "text")
        other = model_failure([self._model], [message.model], cost_usd)
        return other or Measured(data=reply, model=message.model, cost_usd=cost_usd)


def _failure(error: anthropic.APIError) -> Unmeasured:
    if isinstance(error, anthropic.APITimeoutError):
        return Unmeasured(cause="timeout", detail="the API gave no answer in time", cost_usd=None)
    if isinstance(error, anthropic.AuthenticationError):
        return Unmeasured(cause="login", detail="the API refused the key; check ANTHROPIC_API_KEY")
    return api_failure(error.status_code if isinstance(error, anthropic.APIStatusError) else None, error.message)
