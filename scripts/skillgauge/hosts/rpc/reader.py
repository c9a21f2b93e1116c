"""What a host's messages add up to. Readers are pure, so that they can be tested on messages alone."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

from skillgauge.records.outcome import Unmeasured
from skillgauge.records.transcript import AnyEvent
from skillgauge.settings.schemas import Json


class Tokens(NamedTuple):
    """The tokens of one request, in the order of `TOKEN_KINDS`."""

    input: int
    output: int
    cache_read: int
    cache_write: int

    @classmethod
    def from_totals(cls, usage: Json, read_key: str, write_key: str) -> "Tokens":
        """Read a usage whose `inputTokens` include those from and for the cache."""
        all_input, output, read, write = (
            usage.get(key) or 0 for key in ("inputTokens", "outputTokens", read_key, write_key)
        )
        return cls(max(0, all_input - read - write), output, read, write)


class Reader(ABC):
    """An agent is None for the main conversation, and else the id of the call that started the subagent."""

    def __init__(self, model: str) -> None:
        self.model = model
        self.events: list[AnyEvent] = []
        self.requests: list[Tokens] = []
        self.tool_turns: dict[str | None, int] = {}  # how many of each agent's answers called a tool
        self.working: set[str | None] = set()  # the agents that have not finished their turn
        self.reply = ""
        self.failure: Unmeasured | None = None
        self.is_rate_limited = False
        self.instructions = ""  # what the host tells the model before the prompt, once it is about to send that
        self.request_bytes = 0

    @abstractmethod
    def note(self, message: Json) -> None: ...

    @property
    def is_between_steps(self) -> bool:
        """Tell whether all that the model's last answer chose is in `events`."""
        return True

    def note_tool_turn(self, agent: str | None) -> None:
        self.tool_turns[agent] = self.tool_turns.get(agent, 0) + 1


def text_of(content: object) -> str:
    """Return a text that is given whole or in parts."""
    parts = content if isinstance(content, list) else [{"text": content or ""}]
    return "\n".join(str(part.get("text", "")) for part in parts if isinstance(part, Mapping))
