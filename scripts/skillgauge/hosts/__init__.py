"""The agents that run skills. `base` says what a host is, and nothing outside this package names a particular one."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from skillgauge.hosts.base import Host

HOSTS = {
    "claude": "skillgauge.hosts.claude.host:ClaudeCode",
    "codex": "skillgauge.hosts.codex.host:Codex",
    "copilot": "skillgauge.hosts.copilot.host:Copilot",
}


def host_named(name: str = "claude") -> "Host":
    module, _, kind = HOSTS[name].partition(":")
    host: Host = getattr(import_module(module), kind)()
    return host
