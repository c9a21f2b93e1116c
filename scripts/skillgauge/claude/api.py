"""Questions put straight to the Messages API with an API key, one by one or as a Message Batch."""

import threading
from collections.abc import Sequence
from typing import Any

import anthropic
from anthropic.types import Message

from skillgauge.claude.failures import api_failure, model_failure
from skillgauge.claude.identity import Identity
from skillgauge.claude.prices import BATCH_PRICE_SHARE, Prices
from skillgauge.claude.session import Content
from skillgauge.records.outcome import STOPPED, Measured, Outcome, Unmeasured
from skillgauge.settings.schemas import Json

_MAX_TOKENS = 16_000
_LONGEST_POLL_S = 30.0


class Api:
    """Each answer's data is the text of the reply."""

    def __init__(self, claude: Identity, prices: Prices, timeout_s: float) -> None:
        variables = claude.setup.environment
        self._model = claude.model.partition("[")[0]  # a suffix such as [1m] is Claude Code's, not the API's
        self._prices = prices
        self._client = anthropic.Anthropic(
            api_key=variables.get("ANTHROPIC_API_KEY"),
            auth_token=variables.get("ANTHROPIC_AUTH_TOKEN"),
            base_url=variables.get("ANTHROPIC_BASE_URL"),
            timeout=timeout_s,
        )

    def request(self, system: str, content: Content, schema: Json) -> Any:
        """Return a question's parameters. The system prompt is the same for many questions, so it is cached."""
        return {
            "model": self._model,
            "max_tokens": _MAX_TOKENS,
            "system": [{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}],
            "messages": [{"role": "user", "content": content}],
            "output_config": {"format": {"type": "json_schema", "schema": anthropic.transform_schema(schema)}},
        }

    def ask(self, request: Any) -> Outcome[str]:
        try:
            return self._answer(self._client.messages.create(**request), 1.0)
        except anthropic.APIError as error:
            return _failure(error)

    def submit(self, requests: Sequence[Any]) -> Outcome[str]:
        """Start a batch. The data is its id."""
        try:
            batch = self._client.messages.batches.create(
                requests=[{"custom_id": f"q{index}", "params": request} for index, request in enumerate(requests)]
            )
        except anthropic.APIError as error:
            return _failure(error)
        return Measured(data=batch.id, model=self._model, cost_usd=0.0)

    def collect(self, batch_id: str, size: int, stopping: threading.Event) -> list[Outcome[str]] | Unmeasured:
        """Wait for a batch, which the API ends within a day, and return its outcomes in the order submitted."""
        batches, pause_s = self._client.messages.batches, 0.5
        try:
            while batches.retrieve(batch_id).processing_status != "ended":
                if stopping.wait(pause_s):
                    return STOPPED
                pause_s = min(pause_s * 2, _LONGEST_POLL_S)
            results = {row.custom_id: row.result for row in batches.results(batch_id)}
        except anthropic.APIError as error:
            return _failure(error)
        return [
            self._answer(result.message, BATCH_PRICE_SHARE)
            if result and result.type == "succeeded"
            else Unmeasured(cause="outage", detail=f"the batch request {result.type if result else 'went missing'}")
            for result in (results.get(f"q{index}") for index in range(size))
        ]

    def _answer(self, message: Message, price_share: float) -> Outcome[str]:
        cost_usd = self._prices.of(message.usage.model_dump()) * price_share
        if message.stop_reason == "refusal":
            return Unmeasured(cause="unusable", detail="the model refused the prompt", cost_usd=cost_usd)
        reply = "".join(block.text for block in message.content if block.type == "text")
        other = model_failure([self._model], [message.model], cost_usd)
        return other or Measured(data=reply, model=message.model, cost_usd=cost_usd)


def _failure(error: anthropic.APIError) -> Unmeasured:
    if isinstance(error, anthropic.APITimeoutError):
        return Unmeasured(cause="timeout", detail="the API gave no answer in time", cost_usd=None)
    if isinstance(error, anthropic.AuthenticationError):
        return Unmeasured(cause="login", detail="the API refused the key; check ANTHROPIC_API_KEY")
    return api_failure(error.status_code if isinstance(error, anthropic.APIStatusError) else None, error.message)
