"""Why the API or Claude Code gave no answer."""

import os
import re
from collections.abc import Collection, Iterable

from skillgauge.records.outcome import Cause, Unmeasured
from skillgauge.settings.schemas import Json

LOGIN_ADVICE = "Run `claude auth login`; for an unattended job, set CLAUDE_CODE_OAUTH_TOKEN from `claude setup-token`"
_INSIDE_CLAUDE_CODE = (
    "If your login is CLAUDE_CODE_OAUTH_TOKEN, Claude Code withholds it from the commands that it runs. "
    "Run `claude auth login`, or run skillgauge in your own terminal"
)

_USAGE_LIMIT = re.compile(r"usage limit|(hit|reached) your .{0,30}limit|credit balance|out of .{0,20}usage", re.I)
_PASSING_LIMIT = re.compile(r"temporarily limiting|not your usage limit|rate.limit", re.I)
_NO_LOGIN = re.compile(
    r"not logged in|/login|failed to authenticate|authentication.(error|failed)|invalid api key|"
    r"(oauth|access) (token|session).{0,40}(expired|revoked)",
    re.I,
)
# How a tool that calls the model, such as a subagent, reports that its request failed.
_FAILED_INSIDE = re.compile(r"^(?:Agent terminated early due to an API error|API Error)\b.*", re.MULTILINE)
_CLAUDE_ID = re.compile(r"claude-[a-z0-9.-]+")
_NOT_THE_MODEL = re.compile(r"(-0)?(-\d{8})?(-v\d+|-latest)?$")
# Any other reason, such as pause_turn, means that the model had not finished.
_FINISHED = (None, "end_turn", "tool_use", "stop_sequence")

NOT_THE_SHAPE = "the judge's reply was invalid: it was not a JSON object of the required shape"


def api_failure(status: int | None, text: str, cost_usd: float | None = 0.0) -> Unmeasured:
    """Classify an API error by its HTTP status, which is None when no response came, and its message."""
    cause: Cause
    if status in (401, 403) or _NO_LOGIN.search(text):
        cause, text = "login", f"the login was refused ({text.rstrip('.')}). {LOGIN_ADVICE}"
    elif status == 402 or _USAGE_LIMIT.search(_PASSING_LIMIT.sub("", text)):
        cause, text = "limit", f"a usage limit was reached ({text})"
    elif status == 404:
        cause = "setup"
    elif status == 429 or _PASSING_LIMIT.search(text):
        cause = "rate"
    else:
        cause = "unusable" if status and status < 500 and status != 408 else "outage"
    return Unmeasured(cause=cause, detail=text, cost_usd=cost_usd)


def failure_inside(answer: str, cost_usd: float | None) -> Unmeasured | None:
    """Return the API error that a subagent's result reports, if it does."""
    if not (error := _FAILED_INSIDE.search(answer)):
        return None
    status = re.search(r"\b[45]\d\d\b", error[0])
    return api_failure(int(status[0]) if status else None, f"a subagent's request failed: {error[0]}", cost_usd)


def model_failure(asked: Collection[str], answered: Iterable[str], cost_usd: float | None) -> Unmeasured | None:
    """Return why answers do not count, if one came from a model that was not asked.

    A name that is no Claude id, such as a cloud profile's, may stand for any model.
    """
    wanted = set(map(_plain_id, asked))
    other = next((model for model in answered if model and _plain_id(model) not in wanted), None)
    if other is None or "" in wanted:
        return None
    detail = f"{other} answered in place of {next(iter(asked))}; to measure that model, name it with --model"
    return Unmeasured(cause="model", detail=detail, cost_usd=cost_usd)


def _plain_id(model: str) -> str:
    """Return a Claude id without its provider, date or context size, or "" for any other name."""
    found = _CLAUDE_ID.search(model.lower())
    return _NOT_THE_MODEL.sub("", found[0].replace(".", "-"), count=1) if found else ""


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
