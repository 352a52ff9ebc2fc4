"""More NMF topics for what the fixed ones leave unexplained."""

import numpy as np

from newstide.models.dictionary import product_at_cells
from newstide.models.nmf.factorise import factorise
from newstide.models.nmf.least_squares import relative_error
from newstide.models.protocol import FittedTopics
from newstide.numeric.arrays import Floats, Sparse
from newstide.numeric.nnls import coefficients
from newstide.numeric.simd import padded


def extend(X: Sparse, H: Floats, more: int, rng: np.random.Generator) -> FittedTopics:
    """Return H, and after it the topics of an NMF of the part of X that exceeds W H."""
    added = factorise(_excess(X, H), more, rng)
    both = np.vstack([H, added.H])
    return FittedTopics(both, relative_error(X, both), added.iterations)


def _excess(X: Sparse, H: Floats) -> Sparse:
    """Return max(X - W H, 0), which is zero wherever X is, so W H is needed only at X's cells."""
    basis, left = padded(H.T), X.copy()
    W, *_ = coefficients(X, basis)
    left.data -= product_at_cells(X, W, basis)
    return left.maximum(0)
