"""Matrices of (articles, topics): merging columns, and ranking within rows.

Loading Numba would take longer than any of this does, and `newstide build` waits for it.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from newstide.models.weights import trace_level
from newstide.numeric.arrays import Floats, Ints, Sparse

_CELLS_AT_ONCE = 1 << 18


def merger(targets: Sequence[int]) -> tuple[Sparse, Ints]:
    """The matrix that sums each topic into its target, and the topics that remain."""
    remaining, column = np.unique(targets, return_inverse=True)
    ones = np.ones(len(targets), np.float32)
    return sparse.csr_matrix((ones, (np.arange(len(targets)), column))), remaining


def merged(matrix: Sparse, merge: Sparse) -> Sparse:
    """Sum the columns as a matrix from `merger` says. With no merges, this is `matrix` itself."""
    product = matrix if merge.shape[0] == merge.shape[1] else matrix @ merge
    product.sort_indices()
    return product


def heaviest(matrix: Sparse | Floats, count: int, merge: Sparse | None = None) -> Sparse:
    """Only each row's `count` largest positive values; ties go to the earlier column.

    With `merge`, the columns are first summed as it says.
    """
    articles, topics = matrix.shape[0], (matrix if merge is None else merge).shape[1]
    summed = None if merge is None else merge.toarray()
    if summed is not None and np.array_equal(summed, np.diag(summed.diagonal())):
        summed = summed.diagonal()  # with no merges, it only drops columns
    columns = np.zeros((articles, count), np.int32)
    values = np.zeros((articles, count), matrix.dtype)
    for start in range(0, articles, step := max(1, _CELLS_AT_ONCE // topics)):
        rows = slice(start, start + step)
        block = matrix[rows].copy() if isinstance(matrix, np.ndarray) else matrix[rows].toarray()
        if summed is not None:
            block = block * summed if summed.ndim == 1 else block @ summed
        each = np.arange(len(block))
        for rank in range(count):
            columns[rows, rank] = top = block.argmax(1)
            values[rows, rank] = np.maximum(block[each, top], 0)
            block[each, top] = 0
    parts = values.ravel(), columns.ravel(), np.arange(articles + 1) * count
    result = sparse.csr_matrix(parts, (articles, topics))
    result.eliminate_zeros()
    result.sort_indices()
    return result


def top_three(matrix: Sparse) -> Sparse:
    """One where a topic is among an article's three highest."""
    return heaviest(matrix.tocsr(), 3).sign()


def top_three_projections(projections: Floats, merge: Sparse) -> Sparse:
    """One where a topic that `merge` keeps is among an article's three nearest by cosine.

    This is the original study's measure, except that a mere trace of a topic does not count.
    """
    nearest = heaviest(projections, 3, merge)
    levels = np.repeat(trace_level(projections).ravel(), np.diff(nearest.indptr))
    nearest.data = (nearest.data > levels).astype(nearest.dtype)
    nearest.eliminate_zeros()
    return nearest
