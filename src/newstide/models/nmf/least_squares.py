"""Texts under fixed NMF topics: their non-negative least-squares weights, and the error left."""

from functools import cached_property

import numpy as np

from newstide.models.nmf.alternation import squared_norm
from newstide.numeric.arrays import Floats, Sparse
from newstide.numeric.gram import gram
from newstide.numeric.nnls import coefficients
from newstide.numeric.simd import padded
from newstide.numeric.threads import serial_blas


class LeastSquares:
    def __init__(self, basis: Floats) -> None:
        self._basis = basis
        with serial_blas():
            self._gram = gram(basis)

    @cached_property
    def _padded(self) -> Floats:
        return padded(self._basis)

    def __call__(self, X: Sparse) -> tuple[Floats, Floats]:
        if 0 < X.nnz < len(self._basis) / 10:  # for a short text, copy only its terms' rows
            used = np.unique(X.indices)
            W, projections, _ = coefficients(X[:, used], padded(self._basis[used]), self._gram)
        else:
            W, projections, _ = coefficients(X, self._padded, self._gram)
        return W, projections


def relative_error(X: Sparse, H: Floats) -> float:
    """Return |X - W H| / |X| for the best non-negative W."""
    *_, gain = coefficients(X, padded(H.T))
    return float(np.sqrt(max(1 - gain / (squared_norm(X) or 1), 0)))
