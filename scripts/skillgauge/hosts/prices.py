"""List prices. They are asked of the installed CLI (see `capture`), so that no table here goes out of date."""

from collections.abc import Mapping
from dataclasses import dataclass

TOKEN_KINDS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
BATCH_PRICE_SHARE = 0.5


@dataclass(frozen=True)
class Prices:
    """US dollars for one token of each of `TOKEN_KINDS`. They are assumed where Claude Code does not know the model."""

    per_token: tuple[float, ...]
    is_assumed: bool = False

    def of(self, usage: Mapping[str, object]) -> float:
        """Return the cost of an API `usage` object."""
        counts = (usage.get(kind) for kind in TOKEN_KINDS)
        return sum(count * price for count, price in zip(counts, self.per_token, strict=True) if isinstance(count, int))

    def for_an_hour(self) -> "Prices":
        """Return the prices with the one-hour cache, where a write costs twice the input price."""
        return Prices((*self.per_token[:3], 2 * self.per_token[0]))

    def estimate(self, *, new: float, cached: float = 0, output: float) -> float:
        """Return the cost of a request whose `new` tokens are written to the prompt cache."""
        _, per_output, per_read, per_write = self.per_token
        return new * per_write + cached * per_read + output * per_output


# For a CLI that reports no prices. Dear on purpose: the cap then stops a run early and not late.
ASSUMED_PRICES = Prices((5e-6, 25e-6, 0.5e-6, 6.25e-6), is_assumed=True)
