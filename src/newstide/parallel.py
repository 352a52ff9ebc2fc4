"""Compiled kernels, and the threads that run them.

Kernels are serial and release the GIL; threads share out fixed blocks of the work. Results do
not depend on the number of cores, and BLAS never spins against a second pool of threads.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar, cast

import numba
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be regrouped, which lets them use vectors."""
    return cast(Function, numba.njit(cache=True, nogil=True, fastmath={"reassoc"})(function))


def thread_map(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`work` for each item, in order, on every core (or on NUMBA_NUM_THREADS of them)."""
    with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as pool:  # type: ignore[attr-defined]
        return list(pool.map(work, items))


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
