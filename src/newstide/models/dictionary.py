"""Steps that several kinds of model share, where texts X are near weights W times topics."""

import numpy as np

from newstide.numeric.arrays import Floats, Sparse
from newstide.numeric.threads import blocks, thread_map


def update_topics(topics: Floats, WW: Floats, WX: Floats, non_negative: bool) -> None:
    """Give each topic in turn the unit vector that minimises |X - W topics|, in place.

    This is block coordinate descent (Mairal et al., 2010). `WW` is W'W and `WX` is W'X. A topic
    that no text uses stays as it is.
    """
    for j, topic in enumerate(topics):
        target = WX[j] - WW[j] @ topics + WW[j, j] * topic
        if non_negative:
            target = np.maximum(target, 0)
        if WW[j, j] > 0 and (length := np.linalg.norm(target)) > 0:
            topic[:] = target / length


def product_at_cells(X: Sparse, W: Floats, basis: Floats) -> Floats:
    """Return W basis' only at the cells that X has, in the order of `X.data`."""
    rows = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))

    def of_block(cells: slice) -> Floats:
        products: Floats = np.einsum("ij,ij->i", W[rows[cells]], basis[X.indices[cells]])
        return products

    return np.concatenate(thread_map(of_block, blocks(X.nnz)))
