"""Products of tall matrices, on every core. Dense operands are padded (see `simd`)."""

from functools import partial

import numpy as np

from newstide.arrays import Floats, Ints, Sparse
from newstide.models.simd import LANES, add_rows, padded_zeros
from newstide.parallel import blocks, kernel, thread_map

PANEL = 4 * LANES


def sparse_dot(X: Sparse, dense: Floats, out: Floats | None = None) -> Floats:
    """X @ dense, a panel of columns at a time, so that the rows in use stay in cache."""
    product = padded_zeros(X.shape[0], dense.shape[1]) if out is None else out

    def multiply(columns: slice, rows: slice) -> None:
        starts = X.indptr[rows.start : rows.stop + 1]
        _multiply(starts, X.indices, X.data, dense, product[rows], columns.start, columns.stop)

    for columns in blocks(dense.shape[1], PANEL):
        thread_map(partial(multiply, columns), blocks(X.shape[0]))
    return product


@kernel
def add_combination(
    out: Floats, row: int, dense: Floats, picks: Ints, scales: Floats, start: int, stop: int
) -> None:
    """out[row, start:stop] += scales @ dense[picks, start:stop]"""
    while start + PANEL <= stop:
        add_rows(PANEL, out, row, start, dense, picks, scales)
        start += PANEL
    while start < stop:
        add_rows(LANES, out, row, start, dense, picks, scales)
        start += LANES


@kernel
def _multiply(
    starts: Ints, picks: Ints, scales: Floats, dense: Floats, out: Floats, start: int, stop: int
) -> None:
    for row in range(len(out)):
        for column in range(start, stop):
            out[row, column] = 0
        first, last = starts[row], starts[row + 1]
        add_combination(out, row, dense, picks[first:last], scales[first:last], start, stop)


def gram(A: Floats) -> Floats:
    """A.T @ A, summed in float64."""
    total = np.zeros((A.shape[1], A.shape[1]))
    for part in thread_map(lambda rows: A[rows].T @ A[rows], blocks(len(A), 8192)):
        total += part
    return total


def multiply_in_place(A: Floats, square: Floats) -> Floats:
    square = square.astype(np.float32)
    thread_map(lambda rows: np.copyto(A[rows], A[rows] @ square), blocks(len(A)))
    return A
