"""Alarms as a Slack message, and posting it. The webhook's URL is a secret, and goes into no message or log."""

import logging
import time
from collections.abc import Sequence
from html import escape
from typing import Any

from slack_sdk.http_retry import ConnectionErrorRetryHandler, HttpResponse, RetryHandler, RetryState
from slack_sdk.webhook import WebhookClient

from skillgauge.records.watch import Alarm, alarm_details
from skillgauge.text.masking import masked

# Slack asks for at most 4,000 characters in a message's text.
MAX_CHARS = 3900

_LINE_CHARS = 600
_FLIPPED_SHOWN = 5
_RETRIES = 3
_LONGEST_WAIT_S = 30


def message(target: str, alarms: Sequence[Alarm], run_id: int | None) -> str:
    """Return the text for a target's open alarms or, with none, for its recovery. New alarms come first."""
    if not alarms:
        return _line(f"skillgauge: {target} has recovered. Every check passes again.")
    is_outage = all(alarm["kind"] == "unmeasured" for alarm in alarms if alarm["is_new"])
    lines = [f"skillgauge: {target} {'could not be measured' if is_outage else 'needs attention'}"]
    for alarm in sorted(alarms, key=lambda alarm: not alarm["is_new"]):
        lines.append(f"• {'' if alarm['is_new'] else 'Still open: '}{alarm['text']}")
        if alarm["is_new"]:
            lines += [f"    ◦ {detail}" for detail in alarm_details(alarm, _FLIPPED_SHOWN)]
    footer = f"Details: skillgauge history --show {run_id}" if run_id else "Details are in watch.log."
    text = ""
    for line in map(_line, lines):
        if len(text) + len(line) + len(footer) + 20 > MAX_CHARS:
            return f"{text}More is left out. {footer}"
        text += f"{line}\n"
    return text + footer


def _line(text: str) -> str:
    """Return a line that is masked, cut and escaped, so that no text in it can mention anybody or become a link."""
    clean = "".join(char if char.isprintable() else " " for char in masked(text))
    return escape(clean if len(clean) <= _LINE_CHARS else f"{clean[:_LINE_CHARS]}…", quote=False)


class _RetryBusy(RetryHandler):
    """Retries 429 and every 5xx. The SDK's own handlers skip 502 and 504, and wait as long as they are told."""

    def _can_retry(self, *, response: HttpResponse | None = None, **_: Any) -> bool:
        return response is not None and (response.status_code == 429 or response.status_code >= 500)

    def prepare_for_next_attempt(self, *, state: RetryState, response: HttpResponse | None = None, **_: Any) -> None:
        headers = response.headers if response else {}
        asked = next((values[0] for name, values in headers.items() if name.lower() == "retry-after"), "")
        time.sleep(min(int(asked), _LONGEST_WAIT_S) if asked.isdecimal() else 0.5 * 2**state.current_attempt)
        state.next_attempt_requested = True
        state.increment_current_attempt()


def post(url: str, text: str) -> str | None:
    """Post a message, and return why that failed, or None."""
    if not url.lower().startswith(("https://", "http://")):
        return "SLACK_WEBHOOK_URL is not a web address"
    silent = logging.Logger("slack", logging.CRITICAL)
    handlers = [ConnectionErrorRetryHandler(), _RetryBusy(max_retry_count=_RETRIES)]
    # A message may have waited in the store, and only the job's own environment tells which texts are its secrets.
    body = {"text": masked(text), "mrkdwn": False, "parse": "none", "unfurl_links": False, "unfurl_media": False}
    try:
        status = WebhookClient(url, timeout=15, logger=silent, retry_handlers=handlers).send_dict(body).status_code
    except Exception as error:  # its text may hold the URL
        return f"Slack could not be reached ({type(error).__name__})"
    return None if status == 200 else f"Slack answered {status}"
