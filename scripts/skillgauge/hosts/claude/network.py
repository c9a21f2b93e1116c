"""Waiting for the network. launchd starts a missed run on waking, before there is one."""

import os
import socket
import time
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import urlsplit

from skillgauge.hosts.base import SCHEDULED
from skillgauge.hosts.claude.identity import ClaudeIdentity

_SCHEDULED_WAIT_S, _OTHER_WAIT_S = 180, 5
_CONNECT_S, _PAUSE_S = 5, 1


def wait_for_network(claude: ClaudeIdentity) -> None:
    """Return once the API's host takes a connection, or after a few minutes. The run then reports what is wrong."""
    # launchd sets XPC_SERVICE_NAME for any job.
    is_scheduled = os.environ.get(SCHEDULED) or os.environ.get("XPC_SERVICE_NAME", "0") != "0"
    deadline = time.monotonic() + (_SCHEDULED_WAIT_S if is_scheduled else _OTHER_WAIT_S)
    with suppress(ValueError):
        address = first_hop(claude.setup.environment)
        while address and not _answers(address) and time.monotonic() < deadline:
            time.sleep(_PAUSE_S)


def first_hop(variables: Mapping[str, str]) -> tuple[str, int] | None:
    """Return the API's host and port, or its proxy's, or None for a cloud provider, whose host is not known."""
    if any(name.startswith("CLAUDE_CODE_USE_") and value not in ("", "0") for name, value in variables.items()):
        return None
    api = urlsplit(variables.get("ANTHROPIC_BASE_URL") or "https://api.anthropic.com")
    proxy = variables.get("HTTPS_PROXY") or variables.get("https_proxy")
    hop = urlsplit(proxy if "//" in proxy else f"http://{proxy}") if proxy and api.scheme == "https" else api
    return (hop.hostname, hop.port or (443 if hop.scheme == "https" else 80)) if hop.hostname else None


def _answers(address: tuple[str, int]) -> bool:
    with suppress(OSError), socket.create_connection(address, _CONNECT_S):
        return True
    return False
