"""Letting one trial fill the API's prompt cache before the others that would each pay to write it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_LONGEST_WAIT_S = 30


class Priming:
    def __init__(self) -> None:
        self._begun: dict[str, threading.Event] = {}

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
