"""What a host is: a program that is shown skills, runs a trial and gives a transcript in no host's own terms.

A host need not have a skill tool, warm processes or prices. It emits `SkillLoaded` however it loads a skill, may start
a process for each trial, and gets assumed prices by default.
"""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from skillgauge.hosts.prices import ASSUMED_PRICES, Prices
from skillgauge.settings.errors import CannotMeasure

if TYPE_CHECKING:  # offline commands ask a host only about its files, and load none of this
    import threading

    from skillgauge.catalog.target import Group, Target
    from skillgauge.hosts.cache import AnswerCache
    from skillgauge.hosts.listing import Listing
    from skillgauge.hosts.sessions import Conversation
    from skillgauge.hosts.spec import Arm, TrialSpec
    from skillgauge.records.outcome import Outcome, Unmeasured
    from skillgauge.records.scene import Scene, ToolAnswer
    from skillgauge.records.transcript import AnyEvent, Trial
    from skillgauge.settings.schemas import Json

Content = str | Sequence[Mapping[str, object]]
SCHEDULED = "SKILLGAUGE_SCHEDULED"  # `schedule run` sets this variable, and a host then waits longer for the network
NOT_THE_SHAPE = "the judge's reply was invalid: it was not a JSON object of the required shape"


class TooOld(CannotMeasure):
    """This version of the host cannot be measured with."""


@dataclass(frozen=True, kw_only=True)
class Identity:
    """Which program, model and login a run would use. `logged_in` does not say that the login works.

    `endpoint` tells one provider or gateway from another, and may hold a secret, which `endpoint_name` never does.
    `unsafe` says why a trial's tools could run without our leave, if they could. `commands` are the host's own.
    """

    binary: Path
    version: str
    model: str
    logged_in: bool
    effort: str = ""
    endpoint: str = ""
    endpoint_name: str = ""
    payer: str = ""
    unsafe: str | None = None
    commands: frozenset[str] = frozenset()


class Account(Protocol):
    """A model call's share of the cost cap. Each method raises `CallFailed` when the cap leaves no way to go on."""

    def answer_begins(self) -> None: ...

    def note_cost(self, added_usd: float, request_usd: float = 0.0, *, in_subagent: bool = False) -> None:
        """Hear of more spending, and of what one finished request cost."""

    def note_streaming(self, so_far_usd: float) -> None:
        """Hear what the output of an unfinished request has cost so far."""

    def note_requests(self, requests: int) -> None:
        """Hear how many requests are under way, or can start without our leave."""

    def may_request(self, requests: int, *, starts_subagent: bool = False) -> bool:
        """Tell whether there is room now for so many requests at once, and reserve it if there is."""

    def wait_for_room(self) -> None:
        """Wait until there is room for one request, and reserve it."""

    def check_cap(self, *, is_unasked: bool = False) -> None:
        """Make sure that a request under way may go on. `is_unasked` says that the host started it by itself."""


class Simulator(Protocol):
    """Plays a scene's user and its mocked servers. Each method may raise `CallFailed`."""

    def user(self, events: Sequence[AnyEvent], is_asked: bool) -> str | None:
        """Return the user's answer to the conversation so far, or None to end it."""

    def serve(self, server: str, tool: str, arguments: Json) -> ToolAnswer: ...


@dataclass(frozen=True, kw_only=True)
class CallContext:
    """What the scheduler gives a model call.

    `wait_turn` takes a key for the cacheable start of the request, and returns when the call may be sent, or says why
    it may not. `back_off` hears for how long a rate limit holds, and `note_overage` that a subscription pays for extra
    usage. A host that keeps processes warm starts one more, with its opening, only for every `trials_per_opening`.
    """

    account: Account
    stopping: threading.Event
    wait_turn: Callable[[str], Unmeasured | None]
    back_off: Callable[[float], None]
    note_overage: Callable[[], None]
    simulator: Simulator | None = None
    trials_per_opening: int = 0


@dataclass(frozen=True, kw_only=True)
class JudgeRequest:
    """A question with no tools, whose reply must fit a JSON Schema."""

    system: str
    content: Content
    schema: Json = field(default_factory=dict)


class JudgeApi(Protocol):
    """A provider's API, asked without the host. Each answer's data is the text of the reply."""

    def ask(self, request: JudgeRequest) -> Outcome[str]: ...

    def most_in_batch_usd(self, request: JudgeRequest) -> float: ...

    def submit(self, requests: Sequence[JudgeRequest]) -> Outcome[str]:
        """Start a batch. The data is its id."""

    def collect(self, batch_id: str, stopping: threading.Event) -> dict[int, Outcome[str]] | Unmeasured:
        """Wait for a batch, and return its outcomes by their place in it. There are none if the API has lost them."""


class Connection(ABC):
    """A host on one model, with the user's login and none of their skills, hooks or servers.

    Unless it `can_open`, no trial is given an opening exchange.
    """

    identity: Identity
    can_open: bool = True

    @property
    def prices(self) -> Prices:
        return ASSUMED_PRICES

    @abstractmethod
    def list_groups(
        self, groups: Sequence[Group], installed: Sequence[Group] | None = None, *, only_to_read: bool = False
    ) -> dict[Group, Listing]:
        """Mount each group, alone or among the `installed` ones, and show what the model is offered. It costs nothing.

        When it is `only_to_read`, no trial will run in the arms.
        """

    @abstractmethod
    def listing_of(self, group: Group, arm: Arm) -> Listing:
        """Show what the model is offered in a task's arm."""

    def listing_budget(self, arm: Arm) -> int | None:
        """Return how many characters the skill list may have, if that is known."""
        return None

    def why_unsupported(self, prompt: str, scene: Scene) -> str | None:
        """Name what a case needs and this host lacks, if anything. The case is then skipped."""
        return None

    @abstractmethod
    def run_trial(self, spec: TrialSpec, context: CallContext) -> Outcome[Trial]:
        """Run one trial in a `TrialFolder`. May raise `CallFailed`."""

    def ask(self, request: JudgeRequest, timeout_s: float, context: CallContext) -> Outcome[str]:
        raise CannotMeasure("this host cannot be the judge")

    def judge_api(self, timeout_s: float) -> JudgeApi | None:
        """Return the provider's API, if the user has a key for it."""
        return None

    def note_edit(self, name: str, description: str) -> None:
        """Hear that a mounted skill has a new description. Only a host that keeps processes warm needs to."""
        return

    def wait_for_network(self) -> None:
        return None


class Host(ABC):
    """An agent program on this machine.

    A `names_only` host lists skills without their descriptions, unless `show_descriptions` is set before `connect`.
    Its model cannot do without the tools that are `always_granted`. Unless it `runs_hooks`, --trust lets neither a
    skill's hooks nor its inline shell run.
    """

    title: str
    always_granted: tuple[str, ...] = ()
    runs_hooks: bool = True
    names_only: bool = False
    show_descriptions: bool = False

    @abstractmethod
    def find_binary(self) -> Path: ...

    @abstractmethod
    def connect(
        self, model: str | None, scratch: Path, answers: AnswerCache, timeout_s: float | None = None
    ) -> Connection:
        """Ask the program which model and login it would use. With no `model`, it is the user's own."""

    @abstractmethod
    def not_logged_in(self) -> Unmeasured: ...

    def limit_processes(self, jobs: int) -> None:
        """Hear how many calls may run at once."""
        return

    def close(self) -> None:
        """End every process. Calls that are under way then fail."""
        return

    def own_model(self) -> str | None:
        """Return the id or alias that the user has chosen, if any, without starting the program."""
        return None

    def environment(self) -> Mapping[str, str]:
        """Return the variables that the program would run with, those from its own settings included."""
        return os.environ

    def conversations_in(self, file: str, folder_names: Sequence[str]) -> Iterator[Conversation]:
        """Yield the conversations in a saved file that loaded a skill from a folder of one of these names."""
        return iter(())

    def installed_targets(self) -> Iterator[Target]:
        """Yield the user's own skills, and those of their plugins."""
        return iter(())

    def installed_groups(self) -> list[Group]:
        return [group for target in self.installed_targets() for group in target.groups]
