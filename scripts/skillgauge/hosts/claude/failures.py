"""Why the API or Claude Code gave no answer."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from skillgauge.hosts.base import NOT_THE_SHAPE
from skillgauge.hosts.failures import classified
from skillgauge.records.model_names import are_different_models, claude_id
from skillgauge.records.outcome import Unmeasured
from skillgauge.settings.schemas import Json

LOGIN_ADVICE = "Run `claude auth login`; for an unattended job, set CLAUDE_CODE_OAUTH_TOKEN from `claude setup-token`"
_INSIDE_CLAUDE_CODE = (
    "If your login is CLAUDE_CODE_OAUTH_TOKEN, Claude Code withholds it from the commands that it runs. "
    "Run `claude auth login`, or run skillgauge in your own terminal"
)

# How a tool that calls the model, such as a subagent, reports that its request failed.
_FAILED_INSIDE = re.compile(r"^(?:Agent terminated early due to an API error|API Error)\b.*", re.MULTILINE)
# Any other reason, such as pause_turn, means that the model had not finished.
_FINISHED = (None, "end_turn", "tool_use", "stop_sequence")


def api_failure(status: int | None, text: str, cost_usd: float | None = 0.0) -> Unmeasured:
    return classified(status, text, LOGIN_ADVICE, cost_usd)


def failure_inside(answer: str) -> Unmeasured | None:
    """Return the API error that a subagent's result reports, if it does."""
    if not (error := _FAILED_INSIDE.search(answer)):
        return None
    status = re.search(r"\b[45]\d\d\b", error[0])
    return api_failure(int(status[0]) if status else None, f"a subagent's request failed: {error[0]}", cost_usd=None)


def for_provider(failure: Unmeasured, provider: str) -> Unmeasured:
    """Reword a login failure for a cloud provider, whose credentials `claude auth login` does not touch."""
    if provider == "firstParty":
        return failure
    advice = f"Renew your credentials for {provider}, and check that they may use this model in this region"
    return replace(failure, detail=failure.detail.replace(LOGIN_ADVICE, advice))


def model_failure(
    asked: Sequence[str], answered: Iterable[str], cost_usd: float | None, renamed: Collection[str] = ()
) -> Unmeasured | None:
    """Return why answers do not count, if one came from a model that was not asked.

    An alias may stand for any model. `renamed` are the names that the user's `modelOverrides` send for Claude ids.
    """

    def is_expected(model: str, name: str) -> bool:
        return not claude_id(name) or (bool(claude_id(model)) and not are_different_models(name, model))

    for model in filter(None, answered):
        if model not in renamed and not any(is_expected(model, name) for name in asked):
            detail = f"{model} answered in place of {asked[0]}; to measure that model, name it with --model"
            return Unmeasured(cause="model", detail=detail, cost_usd=cost_usd)
    return None


def result_failure(result: Json, cost_usd: float | None) -> Unmeasured | None:
    """Return why a `result` event is no answer, or None when the turn ended by itself or at its turn limit.

    An outage ends with subtype "success" and a turn limit with `is_error`, so neither field decides alone.
    """
    reason, subtype = result.get("terminal_reason"), result.get("subtype")
    if result.get("stop_reason") == "refusal":
        return Unmeasured(cause="unusable", detail="the model refused the prompt", cost_usd=cost_usd)
    if reason == "api_error" or (subtype == "success" and result.get("is_error")):
        return api_failure(result.get("api_error_status"), str(result.get("result") or "API error"), cost_usd)
    if subtype == "error_max_structured_output_retries":
        return Unmeasured(cause="invalid", detail=NOT_THE_SHAPE, cost_usd=cost_usd)
    if result.get("stop_reason") not in _FINISHED:
        detail = f"the model's turn was cut off with {result['stop_reason']}"
        return Unmeasured(cause="outage", detail=detail, cost_usd=cost_usd)
    if (
        result.get("num_turns")
        and subtype in ("success", "error_max_turns")
        and reason in (None, "completed", "max_turns")
    ):
        return None
    return Unmeasured(cause="crash", detail=f"Claude Code ended the turn with {reason or subtype}", cost_usd=cost_usd)


def not_logged_in() -> Unmeasured:
    advice = _INSIDE_CLAUDE_CODE if os.environ.get("CLAUDECODE") else LOGIN_ADVICE
    return Unmeasured(cause="login", detail=f"Claude Code is not logged in. {advice}")
