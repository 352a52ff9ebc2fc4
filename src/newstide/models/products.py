"""Products of tall matrices, on every core. Dense operands are padded (see `simd`)."""

from functools import partial

import numpy as np

from newstide.arrays import Floats, Ints, Sparse
from newstide.models.simd import WIDEST, add_rows, padded_zeros
from newstide.parallel import blocks, kernel, thread_map


def sparse_dot(X: Sparse, dense: Floats | Ints, out: Floats | None = None) -> Floats:
    """X @ dense, a panel of columns at a time, so that the rows in use stay in cache."""
    product = padded_zeros(X.shape[0], dense.shape[1]) if out is None else out

    def multiply(columns: slice, rows: slice) -> None:
        starts = X.indptr[rows.start : rows.stop + 1]
        _multiply(starts, X.indices, X.data, dense, product[rows], columns.start, columns.stop)

    for columns in blocks(product.shape[1], WIDEST):
        thread_map(partial(multiply, columns), blocks(X.shape[0], 1024))
    return product


@kernel
def add_combination(
    out: Floats, row: int, dense: Floats, picks: Ints, scales: Floats, start: int, stop: int
) -> None:
    """out[row, start:stop] += scales @ dense[picks, start:stop]"""
    for column in range(start, stop, WIDEST):
        add_rows(
            out, row, (column, min(column + WIDEST, stop)), dense, picks, scales, (0, len(picks))
        )


@kernel
def _multiply(
    starts: Ints,
    picks: Ints,
    scales: Floats,
    dense: Floats | Ints,
    out: Floats,
    start: int,
    stop: int,
) -> None:
    for row in range(len(out)):
        for column in range(start, stop):
            out[row, column] = 0
        add_rows(out, row, (start, stop), dense, picks, scales, (starts[row], starts[row + 1]))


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
