"""Progress on standard error: a bar in a terminal, and an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_LINE_EVERY_S = 10.0

Advance = Callable[[str], None]


@contextmanager
def progress(label: str, total: int, *, silent: bool) -> Iterator[Advance]:
    """Yield a function to call, with a short status, as each of `total` items ends."""
    if silent or not total:
        yield lambda status: None
    elif sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

        columns = (TextColumn(label), BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}"))
        with Progress(*columns, TimeElapsedColumn(), console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("", total=total)
            yield lambda status: bar.update(task, advance=1, description=status)
    else:
        done, last_line = 0, time.monotonic()

        def advance(status: str) -> None:
            nonlocal done, last_line
            done += 1
            if done == total or time.monotonic() - last_line > _LINE_EVERY_S:
                last_line = time.monotonic()
                print(f"{label}: {done}/{total}, {status}", file=sys.stderr, flush=True)

        yield advance
