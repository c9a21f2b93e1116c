"""Letting one trial fill the API's prompt cache before the others that would each pay to write it."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from skillgauge.records.outcome import Unmeasured

_LONGEST_WAIT_S = 30
_MOST_SPOILT = 3


class Priming:
    def __init__(self) -> None:
        self._begun: dict[str, threading.Event] = {}
        self._spoilt_openings: dict[str, list[Unmeasured]] = defaultdict(list)

    def note_opening(self, prefix_key: str, spoilt: Unmeasured | None) -> None:
        self._spoilt_openings[prefix_key] = [*self._spoilt_openings[prefix_key], spoilt] if spoilt else []

    def why_not_opened(self, prefix_key: str) -> Unmeasured | None:
        """After a few openings in a row that came to nothing, no more are paid for."""
        spoilt = self._spoilt_openings[prefix_key]
        return replace(spoilt[-1], cost_usd=0.0) if len(spoilt) >= _MOST_SPOILT else None

    @contextmanager
    def turn(self, prefix_key: str) -> Iterator[Callable[[], None]]:
        """Wait for the first trial with this prefix, and yield what a trial calls when its answer begins."""
        begun = self._begun.setdefault(prefix_key, own := threading.Event())
        if begun is not own:
            begun.wait(_LONGEST_WAIT_S)
        try:
            yield begun.set
        finally:
            begun.set()
