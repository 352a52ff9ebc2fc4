"""The threads that run kernels.

Kernels are serial and release the GIL; threads share out fixed blocks of the work. Results do
not depend on the number of cores, and BLAS never spins against a second pool of threads.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

import polars as pl
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

# Whether kernels run as plain Python. A pool's threads take it from the one that starts them.
INTERPRETING = ContextVar("interpreting", default=False)


def cores() -> int:
    """Return how many threads to use: NUMBA_NUM_THREADS, or else the cores that are available."""
    return int(os.environ.get("NUMBA_NUM_THREADS") or pl.thread_pool_size())


def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores(), initializer=INTERPRETING.set, initargs=(INTERPRETING.get(),))


def thread_map(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    on_done: Callable[[int], None] = lambda count: None,
) -> list[Result]:
    """Call `work` on each item in a pool of threads, and return the results in order."""
    results = []
    with _pool() as pool:
        for result in pool.map(work, items):
            results.append(result)
            on_done(len(results))
    return results


def streamed_map(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `thread_map`, but only a few items are taken ahead of the results that have been used."""
    pending: deque[Future[Result]] = deque()
    with _pool() as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > cores() + 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def blocks(length: int, size: int = 2048) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


@cache
def _libraries() -> Any:
    return ThreadpoolController()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread, for code that calls it from `thread_map`."""
    with _libraries().limit(limits=1, user_api="blas"):
        yield
