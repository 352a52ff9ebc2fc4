"""The largest values in each row of a wide sparse matrix."""

import numpy as np
from scipy import sparse

from newstide.numeric.arrays import Floats, Ints, Sparse
from newstide.numeric.kernels import kernel
from newstide.numeric.threads import blocks, thread_map


def top_of_rows(matrix: Sparse, count: int) -> Sparse:
    """Keep only each row's `count` largest positive values. Ties go to the earlier column."""
    matrix = matrix.tocsr()
    matrix.sort_indices()
    chosen = np.zeros(matrix.nnz, np.bool_)
    thread_map(
        lambda rows: _choose(matrix.indptr[rows.start : rows.stop + 1], matrix.data, count, chosen),
        blocks(matrix.shape[0]),
    )
    places = np.flatnonzero(chosen)
    parts = matrix.data[places], matrix.indices[places], np.searchsorted(places, matrix.indptr)
    return sparse.csr_matrix(parts, shape=matrix.shape)


@kernel
def _choose(starts: Ints, values: Floats, count: int, chosen: Floats) -> None:
    best = np.empty(count + 1, np.int64)
    for row in range(len(starts) - 1):
        held = 0
        for at in range(starts[row], starts[row + 1]):
            if values[at] > (0 if held < count else values[best[count - 1]]):
                place = held
                while place and values[best[place - 1]] < values[at]:
                    best[place] = best[place - 1]
                    place -= 1
                best[place] = at
                held = min(held + 1, count)
        for place in range(held):
            chosen[best[place]] = True
