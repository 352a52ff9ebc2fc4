"""Weigh term counts."""

import numpy as np

from newstide.numeric.arrays import Floats, Ints, Sparse
from newstide.numeric.kernels import kernel
from newstide.numeric.threads import blocks, thread_map


def tfidf(counts: Sparse, idf: Floats, sublinear: bool = True, unit_rows: bool = True) -> Sparse:
    """Return (1 + log count) * idf, with rows of unit length. It shares the indices of `counts`."""
    values = np.log(counts.data) + np.float32(1) if sublinear else counts.data.copy()
    thread_map(
        lambda rows: _scale(
            counts.indptr[rows.start : rows.stop + 1], counts.indices, values, idf, unit_rows
        ),
        blocks(counts.shape[0]),
    )
    return type(counts)((values, counts.indices, counts.indptr), shape=counts.shape)


@kernel
def _scale(starts: Ints, columns: Ints, values: Floats, idf: Floats, unit_rows: bool) -> None:
    for row in range(len(starts) - 1):
        squares = 0.0
        for at in range(starts[row], starts[row + 1]):
            values[at] *= idf[columns[at]]
            squares += values[at] * values[at]
        if unit_rows:
            factor = 1 / np.sqrt(squares)
            for at in range(starts[row], starts[row + 1]):
                values[at] *= factor
