"""Texts' topic weights: a model's raw weights, less their traces, scaled to sum to 1.

Every model gives a text tiny weights on topics that it is not about. Summed over a corpus, those
traces would outweigh a narrow topic's own articles.
"""

import numpy as np
from scipy import sparse

from newstide.models.protocol import TextFeatures, TopicSet, topic_model
from newstide.numeric.arrays import Floats, Ints, Sparse

_TRACE, _TRACE_OF_LARGEST = 0.025, 0.15


class Weigher:
    """Gives texts their weights under fixed topics."""

    def __init__(self, kind: str, topics: TopicSet) -> None:
        self._model = topic_model(kind)
        self._transform, self._k = self._model.transform(topics), len(topics.H)

    def __call__(self, texts: TextFeatures) -> tuple[Sparse, Floats]:
        """Each text's weights, which sum to 1 unless it has none, and its projections."""
        raw, projections = self._transform(texts)
        W = self._model.without_traces(raw[:, : self._k])
        sums = W.sum(1, keepdims=True)
        W /= np.where(sums > 0, sums, 1)
        return sparse.csr_matrix(W), projections[:, : self._k]


def summed_to_articles(
    passages: TextFeatures, owners: Ints, weights: Sparse, projections: Floats
) -> tuple[Sparse, Sparse, Floats]:
    """Return the articles' TF-IDF, and the means of their passages' weights and projections.

    `owners` has each passage's article. An article's passages are of about one length, so each
    that has a topic counts the same.
    """
    if (articles := int(owners[-1]) + 1) == len(owners):
        return passages.X, weights, projections
    cells = owners, np.arange(len(owners))
    sums = sparse.csr_matrix((np.ones(len(owners), np.float32), cells))
    counted = weights.getnnz(axis=1) > 0
    shares = counted / np.maximum(np.bincount(owners, counted, articles), 1)[owners]
    means = sparse.csr_matrix((shares.astype(np.float32), cells))
    whole = TextFeatures((sums @ passages.counts).sorted_indices(), passages.idf)
    return whole.X, (means @ weights).sorted_indices(), means @ projections


def trace_level(values: Floats) -> Floats:
    """For each row of a unit vector's coefficients or cosines, the size up to which one is a trace.

    The level is lower for a text that fits all topics weakly, so that it keeps its best ones.
    """
    level: Floats = np.minimum(_TRACE, _TRACE_OF_LARGEST * values.max(1, keepdims=True))
    return level
