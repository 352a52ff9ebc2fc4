"""Texts' topic weights: a model's raw weights, less their traces, scaled to sum to 1.

Every model gives a text tiny weights on topics that it is not about. Summed over a corpus, those
traces would outweigh a narrow topic's own articles.
"""

import numpy as np
from scipy import sparse

from newstide.models.protocol import topic_model
from newstide.numeric.arrays import Floats, Sparse

_TRACE, _TRACE_OF_LARGEST = 0.025, 0.15


class Weigher:
    """Gives texts their weights under fixed topics. `basis` is (terms, topics)."""

    def __init__(self, kind: str, basis: Floats) -> None:
        self._model = topic_model(kind)
        self._transform, self._k = self._model.transform(basis), basis.shape[1]

    def __call__(self, counts: Sparse, X: Sparse) -> tuple[Sparse, Floats]:
        """Each text's weights, which sum to 1 unless it has none, and its projections X H'.

        X is the TF-IDF of `counts`.
        """
        raw, projections = self._transform(counts, X)
        W = self._model.without_traces(raw[:, : self._k])
        sums = W.sum(1, keepdims=True)
        W /= np.where(sums > 0, sums, 1)
        return sparse.csr_matrix(W), projections[:, : self._k]


def trace_level(values: Floats) -> Floats:
    """For each row of a unit vector's coefficients or cosines, the size up to which one is a trace.

    The level is lower for a text that fits all topics weakly, so that it keeps its best ones.
    """
    level: Floats = np.minimum(_TRACE, _TRACE_OF_LARGEST * values.max(1, keepdims=True))
    return level
