"""How a model call ends: measured, or unmeasured with a cause. Pure."""

import re
from dataclasses import dataclass
from typing import Literal

from skillgauge.settings.schemas import Json

Cause = Literal[
    "login", "limit", "setup", "cap", "rate", "outage", "timeout", "crash", "unusable", "invalid", "stopped"
]

LOGIN_ADVICE = "Run `claude auth login`; for an unattended job, set CLAUDE_CODE_OAUTH_TOKEN from `claude setup-token`"

_USAGE_LIMIT = re.compile(r"usage limit|(hit|reached) your .{0,30}limit|credit balance|out of .{0,20}usage", re.I)
_SECRET = re.compile(r"sk-ant-[\w-]+|(?<=://)[^/@\s]+(?=@)")


@dataclass(frozen=True, kw_only=True)
class Measured:
    """An answer from `model`. `data` is what the measurement keeps of it. `saved_at` is set on a reused answer."""

    data: Json
    model: str
    cost_usd: float
    saved_at: str | None = None


@dataclass(frozen=True, kw_only=True)
class Unmeasured:
    """A call that says nothing about the skill. `cost_usd` is None when it may have cost something unreported."""

    cause: Cause
    detail: str
    cost_usd: float | None = 0.0

    @property
    def reason(self) -> str:
        """The detail on one line, fit for a log or a record."""
        return " ".join(_SECRET.sub("...", self.detail).split())[:400]


Outcome = Measured | Unmeasured

NOT_LOGGED_IN = Unmeasured(cause="login", detail=f"Claude Code is not logged in. {LOGIN_ADVICE}")
STOPPED = Unmeasured(cause="stopped", detail="the run was stopped")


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
    if (
        result.get("num_turns")
        and subtype in ("success", "error_max_turns")
        and reason in (None, "completed", "max_turns")
    ):
        return None
    return Unmeasured(cause="crash", detail=f"Claude Code ended the turn with {reason or subtype}", cost_usd=cost_usd)
