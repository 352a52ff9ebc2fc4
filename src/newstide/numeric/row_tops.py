"""The largest values in each row of a wide sparse matrix."""

import numpy as np
from scipy import sparse

from newstide.numeric.arrays import Bools, Ints, Sparse
from newstide.numeric.kernels import kernel
from newstide.numeric.threads import blocks, thread_map


def top_of_rows(matrix: Sparse, count: int) -> Sparse:
    """Keep only each row's `count` largest positive values. Ties go to the earlier column."""
    matrix = matrix.tocsr()
    matrix.sort_indices()
    chosen = np.zeros(matrix.nnz, np.bool_)
    bits = matrix.data.view(f"i{matrix.data.itemsize}")  # positive floats sort as their bits do
    thread_map(
        lambda rows: _choose(matrix.indptr[rows.start : rows.stop + 1], bits, count, chosen),
        blocks(matrix.shape[0]),
    )
    places = np.flatnonzero(chosen)
    parts = matrix.data[places], matrix.indices[places], np.searchsorted(places, matrix.indptr)
    return sparse.csr_matrix(parts, shape=matrix.shape)


@kernel
def _choose(starts: Ints, bits: Ints, count: int, chosen: Bools) -> None:
    """Find each row's cut by bisection. Counting is vectorised, and so beats sorting."""
    for row in range(len(starts) - 1):
        first, last = np.uint64(starts[row]), np.uint64(starts[row + 1])
        low = high = cut = kept = 0  # `kept` values are above `high`, and too many above `low`
        for at in range(first, last):
            high = max(high, bits[at])
        while cut < high and kept < count:
            above = 0
            for at in range(first, last):
                above += bits[at] > cut
            if above > count:
                low = cut
            else:
                high, kept = cut, above
            cut = high - (high - low) // 2
        for at in range(first, last):
            is_tie = (bits[at] == high) & (high > 0) & (kept < count)
            chosen[at] = (bits[at] > high) | is_tie
            kept += is_tie
