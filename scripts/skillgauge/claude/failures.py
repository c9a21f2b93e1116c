"""Why the API or Claude Code gave no answer. Pure."""

import re

from skillgauge.records.outcome import Cause, Unmeasured
from skillgauge.settings.schemas import Json

LOGIN_ADVICE = "Run `claude auth login`; for an unattended job, set CLAUDE_CODE_OAUTH_TOKEN from `claude setup-token`"

_USAGE_LIMIT = re.compile(r"usage limit|(hit|reached) your .{0,30}limit|credit balance|out of .{0,20}usage", re.I)
NOT_THE_SHAPE = "the judge's reply was invalid: it was not a JSON object of the required shape"
NOT_LOGGED_IN = Unmeasured(cause="login", detail=f"Claude Code is not logged in. {LOGIN_ADVICE}")


def api_failure(status: int | None, text: str, cost_usd: float | None = 0.0) -> Unmeasured:
    """Classify an API error by its HTTP status, which is None when no response came, and its message."""
    cause: Cause
    if status in (401, 403) or "not logged in" in text.lower() or "/login" in text:
        cause, text = "login", f"the login was refused ({text.rstrip('.')}). {LOGIN_ADVICE}"
    elif status == 402 or _USAGE_LIMIT.search(text):
        cause, text = "limit", f"a usage limit was reached ({text})"
    elif status == 404:
        cause = "setup"
    elif status == 429:
        cause = "rate"
    else:
        cause = "unusable" if status and status < 500 and status != 408 else "outage"
    return Unmeasured(cause=cause, detail=text, cost_usd=cost_usd)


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
    if (
        result.get("num_turns")
        and subtype in ("success", "error_max_turns")
        and reason in (None, "completed", "max_turns")
    ):
        return None
    return Unmeasured(cause="crash", detail=f"Claude Code ended the turn with {reason or subtype}", cost_usd=cost_usd)
