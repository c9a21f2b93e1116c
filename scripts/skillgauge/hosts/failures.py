"""Why a model's API gave no answer, on any host."""

import re

from skillgauge.records.common import Cause
from skillgauge.records.outcome import Unmeasured

_USAGE_LIMIT = re.compile(
    r"(usage|spend(ing)?) (limit|cap)|(hit|reached) your .{0,30}limit|credit balance|out of .{0,20}(usage|credits)|"
    r"credits (are )?required|quota.exceeded|insufficient.quota",
    re.I,
)
_DISABLED = re.compile(
    r"(organi[sz]ation|account|workspace)\b.{0,30}\b(disabled|suspended)|disabled organi[sz]ation", re.I
)
_OVERLOADED = re.compile(r"overloaded", re.I)
_PASSING_LIMIT = re.compile(r"temporarily limiting|not your usage limit|rate.limit", re.I)
_NO_LOGIN = re.compile(
    r"not logged in|/login|failed to authenticate|authentication.(error|failed)|invalid api key|"
    r"(oauth|access) (token|session).{0,40}(expired|revoked)",
    re.I,
)


def classified(status: int | None, text: str, login_advice: str, cost_usd: float | None = 0.0) -> Unmeasured:
    """Classify an API error by its HTTP status, which is None when no response came, and its message."""
    cause: Cause
    if _DISABLED.search(text):
        cause, text = "limit", f"the account is disabled ({text.rstrip('.')}). Ask its administrator, or use another"
    elif status == 402 or _USAGE_LIMIT.search(_PASSING_LIMIT.sub("", text)):
        advice = "Wait until it resets, or raise it in the account's billing settings"
        cause, text = "limit", f"a usage limit was reached ({text.rstrip('.')}). {advice}"
    elif status in (401, 403) or _NO_LOGIN.search(text):
        cause, text = "login", f"the login was refused ({text.rstrip('.')}). {login_advice}"
    elif status in (503, 529) or _OVERLOADED.search(text):
        cause = "overload"
    elif status == 404:
        cause = "setup"
    elif status == 429 or _PASSING_LIMIT.search(text):
        cause = "rate"
    else:
        cause = "unusable" if status and status < 500 and status != 408 else "outage"
    return Unmeasured(cause=cause, detail=text, cost_usd=cost_usd)
