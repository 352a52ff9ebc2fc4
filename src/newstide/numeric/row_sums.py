"""Sums over groups of a sparse matrix's rows, without the copies that SciPy would make."""

import numpy as np
from scipy import sparse

from newstide.numeric.arrays import Floats, Ints, Sparse
from newstide.numeric.kernels import kernel

_KERNEL_FROM = 1 << 22  # values; for fewer, loading the kernel takes longer than it saves


def row_sums(matrix: Sparse, rows: Ints, groups: Ints, count: int, power: int = 1) -> Floats:
    """Add each of `rows`, raised to `power`, to its own of `groups`. Returns (count, columns)."""
    matrix = matrix.tocsr()
    if matrix.nnz < _KERNEL_FROM:
        pairs = np.arange(len(rows))
        members = sparse.csr_matrix((np.ones(len(rows)), (groups, pairs)), (count, len(rows)))
        terms = matrix[rows] if power == 1 else matrix[rows].power(power)
        sums: Floats = (members @ terms).toarray()
        return sums
    sums = np.zeros((count, matrix.shape[1]))
    rows, groups = np.array(rows, np.int32), np.array(groups, np.int32)
    _add_rows(matrix.indptr, matrix.indices, matrix.data, rows, groups, power, sums)
    return sums


@kernel
def _add_rows(
    starts: Ints, columns: Ints, values: Floats, rows: Ints, groups: Ints, power: int, sums: Floats
) -> None:
    for pair in range(len(rows)):
        row, group = rows[pair], np.uint32(groups[pair])
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            term = value = values[at]
            for _ in range(1, power):
                term *= value
            sums[group, np.uint32(columns[at])] += term
