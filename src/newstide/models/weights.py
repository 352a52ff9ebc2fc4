"""Texts' topic weights, by the same rule for every kind of model."""

import numpy as np
from scipy import sparse

from newstide.models.protocol import topic_model
from newstide.numeric.arrays import Floats, Sparse


class Weigher:
    """Gives texts their weights under fixed topics. `basis` is (terms, topics)."""

    def __init__(self, kind: str, basis: Floats) -> None:
        self._transform, self._k = topic_model(kind).transform(basis), basis.shape[1]

    def __call__(self, counts: Sparse, X: Sparse) -> tuple[Sparse, Floats]:
        """Each text's weights, which sum to 1 unless it has none, and its projections X H'.

        X is the TF-IDF of `counts`.
        """
        W, projections = self._transform(counts, X)
        sums = W.sum(1, keepdims=True)
        W /= np.where(sums > 0, sums, 1)
        return sparse.csr_matrix(W[:, : self._k]), projections[:, : self._k]
