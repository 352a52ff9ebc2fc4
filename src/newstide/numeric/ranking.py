"""Pick values out of arrays and sparse matrices, without a kernel."""

import numpy as np

from newstide.numeric.arrays import Floats, Ints, Sparse


def top_positions(values: Floats, count: int) -> Ints:
    """Return the positions of the largest positive values, largest first. Ties keep their order."""
    positive = np.flatnonzero(values > 0)
    if len(positive) > count:
        positive = positive[values[positive] >= np.partition(values[positive], -count)[-count]]
    return positive[np.argsort(-values[positive], kind="stable")[:count]]


def top_of_columns(matrix: Floats, count: int) -> list[Ints]:
    """Return the `top_positions` of each column of a tall matrix, without transposing it."""
    # Among the maxima of blocks of rows, the count-th largest is a bar that few values pass.
    size = max(len(matrix) // (4 * count), 1)
    maxima = np.sort([matrix[at : at + size].max(0) for at in range(0, len(matrix), size)], axis=0)
    bar = maxima[-count:][0].clip(np.finfo(matrix.dtype).tiny)
    rows, columns = np.divmod(np.flatnonzero(matrix >= bar), matrix.shape[1])
    passed = (rows[columns == column] for column in range(matrix.shape[1]))
    return [own[top_positions(matrix[own, at], count)] for at, own in enumerate(passed)]


def column_of(matrix: Sparse, column: int) -> tuple[Ints, Floats]:
    """Return the row numbers and the values of one column of a CSC matrix."""
    span = slice(matrix.indptr[column], matrix.indptr[column + 1])
    return matrix.indices[span], matrix.data[span]
