"""The options that every command that calls a model shares."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, TypeVar

from skillgauge.hosts import HOSTS, host_named
from skillgauge.text.host_names import CLAUDE

if TYPE_CHECKING:
    from skillgauge.catalog.skill import Skill
    from skillgauge.records.common import MeasuredWith
    from skillgauge.records.scene import Project

Item = TypeVar("Item")


@dataclass(frozen=True, kw_only=True)
class Fit:
    """The skills in the order to measure them. A run that leaves out an `urgent` one does not pass."""

    order: "tuple[Skill, ...]" = ()
    urgent: "frozenset[Skill]" = frozenset()


@dataclass(frozen=True, kw_only=True)
class JudgeOptions:
    """`model` is one of Claude Code's, by default the run's if it is one. `batch` goes with the "api" back end."""

    backend: Literal["claude", "api"] = "claude"
    batch: bool = False
    model: str | None = None


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """The flags that say how a run is made.

    With no `jobs`, the scheduler finds its own pace. `timeout_s` replaces each kind of call's own limit. An
    `unattended` run prints no progress and never asks. No trial is reused from a run before `reuse_since_run`.
    `project` and `user` go to the cases that have none. With `strict`, a run passes only if nothing that was asked for
    is left out. `case_patterns` and `only_failed` pick some of the cases. `first_prompt_because` says why `mid_session`
    is off although it was asked for. One of `models` may be on another `host`, as "HOST:MODEL", or as "HOST:" for that
    host's own model.
    """

    host: str = CLAUDE
    show_descriptions: bool = False
    model: str | None = None
    models: tuple[str, ...] = ()
    jobs: int | None = None
    timeout_s: float | None = None
    max_cost_usd: float = 5.0
    fresh: bool = False
    dry_run: bool = False
    unattended: bool = False
    time_limit_s: float | None = None
    reuse_since_run: int = 0
    shard: "Shard | None" = None
    project: "Project | None" = None
    user: str = ""
    trust: bool = False
    no_sandbox: bool = False
    mid_session: bool = False
    first_prompt_because: str = ""
    fit: Fit | None = None
    strict: bool = False
    case_patterns: tuple[str, ...] = ()
    only_failed: bool = False
    judging: JudgeOptions = field(default_factory=JudgeOptions)

    @property
    def picks_cases(self) -> bool:
        return bool(self.case_patterns) or self.only_failed

    @property
    def setups(self) -> "list[RunOptions]":
        """The options for each host and model, one at a time."""
        named = map(split_host, self.models)
        return [replace(self, host=host or self.host, model=model or None, models=()) for host, model in named] or [
            self
        ]

    @property
    def hosts(self) -> list[str]:
        return list(dict.fromkeys(setup.host for setup in self.setups))

    @property
    def scope(self) -> str:
        """What keeps trials and evidence apart from another host's, and from those with another kind of list."""
        if self.host == CLAUDE:
            return ""
        return (
            f"{self.host} with descriptions"
            if self.show_descriptions and host_named(self.host).names_only
            else self.host
        )

    def measured_with(self, model: str | None, version: str | None) -> "MeasuredWith":
        setup: MeasuredWith = {"model": model, "cli_version": version, "host": self.host}
        return {**setup, "names_only": not self.show_descriptions} if host_named(self.host).names_only else setup

    def at_first_prompt(self, because: str) -> "RunOptions":
        return replace(self, mid_session=False, first_prompt_because=because)

    def share_of(self, items: Sequence[Item]) -> list[Item]:
        """Return the items of this shard, or all of them where the run is not sharded."""
        return list(self.shard.of(items) if self.shard else items)


def split_host(name: str) -> tuple[str | None, str]:
    """Split "HOST:MODEL". A model's own id may hold a colon too, as on Bedrock."""
    host, colon, model = name.partition(":")
    return (host, model) if colon and host in HOSTS else (None, name)


@dataclass(frozen=True)
class Shard:
    """Part `index` of `count`, counted from 1."""

    index: int
    count: int

    def of(self, items: Sequence[Item]) -> Sequence[Item]:
        """Return this shard's stretch of items that every shard has in the same order."""
        return items[len(items) * (self.index - 1) // self.count : len(items) * self.index // self.count]
