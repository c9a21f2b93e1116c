"""Spreading work that holds the interpreter lock over the machine's cores."""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import BinaryIO, TypeVar

_MOST_PROCESSES = 8
_LEAST_ITEMS_EACH = 150  # about 0.1 s of linting; a fork and the return of its results take a tenth of that

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_on_cores(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Return `work` of each item, in order. `work` must have no side effects, and its results must pickle.

    Forked children share the parsed skills at no cost, and end by themselves if the parent is killed. Forking is safe
    only on Linux and with no other thread, so elsewhere this is a plain loop.
    """
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    count = min(len(os.sched_getaffinity(0)), _MOST_PROCESSES, len(items) // _LEAST_ITEMS_EACH) if can_fork else 1
    if count < 2:
        return [work(item) for item in items]
    import pickle

    shares = [items[at::count] for at in range(count)]
    with ExitStack() as cleanup:
        pipes: list[BinaryIO] = []
        for share in shares[1:]:
            reading, writing = os.pipe()
            pipes.append(open(reading, "rb"))  # noqa: SIM115 - closed by `cleanup`, before the wait for its child
            with open(writing, "wb") as outlet:
                if not (child := os.fork()):
                    try:
                        for pipe in pipes:
                            pipe.close()
                        pickle.dump([work(item) for item in share], outlet)
                        outlet.flush()
                    finally:
                        os._exit(0)
            cleanup.callback(os.waitpid, child, 0)
            cleanup.enter_context(pipes[-1])
        done = [[work(item) for item in shares[0]]]
        for share, pipe in zip(shares[1:], pipes, strict=True):
            try:
                done.append(pickle.load(pipe))
            except (EOFError, pickle.UnpicklingError):  # the child died, so its error is raised here
                done.append([work(item) for item in share])
    return [done[at % count][at // count] for at in range(len(items))]
