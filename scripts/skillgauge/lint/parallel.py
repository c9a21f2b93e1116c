"""Spreading work that holds the interpreter lock over the machine's cores."""

import gc
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import BinaryIO, TypeVar

_MOST_PROCESSES = 8
_LEAST_ITEMS_EACH = 150  # about 0.1 s of linting; a fork and the return of its results take a tenth of that
_SHARES = 256  # so that one byte names a share

WorkItem = TypeVar("WorkItem")
WorkResult = TypeVar("WorkResult")


@contextmanager
def map_on_cores(
    work: Callable[[WorkItem], WorkResult], items: Sequence[WorkItem]
) -> Iterator[Callable[[], list[WorkResult]]]:
    """Start `work` on the other cores, and give a function that joins in and returns each item's result, in order.

    `work` must have no side effects, and its results must pickle. Forked children share the parsed skills at no cost,
    and end by themselves if the parent is killed. Forking is safe only on Linux and with no other thread, so
    elsewhere this is a plain loop.
    """
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    count = min(len(os.sched_getaffinity(0)), _MOST_PROCESSES, len(items) // _LEAST_ITEMS_EACH) if can_fork else 1
    if count < 2:
        yield lambda: [work(item) for item in items]
        return
    import pickle

    def take_shares() -> dict[int, WorkResult]:
        shares = (byte[0] for byte in iter(lambda: os.read(queue, 1), b""))
        return {index: work(items[index]) for share in shares for index in range(share, len(items), _SHARES)}

    def results() -> list[WorkResult]:
        done = take_shares()
        for pipe in pipes:
            with suppress(EOFError, pickle.UnpicklingError):  # the child died, so its work is done again below
                done |= pickle.load(pipe)
        return [done[index] if index in done else work(item) for index, item in enumerate(items)]

    with ExitStack() as cleanup:
        queue, filling = os.pipe()
        cleanup.callback(os.close, queue)
        os.write(filling, bytes(range(_SHARES)))
        os.close(filling)
        gc.freeze()  # a collection writes to every object, which would copy each page that the processes share
        pipes: list[BinaryIO] = []
        for _ in range(count - 1):
            reading, writing = os.pipe()
            pipes.append(open(reading, "rb"))  # noqa: SIM115 - closed by `cleanup`, before the wait for its child
            with open(writing, "wb") as outlet:
                if not (child := os.fork()):
                    try:
                        for pipe in pipes:
                            pipe.close()
                        pickle.dump(take_shares(), outlet)
                        outlet.flush()
                    finally:
                        os._exit(0)
            cleanup.callback(os.waitpid, child, 0)
            cleanup.enter_context(pipes[-1])
        cleanup.callback(os.read, queue, _SHARES)  # after an interruption, leave the children nothing more to do
        yield results
