"""Progress on standard error: a bar in a terminal, and an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_LINE_EVERY_S = 10.0

Advance = Callable[[int, str], None]


@contextmanager
def progress(label: str, *, silent: bool) -> Iterator[Advance]:
    """Yield a function to call as each item ends, with the number that are left and a short status."""
    done, last_line = 0, time.monotonic()

    def log(left: int, status: str) -> None:
        nonlocal done, last_line
        done += 1
        if not left or time.monotonic() - last_line > _LINE_EVERY_S:
            last_line = time.monotonic()
            print(f"{label}: {done}/{done + left}, {status}", file=sys.stderr, flush=True)

    if silent or not sys.stderr.isatty():
        yield (lambda left, status: None) if silent else log
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (TextColumn(label), BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}"))
    with Progress(*columns, TimeElapsedColumn(), console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda left, status: bar.update(
            task, advance=1, total=bar.tasks[0].completed + 1 + left, description=status
        )
