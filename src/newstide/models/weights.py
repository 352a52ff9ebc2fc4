"""Texts' topic weights: a model's raw weights, less their traces, scaled to sum to 1.

Every model gives a text tiny weights on topics that it is not about. Summed over a corpus, those
traces would outweigh a narrow topic's own articles.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from newstide.models.protocol import topic_model
from newstide.numeric.arrays import Floats, Sparse

_TRACE, _TRACE_OF_LARGEST = 0.025, 0.15
_LEAST_WORDS, _LEAST_SHARE, _RANKED = 0.5, 0.02, 3


class Weigher:
    """Gives texts their weights under fixed topics. `basis` is (terms, topics)."""

    def __init__(self, kind: str, basis: Floats) -> None:
        self._transform, self._k = topic_model(kind).transform(basis), basis.shape[1]
        self._without_traces = _WITHOUT_TRACES[kind]

    def __call__(self, counts: Sparse, X: Sparse) -> tuple[Sparse, Floats]:
        """Each text's weights, which sum to 1 unless it has none, and its projections X H'.

        X is the TF-IDF of `counts`.
        """
        raw, projections = self._transform(counts, X)
        W = self._without_traces(raw[:, : self._k])
        sums = W.sum(1, keepdims=True)
        W /= np.where(sums > 0, sums, 1)
        return sparse.csr_matrix(W), projections[:, : self._k]


def trace_level(values: Floats) -> Floats:
    """For each row of a unit vector's coefficients or cosines, the size up to which one is a trace.

    The level is lower for a text that fits all topics weakly, so that it keeps its best ones.
    """
    level: Floats = np.minimum(_TRACE, _TRACE_OF_LARGEST * values.max(1, keepdims=True))
    return level


def _shrink_coefficients(W: Floats) -> Floats:
    """Soft thresholding: a weight just above the trace level counts for nearly nothing too."""
    shrunk: Floats = np.maximum(W - trace_level(W), 0)
    return shrunk


def _drop_small_counts(W: Floats) -> Floats:
    """Keep the topics that account for enough words. W is LDA's word counts plus its prior, 1/k.

    The second and third topics need only half a word, so nearly every long text has three.
    """
    k = W.shape[1]
    ordered = np.sort(W, 1)
    first, third = ordered[:, [-1]], ordered[:, [-min(k, _RANKED)]]
    least = np.minimum(third, _LEAST_SHARE * W.sum(1, keepdims=True))
    least = np.minimum(first, np.maximum(least, _LEAST_WORDS + 1 / k))
    return np.where(least <= W, W, 0)


_WITHOUT_TRACES: dict[str, Callable[[Floats], Floats]] = {
    "nmf": _shrink_coefficients,
    "lda": _drop_small_counts,
}
