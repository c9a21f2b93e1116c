"""Claude Code as a host. Each method imports its own work, since offline commands need little of it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from skillgauge.hosts.base import Connection, Host
from skillgauge.hosts.claude import binary
from skillgauge.hosts.claude.user_setup import read_user_setup

if TYPE_CHECKING:
    from skillgauge.catalog.target import Target
    from skillgauge.hosts.cache import AnswerCache
    from skillgauge.hosts.claude.pool import SessionPool
    from skillgauge.hosts.sessions import Conversation
    from skillgauge.records.outcome import Unmeasured


class ClaudeCode(Host):
    title = "Claude Code"

    def find_binary(self) -> Path:
        return binary.find_binary()

    def connect(
        self, model: str | None, scratch: Path, answers: AnswerCache, timeout_s: float | None = None
    ) -> Connection:
        from skillgauge.hosts.claude.connection import ClaudeConnection
        from skillgauge.hosts.claude.identity import identify

        return ClaudeConnection(identify(model, timeout_s, answers), scratch, self._sessions)

    def not_logged_in(self) -> Unmeasured:
        from skillgauge.hosts.claude.failures import not_logged_in

        return not_logged_in()

    def limit_processes(self, jobs: int) -> None:
        self._sessions.jobs = jobs

    def close(self) -> None:
        self._sessions.close()

    def own_model(self) -> str | None:
        return read_user_setup().model

    def environment(self) -> Mapping[str, str]:
        return read_user_setup().environment

    def conversations_in(self, file: str, folder_names: Sequence[str]) -> Iterator[Conversation]:
        from skillgauge.hosts.claude.conversations import conversations_in

        return conversations_in(file, folder_names)

    def installed_targets(self) -> Iterator[Target]:
        from skillgauge.hosts.claude.installed import installed_targets

        return installed_targets()

    @cached_property
    def _sessions(self) -> SessionPool:
        from skillgauge.hosts.claude.pool import SessionPool

        return SessionPool()
