"""Reading a row back. A damaged one is reported with its remedy, and is never used or silently skipped."""

import json
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from sqlite3 import Row
from typing import Any

from skillgauge.settings.errors import BadInput
from skillgauge.store.database import Store

DAMAGE = (ValueError, TypeError, LookupError, RecursionError)


@contextmanager
def reading(store: Store, table: str, row_id: int) -> Iterator[None]:
    """Turn any fault in a row's data into an error that names the row and says how to delete it."""
    try:
        yield
    except DAMAGE as error:
        delete = f'sqlite3 {shlex.quote(str(store.file))} "DELETE FROM {table} WHERE rowid = {row_id}"'
        raise BadInput(
            f"{store.file}: row {row_id} of {table} is damaged ({' '.join(str(error)[:120].split())}). "
            f"Delete it with `{delete}` and measure again, or move the file away to start afresh"
        ) from error


def checked(value: object, kind: object) -> Any:
    """Return a value if it has a type's shape. Keys that a later release added are kept."""
    import msgspec

    try:
        msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise ValueError(error) from error
    return value


def data_of(store: Store, table: str, row: Row, kind: object) -> Any:
    with reading(store, table, row["id"]):
        return checked(json.loads(row["data"]), kind)
