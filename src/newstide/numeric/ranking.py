"""Pick values out of arrays and sparse matrices, without a kernel."""

import numpy as np

from newstide.numeric.arrays import Floats, Ints, Sparse


def top_positions(values: Floats, count: int) -> Ints:
    """Return the positions of the largest positive values, largest first. Ties keep their order."""
    positive = np.flatnonzero(values > 0)
    if len(positive) > count:
        positive = positive[values[positive] >= np.partition(values[positive], -count)[-count]]
    return positive[np.argsort(-values[positive], kind="stable")[:count]]


def column_of(matrix: Sparse, column: int) -> tuple[Ints, Floats]:
    """Return the row numbers and the values of one column of a CSC matrix."""
    span = slice(matrix.indptr[column], matrix.indptr[column + 1])
    return matrix.indices[span], matrix.data[span]
