"""Multithreaded products of tall matrices. Dense operands are padded (see `simd`)."""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from newstide.numeric.arrays import Floats, Ints, Sparse
from newstide.numeric.kernels import kernel
from newstide.numeric.simd import WIDEST, add_rows, padded_zeros
from newstide.numeric.threads import blocks, thread_map

_BAND = 32_768  # so that a band's indices fit in an int16
_PANEL = 64  # columns of the dense operand; wider panels leave the cache, even with AVX-512


class _Band(NamedTuple):
    """Some columns of a sparse matrix, in CSR form.

    A band refers to few enough rows of the dense operand for them to stay in cache, however large
    the corpus is.
    """

    columns: slice
    indptr: Ints
    indices: Ints
    data: Floats


Bands = list[_Band]


def transposed(X: Sparse) -> Bands:
    """Return the transpose of X, cut into bands for `sparse_dot`."""

    def band(rows: slice) -> _Band:
        part = X[rows].T.tocsr()
        return _Band(rows, part.indptr, part.indices.astype(np.int16), part.data)

    return thread_map(band, blocks(X.shape[0], _BAND))


def sparse_dot(
    X: Sparse | Bands, dense: Floats | Ints, out: Floats | None = None, first_row: int = 0
) -> Floats:
    """Return X @ dense, or as many of its rows from `first_row` on as `out` holds.

    It takes a panel of columns at a time, so that its operand stays in cache.
    """
    bands = X if isinstance(X, list) else [_Band(slice(0, None), X.indptr, X.indices, X.data)]
    product = padded_zeros(len(bands[0].indptr) - 1, dense.shape[1]) if out is None else out

    def multiply(band: _Band, panel: slice, rows: slice) -> None:
        starts = band.indptr[first_row + rows.start : first_row + rows.stop + 1]
        operands = starts, band.indices, band.data, dense[band.columns], product[rows]
        _multiply(*operands, panel.start, panel.stop, band.columns.start == 0)

    for band in bands:
        for panel in _panels(product.shape[1]):
            thread_map(partial(multiply, band, panel), blocks(len(product), 1024))
    return product


def _panels(width: int) -> list[slice]:
    """Cut the columns into panels. A narrow last one joins its neighbour, which saves a pass."""
    starts = range(0, max(width - (WIDEST - _PANEL), 1), _PANEL)
    return [slice(*ends) for ends in pairwise([*starts, width])]


@kernel
def add_combination(
    out: Floats, row: int, dense: Floats, indices: Ints, scales: Floats, start: int, stop: int
) -> None:
    """Add `scales @ dense[indices, start:stop]` to `out[row, start:stop]`."""
    for column in range(start, stop, WIDEST):
        add_rows(
            out,
            row,
            (column, min(column + WIDEST, stop)),
            dense,
            indices,
            scales,
            (0, len(indices)),
        )


@kernel
def _multiply(
    starts: Ints,
    indices: Ints,
    scales: Floats,
    dense: Floats | Ints,
    out: Floats,
    start: int,
    stop: int,
    from_zero: bool,
) -> None:
    for row in range(len(out)):
        for column in range(start, stop if from_zero else start):
            out[row, column] = 0
        add_rows(out, row, (start, stop), dense, indices, scales, (starts[row], starts[row + 1]))


def multiply_in_place(A: Floats, square: Floats) -> Floats:
    square = square.astype(np.float32)
    thread_map(lambda rows: np.copyto(A[rows], A[rows] @ square), blocks(len(A)))
    return A
