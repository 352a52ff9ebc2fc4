"""How near the NMF fit is to this machine's limits: python benchmarks/limits.py MATRIX.npz

`tfidf_nmf.py` leaves the reference matrix in its work folder.
"""

import argparse
import os
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy import sparse

from newstide.models.nmf import alternation
from newstide.models.nmf.factorise import factorise
from newstide.numeric.kernels import summing_kernel
from newstide.numeric.simd import padded_zeros
from newstide.numeric.threads import cores, serial_blas, thread_map

_STREAMS = 8  # one stream alone does not fill the path to memory


@summing_kernel
def _read(values: np.ndarray, times: int) -> float:
    total = np.float32(0)
    for _ in range(times):
        for at in range(values.shape[1]):
            for stream in range(_STREAMS):
                total += values[stream, at]
    return total


def _least_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def bytes_a_second(mib: float) -> float:
    """Reading this much, shared among the cores, over and over."""
    parts = [
        np.ones((_STREAMS, int(mib * 2**18 / _STREAMS / cores()) + 80), "f4")
        for _ in range(cores())
    ]
    times = int(4096 / mib)
    seconds = _least_seconds(lambda: thread_map(lambda part: _read(part, times), parts))
    return times * sum(part.nbytes for part in parts) / seconds


def operations_a_second() -> float:
    """BLAS's float32 matrix product, on every core."""
    squares = [np.ones((2, 2000, 2000), np.float32) for _ in range(cores())]
    with serial_blas():
        seconds = _least_seconds(lambda: thread_map(lambda A: np.matmul(A[0], A[0], A[1]), squares))
    return cores() * 2 * 2000**3 / seconds


def timed_iterations(X: sparse.csr_matrix, k: int) -> tuple[Counter[str], int]:
    """The time spent in each kind of work after the fit's first iteration, and how many follow."""
    spent: Counter[str] = Counter()

    def watched(name: str, work: Callable[..., object]) -> Callable[..., object]:
        def timed(*arguments: object) -> object:
            start = time.perf_counter()
            result = work(*arguments)
            spent[name] += time.perf_counter() - start
            return result

        return timed

    def forget_the_start(iteration: int, _: float) -> None:
        if iteration == 1:
            spent.clear()

    with (
        patch.object(alternation, "sparse_dot", watched("products", alternation.sparse_dot)),
        patch.object(alternation, "thread_map", watched("sweeps", alternation.thread_map)),
    ):
        fit = watched("fit", partial(factorise, on_iteration=forget_the_start))
        fitted = fit(X, k, np.random.default_rng(0))
    return spent, fitted.iterations - 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matrix", type=Path)
    parser.add_argument("--topics", type=int, default=200)
    options = parser.parse_args()
    X, k = sparse.load_npz(options.matrix), options.topics
    factorise(X[:200], 8, np.random.default_rng(0))  # loads the compiled kernels
    width = padded_zeros(1, k).shape[1]
    for count in sorted({1, cores()}):
        os.environ["NUMBA_NUM_THREADS"] = str(count)
        spent, iterations = timed_iterations(X, k)
        # Each non-zero reads a bfloat16 row, its column and its value, once for each factor.
        read = iterations * 2 * X.nnz * (2 * width + 8)
        # Each row of a factor costs 2 k^2 in the sweep, and k^2 in the symmetric Gram matrix.
        operations = iterations * sum(X.shape) * 3 * k * k
        print(f"{count} cores: fit {spent['fit']:.1f} s; of its last {iterations} iterations:")
        print(f"  products {spent['products']:.1f} s, {read / spent['products'] / 1e9:.0f} GB/s")
        print(f"  sweeps {spent['sweeps']:.1f} s, {operations / spent['sweeps'] / 1e9:.0f} GFLOP/s")
        print(
            f"  limits: {bytes_a_second(1024) / 1e9:.0f} GB/s from memory, "
            f"{bytes_a_second(12) / 1e9:.0f} GB/s from the shared cache, "
            f"{operations_a_second() / 1e9:.0f} GFLOP/s"
        )


if __name__ == "__main__":
    main()
