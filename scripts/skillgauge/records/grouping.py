"""Sorting rows into groups."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import TypeVar

Row = TypeVar("Row")
Key = TypeVar("Key")


def grouped(rows: Iterable[Row], key: Callable[[Row], Key]) -> dict[Key, list[Row]]:
    """Return the rows by their key, in the order given. Unlike `itertools.groupby`, this needs no sorting first."""
    groups: dict[Key, list[Row]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


def most_common(reasons: Iterable[str | None]) -> str | None:
    """Return the reason that is given most often, or None if none is given."""
    return next((reason for reason, _ in Counter(filter(None, reasons)).most_common(1)), None)
