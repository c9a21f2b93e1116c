"""Regular expressions that are compiled on first use. Compiling them all costs more than checking a few skills."""

import re
from typing import cast


class _LazyPattern:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> object:
        found = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, found)
        return found


def regex(source: str, flags: int = 0) -> re.Pattern[str]:
    """Return an object with the methods of `re.compile(source, flags)`."""
    return cast("re.Pattern[str]", _LazyPattern(source, flags))
